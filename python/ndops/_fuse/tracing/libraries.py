"""What a traced function gets in place of NumPy, SciPy, ndops and the harmless parts of the standard library."""

from __future__ import annotations

import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from . import library_calls, numpy_calls, ops, trees
from .recording import Recording
from .standins import NumberTracer, is_number, is_tracer

# Modules whose functions give the same for the same arguments, and change nothing else.
_OF_ARRAYS = (
    "numpy",
    "scipy.special",
    "scipy.linalg",
    "scipy.fft",
    "scipy.ndimage",
    "scipy.signal",
    "scipy.spatial.distance",
)
_OF_PYTHON_VALUES = """abc builtins cmath collections contextlib copy dataclasses fractions functools _functools
    itertools math numbers operator _operator typing""".split()
_NOT_HARMLESS = ("numpy.random", "numpy.testing", "numpy.ctypeslib", "numpy.lib.format", "numpy.ma")
_INPUT_AND_OUTPUT = """breakpoint input open print fromfile fromregex genfromtxt load loadtxt memmap save savetxt savez
    savez_compressed seterr set_printoptions get_environment""".split()
# These work on stand-ins as they are.
_AS_THEY_ARE = ("isscalar", "iterable", "issubdtype", "isdtype", "promote_types", "broadcast_shapes", "fuse", "threads")
_OF_DISTRIBUTIONS = ("pdf", "logpdf", "pmf", "logpmf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf")


def _is_within(module: str, packages: Any) -> bool:
    return any(module == package or module.startswith(f"{package}.") for package in packages)


class _Wrapper:
    """Stands for an object of a library, and is it in all that a subclass does not change."""

    def __init__(self, recording: Recording, wrapped: Any) -> None:
        self.__dict__.update(_recording=recording, __wrapped__=wrapped)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self.__wrapped__)

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == original(other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


def original(value: Any) -> Any:
    return value.__wrapped__ if issubclass(type(value), _Wrapper) else value


class _Namespace(_Wrapper):
    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__wrapped__, name)
        self.__dict__[name] = member = value if name.startswith("__") else self._recording.capture.admit(value)
        return member


class _Function(_Wrapper):
    def __init__(self, recording: Recording, wrapped: Any, trace: Callable[..., Any]) -> None:
        super().__init__(recording, wrapped)
        self.__dict__["_trace"] = trace

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not self._recording.open:
            return self.__wrapped__(*args, **kwargs)
        return self._trace(self._recording, self.__wrapped__, args, kwargs)


class _Subscripted(_Wrapper):
    def __getitem__(self, index: Any) -> Any:
        return library_calls.call(self._recording, self.__wrapped__.__getitem__, "np.mgrid or its kin", (index,), {})


