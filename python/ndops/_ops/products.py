"""NumPy's other products, on top of matmul, multiply and the sum of products."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._binding.generated_ops import OPS
from .._dispatch.plans import finished
from .._dispatch.reduce import reduce
from .._operands import Array, DType
from .._operands.arrays import as_array, check_out
from .._operands.dtypes import same_kind
from .._operands.numbers import promote
from . import generated as ops
from .assign import copyto
from .linalg import matmul

__all__ = ["dot", "outer", "vecdot"]

_DOT = OPS["dot"].number


def dot(a: Any, b: Any, out: Array | None = None) -> Any:
    """`np.dot`: the sum of products over the last axis of `a` and the last but one, or the only one, of `b`.

    A number multiplies. Unlike in `matmul`, the other axes do not broadcast: the result has those of `a`,
    and then those of `b`.
    """
    a, b = as_array(a, "a"), as_array(b, "b")
    if not (a.ndim and b.ndim):
        return ops.multiply(a, b, out=out)
    if a.shape[-1] != b.shape[-2:][0]:
        cause = f"{a.shape[-1]} columns meet {b.shape[-2:][0]} rows"
        raise ValueError(f"dot: cannot multiply shapes {a.shape} and {b.shape}: {cause}")
    if a.ndim == b.ndim == 1:
        return _sum_of_products(a, b, _result_dtype("dot", a, b, out), out)
    if a.ndim == 1 or b.ndim <= 2:
        return matmul(a, b, out)
    shape = a.shape[:-1] + b.shape[:-2] + b.shape[-1:]
    z = np.empty(shape, promote(a.dtype, b.dtype)) if out is None else check_out(out, shape)
    matmul(np.expand_dims(a, tuple(range(-b.ndim, -2))), b, np.moveaxis(z, a.ndim - 2, -2))
    return finished(z, out)


def outer(a: Any, b: Any, out: Array | None = None) -> Any:
    """`np.outer`: the matrix of each element of `a` times each element of `b`, both taken in C order."""
    return ops.multiply(as_array(a, "a").reshape(-1, 1), as_array(b, "b").reshape(1, -1), out=out)


def vecdot(x1: Any, x2: Any, /, out: Array | None = None, *, axis: int = -1, keepdims: bool = False) -> Any:
    """`np.vecdot`: Σ conj(x1)·x2 along `axis` of each. The other axes broadcast. Floats are summed in float64."""
    x, y = _along_last(as_array(x1, "x1"), axis, "x1"), _along_last(as_array(x2, "x2"), axis, "x2")
    if x.shape[-1] != y.shape[-1]:
        raise ValueError(f"vecdot: x1 has {x.shape[-1]} elements along axis {axis}, but x2 has {y.shape[-1]}")
    dtype = _result_dtype("vecdot", x, y, out)
    if x.dtype.kind != "c" and not keepdims:
        return _sum_of_products(x, y, dtype, out)
    z = np.asarray(_conjugate_dot(x, y, dtype) if x.dtype.kind == "c" else vecdot(x, y))
    if keepdims:
        z = np.expand_dims(z, axis)
    if out is not None:
        copyto(check_out(out, z.shape), z)
    return finished(z, out)


def _result_dtype(name: str, x: Array, y: Array, out: Array | None) -> DType:
    dtype = promote(x.dtype, y.dtype)
    if out is not None and not same_kind(check_out(out, None).dtype, dtype):
        raise TypeError(f"{name}: the result is {dtype}, and needs that kind of output, not {out.dtype}")
    return dtype


def _sum_of_products(x: Array, y: Array, dtype: DType, out: Array | None = None) -> Any:
    if dtype.kind == "b":
        counts = reduce(_DOT, b"", -1, None, False, x, y, None)
        return ops.not_equal(counts, 0, out=None if out is None else check_out(out, np.shape(counts)))
    return reduce(_DOT, b"", -1, dtype, False, x, y, out)


def _along_last(x: Array, axis: int, name: str) -> Array:
    if not x.ndim:
        raise ValueError(f"vecdot: {name} is a scalar, and needs at least one dimension: use multiply")
    return x if axis == -1 else np.moveaxis(x, normalize_axis_index(axis, x.ndim), -1)


def _conjugate_dot(x: Array, y: Array, dtype: DType) -> Array:
    """The parts are summed apart, which spares a conjugated copy of x."""

    def total(a: Array, b: Array) -> Any:
        return _sum_of_products(a, b, np.dtype(np.float64))

    real, imag = total(x.real, y.real), ops.negative(total(x.imag, y.real))
    if y.dtype.kind == "c":
        real, imag = ops.add(real, total(x.imag, y.imag)), ops.add(imag, total(x.real, y.imag))
    z = np.empty(np.shape(real), dtype)
    copyto(z.real, real)
    copyto(z.imag, imag)
    return z
