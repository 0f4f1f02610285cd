"""The array inside a variable: whether ndops can take it, and which functions run on it."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

import ndops as nd

from .._operands import DType
from .._refusals import unsupported


def is_lazy(data: Any) -> bool:
    dask = sys.modules.get("dask.array")
    return dask is not None and isinstance(data, dask.Array)


def ops_for(data: Any, method: str, kinds: str = "biuf") -> Any:
    """`ndops`, or its namesakes for Dask. Any other array, or a dtype of another kind, is refused."""
    chunk = data._meta if is_lazy(data) else data
    if not isinstance(chunk, np.ndarray | np.generic) or isinstance(chunk, np.ma.MaskedArray):
        raise unsupported(f"data of type {type(chunk).__name__}", method)
    if data.dtype.kind not in kinds or data.dtype.char in "gG":
        raise unsupported(f"the dtype {data.dtype}", method)
    if chunk is data:
        return nd
    from . import _lazy

    return _lazy


def skips(data: Any, skipna: bool | None) -> bool:
    """Whether NaN is to be left out. As in xarray, that is the default for the dtypes that have it."""
    return data.dtype.kind in "fc" if skipna is None else bool(skipna)


def with_nan(dtype: DType) -> DType:
    """The dtype that xarray gives numbers so that some can be missing."""
    return dtype if dtype.kind in "fc" else np.dtype(np.float32 if dtype.itemsize <= 2 else np.float64)


def only_where(keep: Any, data: Any) -> Any:
    """The data, with NaN wherever `keep` is false."""
    data = data.astype(with_nan(data.dtype), copy=False)
    return (np.where if is_lazy(data) or is_lazy(keep) else nd.where)(keep, data, data.dtype.type(np.nan))


def along(variable: xr.Variable, dims: Sequence[Hashable]) -> Any:
    """A view of the data with just these dimensions, in this order. Those that it lacks have length 1."""
    own = [dim for dim in dims if dim in variable.dims]
    data = variable.data
    if is_lazy(data):
        from ._lazy import without_empty_chunks

        data = without_empty_chunks(data)
    if tuple(own) != variable.dims:
        data = data.transpose(variable.get_axis_num(own))
    return data if len(own) == len(dims) else data[tuple(slice(None) if dim in own else None for dim in dims)]
