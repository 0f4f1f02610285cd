"""Packs the arguments of an aggregate into the structs of ndops_aggregate.h."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from .._operands import Array, arrays

_STACKS = ["x", "y", "a", "b", "c", "h", "w", "e", "inference"]
_SPELLINGS = [name for stack in _STACKS for name in (stack, f"{stack}_index")] + (
    "out alpha beta code label syn0 syn1 syn1neg row context context_length points codes code_length"
    " target noise seed num_labels negative inferring freeze_words"
).split()
NAMES = {name: number for number, name in enumerate(_SPELLINGS, 1)}
_TABLES = frozenset([*_STACKS, "syn0", "syn1", "syn1neg"])
_REALS = frozenset(["alpha", "beta"])
_INTEGER_TYPES = (int, np.integer, np.bool_)

RECORD = struct.Struct("iiP")  # ndops_aggregate
_pack_argument = struct.Struct("iPPqd").pack  # ndops_argument
_PROBE = bytes(8)
_CONTENT = arrays.address_of(_PROBE) - id(_PROBE)  # within a bytes object

# The shape-info of layouts that the library takes as they are.
_shape_infos: dict[tuple[Any, ...], bytes] = {}


class Item:
    """An op and its arguments, which are its read-only attributes.

    It refers to arrays and does not copy them: their values are read when it runs, as often as it runs.
    """

    __slots__ = ("_values", "_written", "_referents", "_record")
    _op: int

    def _pack(self, written: tuple[str, ...], values: dict[str, Any]) -> None:
        packed = []
        referents: list[Any] = []  # all that the packed addresses point into
        for name, value in values.items():
            if value is None:
                continue
            if type(value) is not np.ndarray:
                if name in _REALS and isinstance(value, (float, int)):
                    packed.append(_pack_argument(NAMES[name], 0, 0, 0, float(value)))
                    continue
                if isinstance(value, _INTEGER_TYPES) and name not in _REALS and name not in written:
                    packed.append(_pack_argument(NAMES[name], 0, 0, _int64(name, int(value)), 0))
                    continue
                info = None
            else:
                flags = value.flags
                usable = flags.aligned and (flags.writeable or name not in written)
                info = _shape_infos.get((value.shape, value.strides, value.dtype)) if usable else None
            if info is None:
                value = self._written_array(name, value) if name in written else _read_array(name, value, values)
                info = arrays.packed_shape_info(value)
                arrays.remember(_shape_infos, (value.shape, value.strides, value.dtype), info)
            referents += value, info
            packed.append(_pack_argument(NAMES[name], arrays.pointer(value).value or 0, id(info) + _CONTENT, 0, 0))
        arguments = b"".join(packed)
        referents.append(arguments)
        self._values, self._written, self._referents = values, written, referents
        self._record = RECORD.pack(self._op, len(packed), id(arguments) + _CONTENT)

    def _written_array(self, name: str, value: Any) -> Array:
        role = f"{type(self).__name__} updates {name} in place"
        if not isinstance(value, np.ndarray):
            raise TypeError(f"{role}, so it must be a NumPy array, not {type(value).__name__}")
        if not value.flags.writeable:
            raise ValueError(f"{role}, but it is read-only: pass a copy, or open the file with mode 'r+'")
        if not arrays.has_element_strides(value):
            raise TypeError(
                f"{role}, but it is byte-swapped or unaligned: convert it with astype({value.dtype.name!r})"
            )
        return arrays.as_array(value, name)

    def __getattr__(self, name: str) -> Any:
        if name in NAMES and name in self._values:
            return self._values[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __getstate__(self) -> tuple[tuple[str, ...], dict[str, Any]]:
        return self._written, self._values

    def __setstate__(self, state: tuple[tuple[str, ...], dict[str, Any]]) -> None:
        self._pack(*state)

    def __repr__(self) -> str:
        shown = (
            f"{name}={value.dtype}{value.shape}" if isinstance(value, np.ndarray) else f"{name}={value!r}"
            for name, value in self._values.items()
            if value is not None
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def _int64(name: str, value: int) -> int:
    if name == "seed" and 1 << 63 <= value < 1 << 64:
        return value - (1 << 64)
    if not -1 << 63 <= value < 1 << 63:
        raise OverflowError(f"{name} is {value}, which does not fit in 64 bits")
    return value


def _read_array(name: str, value: Any, values: dict[str, Any]) -> Array:
    if name in _TABLES and isinstance(value, (list, tuple)):
        value = np.asarray(value, table_dtype(values))
    return arrays.as_array(value, name)


def table_dtype(values: dict[str, Any]) -> Any:
    """The type that a Python list takes on beside the arrays of an item."""
    arrays = (value for name, value in values.items() if name in _TABLES and isinstance(value, np.ndarray))
    return next((array.dtype.newbyteorder("=") for array in arrays), np.float64)
