"""The two built-in functions of capi/python_fuse.c."""

from __future__ import annotations

import ctypes

from .._binding import library, loader
from .._dispatch import plans as plans  # its import tells C where Python and NumPy are
from .._operands.arrays import address_of

_executors = (ctypes.c_void_p * 2)()


def _find_executors() -> None:
    _executors[:] = [address_of(library.handle.ndops_internal_fused_again), address_of(library.handle.exec_matmul)]


def _forget_executors() -> None:
    _executors[:] = [None, None]


loader.in_forked_child(_forget_executors)

_signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)
_builtins = _signature(("ndops_internal_python_fuse_builtins", library.handle))
replay, run_traced = _builtins((ctypes.addressof(_executors), _find_executors, dict.get, getattr))
