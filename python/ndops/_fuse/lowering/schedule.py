"""Decides which values are stored, and gathers the steps into programs.

The steps are taken in order. An elementwise result that is cheap enough to compute where it is used is put off, as an
expression. It is stored after all if something is about to overwrite what it reads.
"""

from __future__ import annotations

import collections
import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..steps import CONVERT, Buffer, Kind, Step, View, fresh_view, may_overlap, same_elements, view_of
from . import expressions
from .expressions import Expression, Selection
from .program import Program, fits_a_program

# Storing an element and reading it back costs as much as so many additions.
_STORE_COST = 12
# The most buffers that may stay in use only for one value that is put off, such as a total that a loop adds to.
_MOST_KEPT = 2
# From so many elements on, it pays to copy the border of an array and not all of it.
_LARGE = 1 << 14

_COPY = Step(Kind.MAP, CONVERT, (), (), assigns=True)


def prune(steps: Sequence[Step], wanted: Collection[Buffer]) -> list[Step]:
    """The steps that the wanted buffers depend on."""
    live, kept = {*wanted}, []
    for step in reversed(steps):
        if step.kind is Kind.EFFECT or any([view.buffer in live for view in step.outputs]):
            live.update([view.buffer for view in step.inputs])
            kept.append(step)
    return kept[::-1]


def schedule(steps: Sequence[Step], wanted: Collection[Buffer]) -> list[Program | Step]:
    """Programs, products and calls that leave in the wanted buffers what the steps would."""
    work = _Scheduler(prune(steps, wanted), wanted).run()
    needed, kept = {*wanted}, []
    for item in reversed(work):
        if isinstance(item, Program):
            item.finish(needed)
            if not item.outputs:
                continue
        needed.update([view.buffer for view in item.inputs])
        kept.append(item)
    return kept[::-1]


def _border(whole: View, inner: View) -> list[View] | None:
    """The rest of a large dense array as a few slabs, if `inner` is a box that holds most of it."""
    if inner.size < _LARGE or 2 * inner.size < whole.size or inner.strides != whole.strides:
        return None
    if (picked := expressions.selection(whole, inner)) is None:
        return None
    slabs, shape, offset = [], [*whole.shape], 0
    for dim in whole.order():
        start, end = picked.start[dim], picked.start[dim] + inner.shape[dim]
        for first, count in (0, start), (end, whole.shape[dim] - end):
            if count:
                shape[dim] = count
                strides = tuple([stride if n > 1 else 0 for n, stride in zip(shape, whole.strides, strict=True)])
                slabs.append(
                    View(whole.buffer, offset + first * whole.strides[dim], tuple(shape), strides, whole.dtype)
                )
        shape[dim], offset = inner.shape[dim], offset + start * whole.strides[dim]
    return slabs


class _PutOff(NamedTuple):
    view: View
    value: Expression


