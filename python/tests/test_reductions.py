"""Every op that looks at whole TADs × dtype × layout, against its reference."""

import functools
import math
import zlib

import ml_dtypes
import numpy as np
import pytest
from layouts import BFLOAT16, DTYPES, random_axes, random_shape, relaid, same_bits
from references.reductions import REFERENCES
from tables import TABLES

import ndops as nd
from ndops._binding.generated_ops import OPS

FAMILIES = {"reduce", "index reduce", "summary stats", "reduce3", "transform along axes"}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# The inner and the outer form, with tails; short runs; short rows; several leaves; reduced axes on both sides;
# kept axes on both sides.
GEOMETRIES = [
    ((5, 131), (1,)),
    ((139, 67), (0,)),
    ((70, 3), (1,)),
    ((811, 3), (0,)),
    ((9001,), (0,)),
    ((6, 20, 7), (2, 0)),
    ((11, 3, 35), (1,)),
]


def kind(dtype):
    return "f" if dtype == BFLOAT16 else dtype.kind


def sample(name, dtype, shape, rng):
    """Values with ties, on which the op is well conditioned."""
    signed = name.startswith(("arg", "nanarg", "abs", "norm", "count")) or name.endswith(("max", "min", "var", "std"))
    if dtype.kind == "b":
        return rng.random(shape) < rng.choice([0.002, 0.5, 0.998])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        exact = REFERENCES[name].dtype(dtype).kind in "biu" or name in ("manhattan", "chebyshev", "hamming")
        if exact and not name.endswith(("prod", "count_unequal", "ptp", "allclose")) and rng.integers(2):
            return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        return rng.integers(-4 if signed and limits.min else 0, 5, shape).astype(dtype) | name.endswith("prod")
    values = 1 + rng.integers(0, 256, shape) / 64 + (rng.random(shape) / 1024 if rng.integers(2) else 0)
    if name.endswith("prod"):
        values = np.exp((values - 3) / 64)
    if name == "log_entropy":
        values = values / 2**16
    if name in ("any_inf", "all_finite"):
        values = np.where(rng.random(shape) < 0.005, np.inf, values)
    if signed:
        values = values * rng.choice([-1, 1], shape)
    if dtype.kind == "c" and name.endswith(("abs_max", "abs_min", "norm_max")):
        # These moduli are exact, so that rounding neither makes a tie nor breaks one.
        values = np.round(values * 64) * rng.choice([5, 5j, 3 + 4j, 4 - 3j], shape)
    elif dtype.kind == "c" and name.endswith(("max", "min")):
        values = values + 1j * rng.integers(-2, 3, shape)
    elif dtype.kind == "c":
        values = values * np.exp(0.25j * rng.random(shape))
    return np.asarray(values).astype(dtype)


def as_rows(x, axes):
    """A matrix with a TAD in each row, in a type that loses nothing."""
    axes = sorted(dim % x.ndim for dim in axes)
    moved = np.moveaxis(x, axes, range(x.ndim - len(axes), x.ndim))
    rows = moved.reshape(-1, math.prod(x.shape[dim] for dim in axes))
    if x.dtype.kind in "biu":
        return rows.astype(np.int64 if x.dtype.kind == "b" else x.dtype).astype(object)
    return rows.astype(np.clongdouble) if x.dtype.kind == "c" else rows.astype(np.float64).astype(np.longdouble)


def assert_close(name, got, want, label):
    reference = REFERENCES[name]
    if got.dtype.kind in "biu":
        wrapped = [int(v) % 2**64 for v in np.ravel(want)]
        assert [int(v) % 2**64 for v in got.ravel()] == wrapped, label
        return
    info = ml_dtypes.finfo(got.dtype)
    values = (got if got.dtype.kind == "c" else got.astype(np.float64)).ravel()
    want = np.ravel(want)
    # A cosine distance is a difference from 1, so that is the size that its rounding has in float64.
    size = np.maximum(abs(want), float(info.smallest_normal))
    spacing = 2.0 ** np.floor(np.log2(size)) * float(info.eps) * (2 if got.dtype.kind == "c" else 1)
    slack = reference.slack * 2.0**-52 * (np.maximum(size, 1) if name == "cosine" else size)
    close = abs(values - want) <= reference.ulp * spacing + (slack if reference.ulp else 0)
    overflows = np.isinf(values) & (abs(want) > float(info.max))
    good = close | overflows | (np.isnan(values) & np.isnan(want))
    assert good.all(), f"{label}: {values[~good][:3]} for {want[~good][:3]}"


