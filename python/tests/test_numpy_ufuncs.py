"""NumPy's ufuncs and their kin under NumPy's names, and the ops that the catalogue's own tests cannot reach."""

import itertools

import mpmath
import numpy as np
import pytest
from elementwise_oracle import BFLOAT16, BOUNDS, DTYPES, FLOATS, INTEGERS, kind, operands
from numpy.testing import assert_allclose, assert_array_equal

import ndops as nd

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# Importing numexpr adds expm1x to NumPy.
UFUNCS = {name: value for name, value in vars(np).items() if isinstance(value, np.ufunc) and name != "expm1x"}
EXCEPTIONS = {
    "isnat": "It takes only dates and durations, which ndops has not.",
}
ELEMENTWISE = [name for name, ufunc in UFUNCS.items() if name not in EXCEPTIONS and ufunc.signature is None]
NUMPY_DTYPES = [t for t in DTYPES if t != BFLOAT16]
REALS = [t for t in NUMPY_DTYPES if kind(t) != "c"]


def assert_same(got, want):
    """The same dtype, shape and values, the signs of zeros too. Either may be a pair."""
    assert type(got) is type(want)
    for ours, theirs in zip(got, want, strict=True) if type(want) is tuple else [(got, want)]:
        assert_array_equal(ours, theirs, strict=True)
        if np.asarray(theirs).dtype.kind == "f":
            assert_array_equal(np.signbit(ours) & (ours == 0), np.signbit(theirs) & (theirs == 0))


def test_every_ufunc_exists_or_has_a_reason():
    assert {name for name in UFUNCS if not hasattr(nd, name)} == EXCEPTIONS.keys()


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_each_name_means_what_numpys_does_alone_and_fused(name):
    ufunc, ours, compared = UFUNCS[name], getattr(nd, name), 0
    for dtype in map(np.dtype, ["?", "i1", "u4", "f2", "f4", "f8"]):
        x = np.array([1, 2, 3, 5, 12, -4, 7.5, 0.25, -0.75] if dtype.kind == "f" else [1, 2, 3, 5, 12]).astype(dtype)
        inputs = (x, x[::-1].astype("i2" if name == "ldexp" else dtype))[: ufunc.nin]
        try:
            want = ufunc(*inputs)
        except TypeError:
            with pytest.raises(TypeError):
                ours(*inputs)
            continue
        got, compared = ours(*inputs), compared + 1
        assert_same(nd.fuse(lambda *arrays: ours(*arrays))(*inputs), got)
        if name in ("ceil", "floor", "trunc") and dtype.kind != "f":
            want = want.astype(dtype)  # NumPy 2.0 gives floats
        for a, b in zip(got, want, strict=True) if ufunc.nout > 1 else [(got, want)]:
            tolerance = 6 * float(np.finfo(b.dtype).eps) if b.dtype.kind == "f" else 0
            assert_allclose(a, b, tolerance, err_msg=str(dtype), strict=True)
    assert compared


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_ufuncs_with_two_results(dtype, isa):
    (x,) = operands(dtype)
    assert_same(nd.modf(x), np.modf(x))
    assert_same(nd.frexp(x), np.frexp(x))
    assert_same(nd.divmod(*operands(dtype, dtype)), np.divmod(*operands(dtype, dtype)))


def test_two_results_may_overwrite_the_inputs():
    x, y = np.arange(-20.0, 20), np.linspace(0.3, 5, 40)
    for first, second in itertools.product([0, 1, 2, None], repeat=2):
        if first != second:
            arrays = {0: x.copy(), 1: y.copy(), 2: np.empty(40), None: None}
            got = nd.divmod(arrays[0], arrays[1], out=(arrays[first], arrays[second]))
            assert_same(got, np.divmod(x, y))
            assert all(i is None or z is arrays[i] for i, z in zip((first, second), got, strict=True))


@pytest.mark.parametrize(
    ("second", "error"), [(np.zeros(4), ValueError), (np.zeros(3, int), TypeError), ([0, 0, 0], TypeError)]
)
def test_a_bad_second_out_leaves_the_first_untouched(second, error):
    first = np.zeros(3)
    with pytest.raises(error, match="out"):
        nd.modf([1.5, 2.5, 3.5], out=(first, second))
    assert not first.any()
    with pytest.raises(TypeError, match="tuple of two"):
        nd.modf([1.5, 2.5, 3.5], out=first)


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_ldexp(dtype, isa):
    (x,) = operands(dtype)
    exponents = np.array([*range(-1130, 1130, 7), *range(-160, 160), -2100, 2100, -(2**31), 2**31 - 1], np.int32)
    assert_same(nd.ldexp(x[:, None], exponents), np.ldexp(x[:, None], exponents))
    for y in 3, -300, np.int8(-7), np.int64(2**40), True:
        assert_same(nd.ldexp(x, y), np.ldexp(x, y))
    for y in 2.0, np.ones(1, "f4"):
        with pytest.raises(TypeError, match="ldexp needs an exponent of an integer dtype"):
            nd.ldexp(x, y)


