"""What `rolling`, `expanding` and `ewm` return. As in pandas, all results are float64."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

import ndops as nd

from .._operands import Array
from ._blocks import Labelled, labelled, map_columns, matrix_of, numbers_of
from ._mirror import Mirror, NoElements, Unsupported, mirrored, only_defaults

Self = TypeVar("Self", bound="Windows")


def _finite(x: Array) -> Array:
    """pandas' windows take an infinity as missing."""
    if x.dtype.kind == "f" and nd.any_inf(x):
        return nd.nan_to_num(x, nan=np.nan, posinf=np.nan, neginf=np.nan)
    return x


def _run(op: Callable[..., Array], x: Array, *others: Array, **options: Any) -> Array:
    return op(x, *others, axis=0, out=np.empty_like(x, np.float64), **options)


class Windows(Mirror):
    def __getitem__(self: Self, columns: Any) -> Self:
        selection = copy.copy(self)
        selection._plain = self._plain[columns]
        return selection

    def _columns(self, numeric_only: bool) -> Labelled:
        return numbers_of(self._plain._selected_obj, numeric_only, bools=False)


class Window(Windows):
    """The windows of `rolling` or `expanding`."""

    def __init__(self, plain: Any, method: str) -> None:
        self._plain, self._path = plain, f"{method}(...)."
        self._length = plain.window if method == "rolling" else None

    def _span(self, rows: int) -> dict[str, Any]:
        least = self._plain.min_periods
        if least is None:
            least = self._length or 0
        return {"window": self._length or max(rows, least), "min_count": least, "center": bool(self._plain.center)}

    def _map(self, function: Callable[[Array, dict[str, Any]], Array], numeric_only: bool) -> Labelled:
        obj, step = self._columns(numeric_only), self._plain.step or 1
        span = self._span(len(obj))
        if step == 1 or len(obj) == 1:
            return map_columns(obj, lambda x: function(x, span))
        return map_columns(obj, lambda x: function(x, span)[::step].copy("K"), obj.index[::step])

    def _move(self, op: Callable[..., Array], numeric_only: bool, **options: Any) -> Labelled:
        return self._map(lambda x, span: _run(op, _finite(x), **span, **options), numeric_only)

    @mirrored
    def sum(self, numeric_only: bool = False, **kwargs: Any) -> Any:
        only_defaults(**kwargs)
        return self._move(nd.move_sum, numeric_only)

    @mirrored
    def mean(self, numeric_only: bool = False, **kwargs: Any) -> Any:
        only_defaults(**kwargs)
        return self._move(nd.move_mean, numeric_only)

    @mirrored
    def median(self, numeric_only: bool = False, **kwargs: Any) -> Any:
        only_defaults(**kwargs)
        return self._move(nd.move_median, numeric_only)

    @mirrored
    def min(self, numeric_only: bool = False, **kwargs: Any) -> Any:
        only_defaults(**kwargs)
        return self._move(nd.move_min, numeric_only)

    @mirrored
    def max(self, numeric_only: bool = False, **kwargs: Any) -> Any:
        only_defaults(**kwargs)
        return self._move(nd.move_max, numeric_only)

    @mirrored
    def var(self, ddof: int = 1, numeric_only: bool = False, **kwargs: Any) -> Any:
        only_defaults(**kwargs)
        return self._move(nd.move_var, numeric_only, ddof=ddof)

    @mirrored
    def std(self, ddof: int = 1, numeric_only: bool = False, **kwargs: Any) -> Any:
        only_defaults(**kwargs)
        return self._move(nd.move_std, numeric_only, ddof=ddof)

    @mirrored
    def quantile(self, q: float, interpolation: str = "linear", numeric_only: bool = False) -> Any:
        """Only the interpolation "linear"."""
        only_defaults(interpolation=interpolation != "linear")
        return self._move(nd.move_quantile, numeric_only, q=q)

    @mirrored
    def count(self, numeric_only: bool = False) -> Any:
        def counted(x: Array, span: dict[str, Any]) -> Array:
            z = _run(nd.move_count, x, **span | {"min_count": 0})
            # Here min_periods counts rows, with a number or without.
            z[np.isnan(nd.move_count(np.broadcast_to(np.float32(0), len(x)), **span))] = np.nan
            return z

        return self._map(counted, numeric_only)

    @mirrored
    def sem(self, ddof: int = 1, numeric_only: bool = False) -> Any:
        def error(x: Array, span: dict[str, Any]) -> Array:
            z = _run(nd.move_var, _finite(x), **span, ddof=ddof)
            return nd.sqrt(nd.divide(z, _run(nd.move_count, x, **span), out=z), out=z)

        return self._map(error, numeric_only)

    @mirrored
    def rank(
        self, method: str = "average", ascending: bool = True, pct: bool = False, numeric_only: bool = False
    ) -> Any:
        """Only the method "average", and no `center`."""
        only_defaults(method=method != "average", center=bool(self._plain.center))

        def ranked(x: Array, span: dict[str, Any]) -> Array:
            x = _finite(x)
            z, count = _run(nd.move_rank, x, **span), _run(nd.move_count, x, **span)
            return _from_signed_rank(z, count, 1.0 if ascending else -1.0, bool(pct), out=z)

        return self._map(ranked, numeric_only)

    def _pair(
        self, op: Callable[..., Array], other: Labelled, pairwise: bool | None, numeric_only: bool, **options: Any
    ) -> Labelled:
        obj = self._columns(numeric_only)
        if pairwise is None:
            pairwise = other is None
        other = obj if other is None else numbers_of(other, numeric_only, bools=False)
        only_defaults(step=self._plain.step, pairwise=bool(pairwise) and obj.ndim == other.ndim == 2)
        if obj.empty or other.empty:
            raise NoElements
        if obj.ndim < other.ndim:
            obj, other = other, obj
        if not obj.index.equals(other.index) or (other.ndim == 2 and not obj.columns.equals(other.columns)):
            raise Unsupported("an `other` with different labels")
        x, y = (_finite(matrix_of(side, np.float64)) for side in (obj, other))
        result = labelled(obj, _run(op, x, y, **self._span(len(x)), **options))
        if obj.ndim == 1 and obj.name != other.name:
            result.name = None
        return result

    @mirrored
    def cov(
        self, other: Labelled = None, pairwise: bool | None = None, ddof: int = 1, numeric_only: bool = False
    ) -> Any:
        """Of each column with a Series, or with the same column of a DataFrame."""
        return self._pair(nd.move_cov, other, pairwise, numeric_only, ddof=ddof)

    @mirrored
    def corr(
        self, other: Labelled = None, pairwise: bool | None = None, ddof: int = 1, numeric_only: bool = False
    ) -> Any:
        """See `cov`. `ddof` cancels out."""
        return self._pair(nd.move_corr, other, pairwise, numeric_only)


