"""A traced function: its steps, how to get their inputs from a call's arguments, and the call itself."""

from __future__ import annotations

import ctypes
import struct
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._dispatch.plans import Call, Data, allocate_like, planned
from .._dispatch.reduce import reduced_shape
from .._operands import Array, DType
from .._operands.arrays import address_of, as_array, check_out
from .._operands.dtypes import flags
from .._operands.numbers import NUMBER_BYTES, WEAK, number, weak_array

Source: TypeAlias = Callable[[Sequence[Any]], Any]
"""Computes a value from the arguments of a call.

After the last of those comes a dict. It holds, by position, the originals of arguments that were made into arrays,
and `Formulas` works in it.
"""

Weak: TypeAlias = "tuple[DType, DType] | None"
"""For an input that is a Python number: its dtype, and that which its op gives."""

Shape: TypeAlias = tuple[int, ...]

MAX_INPUTS, MAX_STEPS, MAX_OUTPUTS = 128, 256, 16  # NDOPS_FUSE_MAX_*
_STEP = struct.Struct(f"2i3iI2i{3 * NUMBER_BYTES}sq")  # ndops_step
_PROGRAM = struct.Struct("I3iPP")  # ndops_program


def as_input(value: Any, weak: Weak) -> Array:
    return weak_array(value, *weak) if weak and type(value) in WEAK else as_array(value)


class Step(NamedTuple):
    """An op over earlier values: input i is ~i, and step i is i."""

    op: int
    args: tuple[int, ...]
    params: bytes
    traced_params: tuple[Source | None, ...]  # for each parameter that comes from an argument
    dtype: DType | None
    axes: tuple[int, ...] = ()
    reduces: bool = False
    keepdims: bool = False

    def shape(self, shapes: Sequence[Shape]) -> Shape:
        whole = np.broadcast_shapes(*shapes)
        return reduced_shape(whole, self.axes, self.keepdims) if self.reduces else whole


class Formulas:
    """The Python numbers that a function computes from its arguments, in order. A call computes each once."""

    def __init__(self) -> None:
        self._formulas: list[tuple[Callable[..., Any], Sequence[Source]]] = []

    def add(self, function: Callable[..., Any], sources: Sequence[Source]) -> Source:
        index = len(self._formulas)
        self._formulas.append((function, sources))
        return lambda values: self._compute(values, index)

    def _compute(self, values: Sequence[Any], index: int) -> Any:
        known = values[-1].setdefault(self, [])
        while len(known) <= index:
            function, sources = self._formulas[len(known)]
            known.append(function(*[source(values) for source in sources]))
        return known[index]


class Program:
    """What a trace leaves. It holds plain data, and so survives a fork."""

    def __init__(
        self,
        sources: list[Source],
        weak: list[Weak],
        steps: list[Step],
        outputs: list[tuple[int, DType]],
        container: Callable[[list[Any]], Any] | None,
        guards: list[tuple[Source, Any]],
    ) -> None:
        self._sources, self._steps, self._outputs, self._container = sources, steps, outputs, container
        self._weak, self._guards = weak, guards
        self._name = weakref.ref(self)  # a plan must not keep captured arrays alive
        self._no_outs = (None,) * len(outputs)
        self._traced_params = any(step.traced_params for step in steps)
        self._packed = None if self._traced_params else self._pack(())

    def misfit(self, values: Sequence[Any]) -> tuple[int, Any] | None:
        """The first guard that fails, and what it sees now. Later ones may make sense only where it holds."""
        for index, (source, seen) in enumerate(self._guards):
            if (now := source(values)) != seen:
                return index, now
        return None

    def _pack(self, values: Sequence[Any]) -> tuple[Array, bytes, bytes]:
        """An `ndops_program`, then the buffers that it points to."""

        def numbered(value: int) -> int:
            return ~value if value < 0 else len(self._sources) + value

        steps = b""
        for step in self._steps:
            params = bytearray(step.params)
            for i, source in enumerate(step.traced_params):
                if source:
                    params[i * NUMBER_BYTES : (i + 1) * NUMBER_BYTES] = number(source(values), "a parameter")
            args = [*map(numbered, step.args), 0, 0][:3]
            dtype = 0 if step.dtype is None else flags(step.dtype)
            axes, count = sum(1 << dim for dim in step.axes), len(params) // NUMBER_BYTES
            steps += _STEP.pack(step.op, len(step.args), *args, axes, step.keepdims, count, params, dtype)
        outputs = struct.pack(f"{len(self._outputs)}i", *(numbered(value) for value, _ in self._outputs))
        counts = len(self._sources), len(self._steps), len(self._outputs)
        program = _PROGRAM.pack(_PROGRAM.size, *counts, address_of(steps), address_of(outputs))
        return np.frombuffer(program, np.uint8), steps, outputs

    def inputs(self, given: Sequence[Any]) -> list[Array]:
        """What the sources gave, as arrays."""
        return [*map(as_input, given, self._weak)]

    def results(self, inputs: Sequence[Array], outs: Sequence[Any]) -> list[Array]:
        """The arrays to write. A new one is laid out like the inputs of its own shape."""
        shapes = {~i: a.shape for i, a in enumerate(inputs)}
        for i, step in enumerate(self._steps):
            shapes[i] = step.shape([shapes[arg] for arg in step.args])
        results = []
        for (value, dtype), out in zip(self._outputs, outs, strict=True):
            if out is not None:
                results.append(check_out(out, shapes[value]))
            else:
                models = [a for a in inputs if a.shape == shapes[value]]
                results.append(allocate_like(models[:8], dtype) if models else np.empty(shapes[value], dtype))
        return results

    def run(self, values: Sequence[Any], out: Any) -> Any:
        outs = self._no_outs if out is None else out if isinstance(out, (tuple, list)) else (out,)
        if len(outs) != len(self._outputs):
            raise ValueError(f"the function has {len(self._outputs)} results, but out has {len(outs)} arrays")
        packed = self._packed or self._pack(values)
        results = _run(self._name, len(outs), packed[0], *[source(values) for source in self._sources], *outs)
        return self._container(results if len(outs) > 1 else [results]) if self._container else results

    def explain(self, values: Sequence[Any]) -> str:
        inputs = self.inputs([source(values) for source in self._sources])
        packed, length = self._pack(values), ctypes.c_int64()
        call = Call(None, (), (packed[0], *inputs, *self._no_outs))
        operands = Data(packed[0]), inputs, self.results(inputs, self._no_outs)

        def write(capacity: int) -> bytes:
            text = ctypes.create_string_buffer(capacity)
            where = ctypes.addressof(text), capacity, ctypes.addressof(length)
            call.execute("ndops_explain_fused", *operands, *where, results=len(self._outputs))
            return text.value

        write(0)
        return write(length.value + 1).decode().rstrip()


@planned(settings=2)
def _run(call: Call, name: Callable[[], Program], results: int, packed: Array, *operands: Any) -> Any:
    """The operands are a program's inputs, and then an array or None for each result."""
    inputs = name().inputs(operands[:-results])
    if call.converted([packed, *inputs]):
        return _run(*call.settings, packed, *inputs, *operands[-results:])
    outputs = name().results(inputs, operands[-results:])
    return call.execute("exec_fused", Data(packed), inputs, outputs, results=results)
