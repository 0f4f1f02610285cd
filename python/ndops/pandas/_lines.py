"""What gives a result for each element, by pandas' rules. Each function works along the first axis of a block."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

import ndops as nd

from .._operands import Array
from ._mirror import Unsupported
from ._statistics import float_for

# For each of pandas' ways with ties: ours, and the one that gives it when counted from the other end.
_TIES = {
    "average": ("average", "average"),
    "min": ("min", "max"),
    "max": ("max", "min"),
    "first": ("ordinal", "ordinal"),
    "dense": ("dense", "dense"),
}


def _copy_nans(source: Array, z: Array) -> Array:
    nd.compare_and_set(z, source, "isnan", out=z)
    return z


def running(x: Array, name: str, skipna: bool) -> Array:
    if skipna and x.dtype.kind == "f":
        return _copy_nans(x, getattr(nd, "nan" + name)(x, 0))
    return getattr(nd, name)(x, 0)


def rank(x: Array, method: str, ascending: bool, pct: bool) -> Array:
    if method not in _TIES:
        raise Unsupported(f"the method {method!r}")
    # From the other end, the first of some equal elements has to come last.
    step = -1 if method == "first" and not ascending else 1
    z = nd.nanrankdata(x[::step], 0, method=_TIES[method][not ascending])[::step]
    if pct or not ascending:
        top = nd.nanmax(z, 0) if method == "dense" else nd.nancount(x, 0).astype(np.float64)
        if not ascending:
            nd.subtract(top + 1, z, out=z)
        if pct:
            nd.divide(z, top, out=z)
    return z


def pct_change(x: Array, periods: int) -> Array:
    if x.dtype.kind == "b":
        raise Unsupported("the dtype bool")
    z = np.empty_like(x, float_for(x.dtype))
    now, before, result = (x, x, z) if periods >= 0 else (x[::-1], x[::-1], z[::-1])
    lag = min(abs(periods), len(x))
    result[:lag] = np.nan
    changes = nd.divide(now[lag:], before[: len(x) - lag], out=result[lag:])
    nd.subtract(changes, 1, out=changes)
    return z


def check_limits(limit: Any, area: Any) -> None:
    if limit is not None and not (pd.api.types.is_integer(limit) and limit > 0):
        raise ValueError(f"limit must be an integer greater than 0, not {limit!r}")
    if area not in (None, "inside", "outside"):
        raise ValueError(f"limit_area must be 'inside' or 'outside', not {area!r}")


def _keep_area(x: Array, z: Array, area: str | None) -> Array:
    """Undo what was filled in the other area. A place is inside if it has a number on both sides."""
    if area is not None:
        outside = nd.isnan(nd.ffill(x, 0)) | nd.isnan(nd.bfill(x, 0))
        nd.where(outside if area == "inside" else ~outside, x, z, out=z)
    return z


def fill(x: Array, name: str, limit: int | None, area: str | None) -> Array:
    return _keep_area(x, getattr(nd, name)(x, 0, limit), area) if x.dtype.kind == "f" else x.copy("K")


def places_of(index: Any, method: str) -> Array | None:
    """The coordinates that `interpolate` draws its lines over."""
    if method == "linear":
        return None
    if method not in ("index", "values", "time"):
        raise Unsupported(f"the method {method!r}")
    timed = isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex)
    numeric = isinstance(index.dtype, np.dtype) and index.dtype.kind in "iuf" and method != "time"
    if not (timed or numeric) or index.hasnans or not (index.is_monotonic_increasing and index.is_unique):
        raise Unsupported(f"the method {method!r} on an index that is not rising dates or numbers")
    return index.asi8 - index.asi8[0] if timed else index.to_numpy()


def interpolate(x: Array, places: Array | None, limit: int | None, direction: str, area: str | None) -> Array:
    if x.dtype.kind != "f":
        return x.copy("K")
    z = nd.interpolate(x, 0, coords=places)
    # Beyond the outermost numbers, pandas repeats them.
    forward, backward = direction != "backward", direction != "forward"
    for wanted, lines, source in (forward, z, x), (backward, z[::-1], x[::-1]):
        if wanted and area != "inside" and nd.any_nan(lines[-1]):
            _extend(source, lines)
    if limit is not None:
        reached = nd.ffill(x, 0, limit) if forward else nd.bfill(x, 0, limit)
        if forward and backward:
            nd.fmax(reached, nd.bfill(x, 0, limit), out=reached)
        _copy_nans(reached, z)
    return _keep_area(x, z, area) if area == "outside" else z


def _extend(x: Array, z: Array) -> None:
    """Fill the end of each line with its last number."""
    if nd.any_inf(x):  # a line between two infinities may be NaN, and must stay so
        nd.where(nd.isnan(nd.bfill(x, 0)), nd.ffill(x, 0), z, out=z)
    else:
        nd.ffill(z, 0, out=z)
