"""Tensors along dimensions (TADs), and ND4J's ways of broadcasting over them."""

from __future__ import annotations

import ctypes
import math
import operator
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from .._binding import library
from .._dispatch.plans import int64s
from .._dispatch.reduce import Axis, axes_of, reduced_shape
from .._operands import Array
from .._operands.arrays import as_array, has_element_strides, pointer
from .._operands.dtypes import flags
from .._operands.foreign import view
from .._runtime.env import env

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["broadcast", "scalar_along", "shape_info", "tads"]


def shape_info(x: ArrayLike) -> Array:
    """The int64 array that describes x to the C ABI: rank, shape, strides in elements, dtype flags, and two hints."""
    a = view(x, "x")
    dtype = ctypes.c_int64(flags(a.dtype, "x"))
    if not has_element_strides(a):
        raise ValueError("x is big-endian, unaligned or packed, which shape-info cannot describe: pass a native copy")
    info, strides = np.empty(2 * a.ndim + 4, np.int64), [stride // a.itemsize for stride in a.strides]
    library.check(library.handle.ndops_shape_info(a.ndim, int64s(a.shape), int64s(strides), dtype, pointer(info)))
    return info


class _TADs(Sequence[Any]):
    def __init__(self, x: Array, axes: tuple[int, ...]) -> None:
        self._moved = np.moveaxis(x, axes, range(x.ndim - len(axes), x.ndim))
        self._across = self._moved.shape[: x.ndim - len(axes)]

    def __len__(self) -> int:
        return math.prod(self._across)

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> list[Array]: ...
    def __getitem__(self, index: int | slice) -> Array | list[Array]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"TAD {index} is out of range: there are {len(self)}")
        place: Any = (*np.unravel_index(index % len(self), self._across), ...)
        tad: Array = self._moved[place]
        return tad


def tads(x: ArrayLike, dims: Axis) -> Sequence[Array]:
    """The views of x in which `dims` vary and the other indices are fixed, in C order over those others."""
    a = view(x, "x")
    return _TADs(a, axes_of(dims, a.ndim))


def _heeding_threshold(x: Array, axes: tuple[int, ...]) -> AbstractContextManager[None]:
    """Limits the workers as exec_broadcast does, for a plain op, which knows nothing of TADs."""
    count, threshold = math.prod(reduced_shape(x.shape, axes, False)), env.tad_threshold
    if threshold == 1 or count == 1 or library.local.threads:
        return nullcontext()
    if count // threshold >= min(env.max_threads, env.max_master_threads):
        return nullcontext()
    return library.threads(max(1, min(count // threshold, x.size // env.elementwise_threshold)))


def broadcast(op: Callable[..., Any], x: ArrayLike, y: ArrayLike, dims: Axis, **options: Any) -> Any:
    """A binary op between each TAD of x along `dims` and y, which has the shape of one TAD.

    `options` go to the op: `out`, or its parameters.
    """
    first, second = as_array(x), as_array(y, "y")
    axes = axes_of(dims, first.ndim)
    others = tuple(dim for dim in range(first.ndim) if dim not in axes)
    each, spread = (reduced_shape(first.shape, others, keepdims) for keepdims in (False, True))
    if second.shape not in (each, spread):
        raise ValueError(f"y has shape {second.shape}, but a TAD of x along {axes} has shape {each}")
    with _heeding_threshold(first, axes):
        return op(first, second.reshape(spread), **options)


def scalar_along(op: Callable[..., Any], x: ArrayLike, scalars: ArrayLike, dims: Axis, **options: Any) -> Any:
    """A binary op between each TAD of x along `dims` and its own scalar.

    `scalars` has the shape of the other dimensions, or is a vector. `options` go to the op.
    """
    first, second = as_array(x), as_array(scalars, "scalars")
    axes = axes_of(dims, first.ndim)
    across, spread = (reduced_shape(first.shape, axes, keepdims) for keepdims in (False, True))
    if second.shape not in (across, spread, (math.prod(across),)):
        raise ValueError(f"scalars has shape {second.shape}, but the TADs of x along {axes} make the shape {across}")
    with _heeding_threshold(first, axes):
        return op(first, second.reshape(spread), **options)
