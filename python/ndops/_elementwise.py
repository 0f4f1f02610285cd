"""Runs elementwise ops. The common forms first look for a cached plan, with nothing in their way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from ._numbers import result_type, strengthen
from ._operands import Array, DType, check_out
from ._plans import allocate_like, execute, finished, plans, replay, tracer_among

_EXECUTORS = {1: "exec_transform", 2: "exec_pairwise", 3: "exec_ternary"}


def transform(op: int, x: Any, out: Any, params: bytes = b"") -> Any:
    """z = op(x)."""
    if type(x) is ndarray and out is None:
        plan = plans.get((op, params, x.shape, x.strides, x.dtype))
        if plan and (z := replay(plan, None, x)) is not None:
            return z
    return elementwise(op, (x,), out, params)


def pairwise(op: int, x: Any, y: Any, out: Any, params: bytes = b"") -> Any:
    """z = op(x, y)."""
    if type(x) is ndarray and type(y) is ndarray and out is None:
        plan = plans.get((op, params, x.shape, x.strides, x.dtype, y.shape, y.strides, y.dtype))
        if plan and (z := replay(plan, None, x, y)) is not None:
            return z
    return elementwise(op, (x, y), out, params)


def elementwise(
    op: int, inputs: Sequence[Any], out: Any, params: bytes = b"", dtype: DType | None = None, selectors: int = 0
) -> Any:
    """Any elementwise op, on anything that can be an array. `dtype` replaces that of the result."""
    arrays = inputs
    key: tuple[Any, ...] = op, params
    for x in inputs:
        if type(x) is not ndarray:
            if (tracer := tracer_among(*inputs)) is not None:
                return tracer.__ndops_trace__(op, inputs, params, out, dtype=dtype, selectors=selectors)
            arrays = strengthen(op, inputs, params, selectors)
            break
    for a in arrays:
        key += (a.shape, a.strides, a.dtype)
    z = None
    if out is not None:
        z = out if type(out) is ndarray and out.flags.writeable else check_out(out, None)
        key += ("out", z.shape, z.strides, z.dtype)
    elif dtype is not None:
        key += ("as", dtype)
    plan = plans.get(key)
    if plan and (result := replay(plan, z, *arrays)) is not None:
        return result if out is None else out

    checked = strengthen(op, arrays, params)
    if z is None:
        z = allocate_like(checked, result_type(op, [a.dtype for a in checked], params) if dtype is None else dtype)
    else:
        _check_target(checked, check_out(z, None))
    as_given = all(a is b for a, b in zip(arrays, checked, strict=True))
    execute(_EXECUTORS[len(checked)], op, checked, None, z, params, key if as_given else None)
    return finished(z, out)


def _check_target(inputs: Sequence[Array], out: Array) -> None:
    shape = np.broadcast_shapes(*(a.shape for a in inputs))
    if len(shape) > out.ndim or any(n not in (1, m) for n, m in zip(shape[::-1], out.shape[::-1], strict=False)):
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
