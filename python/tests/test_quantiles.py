"""Medians and quantiles, against NumPy and exact arithmetic."""

import itertools

import numpy as np
import pytest
from layouts import DTYPES, random_axes, random_shape, relaid, same_bits
from references.order import KINDS, between, values, wide

import ndops as nd

REAL = [dtype for dtype in DTYPES if dtype.kind != "c"]
DISCRETE = ["lower", "higher", "nearest", "inverted_cdf", "closest_observation"]
CONTINUOUS = ["linear", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased", "normal_unbiased"]
METHODS = [*DISCRETE, *CONTINUOUS, "midpoint", "averaged_inverted_cdf"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def expected(x, q, axes, method, skip_nan):
    """NumPy's quantiles of float64 copies, for all lines with the same number of NaNs at once."""
    x = np.moveaxis(wide(x), axes, range(-len(axes), 0))
    shape = x.shape[: x.ndim - len(axes)]
    lines = np.sort(x.reshape(int(np.prod(shape)), -1))
    counts = (lines == lines).sum(1)
    result = np.full(
        (len(q), len(lines)), np.nan if x.dtype.kind == "f" else 0, "f8" if method not in DISCRETE else x.dtype
    )
    for count in np.unique(counts):
        if count == lines.shape[1] or (count and skip_nan):
            result[:, counts == count] = np.quantile(
                lines[counts == count, :count].astype(result.dtype), q, 1, method=method
            )
    return result.reshape(len(q), *shape)


def check(rng, x, axes, q):
    skip_nan, before = bool(rng.integers(2)), x.tobytes()
    # NumPy's interpolation fails with infinities and huge numbers, which have tests of their own.
    plain = wide(x).astype(np.float64)
    method = rng.choice(METHODS if not (abs(plain) > 2**50).any() else DISCRETE)
    got = (nd.nanquantile if skip_nan else nd.quantile)(x, q, axes, method=method)
    want = expected(x, q, axes, method, skip_nan)
    if method in DISCRETE:
        assert np.array_equal(wide(got), want, equal_nan=True), method
    else:
        np.testing.assert_allclose(got, want, rtol=0, atol=np.spacing(np.nanmax(abs(plain), initial=0)), err_msg=method)
    assert x.tobytes() == before


def with_gaps(rng, x):
    if x.dtype.kind in "fV" and rng.random() < 0.5:
        x[rng.random(x.shape) < rng.choice([0.0002, 0.2, 0.95])] = np.nan
    return x


def test_random_arrays(isa):
    rng = np.random.default_rng(list(isa.encode()))
    for _ in range(150):
        shape = random_shape(rng, int(np.exp(rng.uniform(1, 9.5))))
        x = with_gaps(rng, values(rng, shape, REAL[rng.integers(len(REAL))], rng.choice(KINDS)))
        q = rng.integers(0, 21, rng.choice([1, 1, 3, 11])) / 20
        with nd.threads(int(rng.integers(1, 5))):
            check(rng, relaid(x, rng), random_axes(rng, len(shape)), q)


@pytest.mark.parametrize("kind", KINDS)
def test_long_lines_on_several_workers(kind):
    rng = np.random.default_rng(list(kind.encode()))
    for shape, axes, count in ((140_001,), (0,), 1), ((135_000, 2), (0,), 4), ((300, 450), (0, 1), 150):
        x = with_gaps(rng, values(rng, shape, rng.choice(["f4", "f8", "i8", "i2", "u4", "f2"]), kind))
        with nd.threads(3):
            check(rng, relaid(x, rng), axes, np.append(rng.random(count), rng.integers(2)))


def test_more_long_lines_than_there_is_room_for_at_once():
    rng = np.random.default_rng(0)
    x = np.lib.stride_tricks.sliding_window_view(rng.standard_normal(280_000), 270_000)[:30]
    q = np.linspace(0, 1, 41)
    got = nd.quantile(x, q, 1, method="lower")
    for line in 0, 14, 29:
        assert same_bits(got[:, line], np.quantile(np.sort(x[line]), q, method="lower"))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_places_quantiles_as_numpy_does(method):
    q = np.unique([k / n for n in range(1, 21) for k in range(n + 1)])
    for n in range(1, 22):
        x = np.arange(n) * 4.0
        assert same_bits(nd.quantile(x, q, method=method), np.quantile(x, q, method=method))


def test_infinities():
    inf = np.inf
    assert nd.quantile([2, 7, inf], 0.5) == 7
    assert nd.quantile([-inf, 2, 7, inf, inf], [0, 0.1, 0.25, 0.6, 0.9, 1]).tolist() == [-inf, -inf, 2, inf, inf, inf]
    assert np.isnan(nd.median([-inf, inf]))
    assert np.signbit(nd.median([-0.0, -0.0]))


def test_interpolation_is_monotonic_and_accurate_at_any_magnitude(isa):
    rng = np.random.default_rng(0)
    most, least = np.finfo(np.float64).max, 5e-324
    floats = [
        -most,
        -most / 3,
        -1e20,
        -1,
        -3 * least,
        0,
        least,
        0.1,
        np.nextafter(0.1, 1),
        1 + 2**-52,
        most / 1.5,
        most,
    ]
    signed = [-(2**63), -(2**63) + 1, -(2**53) - 1, -3, 2**53 + 1, 2**53 + 2, 2**62 + 511, 2**63 - 1]
    unsigned = [0, 2**53 + 1, 2**63 + 1023, 2**63 + 1026, 2**64 - 2, 2**64 - 1]
    q = np.sort([0, 1, 0.5, np.nextafter(0.5, 0), np.nextafter(0.5, 1), 1e-300, 1 - 2**-53, *rng.random(10)])
    for numbers, dtype in (floats, "f8"), (signed, "i8"), (unsigned, "u8"):
        pairs = list(itertools.combinations(numbers, 2))
        x = np.array(pairs, dtype)
        assert nd.median(x, 1).tolist() == [between(a, b, 0.5) for a, b in pairs]
        for (a, b), got in zip(pairs, nd.quantile(x, q, 1).T, strict=True):
            assert (got[0], got[-1]) == (float(a), float(b))
            assert (got[1:] >= got[:-1]).all()
            ulp = 2 * np.spacing(max(abs(a), abs(b)) / 2)
            assert abs(got - [between(a, b, weight) for weight in q]).max() <= 2 * ulp


def test_narrow_floats_are_rounded_once_and_cannot_overflow():
    assert same_bits(nd.median(np.array([60000, 65504], "f2")), np.float16(62752))
    x = np.random.default_rng(0).standard_normal((6, 500), np.float32)
    assert same_bits(nd.median(x, 0), np.median(x.astype("f8"), 0).astype("f4"))


@pytest.mark.parametrize(
    ("dtype", "q", "method", "result"),
    [
        ("f4", 0.5, "linear", "f4"),
        ("f4", [0.5], "linear", "f8"),
        ("f2", np.float32(0.5), "hazen", "f4"),
        ("f4", [0.5], "nearest", "f4"),
        ("i4", 0.5, "linear", "f8"),
        ("i4", 1, "linear", "i4"),
        ("i4", [0, 1], "weibull", "f8"),
        ("u1", 0.5, "lower", "u1"),
        ("?", 0.5, "linear", "f8"),
    ],
)
def test_result_types(dtype, q, method, result):
    assert nd.quantile(np.ones(4, dtype), q, method=method).dtype == result


@pytest.mark.parametrize("name", ["quantile", "nanquantile", "percentile", "nanpercentile"])
def test_shapes_and_out(name):
    ours, theirs, x = getattr(nd, name), getattr(np, name), np.random.default_rng(0).random((3, 1, 4, 5))
    for q, axis, keepdims in itertools.product([0.3, [0.9, 0.2], [[0.1], [1]]], [None, 1, (0, -1)], [False, True]):
        want = getattr(np, name.removeprefix("nan"))(x, q, axis, keepdims=keepdims)
        got = ours(x, q, axis, keepdims=keepdims)
        assert type(got) is type(want)
        assert same_bits(got, want)
        for dtype in "f4", ">f8", "i8":
            out = np.empty(np.shape(want), dtype)
            assert ours(x, q, axis, out, keepdims=keepdims) is out
            assert np.array_equal(out, want.astype(dtype))
    assert ours(x, [], 0).shape == (0, 1, 4, 5)
    assert ours(2.0, 1) == theirs(2.0, 1)


def test_out_may_overlap_the_input():
    x = np.random.default_rng(0).random((5, 3000))
    want = np.median(x, 0)
    assert same_bits(nd.median(x, 0, out=x[2, ::-1]), want)


def test_as_many_quantiles_as_elements_of_a_reversed_line():
    assert nd.quantile(np.arange(3.0)[::-1], [0, 0.25, 1]).tolist() == [0, 0.5, 2]


def test_no_numbers_give_nan():
    assert np.isnan([nd.median([]), nd.nanmedian([np.nan]), nd.quantile(np.ones(0, int), 0.5, method="lower")]).all()
    assert same_bits(nd.median(np.ones((0, 2), "f4"), 0), np.full(2, np.nan, "f4"))
    assert nd.median(np.ones((0, 2)), 1).shape == (0,)


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_weights(name):
    rng = np.random.default_rng(0)
    x, q = rng.integers(9, size=(6, 4, 5)).astype("f4"), [0, 0.25, 0.6, 1]
    x[0, 0, 0] = np.nan
    for axis, shape in (None, x.shape), (0, (6,)), (2, x.shape):
        weights = rng.integers(1, 4, shape)
        weights.flat[2] = 0
        spread = np.broadcast_to(weights.T, x.T.shape).T  # NumPy's nanquantile takes no other
        want = getattr(np, name)(x, q, axis, method="inverted_cdf", weights=spread)
        assert np.array_equal(getattr(nd, name)(x, q, axis, method="inverted_cdf", weights=weights), want, True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, z: nd.quantile(x, 1.5, 0, z), ValueError, r"range \[0, 1\]"),
        (lambda x, z: nd.quantile(x, np.nan, 0, z), ValueError, "range"),
        (lambda x, z: nd.percentile(x, [50, -1], 0, z), ValueError, r"range \[0, 100\]"),
        (lambda x, z: nd.quantile(x, 0.5, 0, z, method="best"), ValueError, "not a valid method"),
        (lambda x, z: nd.quantile(x, 0.5, 0, z, weights=x), ValueError, "inverted_cdf"),
        (lambda x, z: nd.median(x, 1, z), ValueError, "shape"),
        (lambda x, z: nd.median(x, 2, z), np.exceptions.AxisError, "axis 2"),
        (lambda x, z: nd.median(x * 1j, 0, z), TypeError, "real"),
    ],
)
def test_bad_arguments_write_nothing(call, error, message):
    z = np.zeros(3)
    with pytest.raises(error, match=message):
        call(np.ones((2, 3)), z)
    assert not z.any()


@pytest.mark.parametrize(("shape", "axis"), [((10**4, 10**4), None), ((10**6, 100), 0), ((10**4, 10**4), 0)])
def test_the_scratch_space_for_400_mb_is_under_64(env, shape, axis):
    cycle = np.random.default_rng(0).random(sum(shape), np.float32)
    x = np.lib.stride_tricks.sliding_window_view(cycle, shape[1])[: shape[0]]  # as large, in little memory
    env.set_device_limit(0, 64 * 10**6)
    with nd.threads(64):
        assert abs(nd.median(x, axis) - 0.5).max() < 0.05
