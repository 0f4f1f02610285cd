"""Evenly spaced numbers."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from .._binding import library
from .._operands import Array
from .._operands.arrays import as_array, operand
from .._operands.dtypes import flags

__all__ = ["linspace"]


def _end(value: Any, name: str) -> Any:
    """A Python number stays one, so that it does not widen the other end."""
    if type(value) in (bool, int):
        return float(value)
    return value if type(value) in (float, complex) else as_array(value, name)


def _fill(start: Array, stop: Array, endpoint: bool, z: Array) -> None:
    library.call("exec_linspace", *operand(start), *operand(stop), int(bool(endpoint)), *operand(z))


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None, axis: int = 0
) -> Any:
    """`num` evenly spaced numbers from `start` to `stop`, as `np.linspace`. It computes in float64."""
    num = operator.index(num)
    if num < 0:
        raise ValueError(f"num must not be negative, and is {num}")
    ends = _end(start, "start"), _end(stop, "stop")
    common = np.result_type(*ends)
    if common.kind in "biu":
        common = np.dtype(np.float64)
    wanted = common if dtype is None else np.dtype(dtype)
    flags(wanted, "the result")
    first, last = np.asarray(ends[0]), np.asarray(ends[1])
    z = np.empty((num, *np.broadcast_shapes(first.shape, last.shape)), wanted.newbyteorder("="))
    result = z if axis == 0 else np.moveaxis(z, 0, axis)
    if common.kind != "c":
        _fill(first, last, endpoint, z)
    elif wanted.kind == "c":
        _fill(first.real, last.real, endpoint, z.real)
        _fill(first.imag, last.imag, endpoint, z.imag)
    else:
        raise TypeError(f"start or stop is complex, which {wanted} cannot hold")
    result = result.astype(wanted, copy=False)
    if not retstep:
        return result
    steps = num - 1 if endpoint else num
    return result, np.subtract(last, first, dtype=common) / steps if steps > 0 else np.nan
