"""All that a call takes from its arguments and its surroundings, and what must hold of it for a plan to fit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

# As in capi/python_fuse.c.
NOTHING, SAME, EQUAL, TYPE, BITS, ARRAY, WRITEABLE_ARRAY = range(7)
_MAX_ARGUMENTS = 3


class Reading:
    """An argument, or a function of constants and earlier readings. Each call repeats it before any step runs."""

    __slots__ = ("arguments", "check", "expected", "function", "number", "path", "value")

    def __init__(self, number: int, function: Any, arguments: tuple[Any, ...], value: Any, path: int) -> None:
        self.number, self.function, self.arguments = number, function, arguments
        self.value = value  # in the call that is being traced
        self.path = path  # a hash that is the same in the function's other traces
        self.check: int = NOTHING
        self.expected: Any = None

    def require(self, check: int, expected: Any = None) -> Any:
        """Make the plan depend on this being as it is now, and return the value."""
        if self.check not in (NOTHING, TYPE):  # any other check implies the type
            return self.value
        self.check = check
        self.expected = type(self.value) if check == TYPE else self.value if expected is None else expected
        return self.value


def _name(argument: Any) -> Any:
    kind = type(argument)
    return argument if kind is Reading else (kind, argument) if kind is str or kind is int else id(argument)


def _is_inexact(value: Any) -> bool:
    return type(value) in (float, complex) or (
        isinstance(value, np.generic) and (value.dtype.kind in "fc" or value.dtype.name == "bfloat16")
    )


def _pair(first: Any, second: Any) -> tuple[Any, ...]:
    return *first, second


def _apply(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return function(*arguments)


class Readings:
    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.all = [Reading(i, None, (i,), value, i) for i, value in enumerate(arguments)]
        self.arguments = self.all[:]
        self.failures: list[Exception] = []  # errors that other values might not have caused
        self._known: dict[Any, Reading] = {}

    def read(self, function: Callable[..., Any], *arguments: Any) -> Reading:
        if len(arguments) > _MAX_ARGUMENTS:
            listed: Any = ()
            for argument in arguments:
                listed = self.read(_pair, listed, argument)
            return self.read(_apply, function, listed)
        key = id(function), *map(_name, arguments)
        if (reading := self._known.get(key)) is None:
            try:
                value = function(*[a.value if type(a) is Reading else a for a in arguments])
            except Exception as error:
                self.failures.append(error)
                raise
            path = hash(tuple([part.path if type(part) is Reading else part for part in key]))
            reading = self._known[key] = Reading(len(self.all), function, arguments, value, path)
            self.all.append(reading)
        return reading

    def forget(self) -> None:
        """After the function has changed something, a reading may give another value."""
        self._known.clear()

    def guard(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Tie the plan to the present value of something, and return that."""
        return self.pin(self.read(function, *arguments))

    def pin(self, reading: Reading) -> Any:
        # Equality would not do for NaN and the two zeros.
        return reading.require(BITS if _is_inexact(reading.value) else EQUAL)
