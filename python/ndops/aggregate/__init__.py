"""Thousands of small updates to rows of tables, in one native call.

>>> nd.aggregate.run([nd.aggregate.Axpy(x, y, 0.5), nd.aggregate.Gemm(a, b, c)])

Give an array in place of an index, a rate or any other single value, and the item is one update
for each element:

>>> nd.aggregate.run([nd.aggregate.Axpy(gradients, table, -0.1, y_index=rows)])

A vector or matrix may be a stack of them, with one more axis. Its `_index` argument then picks the
entry; without that, update i takes entry i. Tables are float32 or float64. σ is the logistic function.
"""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._binding import library
from .._operands import Array, arrays
from .._operands.numbers import integer
from ._item import RECORD, Item, table_dtype

__all__ = [
    "CBOW",
    "Axpy",
    "Dot",
    "Gemm",
    "HierarchicSoftmax",
    "Item",
    "NegativeSampling",
    "SkipGram",
    "noise_table",
    "run",
]

_SLICE = 4096  # items packed at a time
_KEPT_BYTES = 1 << 20
# Records go in a buffer from here, which a call holds alone: other threads and signal handlers take another.
_buffers: list[bytearray] = []


def run(items: Iterable[Item] | Item, *, lock_free: bool = False) -> None:
    """Check every index, code and length of the items, and only then run them in order.

    With `lock_free`, updates run on all workers and in no order. Two that write one row at once may
    lose part of either, so results vary from run to run.
    """
    held = (items,) if isinstance(items, Item) else tuple(items)  # keeps their arrays alive
    try:
        buffer = _buffers.pop()
    except IndexError:
        buffer = bytearray(RECORD.size)
    for start in range(0, len(held), _SLICE):
        try:
            records = b"".join([item._record for item in held[start : start + _SLICE]])
        except AttributeError:
            i = next(i for i, item in enumerate(held) if not isinstance(item, Item))
            raise TypeError(f"item {i} is of type {type(held[i]).__name__}, not an aggregate such as Axpy") from None
        buffer[start * RECORD.size : start * RECORD.size + len(records)] = records
    address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(buffer)))
    library.call("exec_aggregate_batch", address, ctypes.c_int64(len(held)), 1 if lock_free else 0)
    if len(buffer) <= _KEPT_BYTES:
        _buffers.append(buffer)


def noise_table(counts: ArrayLike, size: int | None = None, power: float = 0.75) -> Array:
    """A `noise` argument: `size` row numbers, each in proportion to its count to the given power.

    By default it has 100 entries for each row, within 100 thousand to 100 million.
    """
    weights = np.asarray(counts, np.float64)
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise ValueError("counts must be a vector of finite numbers, none negative and not all 0")
    size = min(max(100 * len(weights), 10**5), 10**8) if size is None else integer("size", size)
    if size < 1:
        raise ValueError(f"size must be at least 1, not {size}")
    if not 0 <= power < math.inf:
        raise ValueError(f"power must be finite, and 0 or more, not {power}")
    shares = np.cumsum(np.power(weights / weights.max(), power, out=np.zeros_like(weights), where=weights > 0))
    ends = np.rint(shares / shares[-1] * size).astype(np.int64)
    return np.repeat(np.arange(len(weights), dtype=np.int32), np.diff(ends, prepend=0))


class Dot(Item):
    """out = x·y, summed in float64. Without `out`, one is made, and is the item's `out` attribute."""

    __slots__ = ()
    _op = 1

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        out: Array | None = None,
        *,
        x_index: ArrayLike | None = None,
        y_index: ArrayLike | None = None,
    ) -> None:
        values: dict[str, Any] = {"x": x, "y": y, "out": out, "x_index": x_index, "y_index": y_index}
        if out is None:
            shapes = [
                np.shape(v)[:-1] if index is None else np.shape(index) for v, index in ((x, x_index), (y, y_index))
            ]
            dtype = table_dtype(values) if isinstance(x, (list, tuple)) else arrays.as_array(x).dtype
            values["out"] = np.zeros((shapes[0] or shapes[1])[:1], dtype)
        self._pack(("out",), values)


class Axpy(Item):
    """y += alpha·x."""

    __slots__ = ()
    _op = 2

    def __init__(
        self,
        x: ArrayLike,
        y: Array,
        alpha: ArrayLike = 1.0,
        *,
        x_index: ArrayLike | None = None,
        y_index: ArrayLike | None = None,
    ) -> None:
        self._pack(("y",), {"x": x, "y": y, "alpha": alpha, "x_index": x_index, "y_index": y_index})


