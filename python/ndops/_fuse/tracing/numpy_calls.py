"""Finds the way to trace a call of NumPy or ndops.

In order of choice, a call becomes views and assignments, ops within a program, a step that calls ndops, or a step that
calls the function itself. One on small constants alone is simply made.
"""

from __future__ import annotations

import functools
import inspect
import math
import operator
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._binding.generated_ops import OPS
from ..._ops import array as nd
from . import composed, indexing, library_calls, ops, reductions, trees
from .messages import OUTSIDE, public_name, unsupported
from .recording import SMALL, Origin, Recording
from .standins import READ_ONLY, ArrayTracer, NumberTracer, Tracer, is_array_tracer, is_number, is_tracer
from .subscripts import Flat, Masked, exponent_where
from .subscripts import get_item as get_item
from .subscripts import set_item as set_item


def _functions(names: str) -> frozenset[Any]:
    return frozenset(operator.attrgetter(name)(np) for name in names.split())


_SIZED_BY_VALUES = _functions("""nonzero flatnonzero argwhere where unique unique_all unique_counts unique_inverse
    unique_values extract compress trim_zeros intersect1d union1d setdiff1d setxor1d arange roots real_if_close
    linalg.eig linalg.eigvals linalg.lstsq min_scalar_type""")
_CHANGING = _functions("put putmask place fill_diagonal put_along_axis")
_OF_DTYPES = _functions("result_type can_cast common_type iscomplexobj isrealobj")
_OF_ADDRESSES = _functions("shares_memory may_share_memory")
# ndops has these names for something else, or gives a copy where NumPy gives a view.
_NAMESAKES = ("broadcast", "copyto", "empty", "info", "linspace", "histogram", "real", "imag")
_OTHER_SPELLINGS: dict[str, Callable[..., Any]] = {
    "absolute": nd.abs,
    "remainder": nd.mod,
    "invert": lambda x: nd.logical_not(x) if x.dtype == bool else nd.bitwise_xor(x, ~x.dtype.type(0)),
}
_SCIPYS_SPELLINGS: dict[str, Callable[..., Any]] = {
    "expit": nd.sigmoid,
    "log_expit": nd.log_sigmoid,
    "ndtr": lambda x: (
        nd.multiply(nd.erfc(nd.multiply(x, -math.sqrt(0.5))), 0.5) if x.dtype == np.float64 else NotImplemented
    ),
}


def _ndops(name: str) -> Any:
    """The public function of a name, so that each new one is a step without a word here."""
    found = vars(sys.modules["ndops"]).get(name)
    return found if isinstance(found, types.FunctionType) and name not in _NAMESAKES else None


def _is_constant(values: Sequence[Any]) -> bool:
    """Whether there are only small constants."""
    return all([not is_tracer(x) or (is_array_tracer(x) and x.is_known and x.size <= SMALL) for x in values])


