"""Makes a step of any function from arrays to arrays, such as nd.sort or np.linalg.solve.

The function is tried once, on arrays of the right layouts. That shows what it returns: views of its arguments, which
cost nothing afterwards, or new arrays, for which each call of the fused function calls it again.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._binding.generated_dtypes import DTYPES
from ..._operands import Array
from ..._operands.arrays import has_element_strides, pointer
from ..steps import Buffer, Kind, Step, View, dense_strides, view_of
from . import ops, trees
from .messages import OUTSIDE, unsupported
from .recording import SMALL, Origin, Recording, blank
from .standins import NUMBERS, READ_ONLY, ArrayTracer, NumberTracer, is_tracer

_MOST_CONSTANT_BYTES = 1 << 24  # that a plan keeps; further constants are computed by each call
SIZED_BY_VALUES = "use np.where, which keeps the shape, or call it outside the fused function"


class _Input(NamedTuple):
    """The place of an array among a call's arguments."""

    number: int
    is_scalar: bool


class _Leaf:
    """Keeps `trees` out of a tuple."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __eq__(self, other: Any) -> bool:
        return type(other) is _Leaf and self.content == other.content

    def __hash__(self) -> int:
        return hash(self.content)


class _Call:
    """What a plan calls, with a view for each array among the arguments."""

    def __init__(self, function: Callable[..., Any], name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._function, self._name, self._args, self._kwargs = function, name, args, kwargs
        self.is_pure = not isinstance(function, np.vectorize)  # which calls a function that may read anything
        self.layouts: list[View | None] = []  # for each leaf of the result that is a new array

    def __str__(self) -> str:
        return self._name

    def apply(self, arrays: Sequence[Array], function: Callable[..., Any] | None = None) -> Any:
        def filled(leaf: Any) -> Any:
            if type(leaf) is not _Leaf:
                return leaf
            return arrays[leaf.content.number][()] if leaf.content.is_scalar else arrays[leaf.content.number]

        with np.errstate(all="ignore"):  # like the native steps
            return (function or self._function)(*trees.mapped(filled, self._args), **trees.mapped(filled, self._kwargs))

    def __call__(self, *arrays: Array) -> tuple[Array, ...]:
        results = trees.leaves(self.apply(arrays))
        if len(results) != len(self.layouts):
            raise unsupported(f"{self._name}, whose results depend in number on the values", SIZED_BY_VALUES)
        return tuple(
            [self._conformed(*pair) for pair in zip(results, self.layouts, strict=True) if pair[1] is not None]
        )

    def _conformed(self, result: Any, layout: Any) -> Array:
        array = np.asarray(result)
        if array.shape != layout.shape or array.dtype != layout.dtype:
            raise unsupported(
                f"{self._name}, whose result has a shape or a dtype that depends on values", SIZED_BY_VALUES
            )
        if array.flags.behaved and (array.strides == layout.strides or view_of(None, array) == layout):
            return array
        copy = np.ndarray(layout.shape, layout.dtype, strides=layout.strides) if array.size else np.empty_like(array)
        copy[...] = array
        return copy


class _New(NamedTuple):
    layout: View
    is_scalar: bool


class _ViewOf(NamedTuple):
    number: int  # of the input
    layout: View  # with the offset from that input's first element
    is_writeable: bool


def _root(array: Any) -> Any:
    while (base := getattr(array, "base", None)) is not None:
        array = base
    return array


def _is_supported(result: Any) -> bool:
    if type(result) is np.ndarray or issubclass(type(result), np.generic):
        return result.dtype.name in DTYPES and has_element_strides(np.asarray(result))
    return type(result) in NUMBERS


class _Trial:
    """Finds out what one call returns."""

    def __init__(self, recording: Recording, call: _Call, inputs: Sequence[ArrayTracer]) -> None:
        self._recording, self._call, self._inputs = recording, call, inputs
        self.examples: list[Array] = []
        self.has_views = False

    def run(self, function: Callable[..., Any] | None) -> Any:
        """On zeros for what is yet to be computed, unless the function refuses those, as it may a singular matrix."""
        recording = self._recording
        at_hand = [
            recording.is_at_hand(x.current) or (x.dtype.kind in "biu" and x.storage.origin is not Origin.ARGUMENT)
            for x in self._inputs
        ]
        try:
            return self._run(at_hand, function)
        except (ArithmeticError, LookupError, ValueError, RuntimeError) as error:
            if "read-only" in str(error):
                raise unsupported(f"{self._call}, which writes to an argument", "assign its result instead") from None
            if all(at_hand):
                raise
        return self._run([True] * len(at_hand), function)

    def _run(self, true_values: Sequence[bool], function: Callable[..., Any] | None) -> Any:
        self.examples = []
        for x, wanted in zip(self._inputs, true_values, strict=True):
            if self._recording.is_at_hand(x.current):
                example = self._recording.elements(x.current)
            else:
                example = blank(x.layout)
                if wanted:
                    example[...] = self._recording.elements(x.current)
                example.flags.writeable = False
            self.examples.append(example)
        return self._call.apply(self.examples, function)

    def describe(self, result: Any) -> Any:
        if not _is_supported(result):
            raise unsupported(
                f"{self._call}, which returns a {getattr(result, 'dtype', type(result).__name__)}", OUTSIDE
            )
        array = np.asarray(result)
        view = view_of(None, array)
        for number, example in enumerate(self.examples):
            if array.size and _root(array) is _root(example):
                view = view._replace(offset=(pointer(array).value or 0) - (pointer(example).value or 0))
                (low, high), (least, most) = view.bounds(), view_of(None, example).bounds()
                if low < least or high > most or not has_element_strides(array):
                    raise unsupported(f"{self._call}, which reaches outside its argument", OUTSIDE)
                self.has_views = True
                return _Leaf(_ViewOf(number, view, array.flags.writeable))
        if not view.is_dense():
            view = view._replace(strides=dense_strides(view.shape, view.dtype.itemsize))
        return _Leaf(_New(view, type(result) is not np.ndarray))


@functools.lru_cache
def _positional_names(function: Callable[..., Any]) -> tuple[str, ...]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ()
    return tuple(p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD)


def _without_overwriting(function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """With leave to overwrite, LAPACK does so even to a read-only array, and its result then looks like a view."""
    is_scipys = (getattr(function, "__module__", None) or "").startswith("scipy.")
    names = _positional_names(function) if is_scipys else ()
    return (
        tuple(False if i < len(names) and names[i].startswith("overwrite") else x for i, x in enumerate(args)),
        {name: False if name.startswith("overwrite") else x for name, x in kwargs.items()},
    )


def call(
    recording: Recording,
    function: Callable[..., Any],
    name: str,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    rehearsal: Callable[..., Any] | None = None,
) -> Any:
    """If the function has an effect, `rehearsal` is one that gives such results without it."""
    inputs: list[ArrayTracer] = []

    def placed(leaf: Any) -> Any:
        if type(leaf) is NumberTracer:
            return leaf.value()
        if not is_tracer(leaf) and type(leaf) is not np.ndarray:
            if callable(leaf := recording.capture.original(leaf)) and not _is_a_librarys(leaf):
                raise unsupported(f"{name} with a function as an argument", OUTSIDE)
            return leaf
        inputs.append(x := ops.array_of(recording, leaf))
        return _Leaf(_Input(len(inputs) - 1, x.is_scalar))

    template = trees.mapped(placed, _without_overwriting(function, args, kwargs))
    key: Any = function, trees.key_of(template), *[x.current if x.is_known else x.layout for x in inputs]
    try:
        found = recording.memo.get(key)
    except TypeError:
        found = key = None
    if found is None:
        found, repeatable = _try(recording, _Call(function, name, *template), inputs, rehearsal)
        if key is not None and repeatable:
            recording.memo[key] = found
    step, outcome = found
    origin = max([x.storage.origin for x in inputs] + [Origin.CONSTANT if rehearsal is None else Origin.CAPTURED])
    origin = origin if step.is_pure else Origin.ARGUMENT
    outputs: list[View] = []

    def made(leaf: Any) -> Any:
        if type(leaf) is not _Leaf:
            return leaf
        if type(part := leaf.content) is View:
            return ArrayTracer.on(recording, part, Origin.CONSTANT)
        if type(part) is _New:
            outputs.append(part.layout.on(Buffer()))
            return ArrayTracer.on(recording, outputs[-1], origin, part.is_scalar)
        source = inputs[part.number]
        view = source.viewed(part.layout._replace(offset=source.layout.offset + part.layout.offset))
        view.locked = view.locked or ("" if part.is_writeable else READ_ONLY)
        return view

    result = trees.mapped(made, outcome)
    if outputs or rehearsal is not None:
        kind = Kind.CALL if rehearsal is None else Kind.EFFECT
        recording.add(Step(kind, step, tuple([x.current for x in inputs]), tuple(outputs)))
    return result


def _is_a_librarys(function: Any) -> bool:
    module = sys.modules.get((getattr(function, "__module__", None) or "numpy").partition(".")[0])
    return isinstance(function, type) or getattr(module, "__name__", "") in ("numpy", "scipy", "ndops", "builtins")


def _try(
    recording: Recording, step: _Call, inputs: Sequence[ArrayTracer], rehearsal: Callable[..., Any] | None
) -> tuple[tuple[_Call, Any], bool]:
    """The step and what it gives, and whether that holds for other values in the same layouts."""
    trial = _Trial(recording, step, inputs)
    try:
        result = trial.run(rehearsal)
    except Exception as error:
        recording.readings.failures.append(error)
        raise
    is_constant = rehearsal is None and step.is_pure and all(x.is_known for x in inputs)
    if is_constant:
        size = sum(leaf.nbytes for leaf in trees.leaves(result) if type(leaf) is np.ndarray and leaf.size > SMALL)
        is_constant = recording.constant_bytes + size <= _MOST_CONSTANT_BYTES
        recording.constant_bytes += size if is_constant else 0

    def described(leaf: Any) -> Any:
        if leaf is None or (is_constant and not (type(leaf) is np.ndarray and _is_supported(leaf))):
            return leaf
        description = trial.describe(leaf)
        if is_constant and type(description.content) is _New:
            return _Leaf(ops.constant(recording, leaf if view_of(None, leaf).is_dense() else leaf.copy()).current)
        return description

    outcome = trees.mapped(described, result)
    # Where a view lies may depend on the values of integers, as in np.split.
    steering = [x for x in inputs if x.dtype.kind in "biu" and not x.is_known] if trial.has_views else []
    viewed = {leaf.content.number for leaf in trees.leaves(outcome) if type(getattr(leaf, "content", 0)) is _ViewOf}
    steering = [x for x in steering if not any(x is inputs[number] for number in viewed)]
    for x in steering:
        x.value(f"{step} at places that depend on the arguments' values", OUTSIDE)
    if trial.has_views:  # only a writeable array shows whether its views are
        for example in trial.examples:
            example.flags.writeable = True
        outcome = trees.mapped(described, step.apply(trial.examples, rehearsal))
    parts = [getattr(leaf, "content", None) for leaf in trees.leaves(outcome)]
    step.layouts = [part.layout if type(part) is _New else None for part in parts]
    return (step, outcome), not steering and all(
        x.is_known or x.dtype.kind not in "iu" or not x.storage.outside for x in inputs[1:]
    )


@functools.lru_cache
def _on_a_copy(function: Callable[..., Any]) -> Callable[..., Array]:
    def changed(target: Array, *args: Any, **kwargs: Any) -> Array:
        function(copy := target.copy("K"), *args, **kwargs)
        return copy

    return changed


def change(function: Callable[..., Any], name: str, target: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
    """A step for a function that changes its first argument."""
    ops.check_writeable(target)
    ops.assign(target, call(target.recording, _on_a_copy(function), name, (target, *args), kwargs))


def check(condition: ArrayTracer, error: Exception) -> None:
    """Make each call raise an error if a scalar is true."""
    kind, args = type(error), error.args

    def checking(value: Array) -> tuple[()]:
        if value:
            raise kind(*args)
        return ()

    condition.recording.add(Step(Kind.EFFECT, checking, (condition.current,), ()))
