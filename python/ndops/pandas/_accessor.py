"""The methods of `.nd`. Each takes the arguments of its namesake in pandas, and returns what that does."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
import pandas as pd

import ndops as nd

from .._operands import Array
from . import _lines
from ._blocks import Labelled, map_columns, map_lines, matrix_of, numbers_of
from ._groups import GroupBy
from ._mirror import NoElements, Unsupported, mirrored, only_defaults
from ._reductions import Reductions
from ._windows import ExponentialWindow, Window


class Accessor(Reductions):
    """What a Series and a DataFrame share."""

    def _running(self, name: str, axis: Any, skipna: bool, numeric_only: bool, others: dict[str, Any]) -> Any:
        only_defaults(**others)
        return map_lines(numbers_of(self._plain, numeric_only), axis, lambda x: _lines.running(x, name, skipna))

    @mirrored
    def cumsum(self, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._running("cumsum", axis, skipna, numeric_only, kwargs)

    @mirrored
    def cumprod(self, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._running("cumprod", axis, skipna, numeric_only, kwargs)

    @mirrored
    def cummax(self, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._running("cummax", axis, skipna, numeric_only, kwargs)

    @mirrored
    def cummin(self, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._running("cummin", axis, skipna, numeric_only, kwargs)

    @mirrored
    def rank(
        self,
        axis: Any = 0,
        method: str = "average",
        numeric_only: bool = False,
        na_option: str = "keep",
        ascending: bool = True,
        pct: bool = False,
    ) -> Any:
        if na_option != "keep":
            raise Unsupported(f"na_option={na_option!r}")
        return map_lines(numbers_of(self._plain, numeric_only), axis, lambda x: _lines.rank(x, method, ascending, pct))

    @mirrored
    def pct_change(
        self, periods: int = 1, fill_method: None = None, freq: Any = None, *, axis: Any = 0, **kwargs: Any
    ) -> Any:
        only_defaults(fill_method=fill_method, freq=freq, **kwargs)
        return map_lines(self._plain, axis, lambda x: _lines.pct_change(x, operator.index(periods)))

    def _fill(self, name: str, axis: Any, inplace: bool, limit: int | None, area: str | None) -> Any:
        only_defaults(inplace=inplace)
        _lines.check_limits(limit, area)
        return map_lines(self._plain, axis, lambda x: _lines.fill(x, name, limit, area))

    @mirrored
    def ffill(
        self, *, axis: Any = None, inplace: bool = False, limit: int | None = None, limit_area: str | None = None
    ) -> Any:
        return self._fill("ffill", axis, inplace, limit, limit_area)

    @mirrored
    def bfill(
        self, *, axis: Any = None, inplace: bool = False, limit: int | None = None, limit_area: str | None = None
    ) -> Any:
        return self._fill("bfill", axis, inplace, limit, limit_area)

    @mirrored
    def interpolate(
        self,
        method: str = "linear",
        *,
        axis: Any = 0,
        limit: int | None = None,
        inplace: bool = False,
        limit_direction: str | None = None,
        limit_area: str | None = None,
        **kwargs: Any,
    ) -> Any:
        """Only straight lines: the methods "linear", "index", "values" and "time"."""
        only_defaults(inplace=inplace, **kwargs)
        obj = self._plain
        if obj.empty:
            raise NoElements
        direction, area = (limit_direction or "forward").lower(), limit_area and limit_area.lower()
        if direction not in ("forward", "backward", "both"):
            raise ValueError(f"limit_direction must be 'forward', 'backward' or 'both', not {limit_direction!r}")
        _lines.check_limits(limit, area)
        places = _lines.places_of(obj.axes[obj._get_axis_number(axis)], method)
        return map_lines(obj, axis, lambda x: _lines.interpolate(x, places, limit, direction, area))

    @mirrored
    def rolling(
        self,
        window: int,
        min_periods: int | None = None,
        center: bool = False,
        win_type: None = None,
        on: None = None,
        closed: str | None = None,
        step: int | None = None,
        method: str = "single",
    ) -> Window:
        """Only windows of a number of rows."""
        only_defaults(
            win_type=win_type, on=on, closed=closed not in (None, "right"), method=method != "single", step=step == 0
        )
        if not pd.api.types.is_integer(window) or window == 0:
            raise Unsupported(f"the window {window!r}")
        return Window(self._plain.rolling(window, min_periods, center, step=step), "rolling")

    @mirrored
    def expanding(self, min_periods: int = 1, method: str = "single") -> Window:
        only_defaults(method=method != "single")
        return Window(self._plain.expanding(min_periods), "expanding")

    @mirrored
    def ewm(
        self,
        com: float | None = None,
        span: float | None = None,
        halflife: float | None = None,
        alpha: float | None = None,
        min_periods: int | None = 0,
        adjust: bool = True,
        ignore_na: bool = False,
        times: None = None,
        method: str = "single",
    ) -> ExponentialWindow:
        only_defaults(times=times, method=method != "single")
        return ExponentialWindow(self._plain.ewm(com, span, halflife, alpha, min_periods, adjust, ignore_na))

    def groupby(
        self,
        by: Any = None,
        level: Any = None,
        *,
        as_index: bool = True,
        sort: bool = True,
        group_keys: bool = True,
        observed: bool = True,
        dropna: bool = True,
    ) -> GroupBy:
        options = {"as_index": as_index, "sort": sort, "group_keys": group_keys, "observed": observed, "dropna": dropna}
        return GroupBy(self._plain.groupby(by, level=level, **options))


def _quantiles(obj: Labelled, q: Any, axis: int, interpolation: str) -> Labelled:
    """A row for each quantile, and a column for each line."""
    index = pd.Index(q if pd.api.types.is_list_like(q) else [q], dtype=np.float64)

    def picked(x: Array) -> Array:
        if x.dtype.kind == "b":
            raise Unsupported("the dtype bool")
        z = nd.nanquantile(x, index.to_numpy(), 0, method=interpolation)
        return z.astype(x.dtype) if x.dtype == np.float32 and nd.any_nan(x) else z

    if axis == 0:
        return map_columns(obj, picked, index)
    return obj._constructor(picked(matrix_of(obj).T), index=index, columns=obj.index, copy=False)


class SeriesAccessor(Accessor):
    """`series.nd`."""

    @mirrored
    def quantile(self, q: Any = 0.5, interpolation: str = "linear") -> Any:
        result = _quantiles(self._plain, q, 0, interpolation)
        return result if pd.api.types.is_list_like(q) else result.iloc[0]

    def _pair(self, other: Labelled, min_periods: int | None, ddof: int | None) -> Any:
        """The covariance or, without a `ddof`, the correlation."""
        x, y = (matrix_of(side)[:, 0] for side in self._plain.align(other, join="inner"))
        if nd.any_nan(x) or nd.any_nan(y):
            both = ~(nd.isnan(x) | nd.isnan(y))
            x, y = x[both], y[both]
        if len(x) < max(min_periods or 1, 1 + (ddof or 0)):
            return np.nan
        return (nd.corrcoef(x, y) if ddof is None else nd.cov(x, y, ddof=ddof))[0, 1]

    @mirrored
    def corr(self, other: Labelled, method: str = "pearson", min_periods: int | None = None) -> Any:
        """Only Pearson's."""
        only_defaults(method=method != "pearson")
        return self._pair(other, min_periods, None)

    @mirrored
    def cov(self, other: Labelled, min_periods: int | None = None, ddof: int | None = 1) -> Any:
        return self._pair(other, min_periods, 1 if ddof is None else ddof)


