"""Loads the parts of ndops that wait for their first use."""

import importlib
import os
import sys
import threading
import types

# A child that was forked in the middle of another thread's import would wait for that import for ever.
# So a fork waits for it instead.
_importing = threading.RLock()
if sys.platform != "win32":
    os.register_at_fork(
        before=_importing.acquire, after_in_parent=_importing.release, after_in_child=_importing.release
    )


def import_late(name: str) -> types.ModuleType:
    with _importing:
        return importlib.import_module(name)
