"""Neighbours and distances. The group `search` holds the cases beside those with a target."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from ..cases import Call, Contest, case, close_to, normal, peer
from ..peers import with_torch


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * (a @ b.T)


@case("fused", "nearest {k} of {rows}x{width} for {count}", k=[10], rows=[50000], width=[128], count=[500])
@case("search", "nearest {k} of {rows}x{width} for {count}", k=[10], rows=[200000], width=[128], count=[1, 16])
@case("search", "nearest {k} of {rows}x{width} for {count}", k=[100], rows=[20000], width=[768], count=[300])
@case("search", "nearest {k} of {rows}x{width} for {count}", k=[1], rows=[100], width=[32], count=[100000])
def nearest(k: int, rows: int, width: int, count: int) -> Contest:
    """NumPy and PyTorch rank by float32 products, which is less accurate than what we and scikit-learn do."""
    queries, base = normal(count, width), normal(rows, width, seed=1)
    exact = squared_distances(queries[:50].astype(np.float64), base.astype(np.float64))
    order = np.argsort(exact, axis=1)[:, :k]
    check = close_to((np.sqrt(np.take_along_axis(exact, order, 1)), order))

    def with_numpy() -> Any:
        scores = queries @ base.T
        scores -= np.einsum("ij,ij->i", base, base) / 2
        return np.argpartition(scores, -k, axis=1)[:, -k:]

    peers: dict[str, Call] = {"numpy": with_numpy}
    peers |= with_torch(lambda torch, q, b: torch.cdist(q, b).topk(k, largest=False), queries, base)
    if neighbors := peer("sklearn.neighbors"):
        index = neighbors.NearestNeighbors(n_neighbors=k, algorithm="brute").fit(base)
        peers["sklearn"] = lambda: index.kneighbors(queries)
    return Contest(
        lambda: nd.nearest(queries, base, k),
        peers,
        lambda result: check([part[:50] for part in result]),
        nbytes=queries.nbytes + base.nbytes,
        flops=2 * count * rows * width,
    )


@case("fused", "cdist {metric} 1000x2000x{width}", metric=["euclidean"], width=[128])
@case("search", "cdist {metric} 1000x2000x{width}", metric=["euclidean"], width=[3])
@case("search", "cdist {metric} 1000x2000x{width}", metric=["manhattan", "cosine"], width=[128])
def cdist(metric: str, width: int) -> Contest:
    """The peers take differences, as we do: a Euclidean distance from products loses near neighbours."""
    a, b = normal(1000, width), normal(2000, width, seed=1)
    x, y = a[:20, None].astype(np.float64), b.astype(np.float64)
    peers: dict[str, Call] = {}
    if metric == "cosine":
        expected = 1 - (x * y).sum(2) / np.linalg.norm(x, axis=2) / np.linalg.norm(y, axis=1)

        def unit(rows: np.ndarray) -> np.ndarray:
            return rows / np.linalg.norm(rows.astype(np.float64), axis=1, keepdims=True)

        peers["numpy"] = lambda: 1 - unit(a) @ unit(b).T
    else:
        power = {"euclidean": 2, "manhattan": 1}[metric]
        expected = np.linalg.norm(x - y, power, axis=2)
        peers |= with_torch(lambda torch, s, t: torch.cdist(s, t, power, "donot_use_mm_for_euclid_dist"), a, b)
        if not peers:
            peers["numpy"] = lambda: [np.linalg.norm(row - b, power, axis=1) for row in a]
    if spatial := peer("scipy.spatial.distance"):
        peers["scipy"] = lambda: spatial.cdist(a, b, metric.replace("manhattan", "cityblock"))
    return Contest(
        lambda: nd.cdist(a, b, metric),
        peers,
        lambda result: close_to(expected)(result[:20]),
        nbytes=4 * len(a) * len(b),
        flops=(4 if metric == "cosine" else 8) * len(a) * len(b) * width,
    )


@case("search", "top_k {k} of 4000x1000 axis={axis}", k=[10, 200], axis=[0, 1])
def top_k(k: int, axis: int) -> Contest:
    x = normal(4000, 1000)
    order = np.argsort(-x, axis, kind="stable").take(range(k), axis)

    def with_numpy() -> Any:
        chosen = np.argpartition(x, -k, axis).take(range(-k, 0), axis)
        return np.take_along_axis(chosen, np.argsort(-np.take_along_axis(x, chosen, axis), axis), axis)

    peers = {"numpy": with_numpy, **with_torch(lambda torch, t: t.topk(k, axis), x)}
    check = close_to((np.take_along_axis(x, order, axis), order), rtol=0)
    return Contest(lambda: nd.top_k(x, k, axis), peers, check, nbytes=x.nbytes)


@case("scipy-metrics", "{metric} 300x1000x{width}", metric=["correlation", "minkowski"], width=[3, 128])
def scipy_metric(metric: str, width: int) -> Contest:
    a, b = normal(300, width, dtype=np.float64), normal(1000, width, dtype=np.float64, seed=1)
    peers: dict[str, Call] = {}
    order: dict[str, Any] = {"p": 3.5} if metric == "minkowski" else {}
    if order:
        expected = np.linalg.norm(a[:20, None] - b, 3.5, axis=2)
        peers |= with_torch(lambda torch, s, t: torch.cdist(s, t, 3.5), a, b)
    else:
        expected = 1 - np.corrcoef(a[:20], b)[:20, 20:]
    if spatial := peer("scipy.spatial.distance"):
        peers["scipy"] = lambda: spatial.cdist(a, b, metric, **order)
    check = close_to(expected, atol=1e-12)
    return Contest(lambda: nd.cdist(a, b, metric, **order), peers, lambda result: check(result[:20]))
