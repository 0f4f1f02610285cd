"""`.nd` beside pandas itself, on random objects and arguments. `make harden` runs many more of them."""

import tracemalloc
from operator import methodcaller

import numpy as np
import pytest

pd = pytest.importorskip("pandas", minversion="3")

from pandas_cases import DTYPES, agree, column, dtypes_of, either, frame, options, pick, rounds, series  # noqa: E402

import ndops.pandas  # noqa: E402, F401

BOTH = False, True
NUMBERS = ["f8", "f8", "f4", "i8", "u1"]
WIDE = ["f8", "f8", "i8", "u1", "?"]  # pandas 3.1 widens the means of float32 groups if the keys are sorted
EXTRAS = {name: {"min_count": (0, 1, 5)} for name in ("sum", "prod")}
EXTRAS |= {name: {"ddof": (0, 1, 2)} for name in ("var", "std", "sem")}
STATISTICS = ["sum", "prod", "mean", "median", "min", "max", "var", "std", "sem", "skew", "kurt"]


def axes(obj):
    return (0, "index") if obj.ndim == 1 else (0, 1, 1, "columns")


def agree_along(obj, name, **keywords):
    """Rows that mix bools and numbers are objects to pandas, and may be refused."""
    mixed = len({dtype.kind == "b" for dtype in dtypes_of(obj)}) > 1
    agree(obj, methodcaller(name, **keywords), refusable=mixed and keywords.get("axis", 0) != 0)


@pytest.mark.parametrize("name", [*STATISTICS, "any", "all", "idxmax", "idxmin"])
def test_reductions(name):
    for rng in rounds():
        obj = either(rng)
        choices = axes(obj) if name.startswith("idx") else (*axes(obj), None)
        agree_along(obj, name, **options(rng, axis=choices, skipna=BOTH, **EXTRAS.get(name, {})))


def test_count():
    for rng in rounds():
        agree(series(rng), methodcaller("count"))
        agree(frame(rng), methodcaller("count", **options(rng, axis=(0, 1))))


@pytest.mark.parametrize("name", ["mean", "max", "count", "cumsum", "rank", "corr", "cov"])
def test_numeric_only(name):
    for rng in rounds():
        obj = frame(rng, infinite=False).assign(text="a", span=pd.Timedelta(1))
        agree(obj.drop(columns="span") if name == "cov" else obj, methodcaller(name, numeric_only=True))


def test_quantile():
    for rng in rounds():
        obj = either(rng, dtypes=NUMBERS, infinite=False)
        methods = "linear", "lower", "higher", "midpoint", "nearest"
        keywords = options(rng, q=(0, 0.3, 1, [0.25], [0.9, 0.1], 2), interpolation=methods)
        agree_along(obj, "quantile", **keywords, **options(rng, axis=(0, 1)) if obj.ndim == 2 else {})


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "cummin"])
def test_running_results(name):
    for rng in rounds():
        obj = either(rng)
        agree_along(obj, name, **options(rng, axis=axes(obj), skipna=BOTH))


@pytest.mark.parametrize("method", ["average", "min", "max", "first", "dense"])
def test_rank(method):
    for rng in rounds():
        obj = either(rng)
        agree_along(obj, "rank", method=method, **options(rng, axis=axes(obj), ascending=BOTH, pct=BOTH))


def test_pct_change():
    for rng in rounds():
        obj = either(rng, dtypes=NUMBERS)
        agree_along(obj, "pct_change", **options(rng, periods=(0, 1, 3, -2, 50), axis=axes(obj)))


LIMITS = {"limit": (1, 2, 2, 5), "limit_area": (None, "inside", "outside")}


@pytest.mark.parametrize("name", ["ffill", "bfill"])
def test_fills(name):
    for rng in rounds():
        obj = either(rng)
        agree_along(obj, name, **options(rng, axis=axes(obj), **LIMITS))


