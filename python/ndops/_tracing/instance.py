"""The stand-in that a traced method gets for `self`."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .._plans import tracer_types
from .values import NumberTracer, unsupported

if TYPE_CHECKING:
    from .trace import Trace

_ARRAYS = np.ndarray, np.generic


class _Same:
    """Equals another only if both hold the very same object."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return type(other) is _Same and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def _signature(value: Any) -> Any:
    """What a program that has read an attribute depends on."""
    if isinstance(value, _ARRAYS):
        return value.shape, value.dtype
    kind = type(value)
    return (kind,) if kind is float else (kind, value) if kind is int or kind is str else _Same(value)


class InstanceTracer:
    """Each call reads the attributes anew, so a program stays right after `self.w = ...`, and serves other objects."""

    def __init__(self, trace: Trace) -> None:
        object.__setattr__(self, "trace", trace)

    def __getattribute__(self, name: str) -> Any:
        trace: Trace = object.__getattribute__(self, "trace")
        instance = trace.values[0]
        if name == "__class__":
            return type(instance)  # for isinstance and super
        member: Any = inspect.getattr_static(type(instance), name, None)
        is_method = hasattr(member, "__get__") and (callable(member) or isinstance(member, classmethod))
        if isinstance(member, property) or (is_method and name not in getattr(instance, "__dict__", ())):
            return member.__get__(self, type(instance))

        def source(values: Sequence[Any]) -> Any:
            return getattr(values[0], name, None)

        trace.guard(lambda values: _signature(source(values)))
        value = getattr(instance, name)
        if isinstance(value, _ARRAYS):
            return trace.input(source, ("attribute", name))
        return NumberTracer(trace, source) if type(value) is float else value

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise unsupported(f"assignment to self.{name}", "return the value, and assign it after the call")


tracer_types.add(InstanceTracer)
