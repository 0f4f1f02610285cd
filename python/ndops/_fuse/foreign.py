"""Stand-ins for lists and PyTorch tensors, and what they share with those for pandas and xarray."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import numpy_calls
from .program import Source
from .values import ArrayTracer, unsupported, with_plain_integers

# NumPy hands these functions to an object's own method, so their results have its type.
HANDED_OVER = {"amax": "max", "amin": "min", "around": "round"} | {
    name: name for name in "all any argmax argmin clip cumsum max mean min prod round std sum var".split()
}


class UntraceableAttributeError(TypeError, AttributeError):
    """A refusal that `hasattr` takes for a no."""


class ForeignTracer(ArrayTracer):
    """Stands for an object that ndops reads as an array, but whose own type gives some calls another meaning."""

    def __init__(self, plain: ArrayTracer, library_type: type, original: Source | None = None) -> None:
        """`original` gives the object itself, unless the traced function computed it."""
        super().__init__(plain.trace, plain.value, plain.example_shape, plain.dtype)
        self.library_type, self.original, self.viewed = library_type, original, plain.viewed

    def passes_for(self) -> type:
        return self.library_type

    def _as_numpy(self) -> ArrayTracer:
        plain = self.alias()
        self.viewed = plain.viewed = plain.stays_an_array = True
        return plain

    def _ask_original(self, what: str, take: Callable[[Any], Any]) -> Any:
        """A part of the object, which each call has the object itself pick."""
        if (original := self.original) is None:
            raise unsupported(f"{what} of a computed {self.library_type.__name__}", "apply it to the arguments")
        return self.trace.stand_in(lambda values: take(original(values)), (original, what))

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and hasattr(self.library_type, name):
            if name in ("to_numpy", "numpy"):
                return self._as_numpy
            if not hasattr(np.ndarray, name):
                instead = "use a np.* function, or apply it before the call"
                raise UntraceableAttributeError(*unsupported(f"{self.library_type.__name__}.{name}", instead).args)
        return super().__getattr__(name)


class SequenceTracer(ForeignTracer):
    """A list or its like. As an operand it is an array, but its items keep their own types."""

    def __getitem__(self, index: Any) -> Any:
        if type(index := with_plain_integers(index)) in (int, slice):
            return self._ask_original(f"the index {index}", lambda items: items[index])
        return super().__getitem__(index)

    def __len__(self) -> int:
        return self.trace.guard(lambda values: len(self.original(values)))  # type: ignore[misc]

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        return (self[i] for i in range(len(self)))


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
        return TensorTracer(result, self.library_type) if isinstance(result, ArrayTracer) else result

    def call_ufunc(self, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
        return self._tensor(super().call_ufunc(ufunc, method, inputs, options))

    def call_function(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = super().call_function(name, args, kwargs)
        return self._tensor(result) if name in HANDED_OVER else result

    def call_method(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        names = _TENSOR_ARGUMENTS.get(name, "").split()
        if name in ("std", "var") and args and type(args[0]) is bool:
            names = ["unbiased"]
        given = dict(zip(names, args, strict=False)) | kwargs
        options = {_TENSOR_KEYWORDS.get(key, key): value for key, value in given.items()}
        if len(args) > len(names) > 0:
            raise unsupported(f"Tensor.{name} with arguments after {names[-1]}", "leave them out")
        options = numpy_calls.named_arguments(name, () if names else args, options)
        if name in ("std", "var") and options.get("ddof") is None:
            options["ddof"] = 1
        if name not in ("all", "any") and type(axis := options.get("axis")) in (tuple, list) and not axis:
            options["axis"] = None
        result = self._tensor(numpy_calls.function(name, [self], options))
        if name in ("max", "min") and isinstance(options.get("axis"), int | np.integer):
            return Extremes(result, self._tensor(numpy_calls.function(f"arg{name}", [self], options)))
        return result

    def _view(self, what: str, take: Callable[[Any], Any]) -> ArrayTracer:
        return self._tensor(super()._view(what, take))

    def __getitem__(self, index: Any) -> ArrayTracer:
        return self._tensor(super().__getitem__(index))