class _Scheduler:
    def __init__(self, steps: list[Step], wanted: Collection[Buffer]) -> None:
        self._steps, self._now = steps, 0
        self._work: list[Program | Step] = []
        self._program: Program | None = None
        self._put_off: dict[Buffer, _PutOff] = {}
        self._watchers: dict[Buffer, list[Buffer]] = collections.defaultdict(list)  # the put-off values that read it
        self._wholes: dict[Buffer, View] = {}  # all of a dense buffer that is assigned to
        self._moved: dict[Buffer, Buffer] = {}  # where its content is now
        self._in_hand: frozenset[View] = frozenset()  # what the assignment under way loads
        self._selections: dict[tuple[object, ...], Selection | None] = {}

        self._last_read: dict[Buffer, float] = {}
        self._elements_read: dict[Buffer, float] = collections.defaultdict(int)
        self._assignments: dict[View, int] = collections.Counter()
        self._first_use: dict[Buffer, View | None] = {}  # the view, if that use is an assignment
        for time, step in enumerate(steps):
            in_memory = step.kind not in (Kind.MAP, Kind.REDUCE, Kind.ALONG)
            for view in {*step.inputs}:
                self._last_read[view.buffer] = time
                self._elements_read[view.buffer] += math.inf if in_memory else view.without_repeats().size
                self._first_use.setdefault(view.buffer, None)
            if step.assigns:
                self._assignments[step.outputs[0]] += 1
                self._first_use.setdefault(step.outputs[0].buffer, step.outputs[0])
        self._assigned = {view.buffer for view in self._assignments}
        self._wanted = wanted
        self._last_read |= dict.fromkeys(wanted, math.inf)

    def run(self) -> list[Program | Step]:
        for time, step in enumerate(self._steps):
            self._now = time
            if self._moved:
                step = step._replace(inputs=tuple(map(self._where_now, step.inputs)))
            if step.kind is Kind.MAP:
                self._map(step)
            elif step.kind in (Kind.REDUCE, Kind.ALONG):
                self._emit(step, self._operands(step), step.outputs[0])
            else:
                self._work.append(step)
                self._program = None
        for buffer, place in self._moved.items():
            if buffer in self._wanted:
                self._emit(_COPY, [expressions.load(self._wholes[buffer].on(place))], self._wholes[buffer])
        return self._work

    def _where_now(self, view: View) -> View:
        return view.on(self._moved[view.buffer]) if view.buffer in self._moved else view

    def _map(self, step: Step) -> None:
        (out,) = step.outputs
        value = expressions.apply(step.op, step.params, self._operands(step), out.dtype)
        if step.assigns:
            self._in_hand = value.loads
            self._assign(out, value)
            self._in_hand = frozenset()
        elif out.buffer in self._assigned:
            self._initialise(out, value)
        elif out.buffer in self._wanted or not self._is_cheap(out, value):
            self._emit(step, [value], out)
        else:
            self._put_off[out.buffer] = _PutOff(out, value)
            for buffer in {view.buffer for view in value.loads}:
                if buffer.reading is not None or buffer.array is None:
                    self._watchers[buffer].append(out.buffer)

    def _is_cheap(self, out: View, value: Expression) -> bool:
        """Whether to compute a value for each use costs less than to store it."""
        if len(value.loads) > _MOST_KEPT:
            kept = {view.buffer for view in value.loads if view.buffer.array is None}
            if sum([self._last_read.get(buffer, -1) <= self._now for buffer in kept]) > _MOST_KEPT:
                return False
        elements = self._elements_read[out.buffer]
        return elements != math.inf and elements * value.cost <= out.size * (value.cost + _STORE_COST)

    def _operands(self, step: Step) -> list[Expression]:
        while True:
            known: dict[View, Expression] = {}
            args = [known.get(view) or known.setdefault(view, self._read(view)) for view in step.inputs]
            if fits_a_program(args):
                return args
            longest = max(range(len(args)), key=lambda i: args[i].length)
            self._store(step.inputs[longest].buffer)

    def _read(self, view: View) -> Expression:
        if (put_off := self._put_off.get(view.buffer)) is None:
            return expressions.load(view)
        if view == put_off.view:
            return put_off.value
        if (picked := self._selection(put_off.view, view)) is None:
            self._store(view.buffer)
            return expressions.load(view)
        return expressions.select(put_off.value, picked, {})

    def _selection(self, whole: View, part: View) -> Selection | None:
        key = whole[1:], part[1:]
        if key not in self._selections:
            self._selections[key] = expressions.selection(whole, part)
        return self._selections[key]

    def _store(self, buffer: Buffer) -> None:
        view, value = self._put_off[buffer]
        self._emit(_COPY, [value], view)
        del self._put_off[buffer]

    def _readers(self, buffer: Buffer) -> Iterator[Buffer]:
        """The put-off values that read a buffer, and that a step is yet to use."""
        for watched in [b for b in self._watchers if b.shared] if buffer.shared else [buffer]:
            if readers := self._watchers.get(watched):
                readers[:] = [b for b in readers if b in self._put_off and self._last_read[b] >= self._now]
                yield from readers

    def _is_needed(self, buffer: Buffer) -> bool:
        return (
            self._last_read.get(buffer, -1) >= self._now
            or any(True for _ in self._readers(buffer))
            or any(view.buffer is buffer for view in self._in_hand)
        )

    def _emit(self, step: Step, args: Sequence[Expression], out: View) -> None:
        if self._program is None or not self._program.accepts(args, out, self._is_needed):
            self._program = Program()
            self._work.append(self._program)
        self._program.add(step, args, out)

    def _initialise(self, out: View, value: Expression) -> None:
        """Store the first content of an array, less what is assigned before anything has read it."""
        self._wholes[out.buffer] = out
        first = self._first_use[out.buffer]
        slabs = None if first is None else _border(out, first)
        for slab in [out] if slabs is None else slabs:
            picked = self._selection(out, slab)
            self._emit(_COPY, [expressions.select(value, picked, {}) if picked and slabs else value], slab)

    def _assign(self, target: View, value: Expression) -> None:
        out = self._where_now(target)
        spoiled = [
            reader
            for reader in dict.fromkeys(self._readers(out.buffer))
            if self._last_read[reader] > self._now
            and any(may_overlap(view, out) for view in self._put_off[reader].value.loads)
        ]
        reads_itself = any(may_overlap(view, out) and not same_elements(view, out) for view in value.loads)
        if (spoiled or reads_itself) and self._move(target, value):
            return
        for reader in spoiled:
            self._store(reader)
        if reads_itself and not (out.buffer.shared and all(view.buffer is not out.buffer for view in value.loads)):
            between = fresh_view(out.shape, out.dtype, out.order())
            self._last_read[between.buffer] = self._now
            self._emit(_COPY, [value], between)
            value = expressions.load(between)
            self._program = None
        self._emit(_COPY, [value], out)

    def _move(self, target: View, value: Expression) -> bool:
        """Write an array's inside to a new buffer, and copy its border there. A stencil then takes turns in two."""
        buffer = target.buffer
        if buffer.reading is not None and not buffer.shared and buffer not in self._wholes:
            if (whole := view_of(buffer, buffer.array)).is_dense():
                self._wholes[buffer] = whole
        # What is wanted has to be copied back in the end, which one move does not pay for.
        if buffer not in self._wholes or (buffer in self._wanted and self._assignments[target] < 2):
            return False
        if (slabs := _border(self._wholes[buffer], target)) is None:
            return False
        place = Buffer()
        self._last_read[place] = self._last_read.get(buffer, -1)
        self._emit(_COPY, [value], target.on(place))
        for slab in slabs:
            self._emit(_COPY, [expressions.load(self._where_now(slab))], slab.on(place))
        self._moved[buffer] = place
        return True
