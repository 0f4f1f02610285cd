"""Weighted sums, means and variances."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .._ops.weighted import weighted_sums
from .._refusals import missing
from ._data import along, is_lazy, only_where, ops_for, skips, with_nan
from ._labels import Dims, Labelled, Labels, keeps_attrs, map_variables, named_dims, same_sizes, variables_of


def _statistic(name: str, x: Any, weights: Any, axes: tuple[int, ...], skipna: bool | None) -> Any:
    """The weights broadcast to x. Sums are in float64, and are rounded to xarray's dtype at the end."""
    method = f"weighted(...).{name}"
    lazy = [ops for data in (x, weights) if (ops := ops_for(data, method)) and is_lazy(data)]
    sums = lazy[0].weighted_sums if lazy else weighted_sums
    skip = skips(x, skipna)
    product_type = np.result_type(x.dtype, weights.dtype)
    total_type = np.dtype(np.float64) if weights.dtype == bool else with_nan(weights.dtype)
    mean_type = np.result_type(product_type, total_type)

    def mean(values: Any, skip: bool, keepdims: bool = False) -> Any:
        both = sums(values, weights, axes, skip, keepdims)
        return both[..., 0] / only_where(both[..., 1] != 0, both[..., 1])

    if name == "sum" and product_type.kind != "f":
        return (x * weights).sum(axes, product_type)  # integers stay exact
    if name == "sum":
        return sums(x, weights, axes, skip)[..., 0].astype(product_type)
    if name == "sum_of_weights":
        total = sums(x, weights, axes, True)[..., 1]
        return only_where(total != 0, total).astype(total_type)
    if name == "mean":
        return mean(x, skip).astype(mean_type)
    squares = (x - mean(x, True, True)) ** 2
    if name == "sum_of_squares":
        return sums(squares, weights, axes, skipna is not False)[..., 0].astype(mean_type)
    variance = mean(squares, skipna is not False)
    return (variance if name == "var" else np.sqrt(variance)).astype(mean_type)


def _labels(obj: Labelled, weights: xr.DataArray, dims: tuple[Hashable, ...]) -> Labels:
    """xarray merges them for each variable. So a coordinate of none is lost, as is one that is reduced in all."""
    shapes = [set(variable.dims) for variable in variables_of(obj).values()]
    ours = Labels.of(obj).only(lambda coordinate: any(shape.issuperset(coordinate.dims) for shape in shapes))
    labels = ours.without(dims).merged(Labels.of(weights).without(dims))
    for name, coordinate in ours.variables.items():
        if any(dim in dims for dim in coordinate.dims) and all(shape.issuperset(coordinate.dims) for shape in shapes):
            labels.variables.pop(name, None)
    return labels


class Weighted:
    """What `obj.nd.weighted(weights)` returns."""

    def __init__(self, obj: Labelled, weights: xr.DataArray) -> None:
        self._obj, self._weights = obj, obj.weighted(weights).weights  # xarray checks them, lazily if it must

    def __getattr__(self, name: str) -> Any:
        raise missing(name, f"weighted(...).{name}")

    def _reduce(self, name: str, dim: Dims, skipna: bool | None, keep_attrs: bool | None) -> Any:
        obj, weights = self._obj, self._weights
        if not same_sizes(obj, weights) or not Labels.of(obj).agree_with(Labels.of(weights)):
            obj, weights = xr.align(obj, weights, join="inner", copy=False)
        dims = named_dims(dim, {*obj.dims, *weights.dims})

        def reduced(variable: xr.Variable) -> xr.Variable:
            sizes: dict[Hashable, int] = {**variable.sizes, **weights.sizes}
            x, order = along(variable, list(sizes)), list(sizes)
            if len(sizes) > variable.ndim:
                x = np.broadcast_to(x, tuple(sizes.values()))
            axes = tuple(axis for axis, own in enumerate(order) if own in dims)
            with np.errstate(invalid="ignore"):
                result = _statistic(name, x, along(weights.variable, order), axes, skipna)
            return xr.Variable([own for own in order if own not in dims], result)

        labels, keep = _labels(obj, weights, dims), keeps_attrs(keep_attrs)
        return map_variables(obj, reduced, keep, labels if keep else labels.copy(keep_attrs=False))

    def sum_of_weights(self, dim: Dims = None, *, keep_attrs: bool | None = None) -> Any:
        return self._reduce("sum_of_weights", dim, None, keep_attrs)

    def sum_of_squares(self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None) -> Any:
        return self._reduce("sum_of_squares", dim, skipna, keep_attrs)

    def sum(self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None) -> Any:
        return self._reduce("sum", dim, skipna, keep_attrs)

    def mean(self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None) -> Any:
        return self._reduce("mean", dim, skipna, keep_attrs)

    def var(self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None) -> Any:
        return self._reduce("var", dim, skipna, keep_attrs)

    def std(self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None) -> Any:
        return self._reduce("std", dim, skipna, keep_attrs)
