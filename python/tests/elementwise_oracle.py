"""Inputs for the elementwise ops, the results that their references expect, and the comparison."""

import functools
import re
from pathlib import Path

import ml_dtypes
import numpy as np
from references.elementwise import REFERENCES

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f2"), BFLOAT16, np.dtype("f4"), np.dtype("f8")]
DTYPES = [np.dtype(bool), *INTEGERS, *FLOATS, np.dtype("c8"), np.dtype("c16")]
COMPLEX_ULP = 4

_ROW = re.compile(r"^\| `(\w+)` .* \| (exact|[\d.]+)(?:( †)| ‡)? \| [\d.*]* \| [\d.*]* \|$", re.M)
_ROWS = _ROW.findall((Path(__file__).parents[2] / "docs/ops.md").read_text(encoding="utf-8"))
BOUNDS = {name: 0 if bound == "exact" else float(bound) for name, bound, _ in _ROWS}
CROSS_ZERO = {name for name, _, dagger in _ROWS if dagger}


def kind(dtype):
    return "f" if dtype == BFLOAT16 else dtype.kind


def widened(x):
    """The same values in a dtype that NumPy computes in."""
    return x.astype("f4") if x.dtype in FLOATS[:2] else x


@functools.cache
def extremes(dtype):
    """The values of a dtype at which ops tend to go wrong."""
    if kind(dtype) == "b":
        return np.array([False, True])
    if kind(dtype) in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, info.bits - 1, info.bits, 100, 2**24 + 1, 2**53 + 1, info.max // 2 + 1, info.max]
        values += [-v for v in values] + [info.min, info.max - 1]
        return np.array(sorted({v for v in values if info.min <= v <= info.max}), dtype)
    if kind(dtype) == "c":
        return np.array([1, -1, 1j, 2 - 3j, -0.5 + 0.25j, 3, -2, 0.125j], dtype)
    info = ml_dtypes.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.smallest_normal, 0.5 - float(info.eps) / 4, 0.5, 1, 2, 2.5, 3, 6]
    sizes = np.array([*map(float, sizes), 1 / float(info.eps) + 1, float(info.max), np.inf])
    return np.concatenate([sizes, -sizes, [np.nan]]).astype(dtype)


def ordinary(dtype, count, random):
    if kind(dtype) in "biu":
        bits = random.integers(-(2**63), 2**63, count) >> random.integers(0, 64, count)
        return (bits & 1 if kind(dtype) == "b" else bits).astype(dtype)
    if kind(dtype) == "c":
        return (random.normal(size=count) + 1j * random.normal(size=count)).astype(dtype)
    return (random.normal(size=count) * random.choice([0.01, 0.5, 2, 30], count)).astype(dtype)


@functools.cache
def operands(*dtypes):
    """Every combination of the dtypes' extremes, and then ordinary values. The length is a multiple of 6."""
    random = np.random.default_rng(len(dtypes))
    grids = np.meshgrid(*(extremes(t)[:: 2 if len(dtypes) > 2 else 1] for t in dtypes))
    count = 138 - grids[0].size % 6
    arrays = tuple(np.concatenate([g.ravel(), ordinary(g.dtype, count, random)]) for g in grids)
    for array in arrays:
        array.flags.writeable = False
    return arrays


def with_bfloat16(dtypes, resolve):
    """Applies a rule of NumPy's: bfloat16 acts as float16 does, and with float16 it gives float32."""
    if BFLOAT16 not in dtypes:
        return resolve(dtypes)
    half = np.dtype("f2")
    stand_in = np.dtype("f4") if half in dtypes else half
    return [BFLOAT16 if t == half else t for t in resolve([stand_in if t == BFLOAT16 else t for t in dtypes])]


def promoted(*dtypes):
    return with_bfloat16(dtypes, lambda types: [np.result_type(*types)])[0]


