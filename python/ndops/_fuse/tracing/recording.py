"""The steps that one run of a function has taken so far, and the memory that they speak of."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._operands import Array, DType
from ..._operands.arrays import pointer
from .. import reads
from ..lowering import plan
from ..lowering.schedule import prune, schedule
from ..reads import Reading, Readings
from ..replay import run_traced
from ..steps import CONVERT, Buffer, Kind, Step, View, fresh_view, view_of
from .messages import unsupported

MAX_STEPS = 1_000_000
SMALL = 1024  # the most elements of a constant that is worked out while tracing
_MOST_COMPARED_BYTES = 1 << 16


class Origin(enum.IntEnum):
    """What the elements of an array depend on. A function may look at all but the last."""

    CONSTANT = 0
    CAPTURED = 1
    ARGUMENT = 2


class Storage:
    """The memory of an array and its views. An assignment to all of it gives it a new buffer."""

    __slots__ = ("buffer", "is_swapped", "origin", "outside", "recipe", "version", "whole")

    def __init__(self, view: View, origin: Origin) -> None:
        self.buffer, self.origin = view.buffer, origin
        self.whole: View | None = view.on(None)  # None if it has to keep its buffer
        self.outside: Buffer | None = None  # the caller's memory, where the content belongs in the end
        self.recipe: Any = None  # the elementwise op that made the content, if one did, and what from
        self.version = 0
        self.is_swapped = False  # whether the plain function has these elements in the other byte order


class _Bytes:
    def __init__(self, owner: Array, start: int, length: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "shape": (length,), "typestr": "|u1", "data": (start, False)}


def array_on(memory: Array, view: View) -> Array:
    """An array with a view's layout, over bytes that start at its lowest element."""
    if not view.size:
        return np.empty(view.shape, view.dtype)
    return np.ndarray(view.shape, view.dtype, memory, view.offset - view.bounds()[0], view.strides)


def blank(view: View) -> Array:
    """Zeros in a view's layout. They take no memory until they are written."""
    low, high = view.bounds()
    return array_on(np.zeros(high - low, np.uint8), view)


def _present(view: View) -> Array:
    low, high = view.bounds()
    start = (pointer(view.buffer.array).value or 0) + low
    array = array_on(np.asarray(_Bytes(view.buffer.array, start, high - low)), view)
    array.flags.writeable = False
    return array


