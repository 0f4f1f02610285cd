"""Quantiles of weighted elements. They are built from other ops, and take temporaries as large as the input."""

from __future__ import annotations

import math

import numpy as np

from .._dispatch.reduce import Axis, axes_of, reduced_shape
from .._operands import Array
from .order import argsort
from .scans import cumsum


def _spread(weights: Array, shape: tuple[int, ...], axis: Axis) -> Array:
    """The weights in x's shape. Otherwise they have the lengths of the axes, in the order given."""
    if weights.shape == shape:
        return weights
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    given = np.lib.array_utils.normalize_axis_tuple(axis, len(shape))  # type: ignore[arg-type]
    if weights.shape != tuple(shape[dim] for dim in given):
        raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
    others = [dim for dim in range(len(shape)) if dim not in given]
    return np.broadcast_to(np.expand_dims(weights.transpose(np.argsort(given)), others), shape)


def weighted_quantiles(x: Array, q: Array, weights: Array, axis: Axis, skip_nan: bool, keepdims: bool) -> Array:
    """For each q, the least element at which the running share of the weight reaches it."""
    axes, weights = axes_of(axis, x.ndim), _spread(weights, x.shape, axis)
    if (weights < 0).any():
        raise ValueError("Weights must be non-negative.")
    shape, length = reduced_shape(x.shape, axes, keepdims), math.prod(x.shape[dim] for dim in axes)
    if not x.size:
        return np.full(q.shape + shape, np.nan, np.result_type(x.dtype, 1.0))
    x, weights = (np.moveaxis(a, axes, range(-len(axes), 0)).reshape(-1, length) for a in (x, weights))
    order = argsort(x)
    x, weights = np.take_along_axis(x, order, 1), np.take_along_axis(weights, order, 1).astype(np.float64)
    missing = x != x
    if skip_nan:
        weights[missing] = 0
    void = missing[:, 0 if skip_nan else -1]
    shares = cumsum(weights, 1)
    totals = np.where(missing[:, :1] & skip_nan, 1, shares[:, -1:])
    if not (np.isfinite(totals) & (totals > 0)).all():
        raise ValueError("Weights included NaN, inf or were all zero.")
    shares /= totals
    shares[shares == 0] = -1  # what weighs nothing is not the quantile 0
    if q.size < len(x):
        places = np.array([(shares < each).sum(1) for each in q.flat], np.int64).reshape(q.size, len(x)).T
    else:
        places = np.array([np.searchsorted(line, q.reshape(-1)) for line in shares])
    places[void] = length - 1
    return np.take_along_axis(x, places, 1).T.reshape(q.shape + shape)
