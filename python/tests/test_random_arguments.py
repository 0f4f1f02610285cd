"""Shapes, dtypes, overlap and bad input for nd.random, and nd.linspace."""

import ml_dtypes
import numpy as np
import pytest

import ndops as nd

Generator = nd.random.Generator
NAN = float("nan")
LATE = np.r_[np.full(5999, 0.5), -1]  # the one bad value is in the last tile


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("uniform", (2, 1), "low <= high"),
        ("uniform", (0, NAN), "low <= high"),
        ("uniform", (0, LATE), "low <= high"),
        *[
            (name, (0, bad), "0 or more")
            for name in ("normal", "lognormal", "truncated_normal")
            for bad in (-1, NAN, LATE)
        ],
        ("normal", (NAN, 1), "loc must be a number"),
        ("normal", (np.zeros(7), 1), "does not broadcast"),
        ("normal", (np.zeros((2, 6000)), 1), "does not broadcast"),
        ("exponential", (-1e-300,), "scale"),
        ("gamma", (-1,), "shape"),
        ("gamma", (np.inf,), "shape"),
        ("gamma", (1, NAN), "scale"),
        *[("poisson", (bad,), "lam") for bad in (-1, NAN, 1e19, LATE)],
        *[("bernoulli", (bad,), "from 0 to 1") for bad in (-0.1, 1.0000001, NAN, LATE)],
        *[
            (name, (1, bad), "from 0 to 1")
            for name in ("binomial", "dropout", "alpha_dropout")
            for bad in (2, NAN, LATE)
        ],
        ("binomial", (-1, 0.5), "n must"),
        ("binomial", (2**63, 0.5), "n must"),
        ("binomial", (2.5, 0.5), "whole"),
        ("merge", (0.0, 1.0, 2), "from 0 to 1"),
        ("merge", (0.0, 1.0, LATE), "one number"),
        ("integers", (5, 5), "empty"),
        ("integers", (0,), "empty"),
        ("integers", (NAN,), "whole"),
        ("integers", (np.uint64(2**63), -1), "empty"),
        ("integers", (0, np.sign(LATE)), "empty"),
        ("integers", (0, 2**63 + 1), "out of bounds"),
        ("integers", (0, 2**70), "out of bounds"),
    ],
)
def test_bad_parameters_change_nothing(name, arguments, message):
    g, out = Generator(1), np.full(6000, 7, np.int64 if name == "integers" else np.float32)
    with pytest.raises(ValueError, match=message):
        getattr(g, name)(*arguments, out=out)
    assert g.state["position"] == 0 and (out == 7).all()


@pytest.mark.parametrize(
    ("call", "error"),
    [
        *[
            (lambda g, p=p: g.choice([1, 2], p=p), ValueError)
            for p in ([0, 0], [1, -1], [1, NAN], [1, np.inf], [1], [[1, 1]])
        ],
        (lambda g: g.choice(3, p=[1, 1]), ValueError),
        (lambda g: g.choice([], 1), ValueError),
        (lambda g: g.choice(0), ValueError),
        (lambda g: g.choice(5, 6, replace=False), ValueError),
        (lambda g: g.choice(300, p=np.ones(300), out=np.empty(5, np.uint8)), ValueError),
        (lambda g: g.choice([0.5], out=np.empty(5, int)), TypeError),
        (lambda g: g.integers(257, dtype=np.uint8), ValueError),
        (lambda g: g.integers(-1, 1, dtype=np.uint8), ValueError),
        (lambda g: g.integers(256, dtype=np.uint8, endpoint=True), ValueError),
        (lambda g: g.integers(5, dtype=float), TypeError),
        (lambda g: g.binomial(128, 0.5, dtype=np.int8), ValueError),
        (lambda g: g.poisson(100, dtype=np.int8), ValueError),
        (lambda g: g.uniform(-1e308, 1e308), OverflowError),
        (lambda g: g.uniform(0, 1e5, dtype=np.float16), OverflowError),
        (lambda g: g.normal(0, -1, size=0), ValueError),
        (lambda g: g.normal([], -1), ValueError),
        (lambda g: g.normal(1j), TypeError),
        (lambda g: g.normal(np.ma.ones(3)), TypeError),
        (lambda g: g.dropout(np.ones(3, complex), 0.5), TypeError),
        (lambda g: g.random(3, int), TypeError),
        (lambda g: g.random(3, object), TypeError),
        (lambda g: g.random(-1), ValueError),
        (lambda g: g.random((2**40, 2**40)), ValueError),
        (lambda g: g.random(3, out=np.empty(4)), ValueError),
        (lambda g: g.random(dtype=np.float32, out=np.empty(4)), TypeError),
        (lambda g: g.random(out=np.broadcast_to(0.0, 4)), ValueError),
        (lambda g: g.random(out=np.lib.stride_tricks.as_strided(np.empty(1), (4,), (0,))), ValueError),
        (lambda g: g.advance(-1), ValueError),
        (lambda g: g.chunk((3, 3), (4, 0)), ValueError),
    ],
)
def test_other_refusals(call, error):
    g = Generator(1)
    with pytest.raises(error):
        call(g)
    assert g.state["position"] == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda g: g.random(),
        lambda g: g.random(()),
        lambda g: g.random((2, 0, 3), np.float32),
        lambda g: g.standard_normal(size=[2, 3], dtype="f4"),
        lambda g: g.normal(loc=np.zeros((3, 1)), scale=[1, 2]),
        lambda g: g.normal(np.array(1), np.float32(2)),
        lambda g: g.uniform(low=[], high=1),
        lambda g: g.integers(1e6, size=np.int8(3)),
        lambda g: g.integers(low=[1, 2], high=[[5], [6]], dtype=np.uint8, endpoint=True),
        lambda g: g.poisson(lam=[[1, 20]], size=(3, 2)),
        lambda g: g.binomial(n=[10, 20], p=0.5),
        lambda g: g.gamma(shape=2, scale=[1.0]),
        lambda g: g.choice(5),
        lambda g: g.choice(0, 0),
        lambda g: g.choice([], 0),
        lambda g: g.choice([1.5, 2], p=[0.5, 0.5]),
        lambda g: g.choice(["a", "bc"], (2, 2), p=[0.5, 0.5]),
        lambda g: g.choice(np.ones((2, 3, 4), "c8"), 5, axis=-2),
    ],
)
def test_shapes_and_dtypes_are_numpys(call):
    ours, theirs = call(Generator(1)), call(np.random.default_rng(1))
    assert (np.shape(ours), np.asarray(ours).dtype) == (np.shape(theirs), np.asarray(theirs).dtype)
    assert np.isscalar(ours) == np.isscalar(theirs)


