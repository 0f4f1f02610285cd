"""Runs elementwise ops. Each function first tries a cached plan, with nothing in its way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import empty, ndarray

from . import _library
from ._numbers import NUMBER_BYTES, result_type, strengthen
from ._operands import Array, DType, check_out, has_element_strides, pointer, remember
from ._plans import allocate_like, execute, finished, plans, settle, tracer_among

_EXECUTORS = {1: "exec_transform", 2: "exec_pairwise", 3: "exec_ternary"}


def transform(op: int, x: Any, out: Any, params: bytes = b"") -> Any:
    """z = op(x)."""
    if type(x) is ndarray and (out is None or (type(out) is ndarray and out.flags.writeable)):
        plan = plans.get((op, params, x.shape, x.strides, x.dtype, out is None or (out.shape, out.strides, out.dtype)))
        if plan:
            shape, dtype, strides, (x_info, z_info), _, _ = plan
            z = out if out is not None else ndarray(shape, dtype, None, 0, strides) if strides else empty(shape, dtype)
            count = len(params) // NUMBER_BYTES
            status = _library.handle.exec_transform(
                op, pointer(x), x_info, pointer(z), z_info, params, count, _library.local.options
            )
            if not status:
                return z if shape or z is out else z[()]
            settle(status, x, z)
    return elementwise(op, (x,), out, params)


def pairwise(op: int, x: Any, y: Any, out: Any, params: bytes = b"") -> Any:
    """z = op(x, y)."""
    if type(x) is not ndarray or type(y) is not ndarray:
        if (tracer := tracer_among(x, y)) is not None:
            return tracer.__ndops_trace__(op, (x, y), params, out)
        x, y = strengthen(op, (x, y), params)
    if out is None or (type(out) is ndarray and out.flags.writeable):
        layout = out is None or (out.shape, out.strides, out.dtype)
        plan = plans.get((op, params, x.shape, x.strides, x.dtype, y.shape, y.strides, y.dtype, layout))
        if plan:
            shape, dtype, strides, (x_info, y_info, z_info), _, _ = plan
            z = out if out is not None else ndarray(shape, dtype, None, 0, strides) if strides else empty(shape, dtype)
            count = len(params) // NUMBER_BYTES
            status = _library.handle.exec_pairwise(
                op, pointer(x), x_info, pointer(y), y_info, pointer(z), z_info, params, count, _library.local.options
            )
            if not status:
                return z if shape or z is out else z[()]
            settle(status, x, y, z)
    return elementwise(op, (x, y), out, params)


def elementwise(
    op: int, inputs: Sequence[Any], out: Any, params: bytes = b"", *, dtype: DType | None = None, selectors: int = 0
) -> Any:
    """Any elementwise op, on anything that can be an array. `dtype` replaces that of the result."""
    if (tracer := tracer_among(*inputs)) is not None:
        return tracer.__ndops_trace__(op, inputs, params, out, dtype=dtype, selectors=selectors)
    arrays = strengthen(op, inputs, params, selectors)
    if out is None:
        z = allocate_like(arrays, result_type(op, [a.dtype for a in arrays], params) if dtype is None else dtype)
    else:
        z = check_out(out, None)
        _check_target(arrays, z)
    plan = execute(_EXECUTORS[len(arrays)], op, arrays, (), z, params)
    if dtype is None and has_element_strides(z):
        layouts = [part for a in arrays for part in (a.shape, a.strides, a.dtype)]
        remember(plans, (op, params, *layouts, out is None or (z.shape, z.strides, z.dtype)), plan)
    return finished(z, out)


def _check_target(inputs: Sequence[Array], out: Array) -> None:
    shape = np.broadcast_shapes(*(a.shape for a in inputs))
    if len(shape) > out.ndim or any(n not in (1, m) for n, m in zip(shape[::-1], out.shape[::-1], strict=False)):
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
