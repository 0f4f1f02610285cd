"""`nd.env`: the settings, memory ledger and profile of the process."""

from __future__ import annotations

import ctypes
import os
from typing import Any, Generic, NamedTuple, TypeVar

from .._binding import library
from .._operands.numbers import integer

_Value = TypeVar("_Value")


def _get(function: str, key: int) -> int:
    value = ctypes.c_int64()
    library.check(getattr(library.handle, function)(key, ctypes.byref(value)))
    return value.value


def _set(function: str, key: int, value: int) -> None:
    library.check(getattr(library.handle, function)(key, ctypes.c_int64(value)))


def _records(function: str, record: type[ctypes.Structure]) -> list[Any]:
    count = ctypes.c_int64(16)
    while True:
        capacity = count.value
        records = (record * capacity)()
        records[0].size = ctypes.sizeof(record)
        library.check(getattr(library.handle, function)(records, ctypes.c_int64(capacity), ctypes.byref(count)))
        if count.value <= capacity:
            return records[: count.value]


class _Setting(Generic[_Value]):
    """An attribute that lives in the library, under one of the NDOPS_SETTING_* numbers."""

    def __init__(self, number: int, doc: str) -> None:
        self.number, self.__doc__ = number, doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return self.decode(_get("ndops_get_setting", self.number))

    def __set__(self, instance: object, value: _Value) -> None:
        _set("ndops_set_setting", self.number, self.encode(value))

    def decode(self, stored: int) -> Any:
        return stored

    def encode(self, value: Any) -> int:
        return integer(self.name, value)


class _Toggle(_Setting[bool]):
    def decode(self, stored: int) -> bool:
        return bool(stored)

    def encode(self, value: Any) -> int:
        if value not in (False, True):
            raise ValueError(f"{self.name} must be True or False, not {value!r}")
        return int(value)


class _Choice(_Setting[str]):
    def __init__(self, number: int, doc: str, *names: str) -> None:
        super().__init__(number, f"{doc}: {', '.join(names)}.")
        self.names = names

    def decode(self, stored: int) -> str:
        return self.names[stored]

    def encode(self, value: Any) -> int:
        name = value.strip().lower() if isinstance(value, str) else None
        if name not in self.names:
            raise ValueError(f"{self.name} must be one of {', '.join(self.names)}, not {value!r}")
        return self.names.index(name)


class Leak(NamedTuple):
    """A buffer that has not been freed."""

    address: int
    nbytes: int
    site: str  # file:line


class _LeakRecord(ctypes.Structure):
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("site", ctypes.c_char * 1020),
        ("address", ctypes.c_uint64),
        ("bytes", ctypes.c_int64),
    ]


class OpProfile(NamedTuple):
    """The sums of one op's successful calls."""

    calls: int
    seconds: float
    nbytes: int  # read and written

    @property
    def gb_per_second(self) -> float:
        return self.nbytes / max(self.seconds, 1e-9) / 1e9


class Profile(dict[str, OpProfile]):
    """An `OpProfile` for each op's name, the most time first. It prints as a table."""

    def __repr__(self) -> str:
        header = f"{'op':<28} {'calls':>10} {'time (ms)':>12} {'GB/s':>8}"
        rows = (f"{op:<28} {p.calls:>10} {p.seconds * 1e3:>12.3f} {p.gb_per_second:>8.2f}" for op, p in self.items())
        return "\n".join([header, *rows])


class _ProfileRecord(ctypes.Structure):
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("op", ctypes.c_char * 60),
        ("calls", ctypes.c_int64),
        ("nanoseconds", ctypes.c_int64),
        ("bytes", ctypes.c_int64),
    ]


