"""Matrix multiplication. The group `matmul` holds the shapes and layouts beside those with a target."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from ..cases import Contest, case, close_to, normal
from ..peers import with_torch


def product(a: np.ndarray, b: np.ndarray) -> Contest:
    expected = a.astype(np.float64) @ b.astype(np.float64)
    depth = a.shape[-1]
    return Contest(
        lambda: nd.matmul(a, b),
        {"numpy": lambda: a @ b, **with_torch(lambda torch, x, y: torch.matmul(x, y), a, b)},
        close_to(expected, rtol=0, atol=4 * depth * float(np.finfo(a.dtype).eps)),
        nbytes=a.nbytes + b.nbytes + expected.size * a.itemsize,
        flops=2 * expected.size * depth * a.itemsize // 4,
    )


def operands(shape: str, layout: str = "NN", dtype: Any = np.float32) -> tuple[np.ndarray, np.ndarray]:
    """`shape` is [batch x] m x k x n, and a T in `layout` marks a transposed operand."""
    *batch, m, k, n = map(int, shape.split("x"))
    a = normal(*batch, m, k, dtype=dtype) if layout[0] == "N" else normal(*batch, k, m, dtype=dtype).mT
    b = normal(*batch, k, n, dtype=dtype, seed=1) if layout[1] == "N" else normal(*batch, n, k, dtype=dtype, seed=1).mT
    return a, b


@case("linalg", "matmul 1024x1024x1024 {dtype}", dtype=["float32", "float64"])
def square(dtype: str) -> Contest:
    return product(*operands("1024x1024x1024", dtype=np.dtype(dtype)))


@case("linalg", "matmul 128x784x256")
def layer() -> Contest:
    return product(*operands("128x784x256"))


@case("linalg", "matmul 4000x1000 by vector")
def by_vector() -> Contest:
    return product(normal(4000, 1000), normal(1000, seed=1))


@case("matmul", "{shape} {layout}", shape=["1000x1001x999", "127x783x255", "8x2048x2048"], layout=["NN", "NT", "TN"])
@case(
    "matmul", "{shape}", shape=["64x64x64", "256x256x256", "2048x64x2048", "100000x32x8", "1000000x3x3", "32x200000x32"]
)
@case("matmul", "batch {shape}", shape=["20000x4x4x4", "96x128x64x128"])
def other(shape: str, layout: str = "NN") -> Contest:
    return product(*operands(shape, layout))


@case("matmul", "vector by 4000x1000")
def vector_by() -> Contest:
    return product(normal(4000), normal(4000, 1000, seed=1))


@case("matmul", "gram {rows}x{cols}", rows=[4000], cols=[1000])
@case("matmul", "gram {rows}x{cols}", rows=[200000], cols=[50])
def gram(rows: int, cols: int) -> Contest:
    x = normal(rows, cols)
    contest = product(x.T, x)
    contest.ours = lambda: nd.gram(x)
    contest.flops //= 2
    contest.nbytes -= x.nbytes
    return contest


@case("products", "{shape} {dtype}", shape=["384x384x384", "2000x1000x1"], dtype=["int8", "int32", "int64", "bool"])
@case("products", "{shape} {dtype}", shape=["768x768x768", "2000x1000x1"], dtype=["complex64", "complex128"])
def other_dtypes(shape: str, dtype: str) -> Contest:
    a, b = operands(shape, dtype=np.float64)
    if dtype == "bool":  # about half of the result is true
        a, b = a > 1.8, b > 1.8
    elif dtype.startswith("int"):
        a, b = ((x * 1000).astype(np.int64).astype(dtype) for x in (a, b))
    else:
        a, b = ((x + 1j * x[::-1]).astype(dtype) for x in (a, b))
    peers = {"numpy": lambda: a @ b}
    if dtype != "bool":
        peers |= with_torch(lambda torch, x, y: torch.matmul(x, y), a, b)
    expected = a @ b
    tolerance = 8 * a.shape[-1] * float(np.finfo(dtype).eps) if a.dtype.kind == "c" else 0
    check = close_to(expected, rtol=0, atol=tolerance)
    return Contest(lambda: nd.matmul(a, b), peers, check, nbytes=a.nbytes + b.nbytes + expected.nbytes)
