"""Runs reductions, and transforms along axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy import empty, ndarray
from numpy.lib.array_utils import normalize_axis_tuple

from ._elementwise import elementwise
from ._generated.ops import OPS
from ._numbers import result_type, same_kind, strengthen
from ._operands import Array, DType, as_array, check_out, flags
from ._plans import allocate_like, execute, finished, plans, replay, tracer_among

Axis: TypeAlias = "SupportsIndex | Sequence[SupportsIndex] | None"

_EXECUTORS = {op.number: "exec_" + op.family.replace(" axes", "").replace(" ", "_") for op in OPS.values()}


def axes_of(axis: Axis, rank: int) -> tuple[int, ...]:
    """The dimensions that `axis` names, in rising order."""
    if axis is None or (rank == 0 and type(axis) is int and axis in (0, -1)):
        return tuple(range(rank))
    if any(isinstance(dim, bool) for dim in (axis if isinstance(axis, tuple | list) else [axis])):
        raise TypeError(f"axis must be an integer or a tuple of them, not {axis}")
    return tuple(sorted(normalize_axis_tuple(axis, rank)))  # type: ignore[arg-type]


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool) -> tuple[int, ...]:
    return tuple(1 if dim in axes else n for dim, n in enumerate(shape) if keepdims or dim not in axes)


def _is_key(axis: Axis) -> bool:
    """Whether all that equals `axis` means the same. True and 1.0 equal 1, but are errors."""
    return axis is None or type(axis) is int or (type(axis) is tuple and all(type(dim) is int for dim in axis))


def _requested(dtype: Any) -> DType:
    native = np.dtype(dtype).newbyteorder("=")
    flags(native, "the result")
    return native


def reduce(op: int, x: Any, axis: Axis, dtype: Any, keepdims: bool, out: Any, params: bytes = b"") -> Any:
    """One result for each TAD of x."""
    if type(x) is ndarray and out is None and dtype is None and (axis is None or _is_key(axis)):
        plan = plans.get((op, params, axis, keepdims, "", x.shape, x.strides, x.dtype))
        if plan and (z := replay(plan, None, x)) is not None:
            return z
    return reduce_all(op, (x,), axis, dtype, keepdims, out, params)


def reduce_all(
    op: int, inputs: Sequence[Any], axis: Axis, dtype: Any, keepdims: bool, out: Any, params: bytes = b""
) -> Any:
    """Any reduction, of anything that can be an array."""
    dtype = None if dtype is None else _requested(dtype)
    if (tracer := tracer_among(*inputs)) is not None:
        return tracer.__ndops_trace__(op, inputs, params, out, dtype=dtype, axis=axis, keepdims=keepdims)
    arrays = strengthen(op, inputs, params)
    key: Any = None
    if out is None and _is_key(axis):
        key = op, params, axis, keepdims, "" if dtype is None else dtype.char
        for a in arrays:
            key += (a.shape, a.strides, a.dtype)
        if plan := plans.get(key):
            return replay(plan, None, *arrays)

    model = max(arrays, key=np.size)
    if len(arrays) > 1:
        model = np.broadcast_to(model, np.broadcast_shapes(*(a.shape for a in arrays)))
    axes = axes_of(axis, model.ndim)
    z_type = result_type(op, [a.dtype for a in arrays], params) if dtype is None else dtype
    if out is not None:
        z = check_out(out, reduced_shape(model.shape, axes, keepdims))
        if same_kind(z.dtype, z_type) if dtype is None else z.dtype == dtype:
            execute(_EXECUTORS[op], op, arrays, axes, z, params)
            return out
    z = _allocate(model, axes, keepdims, z_type)
    execute(_EXECUTORS[op], op, arrays, axes, z, params, key)
    return finished(z, None) if out is None else _cast_into(z, out)


def _cast_into(z: Array, out: Any) -> Any:
    """As in NumPy, a reduction's `out` may be of any kind."""
    return elementwise(OPS["astype"].number, (z,), out)


def _allocate(x: Array, axes: tuple[int, ...], keepdims: bool, dtype: DType) -> Array:
    """An array for the results, whose dimensions lie in memory in the order of x's."""
    shape = reduced_shape(x.shape, axes, keepdims)
    if len(shape) < 2 or x.flags.c_contiguous or not x.size:
        return empty(shape, dtype)
    first = tuple(slice(None) if dim not in axes else slice(1) if keepdims else 0 for dim in range(x.ndim))
    return allocate_like([x[first]], dtype)


def along(op: int, x: Any, axis: Axis, out: Any, params: bytes = b"", dtype: Any = None, order: str = "K") -> Any:
    """A transform of each TAD of x as a whole. A new result is in C order, or with "K" in that of x."""
    dtype = None if dtype is None else _requested(dtype)
    if (tracer := tracer_among(x)) is not None:
        return tracer.__ndops_trace__(op, (x,), params, out, dtype=dtype, axis=axis)
    x, key = as_array(x), None
    if out is None and _is_key(axis):
        key = op, params, axis, order, "" if dtype is None else dtype.char, x.shape, x.strides, x.dtype
        if plan := plans.get(key):
            return replay(plan, None, x)
    axes, z_type = axes_of(axis, x.ndim), result_type(op, (x.dtype,), params) if dtype is None else dtype
    if out is not None:
        z = check_out(out, x.shape)
        if (op != OPS["cumsum"].number or same_kind(z.dtype, z_type)) if dtype is None else z.dtype == dtype:
            execute(_EXECUTORS[op], op, (x,), axes, z, params)
            return out
    z = empty(x.shape, z_type) if order == "C" or x.flags.c_contiguous else allocate_like([x], z_type)
    execute(_EXECUTORS[op], op, (x,), axes, z, params, key)
    return finished(z, None) if out is None else _cast_into(z, out)


def reduce_to_several(op: int, x: Array, axis: Axis, keepdims: bool, allocate: Callable[[Any], Array]) -> Array:
    """A reduction with several results, which lie along the last axis of the array `allocate(shape)`."""
    axes = axes_of(axis, x.ndim)
    results = allocate(reduced_shape(x.shape, axes, keepdims))
    execute(_EXECUTORS[op], op, (x,), axes, results, b"")
    return results
