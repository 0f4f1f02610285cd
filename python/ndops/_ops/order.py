"""Sorting, partitioning, ranks, and searching what is sorted."""

from __future__ import annotations

from typing import Any, SupportsIndex, cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._dispatch.plans import Call, int64s, planned
from .._operands import Array
from .._operands.arrays import as_array, check_out
from .._operands.foreign import view
from .generated import isnan, max

__all__ = ["argpartition", "argsort", "nanrankdata", "partition", "rankdata", "searchsorted", "sort"]

_TIES = ("average", "min", "max", "dense", "ordinal")  # in the order of their numbers in C


def choice(name: str, value: Any, choices: tuple[str, ...]) -> int:
    """The number of a named option."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{value!r} is not a valid {name}. Use one of: {', '.join(choices)}")
    return choices.index(value)


def _check_kind(kind: Any, order: Any, stable: Any) -> None:
    """NumPy's choices of algorithm are accepted, and change nothing."""
    if order is not None:
        raise ValueError("Cannot specify order when the array has no fields.")
    if kind is not None and stable is not None:
        raise ValueError("`kind` and `stable` parameters can't be provided at the same time. Use only one of them.")
    if kind is not None and not isinstance(kind, str | bytes):
        raise TypeError(f"sort kind must be str, not {type(kind).__name__}")
    if kind is not None and kind[:1].lower() not in ("q", "h", "m", "s", b"q", b"h", b"m", b"s"):
        raise ValueError(f"sort kind must be one of 'quick', 'heap', or 'stable' (got {kind!r})")


def _lines(x: Any, axis: SupportsIndex | None, zero_dimensions: bool = True) -> tuple[Array, Any]:
    """An array and its axis. None flattens the array."""
    x = view(x, "x")
    if axis is None:
        return x.reshape(-1), 0
    return (x.reshape(1) if zero_dimensions and not x.ndim else x), axis


@planned(settings=3)
def _arrange(call: Call, executor: str, axis: int, setting: Any, x: Any, out: Any) -> Any:
    """The setting is whether to descend, or else a tuple of places."""
    x = as_array(x)
    axis = normalize_axis_index(axis, x.ndim)
    dtype = np.dtype(np.int64) if "arg" in executor else x.dtype
    z = np.empty_like(x, dtype) if out is None else check_out(out, x.shape, dtype)
    if type(setting) is tuple:
        return call.execute(executor, x, int64s(setting), len(setting), axis, z)
    return call.execute(executor, x, axis, int(setting), z)


def sort(
    x: Any,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the elements sorted along an axis, or with None all of them as one vector.

    NaN comes last, also when `descending`. Every element keeps its bits. `out` may be `x` itself.
    NumPy's `kind` and `stable` are accepted, and change nothing.
    """
    if kind is not None or order is not None:
        _check_kind(kind, order, stable)
    x = view(x, "x")
    if axis is None:
        flat, axis = x.ravel("K"), 0
        if out is None and flat.dtype.isnative and not np.may_share_memory(flat, x):
            out = flat  # it is a copy already
        x = flat
    return cast("Array", _arrange("exec_sort", axis, bool(descending), x, out))


def argsort(
    x: Any,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the int64 indices that sort an array along an axis, or with None its flattened elements.

    It is always stable: equal elements keep their order, also when `descending`. NaN comes last.
    NumPy's `kind` and `stable` are accepted, and change nothing.
    """
    if kind is not None or order is not None:
        _check_kind(kind, order, stable)
    x, axis = _lines(x, axis)
    return cast("Array", _arrange("exec_argsort", axis, bool(descending), x, out))


def _places(kth: Any, kind: str, order: None) -> tuple[int, ...]:
    if kind != "introselect":
        raise ValueError(f"select kind must be 'introselect' (got {kind!r})")
    _check_kind(None, order, None)
    if type(kth) is int:
        places = [kth]
    else:
        array = view(kth, "kth")
        if array.dtype.kind == "b":
            raise ValueError("Booleans unacceptable as partition index")
        if array.dtype.kind not in "iu":
            raise TypeError("Partition index must be integer")
        if array.ndim > 1:
            raise ValueError(f"kth must be an integer or a vector, not of shape {array.shape}")
        places = array.reshape(-1).tolist()
    for place in places:
        if abs(place) >= 2**63:
            raise ValueError(f"kth(={place}) out of bounds")
    return tuple(places)


def partition(
    x: Any,
    kth: Any,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: None = None,
    *,
    out: Array | None = None,
) -> Array:
    """Return the elements with those at the places `kth`, one or several, where sorting would put them.

    No element before such a place is greater than the one there, and none after it is less. `out` may be `x` itself.
    """
    x, axis = _lines(x, axis, zero_dimensions=False)
    return cast("Array", _arrange("exec_partition", axis, _places(kth, kind, order), x, out))


def argpartition(
    x: Any,
    kth: Any,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: None = None,
    *,
    out: Array | None = None,
) -> Array:
    """Return int64 indices that partition an array at the places `kth`. See `partition`."""
    x, axis = _lines(x, axis)
    return cast("Array", _arrange("exec_argpartition", axis, _places(kth, kind, order), x, out))


@planned(settings=4)
def _rank(call: Call, axis: int, ties: int, skip_nan: bool, integers: bool, x: Any, _: None) -> Any:
    x = as_array(x)
    z = np.empty_like(x, np.int64 if integers else np.float64)
    return call.execute("exec_rank", x, normalize_axis_index(axis, x.ndim), ties, int(skip_nan), z)


def rankdata(x: Any, axis: SupportsIndex | None = None, *, method: str = "average") -> Array:
    """Return the rank of each element along an axis, from 1. With None, those of the flattened array.

    Equal elements get the "average", "min" or "max" of their ranks, or their "ordinal" ones in order of
    appearance. "dense" numbers the distinct values. As in SciPy, one NaN makes all ranks along its axis NaN,
    and the result is int64 unless the method is "average" or there is a NaN.
    """
    ties = choice("method", method, _TIES)
    x, axis = _lines(x, axis)
    integers = method != "average" and not (x.dtype.kind in "fV" and x.size and isnan(max(x)))
    return cast("Array", _rank(axis, ties, False, integers, x, None))


def nanrankdata(x: Any, axis: SupportsIndex | None = None, *, method: str = "average") -> Array:
    """Like `rankdata`, but NaN is left out of the ranking and stays NaN. The result is float64."""
    x, axis = _lines(x, axis)
    return cast("Array", _rank(axis, choice("method", method, _TIES), True, False, x, None))


@planned(settings=1)
def _search(call: Call, right: int, a: Any, v: Any, *sorter_and_out: Any) -> Any:
    a, v = as_array(a, "a"), as_array(v, "v")
    sorter: list[Any] = [as_array(sorter_and_out[0], "sorter")] if len(sorter_and_out) == 2 else [0, 0]
    return call.execute("exec_searchsorted", a, v, right, *sorter, np.empty_like(v, np.int64))


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    """Return the places at which the elements of `v` would go into the sorted vector `a`.

    Each goes before the elements that equal it or, with `side="right"`, after them. If `a` is not sorted,
    `sorter` gives the indices that sort it.
    """
    right = choice("side", side, ("left", "right"))
    if sorter is None:
        return _search(right, view(a, "a"), view(v, "v"), None)
    sorter = view(sorter, "sorter")
    if sorter.dtype.kind not in "iu" or sorter.ndim != 1:
        raise TypeError(f"sorter must be a vector of integers, not {sorter.dtype} of shape {sorter.shape}")
    return _search(right, view(a, "a"), view(v, "v"), sorter.astype(np.int64, copy=False), None)
