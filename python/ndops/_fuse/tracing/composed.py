"""NumPy's functions that come down to views, assignments and ops, and so join the programs around them.

Each takes the recording and then NumPy's arguments. It returns NotImplemented for those that it leaves to NumPy.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ..._binding.generated_dtypes import DTYPES
from ..steps import Shape, order_like
from . import indexing, ops, trees
from .recording import SMALL, Recording, blank, native
from .standins import ArrayTracer, NumberTracer, is_array_tracer, is_tracer

_THIN = 16  # a border is thin if the array is so many times as wide


def _shape(shape: Any) -> Shape:
    lengths = tuple(map(operator.index, shape if np.ndim(shape) else [shape]))
    if any(n < 0 for n in lengths):
        raise ValueError("negative dimensions are not allowed")
    return lengths


def _filled(r: Recording, shape: Shape, dtype: Any, order: Sequence[int], value: Any) -> Any:
    if (dtype := np.dtype(dtype)).name not in DTYPES or not dtype.isnative:
        return NotImplemented
    x = ops.empty(r, shape, dtype, order)
    if x.size <= SMALL:
        x = ArrayTracer.on(r, x.layout.on(ops.constant(r, blank(x.layout)).storage.buffer), x.storage.origin)
    if value is not None:
        ops.assign(x, value)
    return x


def full(r: Recording, shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Any:
    dims = range(len(shape := _shape(shape)))
    if fill_value is not None and (dtype is None or type(fill_value) is not int):
        fill_value = ops.array_of(r, fill_value)
        dtype = fill_value.dtype if dtype is None else dtype
    return _filled(r, shape, dtype, dims[::-1] if order in "Ff" else dims, fill_value)


def full_like(
    r: Recording, a: Any, fill_value: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None
) -> Any:
    model = ops.array_of(r, a)
    shape = model.shape if shape is None else _shape(shape)
    dims = indexing.dimension_order(model.layout, order)
    if len(shape) != model.ndim:
        dims = range(len(shape))[:: -1 if order in "Ff" else 1]
    if fill_value is not None and type(fill_value) is not int:
        fill_value = ops.array_of(r, fill_value)
    return _filled(r, shape, model.dtype if dtype is None else dtype, dims, fill_value)


def _maker(value: Any) -> Callable[..., Any]:
    return lambda r, shape, dtype=None, order="C": full(r, shape, value, np.dtype(dtype), order)


def _maker_like(value: Any) -> Callable[..., Any]:
    return lambda r, a, dtype=None, order="K", subok=True, shape=None: full_like(
        r, a, value, dtype, order, subok, shape
    )


def array(
    r: Recording,
    object: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Any:
    if not any(map(is_tracer, trees.leaves(object))):
        return NotImplemented
    if not is_array_tracer(object) and dtype is not None and np.dtype(dtype).kind != "f":
        return NotImplemented  # a list's numbers are checked against such a dtype
    x, order = ops.array_of(r, object), order or "K"
    wanted = x.dtype if dtype is None else native(np.dtype(dtype))
    fits = wanted == x.dtype and (order in "KAka" or indexing.is_contiguous(x.layout, order.upper()))
    is_swapped = x.storage.is_swapped if dtype is None else not np.dtype(dtype).isnative
    fits &= is_swapped == x.storage.is_swapped
    if copy is False and not fits:
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    if copy or not fits or x.is_scalar or not is_array_tracer(object):
        x = x.copied(wanted, order)
        x.storage.is_swapped = is_swapped
        x.declared = None if dtype is None or not is_swapped else np.dtype(dtype)
    elif type(x) is not ArrayTracer:
        x = x.viewed(x.layout)
    return x[(None,) * (ndmin - x.ndim)] if ndmin > x.ndim else x


def asarray(r: Recording, a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> Any:
    return array(r, a, dtype, copy=copy, order=order)


def astype(
    r: Recording, x: Any, dtype: Any, order: str = "K", casting: str = "unsafe", subok: bool = True, copy: bool = True
) -> Any:
    x, wanted = ops.array_of(r, x), np.dtype(dtype)
    if wanted.name not in DTYPES or (casting != "unsafe" and not np.can_cast(x.dtype, wanted, casting)):  # type: ignore[arg-type]
        return NotImplemented
    if (
        not copy
        and wanted == x.dtype
        and not x.storage.is_swapped
        and (order in "KA" or indexing.is_contiguous(x.layout, order))
    ):
        return x
    converted = x.copied(native(wanted), order, x.is_scalar)
    converted.declared = None if wanted.isnative else wanted
    converted.storage.is_swapped = not wanted.isnative
    return converted


def transpose(r: Recording, a: Any, axes: Any = None) -> ArrayTracer:
    x = ops.array_of(r, a)
    dims = range(x.ndim)[::-1] if axes is None else normalize_axis_tuple(axes, x.ndim)
    if len(dims) != x.ndim:
        raise ValueError("axes don't match array")
    return x if x.is_scalar else x.viewed(indexing.transposed(x.layout, dims))


def reshape(r: Recording, a: Any, shape: Any, order: str = "C") -> Any:
    if order != "C":
        return NotImplemented
    x = ops.array_of(r, a)
    shape = indexing.resolved_shape(x.shape, trees.mapped(operator.index, [*shape] if np.ndim(shape) else shape))
    if (layout := indexing.reshaped(x.layout, shape)) is None:
        x = x.copied(order="C")
        layout = indexing.reshaped(x.layout, shape)
    assert layout is not None
    return x.viewed(layout)


def ravel(r: Recording, a: Any, order: str = "C") -> Any:
    if order != "C":
        return NotImplemented
    x = ops.array_of(r, a)
    return reshape(r, x if indexing.is_contiguous(x.layout, "C") else x.copied(order="C"), -1 if x.size else 0)


def broadcast_to(r: Recording, array: Any, shape: Any, subok: bool = False) -> Any:
    x, shape = ops.array_of(r, array), _shape(shape)
    return ops.broadcast(x, shape) if np.broadcast_shapes(x.shape, shape) == shape else NotImplemented


def _along(axis: int, part: Any) -> tuple[Any, ...]:
    return *[slice(None)] * axis, part


def concatenate(r: Recording, arrays: Any, axis: Any = 0, *, dtype: Any = None) -> Any:
    parts = [ops.array_of(r, x) if axis is not None else ravel(r, x) for x in arrays]
    if not parts or not parts[0].ndim or dtype is not None:
        return NotImplemented
    axis = normalize_axis_index(0 if axis is None else operator.index(axis), parts[0].ndim)
    before, after = parts[0].shape[:axis], parts[0].shape[axis + 1 :]
    if any(x.ndim != parts[0].ndim or x.shape[:axis] != before or x.shape[axis + 1 :] != after for x in parts):
        return NotImplemented
    ends = [*itertools.accumulate(x.shape[axis] for x in parts)]
    order = order_like(parts[0].ndim, [x.layout for x in parts])
    whole = ops.empty(r, (*before, ends[-1], *after), ops.common_dtype(parts), order)
    for x, end in zip(parts, ends, strict=True):
        whole[_along(axis, slice(end - x.shape[axis], end))] = x
    return whole


def stack(r: Recording, arrays: Any, axis: int = 0) -> Any:
    parts = [ops.array_of(r, x) for x in arrays]
    if not parts or any(x.shape != parts[0].shape for x in parts):
        return NotImplemented
    axis = normalize_axis_index(operator.index(axis), parts[0].ndim + 1)
    return concatenate(r, [x[_along(axis, None)] for x in parts], axis)


def _at_least(r: Recording, arrays: Any, rank: int) -> list[ArrayTracer]:
    parts = [ops.array_of(r, x) for x in arrays]
    return [x[(None,) * (rank - x.ndim)] if x.ndim < rank else x for x in parts]


def hstack(r: Recording, tup: Any) -> Any:
    parts = _at_least(r, tup, 1)
    return concatenate(r, parts, 1 if parts and parts[0].ndim > 1 else 0)


def column_stack(r: Recording, tup: Any) -> Any:
    return concatenate(r, [x[:, None] if x.ndim == 1 else x for x in _at_least(r, tup, 1)], 1)


def _is_plain(x: ArrayTracer) -> bool:
    """Whether it has few dimensions, in C order, and no other array can change it."""
    in_order = [*indexing.dimension_order(x.layout, "K")] == [*range(x.ndim)]
    return x.ndim <= 3 and in_order and x.storage.whole is not None


def roll(r: Recording, a: Any, shift: Any, axis: Any = None) -> Any:
    x = ops.array_of(r, a)
    if axis is None:
        return reshape(r, roll(r, ravel(r, x), shift, 0), x.shape)
    shifts = [0] * x.ndim
    for by, dim in np.broadcast(np.asarray(trees.mapped(_plain, shift)), trees.mapped(_plain, axis)):
        shifts[normalize_axis_index(dim, x.ndim)] += operator.index(by)
    nearest = [(by + n // 2) % n - n // 2 if n else 0 for by, n in zip(shifts, x.shape, strict=True)]
    if x.size > SMALL and 0 < (width := max(map(abs, nearest))) * _THIN <= min(x.shape) and _is_plain(x):
        # A stencil rolls one array several ways. All of those are slices of one copy with a border.
        key = roll, x.current, x.storage.version, width
        if key not in r.memo:
            r.memo[key] = pad(r, x, width, "wrap")
        window = r.memo[key][tuple(slice(width - by, width - by + n) for by, n in zip(nearest, x.shape, strict=True))]
        return window.copied()
    pieces = []
    for by, length in zip(shifts, x.shape, strict=True):
        cut = length - by % max(length, 1)
        pieces.append(
            [(slice(cut), slice(length - cut, None)), (slice(cut, None), slice(length - cut))][: 1 + (cut < length)]
        )
    rolled = ops.empty(r, x.shape, x.dtype, indexing.dimension_order(x.layout, "K"))
    for piece in itertools.product(*pieces):
        rolled[(*[to for _, to in piece], ...)] = x[(*[source for source, _ in piece], ...)]
    return rolled


def _plain(value: Any) -> Any:
    return value.value("a traced value as a shift or a width", "pass it as an int") if is_tracer(value) else value


def pad(r: Recording, array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    x, widths = ops.array_of(r, array), np.asarray(trees.mapped(_plain, pad_width))
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric") or widths.dtype.kind != "i" or x.size < 2:
        return NotImplemented
    if (
        np.ndim(constant_values)
        or widths.min() < 0
        or (mode not in ("constant", "edge") and widths.max() >= min(x.shape))
    ):
        return NotImplemented
    pairs = np.broadcast_to(widths, (x.ndim, 2)).tolist()
    shape = tuple(n + sum(pair) for n, pair in zip(x.shape, pairs, strict=True))
    whole = ops.empty(r, shape, x.dtype, indexing.dimension_order(x.layout, "A"))
    inner = [slice(left, left + n) for n, (left, _) in zip(x.shape, pairs, strict=True)]
    whole[(*inner, ...)] = x
    for dim, ((left, right), n) in enumerate(zip(pairs, x.shape, strict=True)):
        part = whole[(*[slice(None)] * (dim + 1), *inner[dim + 1 :])]
        body, skip = part[_along(dim, inner[dim])], mode == "reflect"
        if mode == "constant":
            sides = [np.array(constant_values)[()] if not is_tracer(constant_values) else constant_values] * 2
        elif mode == "edge":
            sides = [body[_along(dim, slice(1))], body[_along(dim, slice(-1, None))]]
        elif mode == "wrap":
            sides = [body[_along(dim, slice(n - left, n))], body[_along(dim, slice(right))]]
        else:
            backwards = body[_along(dim, slice(None, None, -1))]
            sides = [
                backwards[_along(dim, slice(n - left - skip, n - skip))],
                backwards[_along(dim, slice(skip, skip + right))],
            ]
        part[_along(dim, slice(left))], part[_along(dim, slice(left + n, None))] = sides
    return whole


def diff(r: Recording, a: Any, n: int = 1, axis: int = -1) -> Any:
    x = ops.array_of(r, a)
    if not x.ndim or n < 0:
        return NotImplemented
    axis = normalize_axis_index(operator.index(axis), x.ndim)
    for _ in range(n):
        x = (np.not_equal if x.dtype == bool else np.subtract)(
            x[_along(axis, slice(1, None))], x[_along(axis, slice(-1))]
        )
    return x


def _triangle(is_upper: bool) -> Callable[..., Any]:
    def triangle(r: Recording, m: Any, k: int = 0) -> Any:
        if (x := ops.array_of(r, m)).ndim < 2:
            return NotImplemented
        rows, columns = (ops.constant(r, np.arange(n)) for n in x.shape[-2:])
        is_kept = columns >= rows[:, None] + k if is_upper else columns <= rows[:, None] + k
        return np.where(is_kept, x, x.dtype.type(0))

    return triangle


def outer(r: Recording, a: Any, b: Any) -> Any:
    return ravel(r, a)[:, None] * ravel(r, b)[None, :]


def dot(r: Recording, a: Any, b: Any) -> Any:
    a, b = ops.array_of(r, a), ops.array_of(r, b)
    if not a.ndim or not b.ndim:
        return a * b
    return a @ b if b.ndim <= 2 or a.ndim == 1 else NotImplemented


def copyto(r: Recording, dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> Any:
    ops.check_writeable(dst)
    example = type(src)() if type(src) in (int, float, complex) else src.kind() if type(src) is NumberTracer else None
    np.copyto(np.empty(0, dst.dtype), np.empty(0, ops.array_of(r, src).dtype) if example is None else example, casting)  # type: ignore[arg-type]
    if where is not True:
        converted = ops.empty(r, np.shape(src), dst.dtype)
        ops.assign(converted, src)
        src = np.where(where, converted, dst)
    ops.assign(dst, src)


def _size(r: Recording, a: Any, axis: Any = None) -> Any:
    shape = ops.array_of(r, a).shape
    return math.prod(shape) if axis is None else shape[axis]


# These do not wait for a traced argument, since the function may go on to assign one to what they make.
MAKERS: dict[Any, Callable[..., Any]] = {
    np.empty: _maker(None),
    np.zeros: _maker(0),
    np.ones: _maker(1),
    np.full: full,
    np.empty_like: _maker_like(None),
    np.zeros_like: _maker_like(0),
    np.ones_like: _maker_like(1),
    np.full_like: full_like,
    np.copyto: copyto,
}
VIEWS_AND_COPIES: dict[Any, Callable[..., Any]] = {
    np.array: array,
    np.asarray: asarray,
    np.asanyarray: asarray,
    np.ascontiguousarray: lambda r, a, dtype=None: array(r, a, dtype, copy=None, order="C", ndmin=1),
    np.copy: lambda r, a, order="K", subok=False: array(r, a, order=order),
    np.astype: lambda r, x, dtype, copy=True: astype(r, x, dtype, copy=copy),
    np.transpose: transpose,
    np.reshape: reshape,
    np.ravel: ravel,
    np.broadcast_to: broadcast_to,
    np.ndim: lambda r, a: ops.array_of(r, a).ndim,
    np.shape: lambda r, a: ops.array_of(r, a).shape,
    np.size: _size,
}
COMPUTATIONS: dict[Any, Callable[..., Any]] = {
    np.concatenate: concatenate,
    np.stack: stack,
    np.vstack: lambda r, tup: concatenate(r, _at_least(r, tup, 2), 0),
    np.hstack: hstack,
    np.column_stack: column_stack,
    np.append: lambda r, arr, values, axis=None: concatenate(r, (arr, values), axis),
    np.roll: roll,
    np.pad: pad,
    np.diff: diff,
    np.outer: outer,
    np.triu: _triangle(True),
    np.tril: _triangle(False),
    np.dot: dot,
}
