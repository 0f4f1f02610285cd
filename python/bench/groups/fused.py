from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from .. import contests, peers
from ..cases import Contest, case, close_to, normal

# Each expression as a function of a module (NumPy or PyTorch) and three arrays, and as numexpr spells it.
EXPRESSIONS = {
    "arithmetic": (lambda m, a, b, c: 2 * a + b * c - a * b, "2 * a + b * c - a * b"),
    "transcendental": (lambda m, a, b, c: m.exp(-a * a) * m.tanh(b) + c, "exp(-a * a) * tanh(b) + c"),
    "reduced": (lambda m, a, b, c: m.sum(m.exp(-((a - b) ** 2)) * c, 1), "sum(exp(-((a - b) ** 2)) * c, 1)"),
}


@case("fused", "{kind} expression of three 4000x1000", kind=EXPRESSIONS)
def expression(kind: str) -> Contest:
    formula, text = EXPRESSIONS[kind]
    a, b, c = (normal(4000, 1000, seed=seed) for seed in range(3))

    def with_numpy(a: Any, b: Any, c: Any) -> Any:
        return formula(np, a, b, c)

    fused, expected = nd.fuse(with_numpy), with_numpy(*map(contests.wide, (a, b, c)))
    rivals = {
        "numpy": lambda: with_numpy(a, b, c),
        **peers.with_torch(formula, a, b, c),
        **peers.with_numexpr(text, a=a, b=b, c=c),
    }
    return Contest(lambda: fused(a, b, c), rivals, close_to(expected, 1e-5, 2e-5), 3 * a.nbytes + 4 * expected.size)
