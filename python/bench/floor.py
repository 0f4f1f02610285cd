"""The least time that this machine needs for some bytes and some arithmetic, measured when first asked."""

from __future__ import annotations

import functools

import numpy as np

import ndops as nd

from .timing import QUICK, median_times


@functools.cache
def _reading_time(nbytes: int) -> float:
    """The maximum of bytes is bound by memory alone. Each size is measured, since each lives in its own cache."""
    x = np.ones(nbytes, np.uint8)
    return min(median_times([x.max, lambda: nd.max(x)], QUICK))


@functools.cache
def _flops_per_second() -> float:
    n = 768
    a = np.ones((n, n), np.float32)
    return 2 * n**3 / min(median_times([lambda: a @ a, lambda: nd.matmul(a, a)], QUICK))


def least_time(nbytes: int, flops: int) -> float:
    sizes = [4**k for k in range(5, 15) if 4 ** (k - 1) < max(nbytes, 1024)]
    reading = np.interp(nbytes, sizes[-2:], [_reading_time(size) for size in sizes[-2:]]) * max(1, nbytes / sizes[-1])
    return max(float(reading), flops / _flops_per_second() if flops else 0)
