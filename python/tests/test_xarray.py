"""`.nd` on xarray objects in memory, against the plain methods. test_xarray_lazy.py has Dask."""

import gc
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from xarray.groupers import BinGrouper, SeasonGrouper, UniqueGrouper
from xarray_cases import NUMPY_ALONE, WITH_BOTTLENECK, WITH_FLOX, assert_same, check, pick, random_object, values

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, about slices of NaN

STATISTICS = ["count", "all", "any", "min", "max", "sum", "prod", "mean", "std", "var", "median"]
FLOATS = "f8", "f4"
SEEDS = 3


def seeded(name, count=SEEDS):
    return (np.random.default_rng([seed, *name.encode()]) for seed in range(count))


def options_for(name, rng):
    # The plain quantile keeps attributes even when it is told not to.
    options = {"keep_attrs": pick(rng, None, True, name == "quantile")}
    if name not in ("count", "all", "any"):
        options["skipna"] = pick(rng, None, None, True, False)
    if name in ("sum", "prod"):
        options["min_count"] = pick(rng, None, 1, 3)
    if name in ("std", "var"):
        options["ddof"] = pick(rng, 0, 1)
    return options


@pytest.mark.parametrize("name", [*STATISTICS, "cumsum", "cumprod"])
def test_reductions_and_running_results(name):
    for rng in seeded(name):
        obj, options = random_object(rng), options_for(name, rng)
        dim = pick(rng, None, ..., "time", "lat", ["lon", "time"]) if name != "cumprod" else "time"
        check(obj, lambda x: getattr(x, name)(dim, **options))


@pytest.mark.parametrize("name", ["argmin", "argmax"])
def test_positions(name):
    for rng in seeded(name):
        obj = random_object(rng).isel(lon=0)
        obj = obj.drop_vars("map", errors="ignore").where(obj.time != obj.time[2], 0.75)
        check(obj, lambda x: getattr(x, name)("time"))


def test_other_keywords_dtypes_and_empty_objects():
    rng = np.random.default_rng(0)
    x = xr.DataArray(values(rng, (6, 5), "f4"), dims=["a", "b"])
    check(x, lambda x: x.mean("a", keepdims=True))
    check(x, lambda x: x.sum(axis=1, dtype=np.float64))
    check(x > 0, lambda x: x.sum("a"))
    check(x.astype(np.complex128) * 1j, lambda x: x.std("b"))
    assert_same(x.astype(">f4").nd.max("a"), x.reduce(np.nanmax, "a"))
    check(
        xr.Dataset({"x": x, "text": ("a", list("abcdef")), "date": ("c", pd.date_range("2000", periods=2))}),
        lambda x: x.mean("a"),
    )
    for seed in range(3):
        empty = random_object(np.random.default_rng(seed), FLOATS, steps=0)
        for name in "count", "sum", "mean", "cumsum":
            check(empty, lambda x: getattr(x, name)("time"))
        assert_same(empty.nd.rolling(time=3).mean(), empty)
        assert_same(empty.nd.ffill("time").nd.interpolate_na("time"), empty)
        with pytest.raises(ValueError, match="must not be empty"):
            empty.nd.groupby("kind")


def test_quantile():
    for rng in seeded("quantile", SEEDS + 2):
        obj, options = random_object(rng, ("f8", "i8", "u1")), options_for("quantile", rng)
        q, dim = pick(rng, 0.3, [0.9, 0.1], [0.5]), pick(rng, None, "time", ["lon", "time"])
        method = pick(rng, "linear", "linear", "lower", "hazen")
        check(obj, lambda x: x.quantile(q, dim, method=method, **options))
    # Beside NaN, the dtype of NumPy's quantiles of float32 depends on where the NaN are.
    check(random_object(rng, ["f4"]).fillna(1), lambda x: x.quantile(0.3, "time"))


def test_rank():
    for rng in seeded("rank"):
        obj, dim, pct = random_object(rng), pick(rng, "time", "lat"), pick(rng, False, True)
        check(obj, lambda x: x.rank(dim, pct=pct), WITH_BOTTLENECK)


