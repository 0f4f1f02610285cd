"""Fills missing values along a dimension."""

from __future__ import annotations

import datetime
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._operands import Array
from .._refusals import unsupported
from ._data import only_where, ops_for, with_nan
from ._labels import Labelled, Labels, keeps_attrs, map_variables, named_dims


def fill(obj: Labelled, name: str, dim: Hashable, limit: int | None) -> Any:
    """`name` is "ffill" or "bfill"."""

    def filled(variable: xr.Variable) -> xr.Variable:
        if dim not in variable.dims:
            return variable
        function = getattr(ops_for(variable.data, name), name)
        return xr.Variable(variable.dims, function(variable.data, variable.get_axis_num(dim), limit))

    if isinstance(obj, xr.DataArray):
        named_dims([dim], obj.dims)
    return map_variables(obj, filled, True)


def _places(obj: Labelled, dim: Hashable, use_coordinate: Any, max_gap: Any) -> tuple[Array | None, Any]:
    """Where each element lies along the dimension, and `max_gap` in the same unit."""
    if use_coordinate is False:
        return None, max_gap
    index = obj.get_index(dim) if use_coordinate is True else obj.coords[use_coordinate].to_index()
    if not index.is_monotonic_increasing:
        raise ValueError(f"Index {index.name!r} must be monotonically increasing")
    if not index.is_unique:
        raise ValueError(f"Index {index.name!r} has duplicate values")
    if isinstance(index, pd.DatetimeIndex | xr.CFTimeIndex):
        if max_gap is not None:
            if not isinstance(max_gap, str | datetime.timedelta | np.timedelta64):
                raise TypeError(f"max_gap must be a time span, such as '3D', beside dates, and is {max_gap!r}")
            max_gap = pd.Timedelta(max_gap) / pd.Timedelta(1, getattr(index, "unit", "us"))
        return index.asi8 - index.asi8[:1], max_gap
    if index.dtype.kind not in "iuf":
        raise unsupported(f"a coordinate of dtype {index.dtype}", "interpolate_na")
    places = index.to_numpy()
    if index.dtype.kind != "f":
        # Counts of nanoseconds are too large for float64 to tell apart. Their distances from the first are not.
        places = places.astype(np.uint64) - places[:1].astype(np.uint64)
    return places.astype(np.float64, copy=False), max_gap


def interpolate(
    obj: Labelled, dim: Hashable, limit: int | None, use_coordinate: Any, max_gap: Any, keep_attrs: bool | None
) -> Any:
    named_dims([dim], obj.dims)
    keep = keeps_attrs(keep_attrs, True)
    places, gap = _places(obj, dim, use_coordinate, max_gap)

    def filled(variable: xr.Variable) -> xr.Variable:
        if dim not in variable.dims:
            return variable
        data, axis = variable.data, variable.get_axis_num(dim)
        ops = ops_for(data, "interpolate_na", "iuf")
        if data.dtype.kind != "f":
            result = data.astype(data.dtype if limit is None and gap is None else with_nan(data.dtype))
        else:
            result = ops.interpolate(data, axis, gap, places)
            if limit is not None:
                result = only_where(~np.isnan(ops.ffill(data, axis, limit)), result)
        return xr.Variable(variable.dims, result, variable.attrs if keep else None)

    result = map_variables(obj, filled, False, None if keep else Labels.of(obj).copy(keep_attrs=False))
    if isinstance(obj, xr.Dataset):
        result.attrs = obj.attrs
    return result
