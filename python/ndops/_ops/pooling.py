"""Max and average pooling of NCHW images, with their gradients."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np

from .._operands import Array
from .._operands.arrays import operand
from .._operands.numbers import integer
from .images import Pair, Shape, as_images, as_pair, empty_images, exact_out, float_type, images_shape, positions, run

__all__ = ["avg_pool2d", "avg_pool2d_backward", "max_pool2d", "max_pool2d_backward"]

_POOL_PARAMS = struct.Struct("I9q2i")  # ndops_pool_params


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
        as_pair("kernel_size", kernel_size),
        as_pair("padding", padding),
        as_pair("dilation", dilation),
    )
    unset = stride is None or (isinstance(stride, tuple | list) and not stride)
    stride = kernel if unset else as_pair("stride", stride)
    if divisor_override == 0:
        raise ValueError("divisor_override must not be 0")
    result = shape[:-2]
    for length, k, s, p, d in zip(shape[-2:], kernel, stride, padding, dilation, strict=True):
        count = positions(length + 2 * p - d * (k - 1) - 1 + (s - 1 if ceil_mode else 0), s)
        hanging = ceil_mode and count > 0 and (count - 1) * s >= length + p
        result += (count - hanging if 0 <= p <= k // 2 and d > 0 else 0,)
    options = integer("divisor_override", divisor_override or 0), bool(ceil_mode), not count_include_pad
    return _POOL_PARAMS.pack(_POOL_PARAMS.size, *kernel, *stride, *padding, *dilation, *options), result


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
    x = as_images("x", x)
    params, shape = _pool(x.shape, kernel_size, stride, padding, dilation, ceil_mode)
    dtype = float_type("max_pool2d", x)
    if not return_indices:
        return run("exec_max_pool2d", (x,), params, shape, dtype, out, x, (None, None))
    indices = empty_images(shape, np.int64, x)
    return run("exec_max_pool2d", (x,), params, shape, dtype, out, x, operand(indices)), indices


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
    x, dy = as_images("x", x), as_images("dy", dy)
    params, _ = _pool(x.shape, kernel_size, stride, padding, dilation, ceil_mode)
    return run("exec_max_pool2d_backward", (x, dy), params, x.shape, float_type("max_pool2d_backward", x, dy), out, x)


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
    x = as_images("x", x)
    params, shape = _pool(x.shape, kernel_size, stride, padding, 1, ceil_mode, count_include_pad, divisor_override)
    return run("exec_avg_pool2d", (x,), params, shape, float_type("avg_pool2d", x), out, x)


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
    dy, shape = as_images("dy", dy), images_shape("x", x_shape)
    params, _ = _pool(shape, kernel_size, stride, padding, 1, ceil_mode, count_include_pad, divisor_override)
    dtype = float_type("avg_pool2d_backward", dy)
    return run("exec_avg_pool2d_backward", (dy,), params, shape, dtype, exact_out(out, shape), dy)