def test_a_python_number_keeps_its_digits_in_float_power_and_ldexp():
    x = np.array([3, 1e30], "f4")
    for function in nd.float_power, nd.fuse(lambda x, y: np.float_power(x, y)):
        assert_allclose(function(x, 0.1), np.float_power(x, 0.1), 1e-15, strict=True)
    assert_same(nd.fuse(lambda x, n: np.ldexp(x, n))(x, -101), np.ldexp(x, -101))


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_the_neighbours_of_every_narrow_float(dtype, isa):
    x = np.arange(2**16, dtype="u2").view(dtype)
    x = x[np.isfinite(x) & (x != 0)]
    assert nd.spacing(x).tobytes() == np.spacing(x).tobytes()
    for y in np.array([-np.inf, -1, np.inf], dtype):
        assert nd.nextafter(x, y).tobytes() == np.nextafter(x, y).tobytes()


@pytest.mark.parametrize("dtype", [t for t in NUMPY_DTYPES if t not in (bool, "f2")], ids=str)
def test_round(dtype):
    (x,) = operands(dtype)
    x = x[abs(x.astype(complex)) < (100 if dtype.kind in "iu" else 1e20)]
    for decimals in 0, 1, 2, 5, -1, -2:
        assert_same(nd.round(x, decimals), np.round(x, decimals))
        if dtype.kind != "c":
            assert_same(nd.fuse(lambda x, decimals=decimals: nd.round(x, decimals))(x), np.round(x, decimals))


def test_round_does_not_overflow():
    x = np.array([1e308, -np.inf, 0.125, np.nan])
    assert_same(nd.round(x, 2), np.array([1e308, -np.inf, 0.12, np.nan]))
    assert_same(nd.round(x, 400), x)
    assert_same(nd.round(x, -400), np.array([0, -np.inf, 0, np.nan]))
    assert nd.around(np.float16(700.5), 2) == 700.5 and nd.round(2.5) == 2 and nd.round(1250, -2) == 1200
    with pytest.raises(TypeError, match="decimals"):
        nd.round(x, 1.5)
    with pytest.raises(TypeError, match="lower kind"):
        nd.round(x, -1, out=np.empty(4, int))


@pytest.mark.parametrize("dtype", ["i4", "f4", "c16"])
def test_any_byte_order_and_layout_gives_the_same(dtype):
    x = (np.arange(-30, 30).reshape(6, 10) * 7.25).astype(dtype)
    odd = np.asfortranarray(x).astype(x.dtype.newbyteorder())
    odd.flags.writeable = False
    functions = [nd.nan_to_num, nd.round, lambda x: nd.round(x, -1), lambda x: nd.isclose(x, x[::-1], 2.0)]
    if dtype != "c16":
        functions += [nd.modf, nd.frexp, lambda x: nd.divmod(x, 3), lambda x: nd.ldexp(x, 2)]
    for function in functions:
        assert_same(function(odd), function(x))


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_nan_to_num(dtype, isa):
    x = operands(dtype)[0].copy()
    if dtype.kind == "c":
        x[:3] = complex(np.nan, 1), complex(-np.inf, np.inf), complex(2, np.nan)
    for options in {}, {"nan": -1, "posinf": 7, "neginf": -np.inf}:
        assert_same(nd.nan_to_num(x, **options), np.nan_to_num(x, **options))
    assert not np.shares_memory(nd.nan_to_num(x), x)
    assert_same(nd.nan_to_num(x[0]), np.nan_to_num(x[0]))
    want = np.nan_to_num(x)
    assert nd.nan_to_num(x, copy=False) is x
    assert_same(x, want)


def test_nan_to_num_of_bfloat16_gives_its_greatest():
    assert nd.nan_to_num(np.array([np.inf, -np.inf, np.nan], BFLOAT16)).view("u2").tolist() == [0x7F7F, 0xFF7F, 0]


@pytest.mark.parametrize("dtype", [t for t in NUMPY_DTYPES if t != "f2"], ids=str)
def test_isclose_and_allclose(dtype, isa):
    x, y = operands(dtype, dtype)
    if dtype.kind in "fc":
        near = (y * np.linspace(1 - 3e-5, 1 + 3e-5, y.size)).astype(dtype)
        x, y = np.concatenate([x, near]), np.concatenate([y, y])
    for options in {}, {"rtol": 0.4, "atol": 0}, {"atol": 2.25, "equal_nan": True}:
        want = np.isclose(x, y, **options)
        assert_same(nd.isclose(x, y, **options), want)
        assert_same(nd.allclose(x[:, None], y[:, None], axis=1, **options), want)
        assert nd.allclose(x[want], y[want], **options) is True
        assert nd.allclose(x, y, **options) is bool(want.all())
    assert nd.allclose(x[:0], y[:0]) is True


