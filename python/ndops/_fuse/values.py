"""The stand-ins that a traced function gets for its arrays and numbers."""

from __future__ import annotations

import math
import operator
from abc import ABCMeta
from collections.abc import Callable, Sequence
from functools import partialmethod
from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._dispatch.plans import tracer_types
from .._operands import DType
from .._operands.dtypes import same_kind
from .._operands.foreign import view
from .._operands.numbers import NUMBER_BYTES, WEAK, number
from .._ops.assign import astype
from . import numpy_calls
from .numpy_calls import unsupported as unsupported
from .program import Formulas, Source, Step, Weak


class Recorder(Protocol):
    """What stand-ins ask of the trace that made them. `Trace` describes each member."""

    values: Sequence[Any]
    sources: list[Source]
    steps: list[Step]
    formulas: Formulas
    asked_a_type: bool

    def guard(self, source: Source) -> Any: ...
    def observe(self, value: Any, convert: Callable[[Any], Any]) -> Any: ...
    def stand_in(self, source: Source, key: Any) -> Any: ...
    def adopt(self, value: Any) -> Any: ...
    def input(self, source: Source, key: Any, weak: Weak = None) -> ArrayTracer: ...
    def add(self, step: Step, shape: tuple[int, ...], dtype: DType) -> ArrayTracer: ...
    def record(self, op: int, inputs: Sequence[Any], params: bytes) -> ArrayTracer: ...
    def result(self, value: Any) -> ArrayTracer: ...