@nd.fuse
def _from_signed_rank(signed: Any, count: Any, sign: float, pct: bool) -> Any:
    """A rank from −1 to 1, as one from 1 to the count. It is whole or a half, so rounding makes it exact."""
    rank = np.rint((sign * signed + 1) * (count - 1)) / 2 + 1
    return rank / count if pct else rank


class ExponentialWindow(Windows):
    """The weights of `ewm`."""

    _path = "ewm(...)."

    def __init__(self, plain: Any) -> None:
        self._plain = plain

    def _weigh(self, op: Callable[..., Array], numeric_only: bool, **options: Any) -> Labelled:
        for name in "com", "span", "halflife", "alpha", "min_periods", "adjust", "ignore_na":
            options[name] = getattr(self._plain, name)
        return map_columns(self._columns(numeric_only), lambda x: _run(op, _finite(x), **options))

    @mirrored
    def mean(self, numeric_only: bool = False, **kwargs: Any) -> Any:
        only_defaults(**kwargs)
        return self._weigh(nd.ewm_mean, numeric_only)

    @mirrored
    def var(self, bias: bool = False, numeric_only: bool = False) -> Any:
        return self._weigh(nd.ewm_var, numeric_only, bias=bias)

    @mirrored
    def std(self, bias: bool = False, numeric_only: bool = False) -> Any:
        return self._weigh(nd.ewm_std, numeric_only, bias=bias)
