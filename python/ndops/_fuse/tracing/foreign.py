"""Stand-ins for lists and PyTorch tensors, and what they share with those for pandas and xarray."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..reads import Reading
from . import numpy_calls, ops, reductions, subscripts, trees
from .messages import unsupported
from .recording import Origin, Recording
from .standins import ArrayTracer, Tracer, is_array_tracer

# NumPy hands these functions to an object's own method, so their results have its type.
HANDED_OVER = {"amax": "max", "amin": "min", "around": "round"} | {
    name: name for name in "all any argmax argmin clip cumsum max mean min prod round std sum var".split()
}


class UntraceableAttributeError(TypeError, AttributeError):
    """A refusal that `hasattr` takes for a no."""


# NumPy's other functions and methods may give an object of the library, with a meaning that is not traced.
_FOR_ANY_ARRAY = {*reductions.NAMES, np.array, np.asarray, np.astype, np.copy, np.ndim, np.shape, np.size, np.where}
_FOR_ANY_ARRAY |= {np.empty_like, np.full_like, np.ones_like, np.zeros_like, np.concatenate, np.stack, np.outer}


class ForeignTracer(ArrayTracer):
    """Stands for an object that ndops reads as an array, but whose own type gives some calls another meaning."""

    def __init__(self, plain: ArrayTracer, library_type: type, original: Reading | None = None) -> None:
        """`original` gives the object itself, unless the traced function computed it."""
        super().__init__(plain.recording, plain.storage, plain.layout, plain.is_scalar, plain.locked)
        self.library_type, self.original = library_type, original

    def passes_for(self) -> type:
        return self.library_type

    def _as_numpy(self) -> ArrayTracer:
        return self.viewed(self.layout)

    def _refuse(self, what: str) -> TypeError:
        return unsupported(
            f"{what} of a {self.library_type.__name__}", "apply np.asarray first, or do it before the call"
        )

    def _ask_original(self, what: str, take: Callable[..., Any], key: Any) -> Any:
        """A part of the object, which each call has the object itself pick."""
        if self.original is None:
            raise unsupported(f"{what} of a computed {self.library_type.__name__}", "apply it to the arguments")
        return self.recording.capture.admit(self.recording.readings.read(take, self.original, key), Origin.ARGUMENT)

    def call_function(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if function not in _FOR_ANY_ARRAY:
            raise self._refuse(f"np.{function.__name__}")
        return super().call_function(function, args, kwargs)

    def __setitem__(self, index: Any, value: Any) -> None:
        raise self._refuse("assignment to elements")

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and hasattr(self.library_type, name):
            if name in ("to_numpy", "numpy"):
                return self._as_numpy
            if name not in (*reductions.FUNCTIONS, "T", "astype", "copy", "reshape"):
                instead = "use a np.* function, or apply it before the call"
                raise UntraceableAttributeError(*unsupported(f"{self.library_type.__name__}.{name}", instead).args)
        return super().__getattr__(name)


def _holds_arrays(sequence: Any) -> bool:
    if not isinstance(sequence, list | tuple):
        return False
    kinds = {*map(type, sequence)} - {int, float}
    return bool(kinds) and any(isinstance(item, np.ndarray) or _holds_arrays(item) for item in sequence)


class SequenceTracer(Tracer):
    """A list that is an argument. As an operand it is an array, but its items keep their own types."""

    def __init__(self, recording: Recording, original: Reading) -> None:
        self.recording, self.original = recording, original
        self._array: ArrayTracer | None = None

    def passes_for(self) -> type:
        return type(self.original.value)

    def as_array(self) -> ArrayTracer:
        # A call converts the list before any step runs, which would miss assignments to the arrays in it.
        if self.recording.written and self.recording.readings.guard(_holds_arrays, self.original):
            return ops.array_of(self.recording, [*self])
        if self._array is None:
            self._array = self.recording.capture.array(self.original, Origin.ARGUMENT)
        return self._array

    def value(self, what: str, instead: str) -> Any:
        return [item.value(what, instead) if issubclass(type(item), Tracer) else item for item in self]

    def __len__(self) -> int:
        return int(self.recording.readings.guard(len, self.original))

    def __bool__(self) -> bool:
        return len(self) > 0

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        parts = subscripts.parts_of(index)
        if type(index) is tuple or type(parts[0]) not in (int, slice):
            return self.as_array()[index]
        item = self.recording.readings.read(operator.getitem, self.original, plain_index(parts[0]))
        return self.recording.capture.admit(item, Origin.ARGUMENT)

    def __setitem__(self, index: Any, value: Any) -> None:
        if self[index] is not value:  # `arrays[0] += x` stores the array that was there
            raise unsupported("changing a list that is an argument", "change a copy, as list(argument) makes")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if hasattr(list, name) and name != "copy":
            raise unsupported(f".{name} of a list that is an argument", "use a copy, as list(argument) makes")
        return (lambda: [*self]) if name == "copy" else getattr(self.as_array(), name)


def plain_index(index: Any) -> Any:
    """An index without stand-ins, since calls use it after the trace has ended."""
    return trees.mapped(lambda part: operator.index(part) if issubclass(type(part), Tracer) else part, index)


class Extremes(NamedTuple):
    """What a tensor's max or min gives along a dimension."""

    values: Any
    indices: Any


