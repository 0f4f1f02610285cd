"""Runs the selected cases and reports on them."""

from __future__ import annotations

import argparse
import sys

from . import cases, report, timing


def measure_all(selected: list[cases.Case], pace: timing.Pace) -> list[timing.Result]:
    """A case that fails is named and left out, so that the others still run."""
    results = []
    for case in selected:
        try:
            results.append(timing.measure(case, pace))
        except Exception as error:
            print(f"{case.group:<12} {case.name:<52} FAILED: {type(error).__name__}: {error}", flush=True)
        else:
            print(report.line(results[-1]), flush=True)
    return results


def run(options: argparse.Namespace) -> int:
    selected = [case for case in cases.discover() if case.matches(options.filters)]
    if not selected:
        print(f"no case matches {options.filters}; --list names them all", file=sys.stderr)
        return 2
    if options.list:
        print("\n".join(f"{case.group:<12} {case.name}" for case in selected))
        return 0
    results = measure_all(selected, timing.QUICK if options.quick else timing.FULL)
    print(f"\n{report.summary(results)}")
    if cases.missing_peers:
        print(f"Missing peers: {', '.join(sorted(cases.missing_peers))}")
    if failed := len(selected) - len(results):
        print(f"{failed} of {len(selected)} cases failed", file=sys.stderr)
    return 1 if failed else 0
