"""Runs reductions, and transforms along axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._binding.generated_ops import OPS
from .._operands import Array, DType
from .._operands.arrays import MAX_RANK, as_array, check_out
from .._operands.dtypes import flags, same_kind
from .._operands.numbers import NUMBER_BYTES, result_type, strengthen
from .elementwise import elementwise
from .plans import Call, allocate_like, int64s, planned, tracer_among

Axis: TypeAlias = "SupportsIndex | Sequence[SupportsIndex] | None"

_EXECUTORS = {op.number: "exec_" + op.family.replace(" axes", "").replace(" ", "_") for op in OPS.values()}
# These find out only as they go that they must refuse a TAD, so they never write to `out` directly.
_REFUSING_LATE = {OPS["nanargmax"].number, OPS["nanargmin"].number}
# ND4J's name for every dimension, if it stands alone.
_ALL_DIMENSIONS = 2147483647


def axes_of(axis: Axis, rank: int) -> tuple[int, ...]:
    """The dimensions that `axis` names, in rising order."""
    if axis is None or (rank == 0 and type(axis) is int and axis in (0, -1)):
        return tuple(range(rank))
    if any(isinstance(dim, bool) for dim in (axis if isinstance(axis, tuple | list) else [axis])):
        raise TypeError(f"axis must be an integer or a tuple of them, not {axis}")
    try:
        return tuple(sorted(normalize_axis_tuple(axis, rank)))  # type: ignore[arg-type]
    except np.exceptions.AxisError:
        if np.asarray(axis).ravel().tolist() != [_ALL_DIMENSIONS]:
            raise
        return tuple(range(rank))


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool) -> tuple[int, ...]:
    return tuple(1 if dim in axes else n for dim, n in enumerate(shape) if keepdims or dim not in axes)


def _requested(dtype: Any) -> DType:
    native = np.dtype(dtype).newbyteorder("=")
    flags(native, "the result")
    return native


def _execute(call: Call, op: int, inputs: Sequence[Array], axes: tuple[int, ...], z: Array, params: bytes) -> Any:
    count = len(params) // NUMBER_BYTES
    try:
        return call.execute(_EXECUTORS[op], op, *inputs, int64s(axes), len(axes), z, params, count)
    except TypeError as error:
        if same_kind(z.dtype, result_type(op, [a.dtype for a in inputs], params)):
            raise
        raise TypeError(f"{error}: leave {z.dtype} out of the call, and convert the result with nd.astype") from None


@planned(settings=5)
def reduce(call: Call, op: int, params: bytes, axis: Axis, dtype: Any, keepdims: bool, *operands: Any) -> Any:
    """One result for each TAD. The operands are the op's inputs and then `out`."""
    *inputs, out = operands
    dtype = None if dtype is None else _requested(dtype)
    if (tracer := tracer_among(*inputs)) is not None:
        return tracer.__ndops_trace__(op, inputs, params, out, dtype=dtype, axis=axis, keepdims=keepdims)
    arrays = strengthen(op, inputs, params)
    if call.converted(arrays):
        return reduce(*call.settings, *arrays, out)

    model = max(arrays, key=np.size)
    if len(arrays) > 1:
        model = np.broadcast_to(model, np.broadcast_shapes(*(a.shape for a in arrays)))
    axes = axes_of(axis, model.ndim)
    z_type = result_type(op, [a.dtype for a in arrays], params) if dtype is None else dtype
    if out is None:
        return _execute(call, op, arrays, axes, _allocate(model, axes, keepdims, z_type), params)
    z = check_out(out, reduced_shape(model.shape, axes, keepdims))
    if op not in _REFUSING_LATE and (same_kind(z.dtype, z_type) if dtype is None else z.dtype == dtype):
        return _execute(call, op, arrays, axes, z, params)
    return _cast_into(reduce(*call.settings, *arrays, None), out)


def _cast_into(z: Array, out: Any) -> Any:
    """As in NumPy, a reduction's `out` may be of any kind."""
    return elementwise(OPS["astype"].number, b"", None, z, out)


def _allocate(x: Array, axes: tuple[int, ...], keepdims: bool, dtype: DType) -> Array:
    """An array for the results, whose dimensions lie in memory in the order of x's."""
    shape = reduced_shape(x.shape, axes, keepdims)
    if len(shape) < 2 or x.flags.c_contiguous or not x.size:
        return np.empty(shape, dtype)
    first = tuple(slice(None) if dim not in axes else slice(1) if keepdims else 0 for dim in range(x.ndim))
    return allocate_like([x[first]], dtype)


@planned(settings=6)
def along(
    call: Call, op: int, params: bytes, axis: Axis, dtype: Any, order: str, any_kind: bool, x: Any, out: Any
) -> Any:
    """A transform of each TAD of x as a whole.

    A new result is in C order, or with "K" in that of x. With `any_kind`, `out` may be of any kind, as a reduction's.
    """
    dtype = None if dtype is None else _requested(dtype)
    if (tracer := tracer_among(x)) is not None:
        return tracer.__ndops_trace__(op, (x,), params, out, dtype=dtype, axis=axis)
    x = as_array(x)
    if call.converted([x]):
        return along(*call.settings, x, out)
    axes, z_type = axes_of(axis, x.ndim), result_type(op, (x.dtype,), params) if dtype is None else dtype
    if out is None:
        z = np.empty(x.shape, z_type) if order == "C" or x.flags.c_contiguous else allocate_like([x], z_type)
        return _execute(call, op, (x,), axes, z, params)
    z = check_out(out, x.shape)
    if (not any_kind or same_kind(z.dtype, z_type)) if dtype is None else z.dtype == dtype:
        return _execute(call, op, (x,), axes, z, params)
    return _cast_into(along(*call.settings, x, None), out)


@planned(settings=2)
def _reduce_into(call: Call, op: int, axes: tuple[int, ...], x: Array, z: Array) -> Any:
    return _execute(call, op, (x,), axes, z, b"")


def reduce_to_several(op: int, x: Array, axis: Axis, keepdims: bool, allocate: Callable[[Any], Array]) -> Any:
    """A reduction with several results, which lie along the last axis of the array `allocate(shape)`."""
    axes = axes_of(axis, x.ndim)
    z = allocate(reduced_shape(x.shape, axes, keepdims))
    if z.ndim <= MAX_RANK:
        return _reduce_into(op, axes, x, z)
    # The last axis is one too many for the library, so another one stays out of the call.
    if not z.size:
        return z
    if axes:
        _reduce_into(op, axes, x, z.squeeze(axes))
    else:
        shortest = x.shape.index(min(x.shape))
        for part, target in zip(np.moveaxis(x, shortest, 0), np.moveaxis(z, shortest, 0), strict=True):
            _reduce_into(op, axes, part, target)
    return z
