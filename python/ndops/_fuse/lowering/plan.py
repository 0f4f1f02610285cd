"""Packs scheduled work as the plan that capi/python_fuse.c follows. It holds no address in the library."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._operands.arrays import pointer
from ..._operands.dtypes import flags
from ..._runtime import buffers
from .. import reads
from ..reads import Reading
from ..steps import Buffer, Step, View, view_of
from .memory import ALIGNMENT, Memory, is_call
from .program import Program

Plan: TypeAlias = tuple[bytes, tuple[Any, ...]]
"""The words, and the objects that they name or point to."""

# As in capi/python_fuse.c.
_ABSENT, _ARENA = 2**31 - 1, 2**31 - 2
_PROGRAM, _MATMUL, _CALL = range(3)

_PROGRAM_HEAD = struct.Struct("I3iPP")  # ndops_program
_EMPTY = 8  # in the flags word of shape-info
_CONTENT = bytes.__basicsize__ - 1  # where that of a bytes object starts
_COUNTED_BYTES = 1 << 20  # a smaller arena is not worth the time that the ledger takes


class Result(NamedTuple):
    """All of a buffer, which is the call's own or an array from outside."""

    view: View
    is_scalar: bool = False


def extent(buffer: Buffer) -> tuple[int, int]:
    """The addresses between which an array from outside lies, in the call that is being traced."""
    low, high = view_of(buffer, buffer.array).bounds()
    start = pointer(buffer.array).value or 0
    return start + low, start + high


def arrays_meet(a: tuple[int, int], b: tuple[int, int]) -> bool:
    return a[0] < b[1] and b[0] < a[1]


class Packer:
    """Keeps alive what it has packed, and packs equal things once."""

    def __init__(self) -> None:
        self.held: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._addresses: dict[Any, int] = {}

    def number(self, value: Any) -> int:
        if type(value) is not Reading:
            if id(value) not in self._numbers:
                self._numbers[id(value)] = ~len(self.held)
                self.held.append(value)
            return self._numbers[id(value)]
        return value.number

    def content(self, data: bytes) -> int:
        if data not in self._addresses:
            self.held.append(data)
            self._addresses[data] = id(data) + _CONTENT
        return self._addresses[data]

    def words(self, words: Sequence[int]) -> int:
        return self.content(struct.pack(f"{len(words)}q", *words))

    def layout(self, view: View) -> int:
        """With the strides that NumPy gives dimensions of length 1 in a new array."""
        self.number(view.dtype)
        strides, inner = [*view.strides], view.dtype.itemsize
        for dim in reversed(range(len(strides))):
            if view.shape[dim] < 2:
                strides[dim] = inner
            inner = strides[dim] * max(view.shape[dim], 1)
        return self.words([id(view.dtype), len(strides), *view.shape, *strides])

    def shape_info(self, view: View) -> int:
        if (key := view[2:]) not in self._addresses:
            strides = [stride // view.dtype.itemsize for stride in view.strides]
            word = flags(view.dtype) + (0 if view.size else _EMPTY)
            self._addresses[key] = self.words([len(strides), *view.shape, *strides, word, 0, 99])
        return self._addresses[key]

    def program(self, program: Program) -> int:
        if (key := (Program, program.text())) not in self._addresses:
            steps, outputs = program.packed()
            counts = len(program.inputs), len(key[1][1]), len(program.outputs)
            head = _PROGRAM_HEAD.pack(_PROGRAM_HEAD.size, *counts, self.content(steps), self.content(outputs))
            self._addresses[key] = self.content(head)
        return self._addresses[key]

    def reading(self, reading: Reading) -> list[int]:
        if reading.function is None:
            source = [_ABSENT, *reading.arguments]
        else:
            source = [*map(self.number, (reading.function, *reading.arguments))]
        if reading.check >= reads.ARRAY:
            expected = self.layout(view_of(None, reading.value))
        else:
            expected = self.number(reading.expected)
        size = np.asarray(reading.value).nbytes if reading.check == reads.BITS else 0
        return [*source, *[_ABSENT] * (4 - len(source)), reading.check, expected, size]

    def overlaps(self, outside: Sequence[Buffer], written: Collection[Buffer]) -> list[int]:
        """What an assignment means depends on which other arrays share the memory."""
        ordered = sorted(outside, key=lambda buffer: buffer not in written) if written else []
        extents = [*map(extent, ordered)]
        met = bytes(arrays_meet(extents[i], other) for i in range(len(written)) for other in extents[i + 1 :])
        words = [word for b in ordered for word in (b.reading, *view_of(b, b.array).bounds())]
        return [len(written), len(ordered), self.words(words), self.content(met)]  # type: ignore[arg-type]


def _allocator(nbytes: int) -> Callable[[], Any]:
    return functools.partial(np.empty if nbytes < _COUNTED_BYTES else buffers.empty, nbytes + ALIGNMENT, np.uint8)


def pack(
    work: Sequence[Program | Step],
    readings: Sequence[Reading],
    results: Sequence[Result],
    assemble: Callable[[tuple[Any, ...]], Any] | None,
    outside: Sequence[Buffer] = (),
    written: Collection[Buffer] = (),
) -> Plan:
    """`written` are those of the arrays from `outside` that the function assigns to."""
    packer, memory = Packer(), Memory(work, {result.view.buffer for result in results})
    arena = len(readings)
    values = {buffer: arena + 1 + slot for buffer, slot in memory.slots.items()}
    count, result_words = arena + 1 + memory.slot_count, list[int]()
    for view, is_scalar in results:
        if view.buffer.reading is not None:
            result_words += view.buffer.reading, 0, False
        elif view.buffer in values:
            result_words += values[view.buffer], 0, is_scalar
        else:
            values[view.buffer], count = count, count + 1
            result_words += values[view.buffer], packer.layout(view), is_scalar

    def operand(view: View) -> tuple[int, int]:
        buffer = view.buffer
        if buffer.reading is not None:
            return buffer.reading, view.offset
        if buffer.array is not None:
            packer.number(buffer.array)
            return _ABSENT, (pointer(buffer.array).value or 0) + view.offset
        return (values[buffer], view.offset) if buffer in values else (_ARENA, memory.offsets[buffer] + view.offset)

    step_words: list[int] = []
    for item in work:
        operands = [*item.inputs]
        if isinstance(item, Step) and is_call(item):
            head = _CALL, packer.number(item.op)
            tables = [*map(packer.layout, item.inputs)], [values[view.buffer] for view in item.outputs]
        else:
            head = (_PROGRAM, packer.program(item)) if isinstance(item, Program) else (_MATMUL, 0)
            tables = [*map(packer.shape_info, item.inputs)], [*map(packer.shape_info, item.outputs)]
            operands += item.outputs
        step_words += *head, 0, len(item.inputs), len(item.outputs), *map(packer.words, tables)
        for view in operands:
            step_words += operand(view)

    words = [sum(reading.function is None for reading in readings), len(readings), count]
    words.append(packer.words([word for reading in readings for word in packer.reading(reading)]))
    words += packer.overlaps(outside, written)
    words += packer.number(_allocator(memory.arena_bytes)) if memory.arena_bytes else _ABSENT, arena
    words += len(results), packer.words(result_words), _ABSENT if assemble is None else packer.number(assemble)
    words += len(work), packer.words(step_words)  # C writes each step's ticket there
    return struct.pack(f"{len(words)}q", *words), tuple(packer.held)
