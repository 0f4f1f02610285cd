"""Draws of the elementwise ops, reductions, products, random numbers and searches."""

from __future__ import annotations

import math
import random

import numpy as np

import ndops as nd

from .. import contests, peers
from ..cases import Contest, close_to, normal
from .operands import ANY, FLOATS, LAYOUTS, MAIN, REAL, Drawn, Operand, log_uniform, operand


def transform(r: random.Random, size: int) -> Drawn:
    name, dtypes = r.choice(
        [(name, FLOATS) for name in ["tanh", "sigmoid", "sin", "arctan", "log1p", "floor", "isnan", "exp2", "signbit"]]
        + [(name, [*FLOATS, "complex64", "complex128"]) for name in ["exp", "log", "sqrt"]]
        + [(name, [*REAL, "complex64", "complex128"]) for name in ["abs", "square"]]
    )
    x = operand(r, size, dtypes)
    return f"{name} {x}", lambda: contests.elementwise(name, x.make(positive=name in ("log", "log1p", "sqrt")))


def binary(r: random.Random, size: int) -> Drawn:
    name, dtypes = r.choice(
        [("add", ANY), ("multiply", ANY), ("subtract", REAL), ("maximum", REAL), ("less", REAL), ("divide", FLOATS)] * 3
        + [("hypot", MAIN), ("fmax", MAIN)]
    )
    x = operand(r, size, dtypes)
    shape = x.shape if r.random() < 0.4 else tuple(r.choice([1, n]) for n in x.shape)
    y = Operand(shape, r.choice(MAIN) if r.random() < 0.1 else x.dtype, r.choice([x.layout, *LAYOUTS[1:3]]))
    return f"{name} {x}, {y}", lambda: contests.elementwise(name, x.make(), y.make(1, positive=True))


def select(r: random.Random, size: int) -> Drawn:
    x = operand(r, size, REAL)

    def build() -> Contest:
        operands = Operand(x.shape, "bool", x.layout).make(2), x.make(), x.make(1)
        rivals = {"numpy": lambda: np.where(*operands), **peers.with_torch(lambda t, *a: t.where(*a), *operands)}
        check = close_to(contests.wide(np.where(*operands)), rtol=0)
        return Contest(lambda: nd.where(*operands), rivals, check, operands[0].nbytes + 3 * operands[1].nbytes)

    return f"where {x}", build


def cast(r: random.Random, size: int) -> Drawn:
    x = operand(r, size, REAL)
    dtype = r.choice([name for name in [*MAIN, "float16", "int32", "uint8"] if name != x.dtype])

    def build() -> Contest:
        a = x.make(positive=True)
        rivals = {"numpy": lambda: a.astype(dtype), **peers.with_torch(lambda torch, t: t.to(getattr(torch, dtype)), a)}
        expected = a.astype(dtype)
        return Contest(lambda: nd.astype(a, dtype), rivals, close_to(expected, rtol=0), a.nbytes + expected.nbytes)

    return f"to {dtype} from {x}", build


def reduce(r: random.Random, size: int) -> Drawn:
    name, dtypes = r.choice(
        [(name, ANY) for name in ["sum", "sum", "mean", "var", "any"]]
        + [(name, REAL) for name in ["max", "min", "argmax", "argmin", "std"]]
        + [(name, MAIN) for name in ["nansum", "nanmean", "nanstd", "nanmax"]]
    )
    x = operand(r, size, [d for d in dtypes if name != "any" or "complex" not in d])
    pairs = [(0, 1), (0, 2), (1, 2)] if len(x.shape) == 3 and "arg" not in name else []
    axis = r.choice([None, *range(len(x.shape)), *range(len(x.shape)), *pairs])
    return f"{name} {x} axis={axis}", lambda: contests.reduction(name, x.make(), axis)


def along(r: random.Random, size: int) -> Drawn:
    name, x = r.choice(["softmax", "softmax", "cumsum", "euclidean"]), operand(r, size, FLOATS)
    axis = r.randrange(len(x.shape))
    build = {
        "softmax": lambda: contests.softmax(x.make(), axis),
        "cumsum": lambda: contests.cumsum(x.make(), axis),
        "euclidean": lambda: contests.euclidean(x.make(), x.make(1), axis),
    }
    return f"{name} {x} axis={axis}", build[name]


