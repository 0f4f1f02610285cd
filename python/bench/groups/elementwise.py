from __future__ import annotations

import numpy as np

from .. import contests
from ..cases import Contest, case, normal

MILLION = 1_000_000


@case("elementwise", "add {millions}M into out", millions=[1, 16])
def add(millions: int) -> Contest:
    x, y = normal(millions * MILLION), normal(millions * MILLION, seed=1)
    return contests.elementwise("add", x, y, out=np.empty_like(x))


@case("elementwise", "add C-order + F-order 2000x2000")
def mixed_orders() -> Contest:
    return contests.elementwise("add", normal(2000, 2000), normal(2000, 2000, seed=1).T)


@case("elementwise", "subtract 4000x1000 - row")
def minus_row() -> Contest:
    return contests.elementwise("subtract", normal(4000, 1000), normal(1000, seed=1))


@case("elementwise", "multiply (1M,3) * (3,)")
def short_rows() -> Contest:
    return contests.elementwise("multiply", normal(MILLION, 3), normal(3, seed=1))


@case("elementwise", "exp 1M float64", name=["exp"], dtype=["float64"])
@case("elementwise", "{name} 1M", name=["exp", "log", "tanh", "sigmoid"])
def function(name: str, dtype: str = "float32") -> Contest:
    x = normal(MILLION, dtype=np.dtype(dtype))
    return contests.elementwise(name, np.abs(x) + 0.01 if name == "log" else x)
