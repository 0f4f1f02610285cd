"""The elementwise ops that convert, copy and choose, for every dtype and pair of dtypes."""

import functools
import itertools
import math
import warnings
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from elementwise_oracle import BFLOAT16, DTYPES, FLOATS, check, expect, kind, operands, promoted, widened

import ndops as nd


def rounded_once(value, dtype):
    """The nearest float by exact arithmetic. NumPy and ml_dtypes round twice for some pairs of dtypes."""
    if value == 0 or not math.isfinite(value):
        return value
    info = ml_dtypes.finfo(dtype)
    exponent = abs(value).bit_length() if isinstance(value, int) else math.frexp(value)[1]
    spacing = Fraction(2) ** (max(exponent - 1, info.minexp) - info.nmant)
    size = round(abs(Fraction(value)) / spacing) * spacing
    return math.copysign(size if size <= float(info.max) else math.inf, value)


def near_ties(dtype):
    """Values on and just beside the midpoints of narrower floats, where rounding twice goes wrong."""
    if kind(dtype) in "bc" or dtype.itemsize < 4:
        return np.zeros(0, dtype)
    top = 8 * dtype.itemsize - 2
    ties = [2**top + odd * 2 ** (top - bits) for bits in (8, 11, 24, 53) if bits < top for odd in (1, 3)]
    if kind(dtype) != "f":
        return np.array([tie + step for tie in ties for step in (-1, 0, 1)], dtype)
    ties = np.array([tie / 2**top for tie in ties] + [65520, 2**-25, 3 * 2**-25, 2**-134, 2**-150], dtype)
    return np.concatenate([ties, np.nextafter(ties, np.inf), -np.nextafter(ties, 0)])


@functools.cache
def conversion(source, target):
    """Values that have a defined conversion, and its results."""
    x = np.concatenate([operands(source)[0], near_ties(source)])
    values = widened(x) if kind(target) in "bc" else widened(x).real
    if kind(target) == "f":
        return x, np.array([rounded_once(v, target) for v in values.tolist()], float).astype(target)
    if kind(source) in "fc" and kind(target) in "iu":
        limits = np.iinfo(target)
        fits = np.array([limits.min - 1 < v < limits.max + 1 for v in values.tolist()])
        x, values = x[fits], values[fits]
    with np.errstate(over="ignore"):
        return x, values.astype(target)


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_astype_between_all_dtypes(source, isa):
    for target in DTYPES:
        x, want = conversion(source, target)
        check("astype", nd.astype(x, target), [x], (target, want, 0))
        check("astype", nd.astype(x[::-2], target), [x[::-2]], (target, want[::-2], 0))


@pytest.mark.parametrize("source", ["int64", "uint64"])
def test_wide_integers_of_every_size_round_once_to_float32(source, isa):
    ties = [2**top + odd * 2 ** (top - 24) for top in range(24, 64) for odd in (1, 3)]
    values = [sign * tie + step for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
    values = [v for v in values if np.iinfo(source).min <= v <= np.iinfo(source).max]
    assert nd.astype(np.array(values, source), "f4").tolist() == [rounded_once(v, np.float32) for v in values]


@pytest.mark.parametrize("target", ["int64", "uint64", "uint32"])
def test_floats_of_every_size_truncate_to_wide_integers(target, isa):
    powers = 2.0 ** np.arange(-1, 65)
    x = np.concatenate([powers, powers + 0.5, np.nextafter(powers, 0), np.nextafter(powers, np.inf), powers * np.pi])
    values = [v for v in [*x.tolist(), *(-x).tolist()] if np.iinfo(target).min <= int(v) <= np.iinfo(target).max]
    assert nd.astype(np.array(values), target).tolist() == [int(v) for v in values]


@pytest.mark.parametrize("source", FLOATS, ids=str)
def test_floats_out_of_an_integers_range_convert_alike_on_every_table(source, isa, env):
    (x,) = operands(source)
    got = [nd.astype(x, target).tolist() for target in DTYPES if kind(target) in "iu"]
    env.isa = "portable"
    assert got == [nd.astype(x, target).tolist() for target in DTYPES if kind(target) in "iu"]


@pytest.mark.parametrize("half", FLOATS[:2], ids=str)
def test_every_narrow_float_survives_a_round_trip(half, isa):
    x = np.arange(2**16, dtype=np.uint16).view(half)
    wide = nd.astype(x, "f4")
    check("astype", wide, [x], (np.dtype("f4"), x.astype("f4"), 0))
    check("astype", nd.astype(wide, half), [wide], (half, x, 0))


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_copyto_casts_within_a_kind_and_refuses_the_rest(source, isa):
    for target in DTYPES:
        x, want = conversion(source, target)
        out = np.ones((x.size, 2), target)
        if np.can_cast(*("f2" if t == BFLOAT16 else t for t in (source, target)), "same_kind"):
            nd.copyto(out, x[:, None])
            check("copyto", out[:, 1], [x], (target, want, 0))
        else:
            with pytest.raises(TypeError, match=target.name):
                nd.copyto(out, x[:, None])
            assert (out == 1).all()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_fill_sets_its_view_alone(dtype, isa):
    for value in operands(dtype)[0][:30]:
        for given in value, widened(value).item():
            room = np.zeros(141, dtype)
            nd.fill(room[1:70], given)
            nd.fill(room[71::2], given)
            want = np.zeros(141, dtype)
            want[1:70] = want[71::2] = value
            check("fill", room, [want], (dtype, want, 0))


def chosen(mask, x, y):
    dtype = promoted(x.dtype, y.dtype)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return dtype, np.where(mask, widened(x).astype(dtype), widened(y).astype(dtype)), 0


@pytest.mark.parametrize("first", DTYPES, ids=str)
def test_where(first, isa):
    for second in DTYPES:
        x, y = operands(first, second)
        for condition in x[::-1], y[::-1]:
            check("where", nd.where(condition, x, y), [x, y], chosen(condition != 0, x, y))


CONDITIONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "within", "beyond"]
CONDITIONS += ["abs_less", "abs_less_equal", "abs_greater", "abs_greater_equal", "isnan", "isinf", "isfinite"]


@functools.cache
def meets(condition, dtype, which):
    v = operands(dtype, dtype)[which]
    inputs = (
        [v]
        if condition.startswith("is")
        else [v, np.full(v.shape, 2, np.result_type(dtype, 2) if dtype.kind == "b" else dtype)]
    )
    return expect(condition, inputs, {"eps": 1} if condition in ("within", "beyond") else {})[1]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_compare_and_replace_and_compare_and_set(condition, isa):
    for dtype, step in itertools.product(DTYPES[:-2], [1, -2]):
        x, y = (v[::step] for v in operands(dtype, dtype))
        x_meets, y_meets = (meets(condition, dtype, which)[::step] for which in (0, 1))
        got = nd.compare_and_replace(x, y, condition, 2, eps=1)
        check("compare_and_replace", got, [x, y], chosen(x_meets, y, x))
        check("compare_and_set", nd.compare_and_set(x, y, condition, 2, eps=1), [x, y], chosen(y_meets, y, x))
        check("compare_and_set", nd.compare_and_set(x, y[-1], condition, 2, eps=1), [x], chosen(x_meets, y[-1], x))
