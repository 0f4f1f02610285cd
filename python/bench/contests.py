"""Contests for the array ops, on inputs that a group or the sweep supplies."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from . import peers
from .cases import Check, Contest, close_to


def wide(x: np.ndarray) -> np.ndarray:
    return x.astype(np.float64) if x.dtype.kind == "f" else x


def rounded_from(expected: Any, dtype: Any, atol: float = 0.0) -> Check:
    """Checks that a result is a few roundings in `dtype` away from a float64 reference."""
    limits = np.finfo(dtype if np.dtype(dtype).kind == "f" else np.float64)
    return close_to(expected, rtol=max(8 * float(limits.eps), 1e-11), atol=max(atol, float(limits.tiny)))


def elementwise(name: str, *inputs: np.ndarray, out: np.ndarray | None = None) -> Contest:
    op, expected = getattr(nd, name), peers.reference(name)(*map(wide, inputs))
    dtype = np.result_type(*inputs)
    written = expected.size * (1 if expected.dtype == bool else dtype.itemsize)
    return Contest(
        (lambda: op(*inputs)) if out is None else (lambda: op(*inputs, out=out)),
        peers.elementwise(name, *inputs, out=out),
        rounded_from(expected, dtype),
        nbytes=sum(x.nbytes for x in inputs) + written,
    )


def reduction(name: str, x: np.ndarray, axis: Any) -> Contest:
    op, expected = getattr(nd, name), getattr(np, name)(wide(x), axis)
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
