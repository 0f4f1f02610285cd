"""Runs reductions, and transforms along axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._elementwise import elementwise
from ._generated.ops import OPS
from ._library import local
from ._numbers import result_type, same_kind, strengthen
from ._operands import Array, DType, as_array, check_out, flags
from ._plans import allocate_like, execute, finished, key_of, replay, tracer_among

Axis: TypeAlias = "SupportsIndex | Sequence[SupportsIndex] | None"

_EXECUTORS = {op.number: "exec_" + op.family.replace(" axes", "").replace(" ", "_") for op in OPS.values()}
# These find out only as they go that they must refuse a TAD, so they never write to `out` directly.
_REFUSING_LATE = {OPS["nanargmax"].number, OPS["nanargmin"].number}


def axes_of(axis: Axis, rank: int) -> tuple[int, ...]:
    """The dimensions that `axis` names, in rising order."""
    if axis is None or (rank == 0 and type(axis) is int and axis in (0, -1)):
        return tuple(range(rank))
    if any(isinstance(dim, bool) for dim in (axis if isinstance(axis, tuple | list) else [axis])):
        raise TypeError(f"axis must be an integer or a tuple of them, not {axis}")
    return tuple(sorted(normalize_axis_tuple(axis, rank)))  # type: ignore[arg-type]


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool) -> tuple[int, ...]:
    return tuple(1 if dim in axes else n for dim, n in enumerate(shape) if keepdims or dim not in axes)


def _requested(dtype: Any) -> DType:
    native = np.dtype(dtype).newbyteorder("=")
    flags(native, "the result")
    return native


def reduce(op: int, x: Any, axis: Axis, dtype: Any, keepdims: bool, out: Any, params: bytes = b"") -> Any:
    """One result for each TAD of x."""
    z = replay(local.options, op, params, (axis, keepdims, dtype), out, x) if dtype is None else None
    return z if z is not None else reduce_all(op, (x,), axis, dtype, keepdims, out, params)


def reduce_all(
    op: int, inputs: Sequence[Any], axis: Axis, dtype: Any, keepdims: bool, out: Any, params: bytes = b""
) -> Any:
    """Any reduction, of anything that can be an array."""
    dtype = None if dtype is None else _requested(dtype)
    if (tracer := tracer_among(*inputs)) is not None:
        return tracer.__ndops_trace__(op, inputs, params, out, dtype=dtype, axis=axis, keepdims=keepdims)
    arrays = strengthen(op, inputs, params)
    call = op, params, (axis, keepdims, None if dtype is None else flags(dtype)), out, *arrays
    if (z := replay(local.options, *call)) is not None:
        return z

    model = max(arrays, key=np.size)
    if len(arrays) > 1:
        model = np.broadcast_to(model, np.broadcast_shapes(*(a.shape for a in arrays)))
    axes = axes_of(axis, model.ndim)
    z_type = result_type(op, [a.dtype for a in arrays], params) if dtype is None else dtype
    if out is not None:
        z = check_out(out, reduced_shape(model.shape, axes, keepdims))
        if op not in _REFUSING_LATE and (same_kind(z.dtype, z_type) if dtype is None else z.dtype == dtype):
            execute(_EXECUTORS[op], op, arrays, axes, z, params, key_of(*call))
            return out
    z = _allocate(model, axes, keepdims, z_type)
    execute(_EXECUTORS[op], op, arrays, axes, z, params, key_of(*call) if out is None else None)
    return finished(z, None) if out is None else _cast_into(z, out)


def _cast_into(z: Array, out: Any) -> Any:
    """As in NumPy, a reduction's `out` may be of any kind."""
    return elementwise(OPS["astype"].number, (z,), out)


def _allocate(x: Array, axes: tuple[int, ...], keepdims: bool, dtype: DType) -> Array:
    """An array for the results, whose dimensions lie in memory in the order of x's."""
    shape = reduced_shape(x.shape, axes, keepdims)
    if len(shape) < 2 or x.flags.c_contiguous or not x.size:
        return np.empty(shape, dtype)
    first = tuple(slice(None) if dim not in axes else slice(1) if keepdims else 0 for dim in range(x.ndim))
    return allocate_like([x[first]], dtype)


def along(op: int, x: Any, axis: Axis, out: Any, params: bytes = b"", dtype: Any = None, order: str = "K") -> Any:
    """A transform of each TAD of x as a whole. A new result is in C order, or with "K" in that of x."""
    dtype = None if dtype is None else _requested(dtype)
    if (tracer := tracer_among(x)) is not None:
        return tracer.__ndops_trace__(op, (x,), params, out, dtype=dtype, axis=axis)
    x = as_array(x)
    call = op, params, (axis, order == "C", None if dtype is None else flags(dtype)), out, x
    if (z := replay(local.options, *call)) is not None:
        return z
    axes, z_type = axes_of(axis, x.ndim), result_type(op, (x.dtype,), params) if dtype is None else dtype
    if out is not None:
        z = check_out(out, x.shape)
        if (op != OPS["cumsum"].number or same_kind(z.dtype, z_type)) if dtype is None else z.dtype == dtype:
            execute(_EXECUTORS[op], op, (x,), axes, z, params, key_of(*call))
            return out
    z = np.empty(x.shape, z_type) if order == "C" or x.flags.c_contiguous else allocate_like([x], z_type)
    execute(_EXECUTORS[op], op, (x,), axes, z, params, key_of(*call) if out is None else None)
    return finished(z, None) if out is None else _cast_into(z, out)


def reduce_to_several(op: int, x: Array, axis: Axis, keepdims: bool, allocate: Callable[[Any], Array]) -> Array:
    """A reduction with several results, which lie along the last axis of the array `allocate(shape)`."""
    axes = axes_of(axis, x.ndim)
    results = allocate(reduced_shape(x.shape, axes, keepdims))
    execute(_EXECUTORS[op], op, (x,), axes, results, b"")
    return results
