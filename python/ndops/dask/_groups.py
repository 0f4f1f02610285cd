"""Reductions of the groups of a chunked array, whose labels are in memory.

If each group can be had whole within a chunk, that chunk gives its results. Otherwise each chunk gives a state for each
group that it meets. Those states have labels too, so merging them is a reduction by groups again, and so up a tree.
"""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import dask.array as da
import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import ndops as nd

from .._operands import Array, DType
from .._operands.numbers import integer
from .._ops import by_group
from .._ops.take import as_indices
from ._graph import Lazy, as_lazy, fan_in, meta, on_sole_chunks, require_sizes, whole_lines
from ._reductions import widest

# Gets a chunk, its labels, and the keyword `groups`.
Task = Callable[..., Array]

_MEANS = {"mean", "nanmean"}
_SPREADS = {"var", "nanvar", "std", "nanstd"}
# For these a state is just the result, and this reduction merges such results.
_MERGED_BY = {name: name for name in "min max nanmin nanmax any all first last nanfirst nanlast".split()} | {
    "sum": "sum",
    "nansum": "sum",
    "count": "sum",
    "prod": "prod",
    "nanprod": "prod",
}


def _start(x: Array, labels: Array, groups: int, axis: int, how: str, dtype: DType) -> Array:
    """A state has its fields along a new first dimension: the result, or else count, sum and squared deviations."""
    reduce = partial(nd.group_reduce, x, labels, axis=axis, groups=groups)
    if how in _MERGED_BY:
        return reduce(how, dtype=dtype if _MERGED_BY[how] in ("sum", "prod") else None)[None]
    nan = "nan" * how.startswith("nan")
    total = reduce(f"{nan}sum", dtype=dtype)
    state = np.empty((2 + (how in _SPREADS), *total.shape), dtype)
    sizes = np.bincount(labels + 1, minlength=groups + 1)[1:].reshape(-1, *[1] * (x.ndim - axis - 1))
    state[0], state[1] = reduce("count") if nan else sizes, total
    if how in _SPREADS:
        state[2] = nd.where(state[0] > 0, nd.multiply(reduce(f"{nan}var", dtype=dtype), state[0]), 0.0)
    return state


def _merge(states: Array, labels: Array, groups: int, axis: int, how: str) -> Array:
    merged = nd.group_reduce(states, labels, _MERGED_BY.get(how, "sum"), axis + 1, groups=groups)
    if how in _SPREADS:
        # Each part also deviates as a whole from the mean of its group.
        means = nd.take(nd.divide(merged[1], nd.maximum(merged[0], 1)), labels, axis)
        gaps = nd.subtract(nd.divide(states[1], nd.maximum(states[0], 1)), means)
        between = nd.multiply(nd.square(gaps), states[0])
        merged[2] += nd.group_reduce(between, labels, "sum", axis, groups=groups)
    return merged


def _finish(states: Array, labels: Array, groups: int, axis: int, how: str, ddof: float, dtype: DType) -> Array:
    state = _merge(states, labels, groups, axis, how)
    if how in _MERGED_BY:
        return nd.astype(state[0], dtype)
    if how in _MEANS:
        return nd.astype(nd.divide(state[1], state[0]), dtype)
    variance = nd.divide(state[2], nd.maximum(state[0] - ddof, 0))
    if how.startswith("nan"):
        variance = nd.where(state[0] > ddof, variance, np.nan)
    return nd.astype(nd.sqrt(variance) if how.endswith("std") else variance, dtype)


def _present(labels: Array) -> Array:
    """The groups that these labels name, in order. If there is none, -1 keeps a chunk from being empty."""
    least, most = (int(labels.min()), int(labels.max())) if labels.size else (-1, -1)
    found = np.flatnonzero(np.bincount(labels - least)) + least if most - least < 8 * labels.size else np.unique(labels)
    return found[found >= 0] if most >= 0 else np.array([-1])


