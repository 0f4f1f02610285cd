"""A generator's place in its stream: seeds, state, skipping, spawning and chunks, and the call that draws."""

from __future__ import annotations

import ctypes
import math
import operator
import os
import struct
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .._binding import library
from .._dispatch.plans import Call, Data, planned
from .._operands import Array
from .._operands.arrays import check_out
from .._operands.numbers import NUMBER_BYTES

S = TypeVar("S", bound="Stream")

POSITIONS = 2**64

Box: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]  # a chunk's whole shape, and its start


class _State(ctypes.Structure):
    """`ndops_random_state`. The library moves it atomically, so threads need no lock."""

    _fields_ = [
        ("size", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32),
        ("key", ctypes.c_uint64),
        ("position", ctypes.c_uint64),
    ]

    def __init__(self, key: int = 0, position: int = 0) -> None:
        super().__init__(ctypes.sizeof(_State), 0, key, position)

    def take(self, count: int) -> _State:
        first = _State()
        advance = library.handle.ndops_random_advance
        library.check(advance(ctypes.byref(self), ctypes.c_uint64(count), ctypes.byref(first)))
        return first


def _unsigned(value: Any, name: str) -> int:
    whole = operator.index(value)
    if not 0 <= whole < POSITIONS:
        raise ValueError(f"{name} must be from 0 to 2**64 - 1, not {whole}")
    return whole


def _key(seed: Any) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(8), "little")
    if isinstance(seed, int | np.integer) and int(seed) < POSITIONS:
        if seed < 0:
            raise ValueError(f"seed must not be negative, and is {seed}")
        return int(seed)
    if isinstance(seed, np.random.BitGenerator):
        seed = np.random.Generator(seed)
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        return int.from_bytes(seed.bytes(8), "little")
    if not isinstance(seed, np.random.SeedSequence):
        seed = np.random.SeedSequence(seed)
    return int(seed.generate_state(1, np.uint64)[0])


def as_shape(size: Any) -> tuple[int, ...]:
    try:
        return (operator.index(size),)
    except TypeError:
        return tuple(map(operator.index, size))


class Stream:
    """What a `Generator` has beside its distributions."""

    __slots__ = ("_box", "_children", "_state", "_words")

    def __init__(self, seed: Any = None) -> None:
        self._state = _State(_key(seed))
        self._words = np.frombuffer(memoryview(self._state), np.uint64)  # the same memory, as an operand
        self._children = _State()  # its position counts them
        self._box: Box | None = None

    def _at(self, key: int, position: int) -> Any:
        """A new generator."""
        raise NotImplementedError

    @property
    def state(self) -> dict[str, int]:
        """The key, the next position and the number of children, as plain data. It can be assigned."""
        return {"key": self._state.key, "position": self._state.position, "spawned": self._children.position}

    @state.setter
    def state(self, state: dict[str, int]) -> None:
        values = [_unsigned(state[name], name) for name in ("key", "position", "spawned")]
        self._state.key, self._state.position, self._children.position = values

    def __reduce__(self) -> Any:
        return type(self), (0,), (self.state, self._box)

    def __setstate__(self, saved: Any) -> None:
        self.state, self._box = saved

    def __repr__(self) -> str:
        return f"<ndops.random.Generator with key {self._state.key} at position {self._state.position}>"

    def advance(self: S, n: int) -> S:
        """Skip the positions of `n` elements, at once. Returns this generator."""
        self._state.take(_unsigned(n, "n"))
        return self

    def reserve(self: S, n: int) -> S:
        """Skip the positions of `n` elements, and return a new generator that draws them."""
        first = self._state.take(_unsigned(n, "n"))
        reserved = self._at(first.key, first.position)
        reserved._box = self._box
        return reserved

    def spawn(self: S, n_children: int) -> list[S]:
        """New generators with independent streams. A later call gives further ones, and this stream stays as it is."""
        children = [self] * _unsigned(n_children, "n_children")
        first, child = self._children.take(len(children)).position, _State()
        for i in range(len(children)):
            index = ctypes.c_uint64(first + i)
            library.check(library.handle.ndops_random_child(ctypes.byref(self._state), index, ctypes.byref(child)))
            children[i] = self._at(child.key, 0)
        return children

    def chunk(self: S, shape: int | Sequence[int], start: int | Sequence[int]) -> S:
        """A generator for a part of the array of `shape` that this one would draw next. Neither of them advances.

        Its draws are the elements from index `start` on, as far as their size reaches:

        >>> g.chunk((1000, 1000), (200, 500)).random((100, 100))  # g.random((1000, 1000))[200:300, 500:600]
        """
        shape, start = as_shape(shape), as_shape(start)
        if self._box is not None:
            raise ValueError("this generator is a chunk already")
        if len(shape) != len(start) or not all(0 <= i <= n for i, n in zip(start, shape, strict=True)):
            raise ValueError(f"start {start} is not an index into shape {shape}")
        if math.prod(shape) > POSITIONS:
            raise ValueError(f"shape {shape} has more elements than a stream has positions")
        part = self._at(self._state.key, self._state.position)
        part._box = shape, start
        return part

    def _sample(
        self,
        op: int,
        arguments: Sequence[Any],
        size: Any,
        dtype: Any,
        out: Any,
        default: Any = np.float64,
        params: bytes = b"",
    ) -> Any:
        """Draw into `out`, or else into a new array of `size`, or else of the arguments' shape.

        An argument is an array from `as_array`, a float, or an int of 64 bits. A third one comes in `params`.
        """
        return _draw(op, params, size, dtype, default, self._box, self._words, *arguments, out)


@planned(settings=6)
def _draw(
    call: Call, op: int, params: bytes, size: Any, dtype: Any, default: Any, box: Box | None, state: Array, *rest: Any
) -> Any:
    arguments, out = [*map(np.asarray, rest[:-1])], rest[-1]
    if out is not None:
        z = check_out(out, None if size is None else as_shape(size), None if dtype is None else np.dtype(dtype))
    else:
        shape = np.broadcast_shapes(*(a.shape for a in arguments)) if size is None else size
        z = np.empty(shape, default if dtype is None else dtype)
        if size is not None and not z.ndim:
            return _draw(*call.settings, state, *rest[:-1], z)  # size=() gives an array, and not a scalar
    tail = *arguments, *(0, 0) * (2 - len(arguments)), z, params, len(params) // NUMBER_BYTES
    if box is None:
        return call.execute("exec_random", op, Data(state), *tail)
    return call.execute("exec_random_at", op, *_place(state, *box, z.shape), *tail)


def _place(state: Array, whole: tuple[int, ...], start: tuple[int, ...], size: tuple[int, ...]) -> tuple[Data, bytes]:
    """The state at a chunk's first element, and the strides of its positions."""
    if len(size) != len(whole) or any(i + k > n for i, k, n in zip(start, size, whole, strict=True)):
        raise ValueError(f"a chunk of shape {size} at {start} does not fit in shape {whole}")
    strides = [math.prod(whole[axis + 1 :]) % POSITIONS for axis in range(len(whole))]
    origin = state.copy()
    origin[-1] = (int(origin[-1]) + sum(map(operator.mul, start, strides))) % POSITIONS
    return Data(origin), struct.pack(f"{len(strides)}Q", *strides)
