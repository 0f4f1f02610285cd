"""A traced function: its steps, how to get their inputs from a call's arguments, and the call itself."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _library
from .._numbers import NUMBER_BYTES, number
from .._operands import (
    Array,
    DType,
    address_of,
    as_array,
    check_out,
    flags,
    packed_shape_info,
    pointer,
    remember,
    stand_in,
)
from .._plans import allocate_like, finished
from .._reduce import reduced_shape

Source: TypeAlias = Callable[[Sequence[Any]], Any]
"""Computes a value from the arguments of a call. After the last of those comes a dict, in which `Formulas` works."""

Shape: TypeAlias = tuple[int, ...]

_STEP = struct.Struct(f"2i3iI2i{3 * NUMBER_BYTES}sq")  # ndops_step
_PROGRAM = struct.Struct("I3iPP")  # ndops_program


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
        steps: list[Step],
        outputs: list[tuple[int, DType]],
        container: Callable[[list[Any]], Any] | None,
        guards: list[tuple[Source, Any]],
    ) -> None:
        self._sources, self._steps, self._outputs, self._container = sources, steps, outputs, container
        self._guards = guards
        self._layouts: dict[Any, list[tuple[Shape, DType, Shape]]] = {}
        self._traced_params = any(step.traced_params for step in steps)
        self._packed = None if self._traced_params else self._pack(())

    def specifics(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """What the function looked at beyond its signature, such as a shape."""
        return tuple(source(values) for source, _ in self._guards)

    def fits(self, values: Sequence[Any]) -> bool:
        return all(source(values) == seen for source, seen in self._guards)

    def _pack(self, values: Sequence[Any]) -> tuple[bytes, ...]:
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
        return _PROGRAM.pack(_PROGRAM.size, *counts, address_of(steps), address_of(outputs)), steps, outputs

    def _lay_out(self, inputs: list[Array]) -> list[tuple[Shape, DType, Shape]]:
        """The shape, dtype and strides of each result, which follows the inputs of its own shape."""
        shapes = {~i: a.shape for i, a in enumerate(inputs)}
        for i, step in enumerate(self._steps):
            shapes[i] = step.shape([shapes[arg] for arg in step.args])
        layouts = []
        for value, dtype in self._outputs:
            models = [a for a in inputs if a.shape == shapes[value]]
            model = allocate_like(models[:8], dtype) if models else np.empty(shapes[value], dtype)
            layouts.append((model.shape, dtype, model.strides))
        return layouts

    def _call(
        self, values: Sequence[Any], outs: Sequence[Any], function: Callable[..., int], *last: Any
    ) -> list[Array]:
        inputs = [as_array(source(values)) for source in self._sources]
        infos = tuple(map(packed_shape_info, inputs))
        layouts = self._layouts.get(infos) or remember(self._layouts, infos, self._lay_out(inputs))
        results = [
            np.ndarray(shape, dtype, None, 0, strides) if out is None else check_out(out, shape)
            for out, (shape, dtype, strides) in zip(outs, layouts, strict=True)
        ]
        targets = [z if out is None and z.dtype.isnative else stand_in(z) for z, out in zip(results, outs, strict=True)]
        packed = self._packed or self._pack(values)
        output_infos = tuple(map(packed_shape_info, targets))
        _library.check(function(packed[0], *_operands(inputs, infos), *_operands(targets, output_infos), *last))
        for z, target in zip(results, targets, strict=True):
            if target is not z:
                z[...] = target
        return results

    def run(self, values: Sequence[Any], out: Any) -> Any:
        count = len(self._outputs)
        outs = [None] * count if out is None else out if isinstance(out, tuple | list) else [out]
        if len(outs) != count:
            raise ValueError(f"the function has {count} results, but out has {len(outs)} arrays")
        arrays = self._call(values, outs, _library.handle.exec_fused, _library.local.options)
        results = list(map(finished, arrays, outs))
        return self._container(results) if self._container else results[0]

    def explain(self, values: Sequence[Any]) -> str:
        outs, length = [None] * len(self._outputs), ctypes.c_int64()
        explain = _library.handle.ndops_explain_fused
        self._call(values, outs, explain, None, ctypes.c_int64(0), ctypes.byref(length))
        text = ctypes.create_string_buffer(length.value + 1)
        self._call(values, outs, explain, text, ctypes.c_int64(len(text)), ctypes.byref(length))
        return text.value.decode().rstrip()


def _operands(arrays: Sequence[Array], infos: Sequence[bytes]) -> tuple[bytes, Any]:
    """The two C arrays for a list of operands."""
    return b"".join([bytes(pointer(a)) for a in arrays]), (ctypes.c_char_p * len(infos))(*infos)
