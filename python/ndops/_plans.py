"""Calls an array executor. All that depends only on shapes, strides and dtypes is worked out once and cached."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _library
from ._numbers import NUMBER_BYTES
from ._operands import Array, DType, operand, stand_in


class Plan(NamedTuple):
    """How to allocate a result, and the C arguments that do not change."""

    shape: tuple[int, ...]
    dtype: DType
    strides: tuple[int, ...] | None  # None for C order
    infos: tuple[bytes, ...]  # of the inputs, then of the result
    executor: str
    dims: tuple[bytes, int] | tuple[()]


plans: dict[Any, Plan] = {}


def execute(executor: str, op: int, inputs: Sequence[Array], dims: Sequence[Any], z: Array, params: bytes) -> Plan:
    """Run an op on checked arrays, and return a plan for doing so again."""
    target = stand_in(z)
    operands = [operand(a) for a in (*inputs, target)]
    arguments = [part for pair in operands[:-1] for part in pair]
    _library.call(executor, op, *arguments, *dims, *operands[-1], params, len(params) // NUMBER_BYTES)
    if target is not z:
        z[...] = target
    strides = None if z.flags.c_contiguous else z.strides
    return Plan(z.shape, z.dtype, strides, tuple(info for _, info in operands), executor, tuple(dims))


def settle(status: int, *arrays: Array) -> None:
    """Raise for a planned call that failed, unless only for want of alignment, which plans do not record."""
    if status != _BAD_VALUE or all(a.flags.aligned for a in arrays):
        _library.fail(status)


_BAD_VALUE = 1


def tracer_among(*values: Any) -> Any:
    """The first of the values that stands for an array while `nd.fuse` traces a function, or None."""
    for value in values:
        if hasattr(type(value), "__ndops_trace__"):
            return value
    return None


def finished(z: Array, out: Any) -> Any:
    """What a call returns: the caller's own `out`, else the result, as a NumPy scalar if it has no dimensions."""
    return out if out is not None else z if z.ndim else z[()]


def allocate_like(inputs: Sequence[Array], dtype: DType) -> Array:
    """An array of the inputs' broadcast shape, laid out as a ufunc's result would be."""
    roles: Any = [["readonly"]] * len(inputs) + [["writeonly", "allocate"]]
    dtypes: Any = [None] * len(inputs) + [dtype]
    try:
        return np.nditer([*inputs, None], ["zerosize_ok", "multi_index"], roles, dtypes).operands[-1]
    except ValueError:
        np.broadcast_shapes(*(a.shape for a in inputs))  # it has the better message
        raise
