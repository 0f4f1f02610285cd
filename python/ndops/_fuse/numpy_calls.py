"""The ndops function behind each NumPy call that a traced function may make."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._binding.generated_ops import OPS
from .._dispatch.keywords import advice
from .._ops import array as nd


def unsupported(what: str, instead: str) -> TypeError:
    return TypeError(f"nd.fuse cannot trace {what}: {instead}")


_OUTSIDE = "write it with the ops that ndops has, or call it outside the fused function"


def _check_keywords(called: str, given: Iterable[str], known: Sequence[str], reduces: bool) -> None:
    if others := [keyword for keyword in given if keyword not in known]:
        raise unsupported(f"{called} with {others[0]}=", advice(others[:1], reduces) or "leave it out")


def _invert(x: Any) -> Any:
    return nd.logical_not(x) if x.dtype == bool else nd.bitwise_xor(x, ~x.dtype.type(0))


_UFUNCS: dict[str, Callable[..., Any]] = {
    name: getattr(nd, name) for name, op in OPS.items() if op.family in ("transform", "binary") and hasattr(nd, name)
}
_UFUNCS |= {"absolute": nd.abs, "remainder": nd.mod, "invert": _invert, "positive": lambda x: nd.astype(x, x.dtype)}
_UFUNCS |= {"conjugate": nd.conj}
_UFUNCS |= {"expit": nd.sigmoid, "log_expit": nd.log_sigmoid}  # SciPy's
REDUCERS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}  # for ufunc.reduce


def ufunc(function: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    name = function.__name__
    called = f"np.{name}" if method == "__call__" else f"np.{name}.{method}"
    if method == "reduce" and name in REDUCERS:
        _check_keywords(called, options, ["axis", "dtype", "keepdims"], reduces=True)
        return getattr(nd, REDUCERS[name])(*inputs, **{"axis": 0, **options})
    if method != "__call__" or name not in _UFUNCS:
        raise unsupported(called, _OUTSIDE)
    _check_keywords(called, options, [], reduces=False)
    return _UFUNCS[name](*inputs)


def _norm(x: Any, ord: float | None = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is None:
        return nd.norm2(x, axis, keepdims=keepdims)
    if (x.ndim if axis is None else np.size(axis)) != 1 or not ord > 0:
        raise unsupported(f"np.linalg.norm of a matrix, or with ord={ord}", _OUTSIDE)
    special: Any = {1: nd.norm1, 2: nd.norm2, math.inf: nd.norm_max}.get(ord)
    return special(x, axis, keepdims=keepdims) if special else nd.norm_p(x, ord, axis, keepdims=keepdims)


def _round(x: Any, decimals: int = 0) -> Any:
    if decimals:
        raise unsupported("np.round with decimals", "scale, use np.rint, and scale back")
    return x if x.dtype.kind in "iu" else nd.rint(x)


def _where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        raise unsupported("np.where with one argument", "give the two values to choose from")
    return nd.where(condition, *choices)


# Each function, and the names that ndops has for NumPy's positional arguments after the first.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "amax": (nd.max, "axis out keepdims"),
    "amin": (nd.min, "axis out keepdims"),
    "angle": (nd.angle, "deg"),
    "conj": (nd.conj, ""),
    "conjugate": (nd.conj, ""),
    "real": (nd.real, ""),
    "imag": (nd.imag, ""),
    "astype": (nd.astype, "dtype"),
    "clip": (nd.clip, "lo hi out"),
    "count_nonzero": (nd.count_nonzero, "axis keepdims"),
    "cumsum": (nd.cumsum, "axis dtype out"),
    "norm": (_norm, "ord axis keepdims"),
    "round": (_round, "decimals"),
    "around": (_round, "decimals"),
    "copy": (lambda x: nd.astype(x, x.dtype), ""),
    "ndim": (lambda x: x.ndim, ""),
    "shape": (lambda x: x.shape, ""),
}
for _names, _arguments in {
    "sum mean prod nansum nanmean": "axis dtype out keepdims",
    "var std nanvar nanstd": "axis dtype out ddof keepdims",
    "max min nanmax nanmin any all argmax argmin nanargmax nanargmin": "axis out keepdims",
}.items():
    _FUNCTIONS |= {name: (getattr(nd, name), _arguments) for name in _names.split()}
_RENAMED = {"a_min": "lo", "a_max": "hi", "min": "lo", "max": "hi", "correction": "ddof"}


def named_arguments(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a NumPy function after its first, under the names that ndops has for them."""
    if name not in _FUNCTIONS:
        raise unsupported(f"np.{name}", _OUTSIDE)
    names = _FUNCTIONS[name][1].split()
    if len(args) > len(names):
        raise unsupported(f"np.{name} with arguments other than {', '.join(['x', *names])}", "leave them out")
    options = dict(zip(names, args, strict=False)) | {_RENAMED.get(key, key): v for key, v in kwargs.items()}
    _check_keywords(f"np.{name}", options, names, reduces="keepdims" in names)
    return options


def function(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if name == "where":
        return _where(*args)
    if not args:
        raise unsupported(f"np.{name} with its array as a keyword", "pass the array first")
    options = named_arguments(name, args[1:], kwargs)
    return _FUNCTIONS[name][0](args[0], **options)


def check_method(name: str) -> None:
    if name not in _FUNCTIONS:
        raise unsupported(f"the array attribute .{name}", _OUTSIDE)
