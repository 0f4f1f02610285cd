"""Matrix products against float64 sums that no BLAS computes."""

import itertools
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
from layouts import scattered

import ndops as nd

FLOATS = [np.float32, np.float64]


def integers(rng, *shape, dtype=np.float32):
    """Values whose products and sums are exact, so that any order of summation gives the same bits."""
    return rng.integers(-4, 5, shape).astype(dtype)


def reference(a, b):
    return np.matmul(np.asarray(a).astype(np.int64), np.asarray(b).astype(np.int64))


def relaid(rng, x):
    """The same values in a random layout, and the NaN-filled array that holds them."""
    return scattered(x, rng, np.nan)


@pytest.mark.parametrize("dtype", FLOATS)
def test_random_shapes_and_layouts(isa, env, dtype):
    env.debug = True  # poisons and guards the scratch space
    rng = np.random.default_rng(1)
    lengths = [0, 1, 1, 2, 3, 5, 6, 7, 12, 16, 17, 19, 33, 64, 65, 130, 300, 530, 1100, 4200]
    done = 0
    while done < 400:
        m, k, n = (int(length) for length in rng.choice(lengths, 3))
        if m * k * n > 1_500_000 or max(m * k, k * n, m * n) > 150_000:
            continue
        done += 1
        a, b, old = (integers(rng, *shape, dtype=dtype) for shape in [(m, k), (k, n), (m, n)])
        alpha, beta = rng.choice([1, -2, 0.5]), rng.choice([0, 0, 1, -3])
        c, whole = relaid(rng, old if beta else np.full_like(old, np.nan))
        with nd.threads(int(rng.choice([1, 2, 5]))):
            assert nd.gemm(relaid(rng, a)[0], relaid(rng, b)[0], c, alpha, beta) is c
        assert np.array_equal(c, alpha * reference(a, b) + beta * old), (m, k, n)
        assert np.count_nonzero(~np.isnan(whole)) == c.size


def test_random_batches_and_vectors(isa):
    rng = np.random.default_rng(2)
    for _ in range(300):
        batch = rng.choice([0, 1, 2, 3, 3, 20], rng.integers(4))
        m, k, n = rng.choice([1, 2, 4, 7, 18], 3)

        def operand(*shape, batch=batch, k=k):
            if rng.random() < 0.15:
                return integers(rng, k)
            own = [length if rng.random() < 0.7 else 1 for length in batch[rng.integers(2) :]]
            x = integers(rng, *own, *shape)
            return relaid(rng, x)[0] if rng.random() < 0.5 else x

        a, b = operand(m, k), operand(k, n)
        expected = reference(a, b)
        with nd.threads(int(rng.choice([1, 3]))):
            result = nd.matmul(a, b)
            out, whole = relaid(rng, np.full(expected.shape, np.nan, np.float32))
            assert nd.matmul(a, b, out) is out
        assert type(result) is type(a @ b)
        assert result.dtype == np.float32
        assert np.array_equal(result, expected)
        assert np.array_equal(out, expected)
        assert np.count_nonzero(~np.isnan(whole)) == out.size


SHAPES = [
    (100, 700, 200),
    (1, 1000, 700),
    (200, 5000, 1),
    (9, 30000, 11),
    (1, 600000, 1),
    (5000, 40, 3),
    (40, 9000, 40),
    (3, 400, 500),
    (14, 500, 290),
    (1, 12000, 2),
    (300, 3, 200),
    (200, 9000, 7),
]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("m", "k", "n"), SHAPES)
def test_error_bound_and_equal_bits_at_any_thread_count(isa, dtype, m, k, n):
    rng = np.random.default_rng(3)
    a, b = rng.standard_normal((m, k), dtype), rng.standard_normal((k, n), dtype)
    rows, cols = rng.integers([m, n], size=(min(m * n, 12), 2)).T
    terms = a[rows].astype(np.longdouble) * b.T[cols]
    exact, bound = terms.sum(1), 4 * np.finfo(dtype).eps * abs(terms).sum(1)
    for x, y in [(a, b), (np.asfortranarray(a), b), (a, np.asfortranarray(b))]:
        first = nd.matmul(x, y)
        assert np.all(abs(first[rows, cols] - exact) <= bound)
        for threads in (1, 7):
            with nd.threads(threads):
                assert np.array_equal(nd.matmul(x, y), first)


