from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from .. import contests, peers
from ..cases import Contest, case, normal

DTYPES = ["complex64", "complex128"]


def points(dtype: str, seed: int = 0) -> np.ndarray:
    return normal(2_000_000, dtype=np.finfo(dtype).dtype, seed=seed).view(dtype)


@case("complex", "{name} 1M {dtype}", name=["multiply", "divide"], dtype=DTYPES)
def arithmetic(name: str, dtype: str) -> Contest:
    return contests.elementwise(name, points(dtype), points(dtype, 1))


@case("complex", "{name} 1M {dtype}", name=["abs", "angle", "exp", "sqrt", "log", "tanh", "arcsin"], dtype=DTYPES)
def function(name: str, dtype: str) -> Contest:
    return contests.elementwise(name, points(dtype))


@case("complex", "dot 1M {dtype}", dtype=DTYPES)
def dot(dtype: str) -> Contest:
    x, y = points(dtype), points(dtype, 1)
    rivals = {"numpy": lambda: np.dot(x, y), **peers.with_torch(lambda torch, s, t: torch.dot(s, t), x, y)}
    check = contests.rounded_from(np.dot(contests.wide(x), contests.wide(y)), dtype)
    return Contest(lambda: nd.distance(x, y, "dot"), rivals, check, 2 * x.nbytes)


@case("complex", "{name} 1M {dtype}", name=["norm1", "norm2", "norm_max"], dtype=DTYPES)
def norm(name: str, dtype: str) -> Contest:
    x, op = points(dtype), getattr(nd, name)
    order: Any = {"norm1": 1, "norm2": 2, "norm_max": np.inf}[name]
    rivals = {
        "numpy": lambda: np.linalg.norm(x, order),
        **peers.with_torch(lambda torch, t: torch.linalg.vector_norm(t, order), x),
    }
    return Contest(
        lambda: op(x), rivals, contests.rounded_from(np.linalg.norm(contests.wide(x), order), dtype), x.nbytes
    )