class TracedParams(bytes):
    """Packed parameters of an op, some of which stand for arguments of the traced function."""

    sources: tuple[Source | None, ...]

    @staticmethod
    def _joined(*parts: bytes) -> TracedParams:
        joined = TracedParams(b"".join(parts))
        joined.sources = tuple(s for p in parts for s in getattr(p, "sources", (None,) * (len(p) // NUMBER_BYTES)))
        return joined

    def __add__(self, other: Any) -> TracedParams:
        return self._joined(self, other)

    def __radd__(self, other: bytes) -> TracedParams:
        return self._joined(other, self)

    def __hash__(self) -> NoReturn:
        # Only a call that is about to compute at once, with this one example value, looks its parameters up.
        raise unsupported("a traced parameter for an array that is not traced", "pass the array as an argument")


class _ByTrueType(ABCMeta):
    """Tells tracers apart without reading `__class__`, which is for the traced function alone."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return issubclass(type(instance), cls)


class Tracer(NDArrayOperatorsMixin, metaclass=_ByTrueType):
    """Turns operators, NumPy functions and ndops functions into steps of a trace."""

    trace: Recorder
    ndim: int
    precedence = 0  # of a ufunc's inputs, the highest says what the call means
    __pandas_priority__ = 5000  # above a DataFrame's, so that pandas leaves an operator to the tracer

    def __init_subclass__(cls) -> None:
        tracer_types.add(cls)

    def __ndops_trace__(self, op: int, inputs: Sequence[Any], params: bytes, out: Any, **options: Any) -> Any:
        return _assign(out, self.trace.record(op, inputs, params, **options))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (out,) = options.pop("out", (None,))
        operands = [*map(self.trace.adopt, inputs)]
        leader = max((x for x in operands if isinstance(x, Tracer)), key=lambda x: x.precedence, default=self)
        return _assign(out, leader.call_ufunc(ufunc, method, operands, options))

    def __array_function__(self, function: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        operands = [*map(self.trace.adopt, args)]
        leader = operands[0] if operands and isinstance(operands[0], Tracer) else self
        return leader.call_function(function.__name__, operands, kwargs)

    def call_ufunc(self, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
        return numpy_calls.ufunc(ufunc, method, inputs, options)

    def call_function(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return numpy_calls.function(name, args, kwargs)

    def passes_for(self) -> type:
        """The type of the value that this stands for."""
        raise NotImplementedError

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` and `np.isscalar` read this."""
        self.trace.asked_a_type |= not self.ndim
        return self.passes_for()

    def _shows_its_value(self) -> bool:
        """A function that has found a scalar to be one goes on to treat it so, in `if` or `float`."""
        return self.trace.asked_a_type and not self.ndim

    def __bool__(self) -> bool:
        if self._shows_its_value():
            return self.trace.observe(self, bool)
        raise unsupported("`if`, `and`, `or` or `not` on a traced value", "use np.where, &, | and ~")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise unsupported("a call that needs the elements of a traced value", "make it before or after the function")

    def _as_number(self, convert: Callable[[Any], Any]) -> Any:
        if self._shows_its_value():
            return self.trace.observe(self, convert)
        raise unsupported(
            "a traced value as a Python number (in math.*, range or an axis)",
            "use np.* functions, or bind the number with functools.partial",
        )

    __float__ = partialmethod(_as_number, float)
    __int__ = partialmethod(_as_number, int)
    __index__ = partialmethod(_as_number, operator.index)
    __complex__ = partialmethod(_as_number, complex)


def _assign(out: Any, result: Any) -> Any:
    """`out=` and `+=` rebind a value that the function itself has made."""
    if out is None:
        return result
    if not isinstance(out, ArrayTracer) or out.value < 0 or out.viewed:
        raise unsupported("writing to an argument, a captured array or a viewed one", "return the value, and pass out=")
    result = out.trace.result(result)  # it is a plain array if no input was traced
    if not same_kind(out.dtype, result.dtype):
        raise TypeError(f"cannot cast the result from {result.dtype} to {out.dtype} with casting rule 'same_kind'")
    if result.example_shape != out.example_shape:
        raise ValueError(f"out has shape {out.example_shape}, but the result has shape {result.example_shape}")
    out.value = result.astype(out.dtype).value
    return out


def with_plain_integers(index: Any) -> Any:
    """An index or a shape without traced numbers, since a program uses it after the trace has ended."""
    if issubclass(type(index), tuple):
        return tuple(map(with_plain_integers, index))
    if type(index) is slice:
        return slice(*with_plain_integers((index.start, index.stop, index.step)))
    return operator.index(index) if isinstance(index, Tracer) and not index.ndim else index


class ArrayTracer(Tracer):
    """Stands for an array: an input of the program, or the result of a step."""

    stays_an_array = False  # without dimensions; an op gives a NumPy scalar then

    def __init__(self, trace: Recorder, value: int, shape: tuple[int, ...], dtype: DType) -> None:
        self.trace, self.value, self.example_shape, self.dtype = trace, value, shape, dtype
        self.ndim, self.viewed = len(shape), False

    def alias(self) -> ArrayTracer:
        return ArrayTracer(self.trace, self.value, self.example_shape, self.dtype)

    def passes_for(self) -> type:
        return np.ndarray if self.ndim or self.stays_an_array else self.dtype.type

    @property
    def shape(self) -> tuple[int, ...]:
        """Asking for it makes the function be traced again for other shapes."""
        self.trace.guard(lambda values: tuple(value.shape for value in values if type(value) is np.ndarray))
        return self.example_shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __ndops_number__(self, name: str) -> TracedParams:
        if self.value >= 0 or self.ndim:
            raise unsupported(f"a computed array as the parameter {name}", "write the op out with operators")
        return NumberTracer(self.trace, self.trace.sources[~self.value]).__ndops_number__(name)

    def astype(self, dtype: Any, *, copy: bool = True) -> ArrayTracer:
        converted: ArrayTracer = astype(self, dtype) if copy or self.dtype != np.dtype(dtype) else self
        return converted

    def _view(self, what: str, take: Callable[[Any], Any]) -> ArrayTracer:
        if self.value >= 0:
            raise unsupported(f"{what} of a computed value", "apply it to the arguments, or reduce with keepdims=True")
        source = self.trace.sources[~self.value]
        return self.trace.input(lambda values: take(view(source(values), "x")), (self.value, what))

    @property
    def T(self) -> ArrayTracer:  # noqa: N802
        return self._view(".T", np.transpose)

    real = property(lambda self: self.call_method("real", (), {}))
    imag = property(lambda self: self.call_method("imag", (), {}))

    def reshape(self, *shape: Any) -> ArrayTracer:
        shape = with_plain_integers(shape)
        return self._view(f".reshape{shape}", lambda a: a.reshape(*shape))

    def __getitem__(self, index: Any) -> ArrayTracer:
        index = with_plain_integers(index)
        parts = index if type(index) is tuple else (index,)
        if not all(part is None or part is ... or type(part) in (int, slice) for part in parts):
            raise unsupported("indexing with an array", "use np.where, or index before the call")
        step = self.trace.steps[self.value] if self.value >= 0 else None
        if step and step.reduces and not step.keepdims and all(p in (None, ..., slice(None)) for p in parts):
            # x.sum(1)[:, None] is the reduction with keepdims.
            marks = np.broadcast_to(0, (2,) * self.ndim)[parts].shape
            if step.axes == tuple(dim for dim, n in enumerate(marks) if n == 1):
                self.viewed = True
                shape = np.broadcast_to(0, self.example_shape)[parts].shape
                kept = self.trace.add(step._replace(keepdims=True), shape, self.dtype)
                kept.viewed = True
                return kept
        return self._view(f"the index {index}", lambda a: a[index])

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise unsupported("assignment to elements", "use np.where")

    def __iter__(self) -> NoReturn:
        raise unsupported("iteration over a traced array", "use a reduction, or index it")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        numpy_calls.check_method(name)
        return lambda *args, **kwargs: self.call_method(name, args, kwargs)

    def call_method(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return numpy_calls.function(name, (self, *args), kwargs)

    def __repr__(self) -> str:
        return f"<traced {self.dtype} array of shape {self.example_shape}>"


class NumberTracer(Tracer):
    """Stands for a Python number that each call computes anew, so that it stays weak and exact."""

    ndim = 0

    def __init__(self, trace: Recorder, source: Source) -> None:
        self.trace, self.source = trace, source
        self.kind: Any = type(source(trace.values))
        self.dtype = np.dtype(self.kind)
        if self.kind is bool:
            self.kind = self.dtype

    def passes_for(self) -> type:
        return self.kind if isinstance(self.kind, type) else bool

    def __ndops_number__(self, name: str) -> TracedParams:
        params = TracedParams(number(self.source(self.trace.values), name))
        params.sources = (self.source,)
        return params

    def derive(self, function: Callable[..., Any], *operands: Any) -> NumberTracer:
        """The number that a Python function gives for some numbers, traced or not."""
        sources = [x.source if isinstance(x, NumberTracer) else lambda _, x=x: x for x in operands]
        return NumberTracer(self.trace, self.trace.formulas.add(function, sources))


def _python_arithmetic(name: str, reflected: bool) -> Callable[..., Any]:
    """An operator of NumberTracer: Python's own between numbers, and NumPy's with an array."""
    function = getattr(operator, f"__{name}__")
    inherited = getattr(Tracer, f"__{'r' * reflected}{name}__")

    def method(self: NumberTracer, *others: Any) -> Any:
        if not all(isinstance(x, NumberTracer) or type(x) in (*WEAK, bool) for x in others):
            return inherited(self, *others)
        result = self.derive(function, *((*others, self) if reflected else (self, *others)))
        if name == "pow":  # the one operator whose type depends on its values
            source = result.source
            self.trace.guard(lambda values: type(source(values)))
        return result

    return method


def _augmented(name: str) -> Callable[..., Any]:
    """`+=` or its kin. A result without dimensions is a scalar in NumPy, which they replace rather than change."""
    in_place, anew = getattr(Tracer, f"__i{name}__"), getattr(Tracer, f"__{name}__")
    return lambda self, other: (anew if self.value >= 0 and not self.ndim else in_place)(self, other)


for _name in ("neg", "pos", "abs", "invert", "lt", "le", "gt", "ge", "eq", "ne"):
    setattr(NumberTracer, f"__{_name}__", _python_arithmetic(_name, False))
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"):
    setattr(ArrayTracer, f"__i{_name}__", _augmented(_name))
    for _prefix in ("", "i", "r"):
        setattr(NumberTracer, f"__{_prefix}{_name}__", _python_arithmetic(_name, _prefix == "r"))
