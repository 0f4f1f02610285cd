"""Seeded goodness of fit. The Go tests show that every kernel table gives these same numbers."""

import ml_dtypes
import numpy as np
import pytest
from scipy import stats

import ndops as nd

N = 400_000
LEVEL = 1e-4


@pytest.fixture
def g():
    return nd.random.Generator(2024)


def assert_fits(x, law):
    """Chi-square on bins of equal probability, and on finer ones in each tail."""
    tail = np.geomspace(25 / len(x), 0.01, 8)
    edges = np.unique(law.ppf(np.r_[tail, np.linspace(0.02, 0.98, 97), 1 - tail]))
    expected = np.diff(np.r_[0, law.cdf(edges), 1]) * len(x)
    observed = np.bincount(np.searchsorted(edges, x), minlength=len(expected))
    assert not observed[expected == 0].any()
    assert stats.chisquare(observed[expected > 0], expected[expected > 0]).pvalue > LEVEL


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("name", "arguments", "law"),
    [
        ("random", (), stats.uniform()),
        ("uniform", (-1e30, 3e30), stats.uniform(-1e30, 4e30)),
        ("uniform", (1e-30, 2e-30), stats.uniform(1e-30, 1e-30)),
        ("standard_normal", (), stats.norm()),
        ("normal", (-3e20, 1e20), stats.norm(-3e20, 1e20)),
        ("normal", (0, 1e-25), stats.norm(0, 1e-25)),
        ("lognormal", (1, 0.01), stats.lognorm(0.01, scale=np.e)),
        ("lognormal", (0, 15), stats.lognorm(15)),
        ("truncated_normal", (5, 3), stats.truncnorm(-2, 2, 5, 3)),
        ("exponential", (1e-20,), stats.expon(scale=1e-20)),
        ("exponential", (7,), stats.expon(scale=7)),
        *[("gamma", (shape, 3), stats.gamma(shape, scale=3)) for shape in (0.2, 0.999, 1, 2.5, 1e4)],
    ],
)
def test_continuous(g, name, arguments, law, dtype):
    x = getattr(g, name)(*arguments, size=N, dtype=dtype)
    assert x.dtype == dtype
    assert_fits(x.astype(np.float64), law)


@pytest.mark.parametrize("lam", [1e-3, 0.5, 9.999, 10, 14.7, 100, 12345.6, 1e6])
def test_poisson(g, lam):
    assert_fits(g.poisson(lam, N), stats.poisson(lam))


@pytest.mark.parametrize(
    ("n", "p"),
    [(1, 0.3), (5, 0.9), (19, 0.5), (20, 0.5), (21, 0.52), (1000, 0.0099), (1000, 0.99), (10**6, 0.3), (10**9, 2e-9)],
)
def test_binomial(g, n, p):
    assert_fits(g.binomial(n, p, N), stats.binom(n, p))


def test_extreme_parameters_meet_their_limits(g):
    assert_fits(g.gamma(0.02, size=N), stats.gamma(0.02))
    for mean in (3, 30):
        assert_fits(g.binomial(10**18, mean / 1e18, N), stats.poisson(mean))
    for shape in (1e12, 1e15, 1e22):
        assert_fits((g.gamma(shape, size=N) - shape) / shape**0.5, stats.norm())
    for counts, mean, variance in [
        (g.poisson(1e12, N), 10**12, 1e12),
        (g.poisson(9e18, N), 9 * 10**18, 9e18),
        (g.binomial(2**63 - 1, 0.75, N), 3 * 2**61, 3 * 2**59),
    ]:
        assert_fits((counts - mean) / variance**0.5, stats.norm())
        assert_fits(counts % 16, stats.randint(0, 16))


