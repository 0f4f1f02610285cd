"""Sums, means and variances of chunked arrays. Chunks pass on float64 or integer state, which is rounded once."""

# mypy: allow-untyped-calls

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import ndops as nd

from .._dispatch.reduce import Axis, axes_of
from .._operands import Array, DType
from ._graph import Axes, Lazy, as_lazy, fold, reduce_whole
from ._summary import merge_all, summarise

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def _reduce(
    eager: Callable[..., Any], merged: Callable[..., Lazy], x: Any, axis: Axis, keepdims: bool, **options: Any
) -> Lazy:
    """The lazy form of `eager`, which also checks the arguments and chooses the result's dtype."""
    x, name = as_lazy(x), eager.__name__
    axes = axes_of(axis, x.ndim)
    dtype = eager(np.zeros(1, x.dtype), **options).dtype
    if all(x.numblocks[dim] == 1 for dim in axes):
        return reduce_whole(partial(eager, **options), x, axes, keepdims, dtype, name)
    return merged(x, axes, keepdims, dtype, name.startswith("nan"))


def _total(chunk: Array, axes: Axes, wide: DType, skipna: bool, counted: bool) -> tuple[Any, ...]:
    total = (nd.nansum if skipna else nd.sum)(chunk, axes, dtype=wide, keepdims=True)
    if not counted:
        return (total,)
    if skipna and chunk.dtype.kind not in "biu":
        return total, nd.nancount(chunk, axes, keepdims=True)
    return total, math.prod(chunk.shape[dim] for dim in axes)


