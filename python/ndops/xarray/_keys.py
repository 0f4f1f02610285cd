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
from ._labels import Labelled


class Key(NamedTuple):
    """One thing to group by."""

    name: Hashable  # of the result's dimension
    codes: xr.Variable  # each element's place along that dimension, or -1
    size: int
    coords: xr.Coordinates  # the labels along it


def _labelled(name: Hashable, codes: xr.Variable, index: pd.Index, group: xr.DataArray, dtype: Any = None) -> Key:
    if isinstance(index, pd.MultiIndex):
        raise unsupported("grouping by a MultiIndex", "groupby")
    labels = xr.Variable([name], index if dtype is None else index.to_numpy(dtype), group.attrs)
    return Key(name, codes, len(index), xr.Coordinates({name: labels}))


def _by_value(group: xr.DataArray) -> Key:
    """xarray's own grouper also lists the members of each group, in a Python loop."""
    name = "group" if group.name is None else group.name
    index = group.to_index() if group.ndim == 1 else pd.Index(group.values.ravel())
    if group.dims == (name,) and index.is_unique and index.is_monotonic_decreasing:
        codes, found = np.arange(len(index)), index
    else:
        codes, found = index.factorize(sort=True)
    if not len(found):
        raise ValueError("Failed to group data. Are you grouping by a variable that is all NaN?")
    return _labelled(name, xr.Variable(group.dims, codes.reshape(group.shape)), found, group)


def _key(obj: Labelled, group: Any, grouper: Grouper | None, method: str) -> Key:
    if isinstance(group, xr.DataArray):
        try:
            xr.align(obj, group, join="exact", copy=False)
        except ValueError as error:
            raise ValueError("the group variable does not match this object along its dimensions") from error
        group = group.rename("group") if group.name is None else group
    elif isinstance(group, Hashable) and not isinstance(group, xr.Variable):
        if group in obj.dims and group not in obj.coords and grouper is None:
            return Key(group, xr.Variable([group], np.arange(obj.sizes[group])), obj.sizes[group], xr.Coordinates())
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
        return _by_value(group)
    encoded = copy.deepcopy(grouper).factorize(group)
    (name,) = encoded.unique_coord.dims
    return _labelled(name, encoded.codes.variable, encoded.full_index, group)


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
