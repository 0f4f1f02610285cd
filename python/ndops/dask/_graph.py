"""What the lazy functions share: reading arguments, and a tree of merges over chunks."""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import dask.array as da
import numpy as np

from .._binding.library import threads
from .._operands import Array, DType
from .._operands.arrays import as_array

Lazy: TypeAlias = da.Array
Axes: TypeAlias = tuple[int, ...]


def as_lazy(x: Any, name: str = "x") -> Lazy:
    """`x` as a Dask array of a dtype that ndops has."""
    lazy: Lazy = da.asarray(x if hasattr(x, "__dask_graph__") else as_array(x, name))
    as_array(da.utils.meta_from_array(lazy), name)
    return lazy


def alone(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Run a task within the one thread that the scheduler gave it."""
    with threads(1):
        return function(*arguments, **keywords)


def meta(rank: int, dtype: Any) -> Array:
    """Tells Dask what chunks will be, so that it does not call a task to find out."""
    return np.empty((0,) * rank, dtype)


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
    return da.reduction(
        states,
        _unchanged,
        partial(_merge, merge),
        axes,
        keepdims,
        states.dtype,
        name=f"ndops-{name}",
        output_size=length,
        meta=meta(states.ndim if keepdims else states.ndim - len(axes), states.dtype),
    )


def reduce_chunks(function: Callable[[Array], Array], x: Lazy, axes: Axes, dtype: DType, name: str) -> Lazy:
    """Apply a reduction that keeps its dimensions to each chunk."""
    chunks = [(1,) * len(lengths) if dim in axes else lengths for dim, lengths in enumerate(x.chunks)]
    return x.map_blocks(partial(alone, function), chunks=chunks, meta=meta(x.ndim, dtype), token=f"ndops-{name}")


def elementwise(function: Callable[..., Any], dtype: Any, name: str, *arrays: Lazy) -> Lazy:
    task = partial(alone, function)
    return da.map_blocks(task, *arrays, meta=meta(arrays[0].ndim, dtype), token=f"ndops-{name}")


def _unchanged(chunk: Array, axis: Axes, keepdims: bool, computing_meta: bool = False) -> Array:
    return chunk


def _merge(merge: Callable[[Array, Axes], Array], joined: Array, axis: Axes, keepdims: bool) -> Array:
    merged: Array = alone(merge, joined, axis)
    return merged if keepdims else merged.squeeze(axis)
