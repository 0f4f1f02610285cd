"""Odd calls, made of both NumPy and ndops. Each is written once, with `m` for the module.

Where they differ on purpose, docs/from-numpy.md says so.
"""

import itertools
import warnings

import ml_dtypes
import numpy as np
import pandas as pd
import pytest

import ndops as nd


class Subclass(np.ndarray):
    pass


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def read_only(x):
    return np.broadcast_to(x, x.shape)


def packed(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


def unaligned(x):
    moved = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


NAMES = {"np": np, "pd": pd, "nan": np.nan, "inf": np.inf, "zeros": np.zeros, "bfloat16": ml_dtypes.bfloat16}
NAMES |= {f.__name__: f for f in (Subclass, OnlyDLPack, read_only, packed, unaligned)}


def outcome(call, module):
    """The result or the exception. I is integers, and F floats."""
    integers = np.arange(1, 7).reshape(2, 3)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore" if module is np else "error")
        try:
            return eval(call, NAMES | {"m": module, "I": integers, "F": integers.astype(np.float32) - 0.5})
        except Exception as error:
            return error


def assert_same(ours, theirs, call):
    if isinstance(theirs, Exception):
        # NumPy has private subclasses of the built-in exceptions.
        kind = next(t for t in type(theirs).__mro__ if t.__module__ in ("builtins", "numpy.exceptions"))
        assert isinstance(ours, kind) and kind not in (NameError, SyntaxError), f"{call}: {ours!r}, not {theirs!r}"
    elif isinstance(theirs, tuple):
        assert isinstance(ours, tuple), f"{call}: {ours!r}"
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, call)
    else:
        assert not isinstance(ours, Exception), f"{call}: {ours!r}"
        assert isinstance(ours, np.ndarray) == isinstance(theirs, np.ndarray), call
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.dtype, ours.shape, np.isfortran(ours)) == (theirs.dtype, theirs.shape, np.isfortran(theirs)), call
        if theirs.dtype.kind in "fc":
            np.testing.assert_allclose(ours, theirs, rtol=4 * np.finfo(theirs.dtype).eps, err_msg=call)
        else:
            np.testing.assert_array_equal(ours, theirs, call)


def assert_agree(call, reference=None):
    expected = outcome(reference or call, np)
    for _ in range(2):  # the second call takes the cached plan
        assert_same(outcome(call, nd), expected, call)


def cases(text):
    return [case.strip() for case in text.replace("\n", "|").split("|") if case.strip()]


UNARY = "abs negative sign floor rint square sqrt exp log tanh isnan logical_not".split()
BINARY = "add subtract multiply divide floor_divide mod maximum less equal bitwise_and left_shift".split()
TOTALS = "sum prod mean var std nansum nanmean nanvar nanstd".split()
EXTREMES = "max min nanmax nanmin any all count_nonzero".split()
POSITIONS = "argmax argmin nanargmax nanargmin".split()

INPUTS = cases("""
    zeros(0) | zeros((0, 3), 'f4') | zeros((2, 0), 'i1') | np.array(2.5) | np.array(3, 'u1') | np.float32(2) | np.True_
    True | 3 | -2.5 | [] | [[]] | [1, 2.5] | [[1], [2, 3]] | [True, False] | (1, 2) | range(3) | [2**63, 1]
    I | I > 2 | I.astype('u8') | I.astype('q') | F.astype('f2') | F.T | F[::-1, ::-2] | np.broadcast_to(F[0], (2, 3))
    I.astype('>i2') | F.astype('>f4') | F.T.astype('>f8') | packed(F) | unaligned(F) | unaligned(I).T | read_only(F)
    np.array([nan, 1, inf, -0.0]) | np.array([nan, nan]) | np.array([2, 0, 255], 'u1').view(bool)
""")


@pytest.mark.parametrize("x", INPUTS)
def test_odd_inputs(x):
    for name in *UNARY, *TOTALS, *EXTREMES, *POSITIONS, "cumsum":
        # The floor of an integer is that integer. NumPy 2.0 alone makes it a float.
        whole = name == "floor" and np.floor(1).dtype.kind == "f"
        whole = whole and getattr(outcome(f"np.asarray({x}).dtype", np), "kind", "f") in "biu"
        assert_agree(f"m.{name}({x})", f"m.maximum({x}, {x})" if whole else None)


OPERANDS = cases("""
    I.astype('u1') | I | F.astype('f2') | F | 3 | -1 | 300 | 2.5 | 1e300 | True | np.float64(2) | np.int8(-3)
    [1, 2, 3] | [1, 2] | zeros((0, 1)) | packed(F[0])
""")