@pytest.mark.parametrize("shape", [(5,), (0, 3), (3, 0), (40, 7), (50, 333), (600, 130), (4000, 70), (3, 20, 90)])
def test_gram(isa, shape):
    rng = np.random.default_rng(4)
    x = integers(rng, *shape)
    expected = reference(x.mT if x.ndim > 1 else x, x)
    for threads, dtype in itertools.product([1, 2, 9], FLOATS):
        out, whole = relaid(rng, np.full(expected.shape, np.nan, dtype))
        with nd.threads(threads):
            assert np.array_equal(nd.gram(relaid(rng, x.astype(dtype))[0]), expected)
            assert np.array_equal(nd.gram(x, out), expected)
        assert np.count_nonzero(~np.isnan(whole)) == out.size
    if x.ndim > 1:
        g = nd.gram(rng.standard_normal(shape))
        assert np.array_equal(g, g.mT)


@pytest.mark.parametrize(("m", "k", "n"), [(3, 4, 5), (40, 600, 70), (40, 600, 1), (2, 100000, 2)])
def test_nan_rules(isa, m, k, n):
    a, b = np.zeros((m, k), np.float32), np.ones((k, n), np.float32)
    assert not nd.gemm(a, b, np.full((m, n), np.nan, np.float32)).any()
    assert np.isnan(nd.gemm(a, b, np.full((m, n), np.nan, np.float32), beta=1e-3)).all()
    b[k - 1, 0] = np.nan
    for alpha in (1, 0):
        result = nd.gemm(a, b, np.ones((m, n), np.float32), alpha)
        assert np.isnan(result[:, 0]).all()
        assert not result[:, 1:].any()


def test_an_empty_sum_is_zero():
    c = np.full((2, 3), 5.0)
    assert np.array_equal(nd.gemm(np.ones((2, 0)), np.ones((0, 3)), c, np.inf, 2), np.full((2, 3), 10))


@pytest.mark.parametrize("shape", [(3, 4, 5), (70, 600, 90), (200, 300, 1)])
def test_mixed_dtypes_follow_numpy(isa, env, shape):
    env.debug = True
    rng = np.random.default_rng(5)
    m, k, n = shape
    for first, second in [
        ("f4", "f8"),
        ("u1", "f4"),
        ("f4", "i8"),
        ("?", "f8"),
        ("f2", "f2"),
        ("i1", "f2"),
        (">f4", "f4"),
    ]:
        a, b = rng.integers(2, size=(m, k)).astype(first), rng.integers(3, size=(k, n)).astype(second)
        for x, y in [(a, b), (np.asfortranarray(a), np.asfortranarray(b)), (a[:, ::-1], b[::-1])]:
            result = nd.matmul(x, y)
            assert result.dtype == np.result_type(a, b)
            assert np.array_equal(result, reference(a, b))


def test_narrow_floats_accumulate_in_float32():
    ones = np.ones(6000, np.float16)
    assert nd.matmul(ones, ones) == 6000  # a float16 sum stalls at 2048
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    x = np.ones(512, bfloat16)
    for other, dtype in [(bfloat16, bfloat16), (np.float16, np.float32), (np.int8, bfloat16), (np.int32, np.float64)]:
        result = nd.matmul(x, x.astype(other))
        assert (result, result.dtype) == (512, dtype)


