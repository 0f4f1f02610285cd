"""Matrix multiplication."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from .._binding import library
from .._dispatch.keywords import hide_refused, refuse_keywords
from .._dispatch.plans import Call, planned
from .._operands import Array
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


@planned(settings=0)
def _matmul(call: Call, a: Any, b: Any, out: Any) -> Any:
    a, b = as_array(a, "a"), as_array(b, "b")
    if call.converted([a, b]):
        return _matmul(a, b, out)
    dtype = promote(a.dtype, b.dtype)
    z = np.empty(_result_shape(a.shape, b.shape), dtype) if out is None else check_out(out, None)
    return call.execute("exec_matmul", a, b, z)


@planned(settings=0)
def _gram(call: Call, x: Any, out: Any) -> Any:
    x = as_array(x, "x")
    z = np.empty(x.shape[:-2] + x.shape[1:][-1:] * 2, x.dtype) if out is None else check_out(out, None)
    return call.execute("exec_gram", x, z)


@hide_refused
def matmul(a: Any, b: Any, out: Array | None = None, **refused: None) -> Any:
    """Return `a @ b`, with the vectors, batches and result dtype of `np.matmul`.

    The operands may have any strides. Integers are exact, and wrap around as in NumPy.
    """
    if refused:
        refuse_keywords("matmul", refused)
    return _matmul(a, b, out)


def gemm(a: Any, b: Any, c: Array, alpha: float = 1.0, beta: float = 0.0) -> Array:
    """Set `c` to `alpha * (a @ b) + beta * c`, and return it.

    The product must be a real float. If `beta` is 0, `c` is not read, so its old NaNs vanish.
    Otherwise 0 times NaN is NaN.
    """
    a, b = as_array(a, "a"), as_array(b, "b")
    target = check_out(c, None, name="c")
    z = stand_in(target)
    library.call("exec_gemm", *operand(a), *operand(b), *operand(z), ctypes.c_double(alpha), ctypes.c_double(beta))
    if z is not target:
        target[...] = z
    return c


def gram(x: Any, out: Array | None = None) -> Any:
    """Return `x.T @ x`, exactly symmetric, in about half the time of a general product.

    `x` is real. Dimensions before the last two are a batch.
    """
    return _gram(view(x, "x"), out)
