"""What the lazy functions share: reading arguments, and a tree of merges over chunks.

Dask's array query planning has a second, smaller implementation of `dask.array`. Graphs are built from what both have.
"""

# mypy: allow-untyped-calls

from __future__ import annotations

import hashlib
import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import dask
import dask.array as da
import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._binding.library import threads
from .._operands import Array, DType
from .._operands.arrays import as_array
from .._operands.numbers import integer

Lazy: TypeAlias = da.Array
Axes: TypeAlias = tuple[int, ...]


def as_lazy(x: Any, name: str = "x") -> Lazy:
    """`x` as a Dask array of a dtype that ndops has."""
    lazy: Lazy = da.asarray(x if hasattr(x, "__dask_graph__") else as_array(x, name))
    as_array(da.utils.meta_from_array(lazy), name)
    return without_empty_chunks(lazy)


def without_empty_chunks(x: Lazy) -> Lazy:
    """A selection can leave them behind, and Dask's scans, positions and broadcasting then fail."""
    kept = {
        dim: tuple(filter(None, lengths)) or (0,)
        for dim, lengths in enumerate(x.chunks)
        if len(lengths) > 1 and 0 in lengths and not math.isnan(x.shape[dim])
    }
    if not kept:
        return x
    # Dask does not rechunk an array whose lengths are all 0.
    return x.rechunk(kept) if any(x.shape) else da.from_array(np.empty(x.shape, x.dtype), -1)


