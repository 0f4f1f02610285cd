"""Reductions and scans with arguments or results of their own."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _library
from ._generated.ops import OPS
from ._numbers import number
from ._operands import Array, as_array, check_out, operand, pointer, view
from ._plans import finished, sole, tracer_among
from ._reduce import Axis, along, reduce, reduce_to_several

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["Summary", "count_unequal", "cumsum", "distance", "histogram", "is_max", "minmax", "summary"]

METRICS = tuple(name for name, op in OPS.items() if op.family == "reduce3" and name != "count_unequal")


def metric_number(metric: str) -> int:
    """The op number of a metric, in any letter case."""
    name = str(metric).strip().lower()
    if name not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
    return OPS[name].number


def distance(
    x: ArrayLike, y: ArrayLike, metric: str, axis: Axis = None, *, keepdims: bool = False, out: Array | None = None
) -> Any:
    """A metric between x and y along `axis`, after they have been broadcast together.

    The metrics are "dot", "manhattan", "euclidean", "sqeuclidean", "chebyshev", "cosine_similarity",
    "cosine", "jaccard" and "hamming".
    """
    return reduce(metric_number(metric), b"", axis, None, keepdims, x, y, out)


def count_unequal(x: ArrayLike, y: ArrayLike, eps: float = 1e-5, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The number of pairs with |x − y| > eps·max(1, |x|, |y|). A NaN is unequal to everything."""
    return reduce(OPS["count_unequal"].number, number(eps, "eps"), axis, None, keepdims, x, y, None)


def minmax(x: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> tuple[Any, Any]:
    """The least and the greatest along `axis`, from one read of x."""
    values = as_array(x)
    both = reduce_to_several(
        OPS["minmax"].number,
        values,
        axis,
        keepdims,
        lambda shape: np.moveaxis(np.empty((2, *shape), values.dtype), 0, -1),
    )
    return finished(both[..., 0], None), finished(both[..., 1], None)


def is_max(x: ArrayLike, axis: Axis = None, out: Array | None = None) -> Any:
    """A bool array that is true once in each TAD, at its first maximum."""
    return along(OPS["is_max"].number, b"", axis, None, "K", False, x, out)


def cumsum(x: ArrayLike, axis: Axis = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Any:
    """The running total along `axis`; with None, through the flattened array.

    float32 totals are kept in float64, and totals of non-negative numbers never decrease.
    """
    op = OPS["cumsum"].number
    if type(x) is not np.ndarray and tracer_among(x) is not None:
        return along(op, b"", axis, dtype, "K", True, x, out)
    values = view(x, "x")
    values = values if values.ndim else values[None]
    if axis is not None or values.ndim == 1:
        return along(op, b"", axis, dtype, "K", True, values, out)
    out = sole(out)
    target = None if out is None else check_out(out, (values.size,)).reshape(values.shape)  # a view, always
    totals = along(op, b"", None, dtype, "C", True, values, target)
    return totals.reshape(-1) if out is None else out


def histogram(
    x: ArrayLike, bins: int | ArrayLike = 10, range: tuple[float, float] | None = None
) -> tuple[Array, Array]:
    """The counts of x in bins, and their edges, as `np.histogram` gives them. `bins` is a number, or rising edges.

    Elements and edges are compared as float64, so integers beyond 2⁵³ are rounded first.
    """
    values = as_array(x)
    if isinstance(bins, str):
        raise TypeError(f"bins must be a number or the edges: get those from np.histogram_bin_edges(x, {bins!r})")
    if range is None and values.size and not np.ndim(bins):
        range = minmax(values)
    # NumPy checks the arguments and spaces the edges, given the two ends in place of the data.
    kind = {"bool": np.uint8, "bfloat16": np.float32}.get(values.dtype.name, values.dtype)
    if range is not None:
        range = tuple(np.asarray(end, kind)[()] if isinstance(end, values.dtype.type) else end for end in range)  # type: ignore[assignment]
    edges = np.histogram_bin_edges(np.empty(0, kind), bins, range)
    counts, exact = np.empty(edges.size - 1, np.int64), edges.real.astype(np.float64)
    _library.call("exec_histogram", *operand(values), pointer(exact), pointer(counts), ctypes.c_int64(counts.size))
    return counts, edges


class Summary:
    """Count, mean, variance, skewness, kurtosis, min and max, in float64. It pickles, and merges with others.

    `nd.summary` makes it.
    """

    __module__ = "ndops"  # pickles name the public path

    def __init__(self, state: Array) -> None:
        self._state = state  # the last axis holds an ndops_summary

    def _field(self, i: int) -> Any:
        return self._state[..., i][()]

    @property
    def count(self) -> Any:
        """The number of elements."""
        return self._state.view(np.int64)[..., 0][()]

    @property
    def mean(self) -> Any:
        return self._field(1)

    @property
    def variance(self) -> Any:
        """With ddof 0."""
        with np.errstate(all="ignore"):
            return self._field(2) / self.count

    @property
    def skewness(self) -> Any:
        """The biased estimate, as SciPy's default."""
        with np.errstate(all="ignore"):
            return self._field(3) / self._field(2) / np.sqrt(self.variance)

    @property
    def kurtosis(self) -> Any:
        """The biased excess kurtosis, as SciPy's default."""
        with np.errstate(all="ignore"):
            return self._field(4) / self._field(2) / self.variance - 3

    @property
    def min(self) -> Any:
        return self._field(5)

    @property
    def max(self) -> Any:
        return self._field(6)

    def merge(self, other: Summary) -> Summary:
        """The summary of the elements of both. Neither changes."""
        if not isinstance(other, Summary):
            raise TypeError(f"other must be a Summary, not {type(other).__name__}")
        if other._state.shape != self._state.shape:
            raise ValueError(f"cannot merge summaries of shapes {self._state.shape[:-1]} and {other._state.shape[:-1]}")
        merged, addition = np.array(self._state, order="C"), np.require(other._state, requirements=["C", "A"])
        count = ctypes.c_int64(merged.size // merged.shape[-1])
        _library.check(_library.handle.ndops_merge_summaries(pointer(merged), pointer(addition), count))
        return Summary(merged)

    def __repr__(self) -> str:
        names = "count", "mean", "variance", "skewness", "kurtosis", "min", "max"
        return f"Summary({', '.join(f'{name}={getattr(self, name)}' for name in names)})"


def summary(x: ArrayLike, axis: Axis = None, *, skipna: bool = False, keepdims: bool = False) -> Summary:
    """The statistics along `axis`, from one read of x. With `skipna`, NaNs are left out."""
    op = OPS["nansummary" if skipna else "summary"]
    return Summary(reduce_to_several(op.number, as_array(x), axis, keepdims, lambda shape: np.empty((*shape, 7))))