def test_degenerate_parameters(g):
    for drawn, value in [
        (g.normal(3, 0, 99), 3),
        (g.uniform(3, 3, 99), 3),
        (g.exponential(0, 99), 0),
        (g.gamma(0, size=99), 0),
        (g.gamma(-0.0, size=99), 0),
        (g.gamma(1e300, size=99), 1e300),
        (g.poisson(0, 99), 0),
        (g.binomial(0, 0.5, 99), 0),
        (g.binomial(2**63 - 1, 0, 99), 0),
        (g.binomial(2**63 - 1, 1, 99), 2**63 - 1),
        (g.bernoulli(0, N), False),
        (g.bernoulli(1, N), True),
        (g.lognormal(1000, 1, 99), np.inf),
        (g.lognormal(-1000, 1, 99, np.float32), 0),
        (g.dropout(np.full(99, np.nan), 0), 0),
        (g.alpha_dropout(np.ones(99), 0), 0),
        (g.alpha_dropout(np.full(99, 0.1), 1), 0.1),
    ]:
        assert set(drawn.tolist()) == {value}


@pytest.mark.parametrize("dtype", [bool, "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_integers_cover_each_dtype(g, dtype):
    low, high = (0, 1) if dtype is bool else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    x = g.integers(low, high, N, dtype, endpoint=True)
    shift = max((high - low).bit_length() - 6, 0)
    assert x.dtype == dtype
    assert_fits(x >> shift, stats.randint(low >> shift, (high >> shift) + 1))


@pytest.mark.parametrize("count", [3 * 2**30, 3 * 2**62])
def test_integers_are_unbiased_where_a_quarter_is_refused(g, count):
    x = g.integers(count, size=N, dtype=np.uint64)
    assert_fits(x % 3, stats.randint(0, 3))
    assert_fits(x / count, stats.uniform())


@pytest.mark.parametrize("p", [1e-3, 0.3, 0.999])
def test_coins(g, p):
    ones = np.ones(N, np.float32)
    for successes in (g.bernoulli(p, N), g.bernoulli(np.full(N, p)), g.dropout(ones, p) > 0, g.merge(0, ones, p)):
        assert stats.binomtest(int(successes.sum()), N, p).pvalue > LEVEL


def test_alpha_dropout_keeps_the_moments(g):
    y = g.alpha_dropout(g.standard_normal(N), 0.8)
    assert abs(y.mean()) < 4 / N**0.5 and abs(y.var() - 1) < 0.01
    assert np.unique(y, return_counts=True)[1].max() / N == pytest.approx(0.2, abs=0.003)


@pytest.mark.parametrize("scale", [1e-320, 1, 1e307])
def test_choice(g, scale):
    weights = np.tile([0, 1, 5, 0, 2], 60)
    counts = np.bincount(g.choice(np.arange(300), N, p=weights * scale), minlength=300)
    assert not counts[weights == 0].any()
    assert stats.chisquare(counts[weights > 0], weights[weights > 0] * N / weights.sum()).pvalue > LEVEL
    assert_fits(g.choice(np.arange(300, dtype=np.int16)[::-1], N), stats.randint(0, 300))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_narrow_floats_keep_their_range(g, dtype):
    u = g.random(10**6, dtype).astype(np.float64)
    assert u.min() >= 0 and u.max() < 1 and abs(u.mean() - 0.5) < 0.0012
    for low, high in [(1, 1.02), (-1.02, -1), (-1e-7, 0)]:
        v = g.uniform(low, high, 10**5, dtype)
        assert dtype(low) <= v.min() and v.max() < dtype(high)
    beyond = (abs(g.standard_normal(10**6, dtype).astype(np.float64)) > 3.5).sum()
    assert 370 < beyond < 550


def test_streams_are_uncorrelated(g):
    streams = [nd.random.Generator(seed) for seed in (*range(20), 2**32, 2**32 + 1, 2**63)]
    streams += [g, *g.spawn(20), *g.spawn(1)[0].spawn(5)]
    x = np.array([stream.standard_normal(20_001) for stream in streams])
    rows = np.r_[x[:, 1:], x[:, :-1]]  # each stream also meets each one a step later
    scores = np.corrcoef(rows)[np.triu_indices(len(rows), 1)] * 20_000**0.5
    assert abs(scores).max() < 5 and 0.93 < scores.std() < 1.07
    assert_fits(np.array([nd.random.Generator(seed).random() for seed in range(5000)]), stats.uniform())
