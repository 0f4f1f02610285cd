"""Seven statistics from one read, as state that merges."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np

from .._binding import library
from .._binding.generated_ops import OPS
from .._dispatch.reduce import Axis, reduce_to_several
from .._operands import Array
from .._operands.arrays import as_array, pointer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["Summary", "summary"]


class Summary:
    """Count, mean, variance, skewness, kurtosis, min and max, in float64. It pickles, and merges with others.

    `nd.summary` makes it.
    """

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
        library.check(library.handle.ndops_merge_summaries(pointer(merged), pointer(addition), count))
        return Summary(merged)

    def __repr__(self) -> str:
        names = "count", "mean", "variance", "skewness", "kurtosis", "min", "max"
        return f"Summary({', '.join(f'{name}={getattr(self, name)}' for name in names)})"


def summary(x: ArrayLike, axis: Axis = None, *, skipna: bool = False, keepdims: bool = False) -> Summary:
    """The statistics along `axis`, from one read of x. With `skipna`, NaNs are left out."""
    op = OPS["nansummary" if skipna else "summary"]
    return Summary(reduce_to_several(op.number, as_array(x), axis, keepdims, lambda shape: np.empty((*shape, 7))))
