"""`nd.fuse`: a whole NumPy function in few passes over memory."""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from .._dispatch.plans import tracer_among
from .._imports import import_late
from .replay import replay, run_traced

# A call tries the plans that were last found, then those for its shapes and dtypes, and is traced if none fits.
_RECENT_PLANS, _PLANS_OF_A_SIGNATURE, _SIGNATURES = 4, 16, 256


class _Keywords(tuple[str, ...]):
    """Ends the arguments of a call that has keywords."""


class Fused:
    """A function of arrays that runs as native programs. `nd.fuse` makes it."""

    _is_fused = True

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"fuse needs a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._recent: tuple[Any, ...] = ()
        self._plans: dict[Any, tuple[Any, ...]] = {}
        self._is_method = False
        code = function.__code__ if type(function) is types.FunctionType and function.__module__ != "ndops" else None
        self._has_out = code is not None and "out" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self._tracing = import_late("ndops._fuse.tracing.trace")  # most programs never fuse
        self._history = self._tracing.History()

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
        if kwargs or out is not None:
            args = self._with_keywords(args, out, kwargs)
        result = replay(plans := self._recent, args)
        return self._call_anew(args) if result is plans else result

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """The passes and calls that the function makes for these arguments, a line for each."""
        traced = self._trace(self._with_keywords(args, kwargs.pop("out", None), kwargs) if kwargs else args)
        lines = import_late("ndops._fuse.lowering.explain").explain(traced.work)
        return "\n".join([*lines, f"Each call is traced anew, since {traced.volatile}."] if traced.volatile else lines)

    def _with_keywords(self, args: tuple[Any, ...], out: Any, kwargs: dict[str, Any]) -> tuple[Any, ...]:
        if self._has_out and out is not None:
            kwargs["out"], out = out, None
        return *args, *kwargs.values(), out, _Keywords(kwargs)

    def _trace(self, args: tuple[Any, ...]) -> Any:
        names = args[-1] if args and type(args[-1]) is _Keywords else None
        return self._tracing.trace(self._function, args, names, self._is_method, self._history)

    def _call_anew(self, args: tuple[Any, ...]) -> Any:
        if (tracer := tracer_among(*args)) is not None:
            return self._call_within(tracer.recording, args)
        signature = tuple([(x.shape, x.dtype) if type(x) is np.ndarray else type(x) for x in args])
        plans = self._plans.get(signature, ())
        for plan in plans:
            if (result := replay(alone := (plan,), args)) is not alone:
                break
        else:
            plan, readings, _, volatile = self._trace(args)
            if volatile:
                self._history.numbers_may_vary = False
                return run_traced(plan, readings)
            if len(self._plans) >= _SIGNATURES:
                self._plans.clear()
            self._plans[signature] = (plan, *plans)[:_PLANS_OF_A_SIGNATURE]
            result = run_traced(plan, readings)
        self._recent = (plan, *self._recent)[:_RECENT_PLANS]
        return result

    def _call_within(self, recording: Any, args: tuple[Any, ...]) -> Any:
        """Another function's trace has reached this one, which becomes part of it."""
        function = recording.capture.admit(self._function)
        if type(names := args[-1]) is not _Keywords:
            return function(*args)
        *values, out, _ = args
        positional = len(values) - len(names)
        return self._tracing.ops.store(
            out, function(*values[:positional], **dict(zip(names, values[positional:], strict=True)))
        )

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
    """Make a function of NumPy arrays run as native programs, whose intermediate values stay in cache.

    The function may use operators, slices, assignments, loops, and `np.*` and `nd.*` calls. Its first call with new
    shapes or dtypes records what it does, and later calls repeat that without running its Python.

    >>> kernel = nd.fuse(lambda a, b: np.sum(np.exp(-((a - b) ** 2)), axis=1))
    >>> kernel(a, b)
    """
    return Fused(function)
