"""Nearest neighbours in a chunked base: the best of each chunk, then the best of those."""

# mypy: allow-untyped-calls

from __future__ import annotations

import math
import operator
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

import ndops as nd

from .._operands import Array
from .._ops.search import nearest_as
from ._graph import Axes, Lazy, alone, as_lazy, elementwise, merge_chunks, meta, records, squeeze

# Distances stay in float64 until the end: rounded ones would tie where the exact ones do not.
_CANDIDATE = np.dtype([("distance", np.float64), ("index", np.int64)])
_SIMILARITIES = ("dot", "cosine_similarity")


def _candidates(queries: Array, base: Array, start: Array, k: int, metric: str) -> Array:
    if not len(base):
        return np.empty((len(queries), 0), _CANDIDATE)
    distances, indices = nearest_as(np.float64, queries, base, min(k, len(base)), metric)
    return records(_CANDIDATE, distance=distances, index=indices + start)


def _best(candidates: Array, axes: Axes, k: int, greatest: bool) -> Array:
    """Equal candidates stand in the order of their indices, and top_k keeps it."""
    if not candidates.size:
        return candidates[:, :k]
    scores = candidates["distance"] if greatest else nd.negative(candidates["distance"])
    return np.take_along_axis(candidates, nd.top_k(scores, min(k, candidates.shape[1]))[1], 1)


def _field(name: str, dtype: Any, candidates: Array) -> Any:
    return nd.astype(candidates[name], dtype)


def nearest(queries: Any, base: Any, k: int, metric: str = "euclidean") -> tuple[Lazy, Lazy]:
    """`nd.nearest` in a Dask array, whose rows the indices count. The queries may be a Dask array too.

    Compute both results in one call, `dask.compute(distances, indices)`, so that the search runs once.
    """
    queries, base, k = as_lazy(queries, "queries"), as_lazy(base, "base"), operator.index(k)
    if any(map(math.isnan, (*base.shape, *queries.shape[-1:]))):
        raise ValueError("the chunk sizes of base, or the width of queries, are unknown: call compute_chunk_sizes()")
    # One row of each has the other arguments checked now, not on a worker.
    rows = [np.zeros((1, *a.shape[1:]) if a.ndim > 1 else a.shape, a.dtype) for a in (queries, base)]
    dtype = nd.nearest(rows[0], rows[1], 1, metric)[0].dtype
    if not 1 <= k <= len(base):
        raise ValueError(f"k is {k}, and must be from 1 to the {len(base)} rows of base")

    base = base.rechunk({1: -1})
    starts = da.from_array(np.cumsum((0, *base.chunks[0][:-1])), 1)
    candidates = da.blockwise(
        partial(alone, _candidates, k=k, metric=metric),
        "qb",
        *((queries[None] if queries.ndim == 1 else queries).rechunk({1: -1}), "qc", base, "bc", starts, "b"),
        adjust_chunks={"b": tuple(min(k, n) for n in base.chunks[0])},
        align_arrays=False,
        concatenate=True,
        meta=meta(2, _CANDIDATE),
        token="ndops-candidates",
    )
    choose = partial(_best, k=k, greatest=metric.strip().lower() in _SIMILARITIES)
    best = merge_chunks(candidates, choose, (1,), True, "nearest", k)
    if queries.ndim == 1:
        best = squeeze(best, (0,))
    distances = elementwise(partial(_field, "distance", dtype), dtype, "distances", best)
    return distances, elementwise(partial(_field, "index", np.int64), np.int64, "indices", best)
