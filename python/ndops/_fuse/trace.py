"""Runs a function on stand-ins for its arguments, and records the ops that they meet."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._binding.generated_ops import OPS
from .._dispatch.reduce import axes_of
from .._operands import DType
from .._operands.arrays import as_array
from .._operands.dtypes import flags
from .._operands.foreign import is_a
from .._operands.numbers import WEAK, settle_types, weak_array
from .foreign import Extremes, SequenceTracer, TensorTracer
from .instance import InstanceTracer
from .labelled import PandasTracer, XarrayTracer
from .messages import locate
from .program import MAX_INPUTS, MAX_OUTPUTS, MAX_STEPS, Formulas, Program, Source, Step, Weak, as_input
from .values import ArrayTracer, NumberTracer, TracedParams, Tracer, unsupported

_FAMILIES = {op.number: op.family for op in OPS.values()}
_FLATTENING = {op.number: name for name, op in OPS.items() if name.startswith(("cum", "nancum"))}
_ELEMENTWISE = ("transform", "binary", "ternary")


def _check_limit(count: int, limit: int, of_what: str) -> None:
    if count > limit:
        raise ValueError(f"a fused function has reached {count} {of_what}, and may have {limit}: fuse it in parts")


def _signature(value: Any) -> tuple[Any, ...]:
    if type(value) in WEAK:
        return (type(value),)
    array = as_array(value)
    return type(value), array.ndim, array.dtype


class Trace:
    """The inputs and steps that one run of a function has recorded so far."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values  # the arguments of the call that is being traced
        self.sources: list[Source] = []
        self.weak: list[Weak] = []  # for each source
        self.steps: list[Step] = []
        self.guards: list[tuple[Source, Any]] = []
        self.formulas = Formulas()
        self.open = True
        self.asked_a_type = False  # of a scalar, as isinstance does
        self._known: dict[Any, ArrayTracer] = {}

    def guard(self, source: Source) -> Any:
        """Tie the program to the present value of something that the signature leaves open, and return it."""
        self.guards.append((source, seen := source(self.values)))
        return seen

    def observe(self, value: Any, convert: Callable[[Any], Any]) -> Any:
        """`convert` of a scalar, as a guard. One that is computed from arrays costs each call a program of its own."""
        if not isinstance(value, Tracer):
            return convert(value)
        source = self._own(value).source if isinstance(value, NumberTracer) else self._computing(self._own(value))
        self.guard(lambda values: repr(convert(source(values))))  # as text, NaN equals itself and the zeros differ
        return convert(source(self.values))

    def _computing(self, value: ArrayTracer) -> Source:
        program = Program([*self.sources], [*self.weak], [*self.steps], [(value.value, value.dtype)], None, [])
        return lambda values: program.run(values, None)

    def stand_in(self, source: Source, key: Any) -> Any:
        """The stand-in for a part of an argument, whose type may change from call to call."""
        kind = self.guard(lambda values: _signature(source(values)))[0]
        if kind in WEAK or kind is bool:
            return NumberTracer(self, source)
        return self.typed(self.input(source, key), source)

    def typed(self, plain: ArrayTracer, original: Source) -> ArrayTracer:
        """An input, with the meaning that the type of the object behind it gives to calls."""
        value = original(self.values)
        if is_a(value, "pandas", "Series") or is_a(value, "pandas", "DataFrame"):
            return PandasTracer.of(plain, original)
        if is_a(value, "xarray", "DataArray") or is_a(value, "xarray", "Variable"):
            return XarrayTracer.of(plain, original)
        if is_a(value, "torch", "Tensor"):
            return TensorTracer(plain, type(value), original)
        if isinstance(value, Sequence) and not isinstance(value, memoryview):
            return SequenceTracer(plain, type(value), original)
        plain.stays_an_array = not isinstance(value, np.generic)
        return plain

    def adopt(self, value: Any) -> Any:
        """An operand of a NumPy call, with a stand-in for a captured object of another library."""
        if type(value) is Extremes:
            return value.values  # as `x - x.max(axis=1, keepdims=True)` means it
        if isinstance(value, Tracer) or isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__array__"):
            return value
        return self.typed(self._own(value), lambda _: value)

    def input(self, source: Source, key: Any, weak: Weak = None) -> ArrayTracer:
        """An array that each call computes in Python: an argument, a view of one, a number or a constant."""
        if key not in self._known:
            _check_limit(len(self.sources) + 1, MAX_INPUTS, "inputs and constants")
            example = as_input(source(self.values), weak)
            self.sources.append(source)
            self.weak.append(weak)
            self._known[key] = ArrayTracer(self, ~(len(self.sources) - 1), example.shape, example.dtype)
        return self._known[key].alias()

    def add(self, step: Step, shape: tuple[int, ...], dtype: DType) -> ArrayTracer:
        """A step, unless an equal one exists."""
        if step not in self._known:
            _check_limit(len(self.steps) + 1, MAX_STEPS, "steps")
            self.steps.append(step)
            self._known[step] = ArrayTracer(self, len(self.steps) - 1, shape, dtype)
        return self._known[step].alias()

    def _own(self, value: Any) -> Any:
        """A tracer of this trace, or a Python number. Other arrays are captured by reference."""
        if isinstance(value, Tracer):
            if value.trace is not self or not self.open:
                raise unsupported("a traced value from another call", "pass it as an argument")
            return value
        if type(value) in WEAK:
            return value
        captured = as_array(value) if isinstance(value, np.generic | bool) else value
        return self.input(lambda _: captured, ("captured", id(captured)))

    def _strengthen(self, value: Any, dtype: DType, gives: DType) -> ArrayTracer:
        if isinstance(value, ArrayTracer):
            return value
        if isinstance(value, NumberTracer):
            return self.input(value.source, (value.source, dtype, gives), (dtype, gives))
        constant = weak_array(value, dtype, gives)
        return self.input(lambda _: constant, (constant.dtype, constant.tobytes()))

    def record(
        self,
        op: int,
        inputs: Sequence[Any],
        params: bytes,
        dtype: DType | None = None,
        axis: Any = None,
        keepdims: bool = False,
    ) -> ArrayTracer:
        """What an ndops function returns when one of its inputs is a tracer."""
        traced_params = params.sources if isinstance(params, TracedParams) else ()
        params, values = bytes(bytearray(params)), [self._own(x) for x in inputs]
        kinds = [
            x.dtype if isinstance(x, ArrayTracer) else x.kind if isinstance(x, NumberTracer) else type(x)
            for x in values
        ]
        dtypes, gives = settle_types(op, kinds, params)
        args = [self._strengthen(x, t, gives) for x, t in zip(values, dtypes, strict=True)]
        step = Step(op, tuple(a.value for a in args), params, traced_params, dtype)
        if _FAMILIES[op] not in _ELEMENTWISE:
            if any(isinstance(dim, Tracer) for dim in (axis if isinstance(axis, tuple | list) else [axis])):
                raise unsupported("a number argument as an axis", "pass a tuple, or bind it with functools.partial")
            rank = max(a.ndim for a in args)
            if op in _FLATTENING and (rank == 0 or (axis is None and rank > 1)):
                raise unsupported(f"{_FLATTENING[op]} of a flattened array or a scalar", "give an axis of an array")
            reduces = _FAMILIES[op] != "transform along axes"
            step = step._replace(axes=axes_of(axis, rank), reduces=reduces, keepdims=bool(keepdims))
        return self.add(step, step.shape([a.example_shape for a in args]), gives if dtype is None else dtype)

    def result(self, value: Any) -> ArrayTracer:
        """One of the values that the function returns."""
        if value is None or issubclass(type(value), dict | tuple | list):
            raise unsupported(f"a result of type {type(value).__name__}", "return an array, or a flat tuple of arrays")
        value = self._own(value)
        return value if isinstance(value, ArrayTracer) else self.record(OPS["astype"].number, (value,), b"")


