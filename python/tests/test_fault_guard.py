"""The fault guard outlasts the host's changes of handler, and the host's own crashes go where it sent them."""

import signal
import textwrap

import pytest

PRELUDE = """
import ctypes, faulthandler, mmap, os, resource, signal, tempfile, time
import numpy as np
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

def check_guard():
    with tempfile.TemporaryFile() as file:
        truncated = np.memmap(file, np.float32, "w+", shape=1 << 20)
        file.truncate(0)
    unreadable = np.frombuffer(mmap.mmap(-1, 1 << 22), np.float32)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(unreadable.ctypes.data), 1 << 22, 0) == 0
    for x in (truncated[:3], unreadable[:3], truncated, unreadable):
        try:
            nd.sum(x)
        except OSError:
            continue
        assert False
    print("guarded", flush=True)
"""
IMPORT = "import ndops as nd; nd.sum([1.0])"
ENABLE, DISABLE = "faulthandler.enable()", "faulthandler.disable()"
RESET = "[signal.signal(s, signal.SIG_DFL) for s in (signal.SIGSEGV, signal.SIGBUS)]; time.sleep(0.02)"


@pytest.mark.parametrize("crash", ["ctypes.string_at(8)", "signal.raise_signal(signal.SIGSEGV)"])
@pytest.mark.parametrize(
    "steps, reported",
    [
        ([ENABLE, IMPORT, DISABLE], False),
        ([ENABLE, IMPORT, DISABLE, ENABLE], True),
        ([IMPORT, ENABLE, "time.sleep(0.02)", IMPORT, DISABLE], False),
        ([IMPORT, RESET], False),
    ],
)
def test_after_changes_of_handler(run_python, steps, reported, crash):
    done = run_python(PRELUDE + "\n".join([*steps, "check_guard()", crash]), status=-signal.SIGSEGV)
    assert done.stdout == "guarded\n"
    assert done.stderr.count("Fatal Python error: Segmentation fault") == reported


def test_in_a_forked_child(run_python):
    code = """
        faulthandler.enable()
        import ndops as nd
        if os.fork() == 0:
            check_guard()
            faulthandler.disable()
            check_guard()
            ctypes.string_at(8)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(PRELUDE + textwrap.dedent(code)).stdout == f"guarded\nguarded\n{-signal.SIGSEGV}\n"
