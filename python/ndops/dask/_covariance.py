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


def _finish(state: Array, ddof: float | None, least: int | None, dtype: DType) -> Array:
    """Without a `ddof`, the correlations. With `least`, observations may be missing."""
    count, _, squares, products = state
    if ddof is None:
        roots = np.sqrt(squares)
        result = np.clip(products / roots / roots.T, -1, 1)
    else:
        result = products / np.maximum(count - ddof, 0)
    if least is not None:
        result[(count < least) | (count <= (ddof or 0))] = np.nan
    return result.astype(dtype, copy=False)[None]


def _matrix(x: Lazy, ddof: float | None, least: int | None, dtype: DType) -> Lazy:
    # A chunk of this array is a state, which only the fold below reads.
    states = da.blockwise(
        partial(alone, comoments, rowvar=True, skipna=least is not None),
        "oab",
        *(whole_lines(x, (0,)), "ao"),
        new_axes={"b": x.shape[0]},
        adjust_chunks={"o": 1},
        meta=meta(3, np.float64),
        token="ndops-comoments",
    )
    steps = unchanged, merge_comoments, partial(_finish, ddof=ddof, least=least, dtype=dtype)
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
