"""Covariance and correlation: each chunk of observations gives counts, means and sums of products, and those merge."""

# mypy: allow-untyped-calls

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

import ndops as nd

from .._operands import Array, DType
from .._ops.covariance import comoments, merge_comoments
from ._graph import Lazy, alone, as_lazy, fold, meta, squeeze, unchanged, whole_lines

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def _variables(x: Any, name: str, rowvar: bool) -> Lazy:
    """A matrix with a variable in each row. A vector is one variable."""
    x = as_lazy(x, name)
    if x.ndim > 2:
        raise ValueError(f"{name} has more than 2 dimensions")
    return x[(None,) * (2 - x.ndim)] if x.ndim < 2 else x if rowvar else x.T


def _moments(x: Array) -> tuple[Any, ...]:
    """Where nothing is missing, a state needs just one matrix: a count, means, and sums of products of deviations."""
    count, variables = x.shape[1], len(x)
    if not count:
        return 0, np.zeros(variables), np.zeros((variables, variables))
    summary = nd.summary(x, 1)
    means = np.where(summary.min == summary.max, summary.min, summary.mean)  # a constant must stay one
    return count, means, nd.cov(x, ddof=count - 1).reshape(variables, variables)


def _merge_moments(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
    if not first[0] or not second[0]:
        return first if first[0] else second
    count, gaps = first[0] + second[0], second[1] - first[1]
    products = nd.multiply(gaps[:, None], gaps)
    products *= first[0] * second[0] / count
    products += first[2]
    products += second[2]
    return count, first[1] + gaps * (second[0] / count), products


def _finish(state: Any, ddof: float | None, least: int | None, dtype: DType) -> Array:
    """Without a `ddof`, the correlations. With `least`, observations may be missing."""
    count, products = state[0], state[-1]
    if ddof is None:
        roots = np.sqrt(np.diag(products)[:, None] if least is None else state[2])
        result = np.clip(products / (roots * roots.T), -1, 1)
    else:
        result = products / np.maximum(count - ddof, 0)
    if least is not None:
        result[(count < least) | (count <= (ddof or 0))] = np.nan
    return result.astype(dtype, copy=False)[None]


def _matrix(x: Lazy, ddof: float | None, least: int | None, dtype: DType) -> Lazy:
    start = _moments if least is None else partial(comoments, rowvar=True, skipna=True)
    # A chunk of this array is a state, which only the fold below reads.
    states = da.blockwise(
        partial(alone, start),
        "oab",
        *(whole_lines(x, (0,)), "ao"),
        new_axes={"b": x.shape[0]},
        adjust_chunks={"o": 1},
        meta=meta(3, np.float64),
        token="ndops-comoments",
    )
    merge = _merge_moments if least is None else merge_comoments
    steps = unchanged, merge, partial(_finish, ddof=ddof, least=least, dtype=dtype)
    return fold(states, (0,), False, steps, dtype, "covariance" if ddof is not None else "correlation")


def _of_both(x: Any, y: Any, rowvar: bool, ddof: float | None, dtype: DTypeLike | None) -> Lazy:
    x = _variables(x, "x", rowvar)
    if y is not None:
        x = da.concatenate([x, _variables(y, "y", rowvar)])
    result = _matrix(x, ddof, None, nd.cov(np.zeros((2, 2), x.dtype), dtype=dtype).dtype)
    return squeeze(result, (0, 1)) if x.shape[0] == 1 else result


def cov(
    x: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Lazy:
    """`nd.cov` of Dask arrays."""
    nd.cov(np.zeros(2), ddof=ddof)  # refuses it now, not on a worker
    return _of_both(x, y, rowvar, int(not bias) if ddof is None else ddof, dtype)


def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: DTypeLike | None = None) -> Lazy:
    """`nd.corrcoef` of Dask arrays."""
    return _of_both(x, y, rowvar, None, dtype)


def nancov(x: Any, rowvar: bool = True, min_periods: int = 1, *, ddof: float = 1) -> Lazy:
    """`nd.nancov` of a Dask array."""
    x = _variables(x, "x", rowvar)
    return _matrix(x, ddof, min_periods, nd.nancov(np.zeros(2, x.dtype), True, min_periods, ddof=ddof).dtype)


def nancorr(x: Any, rowvar: bool = True, min_periods: int = 1) -> Lazy:
    """`nd.nancorr` of a Dask array."""
    x = _variables(x, "x", rowvar)
    return _matrix(x, None, min_periods, nd.nancorr(np.zeros(2, x.dtype), True, min_periods).dtype)
