"""The groups, weights, covariances, windows and order statistics of ndops.dask, against NumPy, SciPy and pandas."""

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose

import ndops as nd
import ndops.dask as ndd

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, about empty slices

CHUNKS = (5, 0, 1, 7, 2, 9, 6), (3, 1)
LABELS = {
    "scattered": np.random.default_rng(0).choice([-3, 0, 1, 2, 4, 40], 30),
    "sorted": np.repeat([-1, 1, 2, 3, 5, 6, 9], [2, 4, 1, 8, 5, 6, 4]),
    "two long groups": np.repeat([0, 1], [27, 3]),
    "none": np.full(30, -1),
}


@pytest.fixture(autouse=True)
def a_deep_tree_in_this_thread():
    with dask.config.set(scheduler="synchronous", split_every=3):
        yield


def sample(gaps=True, seed=1):
    rng = np.random.default_rng(seed)
    x = rng.normal(3, 2, (30, 4))
    if gaps:
        x[rng.random(x.shape) < 0.3] = x[6:14, 1] = np.nan
    return x


def assert_computes_to(lazy, expected, rtol=1e-11):
    found, expected = lazy.compute(), np.asarray(expected)
    assert (lazy.shape, lazy.dtype) == (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert_allclose(found, expected, rtol, atol=1e-13)


def by_numpy(x, labels, how, groups, **options):
    def reduced(part):
        if how == "count":
            return (~np.isnan(part)).sum(0)
        if not len(part) and how.endswith(("min", "max", "first", "last")):
            return np.full(x.shape[1], np.nan)
        if how in ("first", "nanlast"):
            return part[0] if how == "first" else pd.DataFrame(part).ffill().to_numpy()[-1]
        return getattr(np, how)(part, 0, **options)

    return np.stack([reduced(x[labels == group]) for group in range(groups)])


@pytest.mark.parametrize(
    "how", "sum nansum nanprod count mean nanmean var nanstd max nanmin any first nanlast nanmedian".split()
)
def test_group_reduce(how):
    x, options = sample(gaps=how != "var"), {"ddof": 1} if how in ("var", "nanstd") else {}
    for labels in LABELS.values():
        groups = labels.max() + 2
        lazy = ndd.group_reduce(da.from_array(x, CHUNKS), labels, how, groups=groups, **options)
        assert_computes_to(lazy, by_numpy(x, labels, how, groups, **options))
    lazy = ndd.group_reduce(da.from_array(x.T, CHUNKS[::-1]), LABELS["scattered"], how, -1, **options)
    assert_computes_to(lazy, by_numpy(x, LABELS["scattered"], how, 41, **options).T)


def test_the_state_of_a_group_is_wide_and_positions_count_along_the_whole_axis():
    labels = np.arange(8) % 2

    def lazy(values, how):
        return ndd.group_reduce(da.from_array(np.repeat(values, 2), 4), labels, how).compute().tolist()

    assert lazy(np.float32([2**24, 1, -(2**24), 1]), "sum") == [2, 2]
    assert lazy(np.array([2**62, 1, 1, 0]), "sum") == [2**62 + 2] * 2
    assert lazy(1e12 + np.arange(4), "var") == [1.25, 1.25]
    assert lazy(np.array([1, 2, 3, 6]) * 1j, "mean") == [3j, 3j]
    assert lazy(np.int8([-5, -3, -9, -4]), "max") == [-3, -3]
    assert ndd.group_reduce(da.arange(8, chunks=4), np.arange(8) // 2, "argmax").compute().tolist() == [1, 3, 5, 7]


def test_sorted_groups_stay_in_many_chunks():
    hourly = da.ones((240, 3), chunks=(50, 3))
    assert ndd.group_reduce(hourly, np.arange(240) // 24, "mean").chunks == ((2, 2, 2, 2, 2), (3,))


def test_weighted_means():
    x, holes, weights = sample(gaps=False), sample(), np.abs(sample(gaps=False, seed=2))
    for axis, given in (0, weights[:, 0]), (1, weights[0]), (None, weights), ((1, 0), weights.T), (0, None):
        for chunked in given, None if given is None else da.from_array(given, 4):
            found = ndd.average(da.from_array(x, CHUNKS), axis, chunked, True, keepdims=axis == 1)
            expected = np.average(x, axis, given, True, keepdims=axis == 1)
            assert_computes_to(found[0], expected[0])
            assert_computes_to(found[1], expected[1])
    expected = np.ma.average(np.ma.masked_invalid(holes), 1, weights[0]).filled(np.nan)
    assert_computes_to(ndd.nanaverage(da.from_array(holes, CHUNKS), 1, weights[0]), expected)
    assert np.isnan(ndd.nanaverage(da.ones(2, chunks=1), weights=[1, -1]).compute())
    with pytest.raises(ZeroDivisionError):
        ndd.average(da.ones(2, chunks=1), weights=[1, -1]).compute()


def test_covariance_and_correlation():
    x, holes = sample(gaps=False), sample()
    lazy = da.from_array(x, CHUNKS)
    assert_computes_to(ndd.cov(lazy, rowvar=False), np.cov(x.T))
    assert_computes_to(ndd.cov(lazy.T, x[:, 0] ** 2, bias=True), np.cov(x.T, x[:, 0] ** 2, bias=True))
    assert_computes_to(ndd.cov(da.from_array(x[:, 0], 7), ddof=3), np.cov(x[:, 0], ddof=3))
    assert_computes_to(ndd.corrcoef(lazy.T, dtype=np.float32), np.corrcoef(x.T).astype(np.float32), 1e-7)
    assert_computes_to(ndd.cov(da.from_array(1e12 + np.arange(8.0), 2)), 6.0)
    assert np.isnan(ndd.corrcoef(da.full(30, 0.1, chunks=7), x[:, 0]).compute()[0, 1])
    holes[:, 3] = np.where(np.isnan(holes[:, 3]), np.nan, 0.1)  # a constant has no correlation
    for least in 1, 14:
        lazy, frame = da.from_array(holes, CHUNKS), pd.DataFrame(holes)
        assert_computes_to(ndd.nancov(lazy, False, least), frame.cov(least))
        assert_computes_to(ndd.nancorr(lazy, False, least), frame.corr(min_periods=least))


@pytest.mark.parametrize("window, center", [(1, False), (2, True), (5, False), (12, True), (40, False)])
def test_windows(window, center):
    x, y = sample(), sample(seed=2)
    lazy, rolling = da.from_array(x, CHUNKS), pd.DataFrame(x).rolling(window, 1, center)
    for name in "sum", "median":
        assert_computes_to(getattr(ndd, f"move_{name}")(lazy, window, 1, 0, center=center), getattr(rolling, name)())
    assert_computes_to(ndd.move_quantile(lazy.T, window, 0.3, 1, center=center), rolling.quantile(0.3).T)
    found = ndd.move_cov(lazy, da.from_array(y, 11), window, 1, 0, center=center)
    assert_computes_to(found, rolling.cov(pd.DataFrame(y)).replace([np.inf, -np.inf], np.nan))


@pytest.mark.parametrize("name", [name for name in nd.__all__ if name.startswith("move_")])
def test_chunks_do_not_show_in_any_window(name):
    arrays = [sample(), sample(seed=2)][: 1 + name.endswith(("cov", "corr"))]
    options = {"window": 4, "min_count": 2, "axis": 0, "center": True} | ({"q": 0.3} if "quantile" in name else {})
    arrays = [np.tile(x, (3, 1)) for x in arrays]
    lazy = getattr(ndd, name)(*(da.from_array(x, ((25, 5, 19, 41), 4)) for x in arrays), **options)
    assert_computes_to(lazy, getattr(nd, name)(*arrays, **options))


@pytest.mark.parametrize("limit", [None, 1, 3, 50])
def test_fills(limit):
    x = sample()
    lazy, frame = da.from_array(x, CHUNKS), pd.DataFrame(x)
    assert_computes_to(ndd.ffill(lazy, 0, limit), frame.ffill(limit=limit))
    assert_computes_to(ndd.ffill(da.from_array(x, 10), 0, limit), frame.ffill(limit=limit))
    assert_computes_to(ndd.bfill(lazy.T, limit=limit), frame.bfill(limit=limit).T)
    for coords in None, np.arange(30) ** 1.2:
        places = pd.DataFrame(np.where(np.isnan(x), np.nan, (np.arange(30) if coords is None else coords)[:, None]))
        near = (places.bfill() - places.ffill()).to_numpy() <= (limit or np.inf)
        lines = pd.DataFrame(x, coords).interpolate("index", limit_area="inside")
        assert_computes_to(ndd.interpolate(lazy, 0, limit, coords), lines.where(near))


def test_order_statistics():
    x = sample().round()
    lazy = da.from_array(x, CHUNKS)
    for axis, keepdims in (0, False), (1, True), (None, False):
        assert_computes_to(ndd.median(lazy, axis, keepdims=keepdims), np.median(x, axis, keepdims=keepdims))
        assert_computes_to(ndd.nanmedian(lazy, axis, keepdims=keepdims), np.nanmedian(x, axis, keepdims=keepdims))
        options = {"method": "hazen", "keepdims": keepdims}
        assert_computes_to(
            ndd.nanquantile(lazy, [0.7, 0.2], axis, **options), np.nanquantile(x, [0.7, 0.2], axis, **options)
        )
    assert_computes_to(ndd.quantile(lazy, 0.4, 1), np.quantile(x, 0.4, 1))
    assert_computes_to(ndd.sort(lazy, 0), np.sort(x, 0))
    assert_computes_to(ndd.argsort(lazy), np.argsort(x, stable=True))
    assert_computes_to(ndd.rankdata(lazy, 1, method="min"), scipy.stats.rankdata(x, "min", axis=1))
    assert_computes_to(ndd.nanrankdata(lazy, 0), scipy.stats.rankdata(x, axis=0, nan_policy="omit"))


def test_whole_lines_make_no_chunk_larger():
    cube = da.ones((3650, 6, 1000), chunks=(73, 6, 1000))
    assert np.prod([max(lengths) for lengths in ndd.sort(cube, 0).chunks]) < 1.1 * 73 * 6 * 1000
    assert ndd.move_mean(cube, 31, axis=0).chunks == ndd.ffill(cube, 0, 5).chunks == cube.chunks


def test_bad_arguments_are_refused_before_any_task_runs():
    x = da.ones((4, 3), chunks=2)
    for error, message, call in [
        (ValueError, "length 4", lambda: ndd.group_reduce(x, [0, 1], "sum")),
        (ValueError, "labels need 3", lambda: ndd.group_reduce(x, [0, 1, 2, 0], "sum", groups=2)),
        (ValueError, "how must be", lambda: ndd.group_reduce(x, [0] * 4, "total")),
        (ValueError, "one array", lambda: ndd.group_reduce(x, [0] * 4, "minmax")),
        (TypeError, "in memory", lambda: ndd.group_reduce(x, da.zeros(4, dtype=int), "sum")),
        (ValueError, "weights of shape", lambda: ndd.average(x, 0, [1, 2])),
        (TypeError, "complex", lambda: ndd.cov(x * 1j)),
        (ValueError, "window", lambda: ndd.move_mean(x, 0)),
        (TypeError, "out", lambda: ndd.move_mean(x, 2, out=x)),
        (ValueError, "limit", lambda: ndd.ffill(x, 0, -1)),
        (ValueError, "coords", lambda: ndd.interpolate(x, 0, coords=[1, 2])),
        (ValueError, "range", lambda: ndd.quantile(x, 2, 0)),
        (np.exceptions.AxisError, "out of bounds", lambda: ndd.sort(x, 2)),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("rows", [0, 1])
def test_weights_of_a_selection_that_left_mostly_empty_chunks(rows):
    x, weights = sample(gaps=False)[:rows], np.ones(rows)
    lazy = ndd.nanaverage(da.from_array(x, ((0, rows, 0), (3, 1))), 0, weights)
    assert_computes_to(lazy, x[0] if rows else np.full(4, np.nan))


def test_weights_may_be_a_chunked_data_array():
    x, weights = sample(gaps=False), np.arange(30.0)
    assert_computes_to(ndd.average(x, 0, xr.DataArray(weights).chunk(7)), np.average(x, 0, weights))


def test_an_infinite_part_of_a_complex_mean_leaves_the_other():
    x = da.from_array(np.array([complex(np.inf, 1), 3j]), 1)
    assert ndd.mean(x).compute() == ndd.nanmean(x).compute() == complex(np.inf, 2)
