"""Distances between rows, nearest neighbours, and the largest elements."""

from __future__ import annotations

import math
import operator
from typing import Any, cast

import numpy as np

from .._dispatch.plans import Call, planned
from .._operands import Array
from .._operands.arrays import as_array
from .._operands.foreign import view
from .._operands.numbers import promote
from . import composed_metrics
from .metrics import CDIST_ONLY, metric_name, metric_number

__all__ = ["cdist", "nearest", "top_k"]

_MINKOWSKI = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}


def _distance_dtype(a: Array, b: Array) -> type[np.floating[Any]]:
    common = promote(a.dtype, b.dtype)
    return np.float32 if common.kind not in "biu" and common.itemsize <= 4 else np.float64


def _checked_k(k: int, length: int, of_what: str) -> int:
    k = operator.index(k)
    if not 1 <= k <= length:
        raise ValueError(f"k is {k}, and must be from 1 to the {length} {of_what}")
    return k


def _check_points(a: Array, a_name: str, b: Array, b_name: str) -> None:
    for x, name in (a, a_name), (b, b_name):
        if x.ndim != 2:
            raise ValueError(f"{name} must have 2 dimensions, a row for each point, not shape {x.shape}")
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"{a_name} has {a.shape[1]} columns, but {b_name} has {b.shape[1]}")


def cdist(a: Any, b: Any, metric: str = "euclidean", *, p: float | None = None) -> Array:
    """Return the matrix of distances between each row of `a` and each row of `b`.

    The metrics are those of `distance`, and SciPy's "correlation" and "minkowski", whose order `p` defaults to 2.
    They are computed in float64, and differences are taken before they are squared, so points that lie close
    together far from the origin come out right.
    The result is float32 if the operands promote to a float of at most that width, and otherwise float64.
    """
    name = metric_name(metric)
    if name == "minkowski":
        p = 2.0 if p is None else float(p)
        if not p > 0:
            raise ValueError(f"p must be above 0, not {p}")
        metric = name = _MINKOWSKI.get(p, name)
    elif p is not None:
        raise TypeError(f"p is the order of the metric minkowski, and means nothing to {metric!r}")
    if name in CDIST_ONLY:
        return _composed(as_array(a, "a"), as_array(b, "b"), p)
    return cast("Array", _cdist(metric, view(a, "a"), view(b, "b"), None))


def _composed(a: Array, b: Array, p: float | None) -> Array:
    """Minkowski distances of order p or, without one, correlation distances."""
    _check_points(a, "a", b, "b")
    if not (a.size and b.size) or "c" in (a.dtype.kind, b.dtype.kind):  # the library answers or refuses these
        return cast("Array", _cdist("cosine" if p is None else "manhattan", a, b, None))
    z = np.empty((len(a), len(b)), _distance_dtype(a, b))
    if p is None:
        composed_metrics.correlation(a, b, z)
    else:
        composed_metrics.minkowski(a, b, z, p)
    return z


@planned(settings=1)
def _cdist(call: Call, metric: str, a: Any, b: Any, _: None) -> Any:
    number, a, b = metric_number(metric), as_array(a, "a"), as_array(b, "b")
    _check_points(a, "a", b, "b")
    return call.execute("exec_cdist", number, a, b, np.empty((len(a), len(b)), _distance_dtype(a, b)))


def nearest(queries: Any, base: Any, k: int, metric: str = "euclidean") -> tuple[Array, Array]:
    """Return the distances and indices of the `k` rows of `base` that are nearest to each query.

    The search is exact, reads `base` in place and never holds all the distances. Results come nearest
    first, with ties to the lower index and NaN last. For "dot" and "cosine_similarity", the nearest is
    the greatest. One query may be a vector, and the results then are too.
    """
    return nearest_as(None, queries, base, k, metric)


def nearest_as(dtype: Any, queries: Any, base: Any, k: int, metric: str) -> tuple[Array, Array]:
    """`nearest` with distances of a given dtype. In float64 they are the values that were ranked."""
    queries, base = view(queries, "queries"), view(base, "base")
    distances, indices = _nearest(dtype, k, metric, queries[None] if queries.ndim == 1 else queries, base, None, None)
    return (distances[0], indices[0]) if queries.ndim == 1 else (distances, indices)


@planned(settings=3)
def _nearest(call: Call, dtype: Any, k: int, metric: str, queries: Any, base: Any, *_: None) -> Any:
    number, queries, base = metric_number(metric), as_array(queries, "queries"), as_array(base, "base")
    _check_points(queries, "queries", base, "base")
    shape = len(queries), _checked_k(k, len(base), "rows of base")
    distances, indices = np.empty(shape, dtype or _distance_dtype(queries, base)), np.empty(shape, np.int64)
    return call.execute("exec_nearest", number, queries, base, shape[1], distances, indices, results=2)


def top_k(x: Any, k: int, axis: int = -1, *, largest: bool = True) -> tuple[Array, Array]:
    """Return the `k` largest values along an axis, or with `largest=False` the smallest, and their indices.

    Results come the most extreme first, with ties to the lower index and NaN last.
    """
    executor = "exec_top_k" if largest else "exec_bottom_k"
    return cast("tuple[Array, Array]", _top_k(executor, k, axis, view(x, "x"), None, None))


@planned(settings=3)
def _top_k(call: Call, executor: str, k: int, axis: int, x: Any, *_: None) -> Any:
    x = as_array(x)
    axis = np.lib.array_utils.normalize_axis_index(axis, x.ndim)
    k = _checked_k(k, x.shape[axis], f"elements along axis {axis}")
    shape = *x.shape[:axis], k, *x.shape[axis + 1 :]
    return call.execute(executor, x, k, axis, np.empty(shape, x.dtype), np.empty(shape, np.int64), results=2)
