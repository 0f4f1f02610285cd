"""Convolutions, which count in the linalg group, and beside it other shapes, pooling and sparse images."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import ndops as nd

from ..cases import Check, Contest, case, close_to, normal, peer
from ..peers import with_torch

PASSES = ["conv2d", "conv2d_backward_data", "conv2d_backward_filter"]

# Each is the shape of x, the output channels, the kernel size, the stride and the groups.
MAIN = {"32x64x32x32 to 64": ((32, 64, 32, 32), 64, 3, 1, 1), "128x3x32x32 to 32": ((128, 3, 32, 32), 32, 3, 1, 1)}
OTHER = {
    "17x50x29x31 to 45": ((17, 50, 29, 31), 45, 3, 1, 1),
    "8x512x7x7 to 512": ((8, 512, 7, 7), 512, 3, 1, 1),
    "8x64x56x56 to 256, 1x1": ((8, 64, 56, 56), 256, 1, 1, 1),
    "8x3x224x224 to 64, 7x7 stride 2": ((8, 3, 224, 224), 64, 7, 2, 1),
    "16x96x56x56 depthwise": ((16, 96, 56, 56), 96, 3, 1, 96),
}


def images(shape: tuple[int, ...], layout: str, seed: int = 0) -> np.ndarray:
    n, c, h, w = shape
    return normal(n, h, w, c, seed=seed).transpose(0, 3, 1, 2) if layout == "NHWC" else normal(*shape, seed=seed)


def windows(x: np.ndarray, size: int, stride: int, fill: float = 0) -> np.ndarray:
    """As (N, C, OH, OW, KH, KW), with the padding that keeps an odd kernel centred."""
    padded = np.pad(x, [(0, 0), (0, 0), *[((size - 1) // 2,) * 2] * 2], constant_values=fill)
    return sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]


def adjoint_check(name: str, x: np.ndarray, w: np.ndarray, dy: np.ndarray, stride: int, groups: int) -> Check:
    """Each pass has the same inner product with the third operand. The reference is that product in float64."""
    outs, ins, size, _ = w.shape
    patches = windows(x, size, stride)
    rows, total = dy.astype(np.float64).reshape(len(x), groups, outs // groups, -1), 0.0
    for i, j in np.ndindex(size, size):
        tap = patches[..., i, j].astype(np.float64).reshape(len(x), groups, ins, -1)
        total += float((w[:, :, i, j].reshape(groups, -1, ins) @ tap * rows).sum())
    third = dict(zip(PASSES, (dy, x, w), strict=True))[name]

    def check(result: np.ndarray) -> None:
        terms = result.astype(np.float64) * third
        assert abs(terms.sum() - total) < 1e-4 * np.linalg.norm(terms), "the adjoint identity fails"

    return check


def convolution(name: str, spec: Any, layout: str = "NCHW", density: float | None = None) -> Contest:
    shape, outs, size, stride, groups = spec
    keywords = {"stride": stride, "padding": size // 2, "groups": groups}
    x, w = images(shape, layout), images((outs, shape[1] // groups, size, size), layout, 1)
    dy = images((shape[0], outs, *[(n - 1) // stride + 1 for n in shape[2:]]), layout, 2)
    first, *rest = dict(zip(PASSES, [(x, w), (dy, w, x.shape), (x, dy, w.shape)], strict=True))[name]
    function = getattr(nd, name)

    def in_torch(torch: Any, x: Any, w: Any, dy: Any) -> Any:
        if name == "conv2d":
            return torch.nn.functional.conv2d(x, w, **keywords)
        slide, wanted = ([stride] * 2, [size // 2] * 2, [1, 1]), [name == PASSES[1], name == PASSES[2], False]
        return torch.ops.aten.convolution_backward(dy, x, w, None, *slide, False, [0, 0], groups, wanted)

    peers, operand, flops = with_torch(in_torch, x, w, dy), first, 2 * dy.size * w[0].size
    if density:
        first *= np.random.default_rng(3).random(first.shape) < density
        operand = nd.SparseImages(peer("scipy.sparse").csr_array(first.reshape(len(first), -1)), first.shape[1:])
        peers["ndops dense"], flops = lambda: function(first, *rest, **keywords), 0
    check = adjoint_check(name, x, w, dy, stride, groups)
    return Contest(lambda: function(operand, *rest, **keywords), peers, check, flops=flops)


@case("linalg", "{function} {shape}", shape=MAIN, function=PASSES)
def main_shapes(shape: str, function: str) -> Contest:
    return convolution(function, MAIN[shape])


@case("conv", "{function} {shape}, {layout}", shape=OTHER, layout=["NCHW", "NHWC"], function=PASSES)
def other_shapes(shape: str, layout: str, function: str) -> Contest:
    return convolution(function, OTHER[shape], layout)


@case("sparse", "{function} {shape}, 1% stored", shape=MAIN, function=PASSES)
def sparse(shape: str, function: str) -> Contest:
    return convolution(function, MAIN[shape], density=0.01 if peer("scipy.sparse") else None)


@case(
    "conv",
    "{kind}_pool2d 32x64x56x56, {size}x{size} stride 2, {layout}",
    kind=["max", "avg"],
    size=[2, 3],
    layout=["NCHW", "NHWC"],
)
def pooling(kind: str, size: int, layout: str) -> Contest:
    x, name, arguments = images((32, 64, 56, 56), layout), f"{kind}_pool2d", (size, 2, (size - 1) // 2)
    expected = windows(x, size, 2, -np.inf).max((4, 5)) if kind == "max" else windows(x, size, 2).mean((4, 5), float)
    peers = with_torch(lambda torch, t: getattr(torch.nn.functional, name)(t, *arguments), x)
    check = close_to(expected, atol=1e-6)
    return Contest(lambda: getattr(nd, name)(x, *arguments), peers, check, nbytes=x.nbytes + 4 * expected.size)
