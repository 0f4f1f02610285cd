"""Counters of the matrix and convolution calls of this process. They are always on."""

from __future__ import annotations

import ctypes
import struct
from typing import NamedTuple

from ._binding import library
from ._runtime.describe import get_environment

__all__ = ["Snapshot", "display", "reset", "snapshot"]

_RECORD = struct.Struct("I15q")  # ndops_stats: size, failures, and seven counters of calls and nanoseconds


class Snapshot(NamedTuple):
    """Calls that succeeded, and their seconds. `matmul` also counts `gemm` and `gram`."""

    matmul_calls: int
    matmul_seconds: float
    conv2d_calls: int
    conv2d_seconds: float
    conv2d_backward_filter_calls: int
    conv2d_backward_filter_seconds: float
    conv2d_backward_data_calls: int
    conv2d_backward_data_seconds: float
    sparse_conv2d_calls: int
    sparse_conv2d_seconds: float
    sparse_conv2d_backward_filter_calls: int
    sparse_conv2d_backward_filter_seconds: float
    sparse_conv2d_backward_data_calls: int
    sparse_conv2d_backward_data_seconds: float
    failures: int  # calls that ran out of memory


def snapshot() -> Snapshot:
    """Return the counters, which cover all threads."""
    record = ctypes.create_string_buffer(struct.pack("I", _RECORD.size), _RECORD.size)
    library.check(library.handle.ndops_get_stats(record))
    _, failures, *counters = _RECORD.unpack(record.raw)
    counters[1::2] = [nanoseconds / 1e9 for nanoseconds in counters[1::2]]
    return Snapshot._make([*counters, failures])


def reset() -> None:
    """Set every counter to 0."""
    library.check(library.handle.ndops_reset_stats())


def display() -> str:
    """Return the three lines that SystemDS prints about its native calls."""
    counters, name = snapshot(), get_environment().blas_vendor
    dense, sparse = "/".join(map(str, counters[0:8:2])), "/".join(map(str, counters[8:14:2]))
    seconds = "/".join(f"{time:.3f}" for time in counters[1:8:2])
    return (
        f"Native {name} calls (dense mult/conv/bwdF/bwdD):\t{dense}.\n"
        f"Native {name} calls (sparse conv/bwdF/bwdD):\t{sparse}.\n"
        f"Native {name} times (dense mult/conv/bwdF/bwdD):\t{seconds}."
    )
