"""Ops that copy, convert and choose."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._binding.generated_ops import OPS
from .._dispatch.elementwise import elementwise
from .._dispatch.keywords import hide_refused, refuse_keywords
from .._dispatch.plans import tracer_among
from .._operands import Array
from .._operands.arrays import as_array, check_out
from .._operands.dtypes import flags
from .._operands.numbers import WEAK, weak_array

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["astype", "clip", "copyto", "fill", "where"]


def astype(x: ArrayLike, dtype: DTypeLike) -> Any:
    """A copy of x in another dtype, rounded once. Floats are truncated to integers, and integers wrap around."""
    wanted = np.dtype(dtype)
    flags(wanted, "the result")
    converted = elementwise(OPS["astype"].number, b"", wanted, x, None)
    return np.asarray(converted, wanted) if issubclass(type(x), np.ndarray) else converted


@hide_refused
def copyto(dst: Array, src: ArrayLike, **refused: None) -> None:
    """Broadcast src into dst, whose dtype must be of src's kind or a higher one. They may overlap."""
    if refused:
        refuse_keywords("copyto", refused)
    target = check_out(dst, None, name="dst")
    if type(src) not in WEAK:
        src = as_array(src, "src")
        while src.ndim > target.ndim and len(src) == 1:
            src = src[0, ...]
        if src.ndim > target.ndim or any(
            n not in (1, m) for n, m in zip(src.shape[::-1], target.shape[::-1], strict=False)
        ):
            raise ValueError(f"could not broadcast src from shape {src.shape} into dst's shape {target.shape}")
    elementwise(OPS["copyto"].number, b"", None, target, src, target)


def fill(out: Array, value: Any) -> Array:
    """Set every element of out to a number, and return out."""
    dtype = check_out(out, None).dtype
    scalar = weak_array(value, dtype, dtype) if type(value) in WEAK else as_array(value, "value")
    if scalar.ndim:
        raise ValueError(f"value must be one number, but has shape {scalar.shape}: use copyto")
    elementwise(OPS["astype"].number, b"", None, scalar, out)
    return out


def where(cond: ArrayLike, x: ArrayLike, y: ArrayLike, out: Array | None = None) -> Any:
    """x where cond is true, and y elsewhere."""
    return elementwise(OPS["where"].number, b"", None, cond, x, y, out)


@hide_refused
def clip(
    x: ArrayLike,
    lo: ArrayLike | None = None,
    hi: ArrayLike | None = None,
    out: Array | None = None,
    *,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    **refused: None,
) -> Any:
    """min(max(x, lo), hi). A bound may be an array, or None, and may go by either of NumPy's names for it."""
    if refused:
        refuse_keywords("clip", refused)
    if min is not None or max is not None or a_min is not None or a_max is not None:
        lo, hi = _only(lo=lo, min=min, a_min=a_min), _only(hi=hi, max=max, a_max=a_max)
    values: Any = x if type(x) is np.ndarray or tracer_among(x) is not None else as_array(x)
    if not values.ndim:
        values = astype(values, values.dtype)  # as in NumPy, a Python number is not weak here
    if values.dtype.kind in "iu":
        # A bound past the dtype's range bounds nothing.
        limits = np.iinfo(values.dtype)
        lo = None if type(lo) is int and lo <= limits.min else lo
        hi = None if type(hi) is int and hi >= limits.max else hi
        lo, hi = _hold_traced(lo, builtins.max, limits.min), _hold_traced(hi, builtins.min, limits.max)
    if lo is None and hi is None:
        return elementwise(OPS["copyto"].number, b"", None, values, values, out)
    if lo is None or hi is None:
        name, bound = ("minimum", hi) if lo is None else ("maximum", lo)
        return elementwise(OPS[name].number, b"", None, values, bound, out)
    return elementwise(OPS["clip"].number, b"", None, values, lo, hi, out)


def _only(**spellings: Any) -> Any:
    """The one bound that was given under any of its names, or None."""
    given = [name for name, bound in spellings.items() if bound is not None]
    if len(given) > 1:
        raise ValueError(f"clip got one bound twice, as {given[0]} and as {given[1]}")
    return spellings[given[0]] if given else None


def _hold_traced(bound: Any, choose: Callable[[int, int], int], limit: int) -> Any:
    """A traced integer changes from call to call, so it is held at the limit rather than dropped."""
    is_traced_int = tracer_among(bound) is not None and getattr(bound, "kind", None) is int
    return bound.derive(choose, bound, limit) if is_traced_int else bound