class DataFrameAccessor(Accessor):
    """`frame.nd`."""

    @mirrored
    def quantile(
        self,
        q: Any = 0.5,
        axis: Any = 0,
        numeric_only: bool = False,
        interpolation: str = "linear",
        method: str = "single",
    ) -> Any:
        only_defaults(method=method != "single")
        obj = numbers_of(self._plain, numeric_only)
        result = _quantiles(obj, q, obj._get_axis_number(axis), interpolation).__finalize__(obj)
        return result if pd.api.types.is_list_like(q) else result.iloc[0]

    def _square(self, obj: Labelled, z: Array) -> Labelled:
        return obj._constructor(z, index=obj.columns, columns=obj.columns, copy=False).__finalize__(obj)

    @mirrored
    def corr(self, method: str = "pearson", min_periods: int | None = 1, numeric_only: bool = False) -> Any:
        """Only Pearson's."""
        only_defaults(method=method != "pearson")
        obj = numbers_of(self._plain, numeric_only)
        return self._square(obj, nd.nancorr(matrix_of(obj, np.float64), False, min_periods or 1))

    @mirrored
    def cov(self, min_periods: int | None = None, ddof: int | None = 1, numeric_only: bool = False) -> Any:
        obj = numbers_of(self._plain, numeric_only)
        x = matrix_of(obj, np.float64)
        z = nd.nancov(x, False, min_periods or 1, ddof=1 if ddof is None else ddof)
        if nd.any_inf(x) and not nd.any_nan(x):  # only beside a NaN does pandas leave infinities out
            spoilt = nd.any_inf(x, 0)
            z[spoilt] = z[:, spoilt] = np.nan
        return self._square(obj, z)
