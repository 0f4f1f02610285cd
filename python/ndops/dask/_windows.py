"""Moving windows and fills of chunked arrays. Each chunk borrows the edges of its neighbours."""

# mypy: allow-untyped-calls

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import ndops as nd

from .._operands import Array
from .._operands.numbers import integer
from ._graph import Lazy, alone, along_lines, as_lazy, elementwise, meta, require_sizes, whole_lines


def _overlapped(function: Any, arrays: list[Lazy], axis: int, before: int, after: int, **options: Any) -> Lazy:
    """Apply a function whose result for an element depends on so many places before and after it."""
    dtype = function(*(np.zeros(1, x.dtype) for x in arrays), axis=0, **options).dtype
    if any(x.shape != arrays[0].shape for x in arrays[1:]):
        arrays = da.broadcast_arrays(*arrays)
    x, name = arrays[0], function.__name__
    axis = normalize_axis_index(integer("axis", axis), x.ndim)
    task, depth = partial(function, axis=axis, **options), max(before, after)
    if x.numblocks[axis] > 1 and depth:
        require_sizes(x)
        if 2 * depth >= x.shape[axis]:
            x = whole_lines(x, (axis,))
        elif min(x.chunks[axis]) < depth:
            x = x.rechunk({axis: _at_least(depth, x.chunks[axis])})
    arrays = [x, *(other.rechunk(x.chunks) for other in arrays[1:])]
    if x.numblocks[axis] == 1 or not depth:
        return elementwise(task, dtype, name, *arrays)
    dims, parts = tuple(range(x.ndim)), []
    for array in arrays:
        parts += [array, _edges(array, axis, -before), _edges(array, axis, after)]
    # The first chunk has nothing before it, and the last nothing after it.
    reaches = np.tile([before, after], x.numblocks[axis])
    reaches[[0, -1]] = 0
    return da.blockwise(
        partial(alone, _with_edges, task, axis, before + after),
        dims,
        *(da.from_array(reaches, 2), (axis,)),
        *(argument for part in parts for argument in (part, dims)),
        adjust_chunks={axis: x.chunks[axis]},
        align_arrays=False,
        meta=meta(x.ndim, dtype),
        token=f"ndops-{name}",
    )


def _cut(x: Any, axis: int, start: int | None, stop: int | None) -> Any:
    return x[(*[slice(None)] * axis, slice(start, stop))]


def _edge(chunk: Array, axis: int, places: int) -> Array:
    """A copy, so that the rest of the chunk need not stay in memory or travel with it."""
    return (_cut(chunk, axis, None, places) if places > 0 else _cut(chunk, axis, places, None)).copy()


def _edges(x: Lazy, axis: int, places: int) -> Lazy:
    """For each chunk, the first places of the next or, if negative, the last of the one before.

    The chunk that has no such neighbour gets an edge of its own, and ignores it.
    """
    if not places:
        return x
    dims = tuple(range(x.ndim))
    task, lengths = partial(_edge, axis=axis, places=places), {axis: abs(places)}
    edges = da.blockwise(task, dims, x, dims, adjust_chunks=lengths, meta=x._meta, token="ndops-edges")
    if places > 0:
        return da.concatenate([_cut(edges, axis, places, None), _cut(edges, axis, -places, None)], axis)
    return da.concatenate([_cut(edges, axis, None, -places), _cut(edges, axis, None, places)], axis)


def _with_edges(task: Callable[..., Array], axis: int, reach: int, reaches: Array, *parts: Array) -> Array:
    """`parts` has three for each argument of the task: its chunk, and the edges before and after that."""
    before, after = reaches.tolist()
    chunks, length = parts[::3], parts[0].shape[axis]

    def joined(start: int, stop: int) -> Array:
        """The results from `start` to `stop`, from just the places that they depend on."""
        first, last = max(start - reach, 0), min(stop + reach, length)
        left, right = before if first == 0 else 0, after if last == length else 0
        pieces = [
            [_cut(earlier, axis, 0, left), _cut(chunk, axis, first, last), _cut(later, axis, 0, right)]
            for chunk, earlier, later in zip(chunks, parts[1::3], parts[2::3], strict=True)
        ]
        result = task(*(np.concatenate(each, axis) for each in pieces))
        return _cut(result, axis, left + start - first, left + stop - first)

    if length < 6 * reach:
        return joined(0, length)
    # A long chunk is not copied: only its ends are done again.
    result = task(*chunks)
    for start, stop in (0, before), (length - after, length):
        if start < stop:
            _cut(result, axis, start, stop)[...] = joined(start, stop)
    return result


