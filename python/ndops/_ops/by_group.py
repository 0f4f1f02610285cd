"""Quantiles of groups, and arithmetic with a value for each group. The accessors build them from other ops."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._operands import Array
from . import generated
from .order import argsort, searchsorted
from .quantiles import nanquantile, quantile
from .take import take

# A call for each run of equal labels pays if a run has so many elements.
_LONG_RUN = 1 << 15


def group_quantile(x: Array, labels: Array, q: Array, axis: int, groups: int, method: str, skipna: bool) -> Array:
    """The groups take the place of the axis, and the dimension of `q`, if it has one, comes last.

    An empty group gives NaN, or 0 in a dtype that has no NaN.
    """
    function = nanquantile if skipna else quantile
    dtype = function(np.zeros(1, x.dtype), q, method=method).dtype
    shape = *q.shape, *x.shape[:axis], groups, *x.shape[axis + 1 :]
    z = np.full(shape, np.nan if dtype.kind == "f" else 0, dtype)
    order, before = argsort(labels), (slice(None),) * axis
    bounds, ahead = searchsorted(take(labels, order), np.arange(groups + 1)), (slice(None),) * (q.ndim + axis)
    sizes = np.diff(bounds)
    for size in np.unique(sizes[sizes > 0]).tolist():
        # Small groups of one size share a call.
        alike, batch = np.flatnonzero(sizes == size), max(1, _LONG_RUN // max(1, x.size // len(labels) * size))
        for start in range(0, len(alike), batch):
            chosen = alike[start : start + batch]
            members = order[bounds[chosen, None] + np.arange(size)]
            first, last = members[0, 0], members[0, -1]
            if len(chosen) == 1 and last - first < size:
                part = np.expand_dims(x[(*before, slice(first, last + 1))], axis)
            else:
                part = take(x, members, axis)
            places: Any = *ahead, chosen
            z[places] = function(part, q, axis + 1, method=method)
    return np.moveaxis(z, 0, -1) if q.ndim else z


def group_combine(name: str, x: Array, values: Array, labels: Array, axis: int) -> Any:
    """The op `name` of x and `take(values, labels, axis)`, mostly without making that array. The two broadcast."""
    op = getattr(generated, name)
    if values.shape[axis] == 1 and x.shape[axis] == len(labels):
        return op(x, values)
    shape = np.broadcast_shapes(x.shape, (*values.shape[:axis], len(labels), *values.shape[axis + 1 :]))
    dtype = op(np.ones(1, x.dtype), np.ones(1, values.dtype)).dtype
    z = np.empty_like(x, dtype) if x.shape == shape else np.empty(shape, dtype)
    if not z.size:
        return z
    starts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist()]
    if x.shape == shape and z.size >= _LONG_RUN * len(starts) and z.strides[axis] >= 1024:
        before: tuple[Any, ...] = (slice(None),) * axis
        for start, stop in zip(starts, [*starts[1:], len(labels)], strict=True):
            run, group = (*before, slice(start, stop)), (*before, slice(labels[start], labels[start] + 1))
            op(x[run], values[group], z[run])
        return z
    fits = values.dtype == dtype and all(n == shape[dim] for dim, n in enumerate(values.shape) if dim != axis)
    return op(x, take(values, labels, axis, z if fits else None), z)
