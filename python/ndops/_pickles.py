"""A pickle holds the name of the module that defined a function or class. This keeps those names good."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from ._imports import import_late

# The private modules that stored pickles name, and where their contents are found.
_OLD_PATHS = {
    "_aggregate_item": "ndops.aggregate",
    "_env": "ndops._runtime.env",
    "_tads": "ndops._ops.tads",
} | dict.fromkeys(
    "_assign _buffers _conditions _conv _describe _generated _generated.functions _library _linalg _linspace "
    "_loader _metrics _pooling _search _statistics _summary".split(),
    "ndops",
)


class _OldPath(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # tools probe every loaded module for these, and that must import nothing
            raise AttributeError(name)
        return getattr(import_late(_OLD_PATHS[self.__name__.removeprefix("ndops.")]), name)


def answer_to_old_paths() -> None:
    sys.modules.update({f"ndops.{path}": _OldPath(f"ndops.{path}") for path in _OLD_PATHS})


def name_public_path(definitions: Iterable[Any]) -> None:
    """New pickles of these functions and classes say `ndops`, so their modules are free to move."""
    for definition in definitions:
        definition.__module__ = "ndops"
