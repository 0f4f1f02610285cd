"""Reductions and scans with arguments or results of their own."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np

from .._binding import library
from .._binding.generated_ops import OPS
from .._dispatch.plans import finished
from .._dispatch.reduce import Axis, along, reduce_to_several
from .._operands import Array
from .._operands.arrays import as_array, operand, pointer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["histogram", "is_max", "minmax"]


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


def histogram(
    x: ArrayLike,
    bins: int | ArrayLike = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The counts of x in bins, and their edges, as `np.histogram` gives them. `bins` is a number, or rising edges.

    With `weights`, which have x's shape, a bin has the sum of its elements' weights, in their dtype. With `density`,
    the results are divided by their total and by each bin's width.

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
    exact = edges.real.astype(np.float64)
    if weights is None:
        counts = np.empty(edges.size - 1, np.int64)
        library.call("exec_histogram", *operand(values), pointer(exact), pointer(counts), ctypes.c_int64(counts.size))
    else:
        terms = as_array(weights, "weights")
        if terms.shape != values.shape:
            raise ValueError(f"weights has shape {terms.shape}, but x has shape {values.shape}")
        counts = np.empty(edges.size - 1, np.float64 if density else terms.dtype)
        library.call("exec_weighted_histogram", *operand(values), *operand(terms), pointer(exact), *operand(counts))
    return (counts / np.diff(edges).astype(np.float64) / counts.sum() if density else counts), edges
