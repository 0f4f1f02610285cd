"""Calls an executor. All that depends only on shapes, strides and dtypes is worked out once, and kept as a plan.

A planned function takes settings, then inputs, then an array or None for each result::

    @planned(settings=1)
    def scale(call: Call, op: int, x: Any, out: Any) -> Any:
        x = as_array(x)
        z = np.empty_like(x) if out is None else check_out(out, x.shape)
        return call.execute("exec_scale", op, x, z)

    scale(op, x, None)

Its body runs only if capi/python.c finds no plan. So the body may depend on the values of the settings and on
the types and layouts of the operands, and on nothing else.
"""

from __future__ import annotations

import ctypes
import struct
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

from .._binding import library, loader
from .._operands import Array, DType
from .._operands.arrays import HEADER_BYTES, packed_shape_info, remember, stand_in
from .._operands.foreign import view

# As in capi/python.c.
_MAX_ARGUMENTS = 12
_WORD, _BYTES, _DATA, _DATA_TABLE, _OPTIONS = range(5)
_IN_PLACE, _FLOAT64, _FLOAT32, _INTEGER = range(4)

_FLOAT_FORMS = {"d": _FLOAT64, "f": _FLOAT32}
_UNCHANGING = {type(None), bool, np.bool_, int, bytes, str, type, weakref.ref}

_plans: dict[bytes, list[Any]] = {}  # the packed plan, its tape, and what the plan and its key point to
loader.in_forked_child(_plans.clear)  # they point into the parent's copy of the library


def _fail(status: int) -> NoReturn:
    if status == library.FORKED:
        _plans.clear()
    library.fail(status)


_builtins = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(("ndops_internal_python_builtins", library.handle))
_follow, _make_planned = _builtins(
    (HEADER_BYTES, _multiarray_umath._ARRAY_API, np.ndarray, _plans, _fail, library.local, "options")
)


def _address(function: str) -> int | None:
    return ctypes.c_void_p.from_buffer(getattr(library.handle, function)).value


class Data(NamedTuple):
    """An operand that goes to the executor as its address alone."""

    array: Array


def _form(given: Any, array: Array) -> int | None:
    """How C gets the data of `array` from what the caller gave, or None if it cannot."""
    kind, dtype = type(given), array.dtype
    if given is array or (kind is dtype.type and dtype.kind in "biufc"):
        return _IN_PLACE
    if kind is float or (kind is int and -(2**63) <= given < 2**63):
        return _INTEGER if dtype.kind in "iu" else _FLOAT_FORMS.get(dtype.char)
    return None


def _unchanging(settings: tuple[Any, ...]) -> bool:
    """Whether a key that holds these by value or by identity will always mean the same."""
    for setting in settings:
        kind = type(setting)
        if not (kind in _UNCHANGING or (_unchanging(setting) if kind is tuple else isinstance(setting, np.dtype))):
            return False
    return True


def _plain(setting: Any, depth: int = 2) -> Any:
    """A setting with tuples for lists and ints for NumPy's integers, as a key can hold them."""
    if depth and isinstance(setting, (tuple, list)):
        return tuple([_plain(item, depth - 1) for item in setting])
    return int(setting) if issubclass(type(setting), np.integer) else setting


