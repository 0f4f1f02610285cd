"""Covariance and correlation matrices."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np

from .._binding import library
from .._operands import Array
from .._operands.arrays import as_array, operand
from .._operands.numbers import integer
from .assign import copyto
from .weighted_covariance import weighted_covariance

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["corrcoef", "cov", "nancorr", "nancov"]

_COVARIANCE, _CORRELATION, _COMOMENTS = range(3)  # as in ndops_group.h


def _variables(x: Any, name: str, rowvar: bool) -> Array:
    """A matrix with a variable in each row. A vector is one variable."""
    array = as_array(x, name)
    if array.ndim > 2:
        raise ValueError(f"{name} has more than 2 dimensions")
    return array.reshape(1, -1) if array.ndim < 2 else array if rowvar else array.T


def _matrix(
    statistic: int, x: Array, y: Array | None = None, ddof: float = 0, min_count: int | None = None, dtype: Any = None
) -> Array:
    """With a `min_count`, observations may be missing."""
    count = len(x) + (0 if y is None else len(y))
    z = np.empty((4, count, count)[statistic != _COMOMENTS :], np.dtype(dtype).newbyteorder("="))
    more = (ctypes.c_void_p(), ctypes.c_void_p()) if y is None else operand(y)
    settings = ctypes.c_double(ddof), min_count is not None, ctypes.c_int64(min_count or 0)
    library.call("exec_covariance", statistic, *operand(x), *more, *settings, *operand(z))
    return z


def _of_both(statistic: int, x: Any, y: Any, rowvar: bool, ddof: float, dtype: Any) -> Array:
    more = None if y is None else _variables(y, "y", rowvar)
    return _matrix(statistic, _variables(x, "x", rowvar), more, ddof, dtype=dtype).squeeze()


def cov(
    x: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Any:
    """The covariance of each two variables of x and `y`. A variable is a row or, without `rowvar`, a column.

    The divisor is the number of observations less `ddof`, which is 1, or 0 with `bias`. The arithmetic is in float64,
    and so is the result unless `dtype` says otherwise. As in NumPy, `fweights` says how many times each observation
    occurred, and `aweights` how much it matters.
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    ddof = int(not bias) if ddof is None else ddof
    if fweights is None and aweights is None:
        return _of_both(_COVARIANCE, x, y, rowvar, ddof, dtype)
    parts = [_variables(x, "x", rowvar), *([] if y is None else [_variables(y, "y", rowvar)])]
    if parts[0].shape[1] != parts[-1].shape[1]:
        raise ValueError(f"x has {parts[0].shape[1]} observations, but y has {parts[1].shape[1]}")
    # The call without observations checks the dtypes, and allocates the result.
    z = _matrix(_COVARIANCE, parts[0][:, :0], None if y is None else parts[1][:, :0], dtype=dtype)
    copyto(z, weighted_covariance(parts, fweights, aweights, ddof))
    return z.squeeze()


def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None) -> Any:
    """Pearson's correlation of each two variables, which are as for `cov`. It is NaN where either is constant."""
    return _of_both(_CORRELATION, x, y, rowvar, 0, dtype)[()]


def nancov(x: ArrayLike, rowvar: bool = True, min_periods: int = 1, *, ddof: float = 1) -> Array:
    """The matrix of covariances, each over the observations that both variables have.

    As in pandas, NaN and infinities are missing. With fewer than `min_periods` observations, or no more than `ddof`,
    the result is NaN.
    """
    return _matrix(_COVARIANCE, _variables(x, "x", rowvar), None, ddof, integer("min_periods", min_periods))


def nancorr(x: ArrayLike, rowvar: bool = True, min_periods: int = 1) -> Array:
    """The matrix of correlations, each over the observations that both variables have. See `nancov`."""
    return _matrix(_CORRELATION, _variables(x, "x", rowvar), min_count=integer("min_periods", min_periods))


def comoments(x: Any, rowvar: bool, skipna: bool) -> Array:
    """The state of some observations, which merges with that of others: the four matrices of NDOPS_COMOMENTS."""
    return _matrix(_COMOMENTS, _variables(x, "x", rowvar), min_count=0 if skipna else None)


def merge_comoments(a: Array, b: Array) -> Array:
    """The state of the observations of both, by the formulas of Chan and others."""
    count = a[0] + b[0]
    share, gap = b[0] / np.maximum(count, 1), b[1] - a[1]
    weight = a[0] * share
    return np.stack([count, a[1] + gap * share, a[2] + b[2] + weight * gap * gap, a[3] + b[3] + weight * (gap * gap.T)])