@pytest.mark.parametrize("direction", [None, "backward", "Both"])
def test_interpolate(direction):
    for rng in rounds():
        obj = either(rng, dtypes=NUMBERS)
        agree_along(obj, "interpolate", limit_direction=direction, **options(rng, axis=axes(obj), **LIMITS))
        steps = np.cumsum(rng.integers(1, 9, len(obj)))
        agree_along(obj.set_axis(steps), "interpolate", method="index", limit_direction=direction)
        days = pd.to_datetime(steps, unit="D", utc=True)
        agree_along(obj.set_axis(days), "interpolate", method="time", limit_direction=direction)


@pytest.mark.parametrize("name", ["corr", "cov"])
def test_correlation(name):
    for rng in rounds():
        keywords = options(rng, min_periods=(1, 5, 30))
        agree(frame(rng), methodcaller(name, **keywords))
        x, y = (series(rng).reset_index(drop=True) for _ in range(2))
        agree(x, methodcaller(name, y[::-1], **keywords))


def windows(rng, step=(None, 1, 3)):
    if rng.random() < 0.3:
        return methodcaller("expanding", **options(rng, min_periods=(0, 1, 4, 30)))
    keywords = options(rng, min_periods=(0, 1, 2, 3), center=BOTH, step=step)
    return methodcaller("rolling", pick(rng, 1, 3, 4, 9, 30), **keywords)


@pytest.mark.parametrize(
    "name", ["sum", "mean", "median", "min", "max", "var", "std", "sem", "count", "quantile", "rank"]
)
def test_windows(name):
    for rng in rounds():
        choices = (
            {"ascending": BOTH, "pct": BOTH}
            if name == "rank"
            else EXTRAS[name]
            if name in ("var", "std", "sem")
            else {}
        )
        keywords = {"q": pick(rng, 0, 0.3, 1)} if name == "quantile" else options(rng, **choices)
        window, statistic = windows(rng), methodcaller(name, **keywords, **options(rng, numeric_only=BOTH))
        # pandas' variance of equal numbers can be 1e-15, and its root is then far from 0.
        agree(either(rng), lambda obj: statistic(window(obj)), name == "rank", atol=1e-6 * (name in ("std", "sem")))


@pytest.mark.parametrize("name", ["cov", "corr"])
def test_windows_of_pairs(name):
    for rng in rounds():
        obj, window = either(rng, dtypes=["f8"]), windows(rng, step=[None])
        obj += rng.random(obj.shape)  # pandas' correlation with a constant is whatever its roundings leave
        line = pd.Series(column(rng, len(obj), "f8", False), obj.index, name="price") + rng.random(len(obj))
        other = pick(rng, line, obj * obj)
        agree(obj, lambda obj: getattr(window(obj), name)(other), atol=1e-6)
        agree(line, lambda line: getattr(window(line), name)(obj), atol=1e-6)


@pytest.mark.parametrize("name", ["mean", "var", "std"])
def test_exponential_windows(name):
    for rng in rounds():
        keywords = pick(rng, {"com": 2}, {"span": 5.5}, {"halflife": 3}, {"alpha": 0.3}, {"alpha": 1}, {"alpha": 2})
        keywords |= options(rng, min_periods=(0, 3), adjust=BOTH, ignore_na=BOTH)
        statistic = methodcaller(name, **{} if name == "mean" else options(rng, bias=BOTH))
        agree(either(rng), lambda obj: statistic(obj.ewm(**keywords)), atol=1e-6 * (name == "std"))


def test_windows_select_columns():
    obj = pd.DataFrame({"a": [1.0, 2, 4], "b": [3, 1, 2], "text": list("xyz")})
    for columns in "a", ["b", "a"]:
        agree(obj, lambda obj: obj.rolling(2)[columns].mean())
        agree(obj, lambda obj: obj.ewm(2)[columns].mean())


def key(rng, rows):
    codes = rng.integers(0, 4, rows)
    return pick(
        rng,
        codes * 2,
        (codes * 2 - 3).astype("i1"),
        codes + 2000,
        codes * 10**12,
        np.where(codes == 1, np.nan, codes / 2),
        pd.array(np.array(["b", None, "a", "c"])[codes], "str"),
        pd.Categorical.from_codes(codes - 1, ["z", "y", "x", "unused"]),
        codes > 1,
    )


