"""Many callers, changing settings, forks, small stacks, exits and signals."""

import ctypes
import os
import platform
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ndops as nd

from .calls import cases, tables
from .support import PATIENCE, finish, isolated, sized, start
from .test_interrupts import ENDLESS

SENTENCES = [f"the {pet} sleeps on the {seat}".split() for pet in ("cat", "dog") for seat in ("mat", "sofa")] * 20


def train():
    return nd.word2vec.train(SENTENCES, vector_size=20, hs=True, deterministic=True, progress=False)[1]


def in_background(count, work):
    def forever():
        while True:
            work()

    for _ in range(count):
        threading.Thread(target=forever, daemon=True).start()


@isolated
def test_32_python_threads_with_small_stacks_while_settings_change():
    work = [*cases(40, 17).items(), *cases(300, 33, np.float64).items()]
    choices = {
        "isa": list(tables()),
        "max_threads": [1, 2, 8],
        "max_master_threads": [1, 3, 8],
        "elementwise_threshold": [1, 100, 1 << 20],
        "tad_threshold": [1, 64],
        **{name: [False, True] for name in ("debug", "profiling", "detect_leaks")},
    }

    def caller(seed):
        rng = random.Random(seed)
        for name, case in rng.choices(work, k=sized(60, 1500)):
            setting = rng.choice(list(choices))
            setattr(nd.env, setting, rng.choice(choices[setting]))
            case.check(label=name)
            nd.empty(rng.randrange(1000))

    for _, case in work:
        case.check()  # imports take more stack than calls do
    threading.stack_size(1 << 16)
    with ThreadPoolExecutor(32) as threads:
        list(threads.map(caller, range(32)))
    assert nd.env.device_counter(0) == 0


def test_c_threads_with_the_smallest_stacks_while_settings_change(compile_c):
    program = compile_c(Path(__file__).with_name("load.c"))
    done = subprocess.run([program, str(sized(20, 600))], capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, "")


@isolated
def test_forks_from_a_busy_parent():
    work = list(cases(60, 17).values())
    nd.env.elementwise_threshold = nd.env.tad_threshold = 1
    nd.env.max_threads = 3
    for case in work:
        case.check()
    window = np.lib.stride_tricks.sliding_window_view(np.ones(1 << 13), 1 << 11)
    in_background(2, lambda: (random.choice(work).check(), nd.var(window), nd.empty(100), nd.get_environment()))
    for i in range(sized(len(work), 1000)):
        if (pid := os.fork()) == 0:
            signal.alarm(PATIENCE // 2)
            work[i % len(work)].check()
            os._exit(0)
        assert os.waitpid(pid, 0)[1] == 0, f"child {i}"


def exit_inside_calls(how, seed):
    rng, work = random.Random(seed), list(cases(60, 17).values())
    for case in work:
        case.check()
    for name in rng.sample(["sum of a broadcast", "fused", "matmul", "conv", "nearest", "many aggregates"], 3):
        in_background(1, ENDLESS[name])
    in_background(3, lambda: rng.choice(work).check())
    time.sleep(0.1)
    if how == "exit from C":
        ctypes.PyDLL(None).exit(0)


@pytest.mark.parametrize("how", ["return", "exit from C"])
def test_exit_while_daemon_threads_are_inside_calls(how):
    for seed in range(sized(1, 8)):
        finish(start(exit_inside_calls, how, seed))


@isolated
def test_a_storm_of_signals_changes_nothing():
    work, ticks = cases(300, 33), []
    signal.signal(signal.SIGALRM, lambda *_: ticks.append(nd.sum([1.0, 2.0])))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    with nd.threads(3):
        for name, case in [*work.items()] * sized(3, 30):
            case.check(label=name)
    signal.setitimer(signal.ITIMER_REAL, 0)
    assert set(ticks) == {3}


# The place of the control register in glibc's fenv_t, its default, and its bits for flushing and for rounding upwards.
FLOAT_CONTROL = {"x86_64": (7, 0x1F80, 0x8040, 0x4000), "aarch64": (0, 0, 1 << 24, 1 << 22)}[platform.machine()]


def set_float_mode(bits):
    place, default, *_ = FLOAT_CONTROL
    libm, state = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(state)
    state[place] = default | bits
    libm.fesetenv(state)


@isolated
def test_a_host_that_flushes_subnormals_or_rounds_upwards_changes_no_bit():
    *_, flush, upwards = FLOAT_CONTROL
    tiny = np.full(100, 1e-40, np.float32)
    for name, case in cases(200, 17).items():
        case.inputs[0] *= np.float32(1e-39 if name != "histogram" else 1)
        results = []
        for mode in (0, flush, upwards):
            operands = case.operands()
            set_float_mode(mode)
            with nd.threads(3):
                case.run(*operands)
            assert (tiny + tiny).view(np.uint32).any() == (mode != flush), "the host's own mode was lost"
            set_float_mode(0)
            results.append([z.tobytes() for z in case.outputs(operands)])
        assert results[0] == results[1] == results[2], name
    vectors = train()
    set_float_mode(flush | upwards)
    assert train().tobytes() == vectors.tobytes()


def compete(cores, threads, rounds):
    """Prints the wall and CPU seconds that a stream of short parallel calls takes on the given cores."""
    for task in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(task), cores)
    x, a = np.ones(1 << 18, np.float32), np.ones((128, 128), np.float32)
    began = np.array([time.perf_counter(), time.process_time()])
    with nd.threads(threads):
        for _ in range(rounds):
            assert nd.sum(nd.exp(x - 1)) == x.size and nd.matmul(a, a)[-1, -1] == 128
    print(*([time.perf_counter(), time.process_time()] - began))


def two_cores():
    return sorted(os.sched_getaffinity(0))[:2]


def test_processes_that_share_cores_or_are_throttled_all_finish():
    """A CPU quota stops and starts a whole process, as these signals do. measure.py times the shares."""
    rounds = sized(200, 3000)
    throttled, *others = (start(compete, two_cores(), threads, rounds) for threads in (8, 2, 2))
    deadline = time.monotonic() + PATIENCE
    while throttled.poll() is None and time.monotonic() < deadline:
        for order in (signal.SIGSTOP, signal.SIGCONT):
            throttled.send_signal(order)
            time.sleep(0.01)
    for process in (throttled, *others):
        finish(process)
