"""What a traced function gets in place of the user's own objects, classes and modules."""

from __future__ import annotations

import functools
import inspect
import operator
import types
from collections.abc import Callable
from typing import Any

from .messages import unsupported

MISSING = object()

_SPECIAL = """call getitem setitem len iter next bool contains enter exit eq ne lt le gt ge hash float int index
    neg pos abs invert str repr format""".split()
_SPECIAL += [
    p + name for name in "add sub mul truediv floordiv mod pow matmul and or xor".split() for p in ("", "r", "i")
]
_GENERATED = """__init__ __new__ __repr__ __eq__ __hash__ __lt__ __le__ __gt__ __ge__ __setattr__ __delattr__
    __getstate__ __setstate__ __getnewargs__ __replace__ __annotate_func__ _make _replace _asdict _fields
    _field_defaults""".split()
_HEAP_TYPE = 1 << 9


def is_written_in_python(kind: type) -> bool:
    """Whether all that an object holds is in its attributes."""
    return kind is types.SimpleNamespace or all(
        base.__flags__ & _HEAP_TYPE and not isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        for base in kind.__mro__[:-1]
    )


def is_a_record(kind: type) -> bool:
    """Whether a class is a named tuple or a dataclass without code of its own, which would run untraced."""
    fields = getattr(kind, "__dataclass_fields__", None)
    if fields is None and not (issubclass(kind, tuple) and hasattr(kind, "_fields")):
        return False
    if fields and (not kind.__dataclass_params__.init or any(callable(f.default_factory) for f in fields.values())):  # type: ignore[attr-defined]
        return False
    own = {*_GENERATED, *(fields or ()), *getattr(kind, "_fields", ())}
    members = [item for base in kind.__mro__ if base not in (tuple, object) for item in vars(base).items()]
    return all(name in own or (name.startswith("__") and not callable(member)) for name, member in members)


class Proxy:
    """Each call reads the attributes anew, so a plan stays right after `self.w = ...`, and serves other objects."""

    def __init__(self, capture: Any, source: Any, value: Any, origin: Any) -> None:
        """`source` is the reading that gives the object, or the object itself."""
        object.__setattr__(self, "parts", (capture, source, value, origin))

    def __getattribute__(self, name: str) -> Any:
        capture, source, value, origin = parts(self)
        if name == "__class__":
            return type(value)  # for isinstance
        if name == "__dict__":
            raise unsupported("vars of an object", "read each attribute by its name")
        if name == "__mro_entries__" and isinstance(value, type):
            return lambda _: (value,)
        member = inspect.getattr_static(type(value), name, None)
        if isinstance(member, property) and member.fget is not None:
            capture.readings.guard(getattr, type(value), name)
            return capture.admit(member.fget)(self)
        reading = capture.readings.read(getattr, source, name, MISSING)
        if (attribute := capture.admit(reading, origin)) is MISSING:
            raise AttributeError(f"{type(value).__name__!r} object has no attribute {name!r}")
        return attribute

    def __setattr__(self, name: str, new: Any) -> None:
        capture, source, value, _ = parts(self)
        has_code = isinstance(inspect.getattr_static(type(value), name, None), property)
        if has_code or isinstance(type(value).__setattr__, types.FunctionType):
            capture.recording.go_volatile(f"it assigns to the attribute {name}")
        if capture.effects.set_attribute(value, name, capture.readings.read(getattr, source, name, MISSING), new):
            capture.readings.forget()

    def __delattr__(self, name: str) -> None:
        raise unsupported(f"deleting the attribute {name}", "do it outside the fused function")


def parts(proxy: Proxy) -> tuple[Any, ...]:
    return object.__getattribute__(proxy, "parts")


def _forwarded(name: str) -> Callable[..., Any]:
    def method(self: Proxy, /, *args: Any, **kwargs: Any) -> Any:
        capture, _, value, _ = parts(self)
        if isinstance(member := inspect.getattr_static(type(value), name), types.WrapperDescriptorType):
            return member(value, *map(capture.original, args))
        return getattr(self, name)(*args, **kwargs)

    return method


@functools.cache
def _proxy_class(names: tuple[str, ...]) -> type[Proxy]:
    return type("Proxy", (Proxy,), {name: _forwarded(name) for name in names})


def proxy_class(kind: type) -> type[Proxy]:
    """Python looks for special methods on the class, so that must have the same ones."""
    defined = {name for base in kind.__mro__[:-1] for name, member in vars(base).items() if member is not None}
    return _proxy_class(tuple(f"__{name}__" for name in _SPECIAL if f"__{name}__" in defined))


class ClassProxy(Proxy):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        capture, _, kind, _ = parts(self)
        if not is_a_record(kind):
            capture.recording.go_volatile(f"it makes a {kind.__name__}")
        return kind(*args, **kwargs)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, parts(self)[2])

    def __subclasscheck__(self, other: Any) -> bool:
        return issubclass(parts(self)[0].original(other), parts(self)[2])

    def __or__(self, other: Any) -> Any:
        return operator.or_(parts(self)[2], parts(self)[0].original(other))

    __ror__ = __or__
