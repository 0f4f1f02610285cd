"""Calls so short that they time the way in and out, so each library is called with no wrapper but the lambda."""

from __future__ import annotations

import ndops as nd

from .. import contests
from ..cases import Contest, case, close_to, normal, peer


@case("small", "add 64")
def add() -> Contest:
    x, y = normal(64), normal(64, seed=1)
    peers = {"numpy": lambda: x + y}
    if torch := peer("torch"):
        s, t = torch.from_numpy(x), torch.from_numpy(y)
        peers["torch"] = lambda: s + t
    return Contest(lambda: nd.add(x, y), peers, close_to(x + y))


@case("small", "{name} 64", name=["sum", "mean", "var"])
def reduction(name: str) -> Contest:
    return contests.reduction(name, normal(64), None)
