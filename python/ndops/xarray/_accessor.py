"""The methods of `.nd`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import xarray as xr

from .._refusals import missing, refuse_others, unsupported
from ._data import ops_for
from ._gaps import fill, interpolate
from ._groups import GroupBy
from ._keys import keys_for_groupby, keys_for_resample
from ._labels import Dims, Labelled, Labels, keeps_attrs, map_variables, named_dims
from ._reductions import as_quantiles, quantile_labels, quantile_variable, reduce_array
from ._rolling import Rolling
from ._statistics import NUMERIC_ONLY, Statistics
from ._weighted import Weighted


def _one_way(positional: Mapping[Any, Any] | None, keywords: dict[str, Any], method: str) -> Mapping[Any, Any]:
    if positional is not None and keywords:
        raise ValueError(f"cannot specify both keyword and positional arguments to .{method}")
    return keywords if positional is None else positional


class Accessor(Statistics):
    """`obj.nd`. Each method takes the arguments of its namesake on `obj`, and returns what that does."""

    def __init__(self, obj: Labelled) -> None:
        self._obj = obj

    def __getattr__(self, name: str) -> Any:
        raise missing(name, name)

    def _reduce(self, name: str, dim: Dims, keep_attrs: bool | None, **options: Any) -> Any:
        layout: dict[str, Any] = {key: options.pop(key) for key in ("axis", "keepdims") if key in options}
        if isinstance(self._obj, xr.Dataset):
            layout["numeric_only"] = name in NUMERIC_ONLY
        return self._obj.reduce(reduce_array, dim, keep_attrs=keep_attrs, name=name, options=options, **layout)

    def _position(self, name: str, dim: Dims, keep_attrs: bool | None, **options: Any) -> Any:
        if not isinstance(dim, str) and (dim is not None or options.get("axis") is None):
            raise unsupported("anything but the name of one dimension", name)
        return self._reduce(name, dim, keep_attrs, **options)

    def argmax(
        self, dim: Dims = None, *, keep_attrs: bool | None = None, skipna: bool | None = None, **kwargs: Any
    ) -> Any:
        return self._position("argmax", dim, keep_attrs, skipna=skipna, **kwargs)

    def argmin(
        self, dim: Dims = None, *, keep_attrs: bool | None = None, skipna: bool | None = None, **kwargs: Any
    ) -> Any:
        return self._position("argmin", dim, keep_attrs, skipna=skipna, **kwargs)

    def _running(self, name: str, dim: Dims, keep_attrs: bool | None, **options: Any) -> Any:
        result = self._reduce(name, dim, keep_attrs, **options)
        return result.assign_coords(self._obj.coords) if isinstance(result, xr.Dataset) else result

    def cumsum(
        self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None, **kwargs: Any
    ) -> Any:
        return self._running("cumsum", dim, keep_attrs, skipna=skipna, **kwargs)

    def cumprod(
        self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None, **kwargs: Any
    ) -> Any:
        return self._running("cumprod", dim, keep_attrs, skipna=skipna, **kwargs)

    def quantile(
        self,
        q: Any,
        dim: Dims = None,
        *,
        method: str = "linear",
        numeric_only: bool = False,
        keep_attrs: bool | None = None,
        skipna: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        refuse_others("quantile", kwargs)
        obj, q = self._obj, as_quantiles(q)
        dims = named_dims(dim, obj.dims)

        def reduced(variable: xr.Variable) -> xr.Variable | None:
            if variable.dims and not any(name in dims for name in variable.dims):
                return variable
            if numeric_only and isinstance(obj, xr.Dataset) and variable.dtype.kind not in "biufcm":
                return None
            return quantile_variable(variable, q, dims, method, skipna)

        # xarray's quantile drops the coordinates that are scalars.
        labels = Labels.of(obj).without(dims).only(lambda variable: variable.dims)
        return map_variables(obj, reduced, keeps_attrs(keep_attrs), labels.updated(quantile_labels(q)))

    def rank(self, dim: Hashable, *, pct: bool = False, keep_attrs: bool | None = None) -> Any:
        named_dims([dim], self._obj.dims)

        def ranked(variable: xr.Variable) -> xr.Variable | None:
            if dim not in variable.dims:
                return None
            data, axis = variable.data, variable.get_axis_num(dim)
            ops = ops_for(data, "rank")
            ranks = ops.nanrankdata(data, axis)
            if pct:
                ranks /= ops.nancount(data, axis, keepdims=True)
            return xr.Variable(variable.dims, ranks)

        return map_variables(self._obj, ranked, keeps_attrs(keep_attrs))

    def ffill(self, dim: Hashable, limit: int | None = None) -> Any:
        return fill(self._obj, "ffill", dim, limit)

    def bfill(self, dim: Hashable, limit: int | None = None) -> Any:
        return fill(self._obj, "bfill", dim, limit)

    def interpolate_na(
        self,
        dim: Hashable | None = None,
        method: str = "linear",
        limit: int | None = None,
        use_coordinate: bool | Hashable = True,
        max_gap: Any = None,
        keep_attrs: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """Only the method "linear"."""
        refuse_others("interpolate_na", kwargs)
        if method != "linear":
            raise unsupported(f"the method {method!r}", "interpolate_na")
        if dim is None:
            raise NotImplementedError("dim is a required argument")
        return interpolate(self._obj, dim, limit, use_coordinate, max_gap, keep_attrs)

    def rolling(
        self,
        dim: Mapping[Any, int] | None = None,
        min_periods: int | None = None,
        center: bool | Mapping[Any, bool] = False,
        **window_kwargs: int,
    ) -> Rolling:
        return Rolling(self._obj, _one_way(dim, window_kwargs, "rolling"), min_periods, center)

    def groupby(self, group: Any = None, *, restore_coord_dims: bool = False, **groupers: Any) -> GroupBy:
        if restore_coord_dims:
            raise unsupported("restore_coord_dims", "groupby")
        return GroupBy(self._obj, keys_for_groupby(self._obj, group, groupers), "groupby")

    def groupby_bins(
        self,
        group: Any,
        bins: Any,
        right: bool = True,
        labels: Any = None,
        precision: int = 3,
        include_lowest: bool = False,
        *,
        duplicates: Any = "raise",
    ) -> GroupBy:
        grouper = xr.groupers.BinGrouper(bins, right, labels, precision, include_lowest, duplicates)
        return GroupBy(self._obj, keys_for_groupby(self._obj, group, {}, grouper), "groupby_bins")

    def resample(
        self,
        indexer: Mapping[Any, Any] | None = None,
        *,
        skipna: bool | None = None,  # xarray takes this too, and ignores it
        closed: str | None = None,
        label: str | None = None,
        offset: Any = None,
        origin: Any = "start_day",
        restore_coord_dims: bool | None = None,
        **indexer_kwargs: Any,
    ) -> GroupBy:
        if restore_coord_dims:
            raise unsupported("restore_coord_dims", "resample")
        bins = {"closed": closed, "label": label, "offset": offset, "origin": origin}
        keys = keys_for_resample(self._obj, _one_way(indexer, indexer_kwargs, "resample"), bins)
        return GroupBy(self._obj, keys, "resample")

    def weighted(self, weights: xr.DataArray) -> Weighted:
        return Weighted(self._obj, weights)
