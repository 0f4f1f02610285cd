"""Lets threadpoolctl list and limit our workers.

scikit-learn's own limits name the "blas" API alone, so they pass ndops by. joblib's reach it through OMP_NUM_THREADS.
"""

from __future__ import annotations

import os

import threadpoolctl

from .._binding import library, loader
from .env import env


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    """It goes through the package, because in a forked child `self.dynlib` is the dead copy."""

    user_api = "ndops"
    internal_api = "ndops"
    filename_prefixes = (os.path.basename(os.path.realpath(loader.PATH)).lower(),)
    check_symbols = ("ndops_version",)

    def get_num_threads(self) -> int:
        return env.max_threads

    def set_num_threads(self, num_threads: int) -> None:
        # Other libraries clamp, and a limit meant for all of them must not fail on ours.
        env.max_threads = min(max(num_threads, 1), library.THREAD_LIMIT)

    def get_version(self) -> str:
        return library.handle.ndops_version().decode()

    def set_additional_attributes(self) -> None:
        pass


def register() -> None:
    threadpoolctl.register(_Controller)