def signature(name, dtypes, params):
    """The dtypes that the inputs are cast to, and that of the result. Raises TypeError where the op should."""
    reference = REFERENCES[name]
    ufunc = reference.like or reference.function
    if not reference.takes_complex and "c" in map(kind, dtypes):
        raise TypeError
    if len(dtypes) != ufunc.nin:
        dtypes = [promoted(*dtypes)] * ufunc.nin
    *loop, result = with_bfloat16(dtypes, lambda types: ufunc.resolve_dtypes((*types, None)))
    if kind(loop[0]) in "biu" and params:
        result = np.result_type(*dtypes, *params.values())
        loop = [result] * len(loop)
    return loop, np.dtype(bool) if reference.gives_bool else result


def expect(name, inputs, params):
    """The dtype of the result, its values, which are in long double if it may be inexact, and the bound."""
    reference = REFERENCES[name]
    params = reference.defaults | params
    loop, result = signature(name, [x.dtype for x in inputs], params)
    with np.errstate(all="ignore"):
        inputs = [x.astype(t) for x, t in zip(inputs, loop * 3, strict=False)]
        inputs = inputs if reference.own_digits else [*map(widened, inputs)]
        params = {key: np.array(value).astype(inputs[0].dtype) for key, value in params.items()}
        computes_in = kind(loop[0])
        bound = COMPLEX_ULP if computes_in == "c" else BOUNDS[name] or reference.fused / 2
        if computes_in in "biu" or kind(result) == "b" or not bound:
            return result, np.asarray(reference.function(*inputs, **params)).astype(result), 0
        wide = np.clongdouble if computes_in == "c" else np.longdouble
        values = reference.function(*(x.astype(wide) for x in inputs), **{k: v.astype(wide) for k, v in params.items()})
        if name.endswith("power") and computes_in == "c":
            bound *= 1 + abs(inputs[1] * np.log(inputs[0]))
        # A narrow float is rounded from float32, and the long double has its own small error.
        info, narrow = ml_dtypes.finfo(result), result.itemsize == 2
        if reference.greatest_term:
            terms = reference.greatest_term(*(x.astype(wide) for x in inputs))
            bound *= np.fmax(1, 2 * terms / np.maximum(abs(values), float(info.smallest_normal)))
            return result, values, (0.5 + bound * 2.0**-23 / float(info.eps) if narrow else bound) + 0.01
        # A reference in float64 may flush subnormals to zero.
        own_error = reference.own_error and np.where(abs(values) < 2.0**-1022, 1, reference.own_error)
        return result, values, (0.5 if narrow else bound) + 0.01 + own_error / float(info.eps)


def mismatches(name, got, want, bound, first_input):
    """The mask of the elements that are not as `expect` said."""
    with np.errstate(all="ignore"):
        dtype, got, want = got.dtype, widened(got), widened(want)
        wrong = (got != want) & ((got == got) | (want == want))
        if np.any(bound):
            info = ml_dtypes.finfo(dtype)
            size = np.clip(abs(want), float(info.smallest_normal), float(info.max))
            if name in CROSS_ZERO:
                size = np.where(
                    (widened(first_input) >= -2) & (widened(first_input) <= 0), np.maximum(size, 0.25), size
                )
            ulp = np.ldexp(np.longdouble(float(info.eps)), np.frexp(size)[1] - 1)
            if kind(dtype) == "f":
                overflow = np.ldexp(np.longdouble(1), info.maxexp)
                got, want = np.clip(got.astype(want.dtype), -overflow, overflow), np.clip(want, -overflow, overflow)
            wrong &= ~(abs(got - want) <= bound * ulp)
        if kind(dtype) == "f" and name not in CROSS_ZERO and not (name in REFERENCES and REFERENCES[name].any_zero):
            wrong |= (got == 0) & (want == 0) & (np.signbit(got) != np.signbit(want))
        return wrong


def check(name, got, inputs, expected):
    dtype, want, bound = expected
    types = ", ".join(str(x.dtype) for x in inputs)
    assert got.dtype == dtype, f"{name}({types}) gives {got.dtype}, not {dtype}"
    wrong = np.flatnonzero(mismatches(name, got, want, bound, inputs[0]))[:4]
    assert not wrong.size, f"{name}({types}) of {[x[wrong] for x in inputs]} is {got[wrong]!r}, not {want[wrong]!r}"
