"""From a Series or DataFrame to NumPy arrays, and back.

pandas keeps columns of one dtype together in blocks. Here a block is a matrix with the object's rows and some of its
columns, and a Series is a block of one column.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from .._operands import Array, DType
from ._mirror import NoElements, Unsupported

Labelled = Any  # a Series or a DataFrame

# With more blocks than this, and fewer rows than that, one copy costs less than a call for each block.
_MANY_BLOCKS, _FEW_ROWS = 4, 1 << 14


def numbers_of(obj: Labelled, numeric_only: bool, bools: bool = True) -> Labelled:
    if not numeric_only or obj.ndim == 1:
        return obj
    return obj.select_dtypes(["number", "bool"] if bools else "number", "timedelta")


def _checked(values: Any) -> Array:
    if not isinstance(values, np.ndarray) or (values.dtype.kind not in "biu" and values.dtype.char not in "fd"):
        raise Unsupported(f"the dtype {values.dtype}")
    return values


def blocks_of(obj: Labelled) -> list[tuple[Array, Array]]:
    """The positions of each block's columns, and a view of it. pandas has no public way to those views."""
    if obj.empty:
        raise NoElements
    if obj.ndim == 1:
        return [(np.zeros(1, np.intp), _checked(obj._values)[:, None])]
    blocks = [(block.mgr_locs.as_array, _checked(block.values).T) for block in obj._mgr.blocks]
    return _joined(blocks) if len(blocks) > _MANY_BLOCKS and len(obj) < _FEW_ROWS else blocks


def _joined(blocks: list[tuple[Array, Array]]) -> list[tuple[Array, Array]]:
    """One block for each dtype."""
    alike: dict[DType, list[tuple[Array, Array]]] = {}
    for block in blocks:
        alike.setdefault(block[1].dtype, []).append(block)
    return [
        (np.concatenate([positions for positions, _ in parts]), np.concatenate([x.T for _, x in parts]).T)
        for parts in alike.values()
    ]


def common_dtype(dtypes: list[DType]) -> DType:
    """As in pandas, bools and numbers have only `object` in common."""
    return np.dtype(object) if len({dtype.kind == "b" for dtype in dtypes}) > 1 else np.result_type(*dtypes)


def matrix_of(obj: Labelled, dtype: Any = None) -> Array:
    """All the columns. They are copied, to `dtype` or else their common one, only if they are not one block."""
    blocks = blocks_of(obj)
    if len(blocks) == 1 and (np.diff(blocks[0][0]) == 1).all():
        return blocks[0][1]
    dtype = dtype or common_dtype([x.dtype for _, x in blocks])
    if dtype == np.object_:
        raise Unsupported("rows that mix bools and numbers")
    matrix = np.empty(obj.shape, dtype, order="F")
    for positions, x in blocks:
        matrix[:, positions] = x
    return matrix


def labelled(obj: Labelled, z: Array, index: Any = None) -> Labelled:
    """A matrix, with the labels of `obj` or another index."""
    index = obj.index if index is None else index
    if obj.ndim == 1:
        return obj._constructor(z[:, 0], index=index, name=obj.name, copy=False)
    return obj._constructor(z, index=index, columns=obj.columns, copy=False)


def map_columns(obj: Labelled, function: Callable[[Array], Array], index: Any = None) -> Labelled:
    """The results of `function` for each block, as the same columns."""
    results = [(positions, function(x)) for positions, x in blocks_of(obj)]
    if obj.ndim == 1:
        return labelled(obj, results[0][1], index)
    blocks = [(z.T, positions) for positions, z in results]
    frame = create_dataframe_from_blocks(blocks, (obj.index if index is None else index).view(), obj.columns.view())
    return frame if type(obj) is pd.DataFrame else obj._constructor(frame)


def map_lines(obj: Labelled, axis: Any, function: Callable[[Array], Array]) -> Labelled:
    """Like `map_columns`, but for either axis. `function` always works along the first axis of what it is given."""
    along_rows = axis is not None and obj._get_axis_number(axis) == 1
    result = labelled(obj, function(matrix_of(obj).T).T) if along_rows else map_columns(obj, function)
    return result.__finalize__(obj)


def reduce_lines(obj: Labelled, axis: Any, function: Callable[[Array, Any], Array], dtype: Any = None) -> Any:
    """`function(x, axis)` of each column or row, or with None of everything. `dtype` is as for `matrix_of`."""
    axis = None if axis is None else obj._get_axis_number(axis)
    if obj.ndim == 1 or axis is None:
        value = np.asarray(function(matrix_of(obj, dtype), None))[()]
        return value.item() if pd.get_option("future.python_scalars") else value
    if axis == 1:
        z, index = function(matrix_of(obj, dtype), 1), obj.index
    else:
        results = [(positions, function(x, 0)) for positions, x in blocks_of(obj)]
        z, index = np.empty(obj.shape[1], common_dtype([part.dtype for _, part in results])), obj.columns
        for positions, part in results:
            z[positions] = part
    return obj._constructor_sliced(z, index=index, copy=False).__finalize__(obj)
