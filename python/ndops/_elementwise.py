"""Runs elementwise ops. The common forms first look for a cached plan, with nothing in their way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._library import local
from ._numbers import result_type, strengthen
from ._operands import Array, DType, check_out, flags
from ._plans import allocate_like, execute, finished, key_of, replay, tracer_among

_EXECUTORS = {1: "exec_transform", 2: "exec_pairwise", 3: "exec_ternary"}


def transform(op: int, x: Any, out: Any, params: bytes = b"") -> Any:
    """z = op(x)."""
    z = replay(local.options, op, params, None, out, x)
    return z if z is not None else elementwise(op, (x,), out, params)


def pairwise(op: int, x: Any, y: Any, out: Any, params: bytes = b"") -> Any:
    """z = op(x, y)."""
    z = replay(local.options, op, params, None, out, x, y)
    return z if z is not None else elementwise(op, (x, y), out, params)


def elementwise(op: int, inputs: Sequence[Any], out: Any, params: bytes = b"", dtype: DType | None = None) -> Any:
    """Any elementwise op, on anything that can be an array. `dtype` replaces that of the result."""
    if (tracer := tracer_among(*inputs)) is not None:
        return tracer.__ndops_trace__(op, inputs, params, out, dtype=dtype)
    arrays = strengthen(op, inputs, params)
    call = op, params, None if dtype is None else (flags(dtype), dtype.isnative), out, *arrays
    if (z := replay(local.options, *call)) is not None:
        return z
    if out is None:
        z = allocate_like(arrays, result_type(op, [a.dtype for a in arrays], params) if dtype is None else dtype)
    else:
        z = check_out(out, None)
        _check_target(arrays, z)
    execute(_EXECUTORS[len(arrays)], op, arrays, None, z, params, key_of(*call))
    return finished(z, out)


def _check_target(inputs: Sequence[Array], out: Array) -> None:
    shape = np.broadcast_shapes(*(a.shape for a in inputs))
    if len(shape) > out.ndim or any(n not in (1, m) for n, m in zip(shape[::-1], out.shape[::-1], strict=False)):
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
