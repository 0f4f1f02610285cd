"""Moving windows, exponential weights, interpolation, fills and differences, against their definitions."""

import datetime
import functools
import math
import zlib
from fractions import Fraction

import numpy as np
import pytest
from layouts import DTYPES, relaid, same_bits, scattered
from numpy.testing import assert_allclose, assert_array_equal
from references import windows as reference

import ndops as nd

NAN, INF = math.nan, math.inf
MOVING = "sum mean count var std cov corr min max argmin argmax median quantile rank".split()
PAIRS = "cov", "corr"
EXACT = "count", "min", "max", "argmin", "argmax"

# Shapes, axes and windows: narrow and wide strips with tails; lines that are transposed; segments of one line;
# windows of several chunks, in segments and in parts; windows longer than the axis; many short lines.
GEOMETRIES = [
    ((90, 37), 0, 7),
    ((70, 3, 150), 0, 31),
    ((19, 700), 1, 20),
    ((3, 210, 5), 1, 2),
    ((40_000,), 0, 5),
    ((3001, 2), 0, 64),
    ((9000,), 0, 1100),
    ((12_000, 5), 0, 600),
    ((5, 1500), -1, 1300),
    ((6, 800), 1, 2100),
    ((17, 9), 0, 40),
    ((300, 3), 1, 1),
]


