"""Arrays whose short dimensions are joined into one block, or whose TADs are short enough for a shortcut."""

import numpy as np
import pytest
import scipy.special
from layouts import same_bits, scattered

import ndops as nd

# Rows below, at and past a vector, a packed row and the longest that is joined; one tile and many.
SHAPES = [(700, 2, 3), (90, 5, 8), (131, 20, 16), (40, 9, 33), (9, 130, 20), (50, 3, 81), (7, 2, 512), (6, 3, 513)]


def whole_numbers(shape, dtype, rng):
    return rng.integers(0, 100, shape).astype(dtype)


def on_any_threads(function, *args, **options):
    results = []
    for count in (1, 3):
        with nd.threads(count):
            results.append(function(*args, **options).copy())
    assert same_bits(*results)
    return results[0]


def cropped(values):
    padded = np.full((*values.shape[:-1], values.shape[-1] + 1), 120, values.dtype)
    padded[..., 1:] = values
    return padded[..., 1:]


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1", "i2"])
@pytest.mark.parametrize("shape", SHAPES)
def test_reductions_and_scans_across_short_rows(isa, shape, dtype):
    rng = np.random.default_rng(shape)
    values = whole_numbers(shape, dtype, rng)
    for x, axis in [(values, 1), (cropped(values), 0), (cropped(values), 1), (cropped(values)[::-1], 0)]:
        exact = x.astype(np.float64)
        for name in ["sum", "min", "argmax", "cumsum"]:
            got = on_any_threads(getattr(nd, name), x, axis)
            np.testing.assert_array_equal(got, getattr(exact, name)(axis), name)
        np.testing.assert_allclose(nd.var(x, axis), exact.var(axis), rtol=1e-7)
        np.testing.assert_array_equal(nd.distance(x, values, "manhattan", axis), abs(exact - values).sum(axis))
        out, buffer = scattered(np.zeros(exact.sum(axis).shape), rng)
        nd.sum(x, axis, out=out)
        np.testing.assert_array_equal(out, exact.sum(axis))
        assert buffer.sum() == exact.sum() + 77 * (buffer.size - out.size)


@pytest.mark.parametrize("dtype", ["f4", "u1"])
@pytest.mark.parametrize("shape", SHAPES)
def test_broadcasts_across_short_planes(isa, shape, dtype):
    rng = np.random.default_rng(shape)
    x = whole_numbers(shape, dtype, rng)
    for kept in np.ndindex(2, 2, 2):
        y = whole_numbers(np.where(kept, shape, 1), dtype, rng)
        np.testing.assert_array_equal(on_any_threads(nd.subtract, x, y), x - y)
        buffer = np.full(np.add(shape, 1), 77, dtype)
        inside = buffer[1:, 1:, 1:]
        inside[...] = x
        nd.subtract(inside, y, out=inside)
        np.testing.assert_array_equal(inside, x - y)
        inside[...] = 77
        assert (buffer == 77).all()


@pytest.mark.parametrize("dtype", ["f4", "u1", "c8"])
@pytest.mark.parametrize("shape", [(150, 41, 7), (7, 41, 150), (20, 70, 20), (3, 5, 300, 2)])
def test_transposes_with_a_short_side(isa, shape, dtype):
    rng = np.random.default_rng(shape)
    x, y = whole_numbers(shape, dtype, rng), np.asfortranarray(whole_numbers(shape, dtype, rng))
    if dtype == "c8":
        x.imag, y.imag = y.real, 2 * x.real
    for order in "CF":
        out = np.zeros(shape, dtype, order)
        np.testing.assert_array_equal(on_any_threads(nd.subtract, x, y, out=out), x - y)
        np.testing.assert_array_equal(nd.add(x, y[:, :1], out=out), x + y[:, :1])
        for source in x, y:
            nd.copyto(out, source)
            np.testing.assert_array_equal(out, source)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [*SHAPES, (3, 128, 70), (3, 129, 70), (3, 8192, 1), (3, 8193, 1), (300, 1, 1)])
