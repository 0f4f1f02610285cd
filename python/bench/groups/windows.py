"""Moving windows and scans. The group `windowing` holds the cases beside those with a target."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import ndops as nd

from ..cases import Call, Check, Contest, case, close_to, normal, peer, with_gaps
from ..peers import with_torch

# Each makes an array, and gives the axis that windows move along.
DATA: dict[str, Callable[[], tuple[np.ndarray, int]]] = {
    "the panel's columns": lambda: (with_gaps(normal(2500, 1000, dtype=np.float64), 0.05), 0),
    "the panel's rows": lambda: (with_gaps(normal(2500, 1000, dtype=np.float64), 0.05), 1),
    "the cube": lambda: (with_gaps(normal(365, 90, 180), 0.2), 0),
    "a series of 4M": lambda: (normal(4_000_000), 0),
}
COLUMNS, ROWS, CUBE, SERIES = DATA


def on_one_line(x: np.ndarray, axis: int, reference: Callable[[np.ndarray], np.ndarray]) -> Check:
    """Checks the start of the last line against a reference in float64."""

    def line(a: np.ndarray) -> np.ndarray:
        return np.moveaxis(a, axis, -1)[(-1,) * (a.ndim - 1)][:5000]

    check = close_to(reference(line(x).astype(np.float64)), atol=1e-12)
    return lambda result: check(line(result))


def with_frames(x: np.ndarray, axis: int, in_pandas: Callable[..., Any], in_polars: Any = None) -> dict[str, Call]:
    """pandas gets a view with a column for each line. Polars gets its own copy, with nulls for the NaNs."""
    peers: dict[str, Call] = {}
    columns = np.moveaxis(x, axis, 0).reshape(x.shape[axis], -1)
    if pandas := peer("pandas"):
        frame = pandas.DataFrame(columns, copy=False)
        peers["pandas"] = lambda: in_pandas(frame)
    if in_polars and (polars := peer("polars")):
        table = polars.DataFrame(columns, orient="row", nan_to_null=True).fill_nan(None)
        peers["polars"] = lambda: table.select(in_polars(polars.all()))
    return peers


@case("windows", "move_{name} {window} of {data}", name=["mean", "std", "max", "median"], data=DATA, window=[20, 250])
@case("windowing", "move_{name} {window} of {data}", name=["mean", "median"], data=[SERIES], window=[3, 5000])
def moving(name: str, data: str, window: int) -> Contest:
    x, axis = DATA[data]()
    least = window // 2

    def reference(line: np.ndarray) -> np.ndarray:
        windows = sliding_window_view(np.append(np.full(window - 1, np.nan), line), window)
        enough = (windows == windows).sum(1) >= least
        return np.where(enough, getattr(np, f"nan{name}")(np.where(enough[:, None], windows, 0), 1), np.nan)

    ddof = {"ddof": 0} if name == "std" else {}
    peers = with_frames(
        x,
        axis,
        lambda frame: getattr(frame.rolling(window, least), name)(**ddof),
        lambda column: getattr(column, f"rolling_{name}")(window, min_samples=least, **ddof),
    )
    if bottleneck := peer("bottleneck"):
        peers["bottleneck"] = lambda: getattr(bottleneck, f"move_{name}")(x, window, least, axis)
    if function := getattr(peer("numbagg"), f"move_{name}", None):
        peers["numbagg"] = lambda: function(x, window=window, min_count=least, axis=axis)
    ours = getattr(nd, f"move_{name}")
    return Contest(lambda: ours(x, window, least, axis), peers, on_one_line(x, axis, reference), 2 * x.nbytes)


@case("windows", "ewm_mean of {data}", data=[COLUMNS, CUBE])
@case("windowing", "ewm_mean of {data}", data=[ROWS, SERIES])
def ewm_mean(data: str) -> Contest:
    x, axis = DATA[data]()
    alpha = 0.1

    def reference(line: np.ndarray) -> np.ndarray:
        weights = (1 - alpha) ** np.arange(len(line))
        with np.errstate(invalid="ignore"):
            return (np.convolve(np.nan_to_num(line), weights) / np.convolve(line == line, weights))[: len(line)]

    peers = with_frames(x, axis, lambda frame: frame.ewm(alpha=alpha).mean(), lambda c: c.ewm_mean(alpha=alpha))
    if numbagg := peer("numbagg"):
        peers["numbagg"] = lambda: numbagg.move_exp_nanmean(x, alpha=alpha, axis=axis)
    return Contest(lambda: nd.ewm_mean(x, alpha=alpha, axis=axis), peers, on_one_line(x, axis, reference), 2 * x.nbytes)


@case("windows", "ffill of {data}", data=[COLUMNS, CUBE])
@case("windowing", "ffill of {data}", data=[ROWS, SERIES])
def ffill(data: str) -> Contest:
    x, axis = DATA[data]()
    x = with_gaps(x, 0.05)  # which adds none to the others, and gives the series some
    peers = with_frames(x, axis, lambda frame: frame.ffill(), lambda column: column.forward_fill())
    if bottleneck := peer("bottleneck"):
        peers["bottleneck"] = lambda: bottleneck.push(x, axis=axis)
    if numbagg := peer("numbagg"):
        peers["numbagg"] = lambda: numbagg.ffill(x, axis=axis)
    check = on_one_line(x, axis, lambda line: line[np.maximum.accumulate(np.arange(len(line)) * (line == line))])
    return Contest(lambda: nd.ffill(x, axis), peers, check, 2 * x.nbytes)


@case("windows", "{name} of {data}", name=["cummax"], data=[COLUMNS, CUBE])
@case("windowing", "{name} of {data}", name=["cummax"], data=[ROWS, SERIES])
@case("windowing", "{name} of {data}", name=["cumprod"], data=[COLUMNS, ROWS])
def running(name: str, data: str) -> Contest:
    x, axis = DATA[data]()
    x = 1 + np.nan_to_num(x) / 100  # or NaN would soon be every result
    accumulate = {"cummax": np.maximum, "cumprod": np.multiply}[name].accumulate
    peers = {"numpy": lambda: accumulate(x, axis), **with_torch(lambda torch, t: getattr(torch, name)(t, axis), x)}
    return Contest(lambda: getattr(nd, name)(x, axis), peers, on_one_line(x, axis, accumulate), 2 * x.nbytes)


@case("windowing", "interpolate {data}", data=[ROWS, CUBE])
def interpolate(data: str) -> Contest:
    x, axis = DATA[data]()

    def reference(line: np.ndarray) -> np.ndarray:
        known = np.flatnonzero(line == line)
        return np.interp(np.arange(len(line)), known, line[known], np.nan, np.nan)

    peers = with_frames(x, axis, lambda frame: frame.interpolate(limit_area="inside"), lambda c: c.interpolate())
    return Contest(lambda: nd.interpolate(x, axis), peers, on_one_line(x, axis, reference), 2 * x.nbytes)