@pytest.mark.parametrize("name", BINARY)
def test_pairs_of_arrays_and_python_numbers(name):
    for x, y in itertools.product(OPERANDS, repeat=2):
        assert_agree(f"m.{name}({x}, {y})")
    for x, huge in itertools.product(OPERANDS[:4], ["2**63", "2**64", "-2**63 - 1", "10**400"]):
        assert_agree(f"(m.{name}({x}, {huge}), m.{name}({huge}, {x}))")


@pytest.mark.parametrize("axis", cases("0 | -1 | 2 | -3 | np.int8(1) | 1.0 | 'a' | () | (1, 0) | (1, -1) | (0, None)"))
def test_axes(axis):
    names = TOTALS + EXTREMES + ([] if axis.startswith("(") else POSITIONS)
    for name, x, keepdims in itertools.product(names, ["F", "I.T", "zeros((0, 3))"], [False, True]):
        assert_agree(f"m.{name}({x}, axis={axis}, keepdims={keepdims})")


@pytest.mark.parametrize("x", ["I", "F", "I > 2"])
def test_dtype_of_reductions(x):
    for name, dtype in itertools.product([*TOTALS, "cumsum"], ["'f8'", "'f2'", "complex"]):
        assert_agree(f"m.{name}({x}, dtype={dtype})")
    for name, dtype in itertools.product(["sum", "prod", "nansum", "cumsum"], ["'i1'", "bool"]):
        assert_agree(f"m.{name}({x}, dtype={dtype})")


@pytest.mark.parametrize(
    "out",
    cases("""
        zeros(S, 'f4') | zeros(S, 'f2') | zeros(S, '>f4') | zeros(S, 'c8') | zeros(S, 'f4').view(Subclass)
        packed(zeros(S, 'f4')) | unaligned(zeros(S, 'f4')) | zeros(S, 'f4')[::-1] | read_only(zeros(S, 'f4'))
        zeros((4, *S), 'f4') | zeros(1, 'f4') | zeros(()) | [0]
    """),
)
def test_out(out):
    for call in "exp(F, out={})", "add(F, 1, out={})", "isnan(F, out={})":
        assert_agree("m." + call.format(out.replace("S,", "(2, 3),").replace("*S", "2, 3")))
    for name in "sum", "mean", "max":
        assert_agree(f"m.{name}(F, 0, out={out.replace('S,', '3,').replace('*S', '3')})")


AGREEING = cases("""
    clip(I, 2, None) | clip(I, 4, 1) | clip(I, 1.5, 3) | clip(F, nan, 1) | clip(3, 1, 2) | clip(F, [1, 2, 3], 4)
    where(I, 1, 2.5) | where(I > 2, F, 1) | where([], 1, 2) | where(F * 1j, I, F)
    astype(F, 'i1') | astype(F, '>f8') | astype(F * 1j, 'f4') | astype(F.T, 'f8')
    histogram(F) | histogram(I, 3) | histogram([]) | histogram([nan, 1]) | histogram([nan, 1], 2, (0, 2))
    histogram(F, 0) | histogram(3) | copyto(zeros(3, int), 1.5) | copyto(zeros(3), F) | copyto([1], 1)
    exp(F, out=zeros((2, 3), int)) | add(F[0], F[1], F[0]) | negative(F[:, ::-1], out=F) | power(I, -I)
    var(F, ddof=6) | var(F, ddof=7) | var(F, ddof=1.5) | var(F, ddof=-1) | nanvar(F, ddof=6) | nanvar(F, ddof=7)
    sum(np.array(2.0), axis=0) | sum(np.array(2.0), axis=1) | cumsum(F.T) | cumsum(F.T, 0) | exp(1j) | var(F * 1j)
    arctan2(I.astype('u1'), np.int8(-3))
    matmul(F, [1, 2, 3]) | matmul(3, F) | matmul(F, F) | matmul(F[0], F[0]) | matmul(F[:, :0], F.T[:0])
    matmul(packed(F), F.T.astype('>f4')) | matmul(F.astype('f2'), I.T.astype('i2'))
    linspace(0, 1, 0) | linspace(0, 1, 1) | linspace(0, 10, 4, dtype=int) | linspace([0, 1], 2, 3) | linspace(0, 1, -1)
    sum(F, 0, out=zeros(3, int)) | mean(F, 0, out=zeros(3, int)) | max(F, 0, out=zeros(3, int))
    sum(2**63) | abs(2**63) | astype(np.array(2.0), int) | cumsum(F, dtype='>f8')
    sum(F, axis=True) | sum(F, axis=(0,)) + m.sum(F, axis=(0.0,))
    arctan2(I.astype('u1'), 300)
    copyto(z := zeros(3), F[:1]) or z | histogram(F, [0, 1, 2])
""")


