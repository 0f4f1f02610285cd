"""The ndops function behind each NumPy function that takes its arguments under other names or in other places."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..._dispatch.keywords import advice
from ..._ops import array as nd
from .messages import OUTSIDE, unsupported

REDUCERS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}  # for ufunc.reduce
REDUCERS |= {"logical_and": "all", "logical_or": "any"}


def check_keywords(called: str, given: Iterable[str], known: Sequence[str], reduces: bool) -> None:
    if others := [keyword for keyword in given if keyword not in known]:
        raise unsupported(f"{called} with {others[0]}=", advice(others[:1], reduces) or "leave it out")


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is None or (ord == "fro" and (x.ndim if axis is None else np.size(axis)) == 2):
        return nd.norm2(x, axis, keepdims=keepdims)
    if (x.ndim if axis is None else np.size(axis)) != 1 or not ord > 0:
        return NotImplemented
    special: Any = {1: nd.norm1, 2: nd.norm2, math.inf: nd.norm_max}.get(ord)
    return special(x, axis, keepdims=keepdims) if special else nd.norm_p(x, ord, axis, keepdims=keepdims)


def _round(x: Any, decimals: int = 0) -> Any:
    return NotImplemented if decimals else x.copied(is_scalar=x.is_scalar) if x.dtype.kind in "iu" else nd.rint(x)


# Each function, and the names that ndops has for NumPy's positional arguments after the first.
FUNCTIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "amax": (nd.max, "axis out keepdims"),
    "amin": (nd.min, "axis out keepdims"),
    "clip": (nd.clip, "lo hi out"),
    "count_nonzero": (nd.count_nonzero, "axis keepdims"),
    "cumsum": (nd.cumsum, "axis dtype out"),
    "norm": (_norm, "ord axis keepdims"),
    "round": (_round, "decimals out"),
    "around": (_round, "decimals out"),
}
for _names, _arguments in {
    "sum mean prod nansum nanmean": "axis dtype out keepdims",
    "var std nanvar nanstd": "axis dtype out ddof keepdims",
    "max min nanmax nanmin any all argmax argmin nanargmax nanargmin": "axis out keepdims",
}.items():
    FUNCTIONS |= {name: (getattr(nd, name), _arguments) for name in _names.split()}
NUMPYS = {name: np.linalg.norm if name == "norm" else getattr(np, name) for name in FUNCTIONS}
NAMES = {function: name for name, function in NUMPYS.items()}
_RENAMED = {"a_min": "lo", "a_max": "hi", "min": "lo", "max": "hi", "correction": "ddof"}


def named_arguments(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a NumPy function after its first, under the names that ndops has for them."""
    if name not in FUNCTIONS:
        raise unsupported(f"np.{name}", OUTSIDE)
    names = FUNCTIONS[name][1].split()
    if len(args) > len(names):
        raise unsupported(f"np.{name} with arguments other than {', '.join(['x', *names])}", "leave them out")
    options = dict(zip(names, args, strict=False)) | {_RENAMED.get(key, key): v for key, v in kwargs.items()}
    check_keywords(f"np.{name}", options, names, reduces="keepdims" in names)
    return options
