"""Arrays in aligned buffers that the ledger counts."""

from __future__ import annotations

import ctypes
import os
import sys
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._binding import library
from .env import env

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class _Buffer:
    """The base of an array from `empty`. It frees the memory when the last view has gone."""

    def __init__(self, nbytes: int, site: bytes | None) -> None:
        address = ctypes.c_void_p()
        library.check(library.handle.ndops_alloc(ctypes.c_int64(nbytes), site, ctypes.byref(address)))
        self.__array_interface__ = {"version": 3, "shape": (nbytes,), "typestr": "|u1", "data": (address.value, False)}
        # Not at exit: a daemon thread may still be using the array.
        weakref.finalize(self, _free, address, nbytes, library.handle).atexit = False


def _free(address: ctypes.c_void_p, nbytes: int, owner: Any) -> None:
    status = owner.ndops_free(address)
    if status == library.FORKED:
        # The buffer is inherited, so it is in no live ledger, and its pages are its own.
        ctypes.CDLL(None).munmap(address, ctypes.c_size_t(nbytes))
    else:
        library.check(status)


def empty(shape: int | Sequence[int], dtype: DTypeLike = np.float64, order: Literal["C", "F"] = "C") -> NDArray[Any]:
    """Return an uninitialised array, as `np.empty` does, that is 64-byte aligned and counts against the memory limits.

    The memory goes back when the array and all its views have gone.
    """
    element = np.dtype(dtype)
    if element.kind not in "biufc" and element.name != "bfloat16":
        raise TypeError(f"empty makes arrays of numbers, not of dtype {element}")
    checked = np.broadcast_to(np.empty((), element), shape)  # NumPy's reading of the shape, at no cost in memory
    if checked.size == 0:
        return np.empty(checked.shape, element, order)
    site = None
    if env.detect_leaks:
        caller = sys._getframe(1)
        site = os.fsencode(f"{caller.f_code.co_filename}:{caller.f_lineno}")
    return np.ndarray(checked.shape, element, np.asarray(_Buffer(checked.nbytes, site)), order=order)
