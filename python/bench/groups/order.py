"""Sorting, medians, quantiles and ranks."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from ..cases import Call, Contest, case, close_to, normal, peer, with_gaps
from ..peers import with_torch


def with_polars(function: Any, x: np.ndarray) -> dict[str, Call]:
    if x.ndim > 1 or not (polars := peer("polars")):
        return {}
    series = polars.Series(x)
    return {"polars": lambda: function(series)}


def sorting(x: np.ndarray, axis: int) -> Contest:
    """PyTorch's sort also finds the indices, and has no way not to."""
    peers = {"numpy": lambda: np.sort(x, axis), **with_polars(lambda s: s.sort(), x)}
    peers |= with_torch(lambda torch, t: t.sort(axis), x)
    return Contest(lambda: nd.sort(x, axis), peers, close_to(np.sort(x, axis), rtol=0), nbytes=2 * x.nbytes)


@case("order", "sort 4M")
def sort_vector() -> Contest:
    return sorting(normal(4_000_000), 0)


@case("order", "sort 4000x1000 axis={axis}", axis=[0, 1])
def sort_matrix(axis: int) -> Contest:
    return sorting(normal(4000, 1000), axis)


@case("order", "stable argsort 1M float64")
def argsort() -> Contest:
    x = normal(1_000_000, dtype=np.float64)
    peers = {"numpy": lambda: np.argsort(x, kind="stable"), **with_polars(lambda s: s.arg_sort(), x)}
    peers |= with_torch(lambda torch, t: t.argsort(stable=True), x)
    return Contest(lambda: nd.argsort(x), peers, close_to(np.argsort(x, kind="stable")), nbytes=2 * x.nbytes)


def medians(name: str, x: np.ndarray) -> Contest:
    """PyTorch's median is the lower of the middle two, which is less work."""
    peers = {"numpy": lambda: getattr(np, name)(x, 0), **with_polars(lambda s: s.median(), x)}
    peers |= with_torch(lambda torch, t: getattr(t, name)(*[0][: x.ndim - 1]), x)
    if bottleneck := peer("bottleneck"):
        peers["bottleneck"] = lambda: getattr(bottleneck, name)(x, 0)
    check = close_to(getattr(np, name)(x.astype(np.float64), 0))
    return Contest(lambda: getattr(nd, name)(x, 0), peers, check, nbytes=x.nbytes)


@case("order", "median 4M")
def median_of_vector() -> Contest:
    return medians("median", normal(4_000_000))


@case("order", "median of 9 images 720x1280")
def median_of_stack() -> Contest:
    return medians("median", normal(9, 720, 1280))


@case("order", "nanmedian 365x90x180 axis=0")
def nanmedian() -> Contest:
    return medians("nanmedian", with_gaps(normal(365, 90, 180), 0.2))


@case("order", "3 nanquantiles 365x90x180 axis=0")
def nanquantiles() -> Contest:
    x, q = with_gaps(normal(365, 90, 180), 0.2), np.array([0.1, 0.5, 0.9])
    peers: dict[str, Call] = {"numpy": lambda: np.nanquantile(x, q, 0)}
    peers |= with_torch(lambda torch, t, tq: t.nanquantile(tq, 0), x, q.astype(np.float32))
    if numbagg := peer("numbagg"):
        peers["numbagg"] = lambda: numbagg.nanquantile(x, q, axis=0)
        peers["numbagg"]()  # compiles
    check = close_to(np.nanquantile(x[:, :5].astype(np.float64), q, 0), rtol=1e-12)
    return Contest(lambda: nd.nanquantile(x, q, 0), peers, lambda result: check(result[:, :5]), nbytes=x.nbytes)


@case("order", "nanrankdata 2500x1000 float64 by row")
def nanrankdata() -> Contest:
    x = with_gaps(normal(2500, 1000, dtype=np.float64), 0.05)

    def with_numpy() -> np.ndarray:
        """It does not look for ties, and there are none."""
        ranks = np.empty_like(x)
        np.put_along_axis(ranks, np.argsort(x, 1), np.arange(1.0, x.shape[1] + 1), 1)
        return np.where(np.isnan(x), np.nan, ranks)

    peers: dict[str, Call] = {"numpy": with_numpy}
    if bottleneck := peer("bottleneck"):
        peers["bottleneck"] = lambda: bottleneck.nanrankdata(x, 1)
    if pandas := peer("pandas"):
        frame = pandas.DataFrame(x)
        peers["pandas"] = lambda: frame.rank(axis=1)
    return Contest(lambda: nd.nanrankdata(x, 1), peers, close_to(with_numpy(), rtol=0), nbytes=2 * x.nbytes)