def _add_totals(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(a + b for a, b in zip(first, second, strict=True))


def _finish_total(state: tuple[Any, ...], dtype: DType) -> Any:
    total = state[0]
    if len(state) == 2 and total.dtype.kind == "c":
        # A complex division would let an infinite part spoil the other.
        total = np.array(total)
        total.real /= state[1]
        total.imag /= state[1]
    elif len(state) == 2:
        total = np.divide(*state)
    return nd.astype(total, dtype)


def widest(dtype: DType) -> DType:
    """What sums and products of this dtype are kept in. Integers wrap around to the same in any order."""
    return dtype if dtype.kind in "biu" else np.dtype(np.complex128 if dtype.kind == "c" else np.float64)


def _totals(x: Lazy, axes: Axes, keepdims: bool, dtype: DType, skipna: bool, mean: bool = False) -> Lazy:
    start = partial(_total, axes=axes, wide=widest(dtype), skipna=skipna, counted=mean)
    steps = start, _add_totals, partial(_finish_total, dtype=dtype)
    return fold(x, axes, keepdims, steps, dtype, "mean" if mean else "sum")


_means = partial(_totals, mean=True)


def _moments(chunk: Array, axes: Axes, skipna: bool) -> tuple[Array, ...]:
    """A summary's state, or one for each part of complex numbers. Both then leave out the same elements."""
    parts = [chunk]
    if chunk.dtype.kind == "c":
        parts = [nd.where(nd.isnan(chunk), np.nan, part) for part in (chunk.real, chunk.imag)]
    return tuple(summarise(part, axes, skipna) for part in parts)


def _merge_moments(first: tuple[Array, ...], second: tuple[Array, ...]) -> tuple[Array, ...]:
    return tuple(map(merge_all, first, second))


def _finish_spread(states: tuple[Array, ...], dtype: DType, ddof: float, root: bool) -> Any:
    squares, exponent = states[0]["m2"], states[0]["exponent"]
    with np.errstate(all="ignore"):
        if len(states) == 2:
            # The parts of complex numbers add up in the greater of their units, of those that have any spread.
            exponent = np.maximum(*(np.where(part["m2"] == 0, -2000, part["exponent"]) for part in states))
            squares = nd.add(*(np.ldexp(part["m2"], 2 * (part["exponent"] - exponent)) for part in states))
        variance = nd.divide(squares, nd.maximum(states[0]["count"] - float(ddof), 0))
        return nd.astype(np.ldexp(nd.sqrt(variance), exponent) if root else np.ldexp(variance, 2 * exponent), dtype)


def _finish_nan_spread(states: tuple[Array, ...], dtype: DType, ddof: float, root: bool) -> Any:
    """Without degrees of freedom the nan forms give NaN, where the plain ones may give infinity."""
    return nd.where(states[0]["count"] > ddof, _finish_spread(states, dtype=dtype, ddof=ddof, root=root), np.nan)


def _spreads(x: Lazy, axes: Axes, keepdims: bool, dtype: DType, skipna: bool, ddof: float, root: bool = False) -> Lazy:
    finish = partial(_finish_nan_spread if skipna else _finish_spread, dtype=dtype, ddof=ddof, root=root)
    steps = partial(_moments, axes=axes, skipna=skipna), _merge_moments, finish
    return fold(x, axes, keepdims, steps, dtype, "std" if root else "var")


# The reductions whose results for two chunks merge by an elementwise op.
_MERGES: dict[str, Any] = {
    "nancount": np.add,
    "prod": np.multiply,
    "nanprod": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "nanmin": np.fmin,
    "nanmax": np.fmax,
    "any": np.logical_or,
    "all": np.logical_and,
}


def _result_or_none(name: str, chunk: Array, axes: Axes, wide: DType) -> Any:
    """A chunk without elements has no extreme."""
    if name.endswith(("min", "max")) and not all(chunk.shape[dim] for dim in axes):
        return None
    return getattr(nd, name)(chunk, axes, dtype=wide, keepdims=True)


def _merge_results(name: str, first: Any, second: Any) -> Any:
    return second if first is None else first if second is None else _MERGES[name](first, second)


def by_results(name: str, x: Any, axis: Axis = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Lazy:
    """The lazy form of a reduction in `_MERGES`."""
    x = as_lazy(x)
    axes = axes_of(axis, x.ndim)
    dtype = getattr(nd, name)(np.zeros([min(1, n) for n in x.shape], x.dtype), axes, dtype=dtype).dtype
    start = partial(_result_or_none, name, axes=axes, wide=widest(dtype) if "prod" in name else dtype)
    return fold(x, axes, keepdims, (start, partial(_merge_results, name), partial(nd.astype, dtype=dtype)), dtype, name)


def _inexact(dtype: DTypeLike | None) -> DTypeLike | None:
    if dtype is not None and np.dtype(dtype).kind in "biu":
        raise TypeError(f"the dtype of a mean must be floating or complex, not {np.dtype(dtype)}")
    return dtype


def sum(x: Any, axis: Axis = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Lazy:
    """`nd.sum` of a Dask array."""
    return _reduce(nd.sum, _totals, x, axis, keepdims, dtype=dtype)


def nansum(x: Any, axis: Axis = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Lazy:
    """`nd.nansum` of a Dask array."""
    return _reduce(nd.nansum, _totals, x, axis, keepdims, dtype=dtype)


def mean(x: Any, axis: Axis = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Lazy:
    """`nd.mean` of a Dask array."""
    return _reduce(nd.mean, _means, x, axis, keepdims, dtype=_inexact(dtype))


def nanmean(x: Any, axis: Axis = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Lazy:
    """`nd.nanmean` of a Dask array."""
    return _reduce(nd.nanmean, _means, x, axis, keepdims, dtype=_inexact(dtype))


def var(x: Any, axis: Axis = None, *, ddof: float = 0, dtype: DTypeLike | None = None, keepdims: bool = False) -> Lazy:
    """`nd.var` of a Dask array."""
    return _reduce(nd.var, partial(_spreads, ddof=ddof), x, axis, keepdims, ddof=ddof, dtype=dtype)


def nanvar(
    x: Any, axis: Axis = None, *, ddof: float = 0, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Lazy:
    """`nd.nanvar` of a Dask array."""
    return _reduce(nd.nanvar, partial(_spreads, ddof=ddof), x, axis, keepdims, ddof=ddof, dtype=dtype)


def std(x: Any, axis: Axis = None, *, ddof: float = 0, dtype: DTypeLike | None = None, keepdims: bool = False) -> Lazy:
    """`nd.std` of a Dask array."""
    return _reduce(nd.std, partial(_spreads, ddof=ddof, root=True), x, axis, keepdims, ddof=ddof, dtype=dtype)


def nanstd(
    x: Any, axis: Axis = None, *, ddof: float = 0, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Lazy:
    """`nd.nanstd` of a Dask array."""
    return _reduce(nd.nanstd, partial(_spreads, ddof=ddof, root=True), x, axis, keepdims, ddof=ddof, dtype=dtype)
