"""Complex numbers: the error of each part, C99's cuts and special values, NumPy's order, and the frozen bits."""

import functools
import hashlib
import math
import platform
import re
from pathlib import Path

import mpmath
import numpy as np
import pytest
from layouts import same_bits

import ndops as nd

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
both_complex = pytest.mark.parametrize("dtype", ["c8", "c16"])

_PAGE = (Path(__file__).parents[2] / "docs/complex.md").read_text(encoding="utf-8")
BOUNDS = {
    name: {"c8": float(single), "c16": float(double)}
    for names, single, double in re.findall(r"^\| (`.*`) \| ([\d.]+) \| ([\d.]+) \|$", _PAGE, re.M)
    for name in re.findall(r"\w+", names)
}
# NumPy has formulas of its own for these, which are less careful than the C library's.
NOT_IN_C = {"log1p"}
IN_MPMATH = {"abs": abs, "angle": mpmath.arg, "log2": lambda z: mpmath.log(z, 2), "log1p": lambda z: mpmath.log(1 + z)}


def from_parts(x, y, dtype):
    z = np.empty(np.broadcast(x, y).shape, dtype)
    z.real, z.imag = x, y
    return z.ravel()


def grid(parts, dtype):
    return from_parts(np.array(parts)[:, None], np.array(parts), dtype)


