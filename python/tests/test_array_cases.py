"""Values that other libraries got wrong, values that pin ND4J's meaning, and the edges of the reductions."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import scipy.special
import scipy.stats
from layouts import random_shape, relaid, same_bits, scattered
from numpy.testing import assert_allclose, assert_array_equal

import ndops as nd
from ndops._binding import library
from ndops._binding.generated_ops import OPS
from ndops._operands.arrays import pointer


def f4(values):
    return np.array(values, np.float32)


def test_accumulators_do_not_stall():
    assert nd.mean(np.ones((17 * 2**20, 2), np.float32), axis=0).tolist() == [1, 1]
    assert nd.nanmean(np.ones(2**25, np.float32)) == 1
    assert nd.std(np.tile(f4([100, -100]), (10**6, 1)), axis=0).tolist() == [0, 0]
    assert nd.cumsum(np.ones(2**24 + 4, np.float32))[-1] == 2**24 + 4


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_threads_do_not_change_a_sum(threads):
    n = 4_096_000
    with nd.threads(threads):
        assert nd.sum(f4(np.arange(n) - n / 2 + 0.5)) == 0


def test_counts_and_positions_pass_int32():
    assert nd.sum(np.broadcast_to(np.int8(1), 2**31 + 7)) == 2147483655


def test_cancellation_and_overflow(isa):
    assert_allclose(nd.log_softmax(f4([20, 0]))[0], -math.log1p(math.exp(-20)), rtol=2e-7)
    assert_allclose(nd.log_softmax([500.0, 0])[0], -math.exp(-500), rtol=1e-15)
    assert_allclose(nd.softmax(f4([[1000, 1001], [0, 1]])), [[0.26894142, 0.73105858]] * 2, rtol=2e-7)
    assert nd.distance(np.uint16([0, 0]), np.uint16([0, 256]), "euclidean") == 256
    assert nd.distance([2**62 + 1], [2**62], " Manhattan") == 1
    for scale in (2.0**-1070, 1e-200, 1e200, 2.0**1021):
        assert_allclose(nd.norm2(np.array([3.0, 4.0]) * scale), 5 * scale, rtol=3e-16)
    assert_allclose(nd.norm2(np.repeat([1e-300, 1e300, 1.0], 10_000)), 1e302, rtol=1e-15)
    assert nd.norm2(f4([3, 4]) * 2.0**120) == 5 * 2.0**120
    assert nd.norm_p(f4([3, -4]), 1e6) == nd.norm_p([3.0, -4.0], math.inf) == 4
    assert nd.prod(np.tile([2.0**600, 2.0**-600], 50_000)) == 1
    assert nd.prod([5e-324, 2.0**1000, -(2.0**74)]) == -1


def test_start_values_and_length_one_axes(isa):
    assert (nd.argmax([-3, -1]), nd.argmax([[9.5]]), nd.argmin([np.inf] * 99), nd.argmax(np.int8([-128] * 99))) == (
        1,
        0,
        0,
        0,
    )
    assert nd.nanargmax([np.nan, -np.inf]) == 1
    assert nd.sum([[4, 5, 6]], axis=0).tolist() == [4, 5, 6]
    assert np.isnan(nd.log(np.full(17, np.nan, np.float32))).all()
    assert nd.norm1([np.inf, 2, np.inf]) == nd.norm2([np.inf, 2]) == np.inf


def test_layout_of_out(isa):
    out = np.full((2, 3), np.nan, np.float32, order="F")
    nd.softmax(f4(np.arange(6).reshape(2, 3)), out=out)
    assert_allclose(out, [[0.09003057, 0.24472847, 0.66524096]] * 2, rtol=2e-7)
    planes = np.full((4, 3, 2), np.nan)
    nd.replace_nans(planes[..., 0], 7, out=planes[..., 0])
    assert (planes[..., 0] == 7).all()
    assert np.isnan(planes[..., 1]).all()


def test_concurrent_callers_keep_their_own_values():
    def add_one(value):
        x = np.full(100_000, value, np.float32)
        return all((nd.add(x, 1) == value + 1).all() for _ in range(30))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(add_one, range(8)))


def test_nd4j_values():
    assert [t.tolist() for t in nd.tads(np.arange(1, 13).reshape(3, 2, 2), (1,))] == [
        [1, 3],
        [2, 4],
        [5, 7],
        [6, 8],
        [9, 11],
        [10, 12],
    ]
    cube = f4(np.arange(1, 9).reshape(2, 2, 2))
    assert [nd.sum(cube, dims).tolist() for dims in [(0, 1), (2, 0), (1, 2)]] == [[16, 20], [14, 22], [10, 26]]
    assert_allclose(nd.norm2(cube.reshape(2, 4), 1), [5.47722558, 13.19090596], rtol=1e-7)
    small = [-0.24, -0.26, -0.07, -0.01]
    assert [f(small) for f in (nd.argmax, nd.arg_abs_max, nd.argmin, nd.arg_abs_min)] == [3, 1, 1, 3]
    assert nd.is_max([0, 0, 0, 2, 2, 0]).tolist() == [0, 0, 0, 1, 0, 0]
    assert_allclose(nd.var([0.9296161, 0.31637555, 0.1839188], ddof=1), 0.1582789, rtol=1e-6)
    assert nd.distance([0, 1, 0, 0, 1, 0], [1, 1, 0, 1, 0, 0], "jaccard") == 0.75
    added = nd.broadcast(nd.add, np.arange(1, 25).reshape(4, 3, 2), [1, 2, 3], (1,))
    assert added.ravel()[:9].tolist() == [2, 3, 5, 6, 8, 9, 8, 9, 11]
    rows = nd.scalar_along(nd.subtract, np.arange(1, 19).reshape(3, 6), [6, 12, 18], (1,))
    assert rows.tolist() == [[-5, -4, -3, -2, -1, 0]] * 3
    assert nd.compare_and_replace([1, 2, 0, 4, 5], [2, 4, 3, 4, 5], "!=", 0).tolist() == [2, 4, 0, 4, 5]


@pytest.mark.parametrize("everything", [2147483647, (2147483647,), [2147483647], np.int32(2147483647)])
def test_nd4js_dimension_for_the_whole_array(everything):
    x = np.array([[3.0, 1, 4], [1, 5, 10]])
    assert (nd.sum(x, everything), nd.argmax(x, everything), nd.summary(x, axis=everything).mean) == (24, 5, 4)
    assert nd.max(x, everything, keepdims=True).tolist() == [[10]]
    assert nd.cumsum(x, everything).tolist() == [[3, 4, 8], [9, 14, 24]]
    assert_allclose(nd.softmax(x, axis=everything), scipy.special.softmax(x), rtol=1e-14)
    assert nd.fuse(lambda a: nd.sum(a * 2, axis=everything))(x) == 48
    assert_array_equal(nd.broadcast(nd.add, x, x, everything), 2 * x)
    with pytest.raises(np.exceptions.AxisError):
        nd.sum(x, (0, 2147483647))


def test_nd4js_empty_array_has_no_elements():
    def run(executor, name, x, x_info, *rest):
        library.call(executor, OPS[name].number, x, x_info, *rest, None, 0)

    empty, scalar = (np.array([0, flags, 1, 99]).tobytes() for flags in (8200, 8192))
    everything, z, one = (np.array([2147483647]).tobytes(), 1), f4(7), f4(1).tobytes()
    run("exec_transform", "exp", None, empty, None, empty)
    run("exec_reduce", "sum", None, empty, *everything, pointer(z), scalar)
    assert z == 0
    run("exec_reduce", "sum", one, empty, *everything, pointer(z), scalar)  # with data, the flag is only a hint
    assert z == 1
    with pytest.raises(ValueError, match="empty slice"):
        run("exec_reduce", "max", None, empty, *everything, pointer(z), scalar)
    with pytest.raises(ValueError, match="NULL"):
        run("exec_reduce", "sum", None, scalar, *everything, pointer(z), scalar)


def test_tads_and_shape_info():
    x = np.zeros((2, 3, 4), np.float32, order="F")
    views = nd.tads(x, [-1, 0])
    assert (len(views), views[-1].shape, len(nd.tads(x, ())), len(nd.tads(x, [2147483647]))) == (3, (2, 4), 24, 1)
    views[1][...] = 1
    assert x.sum(axis=(0, 2)).tolist() == [0, 8, 0]
    assert nd.shape_info(x).tolist() == [3, 2, 3, 4, 1, 2, 6, 8192, 1, 102]
    assert nd.shape_info(np.zeros(4, np.uint8)[::-2]).tolist() == [1, 2, -2, 8421376, 0, 99]
    with pytest.raises(ValueError, match=r"\(4,\).*\(3,\)"):
        nd.broadcast(nd.add, x, np.ones(4), (1,))
    with pytest.raises(ValueError, match="big-endian"):
        nd.shape_info(np.zeros(3, ">f4"))


@pytest.mark.parametrize("seed", range(4))
def test_out_may_overlap_in_any_way(seed):
    rng = np.random.default_rng(seed)
    calls = [
        lambda x, y, **out: nd.subtract(x, y, **out),
        lambda x, y, **out: nd.multiply(x, y[..., :1], **out),
        lambda x, y, **out: nd.softmax(y, axis=0, **out),
        lambda x, y, **out: nd.cumsum(y, axis=-1, **out),
        lambda x, y, **out: nd.where(nd.less(x, 0), y, x, **out),
    ]
    for _ in range(30):
        shape = random_shape(rng, rng.choice([30, 50_000]))
        big, buffer = scattered(rng.standard_normal((shape[0] + 1, *shape[1:]), np.float32), rng)
        views = [big[1:], big[:-1], big[:0:-1], big[1:, ..., ::-1] if len(shape) > 1 else big[1:]]
        x, y, out = (views[i] for i in rng.integers(4, size=3))
        call = calls[rng.integers(len(calls))]
        want = call(x.astype(float), y.astype(float))
        with nd.threads(int(rng.choice([1, 2, 7]))):
            assert call(x, y, out=out) is out
        assert_allclose(out, want, rtol=5e-7, atol=1e-12)
        want = x.astype(float).sum(0)
        assert_allclose(nd.sum(x, 0, out=big[1, ...]), want, rtol=1e-7)
        big[...] = 77
        assert (buffer == 77).all()


@pytest.mark.parametrize("axis", [0, 1, None])
def test_float64_moments_far_from_zero(axis, isa):
    rng = np.random.default_rng(1)
    small = rng.integers(-1000, 1000, (3000, 70)) / 1024
    assert_allclose(nd.var(small + 2.0**40, axis), small.astype(np.longdouble).var(axis).astype(float), rtol=2e-15)
    tenths = np.full((3000, 700), 0.1)
    count = tenths.size // np.size(tenths.sum(axis))
    assert_allclose(nd.sum(tenths, axis), float(Fraction(0.1) * count), rtol=2e-15)


@pytest.mark.parametrize("axis", [0, 1, None])
def test_summary_matches_scipy_whole_and_merged(axis, isa):
    rng = np.random.default_rng(2)
    x = rng.gamma(2, size=(700, 130)).astype(np.float32) + 100
    x[rng.random(x.shape) < 0.1] = np.nan
    x[:70, :] = x[:70, :] if axis == 1 else np.nan
    exact = x.astype(float)
    halves = np.array_split(x, [50], axis=axis or 0)
    parts = [pickle.loads(pickle.dumps(nd.summary(half, axis, skipna=True))) for half in halves]
    for s in (nd.summary(x, axis, skipna=True), parts[0].merge(parts[1]), parts[1].merge(parts[0])):
        assert_array_equal(s.count, (exact == exact).sum(axis))
        assert_array_equal([s.min, s.max], [np.nanmin(exact, axis), np.nanmax(exact, axis)])
        assert_allclose([s.mean, s.variance], [np.nanmean(exact, axis), np.nanvar(exact, axis)], rtol=1e-12)
        assert_allclose(s.skewness, scipy.stats.skew(exact, axis, nan_policy="omit"), rtol=1e-10)
        assert_allclose(s.kurtosis, scipy.stats.kurtosis(exact, axis, nan_policy="omit"), rtol=1e-10, atol=1e-11)


def test_summary_of_nothing_and_of_infinity():
    nothing, infinite = nd.summary([]), nd.summary(np.append(np.ones(9000), np.inf))
    assert nothing.count == 0
    assert np.isnan([nothing.mean, nothing.min, nothing.variance, infinite.variance, nd.summary([1, np.nan]).max]).all()
    assert infinite.mean == infinite.max == np.inf
    assert repr(nothing.merge(infinite).merge(nothing)) == repr(infinite)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("row", [[-np.inf] * 3, [np.inf, 0, 1], [-np.inf, 0, 1], [np.nan, 0, 1], [np.inf, np.inf, 0]])
def test_softmax_family_at_the_infinities(row, isa):
    for name in ("softmax", "log_softmax", "logsumexp"):
        assert_allclose(getattr(nd, name)(row), getattr(scipy.special, name)(row), rtol=1e-15, err_msg=name)


def test_cumsum_of_non_negative_numbers_never_decreases():
    rng = np.random.default_rng(3)
    x = rng.random((400, 300)) * (rng.random((400, 300)) < 0.3) * 10.0 ** rng.integers(-20, 3, (400, 300))
    assert all((np.diff(nd.cumsum(x, axis), axis=axis or 0) >= 0).all() for axis in (0, 1, None))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u8"])
def test_histogram_equals_numpys(dtype):
    rng = np.random.default_rng(4)
    x = relaid((rng.integers(0, 1000, (300, 200)) / 10).astype(dtype), rng)
    for options in [{}, {"bins": 37}, {"bins": 100, "range": (5, 55)}, {"bins": [-np.inf, 1, 1, 2.5, 90]}]:
        with nd.threads(3):
            assert all(map(same_bits, nd.histogram(x, **options), np.histogram(x, **options))), options
    assert nd.histogram(x[:0])[0].tolist() == [0] * 10
    with pytest.raises(ValueError, match="not finite"):
        nd.histogram([np.nan, 1])


def test_a_gigabyte_needs_no_input_sized_temporary(env):
    x = np.zeros((2**10, 2**8, 2**10), np.float32)  # untouched, so it takes no memory
    env.max_primary_memory = 16 << 20
    for axis in (0, 1, 2, None):
        assert not nd.var(x, axis).any()
    assert nd.fuse(lambda x: np.exp(x - x.mean(0)).sum())(x) == x.size


def test_empty_tads_take_no_time_however_long():
    x = np.empty((2, 0, 2**50), np.float32)
    assert nd.sum(x) == 0
    assert nd.prod(x, (1, 2)).tolist() == [1, 1]
    assert nd.first_index(x, "isnan", axis=(1, 2)).tolist() == [-1, -1]


@pytest.mark.parametrize("run", [lambda f: f, nd.fuse], ids=["alone", "fused"])
@pytest.mark.parametrize("true", [1e-60, 256, 1e-60j, 10**400])
@pytest.mark.parametrize("dtype", ["u1", "f2"])
def test_a_python_number_is_true_whatever_array_it_meets(run, true, dtype):
    x = np.array([0, 3], dtype)
    assert run(nd.logical_and)(x, true).tolist() == [False, True]
    assert run(nd.logical_xor)(true, x).tolist() == [True, False]
    assert run(nd.where)(true, x, 7).tolist() == [0, 3]


def test_python_numbers_past_the_range_of_the_array():
    x = np.array([44, 1], np.uint8)
    assert nd.count_unequal(x, 300) == 2
    assert nd.distance(x, -1, "dot") == -45
    assert nd.add(np.zeros(1), 1.7e308 + 1.7e308j) == 1.7e308 + 1.7e308j


@pytest.mark.parametrize("function", [nd.nanargmax, nd.nanargmin])
def test_an_all_nan_slice_leaves_out_alone(function):
    out = np.full(2, 7)
    with pytest.raises(ValueError, match="All-NaN"):
        function([[1, 2], [np.nan, np.nan]], 1, out=out)
    assert out.tolist() == [7, 7]
    assert function([[1, np.nan], [np.nan, 1]], 1, out=out) is out
    assert out.tolist() == [0, 1]


def test_a_plan_is_not_reused_for_another_axis_given_as_an_array():
    x = np.arange(4.0).reshape(2, 2)
    assert [nd.sum(x, np.array(axis)).tolist() for axis in (0, 1)] == [[2, 4], [1, 5]]
    assert [nd.cumsum(x, np.array(axis))[1, 1] for axis in (0, 1)] == [4, 5]
    assert [nd.max(x, keepdims=np.array(keep)).shape for keep in (False, True)] == [(), (1, 1)]


@pytest.mark.parametrize("scales", [(1e200, 1), (1e300, 1e300), (1e-200, 1e-200), (5e-324, 1e250)])
@pytest.mark.parametrize("shape, axis", [((2,), 0), ((20000,), 0), ((600, 70), 0), ((70, 600), 1)])
def test_cosine_does_not_depend_on_the_scale(scales, shape, axis, isa):
    x, y = np.ones(shape), np.ones(shape)
    np.moveaxis(y, axis, 0)[: shape[axis] // 2] = 0
    similarity = nd.distance(x * scales[0], y * scales[1], "cosine_similarity", axis)
    np.testing.assert_allclose(similarity, math.sqrt(0.5), rtol=1e-14)
