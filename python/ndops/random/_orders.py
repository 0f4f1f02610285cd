"""The calls that draw an order: shuffles, and samples without replacement."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._dispatch.plans import Call, Data, planned
from .._operands import Array
from .._operands.arrays import check_out


@planned(settings=1)
def shuffle(call: Call, axis: int, state: Array, x: Any) -> Any:
    return call.execute("exec_shuffle", Data(state), check_out(x, None, name="x"), axis)


@planned(settings=2)
def sample(call: Call, count: int, shape: tuple[int, ...] | None, state: Array, out: Any) -> Any:
    return call.execute("exec_sample", Data(state), count, _indices(shape, out))


@planned(settings=1)
def weighted_sample(call: Call, shape: tuple[int, ...] | None, state: Array, weights: Array, out: Any) -> Any:
    return call.execute("exec_weighted_sample", Data(state), weights, _indices(shape, out))


def _indices(shape: tuple[int, ...] | None, out: Any) -> Array:
    return np.empty(shape or (), np.int64) if out is None else check_out(out, shape)
