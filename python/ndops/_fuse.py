"""`nd.fuse`: a whole expression in few passes over memory."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._numbers import WEAK
from ._operands import as_array, remember
from ._plans import tracer_among

if TYPE_CHECKING:
    from ._tracing.program import Program

__all__ = ["Fused", "fuse"]

_STATIC = (bool, str, tuple, type(None))


def _static_key(value: Any, position: int) -> Any:
    """Tells apart what equality does not: (1,), (1.0,) and (True,), or the two zeros."""
    if isinstance(value, tuple):
        return type(value), *[_static_key(item, position) for item in value]
    if isinstance(value, np.ndarray | list):
        raise TypeError(f"argument {position} is a tuple that holds arrays or lists: pass each as an argument")
    return type(value), repr(value) if isinstance(value, float | complex | np.inexact) else value


class Fused:
    """A function of arrays that runs as one native program. `nd.fuse` makes it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"fuse needs a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._programs: dict[Any, Program] = {}

    def __call__(self, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        """Call the function. `out` is an array, or a tuple with an array or None for each result."""
        if tracer_among(*args, *kwargs.values()) is not None and out is None:
            return self._function(*args, **kwargs)  # it becomes part of the caller's program
        program, values = self._prepare(args, kwargs)
        return program.run(values, out)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """The passes that a call with these arguments makes, a line for each."""
        program, values = self._prepare(args, kwargs)
        return program.explain(values)

    def _prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Program, list[Any]]:
        values: list[Any] = []
        signature: list[Any] = [*kwargs]
        for position, value in enumerate((*args, *kwargs.values())):
            if type(value) in WEAK:
                signature.append(type(value))
            elif type(value) in _STATIC:
                signature.append(_static_key(value, position))
            else:
                value = as_array(value, f"argument {position}")
                signature.append((value.dtype, value.ndim))
            values.append(value)
        values.append({})  # for the numbers that the function computes from its arguments
        key: tuple[Any, ...] = tuple(signature)
        program = self._programs.get(key)
        if program is not None and not program.fits(values):
            key = (*key, program.specifics(values))
            program = self._programs.get(key)
        if program is None or not program.fits(values):
            from ._tracing.trace import trace  # most programs never fuse

            program = remember(self._programs, key, trace(self._function, values, list(kwargs)))
        return program, values

    def __reduce__(self) -> str | tuple[Any, ...]:
        # As a decorator, this object has taken the name by which pickle would look for the function.
        name = getattr(self._function, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return fuse, (self._function,)


def fuse(function: Callable[..., Any]) -> Fused:
    """Turn a function written with operators, `np.*` and `nd.*` calls into one native program.

    The function is traced once for each signature: the dtypes and ranks of its arrays, the types of its
    numbers, and the values of its bool, str, tuple and None arguments. Intermediate values then live only
    in cache. Elementwise results have the same bits as the separate ndops calls give.

    >>> kernel = nd.fuse(lambda a, b: np.sum(np.exp(-((a - b) ** 2)), axis=1))
    >>> kernel(a, b)
    """
    return Fused(function)
