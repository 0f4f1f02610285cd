"""take and take_along_axis, against NumPy."""

import numpy as np
import pytest
from layouts import DTYPES, random_shape, relaid, same_bits

import ndops as nd


def values(shape, dtype, rng):
    x = rng.integers(0, 120, shape).astype(dtype)
    return relaid(x, rng) if rng.integers(2) else x


def indices_into(length, shape, rng):
    dtype = rng.choice(["i8", "i8", "i4", "u8", ">i4"])
    indices = np.asarray(rng.integers(0 if dtype == "u8" else -length, length, shape)).astype(dtype)
    return relaid(indices, rng) if rng.integers(2) else indices


@pytest.mark.parametrize("seed", range(2))
def test_random_shapes_and_layouts(seed, isa):
    rng = np.random.default_rng(seed)
    for dtype in DTYPES * 2:
        x = values(random_shape(rng, rng.choice([30, 2000, 40_000])), dtype, rng)
        axis = int(rng.integers(-x.ndim, x.ndim))
        count = int(rng.integers(1, 2 * x.shape[axis] + 2))
        indices = indices_into(x.shape[axis], [(), (count,), (count,), (2, count), (count, 1, 2)][rng.integers(5)], rng)
        shape = [1 if rng.integers(4) == 0 else n for n in x.shape]
        shape[axis] = count
        own = indices_into(x.shape[axis], shape, rng)
        with nd.threads(int(rng.choice([1, 3]))):
            want = np.take(x, indices.astype(int), axis)
            assert same_bits(nd.take(x, indices, axis), want), (x.shape, x.strides, indices.shape, axis)
            out = relaid(np.zeros_like(np.asarray(want)), rng)
            assert nd.take(x, indices, axis, out) is out
            assert same_bits(out, want)
            assert same_bits(nd.take_along_axis(x, own, axis), np.take_along_axis(x, own.astype(int), axis))


def test_rows_of_every_width(isa):
    indices = np.random.default_rng(0).integers(-11, 11, 40)
    for width in range(1, 200):
        x = np.arange(11 * width).astype("u2" if width % 2 else "u1").reshape(11, width)
        assert same_bits(nd.take(x, indices, 0), x[indices])


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8", "c16"])
def test_many_short_lines(dtype):
    x = np.random.default_rng(0).integers(0, 120, (2, 3, 30_001)).astype(dtype).T
    for source, axis in (x, 2), (x, 1), (x.copy(), 2), (x[::2], 1):
        own = np.random.default_rng(1).integers(-2, 2, source.shape)
        with nd.threads(3):
            assert same_bits(nd.take(source, [1, -2, 0], axis), source.take([1, -2, 0], axis))
            assert same_bits(nd.take_along_axis(source, own, axis), np.take_along_axis(source, own, axis))


@pytest.mark.parametrize("shape", [(3000, 14, 13), (2, 5001, 3), (5, 7, 40, 2), (300, 9, 1), (40, 50, 64)])
def test_short_rows_behind_the_axis(shape):
    rng = np.random.default_rng(0)
    indices = rng.integers(-shape[-2], shape[-2], shape[-2])
    for dtype, threads in ("u1", 1), ("f4", 3):
        x = rng.integers(0, 120, shape).astype(dtype)
        want = x.take(indices, -2)
        with nd.threads(threads):
            assert same_bits(nd.take(x[::-1], indices, -2), want[::-1])
            assert same_bits(nd.take(x, indices, -2, out=x), want)
            shifted = np.append(want, want.flat[0])
            nd.take(shifted[:-1].reshape(shape), indices, -2, out=shifted[1:].reshape(shape))
            assert same_bits(shifted[1:].reshape(shape), want.take(indices, -2))


def test_flattening_scalars_and_empty_arrays():
    x = np.arange(12).reshape(3, 4).T
    assert nd.take(x, [[1, -1]]).tolist() == [[4, 11]]
    assert type(nd.take(x, 2)) is np.int64
    assert nd.take(5, 0, 0) == 5
    assert nd.take(x, [], 1).shape == (4, 0)
    assert nd.take(np.empty((0, 3)), [2], 1).shape == (0, 1)
    assert nd.take(x[0], [True, False]).tolist() == [4, 0]
    assert nd.take_along_axis(x, np.array([1, 2]), None).tolist() == [4, 8]
    assert nd.take_along_axis(x[:1], np.array([[2], [0]]), 1).tolist() == [[8], [0]]


def test_out_may_be_either_input():
    x, indices = np.arange(5000) * 2, np.arange(5000)[::-1].copy()
    want = x[indices]
    assert same_bits(nd.take(x, indices.copy(), out=(other := x.copy())), other)
    assert same_bits(nd.take(x, same := indices.copy(), out=same), want)
    assert same_bits(nd.take(x, indices, out=x), want)


@pytest.mark.parametrize("bad", [np.int8(4), np.int64(-5), np.uint64(2**64 - 1), np.int64(-(2**63))])
def test_an_index_out_of_range_writes_nothing(bad):
    indices, out = np.zeros(9000, bad.dtype), np.full(9000, 7.0)
    indices[-1] = bad
    with pytest.raises(IndexError, match="out of bounds for axis 0 with size 4"):
        nd.take(np.ones(4), indices, out=out)
    assert (out == 7).all()
    with pytest.raises(IndexError, match="out of bounds for axis 1 with size 4"):
        nd.take_along_axis(np.ones((2, 4)), indices.reshape(2, -1), 1)


@pytest.mark.parametrize("mode", ["wrap", "clip"])
def test_modes(mode):
    x = np.arange(900).reshape(3, 300)
    for indices in -7, [], [[-301, -1], [299, 1000]], np.array([-128, 127], "i1"), np.array([255], "u1"), [True]:
        for axis in None, 0, -1:
            assert same_bits(nd.take(x, indices, axis, mode=mode), np.take(x, indices, axis, mode=mode))
    assert nd.take(x[0], np.uint64(2**64 - 1), mode=mode) == {"wrap": (2**64 - 1) % 300, "clip": 299}[mode]
    with pytest.raises(IndexError):
        nd.take(x[:0], [0], 0, mode=mode)


def test_bad_arguments():
    x = np.ones((2, 3))
    for call, error in [
        (lambda: nd.take(x, [1.0]), TypeError),
        (lambda: nd.take(x, [1], mode="reflect"), ValueError),
        (lambda: nd.take(x, [1], 2), np.exceptions.AxisError),
        (lambda: nd.take(x[:0], [0], 0), IndexError),
        (lambda: nd.take(x, [1], 0, np.ones((2, 3))), ValueError),
        (lambda: nd.take(x, [1], 0, np.ones((1, 3), "f4")), TypeError),
        (lambda: nd.take_along_axis(x, np.zeros(2, int), 1), ValueError),
        (lambda: nd.take_along_axis(x, np.zeros((3, 1), int), 1), IndexError),
        (lambda: nd.take_along_axis(x, np.zeros((2, 1)), 1), IndexError),
    ]:
        with pytest.raises(error):
            call()
