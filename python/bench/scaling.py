"""Counts how the benchmark's cases would share their work among more cores than this machine has.

    python -m bench.scaling [FILTER ...]

Each case is planned for 16 and for 64 workers, and its tasks are timed one after another on one thread.
"""

from __future__ import annotations

import ctypes
import os
import sys
import time
from typing import NamedTuple

import ndops as nd
from ndops._binding import library

from . import cases

WORKERS = (16, 64)
REPEATS = 7


class Count(NamedTuple):
    jobs: int  # the times that workers start and join
    tasks: int
    serial: float  # seconds outside those jobs
    whole: float  # seconds on one thread
    span: float  # seconds on all the workers, if memory kept up and they started at once


def count(call: cases.Call, workers: int) -> Count:
    """The repetition that was least disturbed."""
    counts = []
    nd.env.max_threads = nd.env.max_master_threads = workers
    for _ in range(REPEATS):
        totals = (ctypes.c_int64 * 4)()
        library.handle.ndops_internal_census(totals)
        start = time.perf_counter()
        try:
            call()
        finally:
            whole = time.perf_counter() - start
            library.handle.ndops_internal_census(None)
        serial = whole - totals[2] / 1e9
        counts.append(Count(totals[0], totals[1], serial, whole, serial + totals[3] / 1e9))
    return min(counts, key=lambda c: c.span)


def main(filters: list[str]) -> None:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    print(f"{'':60}{'ms':>8}" + "".join(f"{f'{n}: jobs':>12}   tasks  serial   bound" for n in WORKERS))
    for case in cases.discover():
        if case.matches(filters):
            call = case.build().ours
            alone, *shared = (count(call, n) for n in (1, *WORKERS))
            cells = (f"{c.jobs:12}{c.tasks:8}{c.serial / c.whole:8.1%}{alone.whole / c.span:8.1f}" for c in shared)
            print(f"{case.group + ' ' + case.name:60.60}{alone.whole * 1e3:8.2f}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
