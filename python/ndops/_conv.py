"""Convolution and pooling of NCHW images, with their gradients."""

from __future__ import annotations

import operator
import struct
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from . import _library
from ._numbers import integer
from ._operands import Array, DType, as_array, check_out, operand, stand_in
from ._sparse_images import SparseImages, SparseOperand

__all__ = [
    "SparseImages",
    "avg_pool2d",
    "avg_pool2d_backward",
    "col2im",
    "conv2d",
    "conv2d_backward_data",
    "conv2d_backward_filter",
    "im2col",
    "max_pool2d",
    "max_pool2d_backward",
]

Pair: TypeAlias = "int | Sequence[int]"
Padding: TypeAlias = "Pair | Literal['same', 'valid']"
Shape: TypeAlias = "tuple[int, ...]"
Images: TypeAlias = "Array | SparseImages"

_CONV_PARAMS = struct.Struct("I9q")  # ndops_conv_params
_POOL_PARAMS = struct.Struct("I9q2i")  # ndops_pool_params
_LIMIT = 1 << 62  # the library has lower ones; this only lets the numbers reach it
_NCHW, _OIHW = "(N, C, H, W)", "(O, C/groups, KH, KW)"


def _pair(name: str, value: Any) -> Shape:
    if type(value) is int and -_LIMIT < value < _LIMIT:
        return value, value
    if not np.iterable(value):
        return (integer(name, value),) * 2
    pair = tuple(integer(name, item) for item in value)
    if len(pair) not in (1, 2):
        raise ValueError(f"{name} is {value!r}, but must be one number, or one for rows and one for columns")
    return pair[0], pair[-1]


def _four(name: str, shape: Sequence[int], axes: str = _NCHW) -> Shape:
    shape = tuple(shape)
    if len(shape) != 4 or min(shape) < 0:
        raise ValueError(f"{name} has shape {shape}, but needs the 4 axes {axes}")
    return shape


def _images(name: str, x: Any, sparse: bool = False) -> Any:
    if isinstance(x, SparseImages):
        if not sparse:
            raise TypeError(f"{name} cannot be sparse here")
        return x
    if hasattr(x, "tocsr"):
        raise TypeError(f"{name} is a sparse matrix: convolutions take it as nd.SparseImages({name}, (c, h, w))")
    array = as_array(x, name)
    if array.ndim != 4:
        _four(name, array.shape, _OIHW if name == "w" else _NCHW)
    return array


def _float_type(function: str, *operands: Images | None) -> DType:
    dtypes = [a.dtype for a in operands if a is not None]
    dtype = dtypes[0] if dtypes.count(dtypes[0]) == len(dtypes) and dtypes[0].isnative else np.result_type(*dtypes)
    if dtype.char not in "fd":
        raise TypeError(f"{function} computes in float32 or float64, not {dtype}: convert an operand with astype")
    return dtype