@pytest.mark.parametrize("dtype", ["?", "i2", "f2", ml_dtypes.bfloat16, "i8", "c8", "c16"])
def test_data_of_any_dtype_and_layout(isa, dtype):
    x = np.arange(1, 6001).reshape(60, 100).astype(dtype).T[::-1]
    coins = Generator(1).bernoulli(0.5, x.shape)
    merged = Generator(1).merge(x, x[0])
    assert merged.dtype == dtype and np.array_equal(merged, np.where(coins, x[0], x))
    assert np.array_equal(Generator(1).choice(x[3], 5000), x[3][Generator(1).integers(60, size=5000)])
    if x.dtype.kind != "c":
        dropped = Generator(1).dropout(x, 0.5)
        assert dropped.dtype == (float if x.dtype.kind in "bi" else dtype)
        assert np.array_equal(dropped, np.where(coins, 2 * x.astype(float), 0))


def test_choice_views_dlpack():
    values = np.arange(5.0)

    class Tensor:
        __dlpack__, __dlpack_device__ = values.__dlpack__, values.__dlpack_device__

    assert np.array_equal(Generator(1).choice(Tensor(), 9), Generator(1).choice(values, 9))


@pytest.mark.parametrize("source", [np.s_[:-1], np.s_[1:], np.s_[:0:-1], np.s_[:1]])
@pytest.mark.parametrize(
    "call",
    [
        lambda g, x, out: g.dropout(x, 0.5, out=out),
        lambda g, x, out: g.gamma(x, x, out=out),
        lambda g, x, out: g.poisson(x, out=out),
        lambda g, x, out: g.choice(x, p=x, out=out),
    ],
)
def test_out_may_overlap_an_argument(call, source):
    memory = np.linspace(0.1, 30, 9000)
    expected = call(Generator(1), memory[source].copy(), np.empty(8999))
    assert np.array_equal(call(Generator(1), memory[source], memory[:-1]), expected)


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ((0, 1), {}),
        ((0.1, -7.3, 10_001), {}),
        ((0.1, 0.7, 10_001), {"endpoint": False}),
        ((2, 3, 1), {}),
        ((2, 3, 1), {"endpoint": False}),
        ((2, 3, 0), {}),
        ((-10, 10, 13), {"dtype": np.int8}),
        ((0, 1, 9), {"dtype": ">f4"}),
        ((np.float32(1), 3, 9), {}),
        ((1j, 3 - 2j, 9), {}),
        ((0, 1, 9), {"dtype": complex}),
        (([[1], [2]], [3, 4, 5.5], 3000), {"axis": -2}),
    ],
)
def test_linspace_equals_numpy(isa, arguments, keywords):
    ours = nd.linspace(*arguments, **keywords, retstep=True)
    theirs = np.linspace(*arguments, **keywords, retstep=True)
    for got, expected in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)


def test_linspace_refuses_what_numpy_does():
    with pytest.raises(ValueError, match="negative"):
        nd.linspace(0, 1, -1)
    with pytest.raises(TypeError):
        nd.linspace(0, 1, 2.5)
    with pytest.raises(np.exceptions.AxisError):
        nd.linspace(0, 1, axis=1)


def test_integers_takes_lists_of_bounds_past_int64_exactly():
    lows, highs = [0, 2**63 + 1, 5], [2**64, 2**63 + 2, 2**64 - 1]
    drawn = nd.random.Generator(3).integers(lows, highs, dtype="u8")
    bounds = enumerate(zip(lows, highs, strict=True))
    assert drawn.tolist() == [int(nd.random.Generator(3).advance(i).integers(*ends, dtype="u8")) for i, ends in bounds]
    assert drawn[1] == 2**63 + 1
    for low, high in ([0], [2**64 + 1]), ([-1, 2**63], [2**64] * 2), ([0, 0], [2**64, 0]), ([0.5, 2**63], 2**64):
        with pytest.raises(ValueError):
            nd.random.Generator(3).integers(low, high, dtype="u8")
