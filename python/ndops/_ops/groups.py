"""Reductions of the elements that share a label."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._binding import library
from .._binding.generated_ops import OPS
from .._dispatch.plans import Call, planned
from .._operands import Array
from .._operands.arrays import as_array, operand
from .._operands.numbers import NUMBER_BYTES, integer, number, result_type
from .generated import max as greatest
from .statistics import minmax
from .summary import scaled_summary
from .take import as_indices

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["bincount", "group_reduce"]

_CHOICES = "first", "last", "nanfirst", "nanlast", "median", "nanmedian"  # in the order of ndops_group.h
_WITH_CONDITION = {"count_where", "first_index", "last_index"}
_REDUCTIONS = {
    name: op.number
    for name, op in OPS.items()
    if op.family in ("reduce", "index reduce", "summary stats") and name not in _WITH_CONDITION
} | {"count": OPS["nancount"].number}
_WITH_DDOF = {"var", "std", "nanvar", "nanstd"}
_RESULTS = {"minmax": 2, "summary": 7, "nansummary": 7}


def group_reduce(
    x: ArrayLike,
    labels: ArrayLike,
    how: str,
    axis: int = 0,
    *,
    groups: int | None = None,
    ddof: float = 0,
    p: float | None = None,
    dtype: DTypeLike | None = None,
) -> Any:
    """Reduce the elements along `axis` that share a label. The result has the groups along that axis.

    `labels` holds an integer for each position along the axis. A negative one leaves its element out. There are
    `groups` groups, by default one more than the greatest label.

    `how` names a reduction such as "sum", "nanstd" or "argmax", or is "count" (of the elements that are not NaN),
    "first", "last" or "median", or one of those three with "nan" before it. `ddof` is for the variances, and `p` for
    "norm_p". "minmax" gives two arrays, and "summary" an `nd.Summary`, which merges with that of other elements.
    `dtype` is that of the result, for a reduction that takes one.

    Where a group has no element to pick, as for a maximum, the result is NaN, or 0 in a dtype that has no NaN.
    A position counts along the whole axis, and is then −1.
    """
    name = str(how).strip().lower()
    if name not in _REDUCTIONS and name not in _CHOICES:
        raise ValueError(f"how must be one of {', '.join([*_REDUCTIONS, *_CHOICES])}, not {how!r}")
    if name not in _WITH_DDOF and ddof != 0:
        raise TypeError(f"{name} takes no ddof")
    if (name == "norm_p") != (p is not None):
        raise TypeError("norm_p needs p" if p is None else f"{name} takes no p")
    if dtype is not None and (name in _CHOICES or name in _RESULTS):
        raise TypeError(f"{name} takes no dtype")
    z_type = None if dtype is None else np.dtype(dtype).newbyteorder("=")
    params = number(ddof, "ddof") if name in _WITH_DDOF else b"" if p is None else number(p, "p")
    values, keys = as_array(x), as_indices(labels, "labels")
    axis = normalize_axis_index(integer("axis", axis), values.ndim)
    if groups is None:
        groups = max(int(greatest(keys)) + 1, 0) if keys.size else 0
    if (groups := integer("groups", groups)) < 0:
        raise ValueError(f"groups must not be negative, but is {groups}")

    def reduced(data: Array) -> Any:
        return _reduce(name.encode().ljust(24), params, axis, groups, z_type, data, keys, None)

    if name == "minmax":
        return tuple(np.moveaxis(reduced(values), -1, 0))
    if name.endswith("summary"):
        return scaled_summary(reduced, values, lambda exponent: exponent.take(keys.astype(np.intp), axis, mode="clip"))
    return reduced(values)


@planned(settings=5)
def _reduce(
    call: Call, how: bytes, params: bytes, axis: int, groups: int, dtype: Any, x: Array, labels: Array, _: None
) -> Any:
    name, shape = how.decode().strip(), (*x.shape[:axis], groups, *x.shape[axis + 1 :])
    if name in _CHOICES:
        z = np.empty_like(x, np.float64 if "median" in name and x.dtype.kind in "biu" else x.dtype, shape=shape)
        return call.execute("exec_group_choose", _CHOICES.index(name), x, labels, axis, z)
    op = _REDUCTIONS[name]
    if dtype is None:
        dtype = np.float64 if name.endswith("summary") else result_type(op, [x.dtype], params)
    z = np.empty((*shape, _RESULTS[name]), dtype) if name in _RESULTS else np.empty_like(x, dtype, shape=shape)
    return call.execute("exec_group_reduce", op, x, labels, axis, z, params, len(params) // NUMBER_BYTES)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each whole number occurs in x or, with `weights`, the sum of its weights in float64."""
    labels, length = as_indices(x, "x"), integer("minlength", minlength)
    if labels.ndim != 1:
        raise ValueError(f"x must have 1 dimension, not shape {labels.shape}")
    if length < 0:
        raise ValueError("'minlength' must not be negative")
    if labels.size:
        least, most = minmax(labels)
        if least < 0:
            raise ValueError(f"x must have no negative elements, but has {least}")
        length = max(length, int(most) + 1)
    terms = None if weights is None else as_array(weights, "weights")
    if terms is not None and terms.shape != labels.shape:
        raise ValueError(f"weights has shape {terms.shape}, but x has shape {labels.shape}")
    z = np.empty(length, np.int64 if terms is None else np.float64)
    absent = ctypes.c_void_p(), ctypes.c_void_p()
    library.call("exec_bincount", *operand(labels), *(absent if terms is None else operand(terms)), *operand(z))
    return z