def hard_points(dtype, count, seed=0):
    """Points off the axes, whose parts are of every size, near 1, near overflow or near a multiple of π/2."""
    rng, info = np.random.default_rng(seed), np.finfo(dtype)

    def parts():
        sizes = [
            abs(rng.normal(size=count)),
            rng.uniform(0, 20, count),
            np.exp2(rng.uniform(-30, 30, count)),
            np.exp2(rng.uniform(info.minexp - info.nmant, info.maxexp - 0.001, count)),
            float(info.max) * rng.random(count),
            float(info.smallest_subnormal) * rng.integers(1, 1000, count),
            1 + rng.normal(size=count) * np.exp2(rng.uniform(-60, 0, count)),
            math.log(info.max) * rng.choice([0.5, 1, 2], count) + rng.normal(size=count),
            math.pi / 2 * rng.integers(1, 100, count),
        ]
        return rng.choice([-1, 1], count) * np.choose(rng.integers(-3, len(sizes), count).clip(0), sizes)

    circle = np.exp(1j * rng.uniform(-4, 4, count // 8) * rng.choice([1, 1e-3], count // 8))
    return np.concatenate([from_parts(parts(), parts(), dtype), circle.astype(dtype), (circle - 1).astype(dtype)])


def errors(got, want):
    """The error of each part, in its own ULP."""
    info = np.finfo(got.dtype)
    got, want = (np.stack([z.real, z.imag]).astype(np.longdouble) for z in (got, want))
    overflow = np.ldexp(np.longdouble(1), info.maxexp)
    exponent = np.frexp(np.clip(abs(want), info.smallest_normal, info.max))[1]
    apart = abs(np.clip(got, -overflow, overflow) - np.clip(want, -overflow, overflow))
    return np.where(np.isnan(got) & np.isnan(want), 0, np.ldexp(apart, info.nmant + 1 - exponent)).max(axis=0)


def assert_within_bound(name, z, want):
    got = getattr(nd, name)(z)
    wrong = ~(errors(got, want) <= BOUNDS[name][z.dtype.str[1:]] + 0.01)
    assert not wrong.any(), f"{name}{z[wrong][:3].tolist()} is {got[wrong][:3].tolist()}, not {want[wrong][:3]}"


def exactly(name, z):
    """mpmath's values as long doubles. Its parts are accurate beside the modulus, so it gets digits for their ratio."""
    function, parts = IN_MPMATH.get(name) or getattr(mpmath, name.replace("arc", "a")), []
    for point in z.tolist():
        with mpmath.workprec(200 + 2 * sum(abs(math.frexp(part)[1]) for part in (point.real, point.imag))):
            value = mpmath.mpc(function(mpmath.mpc(point)))
            for part in value.real, value.imag:
                fraction, exponent = mpmath.frexp(part)
                digits = np.longdouble(float(fraction)) + float(fraction - float(fraction))
                parts.append(np.ldexp(digits, min(max(exponent, -2000), 2000)))
    return np.array(parts).view(np.clongdouble)


@both_complex
@pytest.mark.parametrize("name", BOUNDS)
def test_each_part_is_within_its_bound_of_mpmath(name, dtype):
    z = hard_points(dtype, 400 if name in NOT_IN_C else 64)
    if name in ("exp", "sinh", "cosh", "tanh", "sin", "cos", "tan"):
        z = z[abs(z.real if name[-1] in "ph" else z.imag) < 1e6]  # mpmath would work out the whole exponent
    assert_within_bound(name, z, exactly(name, z))


@functools.cache
def in_long_doubles(name, dtype):
    z = hard_points(dtype, 4000, seed=1)
    return z, getattr(np, name)(z.astype(np.clongdouble))


@both_complex
@pytest.mark.parametrize("name", sorted(BOUNDS.keys() - NOT_IN_C - {"log2", "log10"}))
def test_each_part_is_within_its_bound_of_the_c_library(name, dtype, isa):
    assert_within_bound(name, *in_long_doubles(name, dtype))


SPECIAL = [sign * size for size in (0.0, 0.5, 1, 2, math.inf) for sign in (1, -1)] + [math.nan]


@both_complex
@pytest.mark.parametrize("name", [*BOUNDS, "expm1"])
def test_cuts_zeros_infinities_and_nan_are_those_of_c99(name, dtype, isa):
    z = grid(SPECIAL, dtype)
    got = getattr(nd, name)(z)
    if name in ("log2", "log10"):
        want = (np.log(z).view(z.real.dtype) / math.log(int(name[3:]))).view(dtype)
    elif name in ("log1p", "expm1"):
        want = np.log(from_parts(z.real + 1, z.imag, dtype)) if name == "log1p" else np.exp(z) - 1
    else:
        want = getattr(np, name)(z)
    if name == "arccosh":  # later standards, which some builds of NumPy follow, give it the imaginary part π/2
        want[(z.real == 0) & np.isnan(z.imag)] = complex(math.nan, math.nan)
    # C leaves the sign of a part open where the argument has a NaN, or gives the result no direction.
    turn = z.real if name in ("sin", "cos", "tan") else z.imag if name[:3] in "exp sin cos tan" else np.zeros(z.size)
    signed = ~np.isnan(z) & np.isfinite(turn)
    for part in np.real, np.imag:
        np.testing.assert_allclose(abs(part(got)), abs(part(want)), rtol=16 * np.finfo(dtype).eps)
        checked = signed & ~np.isnan(part(want)) & ((name, part) != ("expm1", np.real) or part(want) != 0)
        assert not z[checked & (np.signbit(part(got)) != np.signbit(part(want)))].tolist()


@both_complex
def test_expm1_keeps_the_digits_of_a_small_argument(dtype):
    z = grid([1e-20, -1e-9, 3e-4, -0.3], dtype)
    assert errors(nd.expm1(z), exactly("expm1", z)).max() <= 4


@both_complex
def test_powers_take_the_side_of_the_cut_from_the_zero(dtype):
    z = from_parts(-4, np.array([0.0, -0.0]), dtype)
    np.testing.assert_allclose(nd.power(z, 1.5), [-8j, 8j], rtol=1e-6)


def scrambled(dtype, seed):
    """Ordinary, special and arbitrary numbers, from exact integer arithmetic."""
    words = np.frombuffer(hashlib.shake_128(bytes([seed])).digest(8 * 6000), np.int64)
    ordinary = np.ldexp((words >> 11).astype(float), -51 + (words & 15) - 8).astype(np.finfo(dtype).dtype)
    return np.concatenate([ordinary.view(dtype), words[:2000].view(dtype), np.roll(grid(SPECIAL, dtype), seed**3)])


FROZEN = {
    "abs": (lambda x, y: nd.abs(x), "dee94d823b8c"),
    "divide": (nd.divide, "c8908e607cab"),
    "exp": (lambda x, y: nd.exp(x), "8d9b3df2fd79"),
    "multiply": (nd.multiply, "fe0e1525ed31"),
    "power": (nd.power, "1dd740da9615"),
    "reciprocal": (lambda x, y: nd.reciprocal(x), "e20531cddcf8"),
    "root": (lambda x, y: nd.power(x, 0.5), "7b09c45ed18b"),
}


def digest(function):
    parts = [function(scrambled(t, 1), scrambled(t, 2)).view(np.finfo(t).dtype).astype(float) for t in ("c8", "c16")]
    parts = np.concatenate(parts)
    return hashlib.sha256(np.where(np.isnan(parts), np.nan, parts).tobytes()).hexdigest()[:12]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the digests are of a release for x86-64")
@pytest.mark.parametrize("name", FROZEN)
def test_released_results_keep_their_bits(name, isa):
    assert digest(FROZEN[name][0]) == FROZEN[name][1]


@both_complex
@pytest.mark.parametrize("name", ["max", "min", "argmax", "argmin", "nanmax", "nanmin", "nanargmax", "nanargmin"])
def test_order_is_numpys(name, dtype, isa):
    rng = np.random.default_rng(0)
    z = from_parts(*rng.choice([-math.inf, -1, 0, 1, 2], (2, 37 * 41)), dtype).reshape(37, 41)
    z[[1, 5, 20], [3, 40, 17]] = [complex(math.nan, 1), complex(-7, math.nan), complex(9, math.nan)]
    for axis in 0, 1:
        want = getattr(np, name)(z, axis)
        if name.startswith("nanarg"):  # NumPy puts ±∞ + 0i in a NaN's place, where it can win
            want = (z == getattr(np, name.replace("arg", ""))(z, axis, keepdims=True)).argmax(axis)
        assert same_bits(getattr(nd, name)(z, axis), want)


@both_complex
@pytest.mark.parametrize("name", "maximum minimum fmax fmin less less_equal greater greater_equal".split())
def test_the_order_of_two_is_numpys(name, dtype, isa):
    z = grid([-1, 1, 2, math.inf, math.nan], dtype)
    assert same_bits(getattr(nd, name)(z[:, None], z), getattr(np, name)(z[:, None], z))


@both_complex
def test_sign_and_rint_of_special_and_extreme_numbers(dtype, isa):
    z = grid(SPECIAL, dtype)
    assert same_bits(nd.rint(z), np.rint(z))
    for part in np.real, np.imag:
        np.testing.assert_allclose(part(nd.sign(z)), part(np.sign(z)), rtol=2 * np.finfo(dtype).eps)
    z = hard_points(dtype, 2000)
    assert abs(nd.sign(z) - np.sign(z.astype(np.clongdouble))).max() <= 2 * np.finfo(dtype).eps


@both_complex
def test_exp2_is_exact_for_whole_numbers_and_keeps_its_digits_after_many_turns(dtype, isa):
    z = np.array([0, 10, -149, 127, -math.inf, math.inf], dtype)
    assert nd.exp2(z).tolist() == [1, 1024, 2.0**-149, 2.0**127, 0, math.inf]
    z = from_parts(np.array([[-20.3], [0.5]]), np.geomspace(-0.1, -1e14, 40), dtype)
    with mpmath.workprec(200):
        error = max(abs(got / 2 ** mpmath.mpc(x) - 1) for got, x in zip(nd.exp2(z).tolist(), z.tolist(), strict=True))
    assert error <= 2 * np.finfo(dtype).eps


def test_every_ufunc_that_numpy_has_for_complex_numbers_takes_them():
    z = np.array([1 + 2j, 0.5 - 1j])
    for name, ufunc in vars(np).items():
        if isinstance(ufunc, np.ufunc) and any(loop.startswith("D") for loop in ufunc.types) and not ufunc.signature:
            inputs = (z, z[::-1])[: ufunc.nin]
            np.testing.assert_allclose(getattr(nd, name)(*inputs), ufunc(*inputs), 1e-14, strict=True, err_msg=name)


@both_complex
def test_norms_and_distances_do_not_overflow_or_underflow_early(dtype, isa):
    info = np.finfo(dtype)
    for unit in 2.0 ** (info.maxexp - 12), float(info.smallest_normal):
        z = np.full(36, (3 + 4j) * unit, dtype)
        got = [
            nd.norm_max(z),
            nd.norm1(z),
            nd.norm2(z),
            nd.distance(z, -z, "manhattan"),
            nd.distance(z, -z, "euclidean"),
        ]
        assert [float(v) / unit for v in got] == [5, 180, 30, 360, 60]
        z[29] *= 1.25j
        assert nd.arg_abs_max(z) == 29


@both_complex
def test_a_product_does_not_overflow_in_one_lane(dtype, isa):
    large = 2.0 ** (np.finfo(dtype).maxexp - 20)
    assert nd.prod(np.tile(np.array([large * 1j, 1 / large], dtype), 201)) == 1j


@pytest.mark.parametrize("dtype", ["i2", "f4", "c8", "c16"])
def test_angle_in_degrees(dtype):
    z = np.array([1, -1, 1j, -1 - 1j] if dtype[0] == "c" else [1, -1], dtype)
    np.testing.assert_allclose(nd.angle(z, deg=True), np.angle(z, deg=True), rtol=1e-6, strict=True)
    out = np.empty(z.shape)
    assert nd.angle(z, True, out=out) is out and out[1] == pytest.approx(180)
    assert nd.angle(z[1], deg=True) == pytest.approx(180)


PROGRAMS = [
    lambda z, w: np.sqrt(z * w.conj() + 1j) / np.log(w),
    lambda z, w: z.real * np.imag(w) - np.real(np.tanh(z)) + w.imag,
    lambda z, w: np.angle(z, deg=True) + np.angle(np.conjugate(w)),
    lambda z, w: abs(np.exp(z) - w.conjugate()).sum(axis=1),
    lambda z, w: (z * w).sum(axis=0) + z.max(axis=0),
    lambda z, w: np.where(z < w, np.sign(z), np.exp2(np.fmax(z, w))) + np.clip(w, -1j, 1),
    lambda z, w: np.where(abs(z) > 1, np.arcsinh(z), 2 * w[0]),
]


@both_complex
@pytest.mark.parametrize("program", PROGRAMS)
def test_fused_programs_match_numpy(program, dtype, isa):
    z, w = np.random.default_rng(0).normal(size=(2, 301, 2 * 263)).view("c16").astype(dtype)
    want, tolerance = program(z.astype("c16"), w.astype("c16")), 1000 * np.finfo(dtype).eps
    got = nd.fuse(program)(z, w)
    assert got.dtype == program(z[:1], w[:1]).dtype
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)


@both_complex
def test_a_compiled_chain_gives_the_kernels_bits_beside_hard_arguments(dtype, isa, monkeypatch):
    z, w = np.random.default_rng(0).normal(size=(2, 2 * 200_003)).view("c16").astype(dtype)
    w[77::1000] = 0
    monkeypatch.setattr(nd.env, "compile", True)
    fused, want = nd.fuse(lambda z, w: np.sqrt(z * w) / w + z), nd.add(nd.divide(nd.sqrt(nd.multiply(z, w)), w), z)
    for _ in range(12):  # a chain is compiled once it has had enough work
        np.testing.assert_array_equal(fused(z, w), want)