class Gemm(Item):
    """c = alpha·a·b + beta·c, for small matrices with any strides. If beta is 0, c's values are ignored."""

    __slots__ = ()
    _op = 3

    def __init__(
        self,
        a: ArrayLike,
        b: ArrayLike,
        c: Array,
        alpha: ArrayLike = 1.0,
        beta: ArrayLike = 0.0,
        *,
        a_index: ArrayLike | None = None,
        b_index: ArrayLike | None = None,
        c_index: ArrayLike | None = None,
    ) -> None:
        self._pack(("c",), _arguments(locals()))


class HierarchicSoftmax(Item):
    """Nothing if |h·w| ≥ 6. Else g = (1 − code − σ(h·w))·alpha; e += g·w; and w += g·h unless inferring."""

    __slots__ = ()
    _op = 4

    def __init__(
        self,
        h: ArrayLike,
        w: Array,
        e: Array,
        code: ArrayLike,
        alpha: ArrayLike,
        *,
        inferring: bool = False,
        h_index: ArrayLike | None = None,
        w_index: ArrayLike | None = None,
        e_index: ArrayLike | None = None,
    ) -> None:
        self._pack(("e",) if inferring else ("e", "w"), _arguments(locals()))


class NegativeSampling(Item):
    """g = (label − σ(h·w))·alpha; e += g·w; and w += g·h unless inferring."""

    __slots__ = ()
    _op = 5

    def __init__(
        self,
        h: ArrayLike,
        w: Array,
        e: Array,
        label: ArrayLike,
        alpha: ArrayLike,
        *,
        inferring: bool = False,
        h_index: ArrayLike | None = None,
        w_index: ArrayLike | None = None,
        e_index: ArrayLike | None = None,
    ) -> None:
        self._pack(("e",) if inferring else ("e", "w"), _arguments(locals()))


class SkipGram(Item):
    """Train h, which is `syn0[row]` or else `inference`, on one or both of two rounds.

    With an error e that starts at 0, HierarchicSoftmax runs on `syn1[points]` with `codes`, of which the
    first `code_length` count. NegativeSampling runs on `syn1neg[target]` with label 1, and with
    label 0 on each of `negative` draws from `noise` that is not the target. Then h += e.
    With `inference`, nothing else is written.

    The draws depend on `seed` alone, so give each update its own. If one number serves many
    updates, update i uses seed + i.
    """

    __slots__ = ()
    _op = 6

    def __init__(
        self,
        syn0: Array | None = None,
        row: ArrayLike | None = None,
        *,
        alpha: ArrayLike,
        syn1: Array | None = None,
        points: ArrayLike | None = None,
        codes: ArrayLike | None = None,
        code_length: ArrayLike | None = None,
        syn1neg: Array | None = None,
        target: ArrayLike | None = None,
        negative: int = 0,
        noise: ArrayLike | None = None,
        seed: ArrayLike | None = None,
        inference: Array | None = None,
        inference_index: ArrayLike | None = None,
    ) -> None:
        self._pack(_trained(inference), _arguments(locals()))


class CBOW(Item):
    """Run SkipGram's rounds on the mean of `syn0[context]`, and of `inference` if it is given.

    The first `context_length` rows count. The whole error is then added to `inference` alone, or
    else to each of those rows: to the last `num_labels` of them if `freeze_words`.
    """

    __slots__ = ()
    _op = 7

    def __init__(
        self,
        syn0: Array,
        context: ArrayLike,
        *,
        alpha: ArrayLike,
        context_length: ArrayLike | None = None,
        syn1: Array | None = None,
        points: ArrayLike | None = None,
        codes: ArrayLike | None = None,
        code_length: ArrayLike | None = None,
        syn1neg: Array | None = None,
        target: ArrayLike | None = None,
        negative: int = 0,
        noise: ArrayLike | None = None,
        seed: ArrayLike | None = None,
        inference: Array | None = None,
        inference_index: ArrayLike | None = None,
        freeze_words: bool = False,
        num_labels: ArrayLike | None = None,
    ) -> None:
        self._pack(_trained(inference), _arguments(locals()))


def _arguments(parameters: dict[str, Any]) -> dict[str, Any]:
    """A constructor's parameters, which have the names of the C arguments."""
    values = parameters.copy()
    del values["self"]
    return values


def _trained(inference: Array | None) -> tuple[str, ...]:
    return ("syn0", "syn1", "syn1neg") if inference is None else ("inference",)
