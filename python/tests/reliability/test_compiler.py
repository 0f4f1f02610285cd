"""Code that is written at run time keeps the promises of the shipped kernels."""

import ctypes
import mmap
import os
import resource
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ndops as nd

from .support import finish, isolated, libc, process_status, start

pytestmark = pytest.mark.skipif(nd.env.isa == "portable", reason="the portable table does not compile")

X = np.arange(300 * 64, dtype=np.float32).reshape(300, 64) % 7


def centred(x):
    squares = x * x + 1
    return squares - squares.max(axis=1, keepdims=True)


def chain(length):
    def function(x):
        for _ in range(length):
            x = abs(x - 1)
        return x

    return function


def works(function):
    return np.array_equal(nd.fuse(function)(X), function(X))


def code_bytes():
    """Counts executable memory that comes from no file, and sees that none can also be written."""
    total = 0
    for line in Path("/proc/self/maps").read_text().splitlines():
        addresses, access, *rest = line.split()
        assert "wx" not in access, line
        if "x" in access and len(rest) == 3:
            low, high = addresses.split("-")
            total += int(high, 16) - int(low, 16)
    return total


@isolated
def test_code_is_written_once_and_only_when_it_is_wanted():
    assert code_bytes() == 0
    nd.env.compile = False
    assert works(centred) and code_bytes() == 0
    nd.env.compile = True
    assert works(centred) and (written := code_bytes()) > 0
    assert works(centred) and code_bytes() == written


@isolated
def test_a_small_map_is_compiled_when_it_comes_again_and_a_large_one_at_once():
    assert works(chain(2)) and code_bytes() == 0
    assert works(chain(2)) and (written := code_bytes()) > 0
    assert not nd.fuse(chain(3))(np.ones(1 << 19)).any() and code_bytes() > written


@isolated
def test_nothing_is_compiled_while_address_space_is_short():
    fused = nd.fuse(lambda x: x * x + 1)
    with nd.threads(1):
        assert (fused(X) == X * X + 1).all()  # it imports the tracer, and is not yet compiled
        resource.setrlimit(resource.RLIMIT_AS, ((process_status("VmSize") + 8 * 1024) * 1024, -1))
        assert all((fused(X) == X * X + 1).all() for _ in range(3)) and code_bytes() == 0
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    assert not nd.fuse(chain(3))(np.ones(1 << 19)).any() and code_bytes() > 0


@isolated
def test_a_single_op_is_compiled_after_enough_work():
    x = np.arange(200_000, dtype=np.float32)
    assert np.array_equal(nd.add(x[::2], x[1::2]), x[::2] + x[1::2]) and code_bytes() == 0
    for _ in range(100):
        last = nd.add(x[::2], x[1::2])
    assert np.array_equal(last, x[::2] + x[1::2]) and code_bytes() > 0


def without_executable_memory():
    set_mdwe, refuse_exec_gain = 65, 1
    if libc.prctl(set_mdwe, *map(ctypes.c_ulong, (refuse_exec_gain, 0, 0, 0))):
        print("no policy")
        return
    assert all(works(f) for f in (centred, chain(3), centred)) and code_bytes() == 0


def test_the_interpreter_runs_where_the_system_refuses_code():
    if finish(start(without_executable_memory)):
        pytest.skip("this kernel cannot forbid new code")


@isolated
def test_threads_compile_at_once_and_children_for_themselves():
    with ThreadPoolExecutor(32) as threads:
        outcomes = threads.map(works, [chain(1 + i % 16) for i in range(64)])
        if (child := os.fork()) == 0:
            os._exit(0 if works(chain(2)) and works(centred) else 1)
        assert all(outcomes) and os.waitpid(child, 0)[1] == 0


@isolated
def test_a_truncated_map_is_an_error_within_compiled_code():
    with tempfile.TemporaryFile() as file:
        file.write(X.tobytes()), file.flush()
        x = np.ndarray(X.shape, X.dtype, mmap.mmap(file.fileno(), 0))
        functions = [nd.fuse(f) for f in (centred, chain(3), lambda x: (x * x).sum())]
        for function in functions * 3:
            assert np.array_equal(function(x), function(X))
        file.truncate(X.nbytes // 2)
        for function in functions:
            with pytest.raises(OSError, match="truncated"):
                function(x)
    assert works(centred)
