"""Running totals, products and extremes, fills, and differences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._binding.generated_ops import OPS
from .._dispatch.plans import Call, planned, sole, tracer_among
from .._dispatch.reduce import Axis, along
from .._operands import Array
from .._operands.arrays import as_array, check_out
from .._operands.foreign import view
from .._operands.numbers import integer, number, promote

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = [
    "bfill",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "diff",
    "ffill",
    "nancummax",
    "nancummin",
    "nancumprod",
    "nancumsum",
]


def _running(name: str, x: Any, axis: Axis, dtype: Any, out: Any) -> Any:
    op = OPS[name].number
    if type(x) is not np.ndarray and tracer_among(x) is not None:
        return along(op, b"", axis, dtype, "K", True, x, out)
    values = view(x, "x")
    values = values if values.ndim else values[None]
    if axis is not None or values.ndim == 1:
        return along(op, b"", axis, dtype, "K", True, values, out)
    out = sole(out)
    target = None if out is None else check_out(out, (values.size,)).reshape(values.shape)  # a view, always
    totals = along(op, b"", None, dtype, "C", True, values, target)
    return totals.reshape(-1) if out is None else out


def cumsum(x: ArrayLike, axis: Axis = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Any:
    """The running total along `axis`; with None, through the flattened array.

    float32 totals are kept in float64, and totals of non-negative numbers never decrease.
    """
    return _running("cumsum", x, axis, dtype, out)


def nancumsum(x: ArrayLike, axis: Axis = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Any:
    """`cumsum`, with each NaN taken as 0."""
    return _running("nancumsum", x, axis, dtype, out)


def cumprod(x: ArrayLike, axis: Axis = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Any:
    """The running product along `axis`; with None, through the flattened array.

    A real product that overflows or underflows does not spoil the later ones that fit.
    """
    return _running("cumprod", x, axis, dtype, out)


def nancumprod(x: ArrayLike, axis: Axis = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Any:
    """`cumprod`, with each NaN taken as 1."""
    return _running("nancumprod", x, axis, dtype, out)


def cummax(x: ArrayLike, axis: Axis = None, *, out: Array | None = None) -> Any:
    """The greatest element so far along `axis`, as `np.maximum.accumulate`; with None, through the flattened array."""
    return _running("cummax", x, axis, None, out)


def cummin(x: ArrayLike, axis: Axis = None, *, out: Array | None = None) -> Any:
    """The least element so far along `axis`, as `np.minimum.accumulate`; with None, through the flattened array."""
    return _running("cummin", x, axis, None, out)


def nancummax(x: ArrayLike, axis: Axis = None, *, out: Array | None = None) -> Any:
    """`cummax`, leaving NaN out, as `np.fmax.accumulate`."""
    return _running("nancummax", x, axis, None, out)


def nancummin(x: ArrayLike, axis: Axis = None, *, out: Array | None = None) -> Any:
    """`cummin`, leaving NaN out, as `np.fmin.accumulate`."""
    return _running("nancummin", x, axis, None, out)


def _fill(name: str, x: Any, axis: Axis, limit: int | None, out: Any) -> Any:
    params = b""
    if limit is not None:
        if (limit := integer("limit", limit)) < 0:
            raise ValueError(f"limit is {limit}, and must be 0 or more, or None for no limit")
        params = number(limit, "limit")
    return along(OPS[name].number, params, axis, None, "K", False, x, out)


def ffill(x: ArrayLike, axis: Axis = -1, limit: int | None = None, *, out: Array | None = None) -> Any:
    """x, with each NaN replaced by the last number before it along `axis`, if that is at most `limit` places away."""
    return _fill("ffill", x, axis, limit, out)


def bfill(x: ArrayLike, axis: Axis = -1, limit: int | None = None, *, out: Array | None = None) -> Any:
    """x, with each NaN replaced by the next number after it along `axis`, if that is at most `limit` places away."""
    return _fill("bfill", x, axis, limit, out)


def diff(
    x: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
    *,
    out: Array | None = None,
) -> Any:
    """The differences of neighbours along `axis`, taken `n` times over. Bools give whether they differ.

    `prepend` and `append` lengthen x first: each is a number, or has x's shape apart from the axis.
    The arithmetic is in the common dtype of the three, or in that of a wider `out`.
    """
    if (prepend is None and append is None) or integer("n", n) == 0:  # NumPy then ignores them too
        return _diff(n, axis, view(x, "x"), out)
    values = as_array(x)
    axis = normalize_axis_index(axis, values.ndim)
    return _diff_joined(
        n, axis, _end(prepend, "prepend", values, axis), values, _end(append, "append", values, axis), out
    )


def _resized(shape: tuple[int, ...], axis: int, length: int) -> tuple[int, ...]:
    return *shape[:axis], max(0, length), *shape[axis + 1 :]


def _end(given: Any, name: str, x: Array, axis: int) -> Array:
    """What goes at one end of x."""
    if given is None:
        return np.empty(_resized(x.shape, axis, 0), x.dtype)
    end = as_array(given, name)
    if not end.ndim:
        return np.broadcast_to(end, _resized(x.shape, axis, 1))
    if end.ndim != x.ndim or _resized(end.shape, axis, 0) != _resized(x.shape, axis, 0):
        raise ValueError(f"{name} has shape {end.shape}, and must have x's, {x.shape}, apart from axis {axis}")
    return end


def _diff_joined(n: int, axis: int, before: Array, x: Array, after: Array, out: Any) -> Any:
    """Only the n places of x that are next to each end are copied."""
    dtype, lead = promote(promote(before.dtype, x.dtype), after.dtype), (slice(None),) * axis

    def joined(*parts: Array) -> Array:
        return np.concatenate(parts, axis, dtype=dtype, casting="unsafe")

    if not 0 < n < x.shape[axis]:
        return _diff(n, axis, joined(before, x, after), out)
    start = before.shape[axis]
    stop = start + x.shape[axis] - n
    shape = _resized(x.shape, axis, stop + after.shape[axis])
    z = np.empty_like(x, dtype, shape=shape) if out is None else check_out(out, shape)
    # The ends wait until x has been read, since `out` may overlap it.
    head = _diff(n, axis, joined(before, x[(*lead, slice(n))]), np.empty(before.shape, z.dtype))
    tail = _diff(n, axis, joined(x[(*lead, slice(-n, None))], after), np.empty(after.shape, z.dtype))
    _diff(n, axis, x, z[(*lead, slice(start, stop))])
    z[(*lead, slice(start))], z[(*lead, slice(stop, None))] = head, tail
    return z if out is None else out


@planned(settings=2)
def _diff(call: Call, n: int, axis: int, x: Any, out: Any) -> Any:
    x = as_array(x)
    axis = normalize_axis_index(axis, x.ndim)
    if (n := integer("n", n)) < 0:
        raise ValueError(f"n is {n}, and must not be negative")
    shape = _resized(x.shape, axis, x.shape[axis] - n)
    return call.execute(
        "exec_diff", x, n, axis, np.empty_like(x, shape=shape) if out is None else check_out(out, shape)
    )
