"""Values that users expect exactly, and special cases that an error bound does not cover."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from elementwise_oracle import COMPLEX_ULP, INTEGERS, check
from layouts import same_bits

import ndops as nd

both_floats = pytest.mark.parametrize("dtype", ["f4", "f8"])
both_complex = pytest.mark.parametrize("dtype", ["c8", "c16"])


@both_floats
def test_logarithms_of_powers_are_exact(dtype, isa):
    info = np.finfo(dtype)
    n = np.arange(info.minexp - info.nmant, info.maxexp)
    assert (nd.log2(np.ldexp(np.ones(1, dtype), n)) == n).all()
    n = np.arange(-int(np.log10(info.max)) + 1, int(np.log10(info.max)) + 1)
    assert (nd.log10(np.array([f"1e{k}" for k in n], dtype)) == n).all()


@both_floats
def test_powers_that_a_float_holds_are_exact(dtype, isa):
    info = np.finfo(dtype)
    triples = [(x, y, x**y) for x in range(-300, 3000) for y in range(34) if abs(x**y) <= 2 ** (info.nmant + 1)]
    triples += [(x * x, 0.5, x) for x in range(4000)] + [
        (2, n, 2.0**n) for n in range(info.minexp - info.nmant, info.maxexp)
    ]
    x, y, want = np.array(triples, dtype).T
    np.testing.assert_array_equal(nd.power(x, y), want)
    x = np.random.default_rng(0).normal(size=5000).astype(dtype)
    np.testing.assert_array_equal(nd.power(x, np.ones_like(x)), x)


@both_floats
@pytest.mark.parametrize(
    ("name", "x", "want"),
    [
        *[(name, 0, 1) for name in ("exp", "cos", "cosh", "erfc", "tanh_derivative")],
        *[(name, 0, 0.5) for name in ("sigmoid", "hard_sigmoid", "swish_derivative", "gelu_derivative")],
        *[(name, 60, 1) for name in ("tanh", "erf", "sigmoid", "hard_sigmoid", "mish_derivative", "gelu_derivative")],
        *[(name, 60, 60) for name in ("softplus", "swish", "mish", "gelu", "gelu_tanh")],
        *[(name, -math.inf, 0) for name in ("exp", "sigmoid", "softplus", "swish", "mish", "gelu", "gelu_tanh")],
        ("expm1", -math.inf, -1),
        ("erfc", -math.inf, 2),
        ("log", math.e, 1),
        ("sin", math.pi / 2, 1),
        ("cos", math.pi, -1),
        ("arcsin", 1, math.pi / 2),
        ("arccos", -1, math.pi),
        ("arccos", 0, math.pi / 2),
        ("arctan", 1, math.pi / 4),
        ("arctan", math.inf, math.pi / 2),
    ],
)
def test_landmarks(name, x, want, dtype, isa):
    assert getattr(nd, name)(np.array(x, dtype)) == np.array(want, dtype)


@both_floats
def test_bounded_functions_stay_in_their_range(dtype, isa):
    x = np.linspace(0, 50, 50_000, dtype=dtype)
    for function in nd.tanh, nd.erf, nd.sigmoid, nd.sin, nd.cos, nd.softsign:
        assert abs(function(x)).max() <= 1
    assert nd.cosh(x / 1000).min() >= 1


@both_floats
def test_huge_angles_among_ordinary_ones(dtype, isa):
    x = np.linspace(-9, 9, 200).astype(dtype)
    x[[0, 17, 18, 64, 150, 199]] = [1e22, -3e38, 16367173 * 2.0**72, 1e13, 2.0**100, -1e30]
    for name in "sin", "cos", "tan":
        with mpmath.workprec(300):
            want = np.array([mpmath.nstr(getattr(mpmath, name)(v), 25) for v in x.tolist()], np.longdouble)
        in_place = x.copy()
        check(name, getattr(nd, name)(in_place, out=in_place), [x], (x.dtype, want, 4))


def test_log_of_nans_in_a_vector_and_its_tail(isa):
    assert np.isnan(nd.log(np.full(17, np.nan, "f4"))).all()


def test_replace_nans_in_place_on_one_plane(isa):
    x = np.full((4, 3, 2), np.nan, "f4")
    nd.replace_nans(x[..., 0], 5, out=x[..., 0])
    assert (x[..., 0] == 5).all() and np.isnan(x[..., 1]).all()


@pytest.mark.parametrize("dtype", [t for t in INTEGERS if t.kind == "i"], ids=str)
def test_a_negative_integer_exponent_is_refused_before_any_write(dtype):
    exponents, out = np.ones(5000, dtype), np.zeros(5000, dtype)
    exponents[-1] = -1
    with pytest.raises(ValueError, match="negative"):
        nd.power(np.full(5000, 2, dtype), exponents, out=out)
    assert not out.any()


def complex_grid(dtype, parts):
    return np.array([complex(a, b) for a, b in itertools.product(parts, repeat=2)], dtype)


@both_complex
@pytest.mark.parametrize("name", ["abs", "negative", "exp", "isnan", "isinf", "isfinite", "logical_not"])
def test_complex_zeros_infinities_and_nan(name, dtype):
    z = complex_grid(dtype, [0.0, -0.0, 2, -2, math.inf, -math.inf, math.nan])
    with np.errstate(all="ignore"):
        got, want = getattr(nd, name)(z), getattr(np, name)(z)
    for part in np.real, np.imag:
        np.testing.assert_allclose(part(got).astype(float), part(want).astype(float), rtol=4 * np.finfo(dtype).eps)
        zeros = (part(want) == 0) & np.isfinite(z)
        np.testing.assert_array_equal(np.signbit(part(got)[zeros]), np.signbit(part(want)[zeros]))


@both_complex
def test_complex_ops_do_not_overflow_or_underflow_early(dtype):
    info = np.finfo(dtype)
    large, small = float(info.max) / 2, float(info.smallest_normal)
    z = complex_grid(dtype, [large, -large / 3, small, 3 * small, 1])
    wide = z.astype(np.clongdouble)
    check("abs", nd.abs(z), [z], (z.real.dtype, abs(wide), COMPLEX_ULP))
    check("reciprocal", nd.reciprocal(z), [z], (z.dtype, 1 / wide, COMPLEX_ULP))
    check("divide", nd.divide(z, z), [z], (z.dtype, np.ones_like(wide), COMPLEX_ULP))
    z = np.array([complex(np.log(info.max) + 0.2, math.pi / 4), complex(np.log(small) - 3, 1), complex(1, 1e22)], dtype)
    check("exp", nd.exp(z), [z], (z.dtype, np.exp(z.astype(np.clongdouble)), COMPLEX_ULP))


@both_complex
def test_complex_powers_of_zero_and_small_whole_powers(dtype):
    x, y = np.array([[0, 0], [0, 2], [0, 0.5], [1j, 2], [1 + 1j, 8], [2j, -2], [0, -1]], dtype).T
    np.testing.assert_array_equal(nd.power(x, y), [1, 0, 0, -1, 16, -0.25, complex(math.nan, math.nan)])


@both_complex
def test_complex_division_by_zero(dtype):
    z = complex_grid(dtype, [0, 1, -2])
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(nd.divide(z, 0).view(z.real.dtype), (z / 0).view(z.real.dtype))


def test_square_roots_next_to_a_tie_round_correctly(isa):
    # An odd m with m² ≡ d (mod 2⁵⁵) for a small d has m² − d a float64 whose root is a hair from the tie m.
    squares = []
    for d in range(-4007, 4008, 8):
        m = 1
        for bit in range(3, 56):
            m += (m * m - d) % 2 ** (bit + 1) and 2 ** (bit - 1)
        squares += [float(tie * tie - d) for tie in (m % 2**54, -m % 2**54) if tie > 2**53]
    assert len(squares) > 900
    rng = np.random.default_rng(0)
    scaled = [np.ldexp(squares, power) for power in (0, -1100, 900)]
    anything = rng.integers(0, 2**64, 200_000, np.uint64).view(np.float64)
    x = np.concatenate([*scaled, anything, [0.0, -0.0, np.inf, -np.inf, 5e-324, np.finfo("f8").max]])
    expected = np.array([math.sqrt(value) if value >= 0 else math.nan for value in x.tolist()])
    assert same_bits(nd.sqrt(x), expected)


def test_float64_next_to_a_tie_rounds_to_float16_once(isa):
    below = np.arange(0x7BFF, dtype=np.uint16)
    low, high = (bits.view(np.float16) for bits in (below, below + 1))
    ties = (low.astype(np.float64) + high) / 2
    assert same_bits(nd.astype(np.nextafter(ties, 0), "f2"), low)
    assert same_bits(nd.astype(-np.nextafter(ties, np.inf), "f2"), -high)
    assert same_bits(nd.astype(ties, "f2"), np.where(below % 2, high, low))
    assert np.isnan(nd.astype(np.array([0x7FF0000000000001]).view(np.float64), "f2"))
