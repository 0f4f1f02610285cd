"""What convolution and pooling share: their arguments, their result and the call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._binding import library
from .._dispatch.plans import Call
from .._operands import Array, DType
from .._operands.arrays import as_array, check_out, operand, stand_in
from .._operands.numbers import integer
from .sparse_images import SparseImages, SparseOperand

Pair: TypeAlias = "int | Sequence[int]"
Shape: TypeAlias = "tuple[int, ...]"
Images: TypeAlias = "Array | SparseImages"

_LIMIT = 1 << 62  # the library has lower ones; this only lets the numbers reach it


def as_pair(name: str, value: Any) -> Shape:
    if type(value) is int and -_LIMIT < value < _LIMIT:
        return value, value
    if not np.iterable(value):
        return (integer(name, value),) * 2
    pair = tuple(integer(name, item) for item in value)
    if len(pair) not in (1, 2):
        raise ValueError(f"{name} is {value!r}, but must be one number, or one for rows and one for columns")
    return pair[0], pair[-1]


def images_shape(name: str, shape: Sequence[int]) -> Shape:
    shape = tuple(shape)
    if len(shape) not in (3, 4) or min(shape) < 0:
        raise ValueError(f"{name} has shape {shape}, but needs the axes (N, C, H, W) or (C, H, W)")
    return shape


def weights_shape(shape: Sequence[int]) -> Shape:
    shape = tuple(shape)
    if len(shape) != 4 or min(shape) < 0:
        raise ValueError(f"w has shape {shape}, but needs the 4 axes (O, C/groups, KH, KW)")
    return shape


def as_images(name: str, x: Any, sparse: bool = False) -> Any:
    if isinstance(x, SparseImages):
        if not sparse:
            raise TypeError(f"{name} cannot be sparse here")
        return x
    if hasattr(x, "tocsr"):
        raise TypeError(f"{name} is a sparse matrix: convolutions take it as nd.SparseImages({name}, (c, h, w))")
    array = as_array(x, name)
    if array.ndim != 4:
        if name == "w":
            weights_shape(array.shape)
        images_shape(name, array.shape)
    return array


def float_type(function: str, *operands: Images | None) -> DType:
    dtypes = [a.dtype for a in operands if a is not None]
    dtype = dtypes[0] if dtypes.count(dtypes[0]) == len(dtypes) and dtypes[0].isnative else np.result_type(*dtypes)
    if dtype.char not in "fd":
        raise TypeError(f"{function} computes in float32 or float64, not {dtype}: convert an operand with astype")
    return dtype


def positions(room: int, stride: int) -> int:
    """How often a kernel fits. For bad arguments it is 0, and the library then says what is wrong."""
    return max(room // stride + 1, 0) if stride > 0 and room < 1 << 58 else 0


def empty_images(shape: Shape, dtype: Any, like: Images | None) -> Array:
    """A new array, channels-last if `like` is."""
    if isinstance(like, np.ndarray) and like.shape[-3] > 1 and not like.flags.c_contiguous:
        pixel = like.strides[-1 if like.shape[-1] > 1 else -2]
        if 0 < abs(like.strides[-3]) < abs(pixel):
            return np.empty((*shape[:-3], *shape[-2:], shape[-3]), dtype).swapaxes(-1, -2).swapaxes(-2, -3)
    return np.empty(shape, dtype)


def run(
    name: str,
    inputs: Sequence[Images | None],
    params: bytes,
    shape: Shape,
    dtype: DType,
    out: Array | None,
    like: Images | None = None,
    more: Sequence[Any] = (),
    call: Call | None = None,
) -> Array:
    """Call an executor with inputs of the result's dtype, the result, `more` and the parameters.

    With `call`, a plan is kept if the inputs need no conversion.
    """
    if out is None:
        out = target = result = empty_images(shape, dtype, like)
    else:
        # An empty shape may stand for bad parameters, which the library reports better.
        target = check_out(out, shape if all(shape) else None, dtype)
        result = stand_in(target)
    if call and all(a is None or (type(a) is np.ndarray and a.dtype == dtype) for a in inputs):
        call.execute(name, *(word for a in inputs for word in ((0, 0) if a is None else (a,))), result, params)
    else:
        _run_converted(name, inputs, dtype, *operand(result), *more, params)
    if result is not target:
        target[...] = result
    return out


def _run_converted(name: str, inputs: Sequence[Images | None], dtype: DType, *rest: Any) -> None:
    arguments: list[Any] = []
    alive: list[Any] = []
    for a in inputs:
        if a is None:
            arguments += None, None
        elif isinstance(a, SparseImages):
            alive.append(SparseOperand(a, dtype))
            arguments.append(alive[-1].argument)
        else:
            alive.append(a if a.dtype == dtype else a.astype(dtype))
            arguments += operand(alive[-1])
    library.call(name, *arguments, *rest)


def exact_out(out: Array | None, shape: Shape) -> Array | None:
    """Check an `out` against a shape that the caller gave, and that the library sees only through `out`."""
    if out is not None:
        check_out(out, shape)
    return out
