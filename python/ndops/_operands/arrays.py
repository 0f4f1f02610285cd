"""An array as the C ABI takes it: a data pointer and shape-info."""

from __future__ import annotations

import ctypes
import struct
import sys
from typing import Any

import numpy as np

from . import Array, DType
from .dtypes import flags
from .foreign import view

MAX_RANK = 32
CACHE_LIMIT = 4096  # entries in each cache that is keyed by shapes

_EMPTY = 8  # in the flags word


def has_element_strides(a: Array) -> bool:
    """Whether the library can address `a` as it is."""
    dtype = a.dtype
    if not (dtype.isnative and a.flags.aligned):
        return False
    # Only a complex number is wider than its alignment.
    return dtype.kind != "c" or all(s % a.itemsize == 0 or n < 2 for n, s in zip(a.shape, a.strides, strict=True))


def as_array(x: Any, name: str = "x") -> Array:
    """View `x` as a plain array. Only big-endian, unaligned and packed data are copied."""
    if type(x) is not np.ndarray:
        x = view(x, name)
    flags(x.dtype, name)
    if x.ndim > MAX_RANK:
        raise ValueError(f"{name} has {x.ndim} dimensions, and the limit is {MAX_RANK}")
    array: Array = x if has_element_strides(x) else x.astype(x.dtype.newbyteorder("="))
    return array


def check_out(out: Any, shape: tuple[int, ...] | None, dtype: DType | None = None, name: str = "out") -> Array:
    """Refuse an `out` that is no writable array or, where they are given, has another shape or dtype."""
    if not isinstance(out, np.ndarray):
        raise TypeError(f"{name} must be a NumPy array, not {type(out).__name__}")
    array = out if type(out) is np.ndarray else view(out, name)
    if not array.flags.writeable:
        raise ValueError(f"{name} is read-only")
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, but the result has shape {shape}")
    if flags(array.dtype, name) != flags(array.dtype if dtype is None else dtype):
        raise TypeError(f"{name} has dtype {array.dtype}, but the result has dtype {dtype}")
    return array


def stand_in(out: Array) -> Array:
    """`out`, or a copy for the library to write if `out` is big-endian or unaligned. Then do `out[...] = copy`."""
    return as_array(out, "out")


HEADER_BYTES = object.__basicsize__  # an array's data pointer follows them
_pointer_at = ctypes.c_void_p.from_address


def pointer(a: Array) -> ctypes.c_void_p:
    """The address of the element at index 0, ..., 0. It is valid only while `a` lives."""
    return _pointer_at(id(a) + HEADER_BYTES)


_probe = np.empty(1)
if sys.implementation.name != "cpython" or pointer(_probe).value != _probe.ctypes.data:
    raise ImportError("ndops needs CPython, and arrays that are laid out as NumPy 2's are")


def address_of(buffer_or_function: Any) -> int:
    """The address of the content of a bytes object, or of a ctypes function."""
    return ctypes.cast(buffer_or_function, ctypes.c_void_p).value or 0


_shape_infos: dict[tuple[Any, ...], bytes] = {}


def packed_shape_info(a: Array) -> bytes:
    """Shape-info for an array that `as_array` gave, without the two hints."""
    key = a.shape, a.strides, a.dtype
    info = _shape_infos.get(key)
    if info is None:
        strides = [stride // a.itemsize for stride in a.strides]
        word = flags(a.dtype) + (0 if a.size else _EMPTY)
        info = remember(_shape_infos, key, struct.pack(f"{2 * a.ndim + 4}q", a.ndim, *a.shape, *strides, word, 0, 99))
    return info


def remember(cache: dict[Any, Any], key: Any, value: Any) -> Any:
    """Store a value in a bounded cache, and return it."""
    if len(cache) >= CACHE_LIMIT:
        cache.clear()
    cache[key] = value
    return value


def operand(a: Array) -> tuple[ctypes.c_void_p, bytes]:
    """The two C arguments for an array that `as_array` gave. Keep `a` alive until the call returns."""
    return pointer(a), packed_shape_info(a)
