"""NumPy's other products, on top of matmul, multiply and the sum of products."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._binding.generated_ops import OPS
from .._dispatch.plans import finished, tracer_among
from .._dispatch.reduce import reduce
from .._operands import Array
from .._operands.arrays import as_array, check_out
from .._operands.dtypes import same_kind
from .._operands.numbers import promote
from . import generated as ops
from .linalg import matmul

__all__ = ["dot", "matvec", "outer", "vecdot", "vecmat"]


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
        return _sum_of_products("dot", a, b, 0, False, out)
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
    x, y = (v if tracer_among(v) is not None else as_array(v, name) for v, name in ((x1, "x1"), (x2, "x2")))
    if not (x.ndim and y.ndim):
        raise ValueError(f"vecdot: x{1 + bool(x.ndim)} is a scalar, and needs at least one dimension: use multiply")
    x_axis, y_axis = (normalize_axis_index(axis, v.ndim) - v.ndim for v in (x, y))
    if x.shape[x_axis] != y.shape[y_axis]:
        raise ValueError(f"vecdot: x1 has {x.shape[x_axis]} elements along axis {axis}, but x2 has {y.shape[y_axis]}")
    if x_axis != y_axis:  # the axis of the higher rank is the result's, so the other operand moves to meet it
        x, y = _with_axis_at(x, x_axis, min(x_axis, y_axis)), _with_axis_at(y, y_axis, min(x_axis, y_axis))
    return _sum_of_products("vecdot", x, y, min(x_axis, y_axis), keepdims, out)


def matvec(x1: Any, x2: Any, /, out: Array | None = None) -> Any:
    """`np.matvec`: each matrix in the last two axes of x1, times a vector in the last axis of x2."""
    matrices, vectors = _at_least(2, x1, "x1", "matvec"), _at_least(1, x2, "x2", "matvec")
    z = matmul(matrices, vectors[..., None], None if out is None else check_out(out, None)[..., None])
    return z[..., 0] if out is None else out


def vecmat(x1: Any, x2: Any, /, out: Array | None = None) -> Any:
    """`np.vecmat`: the conjugate of each vector in the last axis of x1, times a matrix in the last two axes of x2."""
    vectors, matrices = _at_least(1, x1, "x1", "vecmat"), _at_least(2, x2, "x2", "vecmat")
    if vectors.dtype.kind == "c":
        return vecdot(vectors[..., None, :], matrices.swapaxes(-1, -2), out)
    z = matmul(vectors[..., None, :], matrices, None if out is None else check_out(out, None)[..., None, :])
    return z[..., 0, :] if out is None else out


def _at_least(rank: int, x: Any, name: str, function: str) -> Array:
    array = as_array(x, name)
    if array.ndim < rank:
        raise ValueError(f"{function}: {name} has {array.ndim} dimensions, and needs at least {rank}")
    return array


def _with_axis_at(x: Array, axis: int, place: int) -> Array:
    return np.moveaxis(x.reshape((1,) * max(-place - x.ndim, 0) + x.shape), axis, place)


def _sum_of_products(name: str, x: Array, y: Array, axis: int, keepdims: bool, out: Array | None) -> Any:
    op, dtype = OPS[name].number, promote(x.dtype, y.dtype)
    if out is not None and not same_kind(check_out(out, None).dtype, dtype):
        raise TypeError(f"{name}: the result is {dtype}, and needs that kind of output, not {out.dtype}")
    if dtype.kind == "b":
        counts = reduce(op, b"", axis, None, keepdims, x, y, None)
        return ops.not_equal(counts, 0, out=None if out is None else check_out(out, np.shape(counts)))
    return reduce(op, b"", axis, dtype, keepdims, x, y, out)
