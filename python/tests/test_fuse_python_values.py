"""Python's own values in a fused function behave as they do when it runs on NumPy arrays."""

from fractions import Fraction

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
    check(lambda x, pair: x + pair[0], (FLOATS, (FLOATS, 1)), (FLOATS, (2 * FLOATS, 1)), (FLOATS, (INTEGERS, 1)))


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


@pytest.mark.parametrize("kind", [int, np.int64, np.array])
def test_an_integer_may_be_an_axis_a_bound_or_a_count(kind):
    def function(x, axis, n):
        for _ in range(n):
            x = x + x[:, n : n + 1]
        return x.sum(axis)[:n]

    x = np.arange(20.0).reshape(4, 5)
    check(function, *[(x, kind(axis), kind(n)) for axis, n in [(0, 1), (1, 1), (0, 2), (1, 3), (0, 1)]])


@pytest.mark.parametrize(
    "function",
    [
        lambda x, k: x * k if k > 2 else x - k,
        lambda x, k: x * {1.5: 1, 2.5: 2, 3.5: 7}[k],
        lambda x, k: x * (type(k) is float) * len(f"{k:.{int(k)}f}{k}"),
        lambda x, k: x * round(k) + divmod(k, 2)[1] + max(k, 2) + k.is_integer(),
        lambda x, k: x * np.sqrt(k) + np.float32(k) + np.full(6, k) + np.linspace(0, k, 6),
        lambda x, k: x * np.array([k, 1, 2, 3, k * 2, 5]) + len([0] * int(k)),
        lambda x, k: nd.leaky_relu(-x, k) + np.quantile(x, k / 4),
        lambda x, k: x * float(Fraction(k)),
    ],
)
def test_a_number_that_changes_can_do_all_that_a_number_can(function):
    check(function, *[(FLOATS, k) for k in (1.5, 2.5, 3.5, 1.5, 2.5)])


def test_cumsum_flattens():
    check(lambda x: np.cumsum(x.reshape(2, 3).T) + np.cumsum(x.sum(), 0), (FLOATS,))
