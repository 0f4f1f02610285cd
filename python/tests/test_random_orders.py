"""Shuffles and samples without replacement: their definition in the stream, and their distribution."""

import collections
import itertools
import math

import numpy as np
import pytest
import scipy.stats
from layouts import DTYPES, scattered

import ndops as nd
from ndops.random import Generator


def first_of_order(g, n, k):
    """The documented shuffle, from `integers`, whose numbers other tests pin."""
    moved, taken = {}, []
    for i, j in enumerate(g.integers(np.arange(k), n).tolist()):
        taken.append(moved.get(j, j))
        moved[j] = moved.get(i, i)
    return taken


# About half of the attempts are refused just above 2**31 values, and a quarter just above 2**62.
@pytest.mark.parametrize("n", [1, 2, 7, 1025, 3000, 9000, 40_000, 2**31 + 9000, 2**32 + 1500, 2**62 + 9000, 2**63 - 1])
def test_a_sample_is_the_start_of_the_documented_shuffle(isa, env, n):
    env.debug = True
    for k, start in itertools.product({1, min(n, 5), min(n, 3000)}, (0, 2**64 - 3)):
        ours, theirs = Generator(n).advance(start), Generator(n).advance(start)
        assert ours.choice(n, k, replace=False).tolist() == first_of_order(theirs, n, k)
        assert ours.state == theirs.state


@pytest.mark.parametrize("k", [80_000, 300_000, 700_001])
def test_the_thread_count_makes_no_difference(k):
    expected = Generator(3).permutation(700_001)
    assert np.array_equal(np.sort(expected), np.arange(700_001))
    for threads in 1, 2, 7:
        with nd.threads(threads):
            assert np.array_equal(Generator(3).choice(700_001, k, replace=False), expected[:k])


def test_shuffle_and_permutation_take_any_dtype_axis_and_layout():
    rng = np.random.default_rng(0)
    for seed in range(200):
        shape = [int(n) for n in rng.choice([0, 1, 2, 3, 3, 5, 5, 19], rng.integers(1, 4))]
        axis = int(rng.integers(-len(shape), len(shape)))
        shape[axis] = int(rng.choice([0, 1, 2, 30, 1100]))
        values = rng.integers(0, 100, shape).astype(DTYPES[seed % len(DTYPES)])
        expected = values.take(np.array(first_of_order(Generator(seed), shape[axis], shape[axis]), int), axis)
        x, whole = scattered(values, rng) if seed % 2 else (values.copy(), None)
        assert np.array_equal(Generator(seed).permutation(x, axis), expected) and np.array_equal(x, values)
        before, g = np.copy(whole), Generator(seed)
        assert g.shuffle(x, axis) is None
        assert np.array_equal(x, expected) and g.state["position"] == shape[axis]
        x[...] = values
        assert np.array_equal(whole, before)


@pytest.mark.parametrize("shape", [(140_001,), (50_003, 3), (701, 301)])
def test_arrays_larger_than_the_cache(isa, shape):
    x = np.arange(math.prod(shape), dtype=np.float32).reshape(shape)[::-1]
    expected = x[first_of_order(Generator(6), len(x), len(x))]
    Generator(6).shuffle(x)
    assert np.array_equal(x, expected)


def test_whatever_numpy_shuffles():
    order = Generator(1).permutation(6)
    numbers = np.arange(6)
    masked = np.ma.masked_less(numbers, 2)
    for x in numbers.astype(">i4"), numbers.astype(str), numbers.astype(object), numbers.astype("i1,f8"), masked:
        expected = x[order]
        assert Generator(1).permutation(x).tolist() == expected.tolist()
        Generator(1).shuffle(x)
        assert x.tolist() == expected.tolist()
    for x in [*"abcdef"], collections.deque("abcdef"):
        Generator(1).shuffle(x)
        assert list(x) == ["abcdef"[i] for i in order]
    assert Generator(1).permutation(range(6)).tolist() == order.tolist()
    assert nd.random.permutation(0).shape == nd.random.choice(0, 0, replace=False).shape == (0,)


