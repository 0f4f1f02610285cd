"""What the earlier traces of a function have shown about the values that it reads."""

from __future__ import annotations

from typing import Any, NoReturn

from ..reads import Reading

_MOST_NUMBERS = 1 << 14


class History:
    def __init__(self) -> None:
        self.numbers_may_vary = True
        self.may_have_tallies = True
        self.follows_captures = True  # if not, the function runs as it is, and each call traces it
        self.tallies: set[int] = set()  # the paths of what the function has changed
        self._first: dict[tuple[int, type], str | None] = {}

    def varies(self, reading: Reading) -> bool:
        """Whether a number has changed between calls. Until it does, it is traced as a constant."""
        if not self.numbers_may_vary:
            return False
        if len(self._first) > _MOST_NUMBERS:
            self._first.clear()
        key = reading.path, type(reading.value)
        if self._first.setdefault(key, text := repr(reading.value)) != text:
            self._first[key] = None
        return self._first[key] is None


class TallyWasRead(BaseException):
    """It passes through the traced function's own handlers."""


class Tally:
    """Stands for a counter or a list that the function only adds to. No result depends on it, so no plan does."""

    def __init__(self, value: Any) -> None:
        self.total, self.added = value, list[Any]()

    def __iadd__(self, more: Any) -> Tally:
        if type(more) is not int or type(self.total) is list:
            raise TallyWasRead
        return Tally(self.total + more)

    def append(self, item: Any) -> None:
        self.added.append(item)

    def _read(self, *_: Any) -> NoReturn:
        raise TallyWasRead

    __getattr__ = __bool__ = __eq__ = __hash__ = __repr__ = _read
    __class__ = property(_read)
