"""The functions that the accessor runs on Dask arrays, under the names that they have in `ndops`."""

# mypy: allow-untyped-calls

from __future__ import annotations

from functools import partial
from typing import Any

import dask.array as da
import numpy as np

import ndops as nd

from ..dask import *  # noqa: F403
from ..dask._graph import without_empty_chunks as without_empty_chunks
from ..dask._groups import group_combine as group_combine
from ..dask._groups import group_quantile as group_quantile
from ..dask._reductions import by_results, widest
from ..dask._weighted import weighted_sums as weighted_sums


def _running(name: str, x: Any, axis: int, dtype: Any = None) -> Any:
    """Dask's own scan, in float64 as ours is."""
    dtype = getattr(nd, name)(np.zeros(1, x.dtype), dtype=dtype).dtype
    return getattr(da, name)(without_empty_chunks(x), axis, widest(dtype)).astype(dtype)


def _position(name: str, x: Any, axis: int | None) -> Any:
    return getattr(da, name)(without_empty_chunks(x), axis)


def __getattr__(name: str) -> Any:
    if name.endswith(("cumsum", "cumprod")):
        return partial(_running, name)
    if name.endswith(("argmin", "argmax")):
        return partial(_position, name)
    if name.endswith(("min", "max", "prod", "count", "any", "all")):
        return partial(by_results, name)
    raise AttributeError(name)