@pytest.mark.parametrize("p", [None, np.arange(1.0, 10)])
def test_the_forms_of_choice(p):
    def choice(a, size=None, **keywords):
        return Generator(2).choice(a, size, False, p, **keywords)

    picks, table = choice(9, 6), np.arange(18.0).reshape(2, 9)
    assert picks.dtype == np.int64 and len(set(picks)) == 6
    assert np.array_equal(choice(9, (2, 3)), picks.reshape(2, 3))
    assert np.array_equal(choice(table, 6, axis=1), table[:, picks])
    assert choice([*"abcdefghi"]) == "abcdefghi"[picks[0]]
    assert np.isscalar(choice(9)) and type(choice(9, ())) is np.ndarray and choice(9) == picks[0]
    for a, dtype in (9, np.uint8), (9, np.int64), (table[0], np.float32):
        out = np.empty((3, 2), dtype).T
        assert choice(a, out=out) is out and out.ravel().tolist() == picks.tolist()


@pytest.mark.parametrize(
    "weights", [None, [1, 2, 0, 3, 6], np.array([1, 2, 0, 3, 6]) * 2.0**-1074, [1e308, 5e307, 1e308]]
)
def test_each_order_has_its_probability(weights):
    shares = np.ones(4) if weights is None else np.divide(weights, max(weights))
    chances = {
        order: math.prod(shares[i] / (shares.sum() - shares[list(order[:k])].sum()) for k, i in enumerate(order))
        for order in itertools.permutations(np.flatnonzero(shares).tolist(), 3)
    }
    g, draws = Generator(4), 6000
    seen = collections.Counter(tuple(g.choice(len(shares), 3, False, weights).tolist()) for _ in range(draws))
    assert set(seen) <= set(chances)
    assert scipy.stats.chisquare([seen[o] for o in chances], [draws * c for c in chances.values()]).pvalue > 1e-3


def test_weighted_draws_are_the_documented_race():
    weights = np.random.default_rng(0).random(100_000)
    expected = np.argsort(Generator(5).exponential(weights.max() / weights / 256), kind="stable")
    for threads, k in (1, 10), (3, 5000), (2, 100_000):
        with nd.threads(threads):
            assert np.array_equal((g := Generator(5)).choice(100_000, k, False, weights), expected[:k])
        assert g.state["position"] == 100_000


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda g: g.choice(5, 6, False), ValueError, "cannot take 6 of 5"),
        (lambda g: g.choice(5, 2**60, False), ValueError, "without replacement"),
        (lambda g: g.choice(0, None, False), ValueError, "cannot take 1 of 0"),
        (lambda g: g.choice(2**63, 1, False), ValueError, "too many"),
        (lambda g: g.choice(3, 2, False, [1, 0, 0]), ValueError, "only 1 weights"),
        (lambda g: g.choice(3, 2, False, [1, np.nan, 1]), ValueError, "not NaN"),
        (lambda g: g.choice(3, 2, False, [1, 1]), ValueError, "p has shape"),
        (lambda g: g.choice(3, 2, False, [1j, 1, 1]), TypeError, "must be real"),
        (lambda g: g.choice(300, 2, False, out=np.empty(2, np.int8)), ValueError, "cannot index"),
        (lambda g: g.choice([0.5, 1], 2, False, out=np.empty(2, int)), TypeError, "cannot hold"),
        (lambda g: g.shuffle((1, 2)), TypeError, "use permutation"),
        (lambda g: g.shuffle(np.array(1)), TypeError, "no dimensions"),
        (lambda g: g.shuffle([1, 2], 1), ValueError, "axis 0"),
        (lambda g: g.shuffle(np.broadcast_to(1, 3)), ValueError, "read-only"),
        (lambda g: g.shuffle(np.lib.stride_tricks.as_strided(np.ones(4), (2, 3), (8, 8))), ValueError, "overlaps"),
        (lambda g: g.shuffle(np.ones(3), 1), np.exceptions.AxisError, "axis 1"),
        (lambda g: g.chunk(9, 3).permutation(3), ValueError, "chunk"),
    ],
)
def test_a_refused_call_takes_no_positions(call, error, message):
    with pytest.raises(error, match=message):
        call(g := Generator(0))
    assert g.state["position"] == 0
