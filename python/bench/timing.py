"""Checks and times one case."""

from __future__ import annotations

import statistics
import time
from dataclasses import dataclass

from .cases import Call, Case


@dataclass(frozen=True)
class Pace:
    seconds: float  # of a contender's turn
    rounds: int  # contenders take turns, so that a noisy moment does not fall on one alone


FULL = Pace(seconds=0.04, rounds=3)
QUICK = Pace(seconds=0.01, rounds=2)
LONG = 0.2  # seconds; a call that takes longer evens out noise by itself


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


def _turn(call: Call, pace: Pace) -> list[float]:
    _wait_until_idle()  # OpenMP and BLAS workers keep spinning after their last call
    call()  # it may compile
    times = [_sample(call, 1)]
    if times[0] > LONG:
        return times
    repeats = max(1, int(50e-6 / times[0]))  # so that reading the clock costs nothing
    end = time.perf_counter() + pace.seconds
    while len(times) < 3 or time.perf_counter() < end:
        times.append(_sample(call, repeats))
    return times


def median_times(calls: list[Call], pace: Pace) -> list[float]:
    """For each call, the median of its turns' medians: pooling the samples would favour its quickest turn."""
    turns: list[list[float]] = [[] for _ in calls]
    for _ in range(pace.rounds):
        for call, medians in zip(calls, turns, strict=True):
            if not medians or medians[0] <= LONG:
                medians.append(statistics.median(_turn(call, pace)))
    return [statistics.median(medians) for medians in turns]


def measure(case: Case, pace: Pace) -> Result:
    """A wrong result of ours raises AssertionError, and is never timed."""
    contest = case.build()
    contest.check(contest.ours())
    ours, *theirs = median_times([contest.ours, *contest.peers.values()], pace)
    peers = dict(zip(contest.peers, theirs, strict=True))
    return Result(case.group, case.name, ours, peers, contest.nbytes, contest.flops)