def _original(position: int) -> Source:
    return lambda values: values[-1][position]


def trace(function: Callable[..., Any], values: Sequence[Any], names: Sequence[str], is_method: bool) -> Program:
    """Trace a function. The last of the arguments are keyword arguments, with the given names."""
    recording = Trace(values)
    stand_ins: list[Any] = []
    for position, value in enumerate(values[:-1]):
        source = operator.itemgetter(position)
        if type(value) is np.ndarray:
            flags(value.dtype, f"argument {position}")
            original = _original(position) if position in values[-1] else source
            stand_ins.append(recording.typed(recording.input(source, position), original))
        elif is_method and position == 0:
            stand_ins.append(InstanceTracer(recording, source, None))
        else:
            stand_ins.append(NumberTracer(recording, source) if type(value) in WEAK else value)
    positional = len(stand_ins) - len(names)
    try:
        returned = function(*stand_ins[:positional], **dict(zip(names, stand_ins[positional:], strict=True)))
        several = issubclass(type(returned), tuple | list)
        if several and not 0 < len(returned) <= MAX_OUTPUTS:
            raise ValueError(f"a fused function may have 1 to {MAX_OUTPUTS} results, not {len(returned)}")
        results = [recording.result(value) for value in (returned if several else [returned])]
    except (TypeError, ValueError) as error:
        locate(error, function)
        raise
    finally:
        recording.open, recording.values = False, ()
    container = getattr(returned, "_make", type(returned)) if several else None
    outputs = [(result.value, result.dtype) for result in results]
    return Program(recording.sources, recording.weak, recording.steps, outputs, container, recording.guards)
