"""What a traced function gets in place of its arrays, and of numbers that change from call to call."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partialmethod
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..._dispatch.plans import tracer_types
from ..._operands import Array, DType
from ..._operands.numbers import WEAK, number, weak_array
from .. import reads
from ..reads import Reading
from ..steps import Buffer, View, fresh_view, view_of
from . import indexing
from .messages import refusals, unsupported
from .recording import Origin, Recording, Storage

NUMBERS = (*WEAK, bool, np.number, np.bool_)


def is_tracer(value: Any) -> bool:
    """`isinstance` would answer for what a tracer stands for."""
    return type(value) in tracer_types


def is_array_tracer(value: Any) -> bool:
    return issubclass(type(value), ArrayTracer)


def is_number(value: Any) -> bool:
    return type(value) is NumberTracer or issubclass(type(value), NUMBERS)


class Tracer(NDArrayOperatorsMixin):
    """Turns operators, NumPy's functions and those of ndops into steps."""

    recording: Recording
    precedence = 0  # of a ufunc's inputs, the highest says what the call means
    __pandas_priority__ = 5000  # above a DataFrame's, so that pandas leaves an operator to the tracer

    def __init_subclass__(cls) -> None:
        tracer_types.add(cls)

    def __ndops_trace__(self, op: int, inputs: Sequence[Any], params: bytes, out: Any, **options: Any) -> Any:
        return self.recording.calls.trace_op(self.recording, op, inputs, params, out, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return self.recording.calls.any_ufunc(self, ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return self.recording.calls.any_function(self.recording, function, args, kwargs)

    def call_ufunc(self, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
        return self.recording.calls.ufunc(self.recording, ufunc, method, inputs, options)

    def call_function(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return self.recording.calls.function(self.recording, function, args, kwargs)

    def passes_for(self) -> type:
        """The type of the value that this stands for."""
        raise NotImplementedError

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` and `np.isscalar` read this."""
        return self.passes_for()

    def value(self, what: str, instead: str) -> Any:
        """What this stands for, which the plan then depends on. `what` needs it."""
        raise NotImplementedError

    def __bool__(self) -> bool:
        return bool(self.value("`if`, `and`, `or` or `not` on a traced value", "use np.where, &, | and ~"))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        what = "a call that needs the elements of a traced value"
        if self.recording.probing:
            raise unsupported(what, "make it a step")
        array = np.array(
            self.value(
                what, "make it before or after the function; within it, convert with astype and allocate with np.empty"
            ),
            dtype,
        )
        array.flags.writeable = bool(copy)  # a change to it would be lost
        return array

    def _as_number(self, convert: Callable[..., Any], *more: Any) -> Any:
        what = "a traced value as a Python number (in math.*, range, a slice or an axis)"
        try:
            return convert(self.value(what, "use np.* functions, or pass the number as an argument"), *more)
        except TypeError as error:
            if is_array_tracer(self) and self.size != 1 and error in refusals.get([]):  # type: ignore[attr-defined]
                refusals.get().remove(error)  # NumPy raises one too, so the function may catch it
            raise

    def __ndops_number__(self, name: str) -> bytes:
        return number(self.value(f"a computed array as the parameter {name}", "write the op out with operators"), name)

    __float__ = partialmethod(_as_number, float)
    __int__ = partialmethod(_as_number, int)
    __index__ = partialmethod(_as_number, operator.index)
    __complex__ = partialmethod(_as_number, complex)
    __round__ = partialmethod(_as_number, round)
    __trunc__ = partialmethod(_as_number, math.trunc)
    __floor__ = partialmethod(_as_number, math.floor)
    __ceil__ = partialmethod(_as_number, math.ceil)
    __format__ = partialmethod(_as_number, format)


class ArrayTracer(Tracer):
    """Stands for an array, or for a NumPy scalar that was computed from arrays."""

    declared: DType | None = None  # its dtype, if that has another byte order than the elements here

    def __init__(
        self, recording: Recording, storage: Storage, layout: View, is_scalar: bool = False, locked: str = ""
    ) -> None:
        self.recording, self.storage, self.layout, self.is_scalar = recording, storage, layout, is_scalar
        self.locked = locked  # READ_ONLY, or what else it is that cannot be written

    @classmethod
    def on(cls, recording: Recording, view: View, origin: Origin, is_scalar: bool = False) -> ArrayTracer:
        """All of a new buffer."""
        storage = Storage(view, origin)
        return ArrayTracer(recording, storage, view.on(None), is_scalar)

    @property
    def current(self) -> View:
        return self.layout.on(self.storage.buffer)

    @property
    def is_known(self) -> bool:
        return bool(self.storage.buffer.is_constant)

    @property
    def content(self) -> Any:
        """Equal for two arrays only if their elements are."""
        return self.storage.recipe or (self.storage, self.storage.version), self.layout

    def viewed(self, layout: View) -> ArrayTracer:
        if self.is_scalar:  # what looks like a view of a scalar is a new array
            return self.copied().viewed(layout._replace(offset=0))
        return ArrayTracer(self.recording, self.storage, layout, locked=self.locked)

    def copied(self, dtype: DType | None = None, order: Any = "K", is_scalar: bool = False) -> ArrayTracer:
        is_swapped = self.storage.is_swapped and dtype is None and not is_scalar
        dtype = self.dtype if dtype is None else dtype
        view = fresh_view(self.shape, dtype, indexing.dimension_order(self.layout, order))
        if self.is_known and dtype == self.dtype and view[1:] == self.layout[1:]:
            return ArrayTracer.on(self.recording, self.current, Origin.CONSTANT, is_scalar)
        self.recording.copy(self.current, view)
        copy = ArrayTracer.on(self.recording, view, self.storage.origin, is_scalar)
        copy.storage.is_swapped = is_swapped
        return copy

    def passes_for(self) -> type:
        return self.dtype.type if self.is_scalar else np.ndarray

    def value(self, what: str, instead: str) -> Any:
        if self.storage.origin is Origin.ARGUMENT or not self.recording.open:
            raise unsupported(what, instead)
        array = self.recording.look_at(self.current)
        return array[()] if self.is_scalar else array

    @property
    def ndim(self) -> int:
        return len(self.layout.shape)

    @property
    def size(self) -> int:
        return self.layout.size

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __contains__(self, item: Any) -> bool:
        return bool(np.any(self == item))

    def __getitem__(self, index: Any) -> Any:
        return self.recording.calls.get_item(self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.recording.calls.set_item(self, index, value)

    def __getattr__(self, name: str) -> Any:
        if (
            name.startswith("_")
            or not hasattr(np.ndarray, name)
            and not (self.is_scalar and hasattr(self.dtype.type, name))
        ):
            raise AttributeError(f"an array has no attribute {name!r}")
        if callable(getattr(np.ndarray, name, None)):
            return lambda *args, **kwargs: self.call_method(name, args, kwargs)
        return self.get_attribute(name)

    def call_method(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return self.recording.calls.method(self, name, args, kwargs)

    def get_attribute(self, name: str) -> Any:
        return self.recording.calls.attribute(self, name)

    def _refuse_to_set(self, _: Any) -> None:
        raise unsupported("assignment to .shape, .dtype or their kin", "use reshape or view, or assign to x[...]")

    shape = property(operator.attrgetter("layout.shape"), _refuse_to_set)
    dtype = property(operator.attrgetter("layout.dtype"), _refuse_to_set)
    strides = property(operator.attrgetter("layout.strides"), _refuse_to_set)
    flat = property(lambda self: self.get_attribute("flat"), _refuse_to_set)
    real = property(lambda self: self.get_attribute("real"), lambda self, value: self.real.__setitem__(..., value))
    imag = property(lambda self: self.get_attribute("imag"), lambda self, value: self.imag.__setitem__(..., value))

    def __copy__(self, _: Any = None) -> Any:
        return self.call_method("copy", (), {})

    __deepcopy__ = __copy__

    def __repr__(self) -> str:
        return f"<traced {self.dtype} array of shape {self.shape}>"


READ_ONLY = "read-only"


class NumberTracer(Tracer):
    """Stands for a number that has changed between calls. Each call repeats what Python did with it."""

    ndim, shape, size = 0, (), 1

    def __init__(self, recording: Recording, reading: Reading) -> None:
        self.recording, self.reading = recording, reading
        self.kind = type(reading.require(reads.TYPE))

    def passes_for(self) -> type:
        return self.kind

    def value(self, what: str = "", instead: str = "") -> Any:
        if not self.recording.open:
            raise unsupported("a traced value from another call", "pass it as an argument")
        return self.recording.readings.pin(self.reading)

    def derive(self, function: Callable[..., Any], *operands: Any) -> Any:
        """What a function gives for some numbers, traced or not."""
        reading = self.recording.readings.read(function, *[x.reading if is_tracer(x) else x for x in operands])
        if type(reading.value) is bool:  # `is True` must work, and there are only two outcomes
            return self.recording.readings.pin(reading)
        if issubclass(type(reading.value), NUMBERS):
            return NumberTracer(self.recording, reading)
        return function(*[x.value() if is_tracer(x) else x for x in operands])

    def as_view(self, dtype: DType | None = None, gives: DType | None = None) -> View:
        """As an input of a program. A Python number takes the given dtype, for an op that then `gives` one."""
        readings, reading = self.recording.readings, self.reading
        if self.kind not in WEAK or dtype is None:
            if self.kind is not float and not issubclass(self.kind, np.generic):
                (reading := readings.read(np.asarray, reading)).require(reads.ARRAY)
        elif self.kind is float and dtype == np.float32:
            reading = readings.read(np.float32, reading)
        elif self.kind is not float or dtype != np.float64:
            (reading := readings.read(weak_array, reading, dtype, gives)).require(reads.ARRAY)
        if reading not in self.recording.memo:
            example = np.asarray(reading.value)
            self.recording.memo[reading] = view_of(Buffer(example, reading.number), example)
        view: View = self.recording.memo[reading]
        return view

    def __bool__(self) -> bool:
        return bool(self.recording.readings.guard(bool, self.reading))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.reading.value if name == "dtype" else self.value(), name)

    def __hash__(self) -> int:
        return hash(self.value())

    def __str__(self) -> str:
        return str(self.value())

    def __repr__(self) -> str:
        return repr(self.value()) if self.recording.open else "<traced number>"


def _python_arithmetic(name: str, reflected: bool) -> Callable[..., Any]:
    """An operator of NumberTracer: Python's own between numbers, and NumPy's with an array."""
    function: Any = divmod if name == "divmod" else getattr(operator, f"__{name}__")
    inherited = getattr(Tracer, f"__{'r' * reflected}{name}__")

    def method(self: NumberTracer, *others: Any) -> Any:
        if all(map(is_number, others)):
            return self.derive(function, *((*others, self) if reflected else (self, *others)))
        if is_tracer(others[0]) or hasattr(others[0], "__array__"):
            return inherited(self, *others)
        return function(*others, self.value()) if reflected else function(self.value(), *others)

    return method


def _augmented(name: str) -> Callable[..., Any]:
    """`+=` or its kin, which replace a scalar and change an array."""
    in_place, anew = getattr(Tracer, f"__i{name}__"), getattr(Tracer, f"__{name}__")
    return lambda self, other: (anew if self.is_scalar else in_place)(self, other)


for _name in ("neg", "pos", "abs", "invert", "lt", "le", "gt", "ge", "eq", "ne"):
    setattr(NumberTracer, f"__{_name}__", _python_arithmetic(_name, False))
for _name in (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
    "divmod",
):
    if _name != "divmod":
        setattr(ArrayTracer, f"__i{_name}__", _augmented(_name))
    for _prefix in ("", "i", "r"):
        setattr(NumberTracer, f"__{_prefix}{_name}__", _python_arithmetic(_name, _prefix == "r"))
