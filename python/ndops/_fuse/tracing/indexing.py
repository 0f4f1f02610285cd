"""The layouts of NumPy's views."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..steps import Shape, View, dense_strides


def is_basic(parts: Sequence[Any]) -> bool:
    return all([type(part) is slice or type(part) is int or part is None or part is ... for part in parts])


def indexed(view: View, parts: Sequence[Any]) -> View:
    rank, used, ellipses = len(view.shape), 0, 0
    for part in parts:
        ellipses += part is ...
        used += part is not None and part is not ...
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if used > rank:
        raise IndexError(f"too many indices for array: array is {rank}-dimensional, but {used} were indexed")
    offset, dim = view.offset, 0
    shape: list[int] = []
    strides: list[int] = []
    for part in parts if ellipses else (*parts, ...):
        if part is None:
            shape.append(1)
            strides.append(0)
        elif part is ...:
            shape += view.shape[dim : dim + rank - used]
            strides += view.strides[dim : dim + rank - used]
            dim += rank - used
        else:
            length, stride = view.shape[dim], view.strides[dim]
            if type(part) is slice:
                picked = range(length)[part]
                shape.append(len(picked))
                strides.append(stride * picked.step if len(picked) > 1 else 0)
                offset += stride * picked.start if picked else 0
            elif -length <= part < length:
                offset += stride * (part % length)
            else:
                raise IndexError(f"index {part} is out of bounds for axis {dim} with size {length}")
            dim += 1
    return View(view.buffer, offset, tuple(shape), tuple(strides), view.dtype)


def transposed(view: View, axes: Sequence[int]) -> View:
    return view._replace(shape=tuple([view.shape[dim] for dim in axes]), strides=tuple([view.strides[d] for d in axes]))


def resolved_shape(old: Shape, new: Any) -> Shape:
    """NumPy's reading of the argument of reshape, from an array that takes no memory."""
    return np.empty(old, np.dtype([])).reshape(new).shape


def reshaped(view: View, shape: Shape) -> View | None:
    """The same elements in C order under another shape, or None if no strides give that."""
    if not view.size:
        return view._replace(shape=shape, strides=dense_strides(shape, view.dtype.itemsize))
    runs: list[list[int]] = []  # the length and the stride of each set of dimensions that step as one
    for length, stride in zip(view.shape, view.strides, strict=True):
        if length > 1 and runs and runs[-1][1] == length * stride:
            runs[-1] = [runs[-1][0] * length, stride]
        elif length > 1:
            runs.append([length, stride])
    strides = []
    for length in reversed(shape):
        if length == 1:
            strides.append(0)
            continue
        left, stride = runs.pop()
        if left % length:
            return None
        strides.append(stride)
        if left > length:
            runs.append([left // length, stride * length])
    assert math.prod(shape) == view.size
    return view._replace(shape=shape, strides=tuple(strides[::-1]))


def is_contiguous(view: View, order: str) -> bool:
    dims = range(len(view.shape))
    return not view.size or view.strides == dense_strides(
        view.shape, view.dtype.itemsize, dims[:: 1 - 2 * (order == "F")]
    )


def dimension_order(view: View, order: Any) -> Sequence[int]:
    """The dimensions from the outermost, for one of NumPy's letters."""
    letter, dims = str(order).upper(), range(len(view.shape))
    if letter not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    if letter == "K" and not is_contiguous(view, "C"):
        return sorted(dims, key=lambda dim: -abs(view.strides[dim]))
    is_fortran = letter == "F" or (letter == "A" and is_contiguous(view, "F") and not is_contiguous(view, "C"))
    return dims[::-1] if is_fortran else dims
