"""The steps that run natively: the ops of the catalogue, assignments and matrix products."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._binding.generated_ops import OPS
from ..._dispatch.reduce import axes_of, reduced_shape
from ..._operands import Array, DType
from ..._operands.arrays import MAX_RANK, as_array
from ..._operands.dtypes import flags, same_kind
from ..._operands.numbers import WEAK, promote, settle_types, weak_array
from ..steps import Buffer, Kind, Shape, Step, View, dense_strides, fresh_view, order_like, view_of
from . import indexing, trees
from .messages import unsupported
from .recording import SMALL, Origin, Recording, native
from .standins import READ_ONLY, ArrayTracer, NumberTracer, is_array_tracer, is_tracer

_REDUCTIONS = "reduce", "index reduce", "reduce3", "summary stats"
_FAMILY_KINDS = dict.fromkeys(("transform", "binary", "ternary"), Kind.MAP) | {"transform along axes": Kind.ALONG}
_KINDS = {
    op.number: _FAMILY_KINDS.get(op.family, Kind.REDUCE if op.family in _REDUCTIONS else None) for op in OPS.values()
}
_FLATTENING = {op.number for name, op in OPS.items() if name.startswith(("cum", "nancum"))}


def _without_repeats(array: Any) -> Array:
    return array[(*map(slice, view_of(None, array).without_repeats().shape), ...)]


def constant(recording: Recording, array: Array) -> ArrayTracer:
    """An array that nothing else will change."""
    view = view_of(Buffer(array), array)
    if not view.is_dense():
        distinct = view.without_repeats()
        packed = _without_repeats(array).copy("K")
        return broadcast(constant(recording, packed), view.shape) if distinct != view else constant(recording, packed)
    return ArrayTracer.on(recording, view, Origin.CONSTANT)


def broadcast(x: ArrayTracer, shape: Shape) -> ArrayTracer:
    stretched = x.viewed(x.layout.broadcast_to(shape))
    stretched.locked = READ_ONLY
    return stretched


def _snapshot(recording: Recording, value: Any) -> ArrayTracer:
    """An array that the function got by means of its own, as it is now."""
    array = as_array(value)
    key = id(value), array.shape, array.strides, array.dtype
    distinct = _without_repeats(array)
    known = recording.memo.get(key)
    if known is None or known.tobytes("A") != distinct.copy("K").tobytes("A"):
        known = recording.memo[key] = distinct.copy("K")
    return broadcast(constant(recording, known), array.shape)


def array_of(recording: Recording, value: Any) -> ArrayTracer:
    """A stand-in for `np.asarray(value)`."""
    if is_tracer(value):
        if value.recording is not recording:
            raise unsupported("a traced value from another call", "pass it as an argument")
        if type(value) is NumberTracer:
            return ArrayTracer.on(recording, value.as_view(), Origin.ARGUMENT, is_scalar=True)
        return value if is_array_tracer(value) else value.as_array()
    if type(value) in (*WEAK, bool) or issubclass(type(value), np.generic):
        return ArrayTracer.on(recording, recording.scalar(as_array(value)), Origin.CONSTANT, is_scalar=True)
    if issubclass(type(value), list | tuple) and any(map(is_tracer, trees.leaves(value))):
        items = [array_of(recording, item) for item in value]
        if any(item.shape != items[0].shape for item in items):
            raise ValueError("setting an array element with a sequence. The requested array has an inhomogeneous shape")
        whole = empty(recording, (len(items), *items[0].shape), common_dtype(items))
        for i, item in enumerate(items):
            assign(whole.viewed(indexing.indexed(whole.layout, (i,))), item)
        return whole
    return _snapshot(recording, value)


def common_dtype(arrays: Sequence[ArrayTracer]) -> DType:
    return functools.reduce(promote, {x.dtype: None for x in arrays})


def empty(recording: Recording, shape: Shape, dtype: DType, order: Sequence[int] | None = None) -> ArrayTracer:
    flags(dtype, "the result")
    return ArrayTracer.on(recording, fresh_view(shape, native(dtype), order), Origin.CONSTANT)


def _is_weak(value: Any) -> bool:
    return type(value) in WEAK or (type(value) is NumberTracer and value.kind in WEAK)


def _weak_view(recording: Recording, value: Any, dtype: DType, gives: DType) -> View:
    if type(value) is NumberTracer:
        return value.as_view(dtype, gives)
    if not value or value != value:  # the two zeros are equal, and NaN is not
        return recording.scalar(weak_array(value, dtype, gives))
    key = type(value), value, dtype, gives
    if key not in recording.memo:
        recording.memo[key] = recording.scalar(weak_array(value, dtype, gives))
    view: View = recording.memo[key]
    return view


def _outcome(
    op: int, operands: Sequence[Any], params: bytes, dtype: DType | None, axis: Any, keepdims: bool
) -> tuple[list[DType], DType, View, tuple[int, ...]]:
    """From layouts and kinds of number: the inputs' dtypes, that of the op, the result's layout, and the axes."""
    layouts = [x for x in operands if type(x) is View]
    dtypes, gives = settle_types(op, [x.dtype if type(x) is View else x for x in operands], params)
    shapes = {x.shape for x in layouts if x.shape}
    shape = np.broadcast_shapes(*[x.shape for x in layouts]) if len(shapes) > 1 else next(iter(shapes), ())
    if len(shape) > MAX_RANK:
        raise ValueError(f"an array has {len(shape)} dimensions, and the limit is {MAX_RANK}")
    order, axes = order_like(len(shape), layouts), tuple[int, ...]()
    if _KINDS[op] is not Kind.MAP:
        dims = axes_of(axis, len(shape))
        axes = tuple(dim - len(shape) for dim in dims)
        if _KINDS[op] is Kind.REDUCE:
            if not keepdims:
                order = [dim - sum(d < dim for d in dims) for dim in order if dim not in dims]
            shape = reduced_shape(shape, dims, keepdims)
    result = gives if dtype is None else native(dtype)
    return dtypes, gives, View(None, 0, shape, dense_strides(shape, result.itemsize, order), result), axes


def record(
    recording: Recording,
    op: int,
    inputs: Sequence[Any],
    params: bytes = b"",
    dtype: DType | None = None,
    axis: Any = None,
    keepdims: bool = False,
) -> ArrayTracer:
    """What an ndops function gives when one of its inputs is a tracer."""
    if (kind := _KINDS.get(op)) is None:
        raise unsupported(f"the op number {op} within a program", "call it through its ndops function")
    values = [x if _is_weak(x) else array_of(recording, x) for x in inputs]
    if kind is not Kind.MAP:
        axis = trees.mapped(lambda dim: dim.__index__() if is_tracer(dim) else dim, axis)
        if op in _FLATTENING and (not values[0].ndim or (axis is None and values[0].ndim > 1)):
            values = [values[0].recording.calls.method(values[0], "ravel", (), {})]
    operands = tuple([type(x) if type(x) in WEAK else x.kind if type(x) is NumberTracer else x.layout for x in values])
    key = op, operands, params, dtype is None, dtype, None if axis is None else trees.key_of(axis), bool(keepdims)
    if (outcome := recording.memo.get(key)) is None:
        outcome = recording.memo[key] = _outcome(op, operands, params, dtype, axis, keepdims)
    dtypes, gives, layout, axes = outcome
    views, origin = [], Origin.CONSTANT
    for x, operand, wanted in zip(values, operands, dtypes, strict=True):
        if type(operand) is View:
            views.append(x.current)
            origin = max(origin, x.storage.origin)
        else:
            views.append(_weak_view(recording, x, wanted, gives))
            origin = Origin.ARGUMENT if type(x) is NumberTracer else origin
    out = layout.on(Buffer())
    if 0 not in out.shape:
        recording.add(Step(kind, op, tuple(views), (out,), params, axes))
    result = ArrayTracer.on(recording, out, origin, is_scalar=not out.shape)
    if kind is Kind.MAP:
        sources = [
            x.content if type(one) is View else view for x, one, view in zip(values, operands, views, strict=True)
        ]
        result.storage.recipe = op, params, sources
    if dtype is not None and not dtype.isnative:
        result.declared = dtype
    return result


def check_writeable(target: Any) -> None:
    if not is_array_tracer(target):
        what = f"writing a traced value to a {type(target).__name__} that the function did not get from np.* or capture"
        raise unsupported(what, "make it with np.array, or return the value")
    if target.is_scalar:
        raise TypeError(f"'numpy.{target.dtype}' object does not support item assignment")
    if target.locked == READ_ONLY:
        raise ValueError("assignment destination is read-only")
    if target.locked:
        raise unsupported(f"writing to {target.locked}", "return the value, and pass out=")


def assign(target: ArrayTracer, value: Any) -> None:
    """`target[...] = value`."""
    check_writeable(target)
    recording, storage, layout = target.recording, target.storage, target.layout
    if type(value) is NumberTracer and value.kind is float and layout.dtype.kind in "fc":
        recording.write(storage, layout, value.as_view(layout.dtype, layout.dtype), Origin.ARGUMENT)
        return
    if type(value) is NumberTracer or not any(map(is_tracer, trees.leaves(value))) and type(value) is not np.ndarray:
        # Python's numbers are checked against the dtype, as arrays are not.
        converted = np.empty(np.shape(value := value.value() if is_tracer(value) else value), layout.dtype)
        converted[...] = value
        value = constant(recording, converted) if converted.ndim else converted[()]
    source = array_of(recording, value)
    view, extra = source.current, source.ndim - target.ndim
    if view.shape != layout.shape:
        padded = (1,) * extra + layout.shape
        if any(n not in (1, m) for n, m in zip(view.shape[::-1], padded[::-1], strict=False)):
            raise ValueError(f"could not broadcast input array from shape {view.shape} into shape {layout.shape}")
        if extra > 0:
            view = view._replace(shape=view.shape[extra:], strides=view.strides[extra:])
    if (
        source.is_known
        and target.is_known
        and storage.buffer.array.size <= SMALL
        and layout.dtype == storage.buffer.array.dtype
    ):
        changed = Buffer(storage.buffer.array.copy("K"))
        elements = recording.elements(layout.on(changed))
        elements.flags.writeable = True
        elements[...] = recording.elements(view)
        storage.buffer, storage.version, storage.recipe = changed, storage.version + 1, None
    else:
        recording.write(storage, layout, view, source.storage.origin)


def store(out: Any, result: Any, any_kind: bool = False) -> Any:
    """What `out=` does with a result."""
    if out is None:
        return result
    if type(out) is tuple:
        results = result if type(result) is tuple else (result,)
        stored = tuple(store(*pair, any_kind) for pair in zip(out, results, strict=True))
        return stored if len(stored) > 1 else stored[0]
    check_writeable(out)
    result = array_of(out.recording, result)
    if not any_kind and out.dtype != result.dtype and not same_kind(out.dtype, result.dtype):
        raise TypeError(f"cannot cast the result from {result.dtype} to {out.dtype} with casting rule 'same_kind'")
    if result.shape != out.shape and (any_kind or np.broadcast_shapes(result.shape, out.shape) != out.shape):
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    assign(out, result)
    return out


def product(a: ArrayTracer, b: ArrayTracer) -> ArrayTracer | None:
    """`a @ b`, or None if that is for a library call to compute or refuse."""
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-2:][0]:
        return None
    recording, dot = a.recording, OPS["dot"].number
    # As a reduction, a product with a vector shares the pass that computes the other side.
    joins = a.dtype.kind + b.dtype.kind == "ff" and (a.ndim == 1 or (a.ndim == 2 and a.storage.recipe is not None))
    if joins and b.ndim == 1:
        return record(recording, dot, (a, b), axis=-1)
    if joins and a.ndim == b.ndim == 2 and b.shape[1] == 1:
        return record(recording, dot, (a, b.viewed(indexing.transposed(b.layout, (1, 0)))), axis=-1, keepdims=True)
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) if max(a.ndim, b.ndim) > 2 else ()
    out = fresh_view(batch + a.shape[-2:-1] + b.shape[1:][-1:], promote(a.dtype, b.dtype))
    if out.size:
        recording.add(Step(Kind.MATMUL, None, (a.current, b.current), (out,)))
    return ArrayTracer.on(recording, out, max(a.storage.origin, b.storage.origin), is_scalar=not out.shape)
