from __future__ import annotations

from .. import contests
from ..cases import Contest, case, normal


@case("reduce", "{name} 4000x1000 axis={axis}", name=["sum", "max", "argmax", "var"], axis=[None, 0, 1])
def matrix(name: str, axis: int | None) -> Contest:
    return contests.reduction(name, normal(4000, 1000), axis)


@case("reduce", "mean (1M,3) axis={axis}", axis=[0, 1])
def short_rows(axis: int) -> Contest:
    return contests.reduction("mean", normal(1_000_000, 3), axis)


@case("reduce", "euclidean distance 4000x1000 by row")
def distance() -> Contest:
    return contests.euclidean(normal(4000, 1000), normal(4000, 1000, seed=1), 1)
