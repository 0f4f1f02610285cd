"""NumPy's dtypes as the library knows them. Every rule is read from the tables that `native/op` generates."""

from __future__ import annotations

import numpy as np

from .._binding.generated_dtypes import DTYPES
from . import DType

_NAMES = {info.flags: name for name, info in DTYPES.items()}
_known_flags: dict[DType, int] = {}


def bfloat16() -> DType:
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError("NumPy has no bfloat16 of its own: pip install ml_dtypes") from None
    return np.dtype(ml_dtypes.bfloat16)


def flags(dtype: DType, name: str = "an array") -> int:
    """The dtype's flags word, whatever its byte order."""
    try:
        return _known_flags[dtype]
    except KeyError:
        if dtype.name not in DTYPES:
            raise TypeError(f"{name} has dtype {dtype}, which ndops does not support") from None
        return _known_flags.setdefault(dtype, DTYPES[dtype.name].flags)


def _named(name: str) -> DType:
    return bfloat16() if name == "bfloat16" else np.dtype(name)


def dtype_of(word: int) -> DType:
    """The dtype that a flags word names."""
    return _named(_NAMES[word])


def same_kind(to: DType, source: DType) -> bool:
    """NumPy's rule of that name, with bfloat16 as a float."""
    return DTYPES[_NAMES[flags(to)]].kind >= DTYPES[_NAMES[flags(source)]].kind


def weak_type(kind: type, partner: DType | None) -> DType:
    """The dtype of a Python number of the given kind beside an array. Beside no array it is as beside bools."""
    return _named(DTYPES["bool" if partner is None else _NAMES[flags(partner)]].weak[kind])
