"""What a function of 30 steps costs at its first two calls, and small functions at each later one.

Run it as `python -m bench.first_call`. Every library is imported before the clock starts.
"""

from __future__ import annotations

import functools
import gc
import time
import timeit
import types
from collections.abc import Callable
from typing import Any

import numpy as np

import ndops as nd

from .cases import normal, peer
from .groups.compiled import polynomial


def thirty_steps(x, y):
    x = np.tanh(x * 1.5 + y) - y * y / 3.5
    y = np.exp(-x * x) + np.abs(y) * 0.25
    x = np.where(x > y, x - y, np.sqrt(y * y + 1))
    y = np.maximum(x, 0.5) * np.sin(y) - x / 7
    return np.log(x * x + y * y + 2) * 0.5 + x


def seconds(call: Callable[[], Any]) -> float:
    gc.collect()  # with these libraries loaded, a collection that fell due would take longer than the call
    start = time.perf_counter()
    np.asarray(call())
    return time.perf_counter() - start


def main() -> None:
    x, y = normal(1000), normal(1000, seed=1)
    nd.add(x, y)
    print(f"the first use of nd.fuse, which loads it: {seconds(lambda: nd.fuse(np.exp) and 0) * 1e3:.1f} ms")
    compilers = {"ndops": nd.fuse(thirty_steps)}
    if jax := peer("jax"):
        jax.numpy.add(x, y)
        compilers["jax"] = jax.jit(types.FunctionType(thirty_steps.__code__, {"np": jax.numpy}))
    if numba := peer("numba"):
        numba.njit(lambda x: x + 1)(x)
        compilers["numba"] = numba.njit(thirty_steps)
    for name, compiled in compilers.items():
        first, second = (seconds(functools.partial(compiled, x, y)) * 1e3 for _ in range(2))
        print(f"{name}: first call {first:.1f} ms, second {second:.1f} ms")
    for name, function, arrays in [
        ("x * x + 1", lambda x: x * x + 1, [x[:100]]),
        ("10-op polynomial", polynomial, [x[:100]]),
        ("30 steps", thirty_steps, [x[:100], y[:100]]),
        ("(x - x.mean()) / x.std()", lambda x: (x - x.mean()) / x.std(), [x[:100]]),
    ]:
        calls = functools.partial(nd.fuse(function), *arrays), functools.partial(function, *arrays)
        ours, plain = (min(timeit.repeat(call, number=1000, repeat=7)) * 1e3 for call in calls)
        print(f"{name} of 100 elements: {ours:.1f} µs, and NumPy {plain:.1f} µs")


if __name__ == "__main__":
    main()
