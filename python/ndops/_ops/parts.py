"""NumPy's functions that take numbers apart, put them together and round them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._binding.generated_ops import OPS
from .._dispatch.elementwise import check_target, each_part, elementwise, typed
from .._dispatch.keywords import hide_refused, refuse_keywords
from .._dispatch.plans import sole, tracer_among
from .._operands.arrays import check_out
from .._operands.dtypes import same_kind
from .._operands.numbers import WEAK, integer, number, result_type, strengthen

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .._operands import Array, DType

    Outs = tuple[Array | None, Array | None] | None

__all__ = ["around", "divmod", "float_power", "frexp", "ldexp", "modf", "round"]


def _check_kind(out: Array, result: DType) -> None:
    if not same_kind(out.dtype, result):
        raise TypeError(f"out has dtype {out.dtype}, which is of a lower kind than the result's {result}")


def _pair(names: tuple[str, str], inputs: tuple[Any, ...], out: Outs) -> tuple[Any, Any]:
    """The results of two ops on the same inputs."""
    outs = (None, None) if out is None else out
    if type(outs) is not tuple or len(outs) != 2:
        raise TypeError("out must be a tuple of two arrays, one for each result")
    ops = [OPS[name].number for name in names]

    def run(i: int, target: Array | None) -> Any:
        return elementwise(ops[i], b"", None, *inputs, target)

    if out is None or tracer_among(*inputs) is not None:
        return run(0, outs[0]), run(1, outs[1])
    arrays = strengthen(ops[0], inputs)
    for op, target in zip(ops, outs, strict=True):
        if target is not None:
            check_target(arrays, check_out(target, None))
            _check_kind(target, result_type(op, [a.dtype for a in arrays]))

    # The op that runs first must leave the inputs as they are.
    overwrites = [target is not None and any(np.may_share_memory(target, a) for a in arrays) for target in outs]
    if not overwrites[0]:
        return run(0, outs[0]), run(1, outs[1])
    second, first = run(1, None if overwrites[1] else outs[1]), run(0, outs[0])
    return first, elementwise(OPS["astype"].number, b"", None, second, outs[1]) if overwrites[1] else second


@hide_refused
def divmod(x: ArrayLike, y: ArrayLike, out: Outs = None, **refused: None) -> tuple[Any, Any]:
    """`floor_divide(x, y)` and `mod(x, y)`."""
    if refused:
        refuse_keywords("divmod", refused)
    return _pair(("floor_divide", "mod"), (x, y), out)


@hide_refused
def modf(x: ArrayLike, out: Outs = None, **refused: None) -> tuple[Any, Any]:
    """The fractional and the whole part of x, both with its sign."""
    if refused:
        refuse_keywords("modf", refused)
    return _pair(("fractional_part", "whole_part"), (x,), out)


@hide_refused
def frexp(x: ArrayLike, out: Outs = None, **refused: None) -> tuple[Any, Any]:
    """The m and the int32 n of x = m·2ⁿ, with ½ ≤ |m| < 1. For 0, ∞ and NaN they are x and 0."""
    if refused:
        refuse_keywords("frexp", refused)
    return _pair(("mantissa", "exponent"), (x,), out)


@hide_refused
def ldexp(x: ArrayLike, y: ArrayLike, out: Array | None = None, **refused: None) -> Any:
    """x·2ʸ, for an integer y. The dtype of the result depends on x alone."""
    if refused:
        refuse_keywords("ldexp", refused)
    return elementwise(OPS["ldexp"].number, b"", None, typed(x), typed(y), out)


@hide_refused
def float_power(x: ArrayLike, y: ArrayLike, out: Array | None = None, **refused: None) -> Any:
    """xʸ in float64, or in complex128."""
    if refused:
        refuse_keywords("float_power", refused)
    # A Python number must not be rounded to the dtype of the array beside it.
    operands = (typed(value * 1.0 if type(value) in WEAK else value) for value in (x, y))  # type: ignore[operator]
    return elementwise(OPS["float_power"].number, b"", None, *operands, out)


def round(x: ArrayLike, decimals: int = 0, out: Array | None = None) -> Any:
    """x, rounded to so many decimal places, or if they are negative to tens, hundreds and so on. Ties go to even."""
    values, places = typed(x), integer("decimals", decimals)
    is_integer = values.dtype.kind in "iu"
    if places == 0 or (places > 0 and is_integer):
        return each_part(OPS["positive" if is_integer else "rint"].number, b"", values, out)
    power = number(float(f"1e{abs(places)}"), "decimals")
    if isinstance(out := sole(out), np.ndarray):
        _check_kind(out, values.dtype)  # round_to_multiple would cast to any
    if is_integer:
        return elementwise(OPS["round_to_multiple"].number, power, values.dtype.newbyteorder("="), values, out)
    return each_part(OPS["round_scaled" if places > 0 else "round_to_multiple"].number, power, values, out)


around = round