def matmul(r: random.Random, size: int) -> Drawn:
    m, k, n = (log_uniform(r, 1, 1000) for _ in range(3))
    scale = math.sqrt(min(size, 1e7) / (m * k + k * n + m * n))
    m, k, n = (length if length < 4 else max(1, round(length * scale)) for length in (m, k, n))
    dtype = r.choice(MAIN)
    x, y = Operand((m, k), dtype, r.choice(LAYOUTS)), Operand((k, n), dtype, r.choice(LAYOUTS[:3]))

    def build() -> Contest:
        a, b = x.make(), y.make(1)
        rivals = {"numpy": lambda: a @ b, **peers.with_torch(lambda _, s, t: s @ t, a, b)}
        check = close_to(contests.wide(a) @ contests.wide(b), rtol=0, atol=(k + 10) * 8 * np.finfo(dtype).eps)
        nbytes = a.nbytes + b.nbytes + m * n * a.itemsize
        return Contest(lambda: nd.matmul(a, b), rivals, check, nbytes, m * k * n * a.itemsize // 2)

    return f"matmul {x}, {y}", build


def conv(r: random.Random, size: int) -> Drawn:
    window, stride, size = r.choice([1, 3, 3, 5]), r.choice([1, 1, 2]), min(size, 10**7)
    channels, filters = (log_uniform(r, 1, min(256, size / 64)) for _ in range(2))
    side = log_uniform(r, 4, min(224, math.sqrt(size / max(channels, filters))))
    batch = max(1, size // (max(channels, filters) * side**2))
    options = {"stride": stride, "padding": window // 2}

    def build() -> Contest:
        x, w = normal(batch, channels, side, side), normal(filters, channels, window, window, seed=1)
        padded = np.pad(contests.wide(x[-1]), [(0, 0), (window // 2,) * 2, (window // 2,) * 2])
        patches = np.lib.stride_tricks.sliding_window_view(padded, (window, window), (1, 2))[:, ::stride, ::stride]
        last = np.tensordot(w, patches, ([1, 2, 3], [0, 3, 4]))
        return Contest(
            lambda: nd.conv2d(x, w, **options),
            peers.with_torch(lambda torch, s, t: torch.conv2d(s, t, **options), x, w),
            lambda result: close_to(last, rtol=0, atol=1e-6 * (w[0].size + 10))(result[-1]),
            nbytes=x.nbytes + w.nbytes + 4 * batch * last.size,
            flops=2 * batch * last.size * w[0].size,
        )

    return f"conv2d {batch}x{channels}x{side}x{side} to {filters}, {window}x{window}, stride {stride}", build


def draws(r: random.Random, size: int) -> Drawn:
    name, in_torch, mean = r.choice([("random", "rand", 0.5), ("standard_normal", "randn", 0.0)])
    dtype = r.choice(MAIN)

    def check(result: np.ndarray) -> None:
        assert result.shape == (size,) and abs(result.mean(dtype=np.float64) - mean) < 6 / math.sqrt(size)

    def build() -> Contest:
        ours, theirs = getattr(nd.random.Generator(0), name), getattr(np.random.default_rng(0), name)
        rivals = {"numpy": lambda: theirs(size, dtype=dtype)}
        rivals |= peers.with_torch(lambda torch: getattr(torch, in_torch)(size, dtype=getattr(torch, dtype)))
        return Contest(lambda: ours(size, dtype=dtype), rivals, check, size * np.dtype(dtype).itemsize)

    return f"{name} {dtype} {size}", build


def fused(r: random.Random, size: int) -> Drawn:
    x = operand(r, size, MAIN)
    kind = r.choice([kind for kind in contests.EXPRESSIONS if kind != "reduced" or len(x.shape) > 1])
    return f"{kind} {x}", lambda: contests.expression(kind, x.make(), x.make(1), x.make(2))


def search(r: random.Random, size: int) -> Drawn:
    x = operand(r, size, MAIN)
    k = log_uniform(r, 1, min(100, x.shape[-1]))

    def build() -> Contest:
        a = x.make()
        rivals = {"numpy": lambda: np.argpartition(a, -k)[..., -k:], **peers.with_torch(lambda _, t: t.topk(k), a)}
        check = close_to(np.sort(a)[..., : -k - 1 : -1], rtol=0)
        return Contest(lambda: nd.top_k(a, k), rivals, lambda result: check(result[0]), a.nbytes)

    return f"top {k} {x}", build
