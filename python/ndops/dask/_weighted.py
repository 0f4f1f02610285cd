"""Weighted means of chunked arrays: each chunk gives Σx·weights and Σweights, and those add up."""

# mypy: allow-untyped-calls

from __future__ import annotations

from functools import partial
from typing import Any

import dask.array as da
import numpy as np

import ndops as nd

from .._dispatch.reduce import Axis, axes_of
from .._operands import Array, DType
from .._operands.arrays import as_array
from .._ops import weighted as eager
from ._graph import Axes, Lazy, alone, as_lazy, fold, meta, on_sole_chunks, require_sizes, unchanged
from ._reductions import mean, nanmean


def _chunk_sums(x: Lazy, weights: Lazy, axes: Axes, skipna: bool, dtype: DType) -> Lazy:
    """Each chunk has length 1 along `axes`, and the two sums along a new last dimension."""
    dims = tuple(range(x.ndim))
    return da.blockwise(
        partial(alone, eager.weighted_sums, axis=axes, skipna=skipna, keepdims=True),
        (*dims, x.ndim),
        *(x, dims, weights, dims[x.ndim - weights.ndim :]),
        new_axes={x.ndim: 2},
        adjust_chunks=dict.fromkeys(axes, 1),
        meta=meta(x.ndim + 1, dtype),
        token="ndops-weighted-sums",
    )


def weighted_sums(x: Any, weights: Any, axis: Axis, skipna: bool, keepdims: bool = False) -> Lazy:
    """Σx·weights and Σweights in 64 bits, along a last axis of length 2. The weights broadcast to x."""
    x, weights = as_lazy(x), as_lazy(weights, "weights")
    axes = axes_of(axis, x.ndim)
    dtype = eager.weighted_sums(np.ones(1, x.dtype), np.ones(1, weights.dtype), None, skipna).dtype
    sums = _chunk_sums(x, weights, axes, skipna, dtype)
    return fold(sums, axes, keepdims, (unchanged, np.add, unchanged), dtype, "weighted-sums") if axes else sums


def _mean(sums: Array, dtype: DType, skipna: bool) -> Any:
    totals = sums[..., 1]
    if not skipna and not totals.all():
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return nd.astype(nd.where(totals != 0, nd.divide(sums[..., 0], totals), np.nan), dtype)


def _total(sums: Array, dtype: DType) -> Any:
    return nd.astype(sums[..., 1], dtype)


def _from_sums(function: Any, sums: Lazy, dtype: DType, name: str) -> Lazy:
    dims = tuple(range(sums.ndim))
    task, kind = partial(on_sole_chunks, function, dtype=dtype), meta(sums.ndim - 1, dtype)
    return da.blockwise(task, dims[:-1], sums, dims, meta=kind, token=f"ndops-{name}")


def _average(skipna: bool, x: Lazy, axis: Axis, weights: Any, returned: bool, keepdims: bool) -> Any:
    if weights is None and not returned:
        return (nanmean if skipna else mean)(x, axis, keepdims=keepdims)
    require_sizes(x)
    if weights is None:
        weights = np.ones((), bool)
    weights = (as_lazy if hasattr(weights, "__dask_graph__") else as_array)(weights, "weights")
    weights = as_lazy(eager.fit_weights(weights, x.shape, axis), "weights")
    dtype = nd.nanaverage(np.ones(1, x.dtype), weights=np.ones(1, weights.dtype)).dtype
    sums = weighted_sums(x, weights, axis, skipna, keepdims)
    result = _from_sums(partial(_mean, skipna=skipna), sums, dtype, "average")
    return (result, _from_sums(_total, sums, dtype, "weights")) if returned else result


def average(x: Any, axis: Axis = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False) -> Any:
    """`nd.average` of a Dask array. The weights may be one too."""
    return _average(False, as_lazy(x), axis, weights, returned, keepdims)


def nanaverage(
    x: Any, axis: Axis = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """`nd.nanaverage` of a Dask array. The weights may be one too."""
    return _average(True, as_lazy(x), axis, weights, returned, keepdims)
