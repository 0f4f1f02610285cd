"""What `groupby` returns."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import ndops as nd

from .._operands import Array
from .._ops.by_group import group_quantile
from ._blocks import Labelled, map_columns, numbers_of
from ._keys import Keys, keys_of
from ._mirror import Mirror, NoElements, Unsupported, mirrored, only_defaults
from ._statistics import nan_where, statistic, truth

_PICKS = "min", "max", "first", "last"
_NAMES = *_PICKS, "sum", "prod", "mean", "median", "var", "std", "sem", "skew", "kurt", "count", "any", "all"


class GroupBy(Mirror):
    """The groups of `groupby`. Keep it to compute several statistics, and the keys are read only once."""

    _path = "groupby(...)."

    def __init__(self, plain: Any, keys: Callable[[], Keys] | None = None, spread: bool = False) -> None:
        self._plain, self._spread = plain, spread  # with `spread`, each row gets its group's result
        self._keys = keys or functools.cache(lambda: keys_of(plain))

    def __getitem__(self, columns: Any) -> GroupBy:
        return GroupBy(self._plain[columns], self._keys)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in getattr(self._plain.obj, "columns", ()):
            return self[name]
        return super().__getattr__(name)

    def _columns(self, numeric_only: bool) -> tuple[Labelled, Keys]:
        obj = numbers_of(self._plain._obj_with_exclusions, numeric_only)
        if obj.empty or not self._keys().groups:
            raise NoElements
        return obj, self._keys()

    def _reducer(self, x: Array) -> Callable[..., Any]:
        keys = self._keys()
        return lambda how, **options: nd.group_reduce(x, keys.labels, how, groups=keys.groups, **options)

    def _with_keys(self, result: Labelled) -> Labelled:
        """Without `as_index`, the levels of the index become columns."""
        if self._plain.as_index:
            return result
        index, frame = result.index, pd.DataFrame(result).reset_index(drop=True)
        for level in reversed(range(index.nlevels)):
            name = index.names[level]
            if name is None:
                name = "index" if index.nlevels == 1 else f"level_{level}"
            if name not in frame.columns:
                frame.insert(0, name, index.get_level_values(level))
        return frame

    def _map(self, function: Callable[[Array], Array], numeric_only: bool, attrs: bool = True) -> Labelled:
        """`function` gives a row for each label. pandas keeps `attrs` through some methods only."""
        obj, keys = self._columns(numeric_only)
        if self._spread:
            result = map_columns(obj, lambda x: _spread(function(x), keys))
            return result.__finalize__(obj) if attrs and obj.ndim == 2 else result
        result = map_columns(obj, lambda x: function(x)[keys.kept], keys.rows)
        return self._with_keys(result).__finalize__(obj) if attrs else self._with_keys(result)

    def _reduce(
        self, name: str, numeric_only: bool, skipna: bool, others: dict[str, Any], min_count: int = 0, **options: Any
    ) -> Labelled:
        only_defaults(**others)

        def reduced(x: Array) -> Array:
            reduce, kept = self._reducer(x), self._keys().kept
            z = statistic(reduce, x.dtype, name, skipna, **options)
            if name in ("sum", "prod") and x.dtype.kind in "iu" and (z.astype(x.dtype) == z).all():
                z = z.astype(x.dtype)  # pandas widens integers only if it must
            least = max(min_count, name in _PICKS and x.dtype.kind != "f")
            if least <= 0:
                return z
            counted = np.broadcast_to(0, x.shape) if name in ("first", "last") and not skipna else x
            few = self._reducer(counted)("count") < least
            return nan_where(z, few) if few[kept].any() else z

        return self._map(reduced, numeric_only)

    @mirrored
    def sum(self, numeric_only: bool = False, min_count: int = 0, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("sum", numeric_only, skipna, kwargs, min_count)

    @mirrored
    def prod(self, numeric_only: bool = False, min_count: int = 0, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("prod", numeric_only, skipna, kwargs, min_count)

    @mirrored
    def min(self, numeric_only: bool = False, min_count: int = -1, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("min", numeric_only, skipna, kwargs, min_count)

    @mirrored
    def max(self, numeric_only: bool = False, min_count: int = -1, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("max", numeric_only, skipna, kwargs, min_count)

    @mirrored
    def first(self, numeric_only: bool = False, min_count: int = -1, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("first", numeric_only, skipna, kwargs, min_count)

    @mirrored
    def last(self, numeric_only: bool = False, min_count: int = -1, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("last", numeric_only, skipna, kwargs, min_count)

    @mirrored
    def mean(self, numeric_only: bool = False, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("mean", numeric_only, skipna, kwargs)

    @mirrored
    def median(self, numeric_only: bool = False, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("median", numeric_only, skipna, kwargs)

    @mirrored
    def var(self, ddof: int = 1, *, numeric_only: bool = False, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("var", numeric_only, skipna, kwargs, ddof=ddof)

    @mirrored
    def std(self, ddof: int = 1, *, numeric_only: bool = False, skipna: bool = True, **kwargs: Any) -> Any:
        return self._reduce("std", numeric_only, skipna, kwargs, ddof=ddof)

    @mirrored
    def sem(self, ddof: int = 1, numeric_only: bool = False, skipna: bool = True) -> Any:
        return self._reduce("sem", numeric_only, skipna, {}, ddof=ddof)

    @mirrored
    def skew(self, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._reduce("skew", numeric_only, skipna, kwargs)

    @mirrored
    def kurt(self, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._reduce("kurt", numeric_only, skipna, kwargs)

    @mirrored
    def any(self, skipna: bool = True) -> Any:
        return self._map(lambda x: self._reducer(truth(x, "any", skipna))("any"), False)

    @mirrored
    def all(self, skipna: bool = True) -> Any:
        return self._map(lambda x: self._reducer(truth(x, "all", skipna))("all"), False)

    @mirrored
    def count(self) -> Any:
        return self._map(lambda x: self._reducer(x)("count"), False, attrs=False)

    def size(self) -> Any:
        """This reads only the keys, so it is pandas' own."""
        return self._plain.size()

    @mirrored
    def quantile(self, q: Any = 0.5, interpolation: str = "linear", numeric_only: bool = False) -> Any:
        """Any interpolation but "nearest", for which pandas' groups have a rule of their own."""
        only_defaults(interpolation=interpolation not in ("linear", "lower", "higher", "midpoint"))
        obj, keys = self._columns(numeric_only)
        shares, index = np.array(q, np.float64, ndmin=1), keys.rows
        if pd.api.types.is_list_like(q):
            index = index.repeat(len(shares))
            levels = [index.get_level_values(level) for level in range(index.nlevels)]
            index = pd.MultiIndex.from_arrays([*levels, np.tile(shares, len(keys.rows))], names=[*index.names, None])

        def picked(x: Array) -> Array:
            if x.dtype.kind == "b":
                raise Unsupported("the dtype bool")
            z = group_quantile(x, keys.labels, shares, 0, keys.groups, interpolation, skipna=True)[keys.kept]
            if z.dtype.kind != "f":
                z = nan_where(z, self._reducer(x)("count")[keys.kept, :, None] == 0)
            return z.astype(np.float64 if z.dtype.kind == "f" else np.int64).transpose(0, 2, 1).reshape(len(index), -1)

        return self._with_keys(map_columns(obj, picked, index))

    def _by_name(self, name: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Labelled:
        if not isinstance(name, str) or name not in _NAMES:
            raise Unsupported(f"the function {name!r}")
        return getattr(type(self), name).__wrapped__(self, *args, **kwargs)

    @mirrored
    def agg(self, func: str | None = None, *args: Any, **kwargs: Any) -> Any:
        """Only with the name of one reduction."""
        return self._by_name(func, args, kwargs)

    aggregate = agg

    @mirrored
    def transform(self, func: str, *args: Any, **kwargs: Any) -> Any:
        """Only with the name of one reduction."""
        return GroupBy(self._plain, self._keys, spread=True)._by_name(func, args, kwargs)


def _spread(z: Array, keys: Keys) -> Array:
    if nd.min(keys.labels) < 0:  # −1 takes the last row
        if z.dtype.kind == "b":
            raise Unsupported("bools beside missing keys")
        z = np.concatenate([z, np.full((1, z.shape[1]), np.nan, z.dtype if z.dtype.kind == "f" else np.float64)])
    return nd.take(z.T, keys.labels, 1).T