class Recording:
    calls: Any  # the module numpy_calls, which stand-ins hand NumPy's functions to
    capture: Any  # makes the stand-ins for what comes from outside

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.readings = Readings(arguments)
        self.steps: list[Step] = []
        self.outside: list[Storage] = []
        self.written: dict[Buffer, None] = {}  # the buffers from outside that are assigned to
        self.volatile = ""  # why the plan serves this call alone, if it does
        self.open = True
        self.probing = False  # whether a function that asks for elements is to be made a step
        self.memo: dict[Any, Any] = {}  # for what loops would otherwise work out again
        self.constant_bytes = 0
        self._has_effects = False

    def close(self) -> None:
        """Stand-ins and this refer to each other, and must not keep the caller's arrays until the next collection."""
        self.open = False
        self.capture.close()
        self.readings.failures.clear()
        for storage in self.outside:
            storage.outside.array = None  # type: ignore[union-attr]
        for reading in self.readings.all:
            reading.value = reading.expected = None
        self.steps, self.outside, self.written, self.memo = [], [], {}, {}

    def add(self, step: Step) -> None:
        if not self.open:
            raise unsupported("a traced value from another call", "pass it as an argument")
        if len(self.steps) >= MAX_STEPS:
            raise ValueError(f"a fused function may have {MAX_STEPS} steps: fuse the body of its loop, or slice arrays")
        self._has_effects |= step.kind is Kind.EFFECT
        self.steps.append(step)

    def copy(self, source: View, target: View, assigns: bool = False) -> None:
        if target.size:
            self.add(Step(Kind.MAP, CONVERT, (source,), (target,), assigns=assigns))

    def scalar(self, value: Array) -> View:
        key = value.dtype, value.tobytes()
        if key not in self.memo:
            self.memo[key] = view_of(Buffer(value), value)
        view: View = self.memo[key]
        return view

    def take_in(self, reading: Reading, origin: Origin) -> Storage:
        """An array from outside."""
        reading.require(reads.ARRAY)
        view = view_of(Buffer(reading.value, reading.number), reading.value)
        storage = Storage(view, origin)
        storage.outside = view.buffer
        if not view.is_dense():
            storage.whole = None
        for other in self._sharing(storage):
            self._settle(other)
            other.whole = storage.whole = None
            if other.outside in self.written:
                storage.origin = Origin.ARGUMENT
        self.outside.append(storage)
        return storage

    def _sharing(self, storage: Storage) -> list[Storage]:
        def extent(one: Storage) -> tuple[int, int]:
            assert one.outside is not None
            if one not in self.memo:
                self.memo[one] = plan.extent(one.outside)
            return self.memo[one]

        return [
            other for other in self.outside if other is not storage and plan.arrays_meet(extent(other), extent(storage))
        ]

    def write(self, storage: Storage, layout: View, value: View, origin: Origin) -> None:
        """Assign a view that broadcasts to the layout."""
        if not layout.size or value == layout.on(storage.buffer):
            return
        storage.version += 1
        storage.recipe = None
        if storage.outside is not None:
            origin = Origin.ARGUMENT
            for other in self._sharing(storage) if storage.whole is None else ():
                other.version += 1
            if storage.outside not in self.written:
                self.written[storage.outside] = None
                self.readings.all[storage.outside.reading].check = reads.WRITEABLE_ARRAY  # type: ignore[index]
                for other in self._sharing(storage):
                    other.origin = origin
        if layout == storage.whole:
            storage.buffer, storage.origin = Buffer(), origin
            self.copy(value, layout.on(storage.buffer))
            return
        if storage.buffer.is_constant:
            assert storage.whole is not None
            constant, storage.buffer = storage.buffer, Buffer()
            self.copy(storage.whole.on(constant), storage.whole.on(storage.buffer))
        storage.origin = max(storage.origin, origin)
        self.copy(value, layout.on(storage.buffer), assigns=True)

    def _settle(self, storage: Storage) -> None:
        """Make the last buffer of an array from outside be that array. No step has read the array since it was left."""
        last, storage.buffer = storage.buffer, storage.outside
        if last is storage.outside:
            return

        def moved(views: tuple[View, ...]) -> tuple[View, ...]:
            return tuple([view.on(storage.outside) if view.buffer is last else view for view in views])

        for i in reversed(range(len(self.steps))):
            step = self.steps[i]
            writes = any(view.buffer is last for view in step.outputs)
            if writes or any(view.buffer is last for view in step.inputs):
                self.steps[i] = step._replace(
                    inputs=moved(step.inputs), outputs=moved(step.outputs), assigns=step.assigns or writes
                )
            if writes and not step.assigns:
                break

    def settle_all(self) -> None:
        for storage in self.outside:
            self._settle(storage)
            if storage.outside in self.written:
                for other in self._sharing(storage):
                    storage.buffer.shared = other.outside.shared = True  # type: ignore[union-attr]

    def is_at_hand(self, view: View) -> bool:
        return view.buffer.array is not None and view.buffer not in self.written

    def elements(self, view: View, steps: Sequence[Step] | None = None) -> Array:
        """What a view holds in the call that is being traced. The caller's arrays stay as they are."""
        if self.is_at_hand(view):
            return _present(view)
        if steps is None and self._has_effects:
            self.go_volatile("it looks at values after it has drawn random numbers")
        result = fresh_view(view.shape, view.dtype, view.order())
        last = [Step(Kind.MAP, CONVERT, (view,), (result,))] if view.size else []
        work = schedule([*(self.steps if steps is None else steps), *last], {result.buffer})
        values, originals = [reading.value for reading in self.readings.all], {}
        for buffer in self.written:
            originals[buffer.reading] = copy = blank(view_of(None, buffer.array))
            copy[...] = buffer.array
        packed = plan.pack(work, self.readings.all, [plan.Result(result)], None)
        array: Array = run_traced(packed, tuple(originals.get(i, value) for i, value in enumerate(values)))
        return array

    def look_at(self, view: View) -> Array:
        """The elements of a view that does not depend on the arguments. The plan then holds only while they stay."""
        array = self.elements(view)
        steps = [] if self.is_at_hand(view) else prune(self.steps, {view.buffer})
        for buffer in {view.buffer, *(v.buffer for step in steps for v in step.inputs)}:
            if buffer.reading is not None and buffer.array.nbytes > _MOST_COMPARED_BYTES:
                self.go_volatile("it looks at the elements of a large captured array")
            elif buffer.reading is not None:
                self.readings.guard(np.ndarray.tobytes, self.readings.all[buffer.reading])
        return array

    def go_volatile(self, reason: str) -> None:
        """From here on the function may do anything, so the effects that were put off happen now, in their order."""
        self.volatile = self.volatile or reason
        if not self._has_effects:
            return
        self._has_effects, put_off, self.steps = False, self.steps, []
        for step in put_off:
            if step.kind is not Kind.EFFECT:
                self.steps.append(step)
                continue
            arrays = step.op(*[self.elements(view, self.steps) for view in step.inputs])
            for array, out in zip(arrays, step.outputs, strict=True):
                self.copy(view_of(Buffer(array), array), out)


def native(dtype: DType) -> DType:
    return dtype if dtype.isnative else dtype.newbyteorder("=")
