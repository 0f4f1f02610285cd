"""The way into the shared library: its handle, each thread's options, and statuses as exceptions.

`call` appends the options and raises. Ops for which a few microseconds matter go through `_dispatch/plans.py` instead.

Look `handle` up here for each call, since a forked child gets a new one. Its functions have no
`argtypes`: a Python int is passed as a C int, so wrap 64-bit numbers and addresses in their ctypes type.
"""

from __future__ import annotations

import ctypes
import operator
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

from . import loader

THREAD_LIMIT = 1024
FORKED = 8
_OPTIONS = struct.Struct("IiPP")  # ndops_options
_EXCEPTIONS: dict[int, type[BaseException]] = {
    1: ValueError,
    2: TypeError,
    3: np.exceptions.AxisError,
    4: OverflowError,
    5: MemoryError,
    6: KeyboardInterrupt,
    7: OSError,
    11: IndexError,
}


class _SignalHook(ctypes.Structure):
    """The shim's `python_hook`: it runs signal handlers during a call, and keeps what they raise."""

    _fields_ = [("functions", ctypes.c_void_p * 4), ("exception", ctypes.c_void_p * 3)]


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


handle: Any = loader.load()

_hook = _SignalHook()
_hook.functions[:] = [
    _address(ctypes.pythonapi[name])
    for name in ("PyGILState_Ensure", "PyGILState_Release", "PyErr_CheckSignals", "PyErr_Fetch")
]
_poll = _address(handle.ndops_internal_python_poll)  # plain C, so a child can keep using this copy's
_raise = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3)(("PyErr_Restore", ctypes.pythonapi))


class _Local(threading.local):
    """The calling thread's worker count, and the `ndops_options` that carry it."""

    def __init__(self) -> None:
        # Only the main thread runs signal handlers. Any other could be ended inside Go, by asking
        # for the GIL while the interpreter exits.
        self.polls = threading.get_ident() == threading.main_thread().ident
        self.use(0)

    def use(self, count: int) -> None:
        self.threads = count
        self.options = _OPTIONS.pack(_OPTIONS.size, count, _poll if self.polls else 0, ctypes.addressof(_hook))


local = _Local()


def fail(status: int) -> NoReturn:
    """Raise the exception for a status that a call on this thread has just returned."""
    if local.polls and _hook.exception[0]:
        raised, _hook.exception[:] = _hook.exception[:], [None] * 3
        _raise(*raised)
    if status == FORKED:
        _after_fork()  # a fork from C runs none of Python's hooks
        raise RuntimeError("the process forked under this ndops call, and the child cannot finish it; call again")
    raise _EXCEPTIONS.get(status, RuntimeError)(handle.ndops_last_error().decode(errors="replace"))


def call(name: str, *arguments: Any) -> None:
    """Call a function with this thread's options as its last argument, and raise if it fails."""
    check(getattr(handle, name)(*arguments, local.options))


def check(status: int) -> None:
    """Raise unless the status is OK."""
    if status:
        fail(status)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Run this thread's calls on `count` workers, whatever the limits, thresholds and cores.

    >>> with nd.threads(1):
    ...     total = nd.sum(x)
    """
    count = operator.index(count)
    if not 1 <= count <= THREAD_LIMIT:
        raise ValueError(f"threads must be from 1 to {THREAD_LIMIT}, not {count}")
    outer = local.threads
    local.use(count)
    try:
        yield
    finally:
        local.use(outer)


class _Unloaded:
    """Stands for the handle in a forked child, so that only a child that uses ndops pays to load it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __getattr__(self, name: str) -> Any:
        global handle
        with self._lock:
            if handle is self:
                handle = loader.load_private_copy()
        return getattr(handle, name)


def _after_fork() -> None:
    global handle
    handle = _Unloaded()
    local.polls = threading.get_native_id() == os.getpid()  # the thread that forked is now the main one
    local.use(local.threads)


loader.in_forked_child(_after_fork)
