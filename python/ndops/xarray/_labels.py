"""Takes a DataArray or a Dataset apart into variables, and puts the results together under its labels."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any, TypeAlias

import xarray as xr

Labelled: TypeAlias = "xr.DataArray | xr.Dataset"
Dims: TypeAlias = Any  # a name, several, ... for all, or None for the default

# Until late in 2025, xarray's reductions and arithmetic dropped attributes by default.
_REDUCTIONS_KEEP_ATTRS = bool(xr.Variable("x", [True], {"a": 1}).any().attrs)


def keeps_attrs(keep_attrs: bool | None, default: bool = _REDUCTIONS_KEEP_ATTRS) -> bool:
    if keep_attrs is None:
        keep_attrs = xr.get_options()["keep_attrs"]
    return default if keep_attrs == "default" else bool(keep_attrs)  # type: ignore[comparison-overlap]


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


def coords_without(coords: xr.Coordinates, dims: Collection[Hashable]) -> xr.Coordinates:
    """The coordinates that have none of these dimensions."""
    kept = {name: v for name, v in coords.variables.items() if not any(dim in dims for dim in v.dims)}
    return xr.Coordinates(kept, {name: index for name, index in coords.xindexes.items() if name in kept})


def joined(*parts: xr.Coordinates) -> xr.Coordinates:
    """The coordinates of all. A later one replaces an earlier one of its name."""
    variables = {name: variable for part in parts for name, variable in part.variables.items()}
    return xr.Coordinates(variables, {name: index for part in parts for name, index in part.xindexes.items()})


def without_attrs(coords: xr.Coordinates) -> xr.Coordinates:
    bare = xr.Coordinates(coords.variables, coords.xindexes)  # it has its own copy of each variable
    for variable in bare.variables.values():
        variable.attrs = {}
    return bare


def map_variables(
    obj: Labelled,
    function: Callable[[xr.Variable], xr.Variable | None],
    keep_attrs: bool,
    coords: xr.Coordinates | None = None,
) -> Any:
    """An object like `obj`, of the function's results. None drops a variable, and its own argument passes it on."""
    results = {}
    for name, variable in variables_of(obj).items():
        if (result := function(variable)) is not None:
            results[name] = result
            if result is not variable and keep_attrs:
                result.attrs = variable.attrs
    coords = obj.coords if coords is None else coords
    if isinstance(obj, xr.DataArray):
        return xr.DataArray(results[obj.name], coords, name=obj.name)
    return xr.Dataset(results, coords, obj.attrs if keep_attrs else None)
