"""Order statistics from NumPy's sort, and exact arithmetic."""

from fractions import Fraction

import numpy as np


def wide(x):
    """The same values in a dtype that NumPy sorts reliably."""
    return x.astype(np.float32) if x.dtype.kind == "V" or x.dtype == np.float16 else x


def values(rng, shape, dtype, kind):
    """Arrays that are hard for a sort in different ways. Every bit pattern may occur."""
    dtype, n = np.dtype(dtype), int(np.prod(shape))
    if dtype.kind == "b":
        return rng.random(shape) < rng.random()
    bits = np.frombuffer(rng.bytes(n * dtype.itemsize), f"u{dtype.itemsize}")
    if kind == "bits":
        x = bits.view(dtype)
    elif kind == "few":
        x = bits.view(dtype)[rng.integers(min(n, rng.choice([1, 2, 5, 300])), size=n)]
    elif kind == "close":  # two outliers, and the rest differ only in their last bits
        x = bits[0] ^ bits >> (8 * dtype.itemsize - int(rng.integers(1, 2 * dtype.itemsize + 1)))
        x[rng.integers(n, size=2)] = bits[-2:]
        x = x.view(dtype)
    else:
        x = (rng.standard_normal(n) * 30).astype(np.int64 if dtype.kind in "iu" else np.float64).astype(dtype)
        if kind == "gaps" and dtype.kind in "fV":
            special = np.array([np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf]).astype(dtype)
            x = np.where(rng.random(n) < rng.choice([0.001, 0.2, 0.9]), special[rng.integers(6, size=n)], x)
        if kind == "sorted":
            x = x[np.argsort(wide(x))[:: rng.choice([1, -1])]]
    return x.reshape(shape).copy()


KINDS = ["bits", "few", "close", "normal", "gaps", "sorted"]


def argsort(x, axis, descending=False):
    x = wide(x)
    if descending:
        x = ~x if x.dtype.kind in "biu" else -x
    return np.argsort(x, axis, kind="stable")


def between(a, b, weight):
    """The float64 nearest to a + (b - a) * weight."""
    return float(Fraction(a) + (Fraction(b) - Fraction(a)) * Fraction(weight))
