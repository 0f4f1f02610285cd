"""Runs reductions, and transforms along axes."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy import empty, ndarray
from numpy.lib.array_utils import normalize_axis_tuple

from . import _library
from ._generated.ops import OPS
from ._numbers import NUMBER_BYTES, result_type, strengthen
from ._operands import Array, DType, as_array, check_out, flags, pointer, remember
from ._plans import allocate_like, execute, finished, plans, settle, tracer_among

Axis: TypeAlias = "SupportsIndex | Sequence[SupportsIndex] | None"

_EXECUTORS = {op.number: "exec_" + op.family.replace(" ", "_") for op in OPS.values()}


def axes_of(axis: Axis, rank: int) -> tuple[int, ...]:
    """The dimensions that `axis` names, in rising order."""
    if axis is None or (rank == 0 and axis in (0, -1)):
        return tuple(range(rank))
    return tuple(sorted(normalize_axis_tuple(axis, rank)))  # type: ignore[arg-type]


def packed(axes: Sequence[int]) -> tuple[bytes, int]:
    """The two C arguments for a list of dimensions."""
    return struct.pack(f"{len(axes)}q", *axes), len(axes)


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool) -> tuple[int, ...]:
    return tuple(1 if dim in axes else n for dim, n in enumerate(shape) if keepdims or dim not in axes)


def reduce(op: int, x: Any, axis: Axis, dtype: Any, keepdims: bool, out: Any, params: bytes = b"") -> Any:
    """One result for each TAD of x."""
    if type(x) is not ndarray or out is not None or not (axis is None or type(axis) in (int, tuple)):
        return reduce_all(op, (x,), axis, dtype, keepdims, out, params)
    key = op, params, x.shape, x.strides, x.dtype, axis, keepdims, dtype is None or np.dtype(dtype)
    plan = plans.get(key)
    if plan:
        shape, z_type, strides, (x_info, z_info), executor, dims = plan
        z = ndarray(shape, z_type, None, 0, strides) if strides else empty(shape, z_type)
        status = getattr(_library.handle, executor)(
            op,
            pointer(x),
            x_info,
            *dims,
            pointer(z),
            z_info,
            params,
            len(params) // NUMBER_BYTES,
            _library.local.options,
        )
        if not status:
            return z if shape else z[()]
        settle(status, x)
    return reduce_all(op, (x,), axis, dtype, keepdims, None, params, key)


def reduce_all(
    op: int,
    inputs: Sequence[Any],
    axis: Axis,
    dtype: Any,
    keepdims: bool,
    out: Any,
    params: bytes = b"",
    key: Any = None,
) -> Any:
    """Any reduction, of anything that can be an array. The plan is cached under `key`, if there is one."""
    if dtype is not None:
        dtype = np.dtype(dtype).newbyteorder("=")
        flags(dtype, "the result")
    if (tracer := tracer_among(*inputs)) is not None:
        return tracer.__ndops_trace__(op, inputs, params, out, dtype=dtype, axis=axis, keepdims=keepdims)
    arrays = strengthen(op, inputs, params)
    shape = np.broadcast_shapes(*(a.shape for a in arrays)) if len(arrays) > 1 else arrays[0].shape
    axes = axes_of(axis, len(shape))
    if out is not None:
        z = target = check_out(out, reduced_shape(shape, axes, keepdims))
    if out is None or (dtype is not None and dtype != target.dtype):
        z_type = result_type(op, [a.dtype for a in arrays], params) if dtype is None else dtype
        z = _allocate(
            np.broadcast_to(max(arrays, key=np.size), shape) if len(arrays) > 1 else arrays[0], axes, keepdims, z_type
        )
    plan = execute(_EXECUTORS[op], op, arrays, packed(axes), z, params)
    if key and arrays[0] is inputs[0]:
        remember(plans, key, plan)
    if out is not None and z is not target:
        target[...] = z
    return finished(z, out)


def _allocate(x: Array, axes: tuple[int, ...], keepdims: bool, dtype: DType) -> Array:
    """An array for the results, whose dimensions lie in memory in the order of x's."""
    shape = reduced_shape(x.shape, axes, keepdims)
    if len(shape) < 2 or x.flags.c_contiguous or not x.size:
        return empty(shape, dtype)
    first = tuple(slice(None) if dim not in axes else slice(1) if keepdims else 0 for dim in range(x.ndim))
    return allocate_like([x[first]], dtype)


def along(
    op: int, x: Any, axis: Axis, out: Any, params: bytes = b"", dtype: DType | None = None, order: str = "K"
) -> Any:
    """A transform of each TAD of x as a whole. A new result is in C order, or with "K" in that of x."""
    if (tracer := tracer_among(x)) is not None:
        return tracer.__ndops_trace__(op, (x,), params, out, dtype=dtype, axis=axis)
    x = as_array(x)
    if out is None:
        z_type = result_type(op, (x.dtype,), params) if dtype is None else dtype
        z = empty(x.shape, z_type) if order == "C" or x.flags.c_contiguous else allocate_like([x], z_type)
    else:
        z = check_out(out, x.shape)
    execute("exec_transform_along", op, (x,), packed(axes_of(axis, x.ndim)), z, params)
    return finished(z, out)


def reduce_to_several(op: int, x: Array, axis: Axis, keepdims: bool, z: Any) -> Array:
    """A reduction with several results, which lie along the last axis of the array `z(shape)`."""
    axes = axes_of(axis, x.ndim)
    results: Array = z(reduced_shape(x.shape, axes, keepdims))
    execute(_EXECUTORS[op], op, (x,), packed(axes), results, b"")
    return results
