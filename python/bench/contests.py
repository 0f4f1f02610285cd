"""Contests for the array ops, on inputs that a group or the sweep supplies."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from . import peers
from .cases import Check, Contest, close_to, peer


def wide(x: np.ndarray) -> np.ndarray:
    return x if x.dtype.kind in "biu" else x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def rounded_from(expected: Any, dtype: Any, atol: float = 0.0) -> Check:
    """Checks that a result is a few roundings in `dtype` away from a float64 reference."""
    dtype = np.dtype(np.float64 if np.dtype(dtype).kind in "biu" else dtype)
    limits = peer("ml_dtypes").finfo(dtype) if dtype.name == "bfloat16" else np.finfo(dtype)
    return close_to(expected, rtol=max(8 * float(limits.eps), 1e-11), atol=max(atol, float(limits.tiny)))


def elementwise(name: str, *inputs: np.ndarray, out: np.ndarray | None = None) -> Contest:
    op, expected = getattr(nd, name), peers.reference(name)(*map(wide, inputs))
    dtype = np.result_type(*inputs)
    written = expected.size * (1 if expected.dtype == bool else dtype.itemsize)
    return Contest(
        (lambda: op(*inputs)) if out is None else (lambda: op(*inputs, out=out)),
        peers.elementwise(name, *inputs, out=out),
        rounded_from(expected, dtype, atol=1e-6 if dtype.kind == "c" else 0),
        nbytes=sum(x.nbytes for x in inputs) + written,
    )


def reduction(name: str, x: np.ndarray, axis: Any) -> Contest:
    # NumPy adds pairwise only along a contiguous axis. Along a long one that is not, even its float64 is off by 1e-11.
    runs, along = (np.moveaxis(wide(x), axis, -1).copy(), -1) if isinstance(axis, int) else (wide(x), axis)
    op, expected = getattr(nd, name), getattr(np, name)(runs, along)
    check = rounded_from(expected, x.dtype, atol=1e-8)
    return Contest(lambda: op(x, axis), peers.reduction(name, x, axis), check, x.nbytes + expected.size * x.itemsize)


def softmax(x: np.ndarray, axis: int) -> Contest:
    check = rounded_from(peers.softmax_reference(wide(x), axis), x.dtype, atol=1e-8)
    return Contest(lambda: nd.softmax(x, axis), peers.softmax(x, axis), check, 2 * x.nbytes)


def euclidean(x: np.ndarray, y: np.ndarray, axis: int) -> Contest:
    rivals = {
        "numpy": lambda: np.linalg.norm(x - y, axis=axis),
        **peers.with_torch(lambda torch, s, t: torch.linalg.vector_norm(s - t, dim=axis), x, y),
    }
    check = rounded_from(np.linalg.norm(wide(x) - wide(y), axis=axis), x.dtype)
    return Contest(lambda: nd.distance(x, y, "euclidean", axis), rivals, check, x.nbytes + y.nbytes)


def cumsum(x: np.ndarray, axis: int) -> Contest:
    rivals = {"numpy": lambda: x.cumsum(axis), **peers.with_torch(lambda _, t: t.cumsum(axis), x)}
    check = rounded_from(wide(x).cumsum(axis), x.dtype, atol=1e-8)
    return Contest(lambda: nd.cumsum(x, axis), rivals, check, 2 * x.nbytes)


# Each expression as a function of a module (NumPy or PyTorch) and three arrays, and as numexpr spells it.
EXPRESSIONS = {
    "arithmetic": (lambda m, a, b, c: 2 * a + b * c - a * b, "2 * a + b * c - a * b"),
    "transcendental": (lambda m, a, b, c: m.exp(-a * a) * m.tanh(b) + c, "exp(-a * a) * tanh(b) + c"),
    "reduced": (lambda m, a, b, c: m.sum(m.exp(-((a - b) ** 2)) * c, 1), "sum(exp(-((a - b) ** 2)) * c, 1)"),
}


def expression(kind: str, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> Contest:
    formula, text = EXPRESSIONS[kind]

    def with_numpy(a: Any, b: Any, c: Any) -> Any:
        return formula(np, a, b, c)

    fused, expected = nd.fuse(with_numpy), with_numpy(wide(a), wide(b), wide(c))
    rivals = {
        "numpy": lambda: with_numpy(a, b, c),
        **peers.with_torch(formula, a, b, c),
        **peers.with_numexpr(text, a=a, b=b, c=c),
    }
    check = close_to(expected, rtol=1e-5, atol=1e-5 * (a.size / expected.size) ** 0.5)
    return Contest(lambda: fused(a, b, c), rivals, check, (3 * a.size + expected.size) * a.itemsize)
