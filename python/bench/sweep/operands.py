"""Random shapes, dtypes and layouts."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..cases import Contest, normal, peer

Drawn = tuple[str, Callable[[], Contest]]

# Repeats weight the dtypes by how much they are used.
MAIN = ["float32", "float32", "float64"]
FLOATS = [*MAIN * 3, "float16", "bfloat16"]
INTEGERS = ["int8", "uint8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "int64", "uint64"]
REAL = FLOATS * 2 + INTEGERS
ANY = [*REAL, "bool", "complex64", "complex128"]
LAYOUTS = ["contiguous", "contiguous", "transposed", "stepped", "cropped"]


@dataclass(frozen=True)
class Operand:
    shape: tuple[int, ...]
    dtype: str
    layout: str

    def __str__(self) -> str:
        return f"{self.dtype} {'x'.join(map(str, self.shape))} {self.layout}"

    def make(self, seed: int = 0, positive: bool = False) -> np.ndarray:
        *outer, inner = self.shape
        stored = {"transposed": self.shape[::-1], "stepped": (*outer, 2 * inner), "cropped": (*outer, inner + 1)}
        shape = stored.get(self.layout, self.shape)
        dtype = np.dtype(peer("ml_dtypes").bfloat16 if self.dtype == "bfloat16" else self.dtype)
        if dtype.kind in "biu":
            x = np.random.default_rng(seed).integers(0, 2 if dtype.kind == "b" else 100, shape, dtype)
        else:
            x = normal(*shape, seed=seed)
            x = (np.abs(x) + 0.01 if positive else x).astype(dtype, copy=False)
        return {"transposed": x.T, "stepped": x[..., ::2], "cropped": x[..., :-1]}.get(self.layout, x)


def log_uniform(r: random.Random, least: float, most: float) -> int:
    return max(1, round(math.exp(r.uniform(math.log(least), math.log(max(least, most))))))


def operand(r: random.Random, size: int, dtypes: list[str]) -> Operand:
    shape = []
    for _ in range(r.choice([0, 1, 1, 1, 1, 2, 2])):
        shape.append(log_uniform(r, 1, min(size, r.choice([16, 1000, size]))))
        size = max(1, size // shape[-1])
    return Operand((size, *shape), r.choice(dtypes), r.choice(LAYOUTS))
