"""Runs elementwise ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._binding.generated_ops import OPS
from .._operands import Array, DType
from .._operands.arrays import check_out
from .._operands.foreign import view
from .._operands.numbers import NUMBER_BYTES, WEAK, result_type, strengthen
from .plans import Call, allocate_like, finished, planned, sole, tracer_among

_EXECUTORS = {1: "exec_transform", 2: "exec_pairwise", 3: "exec_ternary"}


@planned(settings=3)
def elementwise(call: Call, op: int, params: bytes, dtype: DType | None, *operands: Any) -> Any:
    """Any elementwise op. The operands are its inputs and then `out`. `dtype` replaces that of the result."""
    *inputs, out = operands
    if (tracer := tracer_among(*inputs)) is not None:
        return tracer.__ndops_trace__(op, inputs, params, out, dtype=dtype)
    arrays = strengthen(op, inputs, params)
    if call.converted(arrays):
        return elementwise(*call.settings, *arrays, out)
    if out is None:
        z = allocate_like(arrays, result_type(op, [a.dtype for a in arrays], params) if dtype is None else dtype)
    else:
        z = check_out(out, None)
        check_target(arrays, z)
    return call.execute(_EXECUTORS[len(arrays)], op, *arrays, z, params, len(params) // NUMBER_BYTES)


def check_target(inputs: Sequence[Array], out: Array) -> None:
    shape = np.broadcast_shapes(*(a.shape for a in inputs))
    if len(shape) > out.ndim or any(n not in (1, m) for n, m in zip(shape[::-1], out.shape[::-1], strict=False)):
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")


def typed(x: Any) -> Any:
    """An operand with a dtype of its own, where a Python number would adapt to the arrays beside it."""
    if type(x) is np.ndarray:
        return x
    if tracer_among(x) is None:
        return view(x, "x")
    return elementwise(OPS["astype"].number, b"", x.dtype, x, None) if getattr(x, "kind", None) in WEAK else x


def each_part(op: int, params: bytes, x: Any, out: Any) -> Any:
    """A transform of real numbers, which takes the two parts of a complex array in turn."""
    if x.dtype.kind != "c" or tracer_among(x) is not None:
        return elementwise(op, params, None, x, out)
    out, dtype = sole(out), x.dtype.newbyteorder("=")
    z = allocate_like([x], dtype) if out is None else check_out(out, x.shape, dtype)
    elementwise(op, params, None, x.real, z.real)
    elementwise(op, params, None, x.imag, z.imag)
    return finished(z, out)
