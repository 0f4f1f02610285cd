"""Each library draws into an array that exists already, where it can, so that page faults are no one's cost."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from ..cases import Check, Contest, case, normal
from ..peers import with_torch

COUNT = 4_000_000


def moments(mean: float, variance: float) -> Check:
    def check(result: Any) -> None:
        assert result.size == COUNT
        np.testing.assert_allclose(result.mean(dtype=np.float64), mean, atol=6 * (variance / COUNT) ** 0.5)
        np.testing.assert_allclose(result.var(dtype=np.float64), variance, rtol=0.01)

    return check


def numpy_generator() -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(0))  # NumPy's fastest


@case("random", "uniform 4M")
def uniform() -> Contest:
    ours, theirs, out = nd.random.Generator(0), numpy_generator(), np.empty(COUNT, np.float32)
    peers = {"numpy": lambda: theirs.random(dtype=np.float32, out=out), **with_torch(lambda _, t: t.uniform_(), out)}
    return Contest(lambda: ours.random(out=out), peers, moments(1 / 2, 1 / 12), nbytes=out.nbytes)


@case("random", "normal 4M {dtype}", dtype=["float32", "float64"])
def standard_normal(dtype: Any) -> Contest:
    ours, theirs, out = nd.random.Generator(0), numpy_generator(), np.empty(COUNT, dtype)
    peers = {"numpy": lambda: theirs.standard_normal(dtype=dtype, out=out), **with_torch(lambda _, t: t.normal_(), out)}
    return Contest(lambda: ours.standard_normal(out=out), peers, moments(0, 1), nbytes=out.nbytes)


def distinct(count: int, below: int) -> Check:
    def check(result: Any) -> None:
        assert np.unique(result).size == count and 0 <= result.min() and result.max() < below
        assert abs(np.corrcoef(result, np.arange(count))[0, 1]) < 6 / count**0.5

    return check


@case("orders", "permutation of {n}", n=[100_000, COUNT])
def permutation(n: int) -> Contest:
    ours, theirs = nd.random.Generator(0), numpy_generator()
    peers = {"numpy": lambda: theirs.permutation(n), **with_torch(lambda torch: torch.randperm(n))}
    return Contest(lambda: ours.permutation(n), peers, distinct(n, n), nbytes=8 * n)


@case("orders", "shuffle {rows} rows of {width}", rows=[200_000], width=[3, 128])
def shuffle(rows: int, width: int) -> Contest:
    x = np.arange(rows, dtype=np.float32).repeat(width).reshape(rows, width)
    check = distinct(rows, rows)

    def by(generator: Any) -> Any:
        return lambda: generator.shuffle(x) or x

    peers = {"numpy": by(numpy_generator())}
    return Contest(by(nd.random.Generator(0)), peers, lambda result: check(result[:, -1]), nbytes=2 * x.nbytes)


@case("orders", "100000 of {n}", n=[400_000, 10**9], weighted=[False])
@case("orders", "100000 of {n}, weighted", n=[1_000_000], weighted=[True])
def sample(n: int, weighted: bool) -> Contest:
    ours, theirs, k = nd.random.Generator(0), numpy_generator(), 100_000
    weights = theirs.dirichlet(np.ones(n)) if weighted else None
    peers = {"numpy": lambda: theirs.choice(n, k, False, weights)}
    if weighted:
        peers |= with_torch(lambda torch, w: torch.multinomial(w, k), weights)
    return Contest(lambda: ours.choice(n, k, False, weights), peers, distinct(k, n), nbytes=8 * k)


@case("random", "dropout 4M")
def dropout() -> Contest:
    """PyTorch's dropout has no `out`, so here everyone allocates."""
    ours, theirs, x, keep = nd.random.Generator(0), numpy_generator(), normal(COUNT), 0.8
    peers = {
        "numpy": lambda: x * (theirs.random(COUNT, np.float32) < keep) * (1 / keep),
        **with_torch(lambda torch, t: torch.nn.functional.dropout(t, 1 - keep), x),
    }
    return Contest(lambda: ours.dropout(x, keep), peers, moments(0, 1 / keep), nbytes=2 * x.nbytes)
