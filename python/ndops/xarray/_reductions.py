"""Reductions, running results and quantiles of one array, as xarray defines them."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._operands import Array
from .._refusals import refuse_others
from ._data import only_where, ops_for, skips
from ._labels import Labels
from ._statistics import WITHOUT_SKIPNA

_WITH_DTYPE = frozenset({"sum", "prod", "mean", "std", "var", "cumsum", "cumprod"})


def op_name(name: str, data: Any, skipna: bool | None) -> str:
    """ndops' name for one of xarray's methods."""
    return f"nan{name}" if name not in WITHOUT_SKIPNA and data.dtype.kind in "fc" and skips(data, skipna) else name


def by_xarray(name: str, data: Any, axis: Any, options: dict[str, Any]) -> Any:
    """A variable that has none of the reduced dimensions may be of any dtype, and is xarray's to pass on."""
    if name.startswith("arg"):
        return np.zeros_like(data, np.int64)
    variable = xr.Variable([f"dim_{i}" for i in range(data.ndim)], data)
    return getattr(variable, name)(None if axis is None else [], **options).data


def reduce_array(data: Any, axis: Any = None, *, name: str, options: dict[str, Any]) -> Any:
    """The function for xarray's `reduce`. `options` has the keywords of the method `name`."""
    others = dict(options)
    skipna, min_count = others.pop("skipna", None), others.pop("min_count", None)
    allowed = ["dtype"] * (name in _WITH_DTYPE) + ["ddof"] * (name in ("std", "var"))
    given = {key: others.pop(key) for key in allowed if key in others}
    refuse_others(name, others)
    if axis == () or not data.ndim:
        return by_xarray(name, data, axis, options)
    ops = ops_for(data, name, "biufc" if name in _WITH_DTYPE | WITHOUT_SKIPNA else "biuf")
    function = getattr(ops, "nancount" if name == "count" else op_name(name, data, skipna))
    if name.startswith("cum"):
        for one in range(data.ndim) if axis is None else np.atleast_1d(axis).tolist():
            data = function(data, one, **given)
        return data
    result = function(data, axis, **given)
    if min_count is not None and skips(data, skipna):
        return only_where(ops.nancount(data, axis) >= min_count, result)
    return result


def as_quantiles(q: Any) -> Array:
    q = np.asarray(q, np.float64)
    if q.ndim > 1:
        raise ValueError("q must be a scalar or 1d")
    return q


def quantile_labels(q: Array) -> Labels:
    return Labels.along("quantile", pd.Index(q), {}) if q.ndim else Labels({"quantile": xr.Variable((), q)}, {})


def quantile_variable(
    variable: xr.Variable, q: Array, dims: Collection[Hashable], method: str, skipna: bool | None
) -> xr.Variable:
    data = variable.data
    function = getattr(ops_for(data, "quantile", "iuf"), op_name("quantile", data, skipna))
    axes = tuple(axis for axis, dim in enumerate(variable.dims) if dim in dims)
    kept = [dim for dim in variable.dims if dim not in dims]
    return xr.Variable(["quantile"] * q.ndim + kept, function(data, q, axes, method=method))