def _positions(room: int, stride: int) -> int:
    """How often a kernel fits. For bad arguments it is 0, and the library then says what is wrong."""
    return max(room // stride + 1, 0) if stride > 0 and room < 1 << 58 else 0


def _slide(
    image: Shape, kernel: Shape, stride: Pair, padding: Padding, dilation: Pair, groups: int = 1
) -> tuple[bytes, Shape]:
    """The packed parameters of a convolution, and the height and width of its result."""
    stride, dilation = _pair("stride", stride), _pair("dilation", dilation)
    reach = dilation[0] * (kernel[0] - 1), dilation[1] * (kernel[1] - 1)
    extra = 0, 0
    if not isinstance(padding, str):
        padding = _pair("padding", padding)
    elif padding == "valid":
        padding = 0, 0
    elif padding != "same":
        raise ValueError(f"padding is {padding!r}, but must be 'same', 'valid' or a number of pixels")
    elif stride != (1, 1):
        raise ValueError(f"padding='same' needs a stride of 1, not {stride}")
    else:
        padding, extra = _pair("padding", (reach[0] // 2, reach[1] // 2)), (reach[0] % 2, reach[1] % 2)
    height = _positions(image[0] + 2 * padding[0] + extra[0] - reach[0] - 1, stride[0])
    width = _positions(image[1] + 2 * padding[1] + extra[1] - reach[1] - 1, stride[1])
    params = _CONV_PARAMS.pack(_CONV_PARAMS.size, *stride, *dilation, *padding, *extra, integer("groups", groups))
    return params, ((height, width) if min(padding + dilation) >= 0 else (0, 0))


def _pool(
    shape: Shape,
    kernel_size: Pair,
    stride: Pair | None,
    padding: Pair,
    dilation: Pair,
    ceil_mode: bool,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> tuple[bytes, Shape]:
    """The packed parameters of a pooling, and the shape of its result."""
    kernel, padding, dilation = (
        _pair("kernel_size", kernel_size),
        _pair("padding", padding),
        _pair("dilation", dilation),
    )
    stride = kernel if stride is None else _pair("stride", stride)
    if divisor_override == 0:
        raise ValueError("divisor_override must not be 0")
    result = shape[:2]
    for length, k, s, p, d in zip(shape[2:], kernel, stride, padding, dilation, strict=True):
        count = _positions(length + 2 * p - d * (k - 1) - 1 + (s - 1 if ceil_mode else 0), s)
        hanging = ceil_mode and count > 0 and (count - 1) * s >= length + p
        result += (count - hanging if 0 <= p <= k // 2 and d > 0 else 0,)
    options = integer("divisor_override", divisor_override or 0), bool(ceil_mode), not count_include_pad
    return _POOL_PARAMS.pack(_POOL_PARAMS.size, *kernel, *stride, *padding, *dilation, *options), result


def _empty(shape: Shape, dtype: Any, like: Images | None) -> Array:
    """A new array, channels-last if `like` is."""
    if isinstance(like, np.ndarray) and like.shape[1] > 1 and not like.flags.c_contiguous:
        pixel = like.strides[3 if like.shape[3] > 1 else 2]
        if 0 < abs(like.strides[1]) < abs(pixel):
            return np.empty((shape[0], shape[2], shape[3], shape[1]), dtype).transpose(0, 3, 1, 2)
    return np.empty(shape, dtype)


def _run(
    name: str,
    inputs: Sequence[Images | None],
    params: bytes,
    shape: Shape,
    dtype: DType,
    out: Array | None,
    like: Images | None = None,
    more: Sequence[Any] = (),
) -> Array:
    """Call an executor with inputs of the result's dtype, the result, `more` and the parameters."""
    if out is None:
        out = target = result = _empty(shape, dtype, like)
    else:
        # An empty shape may stand for bad parameters, which the library reports better.
        target = check_out(out, shape if all(shape) else None, dtype)
        result = stand_in(target)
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
    _library.call(name, *arguments, *operand(result), *more, params)
    if result is not target:
        target[...] = result
    return out


def conv2d(
    x: Any,
    w: Any,
    bias: Any = None,
    *,
    stride: Pair = 1,
    padding: Padding = 0,
    dilation: Pair = 1,
    groups: int = 1,
    out: Array | None = None,
) -> Array:
    """Convolve images `x` (N, C, H, W) with weights `w` (O, C/groups, KH, KW), and add `bias` (O,).

    As in PyTorch, the kernel is not flipped, and `stride`, `padding` and `dilation` are one number or a
    pair for rows and columns. `x` may be `SparseImages`. The result is channels-last if `x` is.
    """
    x, w = _images("x", x, sparse=True), _images("w", w)
    bias = None if bias is None else as_array(bias, "bias")
    params, size = _slide(x.shape[2:], w.shape[2:], stride, padding, dilation, groups)
    name = "exec_conv2d_sparse" if isinstance(x, SparseImages) else "exec_conv2d"
    return _run(name, (x, w, bias), params, (x.shape[0], w.shape[0], *size), _float_type("conv2d", x, w, bias), out, x)


def conv2d_backward_data(
    dy: Any,
    w: Any,
    x_shape: Sequence[int],
    *,
    stride: Pair = 1,
    padding: Padding = 0,
    dilation: Pair = 1,
    groups: int = 1,
    out: Array | None = None,
) -> Array:
    """The gradient of `conv2d` with respect to `x`, given `dy`, which may be `SparseImages`."""
    dy, w, shape = _images("dy", dy, sparse=True), _images("w", w), _four("x", x_shape)
    params, _ = _slide(shape[2:], w.shape[2:], stride, padding, dilation, groups)
    name = "exec_conv2d_backward_data" + "_sparse" * isinstance(dy, SparseImages)
    return _run(name, (dy, w), params, shape, _float_type("conv2d_backward_data", dy, w), _exact(out, shape), dy)


def conv2d_backward_filter(
    x: Any,
    dy: Any,
    w_shape: Sequence[int],
    *,
    stride: Pair = 1,
    padding: Padding = 0,
    dilation: Pair = 1,
    groups: int = 1,
    out: Array | None = None,
) -> Array:
    """The gradient of `conv2d` with respect to `w`. One of `x` and `dy` may be `SparseImages`.

    The gradient of the bias is `nd.sum(dy, axis=(0, 2, 3))`.
    """
    x, dy, shape = _images("x", x, sparse=True), _images("dy", dy, sparse=True), _four("w", w_shape, _OIHW)
    sparse_x, sparse_dy = isinstance(x, SparseImages), isinstance(dy, SparseImages)
    if sparse_x and sparse_dy:
        raise TypeError("x and dy are both sparse: pass one of them as a dense array")
    params, _ = _slide(x.shape[2:], shape[2:], stride, padding, dilation, groups)
    name = "exec_conv2d_backward_filter" + "_sparse_x" * sparse_x + "_sparse_dy" * sparse_dy
    return _run(name, (x, dy), params, shape, _float_type("conv2d_backward_filter", x, dy), _exact(out, shape))


def _exact(out: Array | None, shape: Shape) -> Array | None:
    """Check an `out` against a shape that the caller gave, and that the library sees only through `out`."""
    if out is not None:
        check_out(out, shape)
    return out


def im2col(
    x: Any, kernel_size: Pair, *, stride: Pair = 1, padding: Padding = 0, dilation: Pair = 1, out: Array | None = None
) -> Array:
    """The pixels that a kernel reads of `x`, as (N, C, KH, KW, OH, OW), with zeros for the padding."""
    x, kernel = _images("x", x), _pair("kernel_size", kernel_size)
    if min(kernel) < 1:
        raise ValueError(f"kernel_size is {kernel}, but must be at least 1")
    params, size = _slide(x.shape[2:], kernel, stride, padding, dilation)
    return _run("exec_im2col", (x,), params, (*x.shape[:2], *kernel, *size), x.dtype, out)


def col2im(
    patches: Any,
    x_shape: Sequence[int],
    *,
    stride: Pair = 1,
    padding: Padding = 0,
    dilation: Pair = 1,
    out: Array | None = None,
) -> Array:
    """The adjoint of `im2col`: each pixel is the sum of the elements of `patches` that stand for it."""
    patches, shape = as_array(patches, "patches"), _four("x", x_shape)
    if patches.ndim != 6:
        raise ValueError(f"patches has shape {patches.shape}, but needs the 6 axes (N, C, KH, KW, OH, OW)")
    params, _ = _slide(shape[2:], patches.shape[2:4], stride, padding, dilation)
    return _run("exec_col2im", (patches,), params, shape, _float_type("col2im", patches), _exact(out, shape))


@overload
def max_pool2d(
    x: Any,
    kernel_size: Pair,
    stride: Pair | None = ...,
    padding: Pair = ...,
    dilation: Pair = ...,
    ceil_mode: bool = ...,
    return_indices: Literal[False] = ...,
    *,
    out: Array | None = ...,
) -> Array: ...
@overload
def max_pool2d(
    x: Any,
    kernel_size: Pair,
    stride: Pair | None = ...,
    padding: Pair = ...,
    dilation: Pair = ...,
    ceil_mode: bool = ...,
    *,
    return_indices: Literal[True],
    out: Array | None = ...,
) -> tuple[Array, Array]: ...
def max_pool2d(
    x: Any,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    dilation: Pair = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    out: Array | None = None,
) -> Array | tuple[Array, Array]:
    """The largest element of each window, NaN included. `stride` defaults to `kernel_size`.

    With `return_indices`, also row·W + column of each of those elements.
    """
    x = _images("x", x)
    params, shape = _pool(x.shape, kernel_size, stride, padding, dilation, ceil_mode)
    dtype = _float_type("max_pool2d", x)
    if not return_indices:
        return _run("exec_max_pool2d", (x,), params, shape, dtype, out, x, (None, None))
    indices = _empty(shape, np.int64, x)
    return _run("exec_max_pool2d", (x,), params, shape, dtype, out, x, operand(indices)), indices


def max_pool2d_backward(
    x: Any,
    dy: Any,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    dilation: Pair = 1,
    ceil_mode: bool = False,
    *,
    out: Array | None = None,
) -> Array:
    """The gradient of `max_pool2d` with respect to `x`. Of equal elements, the first receives it."""
    x, dy = _images("x", x), _images("dy", dy)
    params, _ = _pool(x.shape, kernel_size, stride, padding, dilation, ceil_mode)
    return _run("exec_max_pool2d_backward", (x, dy), params, x.shape, _float_type("max_pool2d_backward", x, dy), out, x)


def avg_pool2d(
    x: Any,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The average of each window. `stride` defaults to `kernel_size`."""
    x = _images("x", x)
    params, shape = _pool(x.shape, kernel_size, stride, padding, 1, ceil_mode, count_include_pad, divisor_override)
    return _run("exec_avg_pool2d", (x,), params, shape, _float_type("avg_pool2d", x), out, x)


def avg_pool2d_backward(
    dy: Any,
    x_shape: Sequence[int],
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The gradient of `avg_pool2d` with respect to `x`."""
    dy, shape = _images("dy", dy), _four("x", x_shape)
    params, _ = _pool(shape, kernel_size, stride, padding, 1, ceil_mode, count_include_pad, divisor_override)
    dtype = _float_type("avg_pool2d_backward", dy)
    return _run("exec_avg_pool2d_backward", (dy,), params, shape, dtype, _exact(out, shape), dy)
