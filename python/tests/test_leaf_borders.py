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
