"""Matrix multiplication."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from .._binding import library
from .._dispatch.keywords import hide_refused, refuse_keywords
from .._dispatch.plans import Call, planned
from .._operands import Array, DType
from .._operands.arrays import as_array, check_out, operand, stand_in
from .._operands.foreign import view
from .._operands.numbers import promote

__all__ = ["gemm", "gram", "matmul"]


def _result_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    """Shapes that do not multiply give (), and the library then says why."""
    if not a or not b or a[-1] != b[-2:][0]:
        return ()
    try:
        return np.broadcast_shapes(a[:-2], b[:-2]) + a[-2:-1] + b[1:][-1:]
    except ValueError:
        return ()


def _result_dtype(name: str, a: DType, b: DType) -> DType:
    if "c" in (a.kind, b.kind) or (a.kind in "biu" and b.kind in "biu"):
        raise TypeError(
            f"{name} needs real operands, at least one of them floating-point, not {a} and {b}: "
            "convert one with astype, or use np.matmul"
        )
    return promote(a, b)


@planned(settings=0)
def _matmul(call: Call, a: Any, b: Any, out: Any) -> Any:
    a, b = as_array(a, "a"), as_array(b, "b")
    if call.converted([a, b]):
        return _matmul(a, b, out)
    dtype = _result_dtype("matmul", a.dtype, b.dtype)
    z = np.empty(_result_shape(a.shape, b.shape), dtype) if out is None else check_out(out, None)
    return call.execute("exec_matmul", a, b, z)


@planned(settings=0)
def _gram(call: Call, x: Any, out: Any) -> Any:
    x = as_array(x, "x")
    dtype = _result_dtype("gram", x.dtype, x.dtype)
    z = np.empty(x.shape[:-2] + x.shape[1:][-1:] * 2, dtype) if out is None else check_out(out, None)
    return call.execute("exec_gram", x, z)


@hide_refused
def matmul(a: Any, b: Any, out: Array | None = None, **refused: None) -> Any:
    """Return `a @ b`, with the vectors, batches and result dtype of `np.matmul`.

    The operands may have any strides. They are real, and at least one is floating-point.
    """
    if refused:
        refuse_keywords("matmul", refused)
    return _matmul(a, b, out)


def gemm(a: Any, b: Any, c: Array, alpha: float = 1.0, beta: float = 0.0) -> Array:
    """Set `c` to `alpha * (a @ b) + beta * c`, and return it.

    If `beta` is 0, `c` is not read, so its old NaNs vanish. Otherwise 0 times NaN is NaN.
    """
    a, b = as_array(a, "a"), as_array(b, "b")
    _result_dtype("gemm", a.dtype, b.dtype)
    target = check_out(c, None, name="c")
    z = stand_in(target)
    library.call("exec_gemm", *operand(a), *operand(b), *operand(z), ctypes.c_double(alpha), ctypes.c_double(beta))
    if z is not target:
        target[...] = z
    return c


def gram(x: Any, out: Array | None = None) -> Any:
    """Return `x.T @ x`, exactly symmetric, in about half the time of a general product.

    Dimensions before the last two are a batch.
    """
    return _gram(view(x, "x"), out)
