"""Calls an array executor. All that depends only on shapes, strides and dtypes is worked out once and cached."""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from . import _library
from ._numbers import NUMBER_BYTES
from ._operands import POINTER_FIELD, Array, DType, address_of, operand, remember, stand_in

_PACKED = struct.Struct("P3i6P")  # `packed` in capi/python.c


class _Plan(NamedTuple):
    """What `replay` needs to repeat a call."""

    packed: bytes
    allocate: Callable[[], Array]
    kept: tuple[Any, ...]  # what `packed` and the plan's key point to


_plans: dict[bytes, _Plan] = {}
os.register_at_fork(after_in_child=_plans.clear)  # they point into the parent's copy of the library


def _fail(status: int) -> NoReturn:
    if status == _library.FORKED:
        _plans.clear()
    _library.fail(status)


def _builtin(which: int) -> Callable[..., Any]:
    """A function of capi/python.c or, where arrays are not laid out as it expects, one that finds no plan."""
    if not POINTER_FIELD:
        return lambda *_: None
    make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_int, *[ctypes.py_object] * 3, ctypes.c_ssize_t)
    function: Callable[..., Any] = make(("ndops_internal_python_builtin", _library.handle))(
        which, np.ndarray, _plans, _fail, POINTER_FIELD
    )
    return function


# Both take op, params, variant, out and the inputs; `replay` takes the options first. The variant is
# whatever else the plan depends on, made of ints, bools, None and tuples.
key_of, replay = _builtin(0), _builtin(1)


def execute(
    executor: str,
    op: int,
    inputs: Sequence[Array],
    axes: Sequence[int] | None,
    z: Array,
    params: bytes,
    key: Any = None,
) -> None:
    """Run an op on checked arrays. If there is a key, which must describe these very arrays, keep a plan under it."""
    target = stand_in(z)
    operands = [operand(a) for a in (*inputs, target)]
    arguments = [part for pair in operands[:-1] for part in pair]
    dims, count = b"" if axes is None else int64s(axes), len(params) // NUMBER_BYTES
    _library.call(executor, op, *arguments, *(() if axes is None else (dims, len(axes))), *operands[-1], params, count)
    if target is not z:
        z[...] = target
    elif key is not None:
        buffers = params, dims, *(info for _, info in operands)
        function, pointers = address_of(getattr(_library.handle, executor)), [*map(address_of, buffers), 0, 0][:6]
        packed = _PACKED.pack(function, op, count, -1 if axes is None else len(axes), *pointers)
        if z.flags.c_contiguous:
            allocate = partial(np.empty, z.shape, z.dtype)
        else:
            allocate = partial(np.ndarray, z.shape, z.dtype, None, 0, z.strides)
        remember(_plans, key, _Plan(packed, allocate, (*buffers, *(a.dtype for a in (*inputs, z)))))


def int64s(values: Sequence[int]) -> bytes:
    return struct.pack(f"{len(values)}q", *values)


tracer_types: set[type] = set()


def tracer_among(*values: Any) -> Any:
    """The first of the values that stands for an array while `nd.fuse` traces a function, or None."""
    for value in values:
        if type(value) in tracer_types:
            return value
    return None


def finished(z: Array, out: Any) -> Any:
    """What a call returns: the caller's own `out`, else the result, as a NumPy scalar if it has no dimensions."""
    return out if out is not None else z if z.ndim else z[()]


def allocate_like(inputs: Sequence[Array], dtype: DType) -> Array:
    """An array of the inputs' broadcast shape, laid out as a ufunc's result would be."""
    roles: Any = [["readonly"]] * len(inputs) + [["writeonly", "allocate"]]
    dtypes: Any = [None] * len(inputs) + [dtype]
    try:
        return np.nditer([*inputs, None], ["zerosize_ok", "multi_index"], roles, dtypes).operands[-1]
    except ValueError:
        np.broadcast_shapes(*(a.shape for a in inputs))  # it has the better message
        raise