def _for_those_present(task: Task, chunk: Array, labels: Array) -> Array:
    present = _present(labels)
    if present[0] != 0 or present[-1] != len(present) - 1:
        labels = np.where(labels < 0, -1, nd.searchsorted(present, labels))
    return task(chunk, labels, groups=len(present))


def _with_labels(task: Any, x: Lazy, dims: Any, labels: Array, axis: int, result: Any, *more: Any, **how: Any) -> Lazy:
    """A task for each chunk of x and its own labels. `dims` and `result` name the dimensions of x and of the result."""
    own = da.from_array(labels, (x.chunks[dims.index(axis)],))
    return da.blockwise(
        partial(on_sole_chunks, task),
        result,
        x,
        dims,
        own,
        (axis,),
        *more,
        align_arrays=False,
        token="ndops-groups",
        **how,
    )


def _by_states(x: Lazy, labels: Array, how: str, axis: int, groups: int, ddof: float, dtype: DType) -> Lazy:
    plain = tuple(range(x.ndim))
    with_fields, fields = (x.ndim, *plain), 1 + (how in _MEANS) + 2 * (how in _SPREADS)
    wide = widest(dtype) if _MERGED_BY.get(how, "sum") in ("sum", "prod") else dtype
    task, dims, new = partial(_start, axis=axis, how=how, dtype=wide), plain, {x.ndim: fields}
    width = max(2, fan_in()) if isinstance(fan_in(), int) else 16
    while True:
        bounds = np.cumsum((0, *x.chunks[dims.index(axis)]))
        present = [_present(labels[start:stop]) for start, stop in pairwise(bounds)]
        lengths = tuple(map(len, present))
        step, kind = partial(_for_those_present, task), meta(len(with_fields), wide)
        x = _with_labels(
            step, x, dims, labels, axis, with_fields, new_axes=new, adjust_chunks={axis: lengths}, meta=kind
        )
        x = x.rechunk({axis + 1: tuple(sum(lengths[i : i + width]) for i in range(0, len(lengths), width))})
        labels, task, dims, new = np.concatenate(present), partial(_merge, axis=axis, how=how), with_fields, {}
        if len(lengths) <= width:
            break
    finish, kind = partial(_finish, groups=groups, axis=axis, how=how, ddof=ddof, dtype=dtype), meta(len(plain), dtype)
    return _with_labels(finish, x, dims, labels, axis, plain, adjust_chunks={axis: groups}, meta=kind)


def _between_groups(x: Lazy, labels: Array, axis: int) -> Lazy | None:
    """If the labels are sorted, x with each border of its chunks moved back to the start of a group."""
    if x.numblocks[axis] == 1:
        return x
    if not labels.size or (labels[1:] < labels[:-1]).any():
        return None
    at_borders = labels[np.minimum(np.cumsum(x.chunks[axis][:-1]), len(labels) - 1)]
    cuts = np.unique([0, *np.searchsorted(labels, at_borders[at_borders > 0]), len(labels)])
    lengths = tuple(np.diff(cuts).tolist())
    return x.rechunk({axis: lengths}) if max(lengths) <= 2 * max(x.chunks[axis]) else None


def _in_range(task: Task, chunk: Array, labels: Array, span: Array) -> Array:
    first, stop = span.tolist()
    return task(chunk, labels - first if first else labels, groups=stop - first)


def _by_whole_groups(task: Task, x: Lazy, labels: Array, axis: int, groups: int, dtype: DType, last: int = 0) -> Lazy:
    """No group lies in two chunks along the axis. `last` is the length of a dimension that the task adds, if any."""
    bounds = [0, *labels[np.cumsum(x.chunks[axis][:-1], dtype=np.int64)].tolist(), groups]
    spans = da.from_array(np.array([*pairwise(bounds)]).reshape(-1), 2)
    dims, new = tuple(range(x.ndim)), {x.ndim: last} if last else {}
    layout = {"new_axes": new, "adjust_chunks": {axis: tuple(np.diff(bounds).tolist())}}
    kind = meta(x.ndim + len(new), dtype)
    return _with_labels(
        partial(_in_range, task), x, dims, labels, axis, (*dims, *new), spans, (axis,), meta=kind, **layout
    )