def _within_a_program(recording: Recording, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What an ndops function gives for stand-ins, or NotImplemented if it needs real arrays or refuses these."""
    outer, recording.probing = recording.probing, True
    try:
        return function(*args, **kwargs)
    except (TypeError, AttributeError):
        return NotImplemented
    finally:
        recording.probing = outer


def trace_op(recording: Recording, op: int, inputs: Sequence[Any], params: bytes, out: Any, **options: Any) -> Any:
    result = ops.record(recording, op, inputs, params, **options)
    return result if out is None else ops.store(out, result, any_kind="keepdims" in options)


def ndops_function(recording: Recording, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if function.__name__ in ("copyto", "empty"):
        return any_function(recording, getattr(np, function.__name__), args, kwargs)
    if function.__name__ == "fill" and len(args) == 2:
        ops.assign(*args)
        return args[0]
    out = kwargs.pop("out", None)
    result = NotImplemented
    if any(map(is_tracer, trees.leaves((args, kwargs)))):
        result = _within_a_program(recording, function, *args, **kwargs)
    if result is NotImplemented:
        result = library_calls.call(recording, function, public_name(function), args, kwargs)
    return ops.store(out, result, any_kind="keepdims" in (function.__kwdefaults__ or ()))


def any_ufunc(tracer: Tracer, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    out, operands, leader = options.pop("out", None), [], tracer
    for x in inputs:
        operands.append(x := x if is_tracer(x) or type(x) is float else tracer.recording.capture.adopt(x))
        if is_tracer(x) and x.precedence > leader.precedence:
            leader = x
    if out is None:
        return leader.call_ufunc(ufunc, method, operands, options)
    where = options.pop("where", True) if len(out) == 1 and method == "__call__" else True
    if where is not True and ufunc is np.power:
        operands[1] = exponent_where(where, operands[1])
    result = leader.call_ufunc(ufunc, method, operands, options)
    if type(out[0]) is Masked:
        return out[0].take(result)
    if where is not True:
        composed.copyto(tracer.recording, out[0], result, where=where)
        return out[0]
    return ops.store(out, result, any_kind=method in ("reduce", "accumulate"))


def ufunc(recording: Recording, function: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    name, result = function.__name__, NotImplemented
    called = f"np.{name}" if method == "__call__" else f"np.{name}.{method}"
    if method == "at":
        return library_calls.change(function.at, called, inputs[0], inputs[1:], {})
    if _is_constant(inputs) and math.prod([x.size for x in inputs if is_tracer(x)][:2]) <= SMALL * 8:
        pass
    elif method == "__call__":
        if options and not function.signature:
            reductions.check_keywords(called, options, [], reduces=False)
        if all(map(is_number, inputs)):
            return next(filter(is_tracer, inputs)).derive(function, *inputs)
        if name == "matmul" and not options:
            product = ops.product(*[ops.array_of(recording, x) for x in inputs])
            if product is not None:
                return product
        if (own := _ndops_ufunc(function, inputs)) is not None and not options:
            result = _within_a_program(recording, own, *inputs)
            if result is NotImplemented and name in vars(np) and _ndops(name):
                result = _as_an_ndops_step(recording, _ndops(name), inputs, {})
    elif method == "outer":
        a, b = (ops.array_of(recording, x) for x in inputs)
        return function(a[(..., *[None] * b.ndim)], b, **options)
    elif method == "reduce":
        reductions.check_keywords(called, options, ["axis", "dtype", "keepdims"], reduces=True)
        if name in reductions.REDUCERS:
            given = {key: value for key, value in options.items() if key != "dtype" or value is not None}
            result = _within_a_program(
                recording, getattr(nd, reductions.REDUCERS[name]), *inputs, **{"axis": 0} | given
            )
    elif method == "accumulate" and name == "add" and np.ndim(inputs[0]):
        result = _within_a_program(recording, nd.cumsum, *inputs, **{"axis": 0} | options)
    if result is NotImplemented:
        return library_calls.call(
            recording, function if method == "__call__" else getattr(function, method), called, inputs, options
        )
    return result


def _ndops_ufunc(function: np.ufunc, inputs: Sequence[Any]) -> Any:
    name = function.__name__
    if vars(np).get(name) is not function:
        # SciPy has rules of its own for the dtype that integers, float16 and mixed inputs give.
        dtypes = {np.dtype(getattr(x, "dtype", float)).name for x in inputs}
        is_scipys = getattr(sys.modules.get("scipy.special"), name, None) is function
        if not is_scipys or dtypes not in ({"float32"}, {"float64"}):
            return None
        return _SCIPYS_SPELLINGS.get(name) or (_ndops(name) if name in OPS else None)
    if name in _OTHER_SPELLINGS:
        return _OTHER_SPELLINGS[name]
    if name == "positive":
        return lambda x: NotImplemented if x.dtype == bool else nd.astype(x, x.dtype)
    return _ndops(name)


def _as_an_ndops_step(recording: Recording, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    try:
        return library_calls.call(recording, function, public_name(function), args, kwargs)
    except (TypeError, ValueError):  # NumPy may take what ndops does not, and else has its own words
        return NotImplemented


def any_function(recording: Recording, called: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    args = [recording.capture.adopt(x) for x in args]
    if args and is_tracer(args[0]):
        return args[0].call_function(called, args, kwargs)
    return function(recording, called, args, kwargs)


@functools.cache
def _signature(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:
        return None


def _composed(recording: Recording, how: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    code = how.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    required = names[len(args) : code.co_argcount - 1 - len(how.__defaults__ or ())]
    if len(args) >= code.co_argcount or not {*required} <= kwargs.keys() <= {*names[len(args) :]}:
        return NotImplemented
    return how(recording, *args, **kwargs)


def _has_numpys_places(own: Any, numpys: Any, args: Sequence[Any]) -> bool:
    """Whether the positional arguments that are not arrays mean the same to both."""
    if (theirs := _signature(numpys)) is None:
        return all(map(is_tracer, args))
    names = zip(args, _signature(own).parameters, theirs.parameters, strict=False)  # type: ignore[union-attr]
    return all(one == other or is_array_tracer(x) for x, one, other in names)


def function(recording: Recording, called: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """A function of NumPy or SciPy, with the meaning that it has for plain arrays."""
    name, values = public_name(called), trees.leaves((args, kwargs))
    tracers = [x for x in values if is_tracer(x)]
    how = composed.MAKERS.get(called) or (composed.VIEWS_AND_COPIES.get(called) if tracers else None)
    if how is not None and (result := _composed(recording, how, args, kwargs)) is not NotImplemented:
        return result
    if called in _OF_DTYPES:
        args = [
            np.empty(0, x.dtype) if is_array_tracer(x) else x.kind() if type(x) is NumberTracer else x for x in args
        ]
        return called(*args, **kwargs)
    if called in _OF_ADDRESSES:
        raise unsupported(name, "call it outside the fused function")
    if called in _CHANGING and args:
        return library_calls.change(called, name, args[0], args[1:], kwargs)
    if called in reductions.NAMES and args and not _is_constant(tracers):
        short = reductions.NAMES[called]
        return by_name(short, ops.array_of(recording, args[0]), reductions.named_arguments(short, args[1:], kwargs))
    if kwargs.get("out") is not None:
        others = {key: value for key, value in kwargs.items() if key != "out"}
        return ops.store(kwargs["out"], function(recording, called, args, others))
    if _is_constant(tracers):
        pass
    elif called is np.where and len(args) == 3:
        condition, x, y = (x if is_number(x) else ops.array_of(recording, x) for x in args)
        result = nd.where(condition, x, y)
        return result.copied() if result.is_scalar else result
    elif called in _SIZED_BY_VALUES:
        what = f"{name}, whose result has a shape or a dtype that depends on values"
        args, kwargs = trees.mapped(lambda x: _value(x, what, library_calls.SIZED_BY_VALUES), (args, kwargs))
    else:
        for result in _quicker_ways(recording, called, args, kwargs):
            if result is not NotImplemented:
                return result
    return library_calls.call(recording, called, name, args, kwargs)


def _value(x: Any, what: str, instead: str) -> Any:
    return x.value(what, instead) if is_tracer(x) else x


def _quicker_ways(recording: Recording, called: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if called in composed.COMPUTATIONS:
        yield _composed(recording, composed.COMPUTATIONS[called], args, kwargs)
    name = called.__name__
    own = _ndops(name) if vars(np).get(name) is called else None
    if own is not None and called not in composed.VIEWS_AND_COPIES and _has_numpys_places(own, called, args):
        yield _within_a_program(recording, own, *args, **kwargs)
        yield _as_an_ndops_step(recording, own, args, kwargs)


def by_name(name: str, x: ArrayTracer, options: dict[str, Any]) -> Any:
    """One of `reductions.FUNCTIONS`, with its options under the names that ndops has."""
    options = {**options}
    out = options.pop("out", None)
    if "ddof" in options and options["ddof"] is None:
        del options["ddof"]
    result = _within_a_program(x.recording, reductions.FUNCTIONS[name][0], x, **options)
    if result is NotImplemented:
        bounds = [options.pop("lo", None), options.pop("hi", None)] if name == "clip" else []
        result = library_calls.call(x.recording, reductions.NUMPYS[name], f"np.{name}", (x, *bounds), options)
    return ops.store(out, result, any_kind=name != "clip")


_LIKE_FUNCTIONS = """argpartition argsort conj conjugate cumprod diagonal dot nonzero put ravel repeat searchsorted
    squeeze swapaxes take trace""".split()


def method(x: ArrayTracer, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    recording = x.recording
    if name in ("conj", "conjugate") and x.dtype.kind != "c":
        return x
    if name in ("conj", "conjugate"):
        return np.conjugate(x)
    if name in reductions.FUNCTIONS or name in _LIKE_FUNCTIONS:
        return function(recording, getattr(np, name), (x, *args), kwargs)
    if name in ("reshape", "transpose"):
        return function(recording, getattr(np, name), (x, *([args] if len(args) > 1 else args)), kwargs)
    if name == "copy":
        return x.copied(order=kwargs.get("order", args[0] if args else "C"), is_scalar=x.is_scalar)
    if name == "flatten":
        return function(recording, np.ravel, (x, *args), kwargs).copied()
    if name == "astype" and (result := _composed(recording, composed.astype, (x, *args), kwargs)) is not NotImplemented:
        return result
    if name == "fill":
        return ops.assign(x, *args, **kwargs)
    if name in ("sort", "partition"):
        ops.check_writeable(x)
        return ops.assign(x, function(recording, getattr(np, name), (x, *args), kwargs))
    if name == "view" and x.storage.is_swapped:
        raise unsupported(".view of an array that is not in native byte order", "take the view before the call")
    if name in ("view", "astype", "choose"):
        return library_calls.call(recording, getattr(np.ndarray, name), f".{name}", (x, *args), kwargs)
    if name in ("resize", "setfield", "setflags", "byteswap") or x.storage.origin is Origin.ARGUMENT:
        raise unsupported(f"the array attribute .{name}", OUTSIDE)
    return getattr(x.value(name, OUTSIDE), name)(*args, **kwargs)


def attribute(x: ArrayTracer, name: str) -> Any:
    if name == "T":
        return composed.transpose(x.recording, x)
    if name == "mT":
        return np.swapaxes(x, -1, -2)
    if name in ("real", "imag"):
        return (
            x
            if name == "real" and x.dtype.kind != "c"
            else library_calls.call(x.recording, getattr(np, name), f".{name}", (x,), {})
        )
    if name == "flat":
        return Flat(x)
    if name == "flags":
        c, fortran = (indexing.is_contiguous(x.layout, order) for order in "CF")
        return types.SimpleNamespace(
            c_contiguous=c, contiguous=c, f_contiguous=fortran, writeable=x.locked != READ_ONLY
        )
    if name in ("itemsize", "nbytes", "device"):
        return {"itemsize": x.dtype.itemsize, "nbytes": x.size * x.dtype.itemsize, "device": "cpu"}[name]
    raise unsupported(f"the array attribute .{name}", OUTSIDE)
