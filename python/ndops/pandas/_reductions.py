"""The reductions that a Series and a DataFrame share."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from .._operands import Array
from ._blocks import Labelled, numbers_of, reduce_lines
from ._mirror import Mirror, mirrored, only_defaults
from ._statistics import statistic, truth


class Reductions(Mirror):
    def __init__(self, obj: Labelled) -> None:
        self._plain = obj

    def _reduce(
        self, name: str, axis: Any, skipna: bool, numeric_only: bool, others: dict[str, Any], **options: Any
    ) -> Any:
        only_defaults(**others)
        if not isinstance(skipna, bool | np.bool_):
            raise ValueError(f"skipna must be a bool, not {skipna!r}")

        def reduced(x: Array, axis: int | None) -> Any:
            def reduce(how: str, **keywords: Any) -> Any:
                if how.endswith("summary"):
                    return nd.summary(x, axis, skipna=skipna)
                return getattr(nd, how)(x, axis, **keywords)

            return statistic(reduce, x.dtype, name, skipna, **options)

        return reduce_lines(numbers_of(self._plain, numeric_only), axis, reduced)

    @mirrored
    def sum(
        self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, min_count: int = 0, **kwargs: Any
    ) -> Any:
        return self._reduce("sum", axis, skipna, numeric_only, kwargs, min_count=min_count)

    @mirrored
    def prod(
        self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, min_count: int = 0, **kwargs: Any
    ) -> Any:
        return self._reduce("prod", axis, skipna, numeric_only, kwargs, min_count=min_count)

    @mirrored
    def mean(self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._reduce("mean", axis, skipna, numeric_only, kwargs)

    @mirrored
    def median(self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._reduce("median", axis, skipna, numeric_only, kwargs)

    @mirrored
    def min(self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._reduce("min", axis, skipna, numeric_only, kwargs)

    @mirrored
    def max(self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._reduce("max", axis, skipna, numeric_only, kwargs)

    @mirrored
    def var(
        self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, ddof: int = 1, **kwargs: Any
    ) -> Any:
        return self._reduce("var", axis, skipna, numeric_only, kwargs, ddof=ddof)

    @mirrored
    def std(
        self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, ddof: int = 1, **kwargs: Any
    ) -> Any:
        return self._reduce("std", axis, skipna, numeric_only, kwargs, ddof=ddof)

    @mirrored
    def sem(
        self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, ddof: int = 1, **kwargs: Any
    ) -> Any:
        return self._reduce("sem", axis, skipna, numeric_only, kwargs, ddof=ddof)

    @mirrored
    def skew(self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._reduce("skew", axis, skipna, numeric_only, kwargs)

    @mirrored
    def kurt(self, *, axis: Any = 0, skipna: bool = True, numeric_only: bool = False, **kwargs: Any) -> Any:
        return self._reduce("kurt", axis, skipna, numeric_only, kwargs)

    def _test(self, name: str, axis: Any, bool_only: bool, skipna: bool, others: dict[str, Any]) -> Any:
        only_defaults(**others)
        obj = self._plain.select_dtypes("bool") if bool_only and self._plain.ndim == 2 else self._plain
        return reduce_lines(obj, axis, lambda x, axis: getattr(nd, name)(truth(x, name, skipna), axis), np.float64)

    @mirrored
    def any(self, *, axis: Any = 0, bool_only: bool = False, skipna: bool = True, **kwargs: Any) -> Any:
        return self._test("any", axis, bool_only, skipna, kwargs)

    @mirrored
    def all(self, *, axis: Any = 0, bool_only: bool = False, skipna: bool = True, **kwargs: Any) -> Any:
        return self._test("all", axis, bool_only, skipna, kwargs)

    @mirrored
    def count(self, axis: Any = 0, numeric_only: bool = False) -> Any:
        axis = self._plain._get_axis_number(axis)
        return reduce_lines(numbers_of(self._plain, numeric_only), axis, nd.nancount, np.float64)

    def _label_of(self, name: str, axis: Any, skipna: bool, numeric_only: bool) -> Any:
        def position(x: Array, axis: int | None) -> Any:
            if not skipna and nd.any_nan(x):
                raise ValueError("Encountered an NA value with skipna=False")
            if not nd.all(nd.nancount(x, axis)):
                raise ValueError("Encountered all NA values")
            return getattr(nd, name)(x, axis)

        obj = numbers_of(self._plain, numeric_only)
        axis = obj._get_axis_number(axis)
        positions = reduce_lines(obj, axis, position)
        if obj.ndim == 1:
            return obj.index[positions]
        labels = obj.axes[axis].take(positions.to_numpy()).to_flat_index()
        return obj._constructor_sliced(labels, index=positions.index).rename(None).__finalize__(obj)

    @mirrored
    def idxmax(self, axis: Any = 0, skipna: bool = True, numeric_only: bool = False) -> Any:
        return self._label_of("nanargmax", axis, skipna, numeric_only)

    @mirrored
    def idxmin(self, axis: Any = 0, skipna: bool = True, numeric_only: bool = False) -> Any:
        return self._label_of("nanargmin", axis, skipna, numeric_only)
