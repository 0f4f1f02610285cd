"""Medians, quantiles and percentiles."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._dispatch.plans import Call, Data, int64s, planned
from .._dispatch.reduce import Axis, axes_of, reduced_shape
from .._operands import Array, DType
from .._operands.arrays import as_array, check_out
from .._operands.dtypes import same_kind
from .._operands.foreign import view
from .._operands.numbers import promote
from .assign import copyto
from .order import choice
from .weighted_quantiles import weighted_quantiles

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

# In the order of their numbers in C.
_METHODS = (
    "linear",
    "lower",
    "higher",
    "midpoint",
    "nearest",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
)
_GIVE_ELEMENTS = {"lower", "higher", "nearest", "inverted_cdf", "closest_observation"}
_FLOAT64 = np.dtype(np.float64)


def _result_dtype(x: Array, q_dtype: DType | None, gives_elements: bool) -> DType:
    """NumPy's. A Python number as q has no dtype."""
    is_float = x.dtype.kind not in "biu"
    if gives_elements and (is_float or x.size):
        return x.dtype
    if q_dtype is None:
        return x.dtype if is_float else _FLOAT64
    return promote(x.dtype, q_dtype if q_dtype.kind not in "biu" else _FLOAT64)


@planned(settings=5)
def _planned(
    call: Call, method: str, skip_nan: bool, axis: Axis, keepdims: bool, q_dtype: Any, x: Any, q: Any, out: Any
) -> Any:
    """`q` is a float, or a contiguous array of float64."""
    number, x, q = choice("method", method, _METHODS), as_array(x), np.asarray(q)
    if x.dtype.kind == "c":
        raise TypeError(f"x has dtype {x.dtype}, and must be real")
    axes, gives_elements = axes_of(axis, x.ndim), method in _GIVE_ELEMENTS
    shape, dtype = q.shape + reduced_shape(x.shape, axes, keepdims), _result_dtype(x, q_dtype, gives_elements)
    z = np.empty(shape, dtype) if out is None else check_out(out, shape)
    if not same_kind(z.dtype, dtype) or z.dtype.kind == "c":
        copyto(z, np.asarray(_planned(*call.settings, x, q, None)).astype(z.dtype))  # NumPy allows any cast here
        return out
    return call.execute("exec_quantile", x, int64s(axes), len(axes), Data(q), q.size, number, int(skip_nan), z)


def _quantiles(
    x: Any, q: Any, whole: int, skip_nan: bool, axis: Axis, out: Any, method: str, keepdims: bool, weights: Any
) -> Any:
    """`whole` is the q of the greatest element: 1, or 100."""
    x, keepdims = view(x, "x"), bool(keepdims)
    if type(q) is float or type(q) is int:
        q_dtype, are_whole, valid = None, type(q) is int, 0 <= q <= whole
    else:
        q = view(q, "q")
        if q.dtype.kind not in "biuf":
            raise TypeError(f"q must be real numbers, not {q.dtype}")
        q_dtype, are_whole = q.dtype.newbyteorder("="), q.dtype.kind != "f"
        valid = not q.size or (q.min() >= 0 and q.max() <= whole)
    if not valid:
        raise ValueError(f"{'Quantiles' if whole == 1 else 'Percentiles'} must be in the range [0, {whole}]")
    if are_whole and whole == 1 and method == "linear":
        method = "lower"  # NumPy then keeps the dtype too
    q = q / whole if q_dtype is None else np.asarray(q / whole, _FLOAT64, order="C")

    if weights is not None:
        if method != "inverted_cdf":
            raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
        z = weighted_quantiles(as_array(x), np.asarray(q), view(weights, "weights"), axis, skip_nan, keepdims)
    elif q_dtype is not None and q.ndim > 1:
        if q.ndim > 2:
            raise ValueError("q must be a scalar or 1d")
        z = _planned(method, skip_nan, axis, keepdims, q_dtype, x, q.reshape(-1), None)
        z = z.reshape(q.shape + z.shape[1:])
    else:
        return _planned(method, skip_nan, axis, keepdims, q_dtype, x, q, out)
    if out is None:
        return z[()]
    copyto(check_out(out, z.shape), z.astype(out.dtype))
    return out


def median(
    x: Any, axis: Axis = None, out: Array | None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    """Return the median along some axes, or of all elements. One NaN makes it NaN.

    The mean of the middle two is correctly rounded, and cannot overflow. Integers give float64.
    `x` is never changed, whatever `overwrite_input` says.
    """
    return _quantiles(x, 0.5, 1, False, axis, out, "linear", keepdims, None)


def nanmedian(
    x: Any, axis: Axis = None, out: Array | None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    """Like `median`, but NaN is left out."""
    return _quantiles(x, 0.5, 1, True, axis, out, "linear", keepdims, None)


def quantile(
    x: Any,
    q: Any,
    axis: Axis = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Any:
    """Return the quantiles `q`, each from 0 to 1, along some axes or of all elements. One NaN makes them NaN.

    The dimensions of `q` come first in the result. `method` is any of NumPy's thirteen, and `weights` goes with
    "inverted_cdf". Several quantiles in one call cost much less than a call for each.
    `x` is never changed, whatever `overwrite_input` says.
    """
    return _quantiles(x, q, 1, False, axis, out, method, keepdims, weights)


def nanquantile(
    x: Any,
    q: Any,
    axis: Axis = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Any:
    """Like `quantile`, but NaN is left out."""
    return _quantiles(x, q, 1, True, axis, out, method, keepdims, weights)


def percentile(
    x: Any,
    q: Any,
    axis: Axis = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Any:
    """Like `quantile`, with `q` from 0 to 100."""
    return _quantiles(x, q, 100, False, axis, out, method, keepdims, weights)


def nanpercentile(
    x: Any,
    q: Any,
    axis: Axis = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Any:
    """Like `nanquantile`, with `q` from 0 to 100."""
    return _quantiles(x, q, 100, True, axis, out, method, keepdims, weights)
