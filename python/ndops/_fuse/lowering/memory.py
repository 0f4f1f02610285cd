"""Gives each buffer of a call a place, which a later one takes over once nothing reads the first."""

from __future__ import annotations

import bisect
from collections.abc import Collection, Sequence

from ..steps import Buffer, Kind, Step
from .program import Program

ALIGNMENT = 64


def is_call(item: Program | Step) -> bool:
    return isinstance(item, Step) and item.kind is not Kind.MATMUL


class Memory:
    """The buffers between steps lie in one arena. What a library call returns is an array of its own, in a slot."""

    def __init__(self, work: Sequence[Program | Step], results: Collection[Buffer]) -> None:
        self.offsets: dict[Buffer, int] = {}
        self.slots: dict[Buffer, int] = {}
        self.arena_bytes = self.slot_count = 0
        self._taken: list[tuple[int, int]] = []  # the start and the end of each place in use, in order

        last: dict[Buffer, int] = {}
        sizes: dict[Buffer, int] = {}
        for time, item in enumerate(work):
            for view in *item.inputs, *item.outputs:
                if view.buffer.array is None:
                    last[view.buffer] = time
                    sizes[view.buffer] = max(sizes.get(view.buffer, 0), view.bounds()[1])

        free_slots: list[int] = []
        for time, item in enumerate(work):
            for view in item.outputs if is_call(item) else ():
                self.slots[view.buffer] = free_slots.pop() if free_slots else self.slot_count
                self.slot_count = max(self.slot_count, self.slots[view.buffer] + 1)
            used = {
                v.buffer: None for v in (*item.inputs, *item.outputs) if v.buffer in last and v.buffer not in results
            }
            for buffer in used:
                if buffer not in self.slots and buffer not in self.offsets:
                    self.offsets[buffer] = self._take(sizes[buffer])
            for buffer in used:
                if last[buffer] == time and buffer in self.slots:
                    free_slots.append(self.slots[buffer])
                elif last[buffer] == time:
                    del self._taken[bisect.bisect_left(self._taken, (self.offsets[buffer], 0))]

    def _take(self, size: int) -> int:
        # The spare line keeps arrays of a power of two bytes out of each other's cache sets.
        size, start, place = -size % ALIGNMENT + size + ALIGNMENT, 0, len(self._taken)
        for i, (low, high) in enumerate(self._taken):
            if low - start >= size:
                place = i
                break
            start = high
        self._taken.insert(place, (start, start + size))
        self.arena_bytes = max(self.arena_bytes, start + size)
        return start
