"""Builds one program for `exec_fused`, which reads all its inputs before it writes any output."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._binding.generated_ops import OPS
from ..._operands.dtypes import flags
from ..._operands.numbers import NUMBER_BYTES
from ..steps import Buffer, Kind, Shape, Step, View, broadcast_shapes, may_overlap, same_elements
from .expressions import Expression

# Those of ndops_fuse.h, less what giving each output its shape may add.
_MAX_OUTPUTS, _MAX_STEPS, _MAX_INPUTS, _MAX_ARRAYS = 16, 256 - 20, 128 - 20, 32 - 2
# What a value has computed before a reduction is computed again after it, unless a new program starts.
_MAX_ROUNDS = 3

_STEP = struct.Struct(f"2i3iI2i{3 * NUMBER_BYTES}sq")  # ndops_step
_SECOND = OPS["copyto"].number  # gives its second input, broadcast against the first
_NOTHING = View(Buffer(np.zeros((), bool)), 0, (), (), np.dtype(bool))


def fits_a_program(args: Sequence[Expression]) -> bool:
    """Whether one step of these does, with its output. Sums count twice what they share, which is on the safe side."""
    if (
        sum([len(arg.loads) for arg in args]) < _MAX_ARRAYS // 2
        and sum([arg.length for arg in args]) < _MAX_ARRAYS // 2
    ):
        return True
    return (
        sum(arg.length for arg in args) < _MAX_STEPS // 2
        and len(frozenset().union(*[arg.loads for arg in args])) < _MAX_INPUTS - len(args)
        and len(frozenset().union(*[arg.arrays for arg in args])) < _MAX_ARRAYS - len(args) - 1
    )


class Value(NamedTuple):
    number: int  # input i is ~i, and step i is i
    shape: Shape
    rounds: int  # the reductions that come before it, one after another


class _Written:
    """A view that the program gives a value. It becomes an output only if something reads it later."""

    def __init__(self, view: View, value: Value | None, reduction: tuple[Step, list[Value]] | None = None) -> None:
        self.view, self.value, self.reduction = view, value, reduction
        self.rounds = value.rounds if value else 1 + max(arg.rounds for arg in reduction[1])  # type: ignore[index]
        self.kept = view  # a reduction's result, with dimensions of length 1 for its axes
        if reduction:
            shape, strides = [*view.shape], [*view.strides]
            if len(shape) < (rank := max(len(arg.shape) for arg in reduction[0].inputs)):
                for axis in reduction[0].axes:
                    shape.insert(rank + axis, 1)
                    strides.insert(rank + axis, 0)
            self.kept = view._replace(shape=tuple(shape), strides=tuple(strides))

    def gives(self, view: View) -> bool:
        return same_elements(self.view, view) or same_elements(self.kept, view)


class Program:
    """Takes steps for as long as running them all at once means the same as running them in turn."""

    def __init__(self) -> None:
        self.inputs: list[View] = []
        self.outputs: list[View] = []
        self._results: list[int] = []
        self._steps: list[tuple[Any, ...]] = []
        self._values: dict[Any, Value] = {}  # of each input and step, so that none is there twice
        self._loaded: dict[Buffer, list[View]] = {}
        self._written: dict[Buffer, list[_Written]] = {}
        self._arrays: set[Any] = set()
        self._targets: list[View] = []  # the written views that may still have to be outputs
        self._updates: Shape | None = None  # the shape of what it changes in place

    @staticmethod
    def _near(table: dict[Buffer, list[Any]], buffer: Buffer) -> Sequence[Any]:
        if buffer.shared:
            return [item for other, items in table.items() if other.shared for item in items]
        return table.get(buffer, ())

    def accepts(self, args: Sequence[Expression], out: View, is_needed: Callable[[Buffer], bool]) -> bool:
        """`is_needed` says whether any later step reads a buffer."""
        loads: frozenset[View] = frozenset().union(*[arg.loads for arg in args])
        arrays: set[Any] = set().union(*[arg.arrays for arg in args], [a for a in args if a.view is None][1:])
        read = []
        for view in loads:
            sources = [w for w in self._near(self._written, view.buffer) if may_overlap(w.view, view)]
            if not sources:
                read.append(view)
            elif len(sources) > 1 or not sources[0].gives(view) or sources[0].rounds >= _MAX_ROUNDS:
                return False
        for w in self._near(self._written, out.buffer):
            if w.view != out and may_overlap(w.view, out):
                return False
        # Where one pass writes what another reads, the library would copy that first.
        for view in *self._near(self._loaded, out.buffer), *(read if out.buffer.shared else ()):
            if may_overlap(view, out) and not (same_elements(view, out) and self._updates in (None, out.shape)):
                return False
        if len(self._targets) > 4:
            self._targets = [view for view in self._targets if is_needed(view.buffer)]
        return (
            len(self._targets) < _MAX_OUTPUTS
            and len(self._arrays) + len(arrays.intersection(read) - self._arrays) + len(arrays - loads)
            < _MAX_ARRAYS - len(self._targets) - len(args)
            and len(self.inputs) + len(read) + len(args) <= _MAX_INPUTS
            and len(self._steps) + sum([arg.length for arg in args]) + 2 * len(self._written) < _MAX_STEPS - len(args)
        )

    def add(self, step: Step, args: Sequence[Expression], out: View) -> None:
        """Write an expression to `out` or, if the step is not elementwise, its op of some expressions."""
        done: dict[Expression, Value] = {}
        values = [self._value(arg, done) for arg in args]
        if step.kind is Kind.MAP:
            written = _Written(out, values[0])
            if any(may_overlap(view, out) for view in self._loaded.get(out.buffer, ())):
                self._updates = out.shape
        else:
            whole = broadcast_shapes([view.shape for view in step.inputs])
            if math.prod(broadcast_shapes([value.shape for value in values])) != math.prod(whole) or 0 in whole:
                values[0] = self._stretched(values[0], whole)
            self._arrays.add(out)
            if step.kind is Kind.ALONG:
                shape, axes = self._extent(step, values)
                value = self._step(step.op, values, step.params, out.dtype, shape, axes)
                written = _Written(out, value._replace(rounds=value.rounds + 1))
            else:
                written = _Written(out, None, (step, values))
        others = [w for w in self._written.get(out.buffer, ()) if w.view != out]
        self._written[out.buffer] = [*others, written]
        self._targets = [*(view for view in self._targets if view != out), out]

    def _value(self, e: Expression, done: dict[Expression, Value]) -> Value:
        if (value := done.get(e)) is not None:
            return value
        if e.view is None:
            args = [self._value(arg, done) for arg in e.args]
            value = self._step(e.op, args, e.params, e.dtype, broadcast_shapes([arg.shape for arg in args]))
            if len(args) > 1:
                for arg in args:
                    if arg.number >= 0 and 1 < math.prod(arg.shape) < e.size:
                        self._arrays.add(arg.number)
        else:
            for w in self._written.get(e.view.buffer, ()):
                if w.gives(e.view):
                    keep = w.kept == w.view or not same_elements(w.view, e.view)
                    value = w.value if w.reduction is None else self._reduced(w, keep)
                    break
            value = value or self._input(e.view)
        done[e] = value
        return value

    def _input(self, view: View) -> Value:
        if (value := self._values.get(view)) is None:
            value = self._values[view] = Value(~len(self.inputs), view.shape, 0)
            self.inputs.append(view)
            self._loaded.setdefault(view.buffer, []).append(view)
            if view.size != 1:
                self._arrays.add(view)
        return value

    def _step(
        self, op: int, args: Sequence[Value], params: bytes, dtype: Any, shape: Shape, axes: int = 0, keep: bool = False
    ) -> Value:
        key = op, tuple([arg.number for arg in args]), axes, keep, params, dtype
        if (value := self._values.get(key)) is None:
            value = self._values[key] = Value(len(self._steps), shape, max([arg.rounds for arg in args]))
            self._steps.append(key)
        return value

    @staticmethod
    def _extent(step: Step, args: Sequence[Value]) -> tuple[Shape, int]:
        """The shape that a step goes through, and the mask of its axes. A value may lack leading dimensions of 1."""
        shape = broadcast_shapes([arg.shape for arg in args])
        return shape, sum(1 << len(shape) + axis for axis in step.axes if -axis <= len(shape))

    def _reduced(self, w: _Written, keep: bool) -> Value:
        step, args = w.reduction  # type: ignore[misc]
        whole, axes = self._extent(step, args)
        shape = tuple(1 if axes >> dim & 1 else n for dim, n in enumerate(whole) if keep or not axes >> dim & 1)
        value = self._step(step.op, args, step.params, w.view.dtype, shape, axes, keep)
        w.value = value = value._replace(rounds=w.rounds)
        return value

    def _stretched(self, value: Value, shape: Shape) -> Value:
        shape = broadcast_shapes([value.shape, shape])
        if value.number < 0:
            return self._input(self.inputs[~value.number].broadcast_to(shape))
        return self._step(_SECOND, [self._input(_NOTHING.broadcast_to(shape)), value], b"", None, shape)

    def finish(self, needed: set[Buffer]) -> None:
        """Settle the outputs, given the buffers that are read later."""
        for buffer, written in self._written.items():
            for w in written if buffer in needed else ():
                value = w.value or self._reduced(w, False)
                if math.prod(value.shape) != w.view.size:
                    value = self._stretched(value, w.view.shape)
                moving = (stride for n, stride in zip(w.view.shape, w.view.strides, strict=True) if n != 1)
                strides = tuple([0 if n == 1 else next(moving) for n in value.shape])
                self.outputs.append(View(buffer, w.view.offset, value.shape, strides, w.view.dtype))
                self._results.append(value.number)
        del self._values, self._loaded, self._written, self._arrays

    def text(self) -> tuple[Any, ...]:
        """Equal for programs that differ only in their operands."""
        return len(self.inputs), tuple(self._steps), tuple(self._results)

    def packed(self) -> tuple[bytes, bytes]:
        """The `ndops_step`s, and the numbers of the outputs' values."""

        def numbered(value: int) -> int:
            return ~value if value < 0 else len(self.inputs) + value

        steps = []
        for op, args, axes, keep, params, dtype in self._steps:
            three, word = [*map(numbered, args), 0, 0][:3], 0 if dtype is None else flags(dtype)
            steps.append(_STEP.pack(op, len(args), *three, axes, keep, len(params) // NUMBER_BYTES, params, word))
        return b"".join(steps), struct.pack(f"{len(self._results)}i", *map(numbered, self._results))
