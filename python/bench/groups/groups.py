"""Grouped reductions, weighted means, correlation and gathers. The group `grouping` holds the cases beside those."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from ..cases import Call, Contest, case, close_to, normal, peer, with_gaps
from ..peers import with_torch


def compiled(call: Call) -> Call:
    """The timer would take a first call of over a second for the usual time."""
    call()
    return call


def grouping_peers(x: np.ndarray, labels: np.ndarray, how: str, axis: int, groups: int) -> dict[str, Call]:
    """Each is told the number of groups, if it can use that."""
    peers: dict[str, Call] = {}
    plain, ddof = how.removeprefix("nan"), {"ddof": 0} if how.endswith(("std", "var")) else {}
    if (numbagg := peer("numbagg")) and (function := getattr(numbagg, f"group_nan{plain}", None)):
        peers["numbagg"] = compiled(lambda: function(x, labels, axis=axis, num_labels=groups, **ddof))
    if flox := peer("flox"):
        last, expected = np.moveaxis(x, axis, -1), np.arange(groups)
        peers["flox"] = compiled(lambda: flox.groupby_reduce(last, labels, func=how, expected_groups=expected))
    if pandas := peer("pandas"):
        frame = pandas.DataFrame(np.moveaxis(x, axis, 0).reshape(len(labels), -1), copy=False)
        keys = pandas.Categorical.from_codes(labels, range(groups))
        peers["pandas"] = lambda: getattr(frame.groupby(keys, observed=False), plain)(**ddof)
    return peers


@case("groups", "{how} of the cube by month", how=["nanmean", "nanstd"], axis=[0])
@case("grouping", "{how} of the cube by month", how=["nanmax", "nanfirst", "nanmedian"], axis=[0])
@case("grouping", "{how} of the cube by month, time last", how=["nanmean"], axis=[2])
def by_month(how: str, axis: int) -> Contest:
    cube, month = with_gaps(normal(365, 90, 180), 0.2), np.arange(365) * 12 // 365

    def of_one(days: np.ndarray) -> Any:
        if how == "nanfirst":
            return np.take_along_axis(days, (days == days).argmax(0)[None], 0)[0]
        return getattr(np, how)(days, 0)

    expected = np.stack([of_one(cube[month == m].astype(np.float64)) for m in range(12)], axis)
    x = np.ascontiguousarray(np.moveaxis(cube, 0, axis))
    peers = {"numpy": lambda: [of_one(cube[month == m]) for m in range(12)], **grouping_peers(x, month, how, axis, 12)}
    return Contest(lambda: nd.group_reduce(x, month, how, axis, groups=12), peers, close_to(expected), nbytes=x.nbytes)


@case("groups", "{how} of 4M float64 by {groups} labels", how=["sum"], groups=[100, 100_000], order=["random"])
@case("grouping", "{how} of 4M float64 by {groups} labels", how=["sum"], groups=[2, 2_000_000], order=["random"])
@case("grouping", "{how} of 4M float64 by {groups} labels", how=["nanmean", "nanstd"], groups=[1000], order=["random"])
@case("grouping", "{how} of 4M float64 by {groups} {order} labels", how=["sum"], groups=[1000], order=["sorted"])
def by_label(how: str, groups: int, order: str) -> Contest:
    x, labels = normal(4_000_000, dtype=np.float64), np.random.default_rng(0).integers(0, groups, 4_000_000)
    if order == "sorted":
        labels.sort()

    def with_numpy() -> Any:
        sums = np.bincount(labels, x, groups)
        if how == "sum":
            return sums
        counts = np.bincount(labels, minlength=groups)
        means = sums / counts
        return means if how == "nanmean" else np.sqrt(np.bincount(labels, (x - means[labels]) ** 2, groups) / counts)

    peers = {"numpy": with_numpy, **grouping_peers(x, labels, how, 0, groups)}
    if how == "sum":
        peers |= with_torch(lambda torch, t, i: t.new_zeros(groups).index_add_(0, i, t), x, labels)
    check = close_to(with_numpy(), atol=1e-9)
    return Contest(lambda: nd.group_reduce(x, labels, how, groups=groups), peers, check, nbytes=2 * x.nbytes)


@case("groups", "weighted nanmean of the cube over space")
def over_space() -> Contest:
    cube = with_gaps(normal(365, 90, 180) + 5, 0.2)
    area = np.cos(np.radians(np.linspace(-89, 89, 90, dtype=np.float32)))

    def with_numpy(x: np.ndarray) -> Any:
        present = ~np.isnan(x)
        return np.where(present, x, 0).sum(2) @ area / (present.sum(2) @ area)

    peers: dict[str, Call] = {"numpy": lambda: with_numpy(cube)}
    peers |= with_torch(lambda torch, t, w: t.nansum(2) @ w / ((t == t).sum(2).float() @ w), cube, area)
    if xarray := peer("xarray"):
        labelled, weights = xarray.DataArray(cube, dims=["time", "y", "x"]), xarray.DataArray(area, dims="y")
        peers["xarray"] = lambda: labelled.weighted(weights).mean(["y", "x"])
    check = close_to(with_numpy(cube.astype(np.float64)))
    return Contest(lambda: nd.nanaverage(cube, (1, 2), area[:, None]), peers, check, nbytes=cube.nbytes)


@case("groups", "nancorr of {series} series", series=[500], missing=[0.05])
@case("grouping", "nancorr of {series} series, half missing", series=[500], missing=[0.5])
def nancorr(series: int, missing: float) -> Contest:
    panel = with_gaps(normal(2500, series, dtype=np.float64), missing)

    def with_numpy() -> Any:
        """By matrix products, which lose digits when the mean is large."""
        present, x = (panel == panel).astype(np.float64), np.nan_to_num(panel)
        count, sums = present.T @ present, x.T @ present
        squares = (x * x).T @ present - sums * sums / count
        return (x.T @ x - sums * sums.T / count) / np.sqrt(squares * squares.T)

    peers: dict[str, Call] = {"numpy": with_numpy}
    if pandas := peer("pandas"):
        peers["pandas"] = pandas.DataFrame(panel).corr
    if numbagg := peer("numbagg"):
        peers["numbagg"] = compiled(lambda: numbagg.nancorrmatrix(panel.T))
    check = close_to(with_numpy(), atol=1e-12)
    return Contest(lambda: nd.nancorr(panel, False), peers, check, nbytes=panel.nbytes, flops=2 * series * panel.size)


@case("grouping", "corrcoef of {series} series of {length}", series=[500], length=[2500])
@case("grouping", "corrcoef of {series} series of {length}", series=[2], length=[2_000_000])
def corrcoef(series: int, length: int) -> Contest:
    x = normal(series, length, dtype=np.float64)
    peers = {"numpy": lambda: np.corrcoef(x), **with_torch(lambda torch, t: t.corrcoef(), x)}
    check = close_to(np.corrcoef(x), atol=1e-12)
    return Contest(lambda: nd.corrcoef(x), peers, check, nbytes=x.nbytes, flops=2 * series * x.size)


@case("groups", "take {count} rows of {rows}x{width}", count=[50_000], rows=[100_000], width=[64])
@case("grouping", "take {count} rows of {rows}x{width}", count=[1_000_000], rows=[1_000_000], width=[1, 3])
def take(count: int, rows: int, width: int) -> Contest:
    table, indices = normal(rows, width).squeeze(), np.random.default_rng(0).integers(0, rows, count)
    peers = {"numpy": lambda: table.take(indices, 0)}
    peers |= with_torch(lambda torch, t, i: t.index_select(0, i), table, indices)
    check = close_to(table[indices], rtol=0)
    return Contest(lambda: nd.take(table, indices, 0), peers, check, nbytes=count * (8 * width + 8))


@case("grouping", "take_along_axis 4000x1000 axis={axis}", axis=[0, 1])
def take_along_axis(axis: int) -> Contest:
    x = normal(4000, 1000)
    order = x.argsort(axis)
    peers = {"numpy": lambda: np.take_along_axis(x, order, axis)}
    peers |= with_torch(lambda torch, t, i: t.gather(axis, i), x, order)
    check = close_to(np.sort(x, axis), rtol=0)
    return Contest(lambda: nd.take_along_axis(x, order, axis), peers, check, nbytes=4 * x.nbytes)


@case("grouping", "{name} of 4M", name=["bincount", "weighted histogram"])
def counts(name: str) -> Contest:
    x = normal(4_000_000, dtype=np.float64)
    labels = (abs(x) * 200).astype(np.int64)

    def run(module: Any) -> Any:
        return module.bincount(labels) if name == "bincount" else module.histogram(x, 100, (-3, 3), weights=x)[0]

    return Contest(lambda: run(nd), {"numpy": lambda: run(np)}, close_to(run(np)), nbytes=x.nbytes)
