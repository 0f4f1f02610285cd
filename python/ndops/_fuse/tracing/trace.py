"""Traces one call of a function, and makes the plan that gives its results."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._operands.arrays import check_out, has_element_strides
from ..._operands.dtypes import same_kind
from .. import reads
from ..lowering import plan
from ..lowering.program import Program
from ..lowering.schedule import schedule
from ..reads import Reading
from ..steps import Buffer, Kind, Step, View
from . import numpy_calls, ops, trees
from .capture import Capture, was_caught
from .history import History, TallyWasRead
from .messages import locate, refusals, unsupported
from .recording import Origin, Recording
from .standins import ArrayTracer, is_number, is_tracer


class Traced(NamedTuple):
    plan: plan.Plan
    readings: tuple[Any, ...]  # as this call has read them
    work: Sequence[Program | Step]
    volatile: str  # why the plan serves this call alone, if it does


class _Results:
    """Gathers the arrays that a plan returns. Each method gives a function that finds its value among them."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.all: list[plan.Result] = []
        self._taken: set[Buffer] = set()
        self._from_calls = {
            view.buffer: view
            for step in recording.steps
            if step.kind in (Kind.CALL, Kind.EFFECT)
            for view in step.outputs
        }

    def _add(self, result: plan.Result) -> int:
        self.all.append(result)
        self._taken.add(result.view.buffer)
        return len(self.all) - 1

    def as_given(self, reading: Reading) -> int:
        return self._add(plan.Result(View(Buffer(reading.value, reading.number), 0, (), (), np.dtype(bool))))

    def new(self, x: ArrayTracer) -> int:
        """An array with memory of its own. It is the value's buffer if that can be."""
        view, whole = x.current, x.storage.whole
        is_all = whole is not None and view.size == whole.size and view.dtype == whole.dtype and view.is_dense()
        is_own = view.buffer.array is None and not x.storage.outside and view.buffer not in self._taken
        if not (is_all and is_own and self._from_calls.get(view.buffer, view) == view):
            own = ops.empty(self._recording, x.shape, x.dtype, view.order()).current
            self._recording.copy(view, own)
            view = own
        return self._add(plan.Result(view, is_scalar=not view.shape))

    def returned(self, value: Any) -> Any:
        if value is None or type(value) is str:
            return value
        if not (is_tracer(value) or is_number(value) or hasattr(type(value), "__array__")):
            raise unsupported(
                f"a result of type {value.__class__.__name__}", "return arrays, alone or in tuples, lists or dicts"
            )
        x = ops.array_of(self._recording, value)
        source, whole = self._recording.memo.get((x.storage, "source"), (None, None))
        if x is whole and x.storage.outside in self._recording.written:
            return _Pick(self.as_given(source))
        return _Pick(self.new(x), dtype=x.declared)

    def write(self, values: Sequence[Any], out: Reading) -> list[Any]:
        """Every value is read before any `out` is written."""
        recording, readings = self._recording, self._recording.readings
        outs = [out]
        if isinstance(out.require(reads.TYPE), tuple | list):
            outs = [readings.read(type(out.value).__getitem__, out, i) for i in range(readings.guard(len, out))]
        if len(outs) != len(values):
            raise ValueError(f"the function has {len(values)} results, but out has {len(outs)} arrays")
        given = [reading.value for reading in outs if reading.value is not None]
        picks, assignments = [], []
        for value, reading in zip(values, outs, strict=True):
            if reading.value is None:
                readings.pin(reading)
                picks.append(self.returned(value))
                continue
            x = ops.array_of(recording, value)
            if not same_kind((array := check_out(reading.value, x.shape)).dtype, x.dtype):
                raise TypeError(f"cannot cast the result from {x.dtype} to {array.dtype} with casting rule 'same_kind'")
            if has_element_strides(array):
                assignments.append((reading, x.copied() if len(outs) > 1 else x))
                picks.append(_Pick(self.as_given(reading)))
            else:
                readings.guard(_describe_out, reading)
                picks.append(_Pick(self.new(x), into=self.as_given(reading)))
        if any(np.shares_memory(*pair) for pair in itertools.combinations(given, 2)):
            raise ValueError("an array of out overlaps another output")
        for reading, x in assignments:
            ops.assign(recording.capture.admit(reading, Origin.ARGUMENT), x)
        return picks


def _describe_out(out: Any) -> tuple[Any, ...]:
    return type(out), out.shape, out.dtype, out.flags.writeable


class _Pick:
    """One value of what a function returns, from the arrays that its plan does."""

    def __init__(self, number: int, dtype: Any = None, into: int | None = None) -> None:
        self.number, self._dtype, self._into = number, dtype, into
        self.is_plain = dtype is None and into is None

    def __call__(self, arrays: Sequence[Any]) -> Any:
        if self._into is not None:
            arrays[self._into][...] = arrays[self.number]
            return arrays[self._into]
        return arrays[self.number] if self._dtype is None else arrays[self.number].astype(self._dtype)


