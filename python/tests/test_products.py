"""Integer, bool and complex matrix products, and dot, vecdot and outer, against NumPy."""

import itertools

import numpy as np
import pytest
from layouts import BFLOAT16, DTYPES, relaid, scattered

import ndops as nd

NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype != BFLOAT16]


def exact(rng, shape, dtype, depth=1):
    """Integers over their whole range, bools that leave some sums false, and floats whose sums are exact."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < rng.choice([0.7, 3, 30]) / np.sqrt(depth + 1)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    real, imag = rng.integers(-4, 5, (2, *shape))
    return np.asarray(real + 1j * imag if dtype.kind == "c" else real).astype(dtype)


def assert_same(got, expected, label=None):
    assert (type(got), got.dtype, got.shape) == (type(expected), expected.dtype, expected.shape), label
    assert np.array_equal(got, expected), label


@pytest.mark.parametrize("dtypes", ["?", "i1 u1 i2 u2 i4 u4", "i8 u8", "c8", "c16"])
def test_random_shapes_layouts_and_splits(isa, env, dtypes):
    env.debug = True  # poisons and guards the scratch space
    rng = np.random.default_rng(1)
    lengths = [0, 1, 1, 2, 3, 5, 7, 12, 17, 19, 33, 65, 130, 300, 1100, 4200, 40_000]
    done = 0
    while done < 120:
        m, k, n = map(int, rng.choice(lengths, 3))
        batch, dtype = [(), (), (), (3,), (40,)][rng.integers(5)], rng.choice(dtypes.split())
        if np.prod(batch) * m * k * n > 1_500_000 or np.prod(batch) * max(m * k, k * n, m * n) > 130_000:
            continue
        done += 1
        a, b = exact(rng, (*batch, m, k), dtype, k), exact(rng, (*batch[rng.integers(2) :], k, n), dtype, k)
        expected = a @ b
        out, whole = scattered(np.zeros_like(expected), rng)
        before = whole.copy()
        with nd.threads(int(rng.choice([1, 2, 5]))):
            assert_same(nd.matmul(a, b), expected, (m, k, n))
            assert_same(nd.matmul(relaid(a, rng), relaid(b, rng), out), expected, (m, k, n))
        out[...] = 0
        assert np.array_equal(whole, before)


@pytest.mark.parametrize("dtype", ["?", "i1", "u4", "i8", "c8", "c16"])
def test_symmetric_products(isa, env, dtype):
    env.debug = True
    rng = np.random.default_rng(2)
    for shape, threads in itertools.product([(5, 3), (70, 150), (2500, 70), (3, 9, 80), (9,)], (1, 3)):
        x = exact(rng, shape, dtype, shape[-2:][0])
        transposed = x.mT if x.ndim > 1 else x
        with nd.threads(threads):
            assert_same(nd.matmul(transposed, x) if x.dtype.kind == "c" else nd.gram(x), transposed @ x)


def test_every_pair_of_dtypes():
    rng = np.random.default_rng(3)
    for first, second in itertools.product(NUMPY_DTYPES, repeat=2):
        a, b = exact(rng, (4, 5), first, 5), exact(rng, (5, 4), second, 5)
        if np.result_type(a, b).kind in "fc":  # keep the sums exact
            a, b = (x % 5 if x.dtype.kind in "iu" else x for x in (a, b))
        for name, x, y in ("matmul", a, b), ("dot", a[0], b[:, 0]), ("vecdot", a, b.T), ("outer", a, b):
            assert_same(getattr(nd, name)(x, y), getattr(np, name)(x, y), (name, first, second))


@pytest.mark.parametrize("name", ["matmul", "vecdot"])
@pytest.mark.parametrize("dtype, stored", [("i1", "i8"), ("?", "i4"), ("u2", "f4"), ("i8", "i2"), ("f4", "c16")])
def test_a_result_wraps_before_it_is_stored(name, dtype, stored):
    a = exact(np.random.default_rng(4), (6, 6), dtype)
    expected = getattr(np, name)(a, a).astype(stored)
    assert_same(getattr(nd, name)(a, a, out=np.empty_like(expected)), expected)


def test_any_byte_but_zero_is_true_and_the_output_may_be_an_operand():
    a = np.full((3, 256), 16, np.uint8).view(bool)
    assert nd.matmul(a, a.T).view(np.uint8).tolist() == [[1] * 3] * 3
    x = np.arange(9).reshape(3, 3)
    expected = x @ x
    assert_same(nd.matmul(x, x, x), expected)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_rounding_does_not_depend_on_threads(dtype):
    rng = np.random.default_rng(5)
    for m, k, n in (150, 300, 140), (3, 30_000, 5), (900, 200, 1), (1, 300, 900):
        a, b = (rng.normal(size=(*shape, 2)).view(complex)[..., 0].astype(dtype) for shape in [(m, k), (k, n)])
        with nd.threads(1):
            alone = nd.matmul(a, b)
        with nd.threads(5):
            assert_same(nd.matmul(a, b), alone)
        error = abs(alone[:20] - a[:20].astype(np.clongdouble) @ b)
        assert (error <= 4 * np.finfo(dtype).eps * (abs(a[:20]) @ abs(b))).all()


@pytest.mark.parametrize("dtype", ["?", "i2", "f4", "c16"])
def test_dot_of_any_ranks(dtype):
    rng = np.random.default_rng(6)
    firsts, seconds = [(), (4,), (3, 4), (2, 3, 4), (2, 1, 0, 4)], [(), (4,), (4, 5), (6, 4, 5), (2, 3, 4, 1)]
    for first, second in itertools.product(firsts, seconds):
        a, b = exact(rng, first, dtype, 4), exact(rng, second, dtype, 4)
        assert_same(nd.dot(a, b), expected := np.dot(a, b), (first, second))
        out = np.empty_like(expected)
        assert nd.dot(a, b, out) is out and np.array_equal(out, expected)
    assert_same(nd.dot(np.float32([1, 2]), 0.5), np.dot(np.float32([1, 2]), 0.5))


@pytest.mark.parametrize("dtype", ["?", "u1", "f8", "c8"])
def test_vecdot_along_each_operands_own_axis(dtype):
    rng = np.random.default_rng(7)
    shapes = [
        ((4,), (4,), -1),
        ((2, 1, 4), (3, 4), -1),
        ((4, 2, 3), (4, 3), 0),
        ((5, 4, 3), (4, 1), -2),
        ((2, 0), (0,), -1),
        ((4,), (4, 2, 3), 0),
        ((2, 4), (5, 4, 3, 2), 1),
    ]
    for (first, second, axis), keepdims in itertools.product(shapes, (False, True)):
        a, b = exact(rng, first, dtype, 4), exact(rng, second, dtype, 4)
        expected = np.vecdot(a, b, axis=axis, keepdims=keepdims)
        assert_same(nd.vecdot(a, b, axis=axis, keepdims=keepdims), expected, (first, second))
        out = np.empty_like(expected)
        assert nd.vecdot(a, b, out, axis=axis, keepdims=keepdims) is out and np.array_equal(out, expected)


def test_products_of_vectors_are_summed_in_float64():
    x = np.float32([2**24, *[1] * 1000, -(2**24)])
    assert (
        nd.dot(x, np.ones_like(x))
        == nd.vecdot(x, np.ones_like(x))
        == nd.dot(x, np.ones_like(x), np.empty((), "f4"))
        == 1000
    )


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda a: nd.dot(a, a[:1]), ValueError, "dot: .* 2 columns meet 1 rows"),
        (lambda a: nd.vecdot(a, a[:, :1]), ValueError, "x2 has 1"),
        (lambda a: nd.vecdot(a, 1), ValueError, "x2 is a scalar"),
        (lambda a: nd.vecdot(a, a, axis=2), np.exceptions.AxisError, "axis 2"),
        (lambda a: nd.vecdot(a / 2, a, a[0].copy()), TypeError, "output, not int64"),
        (lambda a: nd.matmul(a, a * 1j, a / 2), TypeError, "output, not float64"),
        (lambda a: nd.matmul(a, a, a > 0), TypeError, "output, not bool"),
        (lambda a: nd.gram(a * 1j), TypeError, "conjugate"),
        (lambda a: nd.gemm(a, a, a / 2), TypeError, "use matmul"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(np.ones((2, 2), np.int64))
