"""Statistics of moving windows."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from .._refusals import missing, refuse_others, unsupported
from ._data import only_where, ops_for
from ._labels import Labelled, keeps_attrs, map_variables


class _Window(NamedTuple):
    axis: int
    length: int
    center: bool

    def move(self, ops: Any, name: str, data: Any, least: int, **options: Any) -> Any:
        return getattr(ops, f"move_{name}")(data, self.length, least, self.axis, center=self.center, **options)


def _along_one(ops: Any, name: str, data: Any, window: _Window, least: int, options: dict[str, Any]) -> Any:
    if name == "count":
        # float32 could not count a long window, and xarray's counts are float64.
        return window.move(ops, name, data.astype(np.float64, copy=False), least)
    result = window.move(ops, name, data, least, **options)
    return window.length - 1 - result if name.startswith("arg") else result


def _along_several(ops: Any, name: str, data: Any, windows: list[_Window], least: int) -> Any:
    """A box is a window of windows, so it takes one pass for each dimension."""
    first, *rest = windows
    wide = data.astype(np.float64, copy=False)
    result = count = first.move(ops, "count", wide, 0)
    for window in rest:
        result = count = window.move(ops, "sum", count, 0)
    if name in ("min", "max"):
        result = data
        for window in windows:
            result = window.move(ops, name, result, 1)
    elif name != "count":
        result = first.move(ops, "sum", wide, 0)
        for window in rest:
            # A NaN is now the sum of opposite infinities, and not a missing value.
            result = only_where(window.move(ops, "max", np.isnan(result), 1) == 0, window.move(ops, "sum", result, 0))
        if name == "mean":
            result = result / np.maximum(count, 1)
        result = result.astype(data.dtype if data.dtype.kind == "f" else np.float64, copy=False)
    return only_where(count >= least, result)


class Rolling:
    """What `obj.nd.rolling(...)` returns."""

    def __init__(
        self, obj: Labelled, windows: Mapping[Any, int], min_periods: int | None, center: bool | Mapping[Any, bool]
    ) -> None:
        if not windows or min(windows.values()) <= 0:
            raise ValueError("window must be > 0")
        if unknown := tuple(dim for dim in windows if dim not in obj.dims):
            raise KeyError(f"Window dimensions {unknown} not found in dimensions {tuple(obj.dims)}")
        if min_periods is not None and min_periods <= 0:
            raise ValueError("min_periods must be greater than zero or None")
        self._obj, self._lengths, self._min_periods = obj, dict(windows), min_periods
        self._centers: Mapping[Hashable, bool] = (
            center if isinstance(center, Mapping) else dict.fromkeys(windows, center)
        )

    def __getattr__(self, name: str) -> Any:
        raise missing(name, f"rolling(...).{name}")

    def _reduce(self, name: str, keep_attrs: bool | None, others: dict[str, Any], **options: Any) -> Any:
        method, keep = f"rolling(...).{name}", keeps_attrs(keep_attrs, True)
        refuse_others(method, {key: value for key, value in others.items() if (key, value) != ("skipna", True)})

        def moved(variable: xr.Variable) -> xr.Variable:
            data = variable.data
            windows = [
                _Window(variable.get_axis_num(dim), length, self._centers.get(dim, False))
                for dim, length in self._lengths.items()
                if dim in variable.dims
            ]
            if not windows:
                return variable if keep else xr.Variable(variable.dims, data)
            ops, size = ops_for(data, method), math.prod(window.length for window in windows)
            least = self._min_periods or size
            if least > size:
                raise ValueError(f"min_periods is {least}, and a window has only {size} places")
            if len(windows) == 1:
                return xr.Variable(variable.dims, _along_one(ops, name, data, windows[0], least, options))
            if name not in ("count", "sum", "mean", "min", "max"):
                raise unsupported("a window along several dimensions", method)
            return xr.Variable(variable.dims, _along_several(ops, name, data, windows, least))

        return map_variables(self._obj, moved, keep)

    def count(self, keep_attrs: bool | None = None) -> Any:
        return self._reduce("count", keep_attrs, {})

    def sum(self, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("sum", keep_attrs, kwargs)

    def mean(self, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("mean", keep_attrs, kwargs)

    def min(self, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("min", keep_attrs, kwargs)

    def max(self, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("max", keep_attrs, kwargs)

    def argmin(self, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("argmin", keep_attrs, kwargs)

    def argmax(self, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("argmax", keep_attrs, kwargs)

    def median(self, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("median", keep_attrs, kwargs)

    def std(self, keep_attrs: bool | None = None, *, ddof: int = 0, **kwargs: Any) -> Any:
        return self._reduce("std", keep_attrs, kwargs, ddof=ddof)

    def var(self, keep_attrs: bool | None = None, *, ddof: int = 0, **kwargs: Any) -> Any:
        return self._reduce("var", keep_attrs, kwargs, ddof=ddof)