def _checked(x: Lazy, labels: Any, axis: int, groups: int | None) -> tuple[Array, int, int]:
    """The labels as int64 from -1 up, the axis, and the number of groups."""
    if hasattr(labels, "__dask_graph__") and labels.__dask_graph__() is not None:
        raise TypeError("labels must be in memory, since they decide which tasks there are: call labels.compute()")
    require_sizes(x)
    labels, axis = as_indices(labels, "labels"), normalize_axis_index(integer("axis", axis), x.ndim)
    if labels.shape != (x.shape[axis],):
        raise ValueError(f"labels has shape {labels.shape}, but the axis has length {x.shape[axis]}")
    needed = max(int(labels.max()) + 1, 0) if labels.size else 0
    if groups is not None and integer("groups", groups) < needed:
        raise ValueError(f"there are {groups} groups, but the labels need {needed}")
    return np.maximum(labels.astype(np.int64, copy=False), -1), axis, needed if groups is None else int(groups)


def group_reduce(
    x: Any, labels: Any, how: str, axis: int = 0, *, groups: int | None = None, ddof: float = 0, p: float | None = None
) -> Lazy:
    """`nd.group_reduce` of a Dask array, by labels that are in memory. `how` must give one array."""
    x, name = as_lazy(x), str(how).strip().lower()
    labels, axis, groups = _checked(x, labels, axis, groups)
    sample = nd.group_reduce(np.zeros(1, x.dtype), [0], how, ddof=ddof, p=p)
    if not isinstance(sample, np.ndarray):
        raise ValueError(f"{name} does not give one array: reduce for each statistic, and compute them together")
    # A position counts along the whole axis.
    whole = None if "arg" in name else _between_groups(x, labels, axis)
    merges = name in _MERGED_BY or name in _MEANS or (name in _SPREADS and x.dtype.kind != "c")
    if whole is None and merges and groups:
        return _by_states(x, labels, name, axis, groups, ddof, sample.dtype)
    task = partial(nd.group_reduce, how=name, axis=axis, ddof=ddof, p=p)
    return _by_whole_groups(
        task, whole_lines(x, (axis,)) if whole is None else whole, labels, axis, groups, sample.dtype
    )


def group_quantile(x: Lazy, labels: Array, q: Array, axis: int, groups: int, method: str, skipna: bool) -> Lazy:
    """The lazy form of its namesake in `by_group`."""
    labels, axis, groups = _checked(x, labels, axis, groups)
    task = partial(by_group.group_quantile, q=q, axis=axis, method=method, skipna=skipna)
    dtype, whole = nd.quantile(np.zeros(1, x.dtype), q, method=method).dtype, _between_groups(x, labels, axis)
    whole = whole_lines(x, (axis,)) if whole is None else whole
    return _by_whole_groups(task, whole, labels, axis, groups, dtype, q.size if q.ndim else 0)


def group_combine(name: str, x: Any, values: Any, labels: Array, axis: int) -> Lazy:
    """The lazy form of its namesake in `by_group`."""
    x, values = as_lazy(x), as_lazy(values, "values")
    dims, dtype = tuple(range(x.ndim)), getattr(nd, name)(np.ones(1, x.dtype), np.ones(1, values.dtype)).dtype
    own = da.from_array(labels, (x.chunks[axis] if x.shape[axis] == len(labels) else -1,))
    return da.blockwise(
        partial(on_sole_chunks, partial(by_group.group_combine, name, axis=axis)),
        dims,
        *(x, dims, values.rechunk({axis: -1}), (*dims[:axis], x.ndim, *dims[axis + 1 :]), own, (axis,)),
        meta=meta(x.ndim, dtype),
        token=f"ndops-group-{name}",
    )
