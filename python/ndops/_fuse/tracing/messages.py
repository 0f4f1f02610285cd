"""Refusals, and the call and the line that caused them."""

from __future__ import annotations

import linecache
import traceback
from contextvars import ContextVar
from types import FrameType
from typing import Any

refusals: ContextVar[list[Exception]] = ContextVar("refusals")  # those of the trace that is under way


def unsupported(what: str, instead: str) -> TypeError:
    refusals.get([]).append(error := TypeError(f"nd.fuse cannot trace {what}: {instead}"))
    return error


OUTSIDE = "write it with the ops that ndops has, or call it outside the fused function"


def public_name(function: Any) -> str:
    module = getattr(function, "__module__", None) or "numpy"
    public = ".".join(part for part in module.split(".")[:2] if not part.startswith("_"))
    return f"{public.replace('numpy', 'np').replace('ndops', 'nd')}.{getattr(function, '__name__', 'a function')}"


def _module(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""


def locate(error: Exception, function: Any) -> None:
    """Extend the message of an error that ndops raised while it traced a function. The function's own stay."""
    frames = [*traceback.walk_tb(error.__traceback__)][1:]
    outside_numpy = [_module(frame) for frame, _ in frames if not _module(frame).startswith("numpy.")]
    is_ours = "nd.fuse cannot" in str(error) or (outside_numpy and outside_numpy[-1].startswith("ndops."))
    if not frames or not is_ours or len(error.args) != 1:
        return
    # The line to show is the last one in the file of the traced function. What it calls comes next.
    theirs = [i for i, (frame, _) in enumerate(frames) if not _module(frame).startswith(("ndops.", "numpy."))]
    file = frames[theirs[0]][0].f_code.co_filename if theirs else None
    last = max((i for i in theirs if frames[i][0].f_code.co_filename == file), default=-1)
    callee = next((f for f, _ in frames[last + 1 :] if not _module(f).endswith(".trace")), frames[-1][0])
    module, name = _module(callee), callee.f_code.co_name
    if module.endswith(".libraries") and name == "__call__":
        called = callee.f_locals["self"].__wrapped__
        where = f"the call of {public_name(called)} "
    elif module.startswith("ndops._ops."):
        where = f"the call of nd.{name} "
    else:
        is_no_call = last + 1 == len(frames) or module.startswith(("ndops._fuse.", "numpy.lib.mixins"))
        where = "" if is_no_call else f"the call of {module}.{name} "
    if file is None:
        where += f"in {getattr(function, '__qualname__', type(function).__name__)}"
    else:
        line = frames[last][1]
        where += f"at {file}:{line}: {linecache.getline(file, line).strip()}".removesuffix(": ")
    error.args = (f"{error.args[0]}\n  {where}",)
