"""The ndops function behind each NumPy call that a traced function may make."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._binding.generated_ops import OPS
from .._ops import array as nd


def unsupported(what: str, instead: str) -> TypeError:
    return TypeError(f"nd.fuse cannot trace {what}: {instead}")


_OUTSIDE = "write it with the ops that ndops has, or call it outside the fused function"


def _invert(x: Any) -> Any:
    return nd.logical_not(x) if x.dtype == bool else nd.bitwise_xor(x, ~x.dtype.type(0))


_UFUNCS: dict[str, Callable[..., Any]] = {
    name: getattr(nd, name) for name, op in OPS.items() if op.family in ("transform", "binary") and hasattr(nd, name)
}
_UFUNCS |= {"absolute": nd.abs, "remainder": nd.mod, "invert": _invert, "positive": lambda x: nd.astype(x, x.dtype)}
_UFUNCS |= {"expit": nd.sigmoid, "log_expit": nd.log_sigmoid}  # SciPy's
_REDUCERS = {"add": nd.sum, "multiply": nd.prod, "maximum": nd.max, "minimum": nd.min}


def ufunc(function: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    name = function.__name__
    if method == "reduce" and name in _REDUCERS and options.keys() <= {"axis", "dtype", "keepdims"}:
        return _REDUCERS[name](*inputs, **{"axis": 0, **options})
    if method != "__call__" or name not in _UFUNCS:
        raise unsupported(f"np.{name}" + ("" if method == "__call__" else f".{method}"), _OUTSIDE)
    if options:
        raise unsupported(f"np.{name} with {', '.join(options)}=", "use astype and np.where")
    return _UFUNCS[name](*inputs)


def _norm(x: Any, ord: float | None = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is None:
        return nd.norm2(x, axis, keepdims=keepdims)
    if (x.ndim if axis is None else np.size(axis)) != 1 or not ord > 0:
        raise unsupported(f"np.linalg.norm of a matrix, or with ord={ord}", _OUTSIDE)
    special = {1: nd.norm1, 2: nd.norm2, math.inf: nd.norm_max}.get(ord)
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


def function(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if name == "where":
        return _where(*args)
    if name not in _FUNCTIONS or not args:
        raise unsupported(f"np.{name}", _OUTSIDE)
    target, positional = _FUNCTIONS[name]
    names = positional.split()
    options = dict(zip(names, args[1:], strict=False)) | {_RENAMED.get(key, key): v for key, v in kwargs.items()}
    if len(args) > 1 + len(names) or not options.keys() <= set(names):
        raise unsupported(f"np.{name} with arguments other than {', '.join(['x', *names])}", "use np.where beforehand")
    return target(args[0], **options)


def method(name: str, x: Any) -> Callable[..., Any]:
    """An array's method."""
    if name not in _FUNCTIONS:
        raise unsupported(f"the array attribute .{name}", _OUTSIDE)
    return lambda *args, **kwargs: function(name, (x, *args), kwargs)
