"""Times ndops beside its peers. A ratio is the fastest peer's median time over ours."""

from __future__ import annotations

import argparse
import os
import sys


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("filters", nargs="*", help='groups or parts of case names; "reduce var" must match both words')
    parser.add_argument("--list", action="store_true", help="name the cases and stop")
    parser.add_argument("--quick", action="store_true", help="fewer samples and shorter pauses, for a rough look")
    parser.add_argument("--threads", type=int, metavar="N", help="threads for every library (default: all cores)")
    return parser.parse_args()


def set_environment(threads: int | None) -> None:
    """The libraries read these as they load, so this comes before any of them is imported."""
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]
    for library in ["OMP", "MKL", "NUMEXPR", "NDOPS"]:
        os.environ[f"{library}_NUM_THREADS"] = str(threads or len(os.sched_getaffinity(0)))


def main() -> int:
    options = parse()
    set_environment(options.threads)
    from .run import run

    return run(options)


if __name__ == "__main__":
    sys.exit(main())
