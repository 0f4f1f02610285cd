"""`ndops.dask` against Dask's own way to the same result, from making the graph to having the answer in memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..cases import Contest, case, close_to, normal, peer

MONTHS = np.arange(3650) % 365 * 12 // 365
AREA = np.cos(np.radians(np.linspace(-89, 89, 3000)))


def _moving_mean(da: Any, x: Any) -> Any:
    move = peer("bottleneck").move_mean
    return da.map_overlap(move, x, depth={0: (30, 0)}, boundary="none", meta=x._meta, window=31, axis=0)


def _lines(x: Any) -> Any:
    return x.rechunk((-1, 300))


# Each is ours and Dask's, as functions of the module and a chunked matrix.
OPS = {
    **{
        f"{name} axis={axis}": [lambda module, x, name=name, axis=axis: getattr(module, name)(x, axis)] * 2
        for name in ("sum", "mean", "nanmean", "var")
        for axis in (None, 0, 1)
    },
    "median axis=0": [lambda module, x: module.median(x, 0)] * 2,
    "quantiles axis=0": (lambda ndd, x: ndd.quantile(x, [0.1, 0.9], 0), lambda da, x: da.quantile(x, [0.1, 0.9], 0)),
    "average axis=1": [lambda module, x: module.average(x, 1, AREA)] * 2,
    "cov of 300 series": [lambda module, x: module.cov(x[:, :300], rowvar=False)] * 2,
    "sort axis=0": (lambda ndd, x: ndd.sort(x, 0), lambda _, x: _lines(x).map_blocks(np.sort, axis=0, meta=x._meta)),
    "move_mean axis=0": (lambda ndd, x: ndd.move_mean(x, 31, axis=0), _moving_mean),
    "ffill limit=5": (lambda ndd, x: ndd.ffill(x, 0, 5), lambda da, x: da.push(x, 5, 0)),
    "mean by month": (
        lambda ndd, x: ndd.group_reduce(x, MONTHS, "nanmean"),
        lambda _, x: peer("flox").groupby_reduce(x.T, MONTHS, func="nanmean")[0].T,
    ),
}


@case("dask", "{name}, 3650x3000 in 10 chunks", name=OPS)
def lazy(name: str) -> Contest:
    import dask.array as da

    import ndops.dask as ndd

    x = da.from_array(normal(3650, 3000) + 10, (365, 3000), name=False).persist()
    ours, theirs = OPS[name]
    check = close_to(theirs(da, x.astype(np.float64)).compute(), rtol=1e-6, atol=1e-9)
    return Contest(lambda: ours(ndd, x).compute(), {"dask": lambda: theirs(da, x).compute()}, check)
