"""NumPy's functions that compare with a tolerance, and that replace what is not finite."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from .._binding.generated_ops import OPS
from .._dispatch.elementwise import each_part, elementwise, typed
from .._dispatch.plans import tracer_among
from .._dispatch.reduce import Axis, reduce
from .._operands.numbers import number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .._operands import Array, DType

__all__ = ["allclose", "isclose", "nan_to_num"]


@functools.cache
def _largest(dtype: DType) -> float:
    return (2 - 2**-7) * 2**127 if dtype.name == "bfloat16" else float(np.finfo(dtype).max)


def _tolerances(rtol: float, atol: float, equal_nan: bool) -> bytes:
    return number(rtol, "rtol") + number(atol, "atol") + number(1 if equal_nan else 0, "equal_nan")


def isclose(
    x: ArrayLike,
    y: ArrayLike,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
    out: Array | None = None,
) -> Any:
    """Whether |x − y| ≤ atol + rtol·|y|, for each pair. An infinity is close only to itself."""
    return elementwise(OPS["isclose"].number, _tolerances(rtol, atol, equal_nan), None, x, y, out)


def allclose(
    x: ArrayLike,
    y: ArrayLike,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
    *,
    axis: Axis = None,
    keepdims: bool = False,
) -> Any:
    """Whether `isclose` holds for every pair, or for every pair along `axis`."""
    close = reduce(OPS["allclose"].number, _tolerances(rtol, atol, equal_nan), axis, None, keepdims, x, y, None)
    return bool(close) if axis is None and type(close) is np.bool_ else close


def nan_to_num(
    x: ArrayLike, copy: bool | None = True, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Any:
    """x, with numbers in place of NaN and the infinities: by default 0, and the dtype's greatest and least.

    With `copy=False`, a NumPy array is changed in place. The parts of a complex number are replaced apart.
    """
    values = typed(x)
    in_place = not copy and (tracer_among(x) is not None or isinstance(x, np.ndarray)) and values.ndim
    if values.dtype.kind in "biu":
        return x if in_place else elementwise(OPS["astype"].number, b"", values.dtype.newbyteorder("="), values, None)
    largest = _largest(values.dtype)
    params = number(nan, "nan") + number(largest if posinf is None else posinf, "posinf")
    params += number(-largest if neginf is None else neginf, "neginf")
    return each_part(OPS["nan_to_num"].number, params, values, x if in_place else None)
