"""Python numbers: as parameters of ops, and as operands that adapt to the arrays they meet (NEP 50)."""

from __future__ import annotations

import ctypes
import math
import operator
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._binding import library
from .._binding.generated_ops import OPS, TRUTH_INPUTS
from . import Array, DType
from .arrays import as_array, remember
from .dtypes import dtype_of, flags, weak_type

NUMBER_BYTES = 16  # sizeof(ndops_number)
WEAK = (float, int, complex)
_FITS_EVERY_FLOAT = 6e4

_INT64, _UINT64, _FLOAT64 = (np.dtype(t) for t in (np.int64, np.uint64, np.float64))
_INT64_FLAGS, _UINT64_FLAGS, _FLOAT64_FLAGS = flags(_INT64), flags(_UINT64), flags(_FLOAT64)
_pack_int, _pack_uint, _pack_float = (struct.Struct(f"q{code}").pack for code in "qQd")


def number(value: Any, name: str) -> bytes:
    """A real number as an `ndops_number`."""
    if type(value) is not float and type(value) is not int:
        if hasattr(type(value), "__ndops_number__"):
            traced: bytes = value.__ndops_number__(name)
            return traced
        scalar = np.asarray(value)
        if scalar.ndim or not (scalar.dtype.kind in "biuf" or scalar.dtype.name == "bfloat16"):
            raise TypeError(f"{name} must be a real number, not {value!r}")
        value = int(scalar) if scalar.dtype.kind in "biu" else float(scalar)
    if type(value) is int and -(2**63) <= value < 2**64:
        return _pack_int(_INT64_FLAGS, value) if value < 2**63 else _pack_uint(_UINT64_FLAGS, value)
    return _pack_float(_FLOAT64_FLAGS, float(value))


def integer(name: str, value: Any, bits: int = 64) -> int:
    """A setting or a count, which a signed C integer of so many bits must hold."""
    try:
        whole = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if not -1 << bits - 1 <= whole < 1 << bits - 1:
        raise ValueError(f"{name} is out of range: {whole} does not fit in a signed {bits}-bit integer")
    return whole


_result_types: dict[Any, DType] = {}


def result_type(op: int, dtypes: Sequence[DType], params: bytes = b"") -> DType:
    """The dtype that an op gives. The library holds the rules."""
    key = op, params, *dtypes
    dtype = _result_types.get(key)
    if dtype is None:
        inputs, answer = struct.pack(f"{len(dtypes)}q", *map(flags, dtypes)), ctypes.c_int64()
        count = len(params) // NUMBER_BYTES
        library.check(library.handle.ndops_result_type(op, inputs, len(dtypes), params, count, ctypes.byref(answer)))
        dtype = remember(_result_types, key, dtype_of(answer.value))
    return dtype


def weak_array(value: Any, dtype: DType, gives: DType) -> Array:
    """A Python number as an array of its weak dtype, for an op that then gives the dtype `gives`."""
    if dtype.kind not in "iu":
        if dtype.kind == "b" or (type(value) is not complex and abs(value) < _FITS_EVERY_FLOAT):
            return np.array(value, dtype)
        with np.errstate(over="ignore"):
            return np.array(value if type(value) is complex else float(value), dtype)
    try:
        return np.array(value, dtype)
    except OverflowError:
        # A comparison, a count or a true division has an answer all the same.
        if gives == dtype or (gives.kind in "iu" and not -(2**63) <= value < 2**63):
            raise
    if gives.kind not in "biu":
        return weak_array(float(value), gives, gives)
    if -(2**63) <= value < 2**64:
        return np.array(value, _INT64 if value < 2**63 else _UINT64)
    return np.array(math.inf if value > 0 else -math.inf)


def settle_types(op: int, inputs: Sequence[DType | type], params: bytes) -> tuple[list[DType], DType]:
    """The dtypes of inputs, some of which are kinds of Python number, and the dtype that the op then gives."""
    partner, truths = None, TRUTH_INPUTS.get(op, 0)
    for dtype in inputs[truths:]:
        if not isinstance(dtype, type):
            partner = dtype if partner is None else promote(partner, dtype)
    dtypes = [np.dtype(bool) if isinstance(t, type) else t for t in inputs[:truths]]
    dtypes += [weak_type(t, partner) if isinstance(t, type) else t for t in inputs[truths:]]
    return dtypes, result_type(op, dtypes, params)


_settled: dict[Any, tuple[list[DType], DType]] = {}


def strengthen(op: int, inputs: Sequence[Any], params: bytes = b"") -> list[Array]:
    """The inputs as arrays."""
    values, weak = [*inputs], 0
    for i, x in enumerate(values):
        if type(x) in WEAK:
            weak += 1
        else:
            values[i] = as_array(x, "xyw"[i])
    if not weak:
        return values
    truths = TRUTH_INPUTS.get(op, 0)
    if weak == 1 and len(values) == 2 and not truths:
        # The common case needs no rules: a modest real number takes the type of a float array.
        i = type(values[1]) in WEAK
        if type(values[i]) is not complex and values[not i].dtype.kind == "f" and abs(values[i]) < _FITS_EVERY_FLOAT:
            values[i] = np.array(values[i], values[not i].dtype)
            return values
    if all(type(x) in WEAK for x in values[truths:]):
        # With no array to adapt to, the numbers have NumPy's types for them.
        values[truths:] = [as_array(x, name) for x, name in zip(values[truths:], "xyw"[truths:], strict=False)]
    # A dtype equals the Python type that it holds, so the key names kinds of number by text.
    key = op, params, *[type(x).__name__ if type(x) in WEAK else x.dtype.num for x in values]
    types = _settled.get(key)
    if types is None:
        kinds = [type(x) if type(x) in WEAK else x.dtype for x in values]
        types = remember(_settled, key, settle_types(op, kinds, params))
    dtypes, gives = types
    return [weak_array(x, t, gives) if type(x) in WEAK else x for x, t in zip(values, dtypes, strict=True)]


def promote(a: DType, b: DType) -> DType:
    """The common dtype. Unlike NumPy's own function, it knows bfloat16."""
    return result_type(OPS["add"].number, (a, b))
