"""The reductions that a whole object and its groups both have, with xarray's arguments."""

from __future__ import annotations

from typing import Any

from ._labels import Dims

# A Dataset leaves its variables of text out of these.
NUMERIC_ONLY = frozenset({"sum", "prod", "mean", "std", "var", "median", "cumsum", "cumprod"})
WITHOUT_SKIPNA = frozenset({"count", "all", "any"})


class Statistics:
    def _reduce(self, name: str, dim: Dims, keep_attrs: bool | None, **options: Any) -> Any:
        raise NotImplementedError

    def count(self, dim: Dims = None, *, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        """The number of elements that are not NaN."""
        return self._reduce("count", dim, keep_attrs, **kwargs)

    def all(self, dim: Dims = None, *, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("all", dim, keep_attrs, **kwargs)

    def any(self, dim: Dims = None, *, keep_attrs: bool | None = None, **kwargs: Any) -> Any:
        return self._reduce("any", dim, keep_attrs, **kwargs)

    def max(
        self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None, **kwargs: Any
    ) -> Any:
        return self._reduce("max", dim, keep_attrs, skipna=skipna, **kwargs)

    def min(
        self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None, **kwargs: Any
    ) -> Any:
        return self._reduce("min", dim, keep_attrs, skipna=skipna, **kwargs)

    def mean(
        self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None, **kwargs: Any
    ) -> Any:
        return self._reduce("mean", dim, keep_attrs, skipna=skipna, **kwargs)

    def median(
        self, dim: Dims = None, *, skipna: bool | None = None, keep_attrs: bool | None = None, **kwargs: Any
    ) -> Any:
        return self._reduce("median", dim, keep_attrs, skipna=skipna, **kwargs)

    def sum(
        self,
        dim: Dims = None,
        *,
        skipna: bool | None = None,
        min_count: int | None = None,
        keep_attrs: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        return self._reduce("sum", dim, keep_attrs, skipna=skipna, min_count=min_count, **kwargs)

    def prod(
        self,
        dim: Dims = None,
        *,
        skipna: bool | None = None,
        min_count: int | None = None,
        keep_attrs: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        return self._reduce("prod", dim, keep_attrs, skipna=skipna, min_count=min_count, **kwargs)

    def std(
        self,
        dim: Dims = None,
        *,
        skipna: bool | None = None,
        ddof: int = 0,
        keep_attrs: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        return self._reduce("std", dim, keep_attrs, skipna=skipna, ddof=ddof, **kwargs)

    def var(
        self,
        dim: Dims = None,
        *,
        skipna: bool | None = None,
        ddof: int = 0,
        keep_attrs: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        return self._reduce("var", dim, keep_attrs, skipna=skipna, ddof=ddof, **kwargs)
