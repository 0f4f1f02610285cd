"""How the accessors for xarray and pandas turn down what they cannot do exactly as their host does."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def unsupported(what: str, method: str) -> TypeError:
    """The error for an argument or a dtype. `method` is the host's own, such as "mean" or "rolling(...).mean"."""
    return TypeError(f"ndops does not support {what} here: use the plain .{method}(), without .nd")


def refuse_others(method: str, others: Mapping[str, Any]) -> None:
    """Refuse the keywords that are left over. None is the default of every such keyword, and so is allowed."""
    for name, value in others.items():
        if value is not None:
            raise unsupported(f"the argument {name}", method)


def missing(name: str, method: str) -> AttributeError:
    """The error for a method that only the host has."""
    return AttributeError(f"ndops has no {name} here: use the plain .{method}(), without .nd")
