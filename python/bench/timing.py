"""Checks and times one case."""

from __future__ import annotations

import statistics
import time
from dataclasses import dataclass

from .cases import Call, Case


@dataclass(frozen=True)
class Pace:
    pause: float  # before each contender: OpenMP and BLAS workers keep spinning after their last call
    seconds: float  # spent on each contender
    samples: int  # at least, unless they take ten times that long


FULL = Pace(pause=0.25, seconds=0.4, samples=7)
QUICK = Pace(pause=0.0, seconds=0.02, samples=5)


@dataclass(frozen=True)
class Result:
    group: str
    name: str
    ours: float  # seconds
    peers: dict[str, float]
    nbytes: int = 0
    flops: int = 0

    @property
    def fastest(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def ratio(self) -> float:
        return self.peers[self.fastest] / self.ours


def _sample(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def _wait_until_idle() -> None:
    """Waits, for half a second at most, until no thread of the process spins."""
    nap = 0.005
    for _ in range(100):
        used = time.process_time()
        time.sleep(nap)
        if time.process_time() - used < nap / 5:
            return


def median_time(call: Call, pace: Pace) -> float:
    time.sleep(pace.pause)
    _wait_until_idle()
    first = _sample(call, 1)
    if first > 10 * pace.seconds:  # too long for a warm-up to matter
        return first
    times = [_sample(call, 1)]
    repeats = max(1, int(50e-6 / times[0]))  # so that reading the clock costs nothing
    start = time.perf_counter()
    while time.perf_counter() - start < pace.seconds * (10 if len(times) < pace.samples else 1):
        times.append(_sample(call, repeats))
    return statistics.median(times)


def measure(case: Case, pace: Pace) -> Result:
    """A wrong result of ours raises AssertionError, and is never timed."""
    contest = case.build()
    contest.check(contest.ours())
    ours = median_time(contest.ours, pace)
    peers = {name: median_time(call, pace) for name, call in contest.peers.items()}
    return Result(case.group, case.name, ours, peers, contest.nbytes, contest.flops)