class Env:
    """The settings of the process. They may be changed while ops run, and a forked child keeps them.

    Each starts from the variable NDOPS_ plus its name in capitals. A bad value is refused, and the old
    one stays. For the memory limits, 0 or less means none.
    """

    __slots__ = ()

    max_threads = _Setting[int](0, "The workers of the process: all calls share one helper fewer than this.")
    max_master_threads = _Setting[int](1, "The most workers of one call, the caller included.")
    elementwise_threshold = _Setting[int](2, "The least elements that are worth a worker.")
    tad_threshold = _Setting[int](3, "The least TADs that are worth a worker.")
    verbose = _Toggle(4, "Write a line to standard error for each op.")
    debug = _Toggle(5, "Poison scratch space, and fail an op that writes past it.")
    profiling = _Toggle(6, "Record calls, time and bytes for `profile`.")
    detect_leaks = _Toggle(7, "Record where buffers are allocated, for `leaks` and a report at exit.")
    helpers_allowed = _Toggle(8, "Let `blas` choose code other than ndops' own.")
    isa = _Choice(9, "The kernel table", "portable", "avx2", "avx512", "neon")
    blas = _Choice(10, "What multiplies matrices", "native", "gonum", "openblas", "mkl", "auto")
    max_primary_memory = _Setting[int](11, "The most bytes in use in host memory.")
    max_special_memory = _Setting[int](12, "The most bytes in use in accelerator memory, of which ndops uses none.")
    max_device_memory = _Setting[int](13, "The most bytes in use on each device, the CPU included.")
    flush_subnormals = _Toggle(17, "Let arithmetic take subnormal floats for zero, which spares it their cost.")
    compile = _Toggle(18, "Let ndops write machine code at run time, so that several steps become one loop.")

    @property
    def debug_and_verbose(self) -> bool:
        """Whether `debug` and `verbose` are both on."""
        return self.debug and self.verbose

    def settings(self) -> dict[str, Any]:
        """Return every setting by name."""
        return {name: getattr(self, name) for name, member in vars(Env).items() if isinstance(member, _Setting)}

    def set_group_limit(self, group: int, nbytes: int) -> None:
        """Limit the bytes in use in a group: 0 is the host, and 10 the accelerators."""
        _set("ndops_set_group_limit", integer("group", group, 32), integer("nbytes", nbytes))

    def get_group_limit(self, group: int) -> int:
        """Return what `set_group_limit` set."""
        return _get("ndops_get_group_limit", integer("group", group, 32))

    def group_counter(self, group: int) -> int:
        """Return the bytes of scratch space and `nd.empty` buffers in use in a group."""
        return _get("ndops_group_counter", integer("group", group, 32))

    def set_device_limit(self, device: int, nbytes: int) -> None:
        """Limit the bytes in use on a device: 0 is the CPU."""
        _set("ndops_set_device_limit", integer("device", device, 32), integer("nbytes", nbytes))

    def get_device_limit(self, device: int) -> int:
        """Return what `set_device_limit` set."""
        return _get("ndops_get_device_limit", integer("device", device, 32))

    def device_counter(self, device: int) -> int:
        """Return the bytes of scratch space and `nd.empty` buffers in use on a device."""
        return _get("ndops_device_counter", integer("device", device, 32))

    def leaks(self) -> list[Leak]:
        """Return the live buffers that were allocated while `detect_leaks` was on, oldest first."""
        return [Leak(r.address, r.bytes, os.fsdecode(r.site)) for r in _records("ndops_get_leaks", _LeakRecord)]

    def profile(self) -> Profile:
        """Return what was recorded while `profiling` was on."""
        records = _records("ndops_get_profile", _ProfileRecord)
        return Profile({r.op.decode(): OpProfile(r.calls, r.nanoseconds / 1e9, r.bytes) for r in records})

    def reset_profile(self) -> None:
        """Forget what was recorded."""
        library.check(library.handle.ndops_reset_profile())

    def __repr__(self) -> str:
        return f"ndops.env({', '.join(f'{name}={value!r}' for name, value in self.settings().items())})"

    def __reduce__(self) -> str:
        return "env"


env = Env()