class Call(NamedTuple):
    """A call that has found no plan."""

    key: bytes | None  # None if no plan may be kept
    settings: tuple[Any, ...]
    operands: tuple[Any, ...]

    def converted(self, inputs: Sequence[Array]) -> bool:
        """Whether these took more making than a plan can repeat. Then call again with them: they may have a plan."""
        return None in map(_form, self.operands, inputs)

    def execute(self, executor: str, *arguments: Any, results: int = 1) -> Any:
        """Call a function of the library, keep a plan if one can repeat that, and return the results.

        The arguments are ints, bytes, `Data`, checked arrays, which bring their shape-info, and lists of those,
        which become two tables. The arrays stand for the call's operands, in their order. The options follow.
        """
        inputs = len(self.operands) - results
        arrays: list[Array] = []
        targets: list[Array] = []
        kept: list[Any] = [self.settings]
        words: list[int] = []

        def take(a: Array) -> bytes:
            targets.append(a if len(arrays) < inputs else stand_in(a))
            arrays.append(a)
            kept.extend((a.dtype, info := packed_shape_info(targets[-1])))
            return info

        for argument in arguments:
            if type(argument) is np.ndarray:
                words += _DATA, len(arrays), _BYTES, id(take(argument))
            elif type(argument) is bytes:
                words += _BYTES, id(argument)
                kept.append(argument)
            elif type(argument) is Data:
                words += _DATA, len(arrays)
                take(argument.array)
            elif type(argument) is list:
                words += _DATA_TABLE, len(arrays)
                kept.append(bytes((ctypes.c_char_p * len(argument))(*[take(a) for a in argument])))
                words += _BYTES, id(kept[-1])
            else:
                words += _WORD, argument
        assert len(words) < 2 * _MAX_ARGUMENTS
        words += [_OPTIONS, 0] + [_WORD] * (2 * _MAX_ARGUMENTS - len(words) - 2)
        forms = [*map(_form, self.operands, arrays[:inputs])]
        words += [form or _IN_PLACE for form in forms]
        for z in targets[inputs:]:
            words += id(z.dtype), z.ndim, *z.shape, *z.strides
        packed = struct.pack(f"PPq{len(words)}q", _address(executor), _address("ndops_internal_deck"), results, *words)

        _follow(packed, *targets)
        outs, repeatable = self.operands[inputs:], None not in forms
        for out, z, target in zip(outs, arrays[inputs:], targets[inputs:], strict=True):
            repeatable &= target is z and (out is None or out is z)
            if target is not z:
                z[...] = target
        if repeatable and self.key is not None:
            remember(_plans, self.key, [packed, True, kept])
        return finished(arrays[-1], outs[0]) if results == 1 else tuple(map(finished, arrays[inputs:], outs))


def planned(settings: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a planned function, whose first so many arguments are settings. It takes no keywords."""

    def decorate(body: Callable[..., Any]) -> Callable[..., Any]:
        def unplanned(key: bytes | None, arguments: tuple[Any, ...]) -> Any:
            given, operands, out = arguments[:settings], arguments[settings:], arguments[-1]
            if out is not None and type(out) is not np.ndarray:
                if sole(out) is not out:
                    return builtin(*arguments[:-1], sole(out))
                if issubclass(type(out), np.ndarray):  # such as a memory map; a tracer would pass isinstance
                    result = builtin(*arguments[:-1], view(out, "out"))
                    return (*result[:-1], out) if type(result) is tuple else out
            if not _unchanging(given):
                if _unchanging(plain := _plain(given)):
                    return builtin(*plain, *operands)
                key = None
            return body(Call(key, given, operands), *arguments)

        builtin: Callable[..., Any] = _make_planned((settings, unplanned))
        return builtin

    return decorate


def sole(out: Any) -> Any:
    """As for a ufunc, `out` may be a tuple of one."""
    return out[0] if type(out) is tuple and len(out) == 1 and type(out[0]) is not tuple else out


def int64s(values: Sequence[int]) -> bytes:
    return struct.pack(f"{len(values)}q", *values)


tracer_types: set[type] = set()


def tracer_among(*values: Any) -> Any:
    """The first of the values that stands for an array while `nd.fuse` traces a function, or None."""
    for value in values:
        if type(value) in tracer_types:
            return value
    return None


def finished(z: Array, out: Any) -> Any:
    """What a call returns: the caller's own `out`, else the result, as a NumPy scalar if it has no dimensions."""
    return out if out is not None else z if z.ndim else z[()]


def allocate_like(inputs: Sequence[Array], dtype: DType) -> Array:
    """An array of the inputs' broadcast shape, laid out as a ufunc's result would be."""
    roles: Any = [["readonly"]] * len(inputs) + [["writeonly", "allocate"]]
    dtypes: Any = [None] * len(inputs) + [dtype]
    try:
        return np.nditer([*inputs, None], ["zerosize_ok", "multi_index"], roles, dtypes).operands[-1]
    except ValueError:
        np.broadcast_shapes(*(a.shape for a in inputs))  # it has the better message
        raise
