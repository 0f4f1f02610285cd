"""Order statistics of chunked arrays. They are exact, so each task needs whole lines along the axis."""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

import ndops as nd

from .._dispatch.reduce import Axis, axes_of
from .._operands import Array
from ._graph import Lazy, along_lines, as_lazy, meta, on_sole_chunks, whole_lines


def _statistic(function: Callable[..., Any], x: Any, axis: Axis, keepdims: bool, **options: Any) -> Lazy:
    """The dimensions of a `q` among the options come first in the result."""
    x, name = as_lazy(x), function.__name__
    axes, dims = axes_of(axis, x.ndim), tuple(range(x.ndim))
    sample = function(np.zeros(1, x.dtype), **options)
    new = {x.ndim + i: length for i, length in enumerate(sample.shape)}
    kept = tuple(dim for dim in dims if keepdims or dim not in axes)
    return da.blockwise(
        partial(on_sole_chunks, function, axis=axes, keepdims=keepdims, **options),
        (*new, *kept),
        *(whole_lines(x, axes), dims),
        new_axes=new,
        adjust_chunks=dict.fromkeys(axes if keepdims else (), 1),
        meta=meta(len(new) + len(kept), sample.dtype),
        token=f"ndops-{name}",
    )


def median(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Lazy:
    """`nd.median` of a Dask array."""
    return _statistic(nd.median, x, axis, keepdims)


def nanmedian(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Lazy:
    """`nd.nanmedian` of a Dask array."""
    return _statistic(nd.nanmedian, x, axis, keepdims)


def quantile(x: Any, q: Any, axis: Axis = None, *, method: str = "linear", keepdims: bool = False) -> Lazy:
    """`nd.quantile` of a Dask array."""
    return _statistic(nd.quantile, x, axis, keepdims, q=q, method=method)


def nanquantile(x: Any, q: Any, axis: Axis = None, *, method: str = "linear", keepdims: bool = False) -> Lazy:
    """`nd.nanquantile` of a Dask array."""
    return _statistic(nd.nanquantile, x, axis, keepdims, q=q, method=method)


def sort(x: Any, axis: int = -1, *, descending: bool = False) -> Lazy:
    """`nd.sort` of a Dask array along one axis."""
    return along_lines(nd.sort, as_lazy(x), axis, descending=descending)


def argsort(x: Any, axis: int = -1, *, descending: bool = False) -> Lazy:
    """`nd.argsort` of a Dask array along one axis."""
    return along_lines(nd.argsort, as_lazy(x), axis, descending=descending)


def _float_ranks(x: Array, axis: int, method: str) -> Array:
    return nd.rankdata(x, axis, method=method).astype(np.float64, copy=False)


def rankdata(x: Any, axis: int, *, method: str = "average") -> Lazy:
    """`nd.rankdata` of a Dask array along one axis. The ranks of floats are float64, since any chunk may have a NaN."""
    x = as_lazy(x)
    return along_lines(nd.rankdata if x.dtype.kind in "biu" else _float_ranks, x, axis, method=method)


def nanrankdata(x: Any, axis: int, *, method: str = "average") -> Lazy:
    """`nd.nanrankdata` of a Dask array along one axis."""
    return along_lines(nd.nanrankdata, as_lazy(x), axis, method=method)