class _ArrayType(_Wrapper):
    """`np.ndarray`, which some call in place of `np.empty`."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if len(args) > 2 or not kwargs.keys() <= {"shape", "dtype", "order"}:
            return np.ndarray(*args, **kwargs)
        return numpy_calls.function(self._recording, np.empty, args, kwargs)

    def __subclasscheck__(self, other: Any) -> bool:
        return issubclass(original(other), np.ndarray)

    def __getitem__(self, parameters: Any) -> Any:
        return np.ndarray  # in an annotation

    def __or__(self, other: Any) -> Any:
        return np.ndarray | original(other)

    __ror__ = __or__


def _of_numbers(recording: Recording, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if not kwargs and all(map(is_number, args)) and NumberTracer in map(type, args):
        return next(filter(is_tracer, args)).derive(function, *args)
    return function(*args, **kwargs)


def _of_arrays(recording: Recording, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if function is np.fromfunction and len(args) == 2 and kwargs.keys() <= {"dtype"}:
        return args[0](*numpy_calls.function(recording, np.indices, (args[1], kwargs.get("dtype", float)), {}))
    return numpy_calls.any_function(recording, function, args, kwargs)


def _standard_normal(recording: Recording, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if len(args) == 1 and not kwargs and getattr(args[0], "dtype", None) == np.float64 and is_tracer(args[0]):
        return sys.modules["scipy.special"].ndtr(args[0])
    return _of_arrays(recording, function, args, kwargs)


def _is_generator(value: Any) -> bool:
    random = sys.modules.get("numpy.random")
    return random is not None and type(value) in (random.Generator, random.RandomState)


def _draw(recording: Recording, method: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """An array of random numbers is a step. Anything else that a generator does has to happen while tracing."""
    name, owner, out = method.__name__, getattr(method, "__self__", None), kwargs.pop("out", None)
    if out is not None:
        kwargs["size"] = out.shape
    if name == "shuffle" and args and is_tracer(args[0]):
        return ops.assign(args[0], _draw(recording, owner.permutation, args, kwargs))  # type: ignore[union-attr]
    if (
        _is_generator(owner)
        and not recording.volatile
        and name not in ("seed", "set_state", "get_state", "shuffle", "spawn")
    ):
        spare = getattr(
            np.random.RandomState(0) if type(owner) is np.random.RandomState else np.random.default_rng(0), name
        )
        count = len(recording.steps)
        try:
            result = library_calls.call(recording, method, f"random {name}", args, kwargs, spare)
        except TypeError:
            result = None
        if is_tracer(result) and not result.is_scalar:
            return ops.store(out, result)
        del recording.steps[count + (result is None) * len(recording.steps) :]
    recording.go_volatile(f"it calls NumPy's random {name}")
    args, kwargs = trees.mapped(lambda x: _as_drawn_from(recording, x), (args, kwargs))
    result = method(*args, **kwargs)
    if type(result) is np.ndarray and result.dtype.kind in "biufc":
        return ops.store(out, ops.constant(recording, result))
    return _Namespace(recording, result) if _is_generator(result) else result


def _as_drawn_from(recording: Recording, value: Any) -> Any:
    if not is_tracer(value):
        return original(value)
    return (
        value.value() if type(value) is NumberTracer else recording.elements(ops.array_of(recording, value).current)[()]
    )


def stand_in(recording: Recording, value: Any) -> Any:
    """For a module, function or class of a library whose behaviour is known. For anything else, NotImplemented."""
    if isinstance(value, types.ModuleType):
        known = _is_within(value.__name__, ("numpy", "scipy", "ndops", *_OF_PYTHON_VALUES))
        return _Namespace(recording, value) if known else NotImplemented
    distributions = sys.modules.get("scipy.stats._distn_infrastructure")
    if _is_generator(value) or isinstance(value, getattr(distributions, "rv_generic", ())):
        return _Namespace(recording, value)
    if value is np.ndarray:
        return _ArrayType(recording, value)
    if any(value is maker for maker in (np.mgrid, np.ogrid, np.r_, np.c_)):
        return _Subscripted(recording, value)
    if isinstance(value, np.ufunc) and value.types and all(set(loop) <= set("O->") for loop in value.types):
        return NotImplemented  # np.frompyfunc has made it from a function that may read anything
    if isinstance(value, np.ufunc) or value is np.s_ or value is np.index_exp:
        return value
    if not callable(value) or (name := getattr(value, "__name__", None)) is None or name in _INPUT_AND_OUTPUT:
        return NotImplemented
    owner, module = getattr(value, "__self__", None), getattr(value, "__module__", None) or ""
    if _is_generator(owner) or _is_within(module, ["numpy.random"]):
        return _Function(recording, value, _draw)
    if isinstance(owner, getattr(distributions, "rv_generic", ())) and name in _OF_DISTRIBUTIONS:
        is_normal = name == "cdf" and owner is sys.modules["scipy.stats"].norm
        return _Function(recording, value, _standard_normal if is_normal else _of_arrays)
    if isinstance(owner, np.ufunc):
        return value
    if not (owner is None or isinstance(owner, types.ModuleType)) or _is_within(module, _NOT_HARMLESS):
        return NotImplemented
    if _is_within(module, _OF_PYTHON_VALUES):
        if hasattr(value, "__wrapped__") or type(value).__name__ in ("partial", "_lru_cache_wrapper"):
            return NotImplemented
        return _Function(recording, value, _of_numbers) if module in ("math", "cmath") else value
    if module == "ndops" or _is_within(module, _OF_ARRAYS):
        if isinstance(value, type) or name in _AS_THEY_ARE:
            return value
        return _Function(recording, value, numpy_calls.ndops_function if module == "ndops" else _of_arrays)
    return NotImplemented
