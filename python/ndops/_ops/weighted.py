"""Weighted means."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._binding.generated_ops import OPS
from .._dispatch.plans import Call, int64s, planned
from .._dispatch.reduce import Axis, axes_of, reduce, reduced_shape
from .._operands import Array, DType
from .._operands.arrays import as_array
from .._operands.numbers import promote
from .generated import mean, nancount, nanmean

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["average", "nanaverage"]


def average(
    x: ArrayLike, axis: Axis = None, weights: ArrayLike | None = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """Σx·weights / Σweights along `axis`. With `returned`, Σweights too. If that is 0, it is a ZeroDivisionError.

    As in NumPy, the weights have x's shape, or the lengths of the dimensions that `axis` names, in its order.
    Otherwise they must broadcast to x's shape.
    """
    return _average(False, as_array(x), axis, weights, returned, keepdims)


def nanaverage(
    x: ArrayLike, axis: Axis = None, weights: ArrayLike | None = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """`average`, leaving out each x that is NaN, with its weight. Where the other weights add up to 0, it is NaN."""
    return _average(True, as_array(x), axis, weights, returned, keepdims)


def _average(skipna: bool, x: Array, axis: Axis, weights: Any, returned: bool, keepdims: bool) -> Any:
    if weights is None:
        result = (nanmean if skipna else mean)(x, axis, keepdims=keepdims)
        if not returned:
            return result
        counts = nancount(x, axis, keepdims=keepdims) if skipna else np.full(result.shape, x.size // (result.size or 1))
        return result, counts.astype(result.dtype)[()]
    weights = fit_weights(as_array(weights, "weights"), x.shape, axis)
    dtype = promote(x.dtype, weights.dtype)
    if x.dtype.kind in "biu":
        dtype = promote(dtype, np.dtype(np.float64))
    result = reduce(OPS["nanaverage" if skipna else "average"].number, b"", axis, dtype, keepdims, x, weights, None)
    if not returned and (skipna or np.isfinite(result).all()):
        return result
    total = weighted_sums(x, weights, axis, skipna, keepdims)[..., 1]
    if not skipna and not total.all():
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return (result, total.astype(dtype)[()]) if returned else result


def fit_weights(weights: Any, shape: tuple[int, ...], axis: Axis) -> Any:
    """A view of the weights that broadcasts to `shape`."""
    if weights.shape != shape and axis is not None:
        named = normalize_axis_tuple(axis, len(shape))  # type: ignore[arg-type]
        if weights.shape == tuple(shape[dim] for dim in named):
            widened = tuple(slice(None) if dim in named else None for dim in range(len(shape)))
            return weights.transpose(sorted(range(len(named)), key=named.__getitem__))[(*widened, ...)]
    if weights.ndim > len(shape) or any(n not in (1, own) for n, own in zip(weights.shape[::-1], shape[::-1])):  # noqa: B905
        raise ValueError(f"weights of shape {weights.shape} neither lie along the axis nor broadcast to shape {shape}")
    return weights


def weighted_sums(x: Array, weights: Array, axis: Axis, skipna: bool, keepdims: bool = False) -> Any:
    """Σx·weights and Σweights in 64 bits, along a last axis of length 2. Those of several chunks add up."""
    x, weights = as_array(x), as_array(weights, "weights")
    dtype = promote(promote(x.dtype, weights.dtype), np.dtype(np.float64))
    op = OPS["nanweighted_sums" if skipna else "weighted_sums"].number
    return _sums(op, axes_of(axis, x.ndim), keepdims, dtype, x, weights, None)


@planned(settings=4)
def _sums(call: Call, op: int, axes: tuple[int, ...], keepdims: bool, dtype: DType, x: Any, y: Any, _: None) -> Any:
    z = np.empty((*reduced_shape(x.shape, axes, keepdims), 2), dtype)
    return call.execute("exec_reduce3", op, x, y, int64s(axes), len(axes), z, b"", 0)