def test_inputs_as_users_bring_them():
    assert nd.matmul([[1, 2]], [[0.5], [1]]).tolist() == [[2.5]]
    a = np.arange(6.0).reshape(2, 3)
    unaligned = np.frombuffer(b"." + a.tobytes(), np.float64, offset=1).reshape(2, 3)
    for x in (a, a, unaligned):  # the second call takes the cached plan, and the third must not
        assert nd.matmul(x, a.T).tolist() == [[5, 14], [14, 50]]
    out = np.ones((2, 2), ">f8")
    assert nd.gemm(a, a.T, out, beta=1).tolist() == [[6, 15], [15, 51]]
    assert nd.matmul(np.broadcast_to(2.0, (40, 50)), np.broadcast_to(3.0, (50, 70))).tolist() == [[300] * 70] * 40
    assert pickle.loads(pickle.dumps(nd.matmul)) is nd.matmul


def test_the_output_may_overlap_an_operand():
    a = integers(np.random.default_rng(6), 90, 90)
    square = reference(a, a)
    x = a.copy()
    assert np.array_equal(nd.matmul(x, x, x), square)
    x = a.copy()
    assert np.array_equal(nd.gemm(x, x, x.T, beta=2), square + 2 * a.T)


@pytest.mark.parametrize(
    ("a", "b", "c", "error", "message"),
    [
        ((2, 3), (4, 5), (2, 5), ValueError, r"\(2, 3\) and \(4, 5\): 3 columns meet 4 rows"),
        ((3,), (4,), (), ValueError, "3 columns meet 4 rows"),
        ((2, 2, 3), (4, 3, 5), (2, 2, 5), ValueError, "batches of 2 and 4"),
        ((), (3,), (3,), ValueError, "scalar"),
    ],
)
def test_shapes_that_do_not_multiply(a, b, c, error, message):
    out = np.full(c, 7.0)
    for call in (lambda x, y: nd.matmul(x, y), lambda x, y: nd.matmul(x, y, out), lambda x, y: nd.gemm(x, y, out)):
        with pytest.raises(error, match=message):
            call(np.ones(a), np.ones(b))
    assert (out == 7).all()


def test_bad_dtypes_and_outputs():
    a = np.ones((2, 2))
    for x, y in [(a.astype(int), a.astype(bool)), (a, a.astype(complex))]:
        with pytest.raises(TypeError, match=r"floating-point, not .* use matmul"):
            nd.gemm(x, y, a.copy())
    with pytest.raises(TypeError, match="output, not int64"):
        nd.matmul(a, a, np.ones((2, 2), np.int64))
    with pytest.raises(ValueError, match=r"has shape \(2, 3\), but the result has shape \(2, 2\)"):
        nd.matmul(a, a, np.ones((2, 3)))
    with pytest.raises(ValueError, match="c is read-only"):
        nd.gemm(a, a, np.broadcast_to(1.0, (2, 2)))
    with pytest.raises(ValueError, match="overlaps itself"):
        nd.gemm(a, a, np.lib.stride_tricks.as_strided(np.ones(2), (2, 2), (0, 8)))
    with pytest.raises(TypeError):
        nd.gemm(a, a, a.copy(), alpha="1")


def test_scratch_space_is_bounded(env):
    x = np.broadcast_to(np.float16(1), (200_000, 96))
    env.max_primary_memory = 12 << 20
    with nd.threads(2):
        assert (nd.gram(x, np.empty((96, 96), np.float32)) == len(x)).all()
        assert (nd.matmul(x, np.ones((96, 8), np.float32)) == 96).all()


def test_a_long_product_can_be_interrupted(run_python):
    run_python("""
        import signal, numpy as np, ndops as nd
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for m, n in [(1, 1), (700, 700), (2, 5000)]:
            a, b = (np.broadcast_to(np.float32(1), shape) for shape in [(m, 1 << 44), (1 << 44, n)])
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            try:
                nd.matmul(a, b)
            except KeyboardInterrupt:
                continue
            raise SystemExit("not interrupted")
    """)


def test_from_c(compile_c):
    subprocess.run([compile_c(Path(__file__).parent / "c" / "linalg.c")], check=True)