def grouped(rng, **how):
    """An object, and a function that groups it."""
    obj = either(rng, **how)
    keywords, selection = options(rng, sort=BOTH, dropna=BOTH, observed=BOTH), None
    by = pick(rng, key(rng, len(obj)), pd.Series(key(rng, len(obj)), obj.index, name="key"), None)
    if isinstance(obj.index, pd.DatetimeIndex) and rng.random() < 0.5:
        obj, by, keywords = obj.iloc[rng.permutation(len(obj))[::2]], pd.Grouper(freq="W"), {}
    elif obj.ndim == 2 and rng.random() < 0.7:
        by = pick(rng, "k0", ["k0"], ["k1", "k0"])
        selection = pick(rng, None, *obj.columns[:1], list(obj.columns[:2]))
        obj = obj.assign(**{name: key(rng, len(obj)) for name in np.atleast_1d(by).tolist()})
    if obj.ndim == 2:
        keywords |= options(rng, as_index=BOTH)

    def group(obj):
        groups = obj.groupby(by, level=0 if by is None else None, **keywords)
        return groups[selection] if selection else groups

    return obj, group


@pytest.mark.parametrize("name", [*STATISTICS, "first", "last", "any", "all", "count", "size"])
def test_groups(name):
    for rng in rounds():
        dtypes = {"mean": WIDE, "skew": ["f8", "f4"], "kurt": ["f8", "f4"]}.get(name, DTYPES)
        obj, group = grouped(rng, dtypes=dtypes, infinite=name not in ("skew", "kurt"))
        choices = EXTRAS["sum"] if name in ("min", "max", "first", "last") else EXTRAS.get(name, {})
        keywords = {} if name in ("count", "size") else options(rng, skipna=BOTH, **choices)
        agree(obj, lambda obj: getattr(group(obj), name)(**keywords))


def test_group_quantiles():
    for rng in rounds():
        obj, group = grouped(rng, dtypes=NUMBERS, infinite=False)
        keywords = options(rng, q=(0.3, 1, [0.75, 0.25]), interpolation=("lower", "higher", "midpoint"))
        agree(obj, lambda obj: group(obj).quantile(**keywords))


@pytest.mark.parametrize("groups", [2, 30_000])
def test_quantiles_of_large_groups_and_of_many(groups):
    rng = np.random.default_rng(0)
    obj = pd.DataFrame(rng.normal(size=(60_001, 3)), rng.integers(0, groups, 60_001))
    for rows in obj, obj.sort_index():
        found, expected = (side.groupby(level=0).quantile(0.3) for side in (rows.nd, rows))
        np.testing.assert_allclose(found, expected, atol=1e-14)


@pytest.mark.parametrize("method", ["agg", "transform"])
def test_groups_by_the_name_of_a_function(method):
    for rng in rounds():
        obj, group = grouped(rng, dtypes=WIDE[:-1], infinite=False)
        name = pick(rng, "mean", "sum", "max", "std", "count")
        agree(obj, lambda obj: getattr(group(obj), method)(name))


def test_sums_of_groups_widen_when_they_must():
    obj = pd.DataFrame({"key": [0, 0, 1, 1], "small": np.full(4, 100, "i1"), "large": 2**60 + 1})
    assert obj.nd.groupby("key").small.sum().tolist() == [200, 200]
    assert obj.nd.groupby("key").large.sum().tolist() == [2**61 + 2] * 2


def test_where_pandas_is_inconsistent():
    assert pd.Series([1, 2, 4], dtype="f4").nd.groupby([0, 0, 1]).mean().dtype == np.float32
    assert pd.Series([1, 2, 3]).nd.groupby([0, 0, 0]).skew().dtype == np.float64
    assert pd.Series([2, 7, np.inf]).nd.quantile(0.5) == 7
    assert pd.DataFrame({"a": [1, 3, np.nan]}).nd.cov(ddof=0).iloc[0, 0] == 1
    assert pd.DataFrame({"id": [2**60 + 1, 2**60], "x": 0.5}).nd.rank()["id"].tolist() == [2, 1]


