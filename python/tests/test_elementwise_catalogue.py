"""Every elementwise op, in every dtype and layout and on every table, against its reference."""

import functools
import itertools

import numpy as np
import pytest
from elementwise_oracle import BFLOAT16, DTYPES, check, expect, kind, operands, signature, widened
from references.elementwise import BINARY, REFERENCES

import ndops as nd
from ndops._binding.generated_ops import OPS

INPUTS = {"transform": 1, "binary": 2, "ternary": 3}
# These move or choose values, and test_elementwise_choices.py has their references.
CHOICES = {"astype", "fill", "copyto", "where", "compare_and_set", "compare_and_replace"}
# These serve functions with arguments of their own, which test_numpy_ufuncs.py holds against NumPy's.
SERVANTS = set("fractional_part whole_part mantissa exponent ldexp round_scaled round_to_multiple".split())
SERVANTS |= {"nan_to_num", "isclose"}


def test_every_elementwise_op_has_a_reference():
    assert {name for name, op in OPS.items() if op.family in INPUTS} == REFERENCES.keys() | CHOICES | SERVANTS


def inputs_for(name, dtypes):
    inputs = operands(*dtypes)
    kinds = set(map(kind, dtypes))
    if name == "power" and kinds <= set("biu") and kind(dtypes[1]) == "i":
        return inputs[0], np.where(inputs[1] < 0, ~inputs[1], inputs[1])
    if name.startswith("log_poisson_loss") and "c" not in kinds:
        # No bound holds once a term overflows.
        limits = zip(inputs, (1e30, 80), strict=True)
        return tuple(np.where(widened(x).astype(float) > limit, np.ones_like(x), x) for x, limit in limits)
    if name.startswith("gammainc") and "c" not in kinds:
        # SciPy loses its digits at tiny and huge arguments.
        sizes = [abs(widened(x).astype(float)) for x in inputs]
        extreme = [(0 < size) & (size < 1e-20) | (1e9 < size) & (size < np.inf) for size in sizes]
        return tuple(np.where(far, np.ones_like(x), x) for x, far in zip(inputs, extreme, strict=True))
    if "c" in kinds and len(kinds) > 1:
        # Complex arithmetic has no agreed answers at zero, infinity or overflow.
        with np.errstate(all="ignore"):
            sizes = [abs(x.astype(complex)) for x in inputs]
        moderate = np.all([(size > 0.05) & (size < 12) for size in sizes], axis=0)
        return tuple(x[moderate] for x in inputs)
    return inputs


@functools.cache
def cases(name, dtypes):
    """The inputs, and for each set of parameters what to expect. None if the op should refuse the dtypes."""
    try:
        signature(name, dtypes, {})
    except TypeError:
        return None
    inputs = inputs_for(name, dtypes)
    return [(inputs, params, expect(name, inputs, params)) for params in REFERENCES[name].params]


def check_dtypes(name, dtypes):
    function = getattr(nd, name)
    if cases(name, dtypes) is None:
        with pytest.raises(TypeError, match=f"{name} .*dtype"):
            function(*operands(*dtypes), **REFERENCES[name].params[0])
    for inputs, params, expected in cases(name, dtypes) or []:
        check(name, function(*inputs, **params), inputs, expected)


def spread(x, step):
    """The same values, as a view with gaps."""
    room = np.zeros(x.size * abs(step), x.dtype)[::step]
    room[...] = x
    return room


def transposed(x):
    return np.asfortranarray(x.reshape(-1, 6))


def results_by_layout(function, inputs, dtype):
    """The op's result on the same values in other layouts, and the part of the contiguous result to match."""
    everything, first, others = slice(None), inputs[0], inputs[1:]
    yield "strided", function(*(spread(x, 3) for x in inputs)), everything
    yield "reversed", function(spread(first, -1), *others), everything
    yield "F-order", function(*map(transposed, inputs)).ravel(), everything
    yield (
        "F-order into C",
        function(*map(transposed, inputs), out=np.empty((first.size // 6, 6), dtype)).ravel(),
        everything,
    )
    yield "0-d", np.ravel(function(*(x[-1, ...] for x in inputs))), [-1]
    yield "repeated", function(*(np.broadcast_to(x[-2], 70) for x in inputs)), [-2] * 70
    yield "empty", function(*(x[:0] for x in inputs)), slice(0)
    if others:
        grid = function(first[-20:, None], *(x[-20:] for x in others))
        yield "column and row", grid.diagonal(), slice(-20, None)
        yield "scalar", function(first[-20:], *(x[-1] for x in others))[-1:], [-1]
    if first.dtype == dtype:
        copy = first.copy()
        yield "in place", function(copy, *others, out=copy), everything
    room = np.full(2 * first.nbytes // first.itemsize * dtype.itemsize + dtype.itemsize, 0x5A, np.uint8).view(dtype)
    yield "strided out", function(*inputs, out=room[1::2]), everything
    assert set(room[::2].tobytes()) == {0x5A}


def canonical_bytes(x):
    with np.errstate(invalid="ignore"):
        return np.where(x != x, np.array(np.nan).astype(x.dtype), x).tobytes()


@pytest.mark.parametrize("name", REFERENCES)
def test_every_dtype_and_layout(name, isa):
    for dtype in DTYPES:
        dtypes = (dtype,) * INPUTS[OPS[name].family]
        check_dtypes(name, dtypes)
        for inputs, params, _ in (cases(name, dtypes) or [])[:1]:
            function = functools.partial(getattr(nd, name), **params)
            contiguous = function(*inputs)
            for layout, got, part in results_by_layout(function, inputs, contiguous.dtype):
                same = got.tobytes() == contiguous[part].tobytes()
                assert same or canonical_bytes(got) == canonical_bytes(contiguous[part]), (dtype, layout)


@pytest.mark.parametrize("name", BINARY)
def test_mixed_dtypes(name):
    for dtypes in itertools.permutations(DTYPES, 2):
        check_dtypes(name, dtypes)


def test_clip_with_mixed_dtypes():
    for x, bounds in itertools.permutations(DTYPES, 2):
        check_dtypes("clip", (x, bounds, bounds))


def outcome(function, arguments):
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except (TypeError, OverflowError, ValueError) as error:
        return next(cls for cls in (TypeError, OverflowError, ValueError) if isinstance(error, cls))


@pytest.mark.parametrize("name", [name for name in BINARY if hasattr(np, name)])
def test_python_numbers_on_either_side_act_as_in_numpy(name):
    dtypes = [t for t in DTYPES if t != BFLOAT16 and (kind(t) != "c" or BINARY[name].takes_complex)]
    for dtype, number, side in itertools.product(dtypes, [True, 3, -2, 300, 2**63, 2.5], [1, -1]):
        x = np.array([1, 2, 3, 100]).astype(dtype)
        arguments = (x, number)[::side]
        got, want = outcome(getattr(nd, name), arguments), outcome(getattr(np, name), arguments)
        if want is OverflowError and getattr(got, "dtype", None) == np.dtype(bool):
            # NumPy refuses some truth values because it takes the number through int64.
            want = getattr(np, name)(*(x, float(number))[::side])
        if isinstance(want, type) or isinstance(got, type):
            assert got is want, arguments
        elif kind(want.dtype) in "biu":
            np.testing.assert_array_equal(got, want, str(arguments), strict=True)
        elif kind(dtype) == "c" and name.endswith("power"):
            assert got.dtype == want.dtype, arguments
        else:
            tolerance = 4 * np.finfo(want.dtype).eps
            np.testing.assert_allclose(got, want, tolerance, err_msg=str(arguments), strict=True)
