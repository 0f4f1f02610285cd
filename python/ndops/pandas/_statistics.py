"""Reductions by pandas' rules, for whole lines and for groups alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._operands import Array, DType

# Runs the reduction of ndops that has a given name, with any keywords, on the lines or groups of a block.
Reducer = Callable[..., Any]


def float_for(dtype: DType) -> DType:
    return dtype if dtype.kind == "f" else np.dtype(np.float64)


def nan_where(z: Array, absent: Any) -> Array:
    """Integers and bools become float64, but only if one is absent."""
    return np.where(absent, np.nan, z) if np.any(absent) else z


def statistic(reduce: Reducer, dtype: DType, name: str, skipna: bool, min_count: int = 0, **options: Any) -> Any:
    if name == "sem":
        deviation = statistic(reduce, dtype, "std", skipna, **options)
        return (deviation / np.sqrt(np.maximum(reduce("nancount"), 1))).astype(deviation.dtype)
    prefix = "nan" if skipna and dtype.kind == "f" else ""
    if name in ("skew", "kurt"):
        return _shape(reduce(prefix + "summary"), name).astype(float_for(dtype))
    z = reduce(prefix + name, **options)
    if name in ("var", "std") and np.isinf(z).any():
        min_count = int(options["ddof"]) + 1  # NumPy's rule for too few numbers is a division by zero
    return nan_where(z, reduce("nancount") < min_count) if min_count > 0 else z


def _shape(summary: Any, name: str) -> Any:
    """The unbiased skewness or excess kurtosis."""
    n = summary.count.astype(np.float64)
    with np.errstate(all="ignore"):
        if name == "skew":
            return np.where(n < 3, np.nan, summary.skewness * np.sqrt(n * (n - 1)) / (n - 2))
        return np.where(n < 4, np.nan, ((n + 1) * summary.kurtosis + 6) * (n - 1) / ((n - 2) * (n - 3)))


def truth(x: Array, name: str, skipna: bool) -> Array:
    """What "any" or "all" should look at. NaN is true, which leaves it out of "all" already."""
    return (x > 0) | (x < 0) if name == "any" and skipna and x.dtype.kind == "f" else x
