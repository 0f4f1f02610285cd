"""`x[index]` and `x[index] = value`."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from ..._ops import array as nd
from . import indexing, library_calls, ops
from .messages import unsupported
from .recording import Origin
from .standins import ArrayTracer, NumberTracer, Tracer, is_array_tracer, is_number, is_tracer


def _is_integer(part: Any) -> bool:
    """Whether a part of an index is an integer that can be known while tracing."""
    if type(part) is NumberTracer:
        return issubclass(part.kind, int | np.integer) and part.kind is not bool
    if is_array_tracer(part):
        return part.is_scalar and part.dtype.kind in "iu" and part.storage.origin is not Origin.ARGUMENT
    return issubclass(type(part), int | np.integer) and type(part) is not bool


def parts_of(index: Any) -> tuple[Any, ...]:
    parts = index if issubclass(type(index), tuple) else (index,)
    if indexing.is_basic(parts):
        return parts
    return tuple([operator.index(part) if _is_integer(part) else part for part in parts])


def _is_mask(part: Any) -> bool:
    return (is_array_tracer(part) or type(part) is np.ndarray) and part.dtype.kind == "b"


def _refuse_mask() -> TypeError:
    what = "indexing with an array of bools, whose result has a shape that depends on values"
    return unsupported(what, "use np.where, or assign the result under the same mask")


def _with_known_masks(parts: Sequence[Any]) -> tuple[Any, ...]:
    if any(_is_mask(part) and is_tracer(part) and part.storage.origin is Origin.ARGUMENT for part in parts):
        raise _refuse_mask()
    return tuple([part.value("", "") if _is_mask(part) and is_tracer(part) else part for part in parts])


def exponent_where(mask: Any, exponent: Any) -> Any:
    """A negative integer power is an error, which an element that the mask leaves out must not raise."""
    return np.where(mask, exponent, 0) if is_array_tracer(exponent) and exponent.dtype.kind == "i" else exponent


class Masked(Tracer):
    """`x[mask]`, on its way to `y[mask] = ...`. It holds every element, and the assignment chooses."""

    precedence = 9

    def __init__(self, whole: ArrayTracer, mask: tuple[Any, ...], chosen: ArrayTracer) -> None:
        """`mask` tells masks apart, and `chosen` has this one's elements."""
        self.recording, self.whole, self.mask, self.dtype = whole.recording, whole, mask, whole.dtype
        self.chosen = chosen

    def passes_for(self) -> type:
        return np.ndarray

    def call_ufunc(self, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
        alike = [type(x) is Masked and x.mask == self.mask for x in inputs]
        scalars = [is_number(x) or (is_array_tracer(x) and not x.ndim) for x in inputs]
        if method != "__call__" or ufunc.nout > 1 or ufunc.signature or not all(map(operator.or_, alike, scalars)):
            raise _refuse_mask()
        operands = [x.whole if type(x) is Masked else x for x in inputs]
        if ufunc is np.power:
            operands[1] = exponent_where(self.chosen, operands[1])
        return Masked(ufunc(*operands, **options), self.mask, self.chosen)

    def take(self, result: Any) -> Masked:
        """As the `out` of a ufunc."""
        if type(result) is not Masked or result.mask != self.mask:
            raise _refuse_mask()
        ops.store(self.whole, result.whole)
        return self

    def value(self, *_: Any) -> NoReturn:
        raise _refuse_mask()

    as_array = __len__ = __iter__ = __getitem__ = __setitem__ = call_function = value  # type: ignore[assignment]

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else _refuse_mask()


def get_item(x: ArrayTracer, index: Any) -> Any:
    parts = parts_of(index)
    if indexing.is_basic(parts):
        layout = indexing.indexed(x.layout, parts)
        if layout.shape or any(part is ... for part in parts):
            return x.viewed(layout)
        if x.is_known:
            return x.recording.elements(layout.on(x.storage.buffer))[()]
        return ArrayTracer(x.recording, x.storage, layout).copied(is_scalar=True)
    mask = parts[0]
    if len(parts) == 1 and is_array_tracer(mask) and _is_mask(mask) and mask.shape == x.shape:
        if mask.storage.origin is Origin.ARGUMENT:
            return Masked(x.copied(), mask.content, mask.copied())
    return library_calls.call(x.recording, operator.getitem, "indexing", (x, _with_known_masks(parts)), {})


def set_item(x: ArrayTracer, index: Any, value: Any) -> None:
    parts = parts_of(index)
    ops.check_writeable(x)
    if indexing.is_basic(parts):
        ops.assign(x.viewed(indexing.indexed(x.layout, parts)), value)
        return
    mask = parts[0]
    if _is_mask(mask) and mask.shape == x.shape[: mask.ndim] and _takes_the_rest(parts[1:]):
        if type(value) is Masked:
            if not is_tracer(mask) or value.mask != mask.content or mask.shape != x.shape:
                raise _refuse_mask()
            _assign_where(x, mask, value.whole)
            return
        if np.ndim(value) <= x.ndim - mask.ndim:
            _assign_where(x, mask[(..., *[None] * (x.ndim - mask.ndim))], value)
            return
    library_calls.change(operator.setitem, "assignment by index", x, (parts, value), {})


def _takes_the_rest(parts: Sequence[Any]) -> bool:
    return all(part is ... or (type(part) is slice and part == slice(None)) for part in parts)


def _assign_where(x: ArrayTracer, mask: Any, value: Any) -> None:
    converted = ops.empty(x.recording, np.shape(value), x.dtype)
    ops.assign(converted, value)
    ops.assign(x, nd.where(mask, converted, x))


class Flat:
    """`x.flat`."""

    def __init__(self, x: ArrayTracer) -> None:
        self._x = x

    def __len__(self) -> int:
        return self._x.size

    def __getitem__(self, index: Any) -> Any:
        return self._x.reshape(-1)[index].copy()

    def __setitem__(self, index: Any, value: Any) -> None:
        layout = indexing.reshaped(self._x.layout, (self._x.size,))
        if layout is None or np.ndim(value):  # NumPy repeats values that are too few
            library_calls.change(_set_flat, "assignment to .flat", self._x, (index, value), {})
        else:
            self._x.viewed(layout)[index] = value


def _set_flat(x: Any, index: Any, value: Any) -> None:
    x.flat[index] = value
