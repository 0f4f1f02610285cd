"""Follows all that a traced function takes from outside itself, so that none of it can go stale.

The function runs as a copy whose globals, closure and defaults hold stand-ins, and so does each function that it calls.
Each value that they reach is a reading, which every later call repeats and checks. An object whose behaviour is unknown
is handed over as it is, and then the function is traced again by every call.
"""

from __future__ import annotations

import builtins
import enum
import functools
import operator
import os
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._binding.generated_dtypes import DTYPES
from ..._operands.arrays import as_array, has_element_strides
from ..._operands.foreign import is_a
from .. import reads
from ..reads import Reading
from ..steps import view_of
from . import libraries, ops
from .effects import Effects
from .foreign import Extremes, SequenceTracer, TensorTracer
from .history import History, Tally
from .labelled import PandasTracer, XarrayTracer
from .objects import MISSING, ClassProxy, Proxy, is_a_record, is_written_in_python, parts, proxy_class
from .recording import Origin, Recording
from .standins import READ_ONLY, ArrayTracer, NumberTracer, is_tracer

_UNCHANGING = (type(None), bool, str, bytes, range, frozenset, type(...), type(NotImplemented), np.dtype, enum.Enum)
_MOST_ITEMS = 4096  # of a list or a dict that each call goes through
_STANDARD_LIBRARY = os.path.dirname(functools.__file__), "<frozen"


