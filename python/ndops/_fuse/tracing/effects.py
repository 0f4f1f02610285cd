"""What a traced function does to variables, attributes, lists and dicts outside itself."""

from __future__ import annotations

import functools
import operator
import types
from collections.abc import Callable, Sequence
from typing import Any

from .. import reads
from ..reads import Reading
from . import trees
from .history import Tally
from .messages import unsupported
from .objects import MISSING
from .standins import NumberTracer, is_tracer

_STORING = "storing a traced value in a variable, list or dict outside the function"


class Effects:
    """The function works on copies, whose changes reach the originals at the end. Attributes change at once."""

    def __init__(self, originals: dict[int, tuple[Any, Any]], admit: Callable[[Reading], Any]) -> None:
        self._originals, self._admit = originals, admit
        self.changed: list[Reading | None] = []  # what held each value that was replaced, but for tallies
        self.was_refused = False
        self.tallies: list[Tally] = []
        self._copies: list[tuple[Any, Any, Any, Sequence[Any]]] = []
        self._undo: list[Callable[[], Any]] = []

    def watch(self, real: Any, copy: Any, readings: Sequence[Any]) -> None:
        """A cell, list or dict and its copy. The readings are those of its items, and then its own."""
        self._copies.append((real, copy, copy.cell_contents if type(copy) is types.CellType else copy.copy(), readings))

    def kept(self, value: Any, what: str = _STORING) -> Any:
        """What to store outside the function, for a value within it."""
        if id(value) in self._originals:
            return self._originals[id(value)][0]
        if type(value) is Tally:
            return value.total
        if type(value) is NumberTracer:
            return value.value()
        if type(value) in (list, tuple):
            return type(value)(self.kept(item, what) for item in value)
        if type(value) is dict:
            return {key: self.kept(item, what) for key, item in value.items()}
        if any(map(is_tracer, trees.leaves(value))):
            self.was_refused = True
            raise unsupported(what, "return the value, and store it after the call")
        return value

    def _note(self, reading: Any, new: Any) -> None:
        if type(new) is not Tally:
            self.changed.append(reading if type(reading) is Reading else None)

    def _is_unchanged(self, reading: Reading, new: Any, plain: Any) -> bool:
        """An assignment that changes nothing now must still happen in a call that finds another value there."""
        if plain is not reading.value:
            return False
        if id(new) in self._originals:
            self._admit(reading)  # it ties the reading to wherever the stand-in came from
        elif type(new) is not Tally:
            reading.require(reads.SAME)
        return True

    def set_attribute(self, owner: Any, name: str, reading: Reading, new: Any) -> bool:
        """Whether that changed it: `self.w += x` stores the array that was there."""
        plain, old = self.kept(new, f"assignment to self.{name}, or to any other attribute"), reading.value
        if not self._is_unchanged(reading, new, plain):
            setattr(owner, name, plain)
            self._note(reading if isinstance(owner, type) else None, new)  # an object's attribute is its state
            self._undo.append(lambda: delattr(owner, name) if old is MISSING else setattr(owner, name, old))
        return plain is not old

    def undo(self) -> None:
        while self._undo:
            self._undo.pop()()

    def pending(self, assigned_globals: Sequence[tuple[dict[str, Any], str, Reading, Any]]) -> list[Callable[[], Any]]:
        """Functions that make the changes."""
        changes: list[Callable[[], Any]] = []
        for real, copy, before, readings in self._copies:
            if type(copy) is types.CellType:
                if copy.cell_contents is not before:
                    self._note(readings[0], copy.cell_contents)
                    changes.append(functools.partial(setattr, real, "cell_contents", self.kept(copy.cell_contents)))
                continue
            old, new = (before, copy) if type(copy) is list else (before.values(), copy.values())
            has_other_keys = len(old) != len(new) or (type(copy) is dict and [*before] != [*copy])
            if has_other_keys:
                self._note(readings[-1], None)
            elif all(map(operator.is_, old, new)):
                continue
            for reading, one, other in () if has_other_keys else zip(readings, old, new, strict=False):
                if one is not other:
                    self._note(reading, other)
            refill = real.extend if type(copy) is list else real.update
            changes += real.clear, functools.partial(refill, self.kept(copy.copy()))
        for scope, name, reading, value in assigned_globals:
            if not self._is_unchanged(reading, value, plain := self.kept(value)):
                self._note(reading, value)
                changes.append(functools.partial(scope.__setitem__, name, plain))
        return changes + [
            functools.partial(tally.total.extend, self.kept(tally.added)) for tally in self.tallies if tally.added
        ]
