"""Takes a DataArray or a Dataset apart into variables, and puts the results together under its labels."""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
import xarray as xr

Labelled: TypeAlias = "xr.DataArray | xr.Dataset"
Dims: TypeAlias = Any  # a name, several, ... for all, or None for the default

# Until late in 2025, xarray's reductions and arithmetic dropped attributes by default.
_REDUCTIONS_KEEP_ATTRS = bool(xr.Variable("x", [True], {"a": 1}).any().attrs)


def keeps_attrs(keep_attrs: bool | None, default: bool = _REDUCTIONS_KEEP_ATTRS) -> bool:
    if keep_attrs is None:
        keep_attrs = xr.get_options()["keep_attrs"]
    return default if keep_attrs == "default" else bool(keep_attrs)


def named_dims(dim: Dims, known: Collection[Hashable]) -> tuple[Hashable, ...]:
    if dim is None or dim is ...:
        return tuple(known)
    dims = (dim,) if isinstance(dim, str) or not isinstance(dim, Iterable) else tuple(dim)
    if unknown := tuple(name for name in dims if name not in known):
        raise ValueError(f"Dimensions {unknown} not found in data dimensions {tuple(known)}")
    return dims


def variables_of(obj: Labelled) -> dict[Hashable, xr.Variable]:
    if isinstance(obj, xr.DataArray):
        return {obj.name: obj.variable}
    return {name: obj.variables[name] for name in obj.data_vars}


def same_sizes(first: Labelled, second: Labelled) -> bool:
    sizes = first.sizes
    return all(sizes.get(dim, size) == size for dim, size in second.sizes.items())


class Labels(NamedTuple):
    """Coordinates as two plain dicts. `xr.Coordinates` checks and copies at each step, which can outlast the op."""

    variables: dict[Hashable, xr.Variable]
    indexes: dict[Hashable, Any]

    @staticmethod
    def of(obj: Labelled) -> Labels:
        return Labels(dict(obj.coords.variables), dict(obj.xindexes))

    @staticmethod
    def along(dim: Hashable, index: pd.Index, attrs: Mapping[Any, Any], dtype: Any = None) -> Labels:
        """Those of a new dimension."""
        wrapped = xr.indexes.PandasIndex(index.rename(dim), dim, dtype)
        variables = wrapped.create_variables()
        variables[dim].attrs = attrs
        return Labels(dict(variables), {dim: wrapped})

    def only(self, keep: Callable[[xr.Variable], Any]) -> Labels:
        kept = {name: variable for name, variable in self.variables.items() if keep(variable)}
        return Labels(kept, {name: index for name, index in self.indexes.items() if name in kept})

    def without(self, dims: Collection[Hashable]) -> Labels:
        return self.only(lambda variable: not any(dim in dims for dim in variable.dims))

    def updated(self, other: Labels) -> Labels:
        return Labels(self.variables | other.variables, self.indexes | other.indexes)

    def merged(self, other: Labels) -> Labels:
        """As in xarray's arithmetic: an index wins, and any other coordinate goes if the two disagree on it."""
        both = other.updated(self)
        for name in self.variables.keys() & other.variables.keys() - self.indexes.keys():
            if name in other.indexes:
                both.variables[name] = other.variables[name]
            elif not self.variables[name].broadcast_equals(other.variables[name]):
                del both.variables[name]
            elif other.variables[name].ndim > self.variables[name].ndim:
                both.variables[name] = other.variables[name]
        return both

    def agree_with(self, other: Labels) -> bool:
        """Whether they need no aligning."""
        return all(index.equals(other.indexes[name]) for name, index in self.indexes.items() if name in other.indexes)

    def copy(self, keep_attrs: bool = True) -> Labels:
        variables = {name: variable.copy(deep=False) for name, variable in self.variables.items()}
        for variable in () if keep_attrs else variables.values():
            variable.attrs = {}
        return Labels(variables, self.indexes)


def data_array(variable: xr.Variable, labels: Labels, name: Hashable) -> xr.DataArray:
    return xr.DataArray(variable, labels.copy().variables, name=name, indexes=labels.indexes, fastpath=True)


def dataset(variables: Mapping[Hashable, xr.Variable], labels: Labels, attrs: Any) -> xr.Dataset:
    return xr.Dataset(variables, xr.Coordinates(*labels), attrs)


def map_variables(
    obj: Labelled,
    function: Callable[[xr.Variable], xr.Variable | None],
    keep_attrs: bool,
    labels: Labels | None = None,
) -> Any:
    """An object like `obj`, of the function's results. None drops a variable, and its own argument passes it on."""
    results = {}
    for name, variable in variables_of(obj).items():
        if (result := function(variable)) is not None:
            results[name] = result
            if result is not variable and keep_attrs:
                result.attrs = variable.attrs
    labels = Labels.of(obj) if labels is None else labels
    if isinstance(obj, xr.DataArray):
        return data_array(results[obj.name], labels, obj.name)
    return dataset(results, labels, obj.attrs if keep_attrs else None)
