"""Convolution of NCHW images, with its gradients."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from .._dispatch.plans import Call, planned
from .._operands import Array
from .._operands.arrays import as_array
from .._operands.numbers import integer
from .images import Pair, Shape, as_images, as_pair, exact_out, float_type, images_shape, positions, run, weights_shape
from .sparse_images import SparseImages

__all__ = ["SparseImages", "col2im", "conv2d", "conv2d_backward_data", "conv2d_backward_filter", "im2col"]

Padding: TypeAlias = "Pair | Literal['same', 'valid']"

_CONV_PARAMS = struct.Struct("I9q")  # ndops_conv_params


def _slide(
    image: Shape, kernel: Shape, stride: Pair, padding: Padding, dilation: Pair, groups: int = 1
) -> tuple[bytes, Shape]:
    """The packed parameters of a convolution, and the height and width of its result."""
    stride, dilation = as_pair("stride", stride), as_pair("dilation", dilation)
    reach = dilation[0] * (kernel[0] - 1), dilation[1] * (kernel[1] - 1)
    extra = 0, 0
    if not isinstance(padding, str):
        padding = as_pair("padding", padding)
    elif (named := padding.strip().lower()) == "valid":
        padding = 0, 0
    elif named != "same":
        raise ValueError(f"padding is {padding!r}, but must be 'same', 'valid' or a number of pixels")
    elif stride != (1, 1):
        raise ValueError(f"padding='same' needs a stride of 1, not {stride}")
    else:
        padding, extra = as_pair("padding", (reach[0] // 2, reach[1] // 2)), (reach[0] % 2, reach[1] % 2)
    height = positions(image[0] + 2 * padding[0] + extra[0] - reach[0] - 1, stride[0])
    width = positions(image[1] + 2 * padding[1] + extra[1] - reach[1] - 1, stride[1])
    params = _CONV_PARAMS.pack(_CONV_PARAMS.size, *stride, *dilation, *padding, *extra, integer("groups", groups))
    return params, ((height, width) if min(padding + dilation) >= 0 and max(padding) < 1 << 31 else (0, 0))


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
    pair for rows and columns. `x` may be `SparseImages`. The result is channels-last if `x` is,
    and has no batch axis if `x` is one image (C, H, W).
    """
    return _conv2d(stride, padding, dilation, groups, x, w, *(() if bias is None else (bias,)), out)


@planned(settings=4)
def _conv2d(call: Call, stride: Pair, padding: Padding, dilation: Pair, groups: int, x: Any, w: Any, *rest: Any) -> Any:
    x, w, out = as_images("x", x, sparse=True), as_images("w", w), rest[-1]
    bias = as_array(rest[0], "bias") if len(rest) > 1 else None
    params, size = _slide(x.shape[-2:], w.shape[2:], stride, padding, dilation, groups)
    shape = (*x.shape[:-3], w.shape[0], *size)
    name = "exec_conv2d_sparse" if isinstance(x, SparseImages) else "exec_conv2d"
    return run(name, (x, w, bias), params, shape, float_type("conv2d", x, w, bias), out, x, call=call)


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
    dy, w, shape = as_images("dy", dy, sparse=True), as_images("w", w), images_shape("x", x_shape)
    params, _ = _slide(shape[-2:], w.shape[2:], stride, padding, dilation, groups)
    name = "exec_conv2d_backward_data" + "_sparse" * isinstance(dy, SparseImages)
    return run(name, (dy, w), params, shape, float_type("conv2d_backward_data", dy, w), exact_out(out, shape), dy)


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
    x, dy, shape = as_images("x", x, sparse=True), as_images("dy", dy, sparse=True), weights_shape(w_shape)
    sparse_x, sparse_dy = isinstance(x, SparseImages), isinstance(dy, SparseImages)
    if sparse_x and sparse_dy:
        raise TypeError("x and dy are both sparse: pass one of them as a dense array")
    params, _ = _slide(x.shape[-2:], shape[2:], stride, padding, dilation, groups)
    name = "exec_conv2d_backward_filter" + "_sparse_x" * sparse_x + "_sparse_dy" * sparse_dy
    return run(name, (x, dy), params, shape, float_type("conv2d_backward_filter", x, dy), exact_out(out, shape))


def im2col(
    x: Any, kernel_size: Pair, *, stride: Pair = 1, padding: Padding = 0, dilation: Pair = 1, out: Array | None = None
) -> Array:
    """The pixels that a kernel reads of `x`, as (N, C, KH, KW, OH, OW), with zeros for the padding."""
    x, kernel = as_images("x", x), as_pair("kernel_size", kernel_size)
    if min(kernel) < 1:
        raise ValueError(f"kernel_size is {kernel}, but must be at least 1")
    params, size = _slide(x.shape[-2:], kernel, stride, padding, dilation)
    return run("exec_im2col", (x,), params, (*x.shape[:-2], *kernel, *size), x.dtype, out)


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
    patches, shape = as_array(patches, "patches"), images_shape("x", x_shape)
    if patches.ndim not in (5, 6):
        raise ValueError(f"patches has shape {patches.shape}, but needs the axes (N, C, KH, KW, OH, OW), or all but N")
    params, _ = _slide(shape[-2:], patches.shape[-4:-2], stride, padding, dilation)
    return run("exec_col2im", (patches,), params, shape, float_type("col2im", patches), exact_out(out, shape))
