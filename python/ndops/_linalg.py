"""Matrix multiplication."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from . import _library
from ._numbers import promote
from ._operands import Array, DType, as_array, check_out, operand, packed_shape_info, pointer, remember, stand_in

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


# For operands that the library reads as they are: their shape-info, and the result's shape, dtype and shape-info.
_plans: dict[tuple[Any, ...], tuple[bytes, bytes, tuple[int, ...], DType, bytes]] = {}


def matmul(a: Any, b: Any, out: Array | None = None) -> Any:
    """Return `a @ b`, with the vectors, batches and result dtype of `np.matmul`.

    The operands may have any strides. They are real, and at least one is floating-point.
    """
    if out is None and type(a) is np.ndarray and type(b) is np.ndarray:
        plan = _plans.get((a.shape, a.strides, a.dtype, b.shape, b.strides, b.dtype))
        if plan and a.flags.aligned and b.flags.aligned:
            a_info, b_info, shape, dtype, z_info = plan
            z = np.empty(shape, dtype)
            status = _library.handle.exec_matmul(
                pointer(a), a_info, pointer(b), b_info, pointer(z), z_info, _library.local.options
            )
            if status:
                _library.fail(status)
            return z if shape else z[()]
    a, b = as_array(a, "a"), as_array(b, "b")
    dtype = _result_dtype("matmul", a.dtype, b.dtype)
    if out is not None:
        return _into(out, "out", "exec_matmul", (a, b))
    z = np.empty(_result_shape(a.shape, b.shape), dtype)
    _library.call("exec_matmul", *operand(a), *operand(b), *operand(z))
    plan = packed_shape_info(a), packed_shape_info(b), z.shape, dtype, packed_shape_info(z)
    remember(_plans, (a.shape, a.strides, a.dtype, b.shape, b.strides, b.dtype), plan)
    return z if z.ndim else z[()]


def gemm(a: Any, b: Any, c: Array, alpha: float = 1.0, beta: float = 0.0) -> Array:
    """Set `c` to `alpha * (a @ b) + beta * c`, and return it.

    If `beta` is 0, `c` is not read, so its old NaNs vanish. Otherwise 0 times NaN is NaN.
    """
    a, b = as_array(a, "a"), as_array(b, "b")
    _result_dtype("gemm", a.dtype, b.dtype)
    return _into(c, "c", "exec_gemm", (a, b), ctypes.c_double(alpha), ctypes.c_double(beta))


def gram(x: Any, out: Array | None = None) -> Any:
    """Return `x.T @ x`, exactly symmetric, in about half the time of a general product.

    Dimensions before the last two are a batch.
    """
    x = as_array(x, "x")
    dtype = _result_dtype("gram", x.dtype, x.dtype)
    if out is not None:
        return _into(out, "out", "exec_gram", (x,))
    z = np.empty(x.shape[:-2] + x.shape[1:][-1:] * 2, dtype)
    _library.call("exec_gram", *operand(x), *operand(z))
    return z if z.ndim else z[()]


def _into(out: Array, name: str, function: str, inputs: tuple[Array, ...], *scalars: Any) -> Array:
    target = check_out(out, None, name=name)
    z = stand_in(target)
    _library.call(function, *[argument for x in (*inputs, z) for argument in operand(x)], *scalars)
    if z is not target:
        target[...] = z
    return out
