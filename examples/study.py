"""Runs a study twice, plainly and through `.nd`, and reports how the two compare."""

import statistics
import time
import tracemalloc


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def peak_bytes(call):
    """The most that Python and NumPy held at once, beyond the input. A library's own scratch space is not seen."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def compare(plain, fast, check, rounds=3):
    """`plain` and `fast` each return a dict of results, and `check(found, expected)` raises if two differ.

    Prints the time and the peak memory of each, and returns the results of `fast`.
    """
    expected, found = plain(), fast()  # these first runs also let compilers warm up
    for name in expected:
        check(found[name], expected[name])
    print(f"Both agree on: {', '.join(expected)}.")

    turns = [(seconds(plain), seconds(fast)) for _ in range(rounds)]
    slow, quick = (statistics.median(times) for times in zip(*turns, strict=True))
    large, small = peak_bytes(plain), peak_bytes(fast)
    print(f"{'':8}{'time':>12}{'peak memory':>16}")
    print(f"{'plain':8}{slow * 1e3:9.1f} ms{large / 1e6:13.1f} MB")
    print(f"{'.nd':8}{quick * 1e3:9.1f} ms{small / 1e6:13.1f} MB")
    print(f"{'ratio':8}{slow / quick:12.1f}{large / max(small, 1):16.1f}")
    return found
