"""Weighted means, covariances and correlations, against NumPy and against sums in long double."""

import functools

import numpy as np
import pytest
from layouts import relaid, same_bits

import ndops as nd
from ndops._ops.covariance import comoments, merge_comoments

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
nan, inf = np.nan, np.inf


def pairwise(x):
    """For each two rows, the count, the covariance and the first one's variance, over the columns that both have."""
    x = x.astype(np.longdouble)
    results = np.empty((3, len(x), len(x)), np.longdouble)
    for i, row in enumerate(x):
        shared = np.isfinite(row) & np.isfinite(x)
        count = shared.sum(1)
        a, b = (np.where(shared, v - np.where(shared, v, 0).sum(1)[:, None] / count[:, None], 0) for v in (row, x))
        results[:, i] = count, (a * b).sum(1) / (count - 1), (a * a).sum(1) / (count - 1)
    return results


def check_pairwise(x, min_periods=1, tolerance=1e-12):
    count, covariance, variance = pairwise(x)
    covariance[count < max(2, min_periods)] = nan
    scale = np.sqrt(variance * variance.T)
    got = nd.nancov(x, min_periods=min_periods)
    assert same_bits(got, got.T)
    assert ((abs(got - covariance) <= tolerance * scale) | (np.isnan(got) & np.isnan(covariance))).all()
    got = nd.nancorr(x.T, False, min_periods)
    np.testing.assert_allclose(got, (covariance / scale).astype(float), rtol=0, atol=tolerance)
    assert not (abs(got) > 1).any()
    assert set(np.diag(got)[~np.isnan(np.diag(got))]) <= {1}


@pytest.mark.parametrize("shape", [(1, 9), (5, 40), (37, 101), (3, 50_001)])
def test_pairwise_complete_with_a_mean_a_million_times_the_spread(shape, isa):
    rng = np.random.default_rng(shape[1])
    x = rng.standard_normal(shape) + rng.standard_normal(shape[1]) + 1e6 * rng.standard_normal((shape[0], 1))
    x[rng.random(shape) < rng.choice([0, 0.05, 0.5, 0.9], (shape[0], 1))] = nan
    check_pairwise(relaid(x, rng), min_periods=3)


def test_shared_observations_far_from_the_others():
    rng = np.random.default_rng(1)
    x = rng.standard_normal((8, 700))
    x[0, :350] += 1e9
    x[1, :350], x[2, 5], x[3], x[4, 100:], x[5, 1:], x[6, 400:] = nan, 1e200, nan, 0.5, nan, nan
    x[7, 3], x[7, 9], x[2, 6] = inf, -inf, nan
    x[[0, 4, 5, 6, 7], 5] = nan
    others = np.ix_([0, 1, 4, 6, 7], [2])
    np.testing.assert_allclose(nd.nancov(x)[others], pairwise(x)[1][others].astype(float), rtol=1e-11)
    check_pairwise(np.delete(x, 2, 0))


@pytest.mark.parametrize("length", [4, 70_000])
def test_an_infinity_leaves_its_variable_no_covariance(length):
    x = np.random.default_rng(3).standard_normal((4, length))
    x[1, 2], x[3, -1] = inf, -inf
    np.testing.assert_allclose(nd.cov(x), np.cov(x), rtol=1e-9)
    np.testing.assert_allclose(nd.corrcoef(x), np.corrcoef(x), rtol=1e-9)


def test_several_chunks_and_strips_have_the_same_bits_on_any_threads():
    rng = np.random.default_rng(2)
    x = rng.standard_normal((2101, 131), np.float32)
    holes = np.where(rng.random(x.shape) < rng.random(131), np.float32(nan), x)
    with nd.threads(1):
        whole, gapped = nd.cov(x, rowvar=False), nd.nancov(holes, rowvar=False)
    np.testing.assert_allclose(whole, np.cov(x, rowvar=False), rtol=0, atol=1e-14)
    some = [0, 31, 32, 77, 130]
    np.testing.assert_allclose(gapped[np.ix_(some, some)], pairwise(holes.T[some])[1].astype(float), rtol=0, atol=1e-13)
    with nd.threads(5):
        assert same_bits(nd.cov(x, rowvar=False), whole)
        assert same_bits(nd.nancov(holes, rowvar=False), gapped)


