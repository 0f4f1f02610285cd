"""Times ndops beside its peers. A ratio is the fastest peer's median time over ours."""

from __future__ import annotations

import argparse
import os
import sys


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("filters", nargs="*", help='groups or parts of case names; "reduce var" must match both words')
    parser.add_argument("--list", action="store_true", help="name the cases and stop")
    parser.add_argument("--quick", action="store_true", help="fewer samples, for a rough look")
    parser.add_argument("--threads", type=int, metavar="N", help="threads for every library (default: all cores)")
    parser.add_argument("--json", metavar="FILE", help="also save the times there")
    parser.add_argument("--publish", action="store_true", help="write docs/performance.md and its chart (minutes)")
    sweep = parser.add_argument_group("sweep", "Random ops, dtypes, shapes, axes and layouts, in place of the groups.")
    sweep.add_argument("--sweep", type=int, nargs="?", const=400, metavar="COUNT", help="cases (default: 400)")
    sweep.add_argument("--seed", type=int, default=0)
    sweep.add_argument("--sizes", type=float, nargs=2, default=[1e2, 1e8], metavar=("LEAST", "MOST"), help="elements")
    sweep.add_argument("--seconds", type=float, default=float("inf"), help="start no case after this long")
    options = parser.parse_args()
    if options.publish and (options.filters or options.quick or options.threads or options.sweep):
        parser.error(
            "--publish runs the groups that have targets in full, so it takes no filters, --quick, --threads or --sweep"
        )
    if not 1 <= options.sizes[0] <= options.sizes[1]:
        parser.error("--sizes takes the least and then the most elements, from 1 up")
    return options


def set_environment(threads: int | None) -> None:
    """The libraries read these as they load, so this comes before any of them is imported."""
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]
    for library in ["OMP", "MKL", "NUMEXPR", "NDOPS"]:
        os.environ[f"{library}_NUM_THREADS"] = str(threads or len(os.sched_getaffinity(0)))
    # LLVM's and Intel's OpenMP otherwise spin for 200 ms after a call, which every contender would wait out.
    os.environ["KMP_BLOCKTIME"] = "5"


def main() -> int:
    options = parse()
    set_environment(options.threads)
    from .run import run

    return run(options)


if __name__ == "__main__":
    sys.exit(main())