@pytest.mark.parametrize("call", AGREEING)
def test_other_calls(call):
    assert_agree("m." + call)


# Each call, and NumPy's way to our answer.
DIFFERENCES = [
    ("m.sum(np.ones((35000, 2), 'f2'), 0)", "np.full(2, 35000, 'f2')"),
    ("m.nanargmax([nan, -inf])", "np.int64(1)"),
    ("m.reciprocal([0, 1])", "np.array([0, 1])"),
    ("m.mean(np.int8([100, 100]), dtype='i1')", "np.int8(100)"),
    ("m.var(F * 1j, dtype='f8')", "np.var(F, dtype='f8')"),
    ("m.sum(F.view(np.matrix), 0)", "F.sum(0)"),
    ("m.sum(pd.DataFrame([[1, nan]]), 0)", "np.array([1, nan])"),
    ("m.where(True, 1, 2)", "np.int64(1)"),
    ("m.argmax(F, (0, 1))", "F.argmax()"),
    ("m.cumsum(F, (0, 1))", "F.cumsum().reshape(2, 3)"),
    ("m.sum(F, [0])", "F.sum(0)"),
    ("m.clip(OnlyDLPack(F), 1, 2)", "F.clip(1, 2)"),
    ("m.clip(pd.DataFrame(I, dtype='Int64'), 1, 2).copy()", "I.clip(1, 2)"),
    ("m.compare_and_set(F, OnlyDLPack(7 - F), '>', 4)", "np.where(7 - F > 4, 7 - F, F)"),
    ("m.clip(F, lo=1, hi=2)", "F.clip(1, 2)"),
    ("m.add(F.astype(bfloat16), 0.5).astype('f4')", "F + 0.5"),
    ("m.add(F.astype(bfloat16), F.astype('f2'))", "F + F"),
]


@pytest.mark.parametrize("call, expected", DIFFERENCES)
def test_differences(call, expected):
    assert_same(outcome(call, nd), outcome(expected, np), call)


@pytest.mark.parametrize("x", ["F.view(Subclass)", "F.view(np.matrix)", "pd.DataFrame(F)"])
def test_results_are_plain_arrays(x):
    for call in "exp({})", "multiply({0}, {0})", "sum({}, 0)", "clip({}, 1, 2)", "cumsum({}, 1)", "softmax({})":
        assert type(outcome("m." + call.format(x), nd)) is np.ndarray, call


@pytest.mark.parametrize(
    "call, error, words",
    [
        ("sum(np.ma.masked_less(F, 2))", TypeError, "masked array"),
        ("clip(np.ma.masked_less(F, 2), 1, 2)", TypeError, "masked array"),
        ("add(F, 1, out=np.ma.zeros((2, 3)))", TypeError, "out is a masked array"),
        ("sum(I.astype('m8[s]'))", TypeError, "x has dtype timedelta64[s]"),
        ("add(1, I.astype(object))", TypeError, "y has dtype object"),
        ("sum([2**70])", TypeError, "dtype object"),
        ("greater(2**64, 1e300)", TypeError, "dtype object"),
        ("sort(F * 1j)", TypeError, "x has dtype complex64, and must be real"),
        ("cov(F * 1j)", TypeError, "a covariance needs real numbers"),
        ("sum(np.ones((1,) * 33))", ValueError, "the limit is 32"),
        ("sum(F, where=F > 1)", TypeError, "where"),
        ("max(F, initial=9)", TypeError, "initial"),
        ("exp(F, dtype='f8')", TypeError, "dtype"),
        ("sum(F, 0, 'f8')", TypeError, "positional"),
        ("var(F, dtype=int)", TypeError, "int64"),
        ("histogram(F, 'auto')", TypeError, "histogram_bin_edges"),
        ("where(F > 1)", TypeError, "'x' and 'y'"),
    ],
)
def test_what_only_numpy_takes_is_refused_with_the_cause(call, error, words):
    assert not isinstance(outcome("m." + call, np), Exception)
    refusal = outcome("m." + call, nd)
    assert isinstance(refusal, error) and words in str(refusal)


def test_a_parameter_that_no_float_holds_overflows():
    with pytest.raises(OverflowError):
        nd.leaky_relu(np.ones(3), 10**400)
