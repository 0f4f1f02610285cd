"""Turns the arguments of `groupby` and `resample` into whole numbers that name the groups."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from xarray.groupers import Grouper, Resampler, TimeResampler, UniqueGrouper

from .._refusals import unsupported
from ._labels import Labelled, Labels

# xarray's names, and pandas'.
_DATE_FIELDS = {name: name for name in ["year", "quarter", "month", "day", "hour", "minute", "second"]}
_DATE_FIELDS |= {"dayofyear": "day_of_year", "dayofweek": "day_of_week"}


class Key(NamedTuple):
    """One thing to group by."""

    name: Hashable  # of the result's dimension
    codes: xr.Variable  # each element's place along that dimension, or -1
    size: int
    labels: Labels  # of that dimension


def _labelled(name: Hashable, codes: xr.Variable, index: pd.Index, attrs: Mapping[Any, Any], dtype: Any = None) -> Key:
    if isinstance(index, pd.MultiIndex):
        raise unsupported("grouping by a MultiIndex", "groupby")
    return Key(name, codes, len(index), Labels.along(name, index, attrs, dtype))


def _by_value(name: Hashable, group: xr.Variable) -> Key:
    """xarray's own grouper also lists the members of each group, in a Python loop."""
    if isinstance(group, xr.IndexVariable):
        index = group.to_index()
    else:
        keys = group.data.ravel()
        if isinstance(keys, np.ndarray) and not keys.dtype.isnative:  # as NetCDF 3 has them, and pandas refuses
            keys = keys.astype(keys.dtype.newbyteorder("="))
        index = pd.Index(keys, copy=False)
    if group.dims == (name,) and index.is_unique and index.is_monotonic_decreasing:
        codes, found = np.arange(len(index)), index
    else:
        codes, found = index.factorize(sort=True)
    if not len(found):
        raise ValueError("Failed to group data. Are you grouping by a variable that is all NaN?")
    return _labelled(name, xr.Variable(group.dims, codes.reshape(group.shape)), found, group.attrs)


def _by_date_field(obj: Labelled, group: str) -> Key | None:
    """A group such as "time.month", straight from the index. xarray's way there takes a third of a millisecond."""
    dim, _, field = group.partition(".")
    if field not in _DATE_FIELDS or group in obj.coords or (isinstance(obj, xr.Dataset) and group in obj):
        return None
    index = getattr(obj.xindexes.get(dim), "index", None)
    if not isinstance(index, pd.DatetimeIndex) or dim not in obj.dims or index.empty or index.hasnans:
        return None
    codes, found = pd.factorize(getattr(index.array, _DATE_FIELDS[field]).astype(np.int64), sort=True)
    return _labelled(field, xr.Variable([dim], codes), pd.Index(found), {})


def _key(obj: Labelled, group: Any, grouper: Grouper | None, method: str) -> Key:
    if isinstance(group, xr.DataArray):
        try:
            xr.align(obj, group, join="exact", copy=False)
        except ValueError as error:
            raise ValueError("the group variable does not match this object along its dimensions") from error
        group = group.rename("group") if group.name is None else group
    elif isinstance(group, Hashable) and not isinstance(group, xr.Variable):
        if group in obj.dims and group not in obj.coords and grouper is None:
            return Key(group, xr.Variable([group], np.arange(obj.sizes[group])), obj.sizes[group], Labels({}, {}))
        if isinstance(group, str) and grouper is None and (key := _by_date_field(obj, group)):
            return key
        group = obj[group]
    else:
        raise unsupported(f"a group of type {type(group).__name__}", method)
    if not group.size:
        raise ValueError(f"{group.name} must not be empty")
    if group.chunks is not None:
        raise unsupported("grouping by a chunked array", method)
    if not group.dims or any(dim not in obj.dims for dim in group.dims):
        raise unsupported(f"a group with the dimensions {group.dims}", method)
    if grouper is None or (type(grouper) is UniqueGrouper and grouper.labels is None):
        return _by_value(group.name, group.variable)
    encoded = copy.deepcopy(grouper).factorize(group)
    (name,) = encoded.unique_coord.dims
    # An index holds text, such as the names of seasons, as objects.
    is_text = isinstance(encoded.unique_coord, xr.Variable) and encoded.unique_coord.dtype.kind == "U"
    text = np.array(encoded.full_index.tolist()).dtype if is_text else None
    return _labelled(name, encoded.codes.variable, encoded.full_index, group.attrs, text)


def keys_for_groupby(obj: Labelled, group: Any, groupers: Mapping[Any, Any], grouper: Any = None) -> list[Key]:
    if (group is None) == (not groupers):
        raise ValueError("Give either `group` or `**groupers`.")
    if isinstance(group, Mapping):
        group, groupers = None, group
    if group is not None:
        return [_key(obj, one, grouper, "groupby") for one in (group if isinstance(group, list | tuple) else [group])]
    for name, given in groupers.items():
        if not isinstance(given, Grouper):
            raise unsupported(f"the argument {name}", "groupby")
    return [_key(obj, name, given, "groupby") for name, given in groupers.items()]


def keys_for_resample(obj: Labelled, indexer: Mapping[Any, Any], bins: dict[str, Any]) -> list[Key]:
    if len(indexer) != 1:
        raise ValueError("Resampling only supported along single dimensions.")
    ((dim, frequency),) = indexer.items()
    resampler = frequency if isinstance(frequency, Resampler) else TimeResampler(frequency, **bins)
    return [_key(obj, dim, resampler, "resample")]
