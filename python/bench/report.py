"""Turns results into text for the terminal."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from .cases import TARGETS
from .timing import Result


def duration(seconds: float) -> str:
    unit, scale = next((pair for pair in [("s", 1), ("ms", 1e3)] if seconds * pair[1] >= 0.9995), ("µs", 1e6))
    return f"{seconds * scale:.3g} {unit}"


def line(result: Result) -> str:
    start = f"{result.group:<12} {result.name:<52} {duration(result.ours):>9}"
    if not result.peers:
        return f"{start}  no peer"
    peers = ", ".join(f"{name} {duration(t)}" for name, t in sorted(result.peers.items(), key=lambda item: item[1]))
    return f"{start} {result.ratio:>6.2f}x {'loss' if result.ratio < 1 else '    '}  {peers}"


@dataclass(frozen=True)
class Standing:
    """How a group did."""

    group: str
    cases: int
    geomean: float
    worst: Result

    @property
    def verdict(self) -> str:
        if self.group not in TARGETS:
            return "no target"
        geomean, worst = TARGETS[self.group]
        return (
            f"{'meets' if self.geomean >= geomean and self.worst.ratio >= worst else 'misses'} {geomean:g}, {worst:g}"
        )


def standing(group: str, results: list[Result]) -> Standing:
    geomean = statistics.geometric_mean(r.ratio for r in results)
    return Standing(group, len(results), geomean, min(results, key=lambda r: r.ratio))


def standings(results: list[Result]) -> list[Standing]:
    """One for each group, and one named "all" for the groups that have targets."""
    compared = [r for r in results if r.peers]
    rows = [standing(g, [r for r in compared if r.group == g]) for g in dict.fromkeys(r.group for r in compared)]
    if sum(row.group in TARGETS for row in rows) > 1:
        rows.append(standing("all", [r for r in compared if r.group in TARGETS]))
    return rows


def summary(results: list[Result]) -> str:
    rows = [f"{'group':<12} {'cases':>5} {'geomean':>8} {'worst':>6}  {'target':<18} worst case"]
    for s in standings(results):
        rows.append(
            f"{s.group:<12} {s.cases:>5} {s.geomean:>8.2f} {s.worst.ratio:>6.2f}  {s.verdict:<18} {s.worst.name}"
        )
    return "\n".join(rows)
