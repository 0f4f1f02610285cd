"""The library never kills or hangs its host. Most tests run in a process of their own, in case it does."""

import os
import platform
import re
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

import ndops as nd

C_SOURCES = Path(__file__).with_name("c")

PRELUDE = """
import os, signal, threading, time
import numpy as np, ndops as nd
endless = np.lib.stride_tricks.sliding_window_view(np.ones(1 << 23), 1 << 22)  # hours of work

def during_the_next_call(action):
    def handler(*_):
        if nd.env.device_counter(0) > 0:  # its scratch space
            action()
        signal.setitimer(signal.ITIMER_REAL, 0.02)
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.02)
"""


@pytest.fixture
def run(run_python):
    return lambda code, **keywords: run_python(PRELUDE + textwrap.dedent(code), **keywords)


def test_ctrl_c_and_other_handlers_run_during_a_call(run):
    run("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def press_ctrl_c():
            while nd.env.device_counter(0) == 0:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        for count in (1, 3):
            threading.Thread(target=press_ctrl_c).start()
            try:
                with nd.threads(count):
                    nd.var(endless)
                assert False
            except KeyboardInterrupt:
                assert nd.sum(endless[0]) == 1 << 22 and nd.env.device_counter(0) == 0

        ticks, mine = [], LookupError("from the handler")
        def tick():
            ticks.append(nd.sum(endless[0]))  # a handler may call ndops, and need not raise
            if len(ticks) == 3:
                raise mine
        during_the_next_call(tick)
        try:
            nd.var(endless)
        except LookupError as error:
            assert error is mine
        assert ticks == [1 << 22] * 3
    """)


def test_ctrl_c_in_a_child_forked_from_another_thread(run):
    done = run("""
        def fork():
            nd.sum([1.0])
            if (pid := os.fork()) == 0:
                nd.sum([1.0])
                during_the_next_call(lambda: os._exit(7))
                nd.var(endless)
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        forker = threading.Thread(target=fork)
        forker.start()
        forker.join()
    """)
    assert done.stdout == "7\n"


def test_small_calls_and_the_exit_get_past_endless_ones(run):
    done = run("""
        threading.stack_size(1 << 16)
        for _ in range(6):
            threading.Thread(target=nd.var, args=(endless,), daemon=True).start()
        time.sleep(0.05)
        print(sum(nd.sum([1.0, 2.0]) for _ in range(20)))
    """)
    assert (done.stdout, done.stderr) == ("60.0\n", "")


def test_an_idle_process_goes_to_sleep(run):
    run("""
        def switches():
            lines = (line for task in os.listdir("/proc/self/task") if int(task) != os.getpid()
                     for line in open(f"/proc/self/task/{task}/status"))
            return [line for line in lines if "ctxt_switches" in line or line.startswith("State")]
        with nd.threads(4):
            nd.sum(endless[0])
        for attempt in range(100):
            before = switches()
            time.sleep(0.2)
            if switches() == before and "running" not in str(before):
                break
        else:
            assert False, "the workers never came to rest"
    """)


def test_hot_calls_leave_the_go_heap_alone(run):
    """With GOGC=1 a few bytes a call would start many collections, and gctrace reports each."""
    code = """
        x, out = np.ones((8, 8), np.float32), np.empty((8, 8), np.float32)
        def calls(count):
            for _ in range(count):
                nd.add(x, x.T, out=out), nd.exp(x), nd.sum(x), nd.var(x, axis=0), nd.argmax(x, axis=1)
        def allocate():
            for _ in range(40):
                nd.get_environment()
        calls(10)
        time.sleep(0.1)
        os.write(2, b"START")
        calls(8000)
        os.write(2, b"END")
        allocate()
    """
    during, control = run(code, GOGC="1", GODEBUG="gctrace=1").stderr.split("START")[1].split("END")
    assert "gc " not in during
    assert "gc " in control


def test_a_daemon_may_close_every_descriptor_and_reuse_the_numbers(run, tmp_path):
    """Garbage that comes and goes makes the runtime return memory, for which it sets timers and starts its poller."""
    code = """
        def descriptors():
            return [n for n in range(3, 256) if os.path.exists(f"/proc/self/fd/{n}")]
        def churn():
            nd.env.detect_leaks = True
            for _ in range(2):
                buffers = [nd.empty(1) for _ in range(5000)]
                del buffers
                for _ in range(30):
                    nd.get_environment()
                time.sleep(0.03)
            with nd.threads(3):
                assert nd.sum(endless[0]) == 1 << 22
        churn()
        assert descriptors() == []
        os.closerange(3, 256)
        files = [open(os.environ["FILE"], "ab") for _ in range(20)]
        churn()
        assert descriptors() == list(range(3, 23)) and os.path.getsize(os.environ["FILE"]) == 0
    """
    trace = run(code, FILE=str(tmp_path / "log"), GOGC="1", GODEBUG="scavtrace=1").stderr
    assert re.search(r"scav [1-9]\d* KiB work \(bg\)", trace), "the runtime set no timer"


def test_verbose_survives_a_closed_pipe(run):
    done = run("""
        reader, writer = os.pipe()
        os.dup2(writer, 2)
        os.close(reader)
        nd.env.verbose = True
        print(nd.sum([1.0, 2.0]))
    """)
    assert done.stdout == "3.0\n"


def test_a_truncated_memory_map_is_an_error(run, tmp_path):
    code = """
        mapped = np.memmap(os.environ["FILE"], np.float32, "w+", shape=1 << 22)
        os.truncate(os.environ["FILE"], 1 << 20)
        for nd.env.isa in {"portable", nd.env.isa}:
            for count in (1, 3):
                for call in (lambda: nd.sum(mapped), lambda: nd.exp(endless[0], out=mapped)):
                    try:
                        with nd.threads(count):
                            call()
                        assert False
                    except OSError as error:
                        assert "truncated" in str(error)
        assert nd.sum(endless[0]) == 1 << 22
    """
    run(code, FILE=str(tmp_path / "data"), PYTHONFAULTHANDLER="1")


def test_faulthandler_still_sees_the_hosts_own_crash(run):
    code = """
        import ctypes, resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        nd.sum(endless[0])
        ctypes.string_at(8)
    """
    assert "Fatal Python error: Segmentation fault" in run(code, status=-11, PYTHONFAULTHANDLER="1").stderr


def test_a_host_that_flushes_subnormals_from_before_the_load_changes_no_result(run_python, tmp_path):
    helper = tmp_path / "flush.so"
    source = {
        "x86_64": b"#include <xmmintrin.h>\nvoid flush(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }",
        "aarch64": b'void flush(void) { __asm__ volatile("msr fpcr, %0" : : "r"(1L << 24)); }',
    }[platform.machine()]
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", helper], input=source, check=True)
    run_python(f"""
        import ctypes, numpy as np
        tiny = np.full(1 << 23, 3, np.uint32).view(np.float32)
        ctypes.CDLL({str(helper)!r}).flush()
        import ndops as nd
        for count in (1, 2, 4, 4):
            with nd.threads(count):
                assert (nd.add(tiny, tiny).view(np.uint32) == 6).all()
        assert not (tiny + tiny).view(np.uint32).any(), "the host's own mode was lost"
    """)


def test_a_c_host_that_loads_python_after_the_library(compile_c):
    libpython = Path(sysconfig.get_config_var("LIBDIR"), f"libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0")
    if not libpython.exists():
        pytest.skip("this Python has no shared library")
    code = "import numpy as np, ndops as nd; print(nd.env.tad_threshold, nd.add(np.ones(2), 2), nd.sum(np.ones(3)))"
    host = compile_c(C_SOURCES / "embed.c", "-ldl", "-Wl,--as-needed")
    command = [host, nd.get_library(), libpython, sys.executable, "-c", code]
    variables = os.environ | {"PYTHONPATH": str(Path(nd.__file__).parents[1])}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, "7 [3. 3.] 3.0\n"), done.stderr


def test_a_c_host(compile_c):
    done = subprocess.run([compile_c(C_SOURCES / "host.c")], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    warning, leak = done.stderr.splitlines()
    assert warning.startswith("ndops: NDOPS_DEBUG is ignored")
    assert leak.startswith(f"ndops: left at exit: 100 bytes allocated at {C_SOURCES / 'host.c'}:")
