"""Moving windows, exponentially weighted statistics, and interpolation."""

from __future__ import annotations

import math
import struct
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._dispatch.plans import Call, allocate_like, planned
from .._operands import Array
from .._operands.arrays import as_array, check_out
from .._operands.foreign import view
from .._operands.numbers import integer, promote

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = [
    "ewm_mean",
    "ewm_std",
    "ewm_var",
    "interpolate",
    "move_argmax",
    "move_argmin",
    "move_corr",
    "move_count",
    "move_cov",
    "move_max",
    "move_mean",
    "move_median",
    "move_min",
    "move_quantile",
    "move_rank",
    "move_std",
    "move_sum",
    "move_var",
]

# As in ndops_window.h.
_SUM, _MEAN, _VAR, _STD, _MIN, _MAX, _ARGMIN, _ARGMAX, _MEDIAN, _QUANTILE, _RANK, _COUNT, _COV, _CORR = range(1, 15)
_WINDOW = struct.Struct("Iiqqdd")
_DECAY = struct.Struct("Iiiidq")
_NO_ARRAY = 0, 0


def _real(name: str, value: Any) -> float:
    if type(value) is not float and (np.ndim(value) or np.asarray(value).dtype.kind not in "biuf"):
        raise TypeError(f"{name} must be a real number, not {value!r}")
    return float(value)


def _result(inputs: list[Array], out: Any) -> Array:
    """`out`, or an array that is laid out like the inputs. Floats keep their dtype, and the rest give float64."""
    if out is not None:
        return check_out(out, np.broadcast_shapes(*(x.shape for x in inputs)))
    common = promote(*(x.dtype for x in inputs)) if len(inputs) > 1 else inputs[0].dtype
    return allocate_like(inputs, np.dtype(np.float64) if common.kind in "biuc" else common)


def _window(length: int, min_count: int | None, center: bool, ddof: float = 0.0, q: float = 0.0) -> bytes:
    length = integer("window", length)
    least = length if min_count is None else integer("min_count", min_count)
    return _WINDOW.pack(_WINDOW.size, bool(center), length, least, _real("ddof", ddof), _real("q", q))


@planned(settings=3)
def _move(call: Call, statistic: int, window: bytes, axis: int, *operands: Any) -> Any:
    *given, out = operands
    inputs = [as_array(x, name) for x, name in zip(given, "xy", strict=False)]
    z = _result(inputs, out)
    absent = _NO_ARRAY if len(inputs) == 1 else ()
    return call.execute("exec_move", statistic, *inputs, *absent, window, normalize_axis_index(axis, z.ndim), z)


