"""The summary of a chunked array: one for each chunk, merged."""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import attrgetter
from typing import Any

import dask
import numpy as np

from .._dispatch.reduce import Axis, axes_of
from .._operands import Array
from .._ops.summary import Summary
from .._ops.summary import summary as eager_summary
from ._graph import Axes, Lazy, as_lazy, elementwise, merge_chunks, reduce_chunks

# An ndops_summary, and the power of two in which its moments are counted.
_FLOATS = "mean", "m2", "m3", "m4", "min", "max"
STATE = np.dtype([("count", np.int64), *((name, np.float64) for name in _FLOATS), ("exponent", np.int64)])


def _to_states(summary: Summary) -> Array:
    words = np.empty((*summary._state.shape[:-1], STATE.itemsize // 8), np.int64)
    words[..., :-1], words[..., -1] = summary._state.view(np.int64), summary._exponent
    return words.view(STATE)[..., 0]


def _from_states(states: Array) -> Summary:
    states = np.asarray(states)
    if "exponent" not in states.dtype.fields:  # type: ignore[operator]
        return Summary(states[..., None].view(np.float64))  # from a stored pickle of a persisted summary
    exponent = states["exponent"]
    return Summary(states[..., None].view(np.float64)[..., :-1], exponent if exponent.any() else None)


def summarise(chunk: Array, axes: Axes, skipna: bool) -> Array:
    return _to_states(eager_summary(chunk, axes, skipna=skipna, keepdims=True))


def merge_all(*states: Array) -> Array:
    return _to_states(reduce(Summary.merge, map(_from_states, states)))


def _merge_along(states: Array, axes: Axes) -> Array:
    leading = np.moveaxis(states, axes, range(len(axes)))
    parts = (leading[(*index, ...)] for index in np.ndindex(leading.shape[: len(axes)]))
    return np.expand_dims(merge_all(*parts), axes)


def _summary_states(x: Lazy, axes: Axes, skipna: bool, keepdims: bool) -> Lazy:
    parts = reduce_chunks(partial(summarise, axes=axes, skipna=skipna), x, axes, STATE, "summarise")
    return merge_chunks(parts, _merge_along, axes, keepdims, "summary")


def _read(name: str, states: Array) -> Any:
    return getattr(_from_states(states), name).copy()


class _Statistic:
    """A property of `nd.Summary`, as a Dask array."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, summary: LazySummary | None, owner: type | None = None) -> Lazy:
        if summary is None:
            return self  # type: ignore[return-value, unused-ignore]
        dtype = np.int64 if self._name == "count" else np.float64
        return elementwise(partial(_read, self._name), dtype, self._name, summary._states)


class LazySummary:
    """A Dask collection that computes to an `nd.Summary`. Each statistic is a Dask array."""

    count, mean, variance, skewness, kurtosis, min, max = (_Statistic() for _ in range(7))

    def __init__(self, states: Lazy) -> None:
        self._states = states

    def compute(self, **options: Any) -> Summary:
        """Read the data once, and return all the statistics. The options are those of `dask.compute`."""
        return dask.base.compute(self, **options)[0]

    def persist(self, **options: Any) -> LazySummary:
        """Compute the state and keep it on the workers."""
        return LazySummary(self._states.persist(**options))

    def merge(self, other: LazySummary) -> LazySummary:
        """The summary of the elements of both."""
        if not isinstance(other, LazySummary):
            raise TypeError(f"other must be a LazySummary, not {type(other).__name__}")
        if other._states.shape != self._states.shape:
            raise ValueError(f"cannot merge summaries of shapes {self._states.shape} and {other._states.shape}")
        aligned = other._states.rechunk(self._states.chunks)
        return LazySummary(elementwise(merge_all, STATE, "merge", self._states, aligned))

    def __repr__(self) -> str:
        return f"<ndops.dask.LazySummary of shape {self._states.shape}>"

    # Dask's collection protocol: the graph is that of the states.
    __dask_graph__ = property(attrgetter("_states.__dask_graph__"))
    __dask_layers__ = property(attrgetter("_states.__dask_layers__"))
    __dask_keys__ = property(attrgetter("_states.__dask_keys__"))
    __dask_optimize__ = property(attrgetter("_states.__dask_optimize__"))
    __dask_scheduler__ = property(attrgetter("_states.__dask_scheduler__"))

    def __dask_tokenize__(self) -> Any:
        return "LazySummary", self._states.name

    def __dask_postcompute__(self) -> Any:
        return partial(_wrap, _from_states, *self._states.__dask_postcompute__()), ()

    def __dask_postpersist__(self) -> Any:
        return partial(_wrap, LazySummary, *self._states.__dask_postpersist__()), ()


def _wrap(wrapper: Callable[[Any], Any], build: Callable[..., Any], rest: Any, first: Any, **options: Any) -> Any:
    return wrapper(build(first, *rest, **options))


def summary(x: Any, axis: Axis = None, *, skipna: bool = False, keepdims: bool = False) -> LazySummary:
    """`nd.summary` of a Dask array."""
    x = as_lazy(x)
    eager_summary(np.zeros(1, x.dtype))  # refuses the dtype now, not on a worker
    return LazySummary(_summary_states(x, axes_of(axis, x.ndim), skipna, keepdims))