def test_softmax_of_tads_around_the_length_of_a_block(isa, shape, dtype):
    x = np.random.default_rng(shape).normal(0, 5, shape).astype(dtype)
    x[0, :, 0], x[1, 0, 0], x[2, -1, 0] = -np.inf, np.nan, -np.inf
    with np.errstate(invalid="ignore"):
        expected = scipy.special.softmax(x.astype(np.longdouble), axis=1)
    got = on_any_threads(nd.softmax, x, 1)
    np.testing.assert_allclose(got, expected, rtol=4 * np.finfo(dtype).eps, atol=0)
    assert same_bits(nd.softmax(x, 1, out=x), got)


@pytest.mark.parametrize("dtype", ["f4", "f2", "u1", "?"])
def test_a_tad_of_one_element_gives_that_element(dtype):
    x = cropped(whole_numbers((50, 1, 300), dtype, np.random.default_rng(0)))
    for name in ["max", "min", "nanmax", "argmax", "argmin"]:
        for axis in [1, ()][: 1 + ("arg" not in name)]:
            assert same_bits(getattr(nd, name)(x, axis, keepdims=True), getattr(np, name)(x, axis, keepdims=True))
    with pytest.raises(ValueError, match="shape"):
        nd.argmax(x, 1, out=np.empty((50, 299), np.int64))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_lines_of_one_element(isa, dtype):
    x = cropped(np.tile(np.array([3, -0.0, np.nan, np.inf, -np.inf, -0.25], dtype), (20_000, 1, 1)))
    for name in ["sum", "mean", "sort", "argsort"]:
        got, want = on_any_threads(getattr(nd, name), x, 1), getattr(np, name)(x, 1)
        np.testing.assert_array_equal(got, want, strict=True)
    assert not np.signbit(nd.sum(x, 1)[:, 1]).any() and np.signbit(nd.sort(x, 1)[..., 1]).all()
    np.testing.assert_array_equal(nd.softmax(x, 1), np.where(np.isfinite(x), 1, np.nan).astype(dtype), strict=True)
    values, indices = nd.top_k(x, 1, axis=1)
    assert same_bits(values, x) and same_bits(indices, np.zeros(x.shape, np.int64))


@pytest.mark.parametrize("length", [1, 2, 5, 232, 4095, 4096])
def test_complex_sums_along_short_runs(isa, length):
    x = whole_numbers((70_000 // length, 2 * length), "f8", np.random.default_rng(length)).view("c16")
    for z, axis in (x, 1), (x.T, 0), (x, 0):
        assert same_bits(on_any_threads(nd.sum, z, axis), z.sum(axis))
        np.testing.assert_allclose(nd.mean(z, axis), z.mean(axis), rtol=1e-15)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("shape, axis", [((900_000,), 0), ((3, 400_000), 1), ((40_000, 33), 0), ((2000, 5000), 0)])
def test_any_and_all_read_on_until_every_tad_is_settled(shape, axis, threads):
    rng = np.random.default_rng(0)
    for last_place in [0, shape[axis] // 3, shape[axis] - 1, None]:
        x = np.zeros(shape, bool)
        tads = np.moveaxis(x, axis, -1).reshape(-1, shape[axis])
        tads[np.arange(len(tads) - 1), rng.integers(0, 5, len(tads) - 1)] = True
        if last_place is not None:
            tads[-1, last_place] = True
        with nd.threads(threads):
            np.testing.assert_array_equal(nd.any(x, axis), x.any(axis))
            np.testing.assert_array_equal(nd.all(~x, axis), ~x.any(axis))


@pytest.mark.parametrize("length", [1, 3, 7, 49, 255, 1001])
def test_the_mean_of_narrow_numbers_is_their_exact_sum_divided_once(isa, length):
    x = np.random.default_rng(length).integers(0, 2**16, (length, 3000), np.uint16)
    x[:, 0] = 1
    expected = x.sum(0) / length
    assert same_bits(nd.mean(x, 0), expected)
    floats = x.astype(np.float32)
    floats[0, 1:4] = expected[1:4] = np.inf, -np.inf, np.nan
    assert same_bits(nd.mean(floats, 0, dtype=np.float64), expected)


@pytest.mark.parametrize("dtype", ["i1", "u1"])
@pytest.mark.parametrize("name", ["any", "all", "count_nonzero"])
def test_every_byte_but_zero_is_true(isa, name, dtype):
    x = np.random.default_rng(0).choice([0, 2, 128, 255], (3, 700)).astype(dtype)
    for axis in [0, 1, None]:
        np.testing.assert_array_equal(getattr(nd, name)(x, axis), getattr(np, name)(x, axis))