@pytest.mark.parametrize("name", ["ffill", "bfill"])
def test_fills(name):
    for rng in seeded(name):
        obj, dim, limit = random_object(rng), pick(rng, "time", "lat"), pick(rng, None, 1, 2)
        check(obj, lambda x: getattr(x, name)(dim, limit), WITH_BOTTLENECK)


@pytest.mark.parametrize(
    "options",
    [
        {"dim": "time"},
        {"dim": "time", "limit": 1, "keep_attrs": False},
        {"dim": "time", "max_gap": "19D"},
        {"dim": "time", "max_gap": 2, "use_coordinate": False},
        {"dim": "lat", "max_gap": 9.5},
        {"dim": "lon"},
    ],
    ids=str,
)
def test_interpolate_na(options):
    for rng in seeded(str(options), SEEDS // 2):
        check(random_object(rng, ("f8", "f4", "f8", "i2")), lambda x: x.interpolate_na(**options), WITH_BOTTLENECK)


@pytest.mark.parametrize("name", ["count", "sum", "mean", "min", "max", "std", "var", "median", "argmin", "argmax"])
def test_rolling(name):
    for rng in seeded(name):
        window = int(rng.integers(1, 9))
        arguments = {"time": window}, pick(rng, None, 1, (window + 1) // 2), pick(rng, False, True)
        keep_attrs = pick(rng, None, False)
        obj = random_object(rng, ("f8", "f4", "i8"))
        if name == "count" and isinstance(obj, xr.Dataset):
            obj = obj.drop_vars("map")  # xarray would take its values for counts
        # Without Bottleneck, xarray gives positions as integers where it can.
        options = WITH_BOTTLENECK if name.startswith("arg") else NUMPY_ALONE
        check(obj, lambda x: getattr(x.rolling(*arguments), name)(keep_attrs), options)


@pytest.mark.parametrize("name", ["count", "sum", "mean", "min", "max"])
def test_rolling_along_two_dimensions(name):
    for rng in seeded(name, SEEDS // 2):
        arguments = {"time": 4, "lat": 2}, pick(rng, None, 1, 2), pick(rng, True, {"time": True})
        check(random_object(rng, FLOATS), lambda x: getattr(x.rolling(*arguments), name)())
    opposite = xr.DataArray([[np.inf, 1, 2], [-np.inf, 3, 4]], dims=["a", "b"])
    check(opposite, lambda x: getattr(x.rolling(a=2, b=2, min_periods=1), name)())


def test_rolling_honours_ddof_and_takes_a_window_longer_than_the_data():
    x = xr.DataArray([1.0, 2, 4, 8], dims="a")
    check(x, lambda x: x.rolling(a=3).var(ddof=1))
    check(x, lambda x: x.rolling(a=9, min_periods=2, center=True).mean())


@pytest.fixture
def flox(monkeypatch):
    monkeypatch.setattr("flox.core.HAS_NUMBAGG", False, raising=False)  # which would take seconds to compile
    return WITH_FLOX


GROUPINGS = {
    "month": lambda x: x.groupby("time.month"),
    "season": lambda x: x.groupby("time.season"),
    "text": lambda x: x.groupby("kind"),
    "missing keys": lambda x: x.groupby("level"),
    "bins": lambda x: x.groupby_bins("level", [-5, 0, 1, 5, 9]),
    "resample": lambda x: x.resample(time="MS"),
    "resample right": lambda x: x.resample(time="20D", closed="right", label="right"),
}


@pytest.mark.parametrize("name", [*STATISTICS, "first", "last", "quantile"])
def test_groups(name):
    for rng in seeded(name, SEEDS):
        obj, options, grouping = random_object(rng), options_for(name, rng), pick(rng, *GROUPINGS.values())
        if name == "quantile":
            options |= {"q": pick(rng, 0.3, [0.9, 0.1]), "method": pick(rng, "linear", "nearest")}
        if name in ("first", "last", "quantile") and isinstance(obj, xr.Dataset):
            obj = obj["t"]  # the test with flox has these
        obj = obj.drop_vars("height" if name == "quantile" else [])
        check(obj, lambda x: getattr(grouping(x), name)(**options))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.groupby("lat").mean(),
        lambda x: x.groupby("region").mean(),
        lambda x: x.groupby("time.month").std(...),
        lambda x: x.groupby("kind").max(["lon", "time"]),
        lambda x: x.groupby("level").sum(...),
        lambda x: x.groupby(["kind", "time.year"]).mean(),
        lambda x: x.groupby(level=UniqueGrouper(), lat=BinGrouper([0, 8, 40])).sum(),
        lambda x: x.groupby(xr.DataArray(np.arange(12) % 5, dims="time")).median(),
    ],
)
def test_groups_of_several_dimensions_and_keys(call, flox):
    for rng in seeded("several", SEEDS // 2):
        obj = random_object(rng, ["f8"], steps=12)
        check(obj["t"] if isinstance(obj, xr.Dataset) else obj, call, flox)


def test_groups_of_a_dataset_where_xarray_needs_flox(flox):
    objects = (random_object(rng, ["f8"]) for rng in seeded("flox", 20))
    obj = next(obj for obj in objects if isinstance(obj, xr.Dataset))
    check(obj, lambda x: x.groupby("kind").first(), flox)
    check(obj.drop_vars("map"), lambda x: x.groupby("kind").quantile([0.2, 0.7]), flox)


@pytest.mark.filterwarnings("ignore:No index created")  # by the plain method
def test_a_dataset_is_grouped_by_one_of_its_variables():
    ds = xr.Dataset({"t": ("a", [1.0, 2, 6]), "level": ("a", [5, 3, 5]), "kind": ("a", ["y", "x", "x"])})
    assert check(ds, lambda x: x.groupby("level").mean()).t.values.tolist() == [2, 3.5]
    check(ds, lambda x: x.groupby("kind").max())


def test_groups_in_the_order_of_given_labels():
    x = xr.DataArray([1.0, 2, 6, 4], {"kind": ("a", list("bcab"))}, "a")
    check(x, lambda x: x.groupby(kind=UniqueGrouper(labels=np.array(["c", "a", "b"]))).min())


@pytest.mark.parametrize("seasons", [["DJF", "MAM", "JJA", "SON"], ["DJFM", "MAMJ"]])
def test_seasons(seasons):
    x = xr.DataArray(np.arange(14.0), {"time": pd.date_range("2001", periods=14, freq="MS")})
    check(x, lambda x: x.groupby(time=SeasonGrouper(seasons)).mean())


@pytest.mark.parametrize("op", ["__add__", "__sub__", "__mul__", "__truediv__"])
def test_arithmetic_with_groups(op):
    for rng in seeded(op):
        obj, grouping = random_object(rng), GROUPINGS[pick(rng, "month", "text", "missing keys")]
        with xr.set_options(**NUMPY_ALONE):
            other = grouping(obj).mean()
        other = pick(
            rng, other, other.isel(lat=[1, 0]), other.isel(lon=0), other.isel({[*other.dims][0]: slice(1, None)})
        )
        check(obj, lambda x: getattr(grouping(x), op)(other.copy()))


def test_arithmetic_with_long_runs_of_a_group():
    days = pd.date_range("2001-01-20", periods=50)
    x = xr.DataArray(values(np.random.default_rng(0), (50, 4100), "f8").copy("C"), {"time": days}, ["time", "cell"])
    normals = x.nd.groupby("time.month").max()
    check(x, lambda x: x.groupby("time.month") - normals)


@pytest.mark.parametrize("name", ["sum", "mean", "var", "std", "sum_of_weights", "sum_of_squares"])
def test_weighted(name):
    for rng in seeded(name):
        obj = random_object(rng, ("f8", "f4", "i8"))
        weights = xr.DataArray(rng.integers(0, 4, obj.sizes["lat"]), {"lat": obj.lat})
        weights = pick(
            rng, weights, weights / 4, weights > 0, weights[1:] / 4, weights * xr.DataArray([1, 0.5], dims="run")
        )
        options = {"dim": pick(rng, None, "lat", *[["lat", "lon"], ["time", "lat"]] * isinstance(obj, xr.DataArray))}
        options["keep_attrs"] = pick(rng, None, False)
        if name != "sum_of_weights":
            options["skipna"] = pick(rng, None, False)
        check(obj, lambda x: getattr(x.weighted(weights), name)(**options))


def test_weighted_drops_the_coordinates_that_xarray_does():
    x = xr.DataArray(np.ones((2, 3)), {"a": [1.0, 2]}, ["a", "b"])
    check(x, lambda o: o.weighted(x.a[0]).mean("a"))
    check(xr.Dataset({"x": x}, {"unused": [7, 8]}), lambda o: o.weighted(x.a).mean("a"))


def test_values_that_xarray_gets_wrong():
    x, ones = xr.DataArray([1, np.inf, -np.inf], dims="a"), xr.DataArray(np.ones(3, np.int8), dims="a")
    assert np.isnan(x.nd.weighted(ones).std())
    assert x.nd.quantile(1) == np.inf
    assert x.where(x < 0).nd.argmax("a") == 2
    assert (ones * 100).nd.weighted(ones).mean() == 100
    assert (ones > 0).nd.weighted(ones > 0).mean() == 1
    late = xr.DataArray([0, np.nan, 8], {"a": 2**60 + np.array([0, 1, 4])})
    assert late.nd.interpolate_na("a").values.tolist() == [0, 2, 8]


def test_digits_that_xarray_loses_are_kept():
    x = xr.DataArray(np.float32([[2**24] * 2, [1, 1], [1, 1], [-(2**24)] * 2]), {"k": ("a", [0] * 4)}, ["a", "b"])
    ones = xr.DataArray(np.ones(4, np.float32), dims="a")
    for total in x.nd.sum("a"), x.nd.groupby("k").sum()[0], x.nd.rolling(a=4).sum()[-1], x.nd.weighted(ones).sum("a"):
        assert total.values.tolist() == [2, 2]


def test_data_in_another_byte_order():
    x = xr.DataArray([[1.0, 5], [np.nan, 2], [4, 9]], {"k": ("a", [1, 0, 1])}, ["a", "b"])
    swapped = x.astype(">f8").assign_coords(k=x.k.astype(">i4"))
    for call in [
        lambda x: x.nd.weighted(x.k + 1).std("a"),
        lambda x: x.nd.weighted(x[0]).mean("b"),
        lambda x: x.nd.groupby("k") - x.nd.groupby("k").quantile(0.5),
        lambda x: x.nd.rolling(a=2, b=2, min_periods=1).sum(),
        lambda x: x.nd.interpolate_na("a", limit=1).nd.rank("a"),
    ]:
        xr.testing.assert_identical(call(swapped), call(x))


def test_the_encoding_of_a_file_does_not_reach_a_result():
    x = xr.DataArray([1.0, np.nan, 4], dims="a")
    x.encoding = {"dtype": "int16", "scale_factor": 1}
    assert x.nd.rolling(a=2).mean().encoding == x.nd.interpolate_na("a").encoding == {}


@pytest.mark.parametrize("field", "year quarter month day dayofyear dayofweek hour minute second".split())
def test_fields_of_dates(field):
    x = xr.DataArray(np.arange(9.0), {"time": pd.date_range("2001", periods=9, freq="4000001s")})
    check(x, lambda x: x.groupby(f"time.{field}").sum())
    check(
        x.isel(time=[0, 1, 2]).assign_coords(time=pd.to_datetime(["2001-02-03", None, "2002-07-09"])),
        lambda x: x.groupby(f"time.{field}").sum(),
    )


def test_a_result_has_its_own_attributes():
    x = xr.DataArray([1.0, 2], {"a": ("a", [5, 6], {"units": "m"})}, attrs={"units": "K"})
    result = x.nd.rolling(a=1).sum()
    result.attrs["units"] = result.a.attrs["units"] = "other"
    assert (x.units, x.a.units) == ("K", "m")


def test_the_data_is_not_copied():
    days = pd.date_range("2001", periods=400)
    x = xr.DataArray(np.ones((50, 400, 50), np.float32), {"time": days}, ["lat", "time", "lon"]).transpose("time", ...)
    normals, area = x.nd.groupby("time.month").mean(), xr.DataArray(np.ones(50), dims="lat")
    for call in [
        lambda: x.nd.std("time"),
        lambda: x.nd.quantile([0.1, 0.9], "time"),
        lambda: x.nd.resample(time="MS").mean(),
        lambda: x.nd.groupby("time.month") - normals,
        lambda: x.nd.rolling(time=9, center=True).mean(),
        lambda: x.nd.interpolate_na("time", max_gap="3D"),
        lambda: x.nd.weighted(area).mean(["lat", "lon"]),
    ]:
        tracemalloc.start()
        result = call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < result.nbytes + x.nbytes / 4


def test_an_object_goes_as_soon_as_it_is_dropped():
    x = xr.DataArray(np.ones(3), {"a": [1, 2, 3]})
    data = weakref.ref(x.data)
    gc.disable()
    try:
        x.nd.mean(), x.nd.rolling(a=2).mean(), x.nd.groupby("a").sum(), x.nd.weighted(x).mean()
        del x
        assert data() is None
    finally:
        gc.enable()


def test_dates_of_another_calendar():
    days = xr.date_range("2001", periods=40, freq="9D", calendar="360_day", use_cftime=True)
    x = xr.DataArray(values(np.random.default_rng(0), 40, "f8"), {"time": days})[np.arange(40) % 7 != 3]
    x[[4, 9, 10]] = np.nan
    check(x, lambda x: x.groupby("time.month").mean())
    check(x, lambda x: x.resample(time="QS").max())
    check(x, lambda x: x.interpolate_na("time", max_gap="20D"), WITH_BOTTLENECK)


def test_a_refusal_names_the_plain_method():
    x = xr.DataArray(np.ones((4, 2)), {"time": pd.date_range("2001", periods=4)}, ["time", "b"])
    for method, call in [
        ("mean", lambda: x.time.nd.mean()),
        ("sum", lambda: x.astype(np.longdouble).nd.sum()),
        ("sum", lambda: x.nd.sum(initial=3)),
        ("median", lambda: (x * 1j).nd.median()),
        ("argmax", lambda: x.nd.argmax(["time", "b"])),
        ("quantile", lambda: x.nd.quantile(0.5, interpolation="lower")),
        ("rank", lambda: x.astype(str).nd.rank("b")),
        ("ffill", lambda: x.astype(object).nd.ffill("b")),
        ("interpolate_na", lambda: x.nd.interpolate_na("time", "cubic")),
        ("interpolate_na", lambda: x.nd.interpolate_na("time", fill_value="extrapolate")),
        ("rolling(...).std", lambda: x.nd.rolling(time=2, b=2).std()),
        ("rolling(...).mean", lambda: x.nd.rolling(time=2).mean(skipna=False)),
        ("groupby", lambda: x.stack(z=["time", "b"]).nd.groupby("z")),
        ("groupby(...).mean", lambda: x.nd.groupby("time.day").mean("b")),
        ("resample(...).sum", lambda: x.nd.resample(time="2D").sum(engine="flox")),
        ("weighted(...).mean", lambda: (x * 1j).nd.weighted(x).mean()),
    ]:
        with pytest.raises(TypeError) as refusal:
            call()
        assert f"the plain .{method}()" in str(refusal.value)
    with pytest.raises(AttributeError, match=r"the plain \.rolling\(\.\.\.\)\.construct\(\)"):
        x.nd.rolling(time=2).construct("window")


def test_mistakes_are_the_errors_that_xarray_makes_them():
    x = xr.DataArray([1.0, np.nan, 3], {"a": [3, 1, 2]})
    for call in [
        lambda x: x.mean("nowhere"),
        lambda x: x.quantile(0.5, "nowhere"),
        lambda x: x.quantile(1.5),
        lambda x: x.rolling(nowhere=2),
        lambda x: x.rolling(a=0),
        lambda x: x.interpolate_na("a"),
        lambda x: x.groupby("nowhere"),
        lambda x: x.groupby(xr.DataArray([1, 2], dims="a")),
        lambda x: x.groupby("a") - 1,
        lambda x: x.weighted(xr.DataArray([1, np.nan, 1], dims="a")),
    ]:
        with xr.set_options(**NUMPY_ALONE), pytest.raises((ValueError, KeyError, TypeError)) as plain:
            call(x)
        with pytest.raises(plain.type):
            call(x.nd)


def test_only_this_module_needs_xarray(run_python):
    done = run_python("import sys; sys.modules['xarray'] = None; import ndops; import ndops.xarray", status=1)
    assert "ImportError: ndops.xarray needs xarray" in done.stderr
