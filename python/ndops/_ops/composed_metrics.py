"""SciPy's metrics that the library has no op for. They are put together from its ops, a block of rows at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from .._dispatch.plans import Call, planned
from .._operands import Array
from . import generated as ops
from .assign import astype
from .metrics import metric_number

_BLOCK = 1 << 19  # float64 elements


@planned(settings=1)
def _measure(call: Call, metric: str, a: Array, b: Array, z: Array) -> Array:
    return call.execute("exec_cdist", metric_number(metric), a, b, z)


def _bands(x: Array, rows: int, prepare: Callable[[Array], Array]) -> Iterator[tuple[slice, Array]]:
    for top in range(0, len(x), rows):
        yield slice(top, top + rows), prepare(x[top : top + rows])


def _widened(rows: Array) -> Array:
    return astype(rows, np.float64)


def _centred(rows: Array) -> Array:
    # Far from the origin a mean has a large rounding error. Taking off the first column first spares it that.
    centred = _widened(rows)
    ops.subtract(centred, centred[:, :1].copy(), out=centred)
    return ops.subtract(centred, ops.mean(centred, 1, keepdims=True), out=centred)


def correlation(a: Array, b: Array, z: Array) -> None:
    """The cosine distance between rows from which their means have been taken."""
    rows = max(_BLOCK // a.shape[1], 16)
    for down, x in _bands(a, rows, _centred):
        for across, y in _bands(b, rows, _centred):
            _measure("cosine", x, y, z[down, across])


def minkowski(a: Array, b: Array, z: Array, p: float) -> None:
    """(Σ|x − y|ᵖ)^(1/p). The differences are divided by the largest, so that their powers stay in range."""
    pairs = max(_BLOCK // 2 // a.shape[1], 1)
    b_rows = min(len(b), max(math.isqrt(pairs), pairs // len(a)))
    space = np.empty(pairs * a.shape[1])
    for down, x in _bands(a, pairs // b_rows, _widened):
        for across, y in _bands(b, b_rows, _widened):
            largest = _measure("chebyshev", x, y, np.empty((len(x), len(y))))
            terms = space[: largest.size * x.shape[1]].reshape(*largest.shape, -1)
            ops.abs(ops.subtract(x[:, None], y, out=terms), out=terms)
            ops.power(ops.divide(terms, largest[..., None], out=terms), p, out=terms)
            # The sum is NaN only where the largest difference is 0, infinite or NaN, and so is the distance itself.
            factors = ops.power(ops.replace_nans(ops.sum(terms, 2), 1), 1 / p)
            ops.multiply(largest, factors, out=z[down, across])
