"""Random cases, to find the ops, dtypes, shapes and layouts that the fixed groups miss.

Each family draws a name and a way to build the contest. A case depends on the seed, its number and the range of
sizes alone, so a filter such as "#0042" runs it again.
"""

from __future__ import annotations

import functools
import random
from collections.abc import Callable
from typing import Any

from ..cases import Call, Case, Contest
from . import array_ops, lines
from .operands import log_uniform

FAMILIES = {
    array_ops.transform: 4,
    array_ops.binary: 6,
    array_ops.select: 1,
    array_ops.cast: 1,
    array_ops.reduce: 10,
    array_ops.along: 3,
    array_ops.matmul: 2,
    array_ops.conv: 1,
    array_ops.draws: 1,
    array_ops.fused: 1,
    array_ops.search: 1,
    lines.order: 4,
    lines.window: 3,
    lines.scan: 2,
    lines.group: 2,
    lines.take: 1,
}


def _runs(call: Call) -> bool:
    try:
        call()
    except (RuntimeError, TypeError, ValueError):
        return False
    return True


def _without_unable_peers(build: Callable[[], Contest]) -> Contest:
    """Not every library has every op for every dtype."""
    contest = build()
    contest.peers = {name: call for name, call in contest.peers.items() if _runs(call)}
    return contest


def draw(count: int, seed: int, least: float, most: float) -> list[Case]:
    cases = []
    for number in range(count):
        r = random.Random(f"{seed} {number}")
        family: Any = r.choices(list(FAMILIES), list(FAMILIES.values()))[0]
        name, build = family(r, log_uniform(r, least, most))
        cases.append(Case(family.__name__, f"#{number:04} {name}", functools.partial(_without_unable_peers, build)))
    return cases
