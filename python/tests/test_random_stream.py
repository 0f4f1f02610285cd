"""The stream against docs/random.md, written out again in NumPy, and its independence of how it is drawn."""

import copy
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import ndops as nd

Generator = nd.random.Generator
KEY, START, N = 0x9E3779B97F4A7C15, 2**34 - 1001, 3000


def philox(key, *counter):
    x = [np.asarray(word, np.uint64) for word in counter]
    for i in range(10):
        k0, k1 = (key + i * 0x9E3779B9) % 2**32, ((key >> 32) + i * 0xBB67AE85) % 2**32
        p0, p1 = x[0] * 0xD2511F53, x[2] * 0xCD9E8D57
        x = [(p1 >> 32) ^ x[1] ^ k0, p1 % 2**32, (p0 >> 32) ^ x[3] ^ k1, p0 % 2**32]
    return x


def word(number, attempt=0):
    position = START + np.arange(N, dtype=np.uint64)
    return np.choose((position % 4).astype(int), philox(KEY, position // 4 % 2**32, position // 2**34, number, attempt))


def pair(attempt=0):
    return word(0, attempt) << 32 | word(1, attempt)


def start():
    return Generator(KEY).advance(START)


def test_uniform_and_coins_follow_the_definition(isa):
    assert np.array_equal(start().random(N, np.float32), (word(0) >> 8) / 2**24)
    assert np.array_equal(start().random(N), (pair() >> 11) / 2**53)
    coins = word(0) < round(0.3 * 2**32)
    x = np.linspace(-1, 1, N, dtype=np.float32)
    assert np.array_equal(start().bernoulli(0.3, N), coins)
    assert np.array_equal(start().dropout(x, 0.3), np.where(coins, x * np.float32(1 / 0.3), 0))
    assert np.array_equal(start().dropout(x, 0.3, inverted=False), np.where(coins, x, 0))
    assert np.array_equal(start().merge(x, 1j, 0.3), np.where(coins, 1j, x))
    weights = np.array([0, 1, 2, 0, 4, 1, 0])
    expected = np.searchsorted(weights.cumsum(), (pair() >> 11) / 2**53 * 8, "right")
    assert np.array_equal(start().choice(7, N, p=weights), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_inversions_follow_the_definition(isa, dtype):
    bits, width = (word(0), 32) if dtype == np.float32 else (pair(), 64)
    rest = (2**width - 1) - bits  # near 1, only the distance from it keeps its digits
    u = (bits + 0.5) / 2**width
    z = np.where(u < 0.5, special.ndtri(u), -special.ndtri((rest + 0.5) / 2**width))
    tolerance = 16 * np.finfo(dtype).eps
    for drawn, expected in [
        (start().normal(1, 2, N, dtype), 1 + 2 * z),
        (start().lognormal(0.5, 0.75, N, dtype), np.exp(0.5 + 0.75 * z)),
        (start().truncated_normal(1, 2, N, dtype), 1 + 2 * special.ndtri(0.5 + (u - 0.5) * special.erf(2**0.5))),
        (start().exponential(3, N, dtype), -3 * np.log((rest // 2 + 0.5) / 2 ** (width - 1))),
    ]:
        np.testing.assert_allclose(drawn, expected, rtol=tolerance, atol=tolerance)


def test_small_counts_follow_the_definition(isa):
    u = ((pair() >> 12) + 0.5) / 2**52
    assert np.array_equal(start().poisson(9.5, N), stats.poisson(9.5).ppf(u))
    assert np.array_equal(start().binomial(30, 0.25, N), stats.binom(30, 0.25).ppf(u))
    assert np.array_equal(start().binomial(30, 0.75, N), 30 - stats.binom(30, 0.25).ppf(u))


@pytest.mark.parametrize("count", [1, 6, 2**31 + 1, 2**32 - 1, 2**32, 2**32 + 1, 2**63 + 1, 2**64 - 1, 2**64])
def test_integers_follow_the_definition(isa, count):
    bits = 32 if count <= 2**32 else 64
    expected = np.full(N, None)
    for attempt in reversed(range(20)):
        product = (word(0, attempt) if bits == 32 else pair(attempt)).astype(object) * count
        expected = np.where(product % 2**bits >= 2**bits % count, product >> bits, expected)
    assert start().integers(count, size=N, dtype=np.uint64).tolist() == expected.tolist()
    assert start().integers(-(2**63), count - 2**63, N).tolist() == (expected - 2**63).tolist()


def test_children_follow_the_definition():
    g = Generator(KEY)
    children = g.spawn(2) + g.spawn(1)
    low, high, *_ = philox(KEY, np.arange(3), 0, 2**32 - 1, 0)
    assert [child.state["key"] for child in children] == (high << 32 | low).tolist()
    assert g.state == {"key": KEY, "position": 0, "spawned": 3}


DRAWS = {
    "random": lambda g, **where: g.random(dtype=np.float16, **where),
    "normal": lambda g, **where: g.normal(1, 2, dtype=np.float32, **where),
    "gamma": lambda g, **where: g.gamma(0.7, **where),
    "integers": lambda g, **where: g.integers(2**31 + 1, **where),
    "binomial": lambda g, **where: g.binomial(99, 0.4, **where),
    "choice": lambda g, **where: g.choice([1.5, 2.5, 4], p=[1, 2, 3], **where),
}


@pytest.fixture(params=DRAWS)
def draw(request):
    return DRAWS[request.param]


def test_calls_may_be_split(draw):
    whole, g = draw(Generator(1), size=1000), Generator(1)
    assert np.array_equal(np.r_[draw(g, size=299), draw(g), draw(g, size=700)], whole)
    assert np.array_equal(draw(Generator(1).advance(300), size=700), whole[300:])
    assert g.state["position"] == 1000


def test_threads_and_layouts_change_nothing(draw):
    shape = 37, 5, 301
    whole = draw(Generator(1), size=shape)
    for threads, out in enumerate(
        [
            np.empty(shape, whole.dtype, "F"),
            np.empty((5, 301, 74), whole.dtype).transpose(2, 0, 1)[::-2, :, ::-1],
            np.empty(shape, whole.dtype.newbyteorder()),
            np.empty(shape, [("pad", "u1"), ("x", whole.dtype)])["x"],
        ],
        1,
    ):
        with nd.threads(threads):
            assert draw(Generator(1), out=out) is out
        assert np.array_equal(out, whole)


def test_chunks_equal_the_whole(draw):
    g, shape = Generator(1).advance(3), (20, 30, 70)
    reserved = g.reserve(np.prod(shape))
    whole = draw(copy.copy(reserved), size=shape)
    for first, size in [
        ((0, 0, 0), shape),
        ((3, 7, 11), (9, 20, 41)),
        ((1, 2, 69), (19, 28, 1)),
        ((20, 0, 5), (0, 3, 3)),
    ]:
        part = pickle.loads(pickle.dumps(reserved.chunk(shape, first)))
        box = tuple(slice(i, i + n) for i, n in zip(first, size, strict=True))
        assert np.array_equal(draw(part, size=size), whole[box])
    assert (reserved.state["position"], g.state["position"]) == (3, 3 + whole.size)
    with pytest.raises(ValueError, match="does not fit"):
        draw(reserved.chunk(shape, (1, 0, 0)), size=shape)


def test_an_array_parameter_draws_what_its_numbers_do(isa):
    for name, parameters in {
        "poisson": [(0.5,), (9.9,), (10.0,), (1e7,)],
        "binomial": [(5, 0.9), (100, 0.05), (100, 0.5), (10**12, 0.999)],
        "gamma": [(0.2, 1.0), (1.0, 2.0), (50.0, 0.0)],
        "integers": [(-3, 3), (0, 2**31 + 1), (-(2**62), 2**62 + 1)],
        "uniform": [(0.0, 1.0), (-5.0, -5.0), (-1e30, 7.0)],
    }.items():
        size = 500, len(parameters)
        together = getattr(Generator(2), name)(*zip(*parameters, strict=True), size)
        for column, numbers in enumerate(parameters):
            assert np.array_equal(getattr(Generator(2), name)(*numbers, size)[:, column], together[:, column]), name


def test_threads_that_share_a_generator_split_its_stream():
    g = Generator(3)
    with ThreadPoolExecutor(8) as pool:
        parts = list(pool.map(g.random, [100] * 400))
    assert np.array_equal(np.sort(parts, axis=None), np.sort(Generator(3).random(40000)))


def test_state_is_plain_data():
    g = Generator(4)
    g.random(7), g.spawn(2)
    restored = Generator()
    restored.state = g.state
    twins = [restored, pickle.loads(pickle.dumps(g)), copy.copy(g), copy.deepcopy(g)]
    expected = g.random(), g.spawn(1)[0].random()
    assert all((twin.random(), twin.spawn(1)[0].random()) == expected for twin in twins)
    with pytest.raises(ValueError, match="position"):
        g.state = {"key": 1, "position": -1, "spawned": 0}
    assert g.state["key"] == 4


def test_seeds():
    def keys():
        seeds = [
            np.uint8(7),
            2**64 + 7,
            [7, 8],
            np.random.SeedSequence(9),
            np.random.PCG64(7),
            np.random.default_rng(8),
        ]
        return [Generator(seed).state["key"] for seed in seeds]

    assert keys() == keys() and keys()[0] == 7 and len(set(keys())) == 6
    assert Generator().state != Generator().state
    with pytest.raises(ValueError, match="negative"):
        Generator(-1)
    with pytest.raises(TypeError):
        Generator(1.5)


def test_the_default_generator_differs_in_every_process(run_python):
    code = """
        import os, pickle, ndops as nd
        assert pickle.loads(pickle.dumps(nd.random.random)).__self__ is nd.random.default_generator
        seeded = nd.random.Generator(5)
        child = os.fork()
        print(nd.random.random(), seeded.random(), flush=True)
        os.waitpid(child, 0) if child else os._exit(0)
    """
    numbers = np.array((run_python(code).stdout + run_python(code).stdout).split(), float)
    assert len(set(numbers)) == 5 and (numbers == Generator(5).random()).sum() == 4


def test_a_large_fill_needs_no_memory_beside_it(run_python):
    run_python("""
        import pathlib, numpy as np, ndops as nd
        out = np.ones((2**13, 2**12), np.float16).T
        peak = lambda: int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
        before = peak()
        nd.random.normal(np.ones(2**13), 2, out=out)
        assert peak() - before < 4e6
    """)


def test_what_a_chunk_reserves_is_a_chunk():
    part = Generator(1).chunk((4, 4), (1, 1)).reserve(16).random((2, 2))
    assert np.array_equal(part, Generator(1).random((4, 4))[1:3, 1:3])


def test_dropout_keeps_the_layout_with_a_numpy_probability():
    assert Generator(1).dropout(np.ones((2, 3)).T, np.float32(0.5)).flags.f_contiguous


def test_c_draws_the_same_stream(compile_c):
    program = compile_c(Path(__file__).parent / "c" / "random.c")
    printed = subprocess.run([program], check=True, capture_output=True, text=True).stdout.split()
    g = Generator(42)
    expected = [*g.normal([0, 10, 20], 2), *g.advance(5).binomial(2**60, 0.5, 3), *g.spawn(2)[1].random(6)[::2]]
    assert printed == [f"{value:.17g}" for value in expected]
