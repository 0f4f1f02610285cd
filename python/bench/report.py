"""Turns results into text for the terminal."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from . import floor
from .cases import FIRST_TARGETS, TARGETS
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
    target: tuple[float, float] | None

    @property
    def verdict(self) -> str:
        if not self.target:
            return ""
        geomean, worst = self.target
        return (
            f"{'meets' if self.geomean >= geomean and self.worst.ratio >= worst else 'misses'} {geomean:g}, {worst:g}"
        )


def standings(results: list[Result], swept: bool = False) -> list[Standing]:
    """One for each group, and one named "all". Of the fixed cases, that covers the groups of FIRST_TARGETS."""
    groups: dict[str, list[Result]] = {}
    for r in results:
        if r.peers:
            groups.setdefault(r.group, []).append(r)
    counted = [members for group, members in groups.items() if swept or group in FIRST_TARGETS]
    if len(counted) > 1:
        groups["all"] = [r for members in counted for r in members]
    return [
        Standing(
            group,
            len(members),
            statistics.geometric_mean(r.ratio for r in members),
            min(members, key=lambda r: r.ratio),
            None if swept else TARGETS.get(group),
        )
        for group, members in groups.items()
    ]


def summary(results: list[Result], swept: bool) -> str:
    rows = [f"{'group':<12} {'cases':>5} {'geomean':>8} {'worst':>6}  {'target':<18} worst case"]
    for s in standings(results, swept):
        rows.append(
            f"{s.group:<12} {s.cases:>5} {s.geomean:>8.2f} {s.worst.ratio:>6.2f}  {s.verdict:<18} {s.worst.name}"
        )
    return "\n".join(rows)


def extremes(results: list[Result], count: int = 20) -> str:
    """The worst ratios, and the cases that are furthest from what the machine could do."""
    worst = sorted((r for r in results if r.peers), key=lambda r: r.ratio)[:count]
    above = [(r.ours / floor.least_time(r.nbytes, r.flops), r) for r in results if r.nbytes or r.flops]
    furthest = sorted(above, key=lambda pair: -pair[0])[:count]
    return "\n".join(
        [
            "The worst ratios",
            *map(line, worst),
            "\nThe furthest from the floor: our time over that of reading the bytes once, or of the arithmetic",
            *(f"{factor:>6.1f}  {line(r)}" for factor, r in furthest),
        ]
    )
