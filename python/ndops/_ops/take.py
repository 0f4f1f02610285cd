"""Picks elements by their indices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._dispatch.plans import Call, planned
from .._operands import Array
from .._operands.arrays import MAX_RANK, as_array, check_out
from .._operands.foreign import view
from .._operands.numbers import integer
from .assign import clip
from .generated import mod

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["take", "take_along_axis"]


def as_indices(indices: Any, name: str) -> Array:
    """An array of integers or bools. An empty list counts as one."""
    array = view(indices, name)
    if array.dtype.kind in "biu":
        return as_array(array, name)
    if array.size or isinstance(indices, np.ndarray):
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    return array.astype(np.intp)


def take(
    x: ArrayLike, indices: ArrayLike, axis: int | None = None, out: Array | None = None, mode: str = "raise"
) -> Any:
    """The slices of x at `indices` along `axis`; with None, the elements of the flattened array.

    A negative index counts from the end. One out of range is an IndexError, and `out` is then not written.
    But `mode="wrap"` takes each index modulo the length, and "clip" holds it from 0 to the last place.
    """
    values = as_array(x)
    if axis is None or not values.ndim:
        values, axis = values.reshape(-1), axis or 0
    axis, positions = integer("axis", axis), as_indices(indices, "indices")
    if mode != "raise":
        positions = _in_range(positions, values.shape[normalize_axis_index(axis, values.ndim)], mode)
    return _take(axis, values, positions, out)


def _in_range(indices: Array, length: int, mode: str) -> Array:
    if mode not in ("wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if not length:
        return indices
    wide = np.uint64 if indices.dtype.kind == "u" else np.int64
    return np.asarray(mod(indices, wide(length)) if mode == "wrap" else clip(indices, wide(0), wide(length - 1)))


@planned(settings=1)
def _take(call: Call, axis: int, x: Array, indices: Array, out: Any) -> Any:
    axis = normalize_axis_index(axis, x.ndim)
    shape = *x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]
    if len(shape) > MAX_RANK:
        raise ValueError(f"the result would have {len(shape)} dimensions, and the limit is {MAX_RANK}")
    z = np.empty(shape, x.dtype) if out is None else check_out(out, shape, x.dtype)
    return call.execute("exec_take", x, indices, axis, z)


def take_along_axis(x: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Any:
    """The elements of each line of x along `axis` at that line's own indices, as `argsort` gives them.

    `indices` has as many dimensions as x, and broadcasts against it apart from the axis. With an axis of None,
    x is flattened. A negative index counts from the end, and one out of range is an IndexError.
    """
    values, positions = as_array(x), as_array(indices, "indices")
    if positions.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, not {positions.dtype}")
    if axis is None:
        values, axis = values.reshape(-1), 0
    return _take_along(integer("axis", axis), values, positions, None)


@planned(settings=1)
def _take_along(call: Call, axis: int, x: Array, indices: Array, _: None) -> Any:
    axis = normalize_axis_index(axis, x.ndim)
    # If the shapes do not fit together, the library says how.
    lengths = zip(x.shape, indices.shape, strict=False)
    shape = [n if dim == axis or n != 1 else own for dim, (own, n) in enumerate(lengths)]
    return call.execute("exec_take_along_axis", x, indices, axis, np.empty_like(indices, x.dtype, shape=shape))
