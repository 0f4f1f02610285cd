"""Arguments and results that lie in nested tuples, lists, dicts and slices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same nesting, with the function of each leaf. This goes by true types, which stand-ins do not hide."""
    kind = type(tree)
    if kind is tuple or kind is list:
        return kind([mapped(function, item) for item in tree])
    if kind is dict:
        return {key: mapped(function, item) for key, item in tree.items()}
    if kind is slice:
        return slice(*mapped(function, (tree.start, tree.stop, tree.step)))
    if issubclass(kind, tuple | list):
        return getattr(kind, "_make", kind)([mapped(function, item) for item in tree])
    return function(tree)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, tree)
    return found


def key_of(tree: Any) -> Any:
    """Tells apart what equality does not: 1, 1.0 and True, or the two zeros. It may be unhashable."""
    kind = type(tree)
    if issubclass(kind, tuple | list):
        return kind, *map(key_of, tree)
    if kind is dict or kind is slice:
        return kind, key_of([*tree.items()] if kind is dict else [tree.start, tree.stop, tree.step])
    return kind, repr(tree) if hasattr(kind, "imag") and kind is not int else tree