LARGE = [
    lambda obj: obj.std(),
    lambda obj: obj.median(),
    lambda obj: obj.cumsum(),
    lambda obj: obj.pct_change(),
    lambda obj: obj.interpolate(),
    lambda obj: obj.rank(pct=True),
    lambda obj: obj.rolling(50, min_periods=9).std(),
    lambda obj: obj.ewm(span=9).mean(),
    lambda obj: obj.groupby(level=0).mean(),
]


@pytest.mark.parametrize("order", "CF")
def test_a_large_block_is_not_copied(order):
    rng = np.random.default_rng(0)
    values = np.asarray(column(rng, 3001 * 67, "f8", False).reshape(3001, 67), order=order)
    obj = pd.DataFrame(values, rng.integers(0, 30, 3001), copy=False)
    for call in LARGE:
        tracemalloc.start()
        result = call(obj.nd)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < result.to_numpy().nbytes + values.nbytes / 8
        agree(obj, call)


def test_a_result_shares_nothing_with_its_source():
    obj = pd.DataFrame({"a": [1, 2], "b": [1.0, 2.0]})
    for result in obj.nd.ffill(), obj.nd.interpolate(), obj.nd.cummax(axis=1):
        result.iloc[0] = 9
        result.index.name = result.columns.name = "changed"
    pd.testing.assert_frame_equal(obj, pd.DataFrame({"a": [1, 2], "b": [1.0, 2.0]}))


@pytest.mark.parametrize(
    ("call", "method"),
    [
        (lambda obj: obj.assign(text="a").nd.mean(), "mean"),
        (lambda obj: obj.astype("Float64").nd.cumsum(), "cumsum"),
        (lambda obj: obj.astype("f2").nd.sum(), "sum"),
        (lambda obj: obj.astype(complex).nd.rolling(2).sum(), "rolling(...).sum"),
        (lambda obj: obj.assign(flag=True).nd.max(axis=1), "max"),
        (lambda obj: obj.nd.rank(na_option="top"), "rank"),
        (lambda obj: obj.nd.corr("kendall"), "corr"),
        (lambda obj: obj.nd.ffill(inplace=True), "ffill"),
        (lambda obj: obj.nd.interpolate("cubic"), "interpolate"),
        (lambda obj: obj[::-1].nd.interpolate("time"), "interpolate"),
        (lambda obj: obj.nd.rolling("2D"), "rolling"),
        (lambda obj: obj.nd.rolling(2, closed="left"), "rolling"),
        (lambda obj: obj.nd.rolling(2).mean(engine="numba"), "rolling(...).mean"),
        (lambda obj: obj.nd.rolling(2).corr(), "rolling(...).corr"),
        (lambda obj: obj.nd.expanding().cov(obj["a"][1:]), "expanding(...).cov"),
        (lambda obj: obj.nd.ewm(halflife="1D", times=obj.index), "ewm"),
        (lambda obj: obj.nd.groupby("a").agg(["sum", "max"]), "groupby(...).agg"),
        (lambda obj: obj.nd.groupby("a").transform(abs), "groupby(...).transform"),
    ],
)
def test_a_refusal_names_the_plain_method(call, method):
    with pytest.raises(TypeError) as error:
        call(pd.DataFrame({"a": [1.0, 2, 4], "b": 1.5}, pd.date_range("2020", periods=3)))
    assert f"use the plain .{method}()" in str(error.value)


@pytest.mark.parametrize("keywords", [{"limit": 0}, {"limit": 1.5}, {"limit_area": "near"}, {"axis": 1}])
def test_bad_limits_and_axes(keywords):
    for name in "ffill", "interpolate":
        with pytest.raises(ValueError):
            getattr(pd.Series([1, np.nan]).nd, name)(**keywords)


def test_a_missing_method_is_named():
    with pytest.raises(AttributeError, match=r"plain \.rolling\(\.\.\.\)\.apply\(\)"):
        pd.Series([1.0]).nd.rolling(1).apply(sum)