def _at_least(least: int, lengths: tuple[int, ...]) -> tuple[int, ...]:
    """Neighbours joined until none is shorter than `least`."""
    joined = [0]
    for length in lengths:
        if joined[-1] >= least:
            joined.append(0)
        joined[-1] += length
    return tuple(joined) if joined[-1] >= least else (*joined[:-2], sum(joined[-2:]))


def _moving(eager: Callable[..., Any]) -> Callable[..., Lazy]:
    """The lazy form of one of the `move_` functions, which takes its arguments but `out`."""
    parameters = inspect.signature(eager).parameters
    signature = inspect.Signature([parameter for name, parameter in parameters.items() if name != "out"])

    def lazy(*arguments: Any, **keywords: Any) -> Lazy:
        options = signature.bind(*arguments, **keywords).arguments
        arrays = [as_lazy(options.pop(name), name) for name in "xy" if name in options]
        reach = integer("window", options["window"]) - 1
        after = reach // 2 if options.get("center") else 0
        return _overlapped(eager, arrays, options.pop("axis", -1), reach - after, after, **options)

    lazy.__name__ = lazy.__qualname__ = eager.__name__
    lazy.__doc__, lazy.__signature__ = f"`nd.{eager.__name__}` of a Dask array.", signature  # type: ignore[attr-defined]
    return lazy


move_argmax = _moving(nd.move_argmax)
move_argmin = _moving(nd.move_argmin)
move_corr = _moving(nd.move_corr)
move_count = _moving(nd.move_count)
move_cov = _moving(nd.move_cov)
move_max = _moving(nd.move_max)
move_mean = _moving(nd.move_mean)
move_median = _moving(nd.move_median)
move_min = _moving(nd.move_min)
move_quantile = _moving(nd.move_quantile)
move_rank = _moving(nd.move_rank)
move_std = _moving(nd.move_std)
move_sum = _moving(nd.move_sum)
move_var = _moving(nd.move_var)


def ffill(x: Any, axis: int = -1, limit: int | None = None) -> Lazy:
    """`nd.ffill` of a Dask array. Without a limit it needs whole lines."""
    if limit is None:
        return along_lines(nd.ffill, as_lazy(x), axis)
    return _overlapped(nd.ffill, [as_lazy(x)], axis, limit, 0, limit=limit)


def bfill(x: Any, axis: int = -1, limit: int | None = None) -> Lazy:
    """`nd.bfill` of a Dask array. Without a limit it needs whole lines."""
    if limit is None:
        return along_lines(nd.bfill, as_lazy(x), axis)
    return _overlapped(nd.bfill, [as_lazy(x)], axis, 0, limit, limit=limit)


def interpolate(x: Any, axis: int = -1, max_gap: Any = None, coords: Any = None) -> Lazy:
    """`nd.interpolate` of a Dask array. It needs whole lines, unless it has a `max_gap` and no `coords`."""
    x = as_lazy(x)
    axis = normalize_axis_index(integer("axis", axis), x.ndim)
    length = 1 if coords is None else x.shape[axis]
    dtype = nd.interpolate(np.zeros(length, x.dtype), 0, max_gap, coords).dtype
    if coords is None and max_gap is not None and max_gap < x.shape[axis]:
        return _overlapped(nd.interpolate, [x], axis, int(max_gap), int(max_gap), max_gap=max_gap)
    task = partial(nd.interpolate, axis=axis, max_gap=max_gap, coords=coords)
    return elementwise(task, dtype, "interpolate", whole_lines(x, (axis,)))
