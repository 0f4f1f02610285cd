"""Ops that test elements with a condition."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._binding.generated_ops import OPS
from .._dispatch.elementwise import elementwise
from .._dispatch.plans import tracer_among
from .._dispatch.reduce import Axis, reduce
from .._operands.arrays import as_array
from .._operands.numbers import WEAK, number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .._operands import Array

__all__ = ["compare_and_replace", "compare_and_set", "count_where", "first_index", "last_index"]

_ORDERINGS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
_CONDITIONS = {"==": "equal", "!=": "not_equal", **_ORDERINGS}
_CONDITIONS |= {f"abs{symbol}": f"abs_{name}" for symbol, name in _ORDERINGS.items()}
_CONDITIONS |= {name: name for name in (*_CONDITIONS.values(), "within", "beyond", "isnan", "isinf", "isfinite")}
_CONDITIONS |= {name: name for name in ("not_finite", "is_positive", "is_negative")}
_EPS = 1e-5


def _params(condition: str, value: float, eps: float) -> bytes:
    name = _CONDITIONS.get("".join(str(condition).lower().split()))
    if name is None:
        raise ValueError(f"condition must be one of {', '.join(_CONDITIONS)}, not {condition!r}")
    return number(OPS[name].number, "condition") + number(value, "value") + number(eps, "eps")


def count_where(
    x: ArrayLike, condition: str, value: float = 0, *, eps: float = _EPS, axis: Axis = None, keepdims: bool = False
) -> Any:
    """The number of elements v that meet a condition.

    The conditions are "<", "<=", ">", ">=", "==" and "!=", which compare v with `value`; "abs<", "abs<=",
    "abs>" and "abs>=", which compare |v|; "within" and "beyond", for |v − value| ≤ eps and > eps;
    and "isnan", "isinf", "isfinite", "not_finite", "is_positive" and "is_negative". The name of the op,
    such as "less", does as well as its symbol.
    """
    return reduce(OPS["count_where"].number, _params(condition, value, eps), axis, None, keepdims, x, None)


def first_index(
    x: ArrayLike, condition: str, value: float = 0, *, eps: float = _EPS, axis: Axis = None, keepdims: bool = False
) -> Any:
    """The position, in C order, of the first element that meets a condition (see `count_where`), or −1."""
    return reduce(OPS["first_index"].number, _params(condition, value, eps), axis, None, keepdims, x, None)


def last_index(
    x: ArrayLike, condition: str, value: float = 0, *, eps: float = _EPS, axis: Axis = None, keepdims: bool = False
) -> Any:
    """The position, in C order, of the last element that meets a condition (see `count_where`), or −1."""
    return reduce(OPS["last_index"].number, _params(condition, value, eps), axis, None, keepdims, x, None)


def compare_and_replace(
    x: ArrayLike, y: ArrayLike, condition: str, value: float = 0, *, eps: float = _EPS, out: Array | None = None
) -> Any:
    """y where x meets a condition (see `count_where`), and x elsewhere."""
    return elementwise(OPS["compare_and_replace"].number, _params(condition, value, eps), None, x, y, out)


def compare_and_set(
    x: ArrayLike, y: ArrayLike, condition: str, value: float = 0, *, eps: float = _EPS, out: Array | None = None
) -> Any:
    """x, with the number y where x meets a condition (see `count_where`). An array y is tested in place of x."""
    other: Any = y if type(y) in WEAK or tracer_among(y) is not None else as_array(y, "y")
    op = OPS["compare_and_set" if getattr(other, "ndim", 0) else "compare_and_replace"]
    return elementwise(op.number, _params(condition, value, eps), None, x, other, out)