def _assembler(tree: Any) -> Callable[[tuple[Any, ...]], Any] | None:
    if type(tree) is _Pick and tree.is_plain:
        return None
    if type(tree) in (tuple, list) and all(
        type(p) is _Pick and p.is_plain and p.number == i for i, p in enumerate(tree)
    ):
        return type(tree)
    return lambda arrays: trees.mapped(lambda leaf: leaf(arrays) if type(leaf) is _Pick else leaf, tree)


class _TryAgain(BaseException):
    """The history now knows what the function changes."""


def trace(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    names: Sequence[str] | None,
    is_method: bool,
    history: History,
) -> Traced:
    """With `names`, the arguments end with those keyword arguments, then `out`, and then the names."""
    recording = Recording(arguments)
    capture = recording.capture = Capture(recording, function, history)
    outer = refusals.set([])
    try:
        return _trace(recording, function, names, is_method, history)
    except _TryAgain:
        capture.effects.undo()
        failure = None
    except (Exception, TallyWasRead) as error:
        failure = error
        if type(error) is ValueError and "nd.fuse" in str(error.__cause__):  # NumPy's, for `array[0] = stand_in`
            failure = TypeError(*error.__cause__.args).with_traceback(error.__traceback__)  # type: ignore[union-attr]
        if isinstance(failure, TypeError | ValueError | IndexError | OverflowError):
            locate(failure, function)
        # A stand-in cannot do all that its original can, so the function gets another try with fewer of them.
        if capture.effects.tallies:
            history.tallies, history.may_have_tallies, failure = set(), False, None
        elif capture.has_varying_numbers:
            setting = "numbers_may_vary"
        elif history.follows_captures and _has_had_no_effect(recording) and capture.has_replaced_objects():
            setting = "follows_captures"
        else:
            raise failure from failure.__cause__
        capture.effects.undo()
    finally:
        refusals.get().clear()
        refusals.reset(outer)
        recording.close()
    if failure is None:
        return trace(function, arguments, names, is_method, history)
    modest = copy.copy(history)
    setattr(modest, setting, False)
    try:
        traced = trace(function, arguments, names, is_method, modest)
    except Exception:
        if setting == "numbers_may_vary":
            raise
        raise failure from failure.__cause__
    vars(history).update(vars(modest))
    return traced


def _has_had_no_effect(recording: Recording) -> bool:
    """Nor would it have had one, which a run on the real objects would make at once."""
    effects = recording.capture.effects
    return not (recording.volatile or recording.written or effects.changed or effects.was_refused)


def _apply_effects(recording: Recording, history: History) -> None:
    changes, changed = recording.capture.finish(), recording.capture.effects.changed
    if changed and history.may_have_tallies and not recording.volatile:
        paths = {reading.path for reading in changed if reading is not None}
        history.may_have_tallies = not paths <= history.tallies
        history.tallies = history.tallies | paths if history.may_have_tallies else set()
        raise _TryAgain
    if changed:
        recording.go_volatile("it changes a variable, attribute, list or dict that it also reads")
    for change in changes:
        change()


def _trace(
    recording: Recording, function: Callable[..., Any], names: Sequence[str] | None, is_method: bool, history: History
) -> Traced:
    recording.calls, capture = numpy_calls, recording.capture
    given, out = recording.readings.arguments[:], None
    if names is not None:
        recording.readings.pin(given.pop())
        if (out := given.pop()).value is None:
            out = recording.readings.pin(out)
    if not history.follows_captures:
        recording.go_volatile("it needs the very objects that it captures")
    elif is_method and given and hasattr(given[0].value, "__array__"):
        capture.proxy(given[0], given[0].value, Origin.CAPTURED)
    stand_ins = [
        capture.admit(x, Origin.CAPTURED if is_method and not i else Origin.ARGUMENT) for i, x in enumerate(given)
    ]
    positional = len(given) - len(names or ())
    returned = capture.admit(function)(
        *stand_ins[:positional], **dict(zip(names or (), stand_ins[positional:], strict=True))
    )
    for refusal in filter(was_caught, refusals.get()):
        raise refusal  # the plain function would not have gone into that handler
    for error in filter(was_caught, recording.readings.failures):
        recording.go_volatile(f"it catches a {type(error).__name__}")
    if not (recording.written or recording.volatile or capture.effects.changed) and not any(
        leaf is not None for leaf in trees.leaves(returned)
    ):
        raise unsupported(
            f"a result of type {type(returned).__name__} alone", "return an array, or assign to an argument"
        )

    results = _Results(recording)
    if out is None:
        tree = trees.mapped(results.returned, returned)
    elif issubclass(type(returned), tuple | list):
        tree = getattr(type(returned), "_make", type(returned))(results.write(returned, out))
    else:
        (tree,) = results.write([returned], out)
    _apply_effects(recording, history)
    recording.settle_all()
    # The function may have used only the shape of a call's result, and it is the call that checks that shape.
    steps = [step._replace(kind=Kind.EFFECT) if step.kind is Kind.CALL else step for step in recording.steps]
    work = schedule(steps, {*recording.written, *[result.view.buffer for result in results.all]})
    outside = [storage.buffer for storage in recording.outside]
    packed = plan.pack(work, recording.readings.all, results.all, _assembler(tree), outside, recording.written)
    return Traced(packed, tuple([reading.value for reading in recording.readings.all]), work, recording.volatile)