def test_cov_and_corrcoef_take_numpys_arguments():
    rng = np.random.default_rng(3)
    x, y, holed = rng.random((4, 70)), rng.integers(0, 9, (2, 70)), np.array([[1, 2, 4], [1, nan, 0], [3, 3, 3]])
    for arguments in [(x,), (x[0],), (x, y), (x[0], y[1]), (x.T, y.T, False), (x.astype("f4"),), (y > 3,), (holed,)]:
        for name, options in [
            *[("cov", {}), ("cov", {"bias": True}), ("cov", {"ddof": 3}), ("cov", {"ddof": 99})],
            *[("corrcoef", {}), ("corrcoef", {"dtype": "f4"})],
        ]:
            got, want = getattr(nd, name)(*arguments, **options), getattr(np, name)(*arguments, **options)
            assert (type(got), got.shape, got.dtype) == (type(want), want.shape, want.dtype)
            np.testing.assert_allclose(got, want, rtol=0, atol=1e-6 if "dtype" in options else 1e-13)
    assert np.isnan(nd.cov(np.empty((2, 0)))).all()
    assert nd.nancorr(np.empty((0, 2))).shape == (0, 0)
    assert np.isnan(nd.corrcoef(np.full(1000, 0.1), np.arange(1000))[0]).all()
    np.testing.assert_allclose(nd.cov(y + 2.0**50), np.cov(y), rtol=1e-14)
    for arguments, error in ((x[None],), ValueError), ((x, y[:, 1:]), ValueError), ((x + 1j,), TypeError):
        with pytest.raises(error):
            nd.cov(*arguments)


@pytest.mark.parametrize("skipna", [False, True])
def test_states_of_chunks_merge(skipna):
    rng = np.random.default_rng(4)
    x = rng.standard_normal((6, 90)) + 1e3
    if skipna:
        x[rng.random(x.shape) < 0.3], x[2, :40] = nan, nan
    chunks = np.split(x, [0, 1, 30], axis=1)
    count, _, squares, products = functools.reduce(merge_comoments, [comoments(c, True, skipna) for c in chunks])
    got = [count, products / (count - 1), squares / (count - 1)]
    np.testing.assert_allclose(got, pairwise(x).astype(float), rtol=0, atol=1e-12)


def test_average_takes_numpys_weights():
    rng = np.random.default_rng(5)
    for dtypes in ("f4", "f4"), ("f4", "f8"), ("i1", "f4"), ("i8", "u1"), ("f2", "i1"), ("c8", "f4"):
        x = rng.integers(1, 9, (4, 3, 4)).astype(dtypes[0])
        for axis, shape in (None, x.shape), (1, (3,)), (0, (4,)), ((2, 1), (4, 3)), ((0, -1), (4, 4)), (1, None):
            weights = None if shape is None else rng.integers(1, 9, shape).astype(dtypes[1])
            for keepdims in False, True:
                want = np.average(x, axis, weights, True, keepdims=keepdims)
                for function in nd.average, nd.nanaverage:
                    got = function(x, axis, weights, True, keepdims=keepdims)
                    for part, wanted in zip(got, want, strict=True):
                        assert (type(part), part.shape, part.dtype) == (type(wanted), wanted.shape, wanted.dtype)
                        np.testing.assert_allclose(part, wanted, rtol=2 * np.finfo(part.dtype).eps)


def test_weights_that_broadcast_and_weights_that_add_up_to_nothing():
    x, weights = np.array([[[1, nan], [4, 8]], [[nan, nan], [nan, nan]]]), np.array([[2], [1]])
    result, total = nd.nanaverage(x, (1, 2), weights, True)
    np.testing.assert_array_equal([result, total], [[3.5, nan], [4, 0]])
    assert nd.nanaverage(x, returned=True) == (13 / 3, 3)
    assert np.isnan(nd.nanaverage([1, 2], weights=[1, -1]))
    assert np.isnan(nd.average([1, nan], weights=[1, 1]))
    with pytest.raises(ZeroDivisionError):
        nd.average([1, 2], weights=[1, -1])
    with pytest.raises(ValueError, match="neither lie along the axis nor broadcast"):
        nd.average(x, 1, np.ones(3))


@pytest.mark.parametrize("shape", [(1, 9), (4, 30), (300, 2000)])
def test_weighted_covariance_is_numpys(shape):
    rng = np.random.default_rng(0)
    x, y = relaid(rng.standard_normal(shape).astype("f4"), rng), rng.integers(0, 9, shape[1])
    f, a = rng.integers(0, 4, shape[1]), rng.random(shape[1])
    for weights in {"fweights": f}, {"aweights": a.tolist()}, {"fweights": f, "aweights": a, "ddof": 2}:
        for arguments in (x,), (x.T, y, False, True):
            got = nd.cov(*arguments, **weights)
            np.testing.assert_allclose(got, np.cov(*arguments, **weights), 1e-12, 1e-14, strict=True)
            assert same_bits(got, got.T)
    assert nd.cov(x, fweights=f, dtype="f4").dtype == "f4"


def test_weighted_covariance_with_a_huge_mean():
    assert nd.cov(np.array([0, 1, 1]) + 2.0**50, fweights=[1, 1, 1]) == pytest.approx(1 / 3, rel=1e-15)


@pytest.mark.parametrize(
    "weights",
    [{"fweights": [1, 1.5]}, {"fweights": [1]}, {"aweights": [[1, 1]]}, {"aweights": [1, -1]}, {"fweights": [0, 0]}],
)
def test_bad_weights_of_a_covariance_raise_as_in_numpy(weights):
    with pytest.raises((TypeError, RuntimeError, ValueError, ZeroDivisionError)) as theirs:
        np.cov([1, 2], **weights)
    with pytest.raises(theirs.type):
        nd.cov([1, 2], **weights)
