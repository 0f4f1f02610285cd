"""Moments of huge and tiny data, and NaN under a dtype that has none."""

import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import ndops as nd
import ndops.dask as ndd

EXPONENTS = [-1010, -600, -300, -145, 0, 145, 300, 505, 600, 1018]
SHAPES = [
    ((5,), 0),
    ((70_001,), 0),
    ((701, 37), 0),
    ((37, 701), 1),
    ((3001, 3), 0),
    ((3001, 3), 1),
    ((9, 50, 70), (0, 2)),
]


def scaled(x, exponent):
    with np.errstate(all="ignore"):
        return np.ldexp(x, exponent)


def close(got, want):
    assert_allclose(got, want, rtol=1e-12, atol=1e-323)


@pytest.mark.parametrize("module", [nd, ndd])
def test_spread_that_fits(module):
    def of(name, values):
        x = np.array(values)
        return np.asarray(getattr(module, name)(x if module is nd else da.from_array(x, -(-x.size // 3))))

    for prefix, gap in ("", []), ("nan", [np.nan]):
        for size in 3e200, 3e-200, 1.5e308, 2.0**-1070:
            close(of(prefix + "std", [size, -size, *gap]), size)
            close(of(prefix + "std", [size * 1j, -size * 1j, *gap]), size)
        assert of(prefix + "var", [1e308, 1e308, *gap]) == 0
        assert of(prefix + "std", [1e175] * 1001 + gap) == 0
        close(of(prefix + "var", [1e154, -1e154] * 500 + gap), 1e308)
        assert of(prefix + "var", [3e200, -3e200, *gap]) == np.inf
        assert np.isnan(of(prefix + "std", [1e200, np.inf, *gap]))
        # Whole leaves of zeros, and of ordinary numbers, merge with the extreme ones.
        close(of(prefix + "std", [0.0] * 30_000 + [2e-200, -2e-200] * 5000 + gap), 1e-200)
        close(of(prefix + "std", [2e200, -2e200] * 5000 + [1.0] * 30_000 + gap), 1e200)
    assert np.isnan(of("std", [1e200, np.nan, 1]))


@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_each_tad_has_its_own_scale(shape, axis):
    random = np.random.default_rng(0)
    x = random.standard_normal(shape) + 3
    gaps = np.where(np.arange(x.size).reshape(shape) % 11 == 1, np.nan, x)
    for _ in range(6):
        kept = random.choice(EXPONENTS, x.sum(axis, keepdims=True).shape)
        exponent, big = kept.squeeze(axis), scaled(x, kept)
        close(nd.std(big, axis), scaled(x.std(axis), exponent))
        close(nd.var(big, axis, ddof=1), scaled(x.var(axis, ddof=1), 2 * exponent))
        close(nd.nanstd(scaled(gaps, kept), axis), scaled(np.nanstd(gaps, axis), exponent))
        close(nd.std(big + 1j * big, axis), scaled(np.std(x + 1j * x, axis), exponent))
        lazy = da.from_array(big, [-(-n // 2) for n in shape])
        close(ndd.std(lazy, axis).compute(), scaled(x.std(axis), exponent))
        for s in pickle.loads(pickle.dumps(nd.summary(big, axis))), ndd.summary(lazy, axis).compute():
            close(s.mean, scaled(x.mean(axis), exponent))
            close(s.variance, scaled(x.var(axis), 2 * exponent))
            assert_allclose([s.skewness, s.kurtosis], [stats.skew(x, axis), stats.kurtosis(x, axis)], atol=1e-10)
            assert_array_equal([s.min, s.max], [big.min(axis), big.max(axis)])


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_extreme_neighbours_and_threads_change_no_bit(axis):
    x = np.random.default_rng(1).standard_normal((701, 1303))
    plain = nd.std(x, axis)
    x[::50, ::50] *= 1e250
    with nd.threads(1):
        alone = nd.std(x, axis)
    for count in 2, 3, 7:
        with nd.threads(count):
            assert_array_equal(nd.std(x, axis), alone)
    if axis is not None:
        assert_array_equal(np.delete(alone, np.s_[::50]), np.delete(plain, np.s_[::50]))


def test_fused_spread():
    assert_array_equal(nd.fuse(lambda x: x / x.std())(np.array([3e200, -3e200])), [1, -1])


@pytest.mark.filterwarnings("ignore:Casting complex")
@pytest.mark.parametrize("source", ["f2", "f4", "f8", "c16"])
@pytest.mark.parametrize("dtype", ["i8", "i1", "u4", "?"])
def test_nan_under_an_integer_dtype(source, dtype):
    x = np.array([[np.nan, 4.5, 8.75], [np.nan, np.nan, 0]] * 3000, source)
    for axis in None, 0, 1:
        want = np.nansum(x, axis, dtype=dtype)
        assert_array_equal(nd.nansum(x, axis, dtype=dtype), want, strict=True)
        assert_array_equal(nd.fuse(lambda x, axis=axis: np.nansum(x, axis, dtype=dtype))(x), want, strict=True)
        assert_array_equal(ndd.nansum(da.from_array(x, (2500, 2)), axis, dtype=dtype).compute(), want, strict=True)
    for name in "nanmean", "nanvar", "nanstd":
        for function in getattr(np, name), getattr(nd, name), getattr(ndd, name):
            with pytest.raises(TypeError):
                function(x, dtype=dtype)
        with pytest.raises(TypeError):
            nd.fuse(lambda x, name=name: getattr(np, name)(x, dtype=dtype))(x)


def test_an_imaginary_nan_is_left_out_of_a_real_total():
    x = np.array([complex(1, np.nan), 4, 8])
    assert nd.nansum(x, dtype=float) == 12 and nd.nanmean(x, dtype=float) == 6