def test_one_element_decides_a_check_of_a_long_array():
    ones = np.ones(300_001, "f4")
    assert nd.all_finite(ones) and nd.allclose(ones, 1) and not nd.any_nan(ones) and not nd.any_inf(ones)
    for at, value in itertools.product([0, 123_456, -1], [np.nan, -np.inf]):
        x = ones.copy()
        x[at] = value
        assert not nd.all_finite(x) and not nd.allclose(x, ones)
        assert (nd.any_nan(x), nd.any_inf(x)) == (value != value, value == value)
        assert nd.first_index(x, "not_finite") == at % x.size
        assert (nd.count_where(x, "is_positive"), nd.count_where(x, "is_negative")) == (x.size - 1, value < 0)


def test_ptp_and_nanprod_have_numpys_edges():
    assert_same(nd.ptp(np.array([-100, 100], "i1")), np.ptp(np.array([-100, 100], "i1")))
    for x, error in (np.ones(2, bool), TypeError), (np.ones(0), ValueError):
        with pytest.raises(error):
            nd.ptp(x)
    for x, dtype in itertools.product([[np.nan, 2.5, 4], [np.nan], []], [None, int, "f4"]):
        assert_same(nd.nanprod(x, dtype=dtype), np.nanprod(x, dtype=dtype))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_gcd_of_numbers_with_large_common_factors(dtype, isa):
    random, bits = np.random.default_rng(0), 8 * dtype.itemsize - 1
    for size in {min(bits, 53), bits}:
        shared = random.integers(1, size, 500)
        x, y = (random.integers(1, 2**shared + 1) * random.integers(0, 2 ** (size - shared), (2, 500))).astype(dtype)
        assert_same(nd.gcd(x, y), np.gcd(x, y))
        assert_same(nd.lcm(x, y), np.lcm(x, y))


@pytest.mark.parametrize("dtype", ["i4", "f4", "c16"])
def test_matvec_and_vecmat(dtype):
    random = np.random.default_rng(0)
    matrices, vectors = (random.integers(-5, 5, shape).astype(dtype) for shape in [(2, 1, 4, 4), (3, 4)])
    if dtype == "c16":
        matrices, vectors = matrices * (1 + 2j), vectors * (3 - 1j)
    assert_array_equal(nd.matvec(matrices, vectors), np.einsum("...ij,...j", matrices, vectors), strict=True)
    want, out = np.einsum("...i,...ij", vectors.conj(), matrices), np.empty((2, 3, 4), dtype)
    assert_array_equal(nd.vecmat(vectors, matrices), want, strict=True)
    assert nd.vecmat(vectors, matrices, out=out) is out and (out == want).all()
    with pytest.raises(ValueError, match="matvec: x1 has 1 dimensions"):
        nd.matvec(vectors[0], vectors)


def test_clip_takes_numpys_names_for_its_bounds():
    x = np.arange(6)
    for options in {"min": 1, "max": 4}, {"a_min": 1, "a_max": 4}, {"lo": 1, "hi": 4}:
        assert nd.clip(x, **options).tolist() == [1, 1, 2, 3, 4, 4]
    assert nd.clip(x, max=0).tolist() == [0] * 6 and nd.clip(x, a_min=5, a_max=None).tolist() == [5] * 6
    with pytest.raises(ValueError, match="twice, as lo and as min"):
        nd.clip(x, 1, min=2)


def test_exact_results_are_exact():
    n = np.arange(-1074.0, 1024)
    assert_same(nd.exp2(n), np.ldexp(1.0, n.astype(int)))
    assert_same(nd.cbrt(n**3), n)
    assert nd.hypot(3 * 2.0**1020, 4 * 2.0**1020) == 5 * 2.0**1020 and nd.hypot(1.5e-323, 2e-323) == 2.5e-323
    assert nd.logaddexp2(0.0, 0.0) == 1 and nd.degrees(np.pi) == 180 and nd.radians(180.0) == np.pi
    assert nd.ieee_remainder([5.0, 7.0, 0.5, 1e300], [2, 2, 0.2, 3]).tolist() == [1, -1, 0.09999999999999998, 0]


@pytest.mark.parametrize("name", ["gammainc", "gammaincc"])
def test_incomplete_gamma_keeps_its_bound_in_each_region_and_far_into_the_tails(name):
    shapes = [1e-300, 1e-9, 0.2, 1, 1.49, 1.99, 2, 7.5, 39.9, 40, 333.3, 5000]
    points = [(a, a + z * a**0.5) for a in shapes for z in (-25, -2.9, -2.7, -0.3, 0, 1, 2.8, 3.1, 30) if a > 0.1]
    points = [(a, x) for a, x in points if x > 0] + [*itertools.product(shapes[:8], [1e-30, 0.7, 1.49, 1.5, 600])]
    with mpmath.workprec(120):
        limits = (lambda x: (0, x)) if name == "gammainc" else (lambda x: (x, mpmath.inf))
        want = np.array([float(mpmath.gammainc(a, *limits(x), regularized=True)) for a, x in points])
    got = getattr(nd, name)(*np.transpose(points))
    assert (abs(got - want) <= BOUNDS[name] * np.spacing(want)).all()
