"""Opens a file, compressed or not as its suffix says."""

from __future__ import annotations

import importlib
import os
from typing import IO, Any

_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def open_by_suffix(path: str | bytes | os.PathLike[Any], mode: str, **options: Any) -> IO[Any]:
    module = _MODULES.get(os.path.splitext(os.fsdecode(path))[1].lower(), "io")
    return importlib.import_module(module).open(path, mode, **options)
