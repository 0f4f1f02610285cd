"""Arithmetic between each element and a value for its group, as in `t.nd.groupby("time.month") - normals`."""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import xarray as xr

from .._ops.by_group import group_combine
from .._refusals import unsupported
from ._data import along, is_lazy, ops_for
from ._keys import Key
from ._labels import Labelled, Labels, data_array, dataset, keeps_attrs, same_sizes, variables_of

_SIGNS = {"add": "__add__", "subtract": "__sub__", "multiply": "__mul__", "divide": "__truediv__"}


def _agreed(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> dict[Any, Any]:
    """The attributes that xarray's arithmetic would keep. Asking it follows its version and its options."""
    if not (first or second) or not keeps_attrs(None):
        return {}
    return (xr.Variable((), 0, first) + xr.Variable((), 0, second)).attrs


def _pairs(obj: Labelled, other: Labelled) -> dict[Hashable, tuple[xr.Variable, xr.Variable]]:
    ours, theirs = variables_of(obj), variables_of(other)
    if isinstance(obj, xr.DataArray) and isinstance(other, xr.Dataset):
        return {name: (obj.variable, variable) for name, variable in theirs.items()}
    if isinstance(other, xr.DataArray):
        return {name: (variable, other.variable) for name, variable in ours.items()}
    return {name: (variable, theirs[name]) for name, variable in ours.items() if name in theirs}


def _aligned(obj: Labelled, other: Labelled, key: Key) -> tuple[Any, Any]:
    """Both with the same labels, and `other` with one place for each group."""
    size = other.sizes[key.name]
    # As in xarray, a scalar coordinate becomes one of each group.
    if scalars := {name: v.set_dims({key.name: size}) for name, v in other.coords.variables.items() if not v.dims}:
        other = other.assign_coords(scalars)
    labels = Labels.of(other)
    if key.name in key.labels.indexes and key.name in labels.indexes:
        if not labels.agree_with(key.labels):
            other = other.reindex({key.name: key.labels.indexes[key.name].index})
    elif size != key.size:
        raise ValueError(f"there are {key.size} groups, but {size} places along {key.name!r}")
    if same_sizes(obj, other) and labels.agree_with(Labels.of(obj)):
        return obj, other
    return xr.align(obj, other, join=xr.get_options()["arithmetic_join"], copy=False, exclude=[key.name])


def _labels(obj: Labelled, other: Labelled, key: Key) -> Labels:
    """Those of both. What the other has for each group now has a place for each element."""
    labels = key.labels.updated(Labels.of(other))
    for name, variable in labels.variables.items():
        if key.name in variable.dims:
            labels.indexes.pop(name, None)
            dims = [key.codes.dims[0] if dim == key.name else dim for dim in variable.dims]
            spread = (slice(None),) * variable.get_axis_num(key.name) + (key.codes.values,)
            labels.variables[name] = xr.Variable(dims, variable.data[spread], variable.attrs)
    return Labels.of(obj).merged(labels)


class GroupArithmetic:
    _obj: Labelled
    _keys: list[Key]
    _made_by: str

    def _combine(self, op: str, other: Any) -> Any:
        method, obj, key = f"{self._made_by}(...).{_SIGNS[op]}", self._obj, self._keys[0]
        if not isinstance(other, xr.DataArray | xr.Dataset):
            raise TypeError("GroupBy objects only support binary ops when the other argument is a Dataset or DataArray")
        if len(self._keys) > 1 or key.codes.ndim > 1 or self._made_by == "resample":
            raise unsupported("arithmetic with these groups", method)
        (dim,) = key.codes.dims
        if key.name not in other.dims:
            raise ValueError(f"the group variable {key.name!r} is not among the other's dimensions {tuple(other.dims)}")
        if dim != key.name and dim in other.dims:
            raise unsupported(f"another argument that has the dimension {dim!r}", method)
        if key.codes.values.min() < 0:
            obj = obj.where(xr.DataArray(key.codes >= 0), drop=True)
            key = key._replace(codes=key.codes[key.codes.values >= 0])
        obj, other = _aligned(obj, other, key)

        def combined(x: xr.Variable, values: xr.Variable) -> xr.Variable:
            dims = [*dict.fromkeys([*x.dims, *(dim if name == key.name else name for name in values.dims)])]
            if dim not in x.dims:
                dims = [dim, *(name for name in dims if name != dim)]
            left, right = along(x, dims), along(values, [key.name if name == dim else name for name in dims])
            lazy = [ops for data in (left, right) if (ops := ops_for(data, method)) and is_lazy(data)]
            function = lazy[0].group_combine if lazy else group_combine
            result = function(op, left, right, key.codes.values, dims.index(dim))
            return xr.Variable(dims, result, _agreed(x.attrs, values.attrs))

        results = {name: combined(*pair) for name, pair in _pairs(obj, other).items()}
        labels = _labels(obj, other, key)
        if isinstance(obj, xr.DataArray) and isinstance(other, xr.DataArray):
            return data_array(results[obj.name], labels, obj.name if obj.name == other.name else None)
        return dataset(results, labels, _agreed(obj.attrs, other.attrs))

    def __add__(self, other: Any) -> Any:
        return self._combine("add", other)

    def __sub__(self, other: Any) -> Any:
        return self._combine("subtract", other)

    def __mul__(self, other: Any) -> Any:
        return self._combine("multiply", other)

    def __truediv__(self, other: Any) -> Any:
        return self._combine("divide", other)