# A tensor's names for the positional arguments of its methods, where they are not NumPy's.
_TENSOR_ARGUMENTS = dict.fromkeys("all any argmax argmin max mean min prod sum".split(), "dim keepdim")
_TENSOR_ARGUMENTS |= dict.fromkeys(("std", "var"), "dim unbiased keepdim")
_TENSOR_KEYWORDS = {"dim": "axis", "keepdim": "keepdims", "unbiased": "ddof", "correction": "ddof"}


class TensorTracer(ForeignTracer):
    """A PyTorch tensor. Its operators mean what NumPy's do, and its methods do not."""

    precedence = 1

    def passes_for(self) -> type:
        return TensorTracer  # PyTorch's C++ trusts isinstance, and would read this object as a tensor's memory

    def _tensor(self, result: Any) -> Any:
        return TensorTracer(result, self.library_type) if is_array_tracer(result) else result

    def call_ufunc(self, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
        return self._tensor(super().call_ufunc(ufunc, method, inputs, options))

    def call_function(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = super().call_function(function, args, kwargs)
        return self._tensor(result) if function.__name__ in HANDED_OVER else result

    def call_method(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if name not in reductions.FUNCTIONS:
            return self._tensor(super().call_method(name, args, kwargs))
        names = _TENSOR_ARGUMENTS.get(name, "").split()
        if name in ("std", "var") and args and type(args[0]) is bool:
            names = ["unbiased"]
        given = dict(zip(names, args, strict=False)) | kwargs
        options = {_TENSOR_KEYWORDS.get(key, key): value for key, value in given.items()}
        if len(args) > len(names) > 0:
            raise unsupported(f"Tensor.{name} with arguments after {names[-1]}", "leave them out")
        options = reductions.named_arguments(name, () if names else args, options)
        if name in ("std", "var") and options.get("ddof") is None:
            options["ddof"] = 1
        if name not in ("all", "any") and type(axis := options.get("axis")) in (tuple, list) and not axis:
            options["axis"] = None
        result = self._tensor(numpy_calls.by_name(name, self, options))
        if name in ("max", "min") and isinstance(options.get("axis"), int | np.integer):
            return Extremes(result, self._tensor(numpy_calls.by_name(f"arg{name}", self, options)))
        return result

    def get_attribute(self, name: str) -> Any:
        return self._tensor(super().get_attribute(name))

    def __getitem__(self, index: Any) -> Any:
        return self._tensor(super().__getitem__(index))
