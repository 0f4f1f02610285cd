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
    depths = dict.fromkeys(range(x.ndim), 0) | {axis: (before, after)}
    return da.map_overlap(partial(alone, task), *arrays, depth=depths, boundary="none", meta=meta(x.ndim, dtype))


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
