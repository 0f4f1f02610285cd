"""What calls leave behind, what they need as the input grows, and what they do when there is nothing left."""

import itertools
import os
import resource
import threading

import numpy as np
import pytest

import ndops as nd

from .calls import CALLS, cases
from .support import finish, isolated, process_status, sized, start


def usage():
    with open("/proc/self/maps") as maps:
        mappings = sum(1 for _ in maps)
    return np.array([process_status("RssAnon"), process_status("Threads"), len(os.listdir("/proc/self/fd")), mappings])


@isolated
def test_memory_threads_and_descriptors_stay_flat():
    work = [(case.run, case.operands()) for case in cases(9, 8).values()]
    x = np.ones((3, 3))

    def refused():
        with pytest.raises(ValueError):
            nd.nearest(x, x, 4)

    def on_a_new_thread():
        thread = threading.Thread(target=refused)
        thread.start()
        thread.join()

    def calls(count):
        for lap in range(count // len(work)):
            with nd.threads(1 + 2 * (lap % 16 == 0)):
                for run, operands in work:
                    run(*operands)
            refused(), nd.empty(lap % 5000)
            if lap % 16 == 0:
                on_a_new_thread(), nd.get_environment()

    for _ in range(1000):  # lets the collector reach its steady heap
        nd.get_environment()
    calls(sized(2000, 50_000))
    before = usage()
    calls(sized(10_000, 1_000_000))
    # A leak of the smallest block at each of a million calls would be 16 MB. The runtime may add a thread.
    kib, threads, descriptors, mappings = grown = usage() - before
    print("growth:", grown)
    assert kib < 4096 and threads <= 2 and descriptors == 0 and mappings <= 16, grown
    assert nd.env.device_counter(0) == 0


def scratch_needed(case):
    """The least limit, to within a quarter, under which a call runs."""
    operands = case.operands()
    for limit in (int(1024 * 1.25**step) for step in itertools.count()):
        nd.env.set_group_limit(0, limit)
        try:
            case.run(*operands)
            return limit
        except MemoryError:
            pass


@pytest.mark.parametrize("threads", [pytest.param(1, marks=pytest.mark.slow), 2])
@isolated
def test_ten_times_the_input_needs_no_more_scratch_space(threads):
    grown = {}
    for name, call in CALLS.items():
        small, large = (call.timing_case(rows * sized(2000, 20_000), 16) for rows in (1, 10))
        with nd.threads(threads):
            needs = scratch_needed(small), scratch_needed(large)
        nd.env.set_group_limit(0, 0)
        # Blocks grow with the input until they fill a cache.
        # A sample as long as its weights holds a copy of them, and sorts it. A line that is not a run is copied too.
        if needs[1] > max(
            needs[0] * (12 if name in ("weighted_sample", "sort_down", "quantile") else 1), threads << 20
        ):
            grown[name] = needs
    assert not grown, grown


def test_every_family_survives_a_full_address_space():
    """It is a stated limit that the Go runtime aborts if it needs room for itself.

    So its collector is off. Its bookkeeping still needs a new block in a few runs of a hundred, and those are repeated.
    """
    for tries_left in 2, 1, 0:
        try:
            finish(start(run_in_a_full_address_space, GOGC="off"))
            return
        except AssertionError as error:
            if not tries_left or "runtime.persistentalloc" not in str(error):
                raise


def run_in_a_full_address_space():
    """The pool has not started yet, so the calls below also ask for threads that there is no room for."""
    with nd.threads(1):
        work = cases(300, 33)
        operands = {name: case.operands() for name, case in work.items()}
        for name, case in work.items():
            case.check(operands[name])  # Python's own imports, and the jobs that Go recycles
    outcomes = set()
    for spare in (0, 1, 4, 12):
        resource.setrlimit(resource.RLIMIT_AS, ((process_status("VmSize") + spare * 1024) * 1024, -1))
        for (name, case), threads in itertools.product(work.items(), (1, 2, 16)):
            try:
                with nd.threads(threads):
                    case.check(operands[name], name)
                outcomes.add("ran")
            except MemoryError:
                outcomes.add("refused")
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    assert outcomes == {"ran", "refused"}
    for case in work.values():
        case.check()
