"""Loads the shared library: once at import, and as a private copy in a forked child."""

from __future__ import annotations

import ctypes
import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))
PATH = os.path.abspath(os.environ.get("NDOPS_LIBRARY", "").strip() or os.path.join(PACKAGE, "libndops.so.0"))


def load(path: str = PATH) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    library.ndops_last_error.restype = ctypes.c_char_p
    return library


def load_private_copy() -> ctypes.CDLL:
    with open(PATH, "rb") as original, open(os.memfd_create("ndops"), "wb", closefd=False) as copy:
        copy.write(original.read())
        copy.flush()
        return load(f"/proc/self/fd/{copy.fileno()}")