def call(name, inputs, axes):
    reference = REFERENCES[name]
    return np.asarray((reference.call or getattr(nd, name))(*inputs, axis=axes, **reference.options))


def make_case(name, dtype, shape, axes, rng):
    reference = REFERENCES[name]
    inputs = [sample(name, dtype, shape, rng) for _ in range(1 + (OPS[name].family == "reduce3"))]
    if reference.nans and kind(dtype) in "fc" and rng.integers(2):
        holes = rng.random(shape) < rng.choice([0.003, 0.3])
        if name.startswith("nanarg"):
            holes[tuple(0 if dim in axes or dim - len(shape) in axes else slice(None) for dim in range(len(shape)))] = (
                False
            )
        inputs[0][holes] = np.nan
    return inputs, reference.value(*(as_rows(x, axes) for x in inputs))


def check(name, inputs, axes, want):
    x = inputs[0]
    got = call(name, inputs, axes)
    label = f"{name} of {x.dtype}{x.shape} with strides {x.strides} along {axes}"
    assert got.dtype == REFERENCES[name].dtype(x.dtype), label
    if OPS[name].family == "transform along axes":
        assert got.shape == x.shape, label
        ordered = sorted(dim % x.ndim for dim in axes)
        assert_close(name, np.moveaxis(got, ordered, range(x.ndim - len(axes), x.ndim)), want, label)
    else:
        assert got.shape[name == "minmax" :] == x.sum(axes).shape, label
        assert_close(name, got, want, label)
    return got


def test_every_op_has_a_reference():
    assert set(REFERENCES) == {name for name, op in OPS.items() if op.family in FAMILIES}


@functools.lru_cache(maxsize=1)
def table_cases(name):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    cases = []
    for dtype in DTYPES:
        for shape, axes in GEOMETRIES if kind(dtype) in REFERENCES[name].kinds else ():
            inputs, want = make_case(name, dtype, shape, axes, rng)
            cases += [(inputs, axes, want), ([relaid(x, rng) for x in inputs], axes, want)]
    return cases


@pytest.mark.parametrize("isa", TABLES, indirect=True)
@pytest.mark.parametrize("name", REFERENCES, scope="module")
def test_op_matches_its_reference(name, isa):
    for inputs, axes, want in table_cases(name):
        check(name, inputs, axes, want)


@pytest.mark.parametrize("name", [name for name, reference in REFERENCES.items() if "c" not in reference.kinds])
def test_missing_dtype_is_a_type_error_that_names_both(name):
    with pytest.raises(TypeError, match=r"\w+ does not support dtype complex64"):
        call(name, [np.ones(3, np.complex64)] * (1 + (OPS[name].family == "reduce3")), (0,))


@pytest.mark.parametrize("seed", range(8))
def test_random_geometry_matches_and_has_the_same_bits_on_any_threads(seed):
    rng = np.random.default_rng(seed)
    names = [
        "sum",
        "var",
        "argmax",
        "nanargmin",
        "last_index",
        "euclidean",
        "softmax",
        "cumsum",
        "nancummax",
        "bfill",
        "is_max",
        "minmax",
        "norm2",
    ]
    for name in names * 3:
        shape = random_shape(rng, rng.choice([40, 3000, 120_000]))
        axes = random_axes(rng, len(shape))
        inputs, want = make_case(name, np.dtype(rng.choice(["f4", "f4", "f8", "f2"])), shape, axes, rng)
        inputs = [relaid(x, rng) if rng.integers(3) else x for x in inputs]
        with nd.threads(1):
            alone = check(name, inputs, axes, want)
        for count in (2, 7):
            with nd.threads(count):
                assert same_bits(call(name, inputs, axes), alone), (name, shape, axes, count)
