"""Calls an array executor. All that depends only on shapes, strides and dtypes is worked out once and cached."""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import empty, ndarray

from . import _library
from ._numbers import NUMBER_BYTES
from ._operands import POINTER_FIELD, Array, DType, address_of, operand, remember, stand_in

_PLAN = struct.Struct("P3i6P")  # `plan` in capi/python.c
_BAD_VALUE = 1
_METH_FASTCALL = 0x80


class Plan(NamedTuple):
    """The C arguments of a call that do not change, and how to allocate its result."""

    packed: bytes
    shape: tuple[int, ...]
    dtype: DType
    strides: tuple[int, ...] | None  # None for C order
    buffers: tuple[bytes, ...]  # what `packed` points to


plans: dict[Any, Plan] = {}
os.register_at_fork(after_in_child=plans.clear)  # they point into the parent's copy of the library


def _make_builtin() -> Any:
    """The library's `ndops_internal_python_replay` as a Python function."""
    api, payload = ctypes.pythonapi, bytes.__basicsize__ - 1
    functions = (address_of(api[name]) for name in ("PyEval_SaveThread", "PyEval_RestoreThread", "PyLong_FromLong"))
    _library.handle.ndops_internal_python_setup(struct.pack("3P2n", *functions, POINTER_FIELD, payload))
    name = b"replay"
    definition = struct.pack(
        "PPiP", address_of(name), address_of(_library.handle.ndops_internal_python_replay), _METH_FASTCALL, 0
    )
    for kept in (name, definition):
        api["Py_IncRef"](ctypes.py_object(kept))  # for good: the function may outlive this module
    new = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_char_p] * 3)(("PyCFunction_NewEx", api))
    return new(definition, None, None)


_replay = _make_builtin()


def execute(
    executor: str,
    op: int,
    inputs: Sequence[Array],
    axes: Sequence[int] | None,
    z: Array,
    params: bytes,
    key: Any = None,
) -> None:
    """Run an op on checked arrays, and cache a plan for doing so again under `key`, if there is one."""
    target = stand_in(z)
    operands = [operand(a) for a in (*inputs, target)]
    arguments = [part for pair in operands[:-1] for part in pair]
    dims, count = b"" if axes is None else int64s(axes), len(params) // NUMBER_BYTES
    _library.call(executor, op, *arguments, *(() if axes is None else (dims, len(axes))), *operands[-1], params, count)
    if target is not z:
        z[...] = target
    elif key is not None and POINTER_FIELD:
        buffers = params, dims, *(info for _, info in operands)
        function, pointers = address_of(getattr(_library.handle, executor)), [*map(address_of, buffers), 0, 0][:6]
        packed = _PLAN.pack(function, op, count, -1 if axes is None else len(axes), *pointers)
        remember(plans, key, Plan(packed, z.shape, z.dtype, None if z.flags.c_contiguous else z.strides, buffers))


def replay(plan: Plan, out: Array | None, *inputs: Array) -> Any:
    """Run a plan on arrays like those that it was made for. None means that one of them is unaligned."""
    packed, shape, dtype, strides, _ = plan
    z = out if out is not None else ndarray(shape, dtype, None, 0, strides) if strides else empty(shape, dtype)
    status = _replay(packed, _library.local.options, *inputs, z)
    if not status:
        return z if shape or z is out else z[()]
    if status == _library.FORKED:
        plans.clear()
    if status != _BAD_VALUE or all(a.flags.aligned for a in (*inputs, z)):
        _library.fail(status)
    return None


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
