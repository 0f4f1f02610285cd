"""The stand-in that a traced method gets for `self`."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from .._dispatch.plans import tracer_types
from .program import Source
from .values import NumberTracer, Recorder, unsupported

_ARRAYS = np.ndarray, np.generic
_MISSING = object()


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
        return type(value), value.shape, value.dtype
    kind = type(value)
    return (kind,) if kind is float else (kind, value) if kind is int or kind is str else _Same(value)


class InstanceTracer:
    """Each call reads the attributes anew, so a program stays right after `self.w = ...`, and serves other objects."""

    def __init__(self, trace: Recorder, owner: Source, key: Any) -> None:
        """`owner` gives the object, and `key` tells it from the trace's others."""
        object.__setattr__(self, "parts", (trace, owner, key))

    def __getattribute__(self, name: str) -> Any:
        trace, owner, key = object.__getattribute__(self, "parts")
        instance = owner(trace.values)
        if name == "__class__":
            return type(instance)  # for isinstance and super
        if name == "__dict__":
            raise unsupported("vars(self)", "read each attribute by its name")
        member: Any = inspect.getattr_static(type(instance), name, None)
        if isinstance(member, property):
            return member.__get__(self, type(instance))
        if hasattr(member, "__get__") and (callable(member) or isinstance(member, classmethod)):
            # An attribute of the object's own hides its class's method.
            if not trace.guard(lambda values: name in getattr(owner(values), "__dict__", ())):
                return member.__get__(self, type(instance))

        def source(values: Sequence[Any]) -> Any:
            return getattr(owner(values), name, _MISSING)

        trace.guard(lambda values: _signature(source(values)))
        value = getattr(instance, name)
        if isinstance(value, _ARRAYS):
            attribute = trace.input(source, ("attribute", key, name))
            attribute.stays_an_array = isinstance(value, np.ndarray)
            return attribute
        return NumberTracer(trace, source) if type(value) is float else value

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise unsupported(f"assignment to self.{name}", "return the value, and assign it after the call")


tracer_types.add(InstanceTracer)


def as_self(instance: Any, tracer: Any) -> Any:
    """What a fused method gets for `self` when another fused function calls it with a tracer."""
    if type(instance) in tracer_types or type(instance) is np.ndarray:
        return instance
    trace = object.__getattribute__(tracer, "parts")[0] if type(tracer) is InstanceTracer else tracer.trace
    return InstanceTracer(trace, lambda _: instance, id(instance))
