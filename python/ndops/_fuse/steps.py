"""What tracing hands to lowering: a list of steps, each of which reads and writes views of buffers."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from .._binding.generated_ops import OPS
from .._operands import Array, DType

Shape: TypeAlias = tuple[int, ...]

CONVERT = OPS["astype"].number  # also the op of a plain copy


class Buffer:
    """A stretch of memory. One that is neither a constant nor an array from outside belongs to a single call."""

    __slots__ = ("array", "reading", "shared")

    def __init__(self, array: Any = None, reading: int | None = None) -> None:
        self.array = array  # a constant, or what the traced call has read
        self.reading = reading  # the number under which each call reads the array anew
        self.shared = False  # whether it overlaps another array from outside, and one of the two is written

    @property
    def is_constant(self) -> bool:
        return self.reading is None and self.array is not None


class View(NamedTuple):
    """Elements of a buffer. The offset and the strides are in bytes, and a dimension of length 1 has stride 0."""

    buffer: Any
    offset: int
    shape: Shape
    strides: Shape
    dtype: DType

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def on(self, buffer: Any) -> View:
        return tuple.__new__(View, (buffer, *self[1:]))  # twice as quick as View(...)

    def bounds(self) -> tuple[int, int]:
        """The offsets of the first byte, and of the one after the last."""
        if 0 in self.shape:
            return 0, 0
        low, high = self.offset, self.offset + self.dtype.itemsize
        for n, stride in zip(self.shape, self.strides, strict=True):
            if stride < 0:
                low += (n - 1) * stride
            else:
                high += (n - 1) * stride
        return low, high

    def order(self) -> list[int]:
        """The dimensions, from the outermost in memory to the innermost."""
        return order_like(len(self.shape), [self])

    def is_dense(self) -> bool:
        """Whether the elements lie from offset 0 without a gap, in some order of the dimensions."""
        return not self.offset and self.strides == dense_strides(self.shape, self.dtype.itemsize, self.order())

    def without_repeats(self) -> View:
        """The smallest view that broadcasts to this one."""
        if 0 not in self.strides:
            return self
        shape = tuple([n if stride else min(n, 1) for n, stride in zip(self.shape, self.strides, strict=True)])
        return View(self.buffer, self.offset, shape, self.strides, self.dtype)

    def broadcast_to(self, shape: Shape) -> View:
        """The caller knows that it can be. Leading dimensions of length 1 may go."""
        strides = ((0,) * len(shape) + self.strides)[len(self.strides) :]
        return View(self.buffer, self.offset, shape, strides, self.dtype)


class Kind(enum.Enum):
    MAP = enum.auto()  # an elementwise op
    REDUCE = enum.auto()
    ALONG = enum.auto()  # a transform along axes
    MATMUL = enum.auto()
    CALL = enum.auto()  # of a Python function, from arrays to a tuple of new arrays
    EFFECT = enum.auto()  # a CALL that draws random numbers or may raise, and so runs even if nothing needs its results


class Step(NamedTuple):
    """One thing that NumPy would do. Only a copy writes into a buffer that exists; any other step makes its buffers."""

    kind: Kind
    op: Any  # a number, or the function to call
    inputs: tuple[View, ...]
    outputs: tuple[View, ...]
    params: bytes = b""
    axes: tuple[int, ...] = ()  # counted from the end, so that they are negative
    assigns: bool = False  # whether this is such a copy


def view_of(buffer: Any, array: Array) -> View:
    strides = tuple([stride if n > 1 else 0 for n, stride in zip(array.shape, array.strides, strict=True)])
    return View(buffer, 0, array.shape, strides, array.dtype)


def dense_strides(shape: Shape, itemsize: int, order: Sequence[int] | None = None) -> Shape:
    strides = [0] * len(shape)
    for dim in reversed(range(len(shape)) if order is None else order):
        if shape[dim] > 1:
            strides[dim] = itemsize
            itemsize *= shape[dim]
    return tuple(strides)


def fresh_view(shape: Shape, dtype: DType, order: Sequence[int] | None = None) -> View:
    return View(Buffer(), 0, shape, dense_strides(shape, dtype.itemsize, order), dtype)


def order_like(rank: int, models: Sequence[View]) -> list[int]:
    """The order of dimensions that a ufunc gives its result: that of its inputs, and C's where they disagree."""
    strides = [(0,) * (rank - len(model.strides)) + model.strides for model in models]
    order: list[int] = []  # from the innermost
    for dim in reversed(range(rank)):
        place = len(order)
        for earlier in reversed(range(place)):
            other = order[earlier]
            is_inner = [abs(s[dim]) < abs(s[other]) for s in strides if s[dim] and s[other]]
            if not all(is_inner):
                break
            if is_inner:
                place = earlier
        order.insert(place, dim)
    return order[::-1]


def broadcast_shapes(shapes: Sequence[Shape]) -> Shape:
    """NumPy's function of that name takes microseconds. This one leaves the checking to it."""
    whole = shapes[0]
    for shape in shapes:
        if shape and shape != whole:
            rank = max(len(shape), len(whole))
            padded = [(1,) * (rank - len(s)) + s for s in (whole, shape)]
            whole = tuple([m if n == 1 else n for n, m in zip(*padded, strict=True)])
    return whole


def _bounds_meet(a: View, b: View) -> bool:
    if a.buffer is not b.buffer:
        return bool(a.buffer.shared and b.buffer.shared)
    (a_low, a_high), (b_low, b_high) = a.bounds(), b.bounds()
    return a_low < b_high and b_low < a_high


def may_overlap(a: View, b: View) -> bool:
    """It tells apart views that interleave, such as two columns."""
    if not _bounds_meet(a, b):
        return False
    period = math.gcd(*a.strides, *b.strides)
    # The library looks no further than the strides themselves, and must agree that two outputs lie apart.
    is_periodic = period and a.buffer is b.buffer and all(period in map(abs, v.strides) for v in (a, b))
    return not (is_periodic and a.dtype.itemsize <= (b.offset - a.offset) % period <= period - b.dtype.itemsize)


def same_elements(a: View, b: View) -> bool:
    """Whether two views, broadcast together, give each index the same element."""
    if a.buffer is not b.buffer or a.offset != b.offset or a.dtype != b.dtype:
        return False
    if len(a.shape) > len(b.shape):
        a, b = b, a
    extra = len(b.shape) - len(a.shape)
    return b.shape == (1,) * extra + a.shape and b.strides[extra:] == a.strides
