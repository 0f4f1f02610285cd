"""Statistics of groups, and arithmetic between each element and a value for its group."""

# mypy: allow-untyped-calls

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import xarray as xr

from .._operands import Array
from .._ops.by_group import group_quantile
from .._refusals import missing, refuse_others, unsupported
from ._data import along, is_lazy, only_where, ops_for, skips
from ._group_arithmetic import GroupArithmetic
from ._keys import Key
from ._labels import Dims, Labelled, Labels, keeps_attrs, map_variables, named_dims
from ._reductions import as_quantiles, op_name, quantile_labels
from ._statistics import NUMERIC_ONLY, Statistics

# Gets the data, a label for each place along an axis, and that axis. Quantiles add a last dimension.
Reducer = Callable[[Any, Array, int], Any]


class GroupBy(Statistics, GroupArithmetic):
    """What `obj.nd.groupby(...)`, `groupby_bins(...)` and `resample(...)` return."""

    def __init__(self, obj: Labelled, keys: list[Key], made_by: str) -> None:
        self._obj, self._keys, self._made_by = obj, keys, made_by
        self._groups = math.prod(key.size for key in keys)
        self._dims = tuple(dict.fromkeys(dim for key in keys for dim in key.codes.dims))
        codes = along(keys[0].codes, self._dims)
        for key in keys[1:]:
            inner = along(key.codes, self._dims)
            codes = np.where((codes < 0) | (inner < 0), -1, codes.astype(np.int64) * key.size + inner)
        self._codes = xr.Variable(self._dims, codes)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise missing(name, self._method(name))

    def __len__(self) -> int:
        return self._groups

    def _method(self, name: str) -> str:
        return f"{self._made_by}(...).{name}"

    def _reduced_dims(self, dim: Dims, name: str) -> tuple[Hashable, ...]:
        dims = self._dims if dim is None else named_dims(dim, self._obj.dims)
        if any(own not in dims for own in self._dims):
            raise unsupported("a dim that leaves out those of the groups", self._method(name))
        return dims

    def _reduce_variable(
        self, variable: xr.Variable, dims: tuple[Hashable, ...], reducer: Reducer, extra: list[Hashable]
    ) -> xr.Variable:
        """The reduced dimensions become one axis, which takes a copy only if they do not lie together."""
        reduced = [dim for dim in variable.dims if dim in dims]
        if any(dim not in reduced for dim in self._dims):
            lacking = {dim: n for dim, n in self._codes.sizes.items() if dim not in reduced}
            variable, reduced = variable.set_dims(lacking | dict(variable.sizes)), [*lacking, *reduced]
        axis = variable.get_axis_num(reduced[0])
        before, after = variable.dims[:axis], [dim for dim in variable.dims[axis:] if dim not in reduced]
        data, labels = along(variable, [*before, *reduced, *after]), along(self._codes, reduced)
        if len(reduced) > 1:
            labels = np.broadcast_to(labels, data.shape[axis : axis + len(reduced)]).reshape(-1)
            data = data.reshape((*data.shape[:axis], labels.size, *data.shape[axis + len(reduced) :]))
        result = reducer(data, labels, axis)
        if len(self._keys) > 1:
            result = result.reshape((*result.shape[:axis], *(k.size for k in self._keys), *result.shape[axis + 1 :]))
        return xr.Variable([*before, *(key.name for key in self._keys), *after, *extra], result)

    def _in_order(self, result: xr.Variable) -> xr.Variable:
        """A Dataset has the groups first. A DataArray has them in the place of their dimension, if that is just one."""
        names = [key.name for key in self._keys]
        if isinstance(self._obj, xr.Dataset):
            order = [*names, ...] if len(names) == 1 else [..., *names]
        elif len(self._dims) > 1:
            order = [..., *names, *["quantile"] * ("quantile" in result.dims)]
        else:
            places = {dim: place for place, dim in enumerate(self._obj.dims)}
            places |= dict.fromkeys(names, places[self._dims[0]])
            order = sorted(result.dims, key=lambda dim: places.get(dim, math.inf))
        return result.transpose(*order)

    def _map(
        self,
        name: str,
        dim: Dims,
        keep_attrs: bool | None,
        reducer: Reducer,
        without_groups: Callable[[xr.Variable, list[Hashable]], xr.Variable],
        q: Array | None = None,
    ) -> Any:
        """`without_groups` reduces a variable of a Dataset that has no dimension of the groups."""
        obj, dims = self._obj, self._reduced_dims(dim, name)
        sizes = {key.name: key.size for key in self._keys}
        if isinstance(obj, xr.Dataset) and (as_keys := [key for key in sizes if key in obj.data_vars]):
            obj = obj.drop_vars(as_keys)  # they come back as the labels of the groups
        codes = self._codes.values.reshape(-1)
        present = np.zeros(self._groups + 1, bool)
        present[codes] = True  # -1 marks the spare last place
        occupied = None if present[:-1].all() else xr.Variable(list(sizes), present[:-1].reshape([*sizes.values()]))

        def reduced(variable: xr.Variable) -> xr.Variable | None:
            own = [dim for dim in variable.dims if dim in dims]
            if own and name in NUMERIC_ONLY and variable.dtype.kind in "SU" and isinstance(obj, xr.Dataset):
                return None
            if any(dim in self._dims for dim in own):
                result = self._reduce_variable(variable, dims, reducer, ["quantile"] * (q is not None and q.ndim))
            else:
                result = without_groups(variable, own)
                result = xr.Variable(result.dims, result.data).set_dims(sizes | dict(result.sizes)).copy()
            return self._in_order(result if occupied is None else result.where(occupied))

        labels = Labels.of(obj).without(dims)
        for added in [key.labels for key in self._keys] + ([] if q is None else [quantile_labels(q)]):
            labels = labels.updated(added)
        return map_variables(obj, reduced, keeps_attrs(keep_attrs, True), labels)

    def _reduce(self, name: str, dim: Dims, keep_attrs: bool | None, **options: Any) -> Any:
        method, others = self._method(name), dict(options)
        skipna, min_count, ddof = others.pop("skipna", None), others.pop("min_count", None), others.pop("ddof", 0)
        refuse_others(method, others)

        def reducer(data: Any, labels: Array, axis: int) -> Any:
            reduce = ops_for(data, method).group_reduce
            result = reduce(data, labels, op_name(name, data, skipna), axis, groups=self._groups, ddof=ddof)
            if min_count is not None and skips(data, skipna):
                return only_where(reduce(data, labels, "count", axis, groups=self._groups) >= min_count, result)
            return result

        def without_groups(variable: xr.Variable, own: list[Hashable]) -> xr.Variable:
            if name in ("first", "last"):
                return variable
            return getattr(variable, name)(own if variable.dims else None, **options)

        return self._map(name, dim, keep_attrs, reducer, without_groups)

    def first(self, skipna: bool | None = None, keep_attrs: bool | None = None) -> Any:
        return self._reduce("first", None, keep_attrs, skipna=skipna)

    def last(self, skipna: bool | None = None, keep_attrs: bool | None = None) -> Any:
        return self._reduce("last", None, keep_attrs, skipna=skipna)

    def quantile(
        self,
        q: Any,
        dim: Dims = None,
        *,
        method: str = "linear",
        keep_attrs: bool | None = None,
        skipna: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        refuse_others(self._method("quantile"), kwargs)
        q = as_quantiles(q)

        def reducer(data: Any, labels: Array, axis: int) -> Any:
            ops = ops_for(data, self._method("quantile"), "iuf")
            function = ops.group_quantile if is_lazy(data) else group_quantile
            return function(data, labels, q, axis, self._groups, method, skips(data, skipna))

        def without_groups(variable: xr.Variable, own: list[Hashable]) -> xr.Variable:
            return variable.quantile(q, own, method, skipna=skipna) if own or not variable.dims else variable  # type: ignore[arg-type]

        return self._map("quantile", dim, keep_attrs, reducer, without_groups, q)
