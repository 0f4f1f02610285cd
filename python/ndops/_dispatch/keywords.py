"""NumPy's keywords that ndops lacks, and what to write in their place."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ELEMENTWISE = {
    "where": "compute every element and then choose, as in nd.where(mask, result, other)",
    "dtype": "convert the inputs first, as in nd.astype(x, dtype)",
    "casting": "convert with nd.astype(x, dtype), which allows any cast",
    "order": "pass an array in that order as out=",
}
_REDUCTION = {
    "where": "reduce nd.where(mask, x, neutral), with a neutral value such as 0 for a sum, or NaN for a nan function",
    "dtype": "convert the result, as in nd.astype(result, dtype)",
    "initial": "combine the result with that value afterwards",
    "correction": "write ddof=",
    "mean": "leave it out, since the mean costs no second read",
}


def advice(keywords: Iterable[str], reduces: bool = False) -> str:
    """What to write for the first of some keywords that has an alternative, or nothing."""
    known = _REDUCTION if reduces else _ELEMENTWISE
    return next((known[keyword] for keyword in keywords if keyword in known), "")


def refuse_keywords(function: str, keywords: Iterable[str], reduces: bool = False) -> NoReturn:
    keyword = next(iter(keywords))
    instead = advice([keyword], reduces)
    raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}" + (instead and f": {instead}"))


def hide_refused(function: _Function) -> _Function:
    """Leave `**refused` out of a function's signature. It is there only to reach `refuse_keywords`."""
    signature = inspect.signature(function)
    function.__signature__ = signature.replace(parameters=[*signature.parameters.values()][:-1])  # type: ignore[attr-defined]
    return function
