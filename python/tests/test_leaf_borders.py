"""Reductions whose shortcuts within a leaf must not show where leaves meet."""

import numpy as np
import pytest
import scipy.special

import ndops as nd


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "?"])
@pytest.mark.parametrize("step", [1, 2])
def test_positions_in_narrow_integers(isa, dtype, step):
    for position in [0, 2**15 - 1, 2**15, 2**16 - 1, 2**16, 99_999]:
        x = np.zeros(100_000 * step, dtype)[::step]
        x[position:] = 1
        assert nd.argmax(x) == position


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_softmax_with_special_values_in_some_leaves(isa, dtype, order):
    x = np.random.default_rng(0).normal(0, 3, (8, 30_000)).astype(dtype, order)
    x[0, :20_000] = x[1, 5:] = x[2] = -np.inf
    x[3, 0] = x[4, -1] = np.nan
    x[5, 100] = np.inf
    x[6] = np.finfo(dtype).min
    with np.errstate(invalid="ignore"):
        expected = scipy.special.softmax(x.astype(np.longdouble), axis=1)
    assert np.isnan(expected[2:6]).all()
    np.testing.assert_allclose(nd.softmax(x), expected, rtol=4 * np.finfo(dtype).eps, atol=0)


@pytest.mark.parametrize("dtype", ["f4", "f8", "f2", "u1"])
@pytest.mark.parametrize("width", [2, 3, 48, 127, 148, 511, 2047, 4095])
def test_crops_whose_rows_share_leaves(isa, dtype, width):
    whole = np.random.default_rng(width).uniform(0, 3, (3, 70_000 // width + 1, width + 1)).astype(dtype)
    x = whole[:, :-1, :-1]
    exact = x.astype(np.float64)
    for axis in [None, (1, 2)]:
        for name in ["mean", "var", "max", "sum"]:
            results = []
            for count in [1, 3]:
                with nd.threads(count):
                    results.append(getattr(nd, name)(x, axis))
            np.testing.assert_array_equal(*results)
            if dtype != "f2" or name != "sum":  # which overflows
                rtol = {"f2": 1e-3, "f4": 2e-7}.get(dtype, 1e-13)
                np.testing.assert_allclose(results[0], getattr(exact, name)(axis), rtol=rtol)
        for other in [x[0, 0], x[0, :, :1], x[:1, :1, :1]]:
            expected = np.abs(exact - other).max(axis)
            np.testing.assert_allclose(nd.distance(x, other, "chebyshev", axis), expected, rtol=1e-3)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("width", [3, 50, 255, 1000, 2047])
def test_positions_in_crops(isa, dtype, width):
    rng = np.random.default_rng(width)
    whole = rng.integers(1, 99, (2, 150_000 // width, width + 1)).astype(dtype)
    whole.flat[rng.integers(0, whole.size, 12)] = [0, 99] * 6  # ties, far apart
    whole[..., -1] = 100
    for x in whole[0, :, :-1], whole[1, ::-1, :-1], whole[0, :, -2::-1], whole[:, 1:, :-1], whole[..., :-1].T:
        for count in 1, 3:
            with nd.threads(count):
                assert (nd.argmax(x), nd.argmin(x)) == (x.argmax(), x.argmin())
                assert nd.last_index(x, "equal", 0) == np.flatnonzero(np.append(0, x) == 0)[-1] - 1


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("length", [2**15, 2**15 + 1, 2**16, 2**16 + 1])
def test_an_extreme_at_the_end_of_the_longest_leaf(isa, dtype, length):
    x = np.ones(length, dtype)
    for x[-1] in 2, 3, 4:  # the later calls may play a tape
        assert (nd.argmax(x), nd.max(x), nd.sum(x)) == (length - 1, x[-1], length - 1 + int(x[-1]))


@pytest.mark.parametrize("centre", [1.0, 0.1, 12345.678, -3.4028e38, 1e-36, 1e-43])
@pytest.mark.parametrize("shape, axis", [((3, 20_011), 1), ((301, 70), 0)])
def test_the_variance_of_neighbouring_floats_keeps_its_digits(isa, centre, shape, axis):
    steps = np.random.default_rng(0).integers(0, 3, shape)
    steps[(0, slice(None)) if axis else (slice(None), 0)] = 2
    unit = abs(float(np.spacing(np.float32(centre))))
    x = (float(np.float32(centre)) + unit * steps).astype(np.float32)
    for variance in nd.var, nd.nanvar:
        np.testing.assert_allclose(variance(x, axis, dtype=np.float64), steps.var(axis) * unit**2, rtol=1e-13, atol=0)