def alone(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Run a task within the one thread that the scheduler gave it."""
    with threads(1):
        return function(*arguments, **keywords)


def on_sole_chunks(function: Callable[..., Any], *chunks: Any, **keywords: Any) -> Any:
    """`alone`, for a task whose result lacks a dimension that has one chunk.

    Dask hands that chunk over inside lists. Its own way to take it out, `concatenate=True`, makes a copy.
    """
    return alone(function, *(next(_flat(chunk)) for chunk in chunks), **keywords)


def meta(rank: int, dtype: Any) -> Array:
    """Tells Dask what chunks will be, so that it does not call a task to find out."""
    # Without dimensions it has one element, which goes into the names of tasks.
    return np.zeros((0,) * rank, dtype)


def records(dtype: DType, **fields: Any) -> Array:
    """A structured array. Dask can join, measure, spill and send one like any other chunk."""
    packed = np.empty(np.shape(next(iter(fields.values()))), dtype)
    for name, values in fields.items():
        packed[name] = values
    return packed


def merge_chunks(
    states: Lazy, merge: Callable[[Array, Axes], Array], axes: Axes, keepdims: bool, name: str, length: int = 1
) -> Lazy:
    """Merge neighbouring chunks along `axes` until one is left, of `length` along them.

    `merge` gets several chunks joined, in order. The tree depends only on the chunking.
    """
    if any(states.numblocks[dim] > 1 for dim in axes):
        # Dask cannot itself drop the last dimension of a structured array, nor always leave a length other than 1.
        task, kind = partial(_merge, merge), meta(states.ndim, states.dtype)
        states = da.reduction(states, _unchanged, task, axes, True, states.dtype, name=f"ndops-{name}", meta=kind)
        if length != 1:
            states = _blockwise(np.asarray, states.dtype, name, [states], lengths=dict.fromkeys(axes, length))
    return states if keepdims else squeeze(states, axes)


def fold(x: Lazy, axes: Axes, keepdims: bool, steps: tuple[Any, Any, Any], dtype: DType, name: str) -> Lazy:
    """A reduction in three steps: start a state from a chunk, merge two states, and finish the last one.

    A state is an array or a tuple of them, and is never joined to another. The finished one has length 1 along `axes`.
    """
    start, merge, finish = steps
    token = name, hashlib.sha1(pickle.dumps(steps), usedforsecurity=False).hexdigest()
    result = meta(x.ndim if keepdims else x.ndim - len(axes), dtype)
    return da.reduction(
        x,
        _Start((*token, "start"), meta(x.ndim, dtype), start),
        _Merge((*token, "finish"), result, merge, finish),
        axes,
        keepdims,
        dtype,
        split_every=fan_in(),
        combine=_Merge((*token, "merge"), meta(x.ndim, dtype), merge),
        name=f"ndops-{name}",
        concatenate=False,
        meta=result,
    )


def fan_in() -> Any:
    """How many states one task merges."""
    return dask.config.get("split_every", 16)


class _Step:
    """A task that knows its own name. Dask would work one out for each layer, which takes longer than a small sum."""

    def __init__(self, token: Any, kind: Array, function: Callable[..., Any], finish: Any = None) -> None:
        self._token, self._meta, self._function, self._finish = token, kind, function, finish

    def __dask_tokenize__(self) -> Any:
        return self._token


class _Start(_Step):
    def __call__(self, chunk: Any, axis: Axes, keepdims: bool, computing_meta: bool = False) -> Any:
        return self._meta if computing_meta else alone(self._function, chunk)


class _Merge(_Step):
    def __call__(self, states: Any, axis: Axes, keepdims: bool, computing_meta: bool = False) -> Any:
        if computing_meta:
            return self._meta
        with np.errstate(all="ignore"), threads(1):
            state = reduce(self._function, _flat(states))
            if self._finish is None:
                return state
            result = np.asarray(self._finish(state))
        return result if keepdims else result.squeeze(axis)


def _flat(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list):
        for part in nested:
            yield from _flat(part)
    else:
        yield nested


def whole_lines(x: Lazy, axes: Axes) -> Lazy:
    """x with one chunk along `axes`. The other dimensions are cut finer, outermost first, so that no chunk grows."""
    if all(x.numblocks[dim] == 1 for dim in axes):
        return x
    require_sizes(x)
    chunks: dict[int, int] = dict.fromkeys(axes, -1)
    growth = math.prod(x.shape[dim] / max(*x.chunks[dim], 1) for dim in axes)
    for dim in range(x.ndim):
        if dim not in axes and growth > 1 and (longest := max(x.chunks[dim])) > 1:
            chunks[dim] = math.ceil(longest / growth)
            growth *= chunks[dim] / longest
            if chunks[dim] > 1:
                break
    return x.rechunk(chunks)


def require_sizes(x: Lazy) -> None:
    if math.isnan(x.size):
        raise ValueError("the chunk sizes are unknown: call compute_chunk_sizes()")


def reduce_chunks(function: Callable[[Array], Array], x: Lazy, axes: Axes, dtype: DType, name: str) -> Lazy:
    """Apply a reduction that keeps its dimensions to each chunk."""
    return _blockwise(partial(alone, function), dtype, name, [x], lengths=dict.fromkeys(axes, 1))


def reduce_whole(function: Callable[..., Any], x: Lazy, axes: Axes, keepdims: bool, dtype: DType, name: str) -> Lazy:
    """Apply a reduction to each chunk of an array that has just one along `axes`."""
    task = partial(on_sole_chunks, function, axis=axes, keepdims=keepdims)
    if keepdims:
        return _blockwise(task, dtype, name, [x], lengths=dict.fromkeys(axes, 1))
    return _blockwise(task, dtype, name, [x], dropped=axes)


def elementwise(function: Callable[..., Any], dtype: Any, name: str, *arrays: Lazy) -> Lazy:
    """Apply a function to matching chunks. The result is cut as the first array is, and the others broadcast to it."""
    return _blockwise(partial(alone, function), dtype, name, arrays)


def squeeze(x: Lazy, axes: Axes) -> Lazy:
    """x without `axes`, which have length 1."""
    return (
        _blockwise(partial(on_sole_chunks, np.squeeze, axis=axes), x.dtype, "squeeze", [x], dropped=axes) if axes else x
    )


def _blockwise(
    task: Callable[..., Any],
    dtype: Any,
    name: str,
    arrays: Sequence[Lazy],
    lengths: dict[int, int] | None = None,
    dropped: Axes = (),
) -> Lazy:
    """A task for each chunk of the first array. `lengths` gives the dimensions in which it changes the chunk."""
    rank = arrays[0].ndim
    kept = tuple(dim for dim in range(rank) if dim not in dropped)
    return da.blockwise(
        task,
        kept,
        *(part for array in arrays for part in (array, tuple(range(rank - array.ndim, rank)))),
        adjust_chunks=lengths,
        align_arrays=False,
        dtype=dtype,
        meta=meta(len(kept), dtype),
        token=f"ndops-{name}",
    )


def _unchanged(chunk: Array, axis: Axes, keepdims: bool, computing_meta: bool = False) -> Array:
    return chunk


def _merge(merge: Callable[[Array, Axes], Array], joined: Array, axis: Axes, keepdims: bool) -> Array:
    # Dask also calls this on an empty array, to learn the dtype.
    merged: Array = alone(merge, joined, axis) if all(joined.shape[dim] for dim in axis) else joined
    return merged if keepdims else merged.squeeze(axis)


def unchanged(state: Any) -> Any:
    return state


def along_lines(function: Callable[..., Any], x: Lazy, axis: int, **options: Any) -> Lazy:
    """Apply a function that needs whole lines, and gives a result for each element."""
    axis = normalize_axis_index(integer("axis", axis), x.ndim)
    dtype = function(np.zeros(1, x.dtype), axis=0, **options).dtype
    return elementwise(partial(function, axis=axis, **options), dtype, function.__name__, whole_lines(x, (axis,)))
