"""Processes of their own for tests that could crash, and arrays in awkward memory."""

import ctypes
import functools
import importlib
import math
import mmap
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

FULL = os.environ.get("HARDEN") == "1"
PATIENCE = 1200 if FULL else 240  # seconds after which a process counts as hung
PAGE = mmap.PAGESIZE
MAP_NORESERVE = 0x4000

libc = ctypes.CDLL(None)


def sized(quick, full):
    return full if FULL else quick


def start(function, *arguments, **variables):
    """Starts `function(*arguments)` in a fresh interpreter, which sees only the given NDOPS_* variables."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NDOPS_", "OMP_"))}
    here = Path(__file__).parent
    path = os.pathsep.join([str(here.parent), str(here.parents[1])])
    code = f"from {__name__} import enter; enter({function.__module__!r}, {function.__name__!r}, {arguments!r})"
    return subprocess.Popen(
        [sys.executable, "-X", "faulthandler", "-W", "ignore::DeprecationWarning", "-c", code],
        env=inherited | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def enter(module, name, arguments):
    function = getattr(importlib.import_module(module), name)
    getattr(function, "__wrapped__", function)(*arguments)


def finish(process):
    """Returns what a process printed, once it has ended well and without a word on standard error."""
    try:
        output, errors = process.communicate(timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()
        output, errors = process.communicate()[0], "It hung."
    assert (process.returncode, errors) == (0, ""), f"{output[-500:]}\n{errors[:4000]}"
    return output


def isolated(test):
    """Runs a test in a process of its own. Its parameters must be literals."""

    @functools.wraps(test)
    def run(**parameters):
        finish(start(test, *(parameters[name] for name in test.__code__.co_varnames[: test.__code__.co_argcount])))

    return run


def untouched(shape, dtype, strides=None):
    """Zeros that take no memory until they are written. `strides` are positive, and count elements."""
    shape, size = np.atleast_1d(shape).tolist(), np.dtype(dtype).itemsize
    strides = strides or [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    span = 1 + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    memory = mmap.mmap(-1, span * size, mmap.MAP_PRIVATE | MAP_NORESERVE)
    # Large pages make a dense array quick to read, and would make a sparse one take gigabytes.
    memory.madvise(mmap.MADV_HUGEPAGE if span == math.prod(shape) else mmap.MADV_NOHUGEPAGE)
    return np.ndarray(shape, dtype, memory, strides=[stride * size for stride in strides])


class Fence:
    """Room for one array at a time, between two pages that cannot be read."""

    ROOM = 1 << 20

    def __init__(self):
        whole = np.frombuffer(mmap.mmap(-1, self.ROOM + 2 * PAGE), np.uint8)
        for page in (whole, whole[-PAGE:]):
            assert libc.mprotect(ctypes.c_void_p(page.ctypes.data), ctypes.c_size_t(PAGE), 0) == 0
        self.room = whole[PAGE:-PAGE]

    def place(self, array, at_end, order):
        part = self.room[self.ROOM - array.nbytes :] if at_end else self.room[: array.nbytes]
        placed = part.view(array.dtype).reshape(array.shape, order=order)
        placed[...] = array
        return placed


def process_status(field):
    """A number from /proc/self/status; sizes are in KiB."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))