def sample(rng, shape, axis, dtype):
    """Numbers with ties, and either no NaN, a few, most, or long runs of them."""
    x = np.where(rng.random(shape) < 0.3, rng.integers(-2, 3, shape), rng.standard_normal(shape)) + rng.choice([0, 50])
    x[rng.random(shape) < rng.choice([0, 0.05, 0.2, 0.9])] = NAN
    for _ in range(rng.integers(3)):
        start = rng.integers(shape[axis])
        np.moveaxis(x, axis, 0)[start : start + rng.integers(shape[axis] // 3 + 1)] = NAN
    return x.astype(dtype)


def some_places(rng, length, count):
    return np.unique([0, length - 1, *rng.integers(length, size=count)]) if length > count else np.arange(length)


def on_any_threads(compute):
    with nd.threads(1):
        alone = compute()
    with nd.threads(5):
        assert same_bits(compute(), alone)
    return alone


def assert_near(got, want, scale, label, exact=False):
    """Within a rounding to the result's type, and some roundings of a float64 of the given size."""
    rtol, atol = (0, 0) if exact else (np.finfo(got.dtype).eps, 2.0**-52 * scale)
    assert_allclose(got, want.astype(np.float64), rtol=rtol, atol=atol, err_msg=label)


def check_moving(name, rng, shape, axis, window, dtype, work=25_000):
    inputs = [sample(rng, shape, axis, dtype) for _ in range(1 + (name in PAIRS))]
    inputs = [relaid(x, rng) if rng.random() < 0.3 else x for x in inputs]
    options = {"center": bool(rng.integers(2)), "min_count": rng.choice([None, 0, 1, 1, 1, (window + 3) // 4])}
    if name in ("var", "std", "cov"):
        options["ddof"] = rng.choice([0, 1, 1.5])
    if name == "quantile":
        options["q"] = rng.choice([0, 1, 0.25, rng.random(), rng.random()])
    got = on_any_threads(lambda: getattr(nd, f"move_{name}")(*inputs, window, axis=axis, **options))
    assert (got.dtype, got.shape) == (dtype, shape)
    places = some_places(rng, shape[axis], max(6, work * shape[axis] // (window * math.prod(shape))))
    want = reference.moving(name, [np.moveaxis(x, axis, -1) for x in inputs], window, places, **options)
    scale = 500 * (window if name == "sum" else 1)
    label = f"{name} of {dtype.__name__}{shape}, strides {inputs[0].strides}, axis {axis}, window {window}, {options}"
    assert_near(np.moveaxis(got, axis, -1)[..., places], want, scale, label, name in EXACT)


@pytest.mark.parametrize("name", MOVING)
def test_moving_statistic_matches_its_definition(name, isa):
    rng = np.random.default_rng(zlib.crc32(f"{name} {isa}".encode()))
    for number, geometry in enumerate(GEOMETRIES):
        check_moving(name, rng, *geometry, (np.float32, np.float64)[(number + len(isa) // 2) % 2])


@pytest.mark.parametrize("seed", range(6))
def test_random_geometry_matches_and_has_the_same_bits_on_any_threads(seed):
    rng = np.random.default_rng(seed)
    for name in MOVING:
        lines = [int(n) for n in rng.choice([1, 2, 3, 9, 33], rng.integers(3))]
        length = int(rng.integers(1, max(3, 20_000 // math.prod(lines))))
        axis = rng.integers(len(lines) + 1)
        window = int(math.exp(rng.uniform(0, math.log(min(2 * length, 4000)))))
        check_moving(
            name, rng, (*lines[:axis], length, *lines[axis:]), axis, window, rng.choice([np.float32, np.float64])
        )


@pytest.mark.parametrize("window", [1, 3, 64, 511, 512, 513, 1500, 7000])
@pytest.mark.parametrize("center", [False, True])
def test_every_place_of_a_long_line_is_right(window, center):
    """The tests above look at some places only. Whole numbers make all of them cheap to check."""
    x = np.random.default_rng(window).integers(-9, 10, 70_001)
    ahead = (window - 1) // 2 if center else 0
    totals, ends = np.append(0, x.cumsum()), np.arange(1, len(x) + 1) + ahead
    first, last = np.maximum(ends - window, 0), np.minimum(ends, len(x)) - 1
    for lines in (x, x.astype(np.float32), np.repeat(x[:, None], 5, 1)):
        got = on_any_threads(lambda lines=lines: nd.move_sum(lines, window, 1, 0, center=center))
        assert (got.T == totals[last + 1] - totals[first]).all()
    places = np.arange(len(x), dtype=np.float64)
    assert_array_equal(on_any_threads(lambda: nd.move_median(places, window, 1, center=center)), (first + last) / 2)
    ranks = (2 * places - first - last) / np.maximum(last - first, 1)
    assert_array_equal(on_any_threads(lambda: nd.move_rank(places, window, 1, center=center)), ranks)


def test_what_leaves_a_window_leaves_no_trace(isa):
    assert nd.move_std([3e11, 2, 4, 6, 8], 3, ddof=1)[-1] == 2
    assert nd.move_mean([0.7, 0.1, 0, 0], 2)[-1] == 0
    assert_array_equal(nd.move_mean([1, INF, 2, 4, 6], 2), [NAN, INF, INF, 3, 5])
    rng = np.random.default_rng(0)
    for name in MOVING:
        for window in (5, 700):
            clean = rng.standard_normal((1 + (name in PAIRS), 4 * window))
            move = functools.partial(getattr(nd, f"move_{name}"), **({"q": 0.3} if name == "quantile" else {}))
            for spike in (1e300, -INF, NAN):
                spoiled, place = clean.copy(), rng.integers(2 * window)
                spoiled[0, place] = spike
                assert same_bits(move(*spoiled, window)[place + window :], move(*clean, window)[place + window :]), name


@pytest.mark.parametrize("window", [3, 1000])
def test_infinities_are_numbers(window, isa):
    x = np.array([1, INF, INF, 2, -INF, NAN, -INF, 3])
    for name in "sum min max argmin median rank var".split():
        want = reference.moving(name, [x], window, np.arange(len(x)), 1)
        assert_allclose(getattr(nd, f"move_{name}")(x, window, 1), want.astype(float), rtol=1e-15, err_msg=name)
    assert_array_equal(nd.move_median([1e308, 1.5e308], 2), [NAN, 1.25e308])
    assert_array_equal(nd.interpolate([INF, NAN, INF, NAN, 1, NAN, -INF]), [INF, INF, INF, INF, 1, -INF, -INF])
    assert_array_equal(nd.ewm_mean([1, INF, 2, NAN], alpha=0.7), [1, INF, INF, INF])


@pytest.mark.parametrize("window", [10, 2000])
def test_a_constant_has_no_spread_and_a_large_mean_costs_no_digits(window, isa):
    noise = np.random.default_rng(1).integers(-1000, 1000, (2, 5000)) / 1024
    constant = np.full(5000, 0.1)
    assert not nd.move_var(constant, window, 1).any()
    assert np.isnan(nd.move_corr(constant, noise[0], window)).all()
    assert (nd.ewm_mean(constant, span=window) == 0.1).all()
    assert not nd.ewm_var(constant, span=window)[1:].any()
    assert_allclose(nd.move_var(noise + 1e12, window), nd.move_var(noise, window), rtol=1e-13)
    assert_allclose(nd.move_corr(*noise + 1e12, window), nd.move_corr(*noise, window), atol=1e-13)


def test_an_expanding_window_stays_accurate():
    n = 2**20
    assert abs(nd.move_sum(np.full(n, 0.1), n)[-1] / (0.1 * n) - 1) < 1e-13  # a plain running sum is off by 1e-11
    x = np.tile([1.0, 2.0], n // 2)
    x[0] = 1e9 + 0.5
    total, squares = (Fraction(x[0]) ** k - 1 + (1 + 2**k) * n // 2 for k in (1, 2))
    assert nd.move_var(x, 2**62, 1)[-1] == pytest.approx(float(squares / n - (total / n) ** 2), rel=1e-11)


@pytest.mark.parametrize("name", ["mean", "var", "std"])
def test_weighted_statistic_matches_its_definition(name, isa):
    rng = np.random.default_rng(zlib.crc32(f"{name} {isa}".encode()))
    for shape, axis, _ in GEOMETRIES:
        x = sample(rng, shape, axis, rng.choice([np.float32, np.float64]))
        x = relaid(x, rng) if rng.random() < 0.3 else x
        options = {"alpha": rng.choice([0.02, 0.1, 0.25]), "min_periods": rng.choice([0, 0, 7])}
        options |= {flag: bool(rng.integers(2)) for flag in ["adjust", "ignore_na", "bias"][: 2 + (name != "mean")]}
        got = on_any_threads(
            lambda x=x, axis=axis, options=options: getattr(nd, f"ewm_{name}")(x, axis=axis, **options)
        )
        assert got.dtype == x.dtype
        lines, results = (np.moveaxis(a, axis, -1).reshape(-1, shape[axis]) for a in (x, got))
        for place in some_places(rng, shape[axis], 3):
            line = rng.integers(len(lines))
            want = np.array(reference.weighted(name, lines[line, : place + 1], **options))
            assert_near(results[line, place], want, 4000, f"{shape} at {line}, {place}: {options}")


@pytest.mark.parametrize("name", ["mean", "var"])
def test_segments_of_a_weighted_line_remember_what_they_must(name):
    """Spikes and gaps outlast a segment's warm-up. Lines that lie side by side have no segments."""
    x = np.random.default_rng(2).standard_normal(100_000)
    x[[5000, 41_000]], x[20_000:30_000], x[-9000] = 1e120, NAN, INF
    weighted = getattr(nd, f"ewm_{name}")
    for options in (
        {"alpha": 0.1},
        {"alpha": 0.3, "ignore_na": True},
        {"span": 40, "adjust": False, "min_periods": 300},
    ):
        whole = weighted(np.repeat(x[:, None], 4, 1), axis=0, **options)[:, 0]
        assert_allclose(on_any_threads(lambda options=options: weighted(x, **options)), whole, rtol=1e-12, atol=1e-15)


def test_weights_are_those_that_pandas_documents(isa):
    assert nd.ewm_mean([2, NAN, 8], alpha=0.5, adjust=False)[-1] == 6
    for gap in (60, 5000):
        assert nd.ewm_var([1, *[NAN] * gap, 5], alpha=0.5)[-1] == 8
    assert nd.ewm_mean([1e20, *[NAN] * 300, 1], alpha=0.5)[-1] == 1
    assert_array_equal(nd.ewm_mean([NAN, 3, NAN, 7], alpha=1), [NAN, 3, 3, 7])
    x = np.arange(9.0) ** 2
    for form in ({"span": 3}, {"com": 1}, {"halflife": 1}):
        assert_allclose(nd.ewm_std(x, **form), nd.ewm_std(x, alpha=0.5), rtol=1e-15)


def test_interpolation_matches_numpy(isa):
    rng = np.random.default_rng(len(isa))
    for shape, axis, _ in GEOMETRIES[2:] * 2:
        x = sample(rng, shape, axis, rng.choice([np.float32, np.float64]))
        x = relaid(x, rng) if rng.random() < 0.3 else x
        coords = rng.choice([1, 2, 7], shape[axis]).cumsum(dtype=rng.choice(["i4", "f8"])) if rng.integers(2) else None
        max_gap = rng.choice([None, None, 4])
        got = on_any_threads(lambda given=(x, axis, max_gap, coords): nd.interpolate(*given))
        places = np.arange(shape[axis]) if coords is None else coords
        want = np.apply_along_axis(reference.interpolated, axis, x.astype(np.float64), places, max_gap or INF)
        assert got.dtype == x.dtype
        assert_near(got, want, 200, f"{shape}, axis {axis}, max_gap {max_gap}")


def test_interpolation_between_dates():
    days = np.datetime64("2020-01-01", "ns") + np.array([0, 1, 4, 5, 9, 10]) * np.timedelta64(1, "D")
    x = [0, NAN, 8, 1, NAN, 6]
    assert_array_equal(nd.interpolate(x, coords=days), [0, 2, 8, 1, 5, 6])
    for four in (np.timedelta64(96, "h"), datetime.timedelta(4)):
        assert_array_equal(nd.interpolate(x, coords=days, max_gap=four), [0, 2, 8, 1, NAN, 6])
    with pytest.raises(TypeError, match="max_gap must be a time span"):
        nd.interpolate(x, coords=days, max_gap=4)


def test_fills_heed_their_limit(isa):
    x = np.array([NAN, 1, NAN, NAN, NAN, 2, NAN], np.float32)
    assert_array_equal(nd.ffill(x, limit=2), [NAN, 1, 1, 1, NAN, 2, 2])
    assert_array_equal(nd.bfill(x), [1, 1, 2, 2, 2, 2, NAN])
    assert_array_equal(nd.ffill(x, limit=0), x)
    long = np.full(700_000, NAN)
    long[3] = 5
    assert np.flatnonzero(on_any_threads(lambda: nd.ffill(long, limit=600_000)) == 5)[[0, -1]].tolist() == [3, 600_003]


def test_a_running_product_comes_back_from_overflow(isa):
    x = 2.0 ** np.array([1000, 1000, -1000, -1000, -1000, -1000, 1000])
    assert nd.cumprod(x).tolist() == [2.0**1000, INF, 2.0**1000, 1, 2.0**-1000, 0, 2.0**-1000]
    assert nd.nancumprod([2, NAN, 3], dtype=np.int64).tolist() == [2, 2, 6]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_differences_have_numpys_bits(dtype):
    rng = np.random.default_rng(3)
    x = relaid((rng.integers(0, 2, (70, 9)) * rng.uniform(0, 100, (70, 9))).astype(dtype), rng)
    with np.errstate(all="ignore"):
        for n, axis in [(0, 0), (1, 0), (1, -1), (3, 1), (9, 1), (24, 0), (60, 0)]:
            assert same_bits(nd.diff(x, n, axis), np.diff(x, n, axis)), (n, axis)
    assert nd.diff(x, 2**40).shape == (70, 0)


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f4", "c8"])
def test_differences_with_ends(dtype):
    rng = np.random.default_rng(3)
    x = relaid((rng.integers(0, 2, (40, 5)) * rng.uniform(0, 100, (40, 5))).astype(dtype), rng)
    for n, axis in [(0, 0), (1, 0), (1, -1), (3, 1), (5, 1), (9, 1), (30, 0)]:
        two = np.take(x, [1, 0], axis)
        for ends in {"prepend": 0}, {"append": 0.5}, {"append": two}, {"prepend": two.tolist(), "append": x[0, 0]}:
            want = np.diff(x, n, axis, **ends)
            assert same_bits(nd.diff(x, n, axis, **ends), want.astype(want.dtype.newbyteorder("="))), (n, axis, ends)


def test_differences_with_an_end_may_overwrite_x_but_not_after_an_error():
    x = np.arange(6) ** 2
    for arguments, error in [({"prepend": 0.5}, TypeError), ({"append": [[1]]}, ValueError), ({"n": -1}, ValueError)]:
        with pytest.raises(error):
            nd.diff(x, **{"append": None if "prepend" in arguments else 1, **arguments}, out=x)
    assert nd.diff(x, prepend=-1, out=x) is x and x.tolist() == [1, 1, 3, 5, 7, 9]
    assert nd.diff(np.array([5, 3], "u1"), out=np.empty(1, "i2")) == -2


CALLS = {
    "mean": lambda x, **more: nd.move_mean(x, 3, 1, **more),
    "median": lambda x, **more: nd.move_median(x, 3, 1, **more),
    "rank": lambda x, **more: nd.move_rank(x, 3, 1, **more),
    "cov": lambda x, **more: nd.move_cov(x, x, 3, 2, **more),
    "ewm": lambda x, **more: nd.ewm_mean(x, span=3, **more),
    "interpolate": nd.interpolate,
}


@pytest.mark.parametrize("name", CALLS)
def test_dtypes_layouts_and_outputs(name):
    call, rng = CALLS[name], np.random.default_rng(4)
    for shape in (5, 40), (300,):
        x = rng.integers(0, 2, shape).astype(np.float64)
        want = call(x)
        for dtype in [*DTYPES, np.dtype(">f8")]:
            if dtype.kind == "c":
                with pytest.raises(TypeError, match="x has dtype complex.*must be real"):
                    call(x.astype(dtype))
                continue
            result = np.dtype(np.float64) if dtype.kind in "biu" else dtype.newbyteorder("=")
            assert same_bits(call(x.astype(dtype)), want.astype(result)), dtype
        out, buffer = scattered(np.zeros(shape), rng)
        assert call(x, out=out) is out and same_bits(out, want)
        assert (buffer == 77).sum() == buffer.size - out.size
        assert same_bits(call(x, out=x), want)
    assert call(np.ones((4, 5), order="F")).flags.f_contiguous
    assert [call(np.ones(shape)).shape for shape in [(0,), (3, 0), (0, 3)]] == [(0,), (3, 0), (0, 3)]


def test_pairs_broadcast():
    x, market = np.random.default_rng(5).standard_normal((2, 60, 20))
    spread = np.repeat(market[:, :1], 20, 1)
    assert same_bits(nd.move_corr(market[:, :1], x, 9, axis=0), nd.move_corr(spread, x, 9, axis=0))
    assert nd.move_cov(x[0], market[0], 20)[-1] == pytest.approx(np.cov(x[0], market[0])[0, 1])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("move_sum(x, 0", ValueError, "window is 0, and must be at least 1"),
        ("move_sum(x, 2.0", TypeError, "integer"),
        ("move_sum(x, 2**63", (OverflowError, ValueError), "window"),
        ("move_sum(x, 2, 3", ValueError, "min_count is 3, and must be from 0 to the window, 2"),
        ("move_sum(x, 2, axis=1", np.exceptions.AxisError, "axis 1"),
        ("move_sum(x[:3], 2", ValueError, "out has shape"),
        ("move_var(x, 2, ddof=NAN", ValueError, "ddof is NaN"),
        ("move_var(x, 2, ddof='1'", TypeError, "ddof must be a real number"),
        ("move_quantile(x, 2, 1.5", ValueError, "q is 1.5, and must be from 0 to 1"),
        ("move_cov(x, x[:3], 2", ValueError, "broadcast"),
        ("ewm_mean(x", ValueError, "give one of alpha, span, halflife and com, not none"),
        ("ewm_mean(x, span=2, com=1", ValueError, "not span and com"),
        ("ewm_mean(x, alpha=0", ValueError, "alpha is 0, and must be above 0"),
        ("ewm_var(x, span=0.5", ValueError, "span is 0.5, and must be finite and at least 1"),
        ("ewm_std(x, com=1, min_periods=-1", ValueError, "min_periods is -1"),
        ("interpolate(x, coords=[1, 2, 2, 3]", ValueError, r"rise in float64, but coords\[2\] is 2"),
        ("interpolate(x, coords=[1, 2]", ValueError, r"coords has shape \(2,\), but the axis has length 4"),
        ("interpolate(x, max_gap=-1", ValueError, "max_gap is -1"),
        ("ffill(x, limit=-1", ValueError, "limit is -1"),
        ("diff(x, -1", ValueError, "n is -1"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(call, error, message):
    out = np.full(4, 7.0)
    with pytest.raises(error, match=message):
        eval(f"nd.{call}, out=out)", globals(), {"x": np.arange(4.0), "out": out})
    assert (out == 7).all()


def test_an_integer_output_is_refused():
    with pytest.raises(TypeError, match="z has dtype int64, and must be a float"):
        nd.move_sum(np.arange(4), 2, out=np.empty(4, np.int64))