def move_sum(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The sum of the last `window` elements up to each place along `axis`, leaving NaN out.

    A result is NaN if its window has fewer than `min_count` numbers, which is `window` by default. With `center`,
    a window lies around its place, as in pandas. No element outside a window has any effect on its result.
    Floats keep their dtype and are summed in float64. Integers and bools give float64.
    """
    return _move(_SUM, _window(window, min_count, center), axis, view(x, "x"), out)


def move_mean(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The mean of each window. See `move_sum`."""
    return _move(_MEAN, _window(window, min_count, center), axis, view(x, "x"), out)


def move_var(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    ddof: float = 0,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The variance of each window, with the divisor count − `ddof`. See `move_sum`."""
    return _move(_VAR, _window(window, min_count, center, ddof), axis, view(x, "x"), out)


def move_std(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    ddof: float = 0,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The root of `move_var`. See `move_sum`."""
    return _move(_STD, _window(window, min_count, center, ddof), axis, view(x, "x"), out)


def move_min(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The least number in each window. See `move_sum`."""
    return _move(_MIN, _window(window, min_count, center), axis, view(x, "x"), out)


def move_max(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The greatest number in each window. See `move_sum`."""
    return _move(_MAX, _window(window, min_count, center), axis, view(x, "x"), out)


def move_argmin(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """How far each window's latest minimum lies before its last place. See `move_sum`."""
    return _move(_ARGMIN, _window(window, min_count, center), axis, view(x, "x"), out)


def move_argmax(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """How far each window's latest maximum lies before its last place. See `move_sum`."""
    return _move(_ARGMAX, _window(window, min_count, center), axis, view(x, "x"), out)


def move_median(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The median of each window. See `move_sum`."""
    return _move(_MEDIAN, _window(window, min_count, center), axis, view(x, "x"), out)


def move_quantile(
    x: ArrayLike,
    window: int,
    q: float,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The quantile `q`, from 0 to 1, of each window, interpolated linearly. See `move_sum`."""
    return _move(_QUANTILE, _window(window, min_count, center, q=q), axis, view(x, "x"), out)


def move_rank(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """Each element's rank in its own window, from −1 to 1; ties share theirs. See `move_sum`."""
    return _move(_RANK, _window(window, min_count, center), axis, view(x, "x"), out)


def move_count(
    x: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The count of the numbers in each window. See `move_sum`."""
    return _move(_COUNT, _window(window, min_count, center), axis, view(x, "x"), out)


def move_cov(
    x: ArrayLike,
    y: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    ddof: float = 1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The covariance of x and y in each window, over the places where both have a number.

    The divisor is count − `ddof`, which is 1 by default as for `np.cov`. x and y broadcast. See `move_sum`.
    """
    return _move(_COV, _window(window, min_count, center, ddof), axis, view(x, "x"), view(y, "y"), out)


def move_corr(
    x: ArrayLike,
    y: ArrayLike,
    window: int,
    min_count: int | None = None,
    axis: int = -1,
    *,
    center: bool = False,
    out: Array | None = None,
) -> Any:
    """The correlation of x and y in each window, over the places where both have a number.

    It is NaN where either is constant. x and y broadcast. See `move_sum`.
    """
    return _move(_CORR, _window(window, min_count, center), axis, view(x, "x"), view(y, "y"), out)


def _alpha(alpha: float | None, span: float | None, halflife: float | None, com: float | None) -> float:
    forms = {"alpha": alpha, "span": span, "halflife": halflife, "com": com}
    given = [name for name, value in forms.items() if value is not None]
    if len(given) != 1:
        raise ValueError(f"give one of alpha, span, halflife and com, not {' and '.join(given) or 'none'}")
    name = given[0]
    value = _real(name, forms[name])
    if name == "alpha":
        return value
    if name == "halflife" and 0 < value < math.inf:
        return -math.expm1(-math.log(2) / value)
    if name == "span" and 1 <= value < math.inf:
        return 2 / (value + 1)
    if name == "com" and 0 <= value < math.inf:
        return 1 / (value + 1)
    least = {"halflife": "above 0", "span": "at least 1", "com": "at least 0"}[name]
    raise ValueError(f"{name} is {value}, and must be finite and {least}")


def _decay(alpha: float, adjust: bool, ignore_na: bool, min_periods: int, bias: bool = False) -> bytes:
    return _DECAY.pack(_DECAY.size, not adjust, bool(ignore_na), bool(bias), alpha, integer("min_periods", min_periods))


@planned(settings=3)
def _ewm(call: Call, statistic: int, decay: bytes, axis: int, x: Any, out: Any) -> Any:
    x = as_array(x)
    return call.execute("exec_ewm", statistic, x, decay, normalize_axis_index(axis, x.ndim), _result([x], out))


def ewm_mean(
    x: ArrayLike,
    *,
    alpha: float | None = None,
    span: float | None = None,
    halflife: float | None = None,
    com: float | None = None,
    axis: int = -1,
    adjust: bool = True,
    ignore_na: bool = False,
    min_periods: int = 0,
    out: Array | None = None,
) -> Any:
    """The exponentially weighted mean of the numbers up to each place along `axis`, as pandas' `ewm` documents it.

    Each place further back has 1 − `alpha` times the weight. Give `alpha`, or `span` for 2 / (span + 1), `com` for
    1 / (com + 1), or the `halflife` of a weight. Without `adjust`, a new number has the weight alpha, and all before it
    had 1 together. With `ignore_na`, a NaN is no place. Results are NaN until there have been `min_periods` numbers.
    """
    decay = _decay(_alpha(alpha, span, halflife, com), adjust, ignore_na, min_periods)
    return _ewm(_MEAN, decay, axis, view(x, "x"), out)


def ewm_var(
    x: ArrayLike,
    *,
    alpha: float | None = None,
    span: float | None = None,
    halflife: float | None = None,
    com: float | None = None,
    axis: int = -1,
    adjust: bool = True,
    ignore_na: bool = False,
    min_periods: int = 0,
    bias: bool = False,
    out: Array | None = None,
) -> Any:
    """The exponentially weighted variance, which is unbiased unless `bias` is set. See `ewm_mean`."""
    decay = _decay(_alpha(alpha, span, halflife, com), adjust, ignore_na, min_periods, bias)
    return _ewm(_VAR, decay, axis, view(x, "x"), out)


def ewm_std(
    x: ArrayLike,
    *,
    alpha: float | None = None,
    span: float | None = None,
    halflife: float | None = None,
    com: float | None = None,
    axis: int = -1,
    adjust: bool = True,
    ignore_na: bool = False,
    min_periods: int = 0,
    bias: bool = False,
    out: Array | None = None,
) -> Any:
    """The root of `ewm_var`."""
    decay = _decay(_alpha(alpha, span, halflife, com), adjust, ignore_na, min_periods, bias)
    return _ewm(_STD, decay, axis, view(x, "x"), out)


def interpolate(
    x: ArrayLike, axis: int = -1, max_gap: Any = None, coords: ArrayLike | None = None, *, out: Array | None = None
) -> Any:
    """x, with each run of NaNs that has a number on both sides along `axis` filled by the line between those two.

    `coords` has a rising number or date for each place, and is 0, 1, 2... by default. As in xarray, a run stays NaN if
    the coordinates of its two numbers are more than `max_gap` apart, so `max_gap=3` fills runs of up to two.
    Beside dates, `max_gap` is a time span. Floats keep their dtype. Integers and bools give float64.
    """
    inputs = [view(x, "x")]
    if coords is not None:
        places = view(coords, "coords")
        if places.dtype.kind in "mM":
            places, max_gap = _in_ticks(places, max_gap)
        inputs.append(places)
    return _interpolate(
        struct.pack("d", math.inf if max_gap is None else _real("max_gap", max_gap)), axis, *inputs, out
    )


def _in_ticks(times: Array, max_gap: Any) -> tuple[Array, float | None]:
    """Dates or time spans as counts of their unit from the first, which float64 holds far better than dates."""
    if np.isnat(times).any():
        raise ValueError("coords has a NaT")
    unit: Any = np.datetime_data(times.dtype)
    tick = np.timedelta64(1, unit)
    if max_gap is not None:
        if np.asarray(max_gap).dtype.kind in "biufcSU":
            raise TypeError(f"coords has dtype {times.dtype}, so max_gap must be a time span, not {max_gap!r}")
        max_gap = (max_gap.to_timedelta64() if hasattr(max_gap, "to_timedelta64") else np.timedelta64(max_gap)) / tick
    return (times - times.flat[:1]) / tick, max_gap


@planned(settings=2)
def _interpolate(call: Call, max_gap: bytes, axis: int, *operands: Any) -> Any:
    x, out = as_array(operands[0]), operands[-1]
    coords = [as_array(operands[1], "coords")] if len(operands) > 2 else _NO_ARRAY
    return call.execute("exec_interpolate", x, *coords, max_gap, normalize_axis_index(axis, x.ndim), _result([x], out))
