"""The promises about time, which tests do not assert: `python -m reliability.measure` prints them."""

import sys
import time

import ndops as nd

from .calls import CALLS
from .support import finish, start
from .test_interrupts import ENDLESS, interrupt
from .test_load import compete, two_cores


def extremes(figures, form):
    ranked = sorted(figures, key=figures.get)
    named = ", ".join(f"{name} {figures[name]:{form}}" for name in ranked[:-4:-1])
    return f"median {figures[ranked[len(ranked) // 2]]:{form}}; largest: {named}"


def cpu_seconds(case):
    operands, times = case.operands(), []
    for _ in range(3):
        began = time.thread_time()
        case.run(*operands)
        times.append(time.thread_time() - began)
    return min(times)


def ctrl_c():
    with nd.threads(1):
        delays = {name: 1000 * interrupt(call, 0.1) for name, call in ENDLESS.items()}
    print("CPU milliseconds from Ctrl-C to the exception:", extremes(delays, ".0f"))


def growth():
    with nd.threads(1):
        ratios = {
            name: cpu_seconds(call.timing_case(200_000, 16)) / cpu_seconds(call.timing_case(20_000, 16))
            for name, call in CALLS.items()
        }
    print("CPU time for ten times the rows:", extremes(ratios, ".1f"))


def sharing():
    def wall(processes, threads):
        running = [start(compete, two_cores(), threads, 4000) for _ in range(processes)]
        return max(float(finish(process).split()[0]) for process in running)

    alone = wall(1, 2)
    print(f"Two processes on two cores take {wall(2, 2) / alone:.2f} times as long as one; their share is 2")
    print(f"Eight workers on two cores take {wall(1, 8) / alone:.2f} times as long as two")


if __name__ == "__main__":
    for measure in (ctrl_c, growth, sharing):
        if measure.__name__ in sys.argv or len(sys.argv) == 1:
            measure()
