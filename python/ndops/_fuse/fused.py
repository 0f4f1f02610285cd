"""`nd.fuse`: a whole expression in few passes over memory."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._dispatch.plans import tracer_among
from .._operands.arrays import as_array, remember
from .._operands.numbers import WEAK

if TYPE_CHECKING:
    from .program import Program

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
        self._is_method = False

    def __set_name__(self, owner: type, name: str) -> None:
        # A function that the class only refers to may be called from elsewhere too.
        defined_here = getattr(self._function, "__qualname__", "").rpartition(".")[0] == owner.__qualname__
        self._is_method |= defined_here and not isinstance(self._function, staticmethod)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None or not self._is_method:
            return self
        method: Any = functools.partial(self, instance)
        method.explain = functools.partial(self.explain, instance)
        return method

    def __call__(self, /, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        """Call the function. `out` is an array, or a tuple with an array or None for each result."""
        values = [*args, *kwargs.values()] if kwargs else [*args]
        if out is None and (tracer := tracer_among(*values)) is not None:
            if self._is_method and args:
                from .instance import as_self

                args = as_self(args[0], tracer), *args[1:]
            return self._function(*args, **kwargs)  # it becomes part of the caller's program
        return self._program(values, kwargs).run(values, out)

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """The passes that a call with these arguments makes, a line for each."""
        values = [*args, *kwargs.values()]
        return self._program(values, kwargs).explain(values)

    def _program(self, values: list[Any], names: Iterable[str]) -> Program:
        """The program for these arguments, which this turns into what the program's sources read."""
        signature: list[Any] = [*names]
        kept: dict[Any, Any] = {}
        for position, value in enumerate(values):
            kind = type(value)
            if kind is np.ndarray:
                signature += value.ndim, value.dtype
            elif kind in WEAK or (position == 0 and self._is_method):
                signature.append(kind)
            elif kind in _STATIC:
                signature.append(_static_key(value, position))
            else:
                kept[position] = value
                values[position] = value = as_array(value, f"argument {position}")
                signature += kind, value.ndim, value.dtype
        values.append(kept)
        key: tuple[Any, ...] = tuple(signature)
        # The programs of one signature form a tree, with a branch for each way in which a program can fail to fit.
        while (program := self._programs.get(key)) is not None:
            if (misfit := program.misfit(values)) is None:
                return program
            key = (*key, misfit)
        from .trace import trace  # most programs never fuse

        program = trace(self._function, values, [*names], self._is_method)
        remember(self._programs, key, program)
        return program

    def __reduce__(self) -> str | tuple[Any, ...]:
        # As a decorator, this object has taken the name by which pickle would look for the function.
        name = getattr(self._function, "__qualname__", "")
        found: Any = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is self:
            return name
        return fuse, (self._function,)


def fuse(function: Callable[..., Any]) -> Fused:
    """Turn a function written with operators, `np.*` and `nd.*` calls into one native program.

    The function is traced once for each signature: the types, dtypes and ranks of its arrays, the types of its
    numbers, and the values of its bool, str, tuple and None arguments. Intermediate values then live only
    in cache. Elementwise results have the same bits as the separate ndops calls give.

    >>> kernel = nd.fuse(lambda a, b: np.sum(np.exp(-((a - b) ** 2)), axis=1))
    >>> kernel(a, b)
    """
    return Fused(function)
