"""What ties a method to its namesake in pandas."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from .._refusals import missing, unsupported

Method = TypeVar("Method", bound=Callable[..., Any])


class Unsupported(Exception):
    """An argument or a dtype, in words. `mirrored` turns it into the TypeError that the caller sees."""


class NoElements(Exception):
    """There is nothing to compute, so pandas itself can say what the result looks like."""


def only_defaults(**arguments: Any) -> None:
    """Refuse any of these that is given. Each has the default None or False."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise Unsupported(f"the argument {name}")


class Mirror:
    """Stands for an object of pandas, which is called its plain object."""

    _plain: Any
    _path = ""  # the calls that lead from a Series or DataFrame to the plain object

    def __getattr__(self, name: str) -> Any:
        raise missing(name, self._path + name)


def mirrored(method: Method) -> Method:
    @functools.wraps(method)
    def call(self: Mirror, *args: Any, **kwargs: Any) -> Any:
        try:
            return method(self, *args, **kwargs)
        except Unsupported as what:
            raise unsupported(str(what), self._path + method.__name__) from None
        except NoElements:
            pass
        return getattr(self._plain, method.__name__)(*args, **kwargs)

    return cast("Method", call)