class _Globals(dict[str, Any]):
    """Holds what a copy of a function has assigned to, and admits the rest from the real globals."""

    def __init__(self, capture: Capture, real: dict[str, Any]) -> None:
        super().__init__(
            __builtins__=capture.builtins, __name__=real.get("__name__"), __package__=real.get("__package__")
        )
        self.capture, self.real, self._admitted = capture, real, dict[str, Any]()

    def __missing__(self, name: str) -> Any:
        if (value := self._admitted.get(name, MISSING)) is MISSING:
            capture = self.capture
            if (value := capture.admit(capture.readings.read(dict.get, self.real, name, MISSING))) is MISSING:
                value = capture.builtins[name]
                value = capture.admit(value) if isinstance(value, types.BuiltinFunctionType) else value
            self._admitted[name] = value
        return value

    def __contains__(self, name: Any) -> bool:
        return super().__contains__(name) or self.capture.readings.guard(operator.contains, self.real, name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default


class _Type:
    """`type`, for which a stand-in passes too."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    def __call__(self, *args: Any) -> Any:
        return self._capture.admit(args[0].__class__) if len(args) == 1 else type(*args)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, type)


def _example(value: Any) -> Any:
    """A number of the type that a stand-in passes for. The stand-in's own class has an array's methods too."""
    is_scalar = type(value) is NumberTracer or (type(value) is ArrayTracer and value.is_scalar)
    return value.__class__(0) if is_scalar else value


def _hasattr(value: Any, name: str, /) -> bool:
    return _getattr(_example(value), name, MISSING) is not MISSING


def _getattr(value: Any, name: str, /, *default: Any) -> Any:
    if type(value) is types.FunctionType and type(value.__globals__) is _Globals and not hasattr(value, name):
        value.__globals__.capture.recording.go_volatile(f"it asks a function for the attribute {name}")
    example = _example(value)
    return getattr(value if example is value or hasattr(example, name) else example, name, *default)


def _isinstance(value: Any, kinds: Any, /) -> bool:
    return isinstance(_example(value), kinds)


def was_caught(error: Exception) -> bool:
    """Whether the traced code has handled an error. A traceback starts in the last frame that the error reached."""
    return error.__traceback__ is not None and type(error.__traceback__.tb_frame.f_globals) is _Globals


def _count_distinct(*objects: Any) -> int:
    return len({*map(id, objects)})


def _is_array_like(value: Any) -> bool:
    protocols = "__array__", "__array_interface__", "__array_struct__", "__dlpack__", "tocsr"
    return isinstance(value, memoryview | bytearray) or any(hasattr(type(value), name) for name in protocols)


def _may_change_unseen(value: Any) -> bool:
    """Whether it only looks constant: a record views an array, and an enum's own methods would run untraced."""
    kind = value if issubclass(type(value), enum.EnumMeta) else type(value)
    if issubclass(kind, enum.Enum):
        own = [m for base in kind.__mro__ if base.__module__ != "enum" for m in vars(base).values()]
        functions = [m.fget if isinstance(m, property) else getattr(m, "__func__", m) for m in own]
        return any(type(f) is types.FunctionType and f.__module__ != "enum" for f in functions)
    return issubclass(kind, np.void)


class Capture:
    def __init__(self, recording: Recording, function: Any, history: History) -> None:
        self.recording, self.readings, self._history = recording, recording.readings, history
        self._package = (getattr(function, "__module__", None) or "").partition(".")[0]
        self.builtins = vars(builtins) | {"__import__": self._import, "super": self._super, "type": _Type(self)}
        self.builtins |= {"hasattr": _hasattr, "getattr": _getattr, "isinstance": _isinstance}
        self.has_varying_numbers = False
        self._by_reading: dict[Reading, Any] = {}
        self._by_identity: dict[int, tuple[Any, Any]] = {}  # of an object: where it was first met, and its stand-in
        self._originals: dict[int, tuple[Any, Any]] = {}  # of a stand-in: the object, and the stand-in itself
        self._globals: dict[int, _Globals] = {}
        self.effects = Effects(self._originals, self.admit)
        self._objects: dict[type, list[Reading]] = {}

    def admit(self, source: Any, origin: Origin = Origin.CAPTURED) -> Any:
        """The stand-in for a reading, or for an object that the plan may hold."""
        if type(source) is not Reading:
            return self._admit(source, source, origin)
        if source not in self._by_reading:
            self._by_reading[source] = self._admit(source, source.value, origin)
        return self._by_reading[source]

    def _admit(self, source: Any, value: Any, origin: Origin) -> Any:
        kind, is_read = type(value), source is not value
        if is_tracer(value) or id(value) in self._originals:
            return value
        if is_read and source.path in self._history.tallies and kind in (int, list):
            self.effects.tallies.append(tally := Tally(source.require(reads.TYPE)))
            return tally
        if _may_change_unseen(value):
            self.recording.go_volatile(f"it uses a {(value if isinstance(value, type) else kind).__name__}")
            return value
        if kind in (float, int, complex) or issubclass(kind, np.generic):
            if is_read and getattr(value, "dtype", np.dtype(bool)).name in DTYPES and self._history.varies(source):
                self.has_varying_numbers = True
                return NumberTracer(self.recording, source)
            return self.readings.pin(source) if is_read else value
        if origin is Origin.ARGUMENT and (kind is range or is_a(value, "array", "array")):
            source.require(reads.TYPE)
            return SequenceTracer(self.recording, source)
        if issubclass(kind, _UNCHANGING) or kind is object:
            return self.readings.pin(source) if is_read else value
        if id(value) in self._by_identity:
            first, stand_in = self._by_identity[id(value)]
            if is_read:
                source.require(reads.SAME, first)
            return stand_in
        return self._remember(source, value, self._stand_in(source, value, origin))

    def _remember(self, source: Any, value: Any, stand_in: Any) -> Any:
        self._by_identity[id(value)] = source, stand_in
        if stand_in is not value:
            self._originals[id(stand_in)] = value, stand_in
        return stand_in

    def _require(self, source: Any, check: int) -> None:
        if type(source) is Reading:
            source.require(check)

    def _part(self, source: Any, name: str, origin: Origin) -> Any:
        return self.admit(self.readings.read(getattr, source, name), origin)

    def _stand_in(self, source: Any, value: Any, origin: Origin) -> Any:
        kind = type(value)
        if isinstance(value, np.ndarray) or (origin is Origin.ARGUMENT and _is_array_like(value)):
            if type(source) is not Reading:
                source = self.readings.read(operator.getitem, (value,), 0)
            if origin is Origin.ARGUMENT or (kind in (np.ndarray, np.memmap) and value.dtype.name in DTYPES):
                return self.array(source, origin)
        elif hasattr(kind, "_is_fused"):
            self._require(source, reads.TYPE)
            return self._part(source, "_function", origin)
        elif (known := libraries.stand_in(self.recording, value)) is not NotImplemented:
            self._require(source, reads.EQUAL if hasattr(value, "__self__") else reads.SAME)
            return known
        elif isinstance(value, type):
            self._require(source, reads.SAME)
            if issubclass(value, BaseException | enum.Enum):
                return value
            if self._is_the_users(sys.modules.get(value.__module__)):
                return ClassProxy(self, value, value, Origin.CAPTURED)
        else:
            self._require(source, reads.TYPE)
            may_follow = self._history.follows_captures or kind in (tuple, list, dict)
            if may_follow and (stand_in := self._composite(source, value, origin)) is not NotImplemented:
                return stand_in
        name = getattr(value, "__name__", None)
        self.recording.go_volatile(f"it uses {name if isinstance(name, str) else 'a ' + kind.__name__}")
        return value

    def _composite(self, source: Any, value: Any, origin: Origin) -> Any:
        kind = type(value)
        if kind is list and origin is Origin.ARGUMENT:
            return SequenceTracer(self.recording, source)
        if kind in (tuple, list, dict) or (issubclass(kind, tuple) and hasattr(kind, "_make")):
            return self._container(source, value, origin) if len(value) <= _MOST_ITEMS else NotImplemented
        if kind is slice:
            return slice(*[self._part(source, name, origin) for name in ("start", "stop", "step")])
        if kind is types.MethodType:
            if not self._is_the_users(getattr(value.__func__, "__wrapped__", value.__func__)):
                return NotImplemented
            return types.MethodType(
                self._part(source, "__func__", origin), self._part(source, "__self__", Origin.CAPTURED)
            )
        if kind is functools.partial:
            function, args, keywords = (
                self._part(source, name, Origin.CAPTURED) for name in ("func", "args", "keywords")
            )
            return functools.partial(function, *args, **keywords)
        if kind is staticmethod:
            return self._part(source, "__func__", origin)
        if kind is types.FunctionType:
            if type(value.__globals__) is _Globals:
                return value
            return self._function(source, value) if self._is_the_users(value) else NotImplemented
        if kind is types.ModuleType:
            return self.proxy(source, value, origin) if self._is_the_users(value) else NotImplemented
        if is_written_in_python(kind) and not _is_array_like(value):
            if kind.__name__ in ("SimpleNamespace", "Namespace") or self._is_the_users(
                sys.modules.get(kind.__module__)
            ):
                return self.proxy(source, value, origin)
        return NotImplemented

    def _is_the_users(self, function_or_module: Any) -> bool:
        """Whether it is outside the installed libraries, or in the same one as the fused function."""
        file: str | None
        if isinstance(function_or_module, types.FunctionType):
            module, file = function_or_module.__globals__.get("__name__"), function_or_module.__code__.co_filename
        else:
            module, file = (getattr(function_or_module, name, None) for name in ("__name__", "__file__"))
        package = (module or "").partition(".")[0]
        if package in ("ndops", "numpy") or package in sys.builtin_module_names and package != "__main__":
            return False
        return package == self._package or not (
            (file or "").startswith(_STANDARD_LIBRARY) or "-packages/" in (file or "")
        )

    def proxy(self, source: Any, value: Any, origin: Origin) -> Proxy:
        if type(source) is Reading:
            source.require(reads.TYPE)
            self._objects.setdefault(type(value), []).append(source)
        stand_in: Proxy = self._remember(source, value, proxy_class(type(value))(self, source, value, origin))
        return stand_in

    def array(self, source: Reading, origin: Origin) -> ArrayTracer:
        value, elements = source.value, source
        if (
            type(value) is not np.ndarray
            or value.dtype.name not in DTYPES
            or not has_element_strides(value)
            or value.ndim > 32
        ):
            source.require(reads.TYPE)
            elements = self.readings.read(
                as_array, source, f"argument {source.number}" if source.function is None else "an array"
            )
        is_a_copy = elements is not source and not (isinstance(value, np.ndarray) and has_element_strides(value))
        storage = self.recording.take_in(elements, origin if elements.value.ndim else Origin.CAPTURED)
        storage.is_swapped = isinstance(value, np.ndarray) and not value.dtype.isnative
        locked = (
            f"a {type(value).__name__} that is no NumPy array in native byte order and alignment" if is_a_copy else ""
        )
        layout = view_of(None, elements.value)
        plain = ArrayTracer(
            self.recording, storage, layout, locked=locked or ("" if elements.value.flags.writeable else READ_ONLY)
        )
        self.recording.memo[storage, "source"] = source, plain
        return self._typed(plain, source)

    def _typed(self, plain: ArrayTracer, source: Reading) -> ArrayTracer:
        """An array, with the meaning that the type of the object behind it gives to calls."""
        if is_a(value := source.value, "pandas", "Series") or is_a(value, "pandas", "DataFrame"):
            return PandasTracer.of(plain, source)
        if is_a(value, "xarray", "DataArray") or is_a(value, "xarray", "Variable"):
            return XarrayTracer.of(plain, source)
        return TensorTracer(plain, type(value), source) if is_a(value, "torch", "Tensor") else plain

    def adopt(self, value: Any) -> Any:
        """An operand of a NumPy call, with a stand-in for another library's array that the function got as it is."""
        if type(value) is Extremes:
            return value.values  # as `x - x.max(axis=1, keepdims=True)` means it
        if (
            is_tracer(value)
            or isinstance(value, np.ndarray | np.generic | type)
            or not hasattr(type(value), "__array__")
        ):
            return value
        return self._typed(ops.array_of(self.recording, value), self.readings.read(operator.getitem, (value,), 0))

    def _container(self, source: Any, value: Any, origin: Origin) -> Any:
        kind = type(value)
        keys = self.readings.guard(tuple, source) if kind is dict else range(self.readings.guard(len, source))
        copy = self._remember(source, value, kind()) if kind in (list, dict) else None  # it may hold itself
        readings = [self.readings.read(operator.getitem, source, key) for key in keys]
        items = [self.admit(reading, origin) for reading in readings]
        if copy is None:
            if kind is not tuple and not is_a_record(kind):
                self.recording.go_volatile(f"it uses a {kind.__name__}")
            return getattr(kind, "_make", kind)(items)
        copy.update(zip(keys, items, strict=True)) if kind is dict else copy.extend(items)
        self.effects.watch(value, copy, [*readings, source])
        return copy

    def _function(self, source: Any, function: types.FunctionType) -> Any:
        read = self.readings.read
        read(getattr, source, "__code__").require(reads.SAME)
        if type(source) is Reading:
            read(getattr, source, "__globals__").require(reads.SAME)
        if "__class__" in function.__code__.co_names:
            self.recording.go_volatile("it reads __class__")
        if id(function.__globals__) not in self._globals:
            self._globals[id(function.__globals__)] = _Globals(self, function.__globals__)
        cells, new = [], []
        for i, cell in enumerate(function.__closure__ or ()):
            place = read(operator.getitem, read(getattr, source, "__closure__"), i) if type(source) is Reading else cell
            if id(cell) not in self._by_identity:
                new.append((place, cell, self._remember(place, cell, types.CellType())))
            elif type(place) is Reading:
                place.require(reads.SAME, self._by_identity[id(cell)][0])
            cells.append(self._by_identity[id(cell)][1])
        copy = types.FunctionType(function.__code__, self._globals[id(function.__globals__)], closure=tuple(cells))
        self._remember(source, function, copy)
        for place, cell, own in new:
            try:
                reading = read(getattr, place, "cell_contents")
            except ValueError:  # the variable has no value yet
                self.recording.go_volatile("a variable that it captures has no value")
                continue
            own.cell_contents = self.admit(reading)
            self.effects.watch(cell, own, [reading])
        for name in "__defaults__", "__kwdefaults__", "__dict__":
            if getattr(function, name):
                setattr(copy, name, self._part(source, name, Origin.CAPTURED))
        if not function.__dict__:
            self.effects.watch(function.__dict__, copy.__dict__, [None])
        return copy

    def _import(self, name: str, scope: Any = None, _: Any = None, names: Any = (), level: int = 0) -> Any:
        module = __import__(name, scope, None, names, level)
        return module if type(names) is list else self.admit(module)  # only C passes a list

    def _super(self, *args: Any) -> Any:
        if not args:
            frame = sys._getframe(1)
            args = frame.f_locals["__class__"], frame.f_locals[frame.f_code.co_varnames[0]]
        kind, instance = self.original(args[0]), args[1]
        if not issubclass(type(instance), Proxy):
            return super(kind, instance)
        _, source, _, origin = parts(instance)
        reading = self.readings.read(super, kind, source)
        return Proxy(self, reading, reading.value, origin)

    def has_replaced_objects(self) -> bool:
        """Whether the function has captured more than functions, libraries and numbers."""
        plain = types.FunctionType, types.BuiltinFunctionType, types.CellType, type(np.sum)
        return any(storage.origin is Origin.CAPTURED for storage in self.recording.outside) or any(
            issubclass(type(stand_in), Proxy)
            or not (isinstance(real, (*plain, types.ModuleType)) or is_tracer(stand_in))
            for real, stand_in in self._originals.values()
        )

    def original(self, value: Any) -> Any:
        if is_tracer(value):
            return value
        return self._originals[id(value)][0] if id(value) in self._originals else libraries.original(value)

    def close(self) -> None:
        for _, stand_in in self._originals.values():
            if issubclass(type(stand_in), Proxy):
                object.__setattr__(stand_in, "parts", (self, None, None, None))
        for table in self._by_reading, self._by_identity, self._originals, self._globals, self._objects:
            table.clear()
        self.effects = Effects({}, id)

    def finish(self) -> list[Callable[[], Any]]:
        """Returns functions that do to the real variables, lists and dicts what was done to their copies."""
        for sources in self._objects.values():
            if len(sources) > 1:  # `is` has told them apart
                self.readings.guard(_count_distinct, *sources)
        assigned = [
            (scope.real, name, self.readings.read(dict.get, scope.real, name, MISSING), value)
            for scope in self._globals.values()
            for name, value in scope.items()
            if not name.startswith("__")
        ]
        return self.effects.pending(assigned)
