from __future__ import annotations

from .. import contests
from ..cases import Contest, case, normal


@case("fused", "{kind} expression of three 4000x1000", kind=contests.EXPRESSIONS)
def expression(kind: str) -> Contest:
    return contests.expression(kind, *(normal(4000, 1000, seed=seed) for seed in range(3)))
