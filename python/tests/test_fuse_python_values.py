"""Python's own values in a fused function behave as they do when it runs on NumPy arrays."""

import numpy as np
import pytest

import ndops as nd

FLOATS, INTEGERS, BYTES = (np.arange(6, dtype=t) for t in ("f4", "i4", "u1"))


def check(function, *calls):
    """Each call is a tuple of arguments. They share one fused function, and so its traces."""
    fused = nd.fuse(function)
    for args in calls:
        np.testing.assert_array_equal(fused(*args), function(*args), strict=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, n: x & ((1 << n) - 1),
        lambda x, n: x & ~n,
        lambda x, n: x + (n >> 1 ^ 3 | n & 6),
        lambda x, n: x + ((n > 0) + (n >= 2) + (3 == n) + (n != 1) + (n < 3) + (n <= 2)),  # noqa: SIM300
        lambda x, n: x * (n * True),
        lambda x, n: np.where(n > 2, x, -x),
    ],
)
def test_operators_between_numbers_give_python_numbers(function):
    check(function, (INTEGERS, 2), (INTEGERS, 3))


def test_a_number_that_is_used_twice_is_computed_once():
    def times_root(x, a):
        root = a
        for _ in range(2000):
            root = (root + a / root) / 2
        return x * root

    check(times_root, (FLOATS, 2.0), (FLOATS, 9.0))


def test_a_bound_past_the_range_bounds_nothing():
    fused = nd.fuse(lambda x, lo, hi: np.clip(x, lo, hi))
    for lo, hi in (1, 3), (-1, 300), (2, 2**70):  # NumPy 2.0 refuses the last two
        expected = np.uint8([min(max(value, lo), hi) for value in BYTES.tolist()])
        np.testing.assert_array_equal(fused(BYTES, lo, hi), expected, strict=True)


def test_tuples_that_are_equal_but_differ_are_traced_apart():
    check(lambda x, c: x * c[0][0], *[(INTEGERS, ((c,),)) for c in (1, 1.0, True, np.float32(1), 1 + 0j)])
    with np.errstate(divide="ignore"):
        check(lambda x, c: (x + 1) / c[0], (FLOATS, (0.0,)), (FLOATS, (-0.0,)))
    with pytest.raises(TypeError, match="argument 1 is a tuple that holds arrays"):
        nd.fuse(lambda x, pair: x + pair[0])(FLOATS, (FLOATS, FLOATS))


def test_augmented_assignment_replaces_a_scalar():
    def function(x):
        total = before = x.sum()
        total /= 2
        total += x
        return total + before

    check(function, (INTEGERS,))


def test_out_takes_the_result_of_untraced_arrays():
    def function(x):
        y = x + 1
        np.add(FLOATS, 2, out=y)
        return x * y

    check(function, (FLOATS,))


def test_astype_takes_a_byte_order_and_copy():
    check(lambda x: x.astype(">f8"), (FLOATS,))
    check(lambda x: x.astype(">f8", copy=False) * 2 + x.astype("f4", copy=False), (FLOATS,))


@pytest.mark.parametrize("axis", [0, np.int64(0)])
def test_a_number_argument_is_refused_as_an_axis(axis):
    with pytest.raises(TypeError, match="as an axis: pass a tuple"):
        nd.fuse(lambda x, axis: x.sum(axis))(FLOATS, axis)


def test_cumsum_of_a_scalar_is_refused_by_name():
    with pytest.raises(TypeError, match="cumsum of a flattened array or a scalar"):
        nd.fuse(lambda x: np.cumsum(x.sum(), 0))(FLOATS)
