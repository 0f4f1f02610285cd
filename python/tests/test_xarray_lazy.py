"""`.nd` on chunked objects: no task runs until the result is computed, and it is then that of the object in memory."""

import dask
import numpy as np
import pytest
import xarray as xr
from xarray_cases import assert_same, parts, random_object

CALLS = {
    "sum": lambda x: x.nd.sum("time", min_count=8),
    "mean": lambda x: x.nd.mean(),
    "std": lambda x: x.nd.std(["time", "lat"], ddof=1),
    "prod": lambda x: x.nd.prod("time"),
    "min": lambda x: x.nd.min("time"),
    "max": lambda x: x.nd.max("lat", skipna=False),
    "count": lambda x: x.nd.count("time"),
    "any": lambda x: (x > 1).nd.any("time"),
    "all": lambda x: (x > -1).nd.all("lat"),
    "argmax": lambda x: x.fillna(0).nd.argmax("time"),
    "median": lambda x: x.nd.median("time"),
    "quantile": lambda x: x.nd.quantile([0.2, 0.5], "time"),
    "rank": lambda x: x.nd.rank("time", pct=True),
    "cumsum": lambda x: x.nd.cumsum("time"),
    "ffill": lambda x: x.nd.ffill("time"),
    "bfill": lambda x: x.nd.bfill("time", 2),
    "interpolate_na": lambda x: x.nd.interpolate_na("time", limit=1, max_gap="40D"),
    "rolling": lambda x: x.nd.rolling(time=4, center=True, min_periods=2).std(),
    "rolling count": lambda x: x.nd.rolling(time=3).count(),
    "rolling box": lambda x: x.nd.rolling(time=3, lat=2, min_periods=1).mean(),
    "groupby": lambda x: x.nd.groupby("level").var(),
    "groupby a map": lambda x: x.nd.groupby("region").sum(min_count=1),
    "groupby two": lambda x: x.nd.groupby(["kind", "time.year"]).max(),
    "groupby quantile": lambda x: x.nd.groupby("kind").quantile([0.1, 0.6]),
    "anomalies": lambda x: x.nd.groupby("time.month") - x.nd.groupby("time.month").mean(),
    "resample": lambda x: x.nd.resample(time="MS").last(),
    "resample quantile": lambda x: x.nd.resample(time="MS").quantile(0.3),
    "weighted": lambda x: x.nd.weighted(x.lat).mean("lat"),
    "weighted std": lambda x: x.nd.weighted(x.region + 1).std(),
}


def refuse_to_run(*arguments, **options):
    raise AssertionError("a chunk was computed")


@pytest.mark.parametrize("name", CALLS)
def test_a_chunked_object_stays_lazy(name):
    obj = random_object(np.random.default_rng([0, *name.encode()]), ("f8", "f4", "f4", "i4"))
    chunked = obj.chunk(time=5, lat=2).assign_coords(obj.coords)
    with dask.config.set(scheduler=refuse_to_run):
        lazy = CALLS[name](chunked)
    assert all(variable.chunks is not None for variable in parts(lazy).values())
    found = lazy.compute(scheduler="synchronous")
    assert [v.dtype for v in parts(lazy).values()] == [v.dtype for v in parts(found).values()]
    assert_same(found, CALLS[name](obj))


def test_data_in_memory_meets_lazy_weights_and_normals():
    x = xr.DataArray([1.0, 2, 6, 9], {"k": ("a", [0, 1, 0, 1])}, "a")
    with dask.config.set(scheduler=refuse_to_run):
        mean = x.nd.weighted(xr.DataArray([1, 1, 0, 2], dims="a").chunk(2)).mean()
        anomalies = x.nd.groupby("k") - xr.DataArray([3, 5], {"k": [0, 1]}).chunk(1)
    assert mean.compute() == 21 / 4 and anomalies.values.tolist() == [-2, -3, 3, 4]


@pytest.mark.parametrize("chunks", [(0, 2, 0, 3, 0), (0, 1, 0)], ids=str)
def test_the_empty_chunks_that_a_selection_leaves(chunks):
    steps = sum(chunks)
    x = xr.DataArray(np.arange(steps * 2.0).reshape(-1, 2), {"k": ("a", np.arange(steps) % 2)}, ["a", "b"], "x")
    chunked = x.chunk(a=chunks).assign_coords(x.coords)
    for call in [
        lambda x: x.nd.cumsum("a"),
        lambda x: x.nd.argmax("a"),
        lambda x: x.nd.weighted(x.k + 1).std("a"),
        lambda x: x.nd.groupby("k") - x.nd.groupby("k").mean(),
    ]:
        assert_same(call(chunked).compute(scheduler="synchronous"), call(x))


def test_chunked_keys_are_refused():
    x = xr.DataArray(np.ones(4), {"k": ("a", [0, 1, 0, 1])}, "a").chunk(2)
    with pytest.raises(TypeError, match=r"chunked array.*plain \.groupby\(\)"):
        x.nd.groupby("k")
