"""Seven statistics from one read, as state that merges."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._binding import library
from .._binding.generated_ops import OPS
from .._dispatch.reduce import Axis, axes_of, reduce_to_several, reduced_shape
from .._operands import Array
from .._operands.arrays import as_array, pointer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["Summary", "summary"]

# The words of an ndops_summary. Mk is Σ(x − mean)ᵏ.
_MEAN, _M2, _M3, _M4, _MIN, _MAX = range(1, 7)
_MOMENTS, _ORDERS = slice(_M2, _MIN), np.arange(2, 5)


class Summary:
    """Count, mean, variance, skewness, kurtosis, min and max, in float64. It pickles, and merges with others.

    `nd.summary` makes it.
    """

    # The moments are those of x / 2**exponent, since for huge or tiny data those of x do not fit in float64.
    _exponent: Any = 0

    def __init__(self, state: Array, exponent: Any = None) -> None:
        self._state = state  # the last axis holds an ndops_summary
        if exponent is not None:
            self._exponent = exponent

    def _field(self, i: int) -> Any:
        return self._state[..., i][()]

    @property
    def count(self) -> Any:
        """The number of elements."""
        return self._state.view(np.int64)[..., 0][()]

    @property
    def mean(self) -> Any:
        return self._field(_MEAN)

    @property
    def variance(self) -> Any:
        """With ddof 0."""
        with np.errstate(all="ignore"):
            variance = self._scaled_variance()
            return np.ldexp(variance, 2 * self._exponent) if self._is_scaled() else variance

    def _is_scaled(self) -> bool:
        return "_exponent" in vars(self)

    def _scaled_variance(self) -> Any:
        return self._field(_M2) / self.count

    @property
    def skewness(self) -> Any:
        """The biased estimate, as SciPy's default."""
        with np.errstate(all="ignore"):
            return self._field(_M3) / self._field(_M2) / np.sqrt(self._scaled_variance())

    @property
    def kurtosis(self) -> Any:
        """The biased excess kurtosis, as SciPy's default."""
        with np.errstate(all="ignore"):
            return self._field(_M4) / self._field(_M2) / self._scaled_variance() - 3

    @property
    def min(self) -> Any:
        return self._field(_MIN)

    @property
    def max(self) -> Any:
        return self._field(_MAX)

    def merge(self, other: Summary) -> Summary:
        """The summary of the elements of both. Neither changes."""
        if not isinstance(other, Summary):
            raise TypeError(f"other must be a Summary, not {type(other).__name__}")
        if other._state.shape != self._state.shape:
            raise ValueError(f"cannot merge summaries of shapes {self._state.shape[:-1]} and {other._state.shape[:-1]}")
        merged = _merge(self._state, other._state)
        exponent = _exponent_for(merged, always=self._is_scaled() or other._is_scaled())
        if exponent is not None:
            merged[..., _MOMENTS] = _merge(self._scaled(exponent), other._scaled(exponent))[..., _MOMENTS]
        return Summary(merged, exponent)

    def _scaled(self, exponent: Array) -> Array:
        """The state of x / 2**exponent."""
        state = np.array(self._state)
        with np.errstate(all="ignore"):
            for word in _MEAN, _MIN, _MAX:
                state[..., word] = np.ldexp(state[..., word], -exponent)
            shift = np.multiply.outer(self._exponent - exponent, _ORDERS)
            state[..., _MOMENTS] = np.ldexp(state[..., _MOMENTS], shift)
        return state

    def __repr__(self) -> str:
        names = "count", "mean", "variance", "skewness", "kurtosis", "min", "max"
        return f"Summary({', '.join(f'{name}={getattr(self, name)}' for name in names)})"


def _merge(state: Array, other: Array) -> Array:
    merged, addition = np.array(state, order="C"), np.require(other, requirements=["C", "A"])
    count = ctypes.c_int64(merged.size // merged.shape[-1])
    library.check(library.handle.ndops_merge_summaries(pointer(merged), pointer(addition), count))
    return merged


def _exponent_for(state: Array, always: bool = False) -> Any:
    """The powers of two that would bring huge or tiny data near 1, or None if the moments have lost nothing."""
    if state.ndim == 1:
        least = most = state.item(_M4)
    elif state.size:
        m4 = state[..., _M4].ravel()
        least, most = m4.item(m4.argmin()), m4.item(m4.argmax())  # quicker than min and max, and NaN wins both
    else:
        return None
    if least > 2.0**-800 and most < np.inf and not always:
        return None
    exponent = np.frexp(np.maximum(-state[..., _MIN], state[..., _MAX]))[1]
    exponent = np.where(abs(exponent) > 140, exponent, 0)
    return exponent if always or exponent.any() else None


def summary(x: ArrayLike, axis: Axis = None, *, skipna: bool = False, keepdims: bool = False) -> Summary:
    """The statistics along `axis`, from one read of x. With `skipna`, NaNs are left out."""
    op = OPS["nansummary" if skipna else "summary"]

    def state_of(data: Array) -> Any:
        return reduce_to_several(op.number, data, axis, keepdims, lambda shape: np.empty((*shape, 7)))

    def spread(exponent: Array) -> Array:
        return exponent.reshape(reduced_shape(values.shape, axes_of(axis, values.ndim), keepdims=True))

    values = as_array(x)
    return scaled_summary(state_of, values, spread)


def scaled_summary(state_of: Callable[[Array], Array], x: Array, spread: Callable[[Array], Array]) -> Summary:
    """The summary of x, taken again if its moments are out of range. `spread` makes a result broadcast against x."""
    state = state_of(x)
    exponent = _exponent_for(state) if x.dtype.char == "d" else None
    if exponent is not None:
        with np.errstate(all="ignore"):
            state[..., _MOMENTS] = state_of(as_array(np.ldexp(x, -spread(exponent))))[..., _MOMENTS]
    return Summary(state, exponent)
