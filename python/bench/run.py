"""Runs the selected cases and reports on them."""

from __future__ import annotations

import argparse
import dataclasses
import json
import math
import sys
import time
from pathlib import Path

from . import cases, publish, report, sweep, timing


def measure_all(selected: list[cases.Case], pace: timing.Pace, seconds: float) -> tuple[list[timing.Result], int]:
    """Returns the results, and how many cases failed: those are named, and the others still run."""
    results, failed, start = [], 0, time.perf_counter()
    for case in selected:
        if time.perf_counter() - start > seconds:
            break
        try:
            results.append(timing.measure(case, pace))
        except Exception as error:
            failed += 1
            print(f"{case.group:<12} {case.name:<52} FAILED: {type(error).__name__}: {error}", flush=True)
        else:
            print(report.line(results[-1]), flush=True)
    return results, failed


def repeat_losses(selected: list[cases.Case], results: list[timing.Result]) -> None:
    """Among hundreds of cases, many lose once by chance."""
    lost = {r.name for r in results if r.peers and r.ratio < 0.9}
    print(f"\n{len(lost)} of {len(results)} cases are below 0.9. Again, at full length:")
    again, _ = measure_all([case for case in selected if case.name in lost], timing.FULL, math.inf)
    print(", and ".join(f"{sum(r.ratio < bar for r in again)} below {bar}" for bar in (0.9, 0.6)))


def run(options: argparse.Namespace) -> int:
    offered = sweep.draw(options.sweep, options.seed, *options.sizes) if options.sweep else cases.discover()
    selected = [case for case in offered if case.matches(options.filters)]
    if options.publish:
        selected = [case for case in selected if case.group in cases.TARGETS]
    if not selected:
        print(f"no case matches {options.filters}; --list names them all", file=sys.stderr)
        return 2
    if options.list:
        print("\n".join(f"{case.group:<12} {case.name}" for case in selected))
        return 0
    results, failed = measure_all(selected, timing.QUICK if options.quick else timing.FULL, options.seconds)
    if options.json:
        Path(options.json).write_text(json.dumps([dataclasses.asdict(r) for r in results], indent=1))
    if options.sweep:
        print(f"\n{report.extremes(results)}")
        repeat_losses(selected, results)
    print(f"\n{report.summary(results, swept=bool(options.sweep))}")
    if cases.missing_peers:
        print(f"Missing peers: {', '.join(sorted(cases.missing_peers))}")
    if failed:
        print(f"{failed} of {failed + len(results)} cases failed", file=sys.stderr)
        return 1
    if options.publish:
        publish.write(results, publish.with_one_thread())
    return 0
