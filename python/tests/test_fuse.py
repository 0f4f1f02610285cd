"""`nd.fuse` against the separate ndops calls, and against NumPy in float64."""

import collections
import functools
import inspect
import math
import pickle

import numpy as np
import pytest
import scipy.interpolate
import scipy.special
from layouts import DTYPES, relaid, same_bits

import ndops as nd
from ndops._binding.generated_ops import OPS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
RNG = np.random.default_rng(0)
A, B, C = RNG.standard_normal((3, 70, 300), dtype=np.float32)


def plain_ops(family, arity):
    """The ops of a family, with a value for each parameter that needs one."""
    found = []
    for name, op in OPS.items():
        special = name in ("astype", "fill", "copyto") or name.startswith("compare_and")
        if op.family == family and hasattr(nd, name) and not special:
            parameters = list(inspect.signature(getattr(nd, name)).parameters.values())[arity:]
            needed = {p.name: 2 for p in parameters if p.default is p.empty}
            found.append((functools.partial(getattr(nd, name), **needed), arity))
    return found


OTHERS = [
    (nd.where, 3),
    (nd.clip, 3),
    (lambda x, y: nd.compare_and_set(x, y, "abs>", 1), 2),
    (lambda x, y: nd.compare_and_replace(x, y, "within", 1, eps=0.5), 2),
    *[(functools.partial(nd.astype, dtype=t), 1) for t in ("f2", "f4", "i2", "?")],
]
ELEMENTWISE = plain_ops("transform", 1) + 2 * plain_ops("binary", 2) + 3 * OTHERS


def random_expression(rng, args):
    """A list of steps over the arguments and each other, all of which their dtypes allow."""
    values, steps = list(args), []
    while len(steps) < rng.integers(2, 25):
        function, arity = ELEMENTWISE[rng.integers(len(ELEMENTWISE))]
        picks = [int(len(values) - 1 - min(rng.geometric(0.3) - 1, len(values) - 1)) for _ in range(arity)]
        try:
            values.append(function(*(values[i] for i in picks)))
        except (TypeError, ValueError, OverflowError):
            continue
        steps.append((function, picks))
    outputs = [len(values) - 1, *rng.integers(len(values), size=rng.integers(3))]

    def expression(*args):
        values = list(args)
        for function, picks in steps:
            values.append(function(*(values[i] for i in picks)))
        return tuple(values[i] for i in outputs)

    return expression


@pytest.mark.parametrize("seed", range(6))
def test_random_expressions_have_the_bits_of_the_separate_calls(seed, isa):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        shape = [(3, 5000), (2000, 3), (40, 5, 70), (9,), ()][rng.integers(5)]
        args = [3, 0.25]
        for _ in range(3):
            own = tuple(1 if rng.random() < 0.25 else n for n in shape[rng.integers(2) :])
            dtype = DTYPES[rng.integers(len(DTYPES))] if rng.integers(3) == 0 else np.float32
            args.append(relaid(np.asarray(abs(rng.normal(size=own)) * 4).astype(dtype), rng))
        expression = random_expression(rng, args)
        with nd.threads(int(rng.choice([1, 2, 7]))):
            fused = nd.fuse(expression)(*args)
        for got, want in zip(fused, expression(*args), strict=True):
            assert same_bits(got, want), nd.fuse(expression).explain(*args)


def in_place(a, b, c):
    t = a * b
    same = t
    t += c
    np.exp(t, out=t)
    return same - 1


WITH_NUMPY = {
    "operators": lambda a, b, c: 2 * a + b * c - (+a) / (1 + abs(b)) ** 2,
    "logic": lambda a, b, c: np.where((a > 0) & ~(b <= c) | (a == b), a, -1.5),
    "scipy": lambda a, b, c: scipy.special.expit(a) * scipy.special.erf(b),
    "ends in a reduction": lambda a, b, c: np.sum(np.exp(-((a - b) ** 2)), axis=1),
    "standardise": lambda a, b, c: (a - a.mean(0)) / a.std(0),
    "keepdims": lambda a, b, c: a / np.sqrt((a * a).sum(1, keepdims=True) + 1e-3) - b.max(axis=1)[:, None],
    "nested reductions": lambda a, b, c: np.mean(abs(a - np.mean(a)).max(0)) + np.var(b, None, ddof=1),
    "several shapes": lambda a, b, c: (a + b, (a + b).min(0), np.add.reduce(c), np.argmax(a, 1), a, np.any(c > 9)),
    "views": lambda a, b, c: (a[1:] - a[:-1]).clip(-1, 1) + b[0] + c.T[None, :, 0] + c.reshape(300, 70).T[1:],
    "shape": lambda a, b, c: a.sum(0) / len(a) + np.linalg.norm(b, axis=0) + np.linalg.norm(c, 1, 0) / a.size,
    "cumsum": lambda a, b, c: np.cumsum(a * a, axis=1) * b.round(),
    "captured": lambda a, b, c: np.arange(300, dtype=np.int8) * a + np.float32(2),
    "in place": in_place,
}


@pytest.mark.parametrize("name", WITH_NUMPY)
def test_numpy_code_gives_numpys_values_and_types(name):
    function = WITH_NUMPY[name]
    assert "call:" not in nd.fuse(function).explain(A, B, C)
    results = [nd.fuse(function)(A, B, C), function(A, B, C), function(*(x.astype(np.float64) for x in (A, B, C)))]
    for got, typed, exact in zip(*(r if isinstance(r, tuple) else (r,) for r in results), strict=True):
        assert type(got) is type(typed)
        assert got.dtype == typed.dtype
        np.testing.assert_allclose(got, exact, rtol=2e-6, atol=2e-6)


def test_every_reduction_can_stand_inside():
    for name, op in OPS.items():
        if op.family in ("transform", "binary", "ternary") or name.endswith(("minmax", "summary", "weighted_sums")):
            continue
        extra = {"norm_p": (3,), "count_where": (">",), "first_index": (">",), "last_index": (">",)}.get(name, ())

        def function(a, b, name=name, extra=extra):
            if hasattr(nd, name) and name != "dot":  # nd.dot is NumPy's product, and not this op
                args = (b,) if name in ("count_unequal", "allclose", "vecdot") else extra
                return nd.multiply(getattr(nd, name)(nd.square(a), *args, axis=0), b)
            return nd.multiply(nd.distance(nd.square(a), b, name, axis=0), b)

        np.testing.assert_allclose(nd.fuse(function)(A, B), function(A, B), rtol=3e-7, err_msg=name)
        assert name.endswith("average") or "call:" not in nd.fuse(function).explain(A, B), name


def test_it_traces_once_for_each_layout_and_once_more_for_a_number_that_changes():
    traces = []

    @nd.fuse
    def f(x, scale, *, negate=False):
        traces.append(x.dtype)
        y = np.where(x > 0, x, x * (scale / 2)) * (math.sqrt(scale) + 1)
        return -y if negate else y

    def check(x, scale):
        assert same_bits(f(x, scale), np.where(x > 0, x, x * (scale / 2)) * (math.sqrt(scale) + 1))

    check(A, 0.5), check(B, 0.5)
    assert len(traces) == 1
    check(A, 0.25), check(A, 3.0), check(B, 7.0)
    assert len(traces) == 2
    for _ in range(2):
        check(A.T, 1.0), check(A.astype(float), 2.0), check(A[0], 3.0), check(A, 2)
        assert same_bits(f(A, 0.5, negate=True), -f(A, 0.5))
    assert len(traces) == 7


def test_what_the_function_looked_at_is_part_of_the_signature():
    mean = nd.fuse(lambda x: x.sum() / x.shape[0])
    assert [mean(np.ones(n)) for n in (3, 5, 3, 7)] == [1, 1, 1, 1]
    scale = nd.fuse(lambda x, n: x * 2**n)
    assert [scale(np.array(4), n) for n in (1, -1, 2, -2)] == [8, 2.0, 16, 1.0]


def test_out_may_be_an_input():
    a = np.array([3.0, 4.0])
    assert nd.fuse(lambda a: a + 10)(a, out=a) is a
    assert a.tolist() == [13, 14]

    cases = [
        (lambda a, b: (b, a), lambda a, b: (a, b)),
        (lambda a, b: (a + b, a * b), lambda a, b: (a, b)),
        (lambda a, b: (a + 1, (a + 1) * a), lambda a, b: (a, None)),
        (lambda a, b: (a - a.mean(0), b.sum(0)), lambda a, b: (b, a[0])),
        (lambda a, b: (a.max(0), a * b), lambda a, b: (b[3], a[::-1])),
    ]
    for function, outs in cases:
        a, b = A.copy(), B.copy()
        want = nd.fuse(function)(A, B)
        got = nd.fuse(function)(a, b, out=outs(a, b))
        assert all(map(same_bits, got, want))


def test_results_follow_the_layout_and_the_container():
    pair = collections.namedtuple("pair", "low high")
    result = nd.fuse(lambda a: pair(a - 1, a + 1))(A.T)
    assert result.high.flags.f_contiguous
    assert same_bits(result.low, A.T - 1)
    swapped = np.zeros(A.shape, ">f8")
    assert np.array_equal(nd.fuse(lambda a: a * a)(A.astype(">f4"), out=swapped), A * A)
    assert nd.fuse(lambda a: a.sum(0) + 1)(np.ones((0, 3))).tolist() == [1, 1, 1]


def test_explain_shows_the_passes_and_shared_work_once():
    f = nd.fuse(lambda x: (x - x.mean(0)) * (x - x.mean(0)) / x.std(0))
    assert f.explain(np.empty((7000, 300), np.float32)).splitlines() == [
        "pass 1: in0 float32(7000, 300) -> mean along (0,), std along (0,) -> t1 float32(300,), t2 float32(300,)",
        "pass 2: in0 float32(7000, 300), t1 float32(300,), t2 float32(300,) -> subtract, multiply, divide"
        " -> out0 float32(7000, 300)",
    ]


@nd.fuse
def cubed(x):
    """Its own words."""
    return x * x * x


def test_fused_functions_nest_and_pickle():
    assert "pass 2" not in nd.fuse(lambda x: cubed(x) + 1).explain(A)
    assert pickle.loads(pickle.dumps(cubed)) is cubed
    assert same_bits(pickle.loads(pickle.dumps(nd.fuse(nd.exp)))(A), nd.exp(A))
    assert cubed.__doc__ == "Its own words."


def shifts_in_place(x):
    x = x + 1
    x.shape = -1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if x > 0 else -x, "`if`.*np.where"),
        (lambda x: math.exp(x.sum()), "math.*np"),
        (lambda x: x[: x.argmax()], "slice"),
        (lambda x: x[x.sum(1).argmax()], "depend on the arguments' values"),
        (lambda x: x[x > 0], "indexing with an array.*np.where"),
        (lambda x: x[x > 0].mean(), "indexing with an array.*np.where"),
        (lambda x: x[x[:, 0] > 0], "indexing with an array.*np.where"),
        (lambda x: np.unique(x), "np.unique.*depends on values.*np.where"),
        (lambda x: np.where(x > 0), "np.where.*depends on values"),
        (lambda x: np.repeat(x[0], (x[1] > 0) + 1), "np.repeat.*depends on values"),
        (lambda x: np.apply_along_axis(lambda row: row, 0, x), "with a function as an argument"),
        (lambda x: scipy.interpolate.interp1d(x[0], x[1])(0), "needs the elements.*before or after"),
        (lambda x: nd.gemm(x, x.T, x[:, :70]), "nd.gemm, which writes to an argument"),
        (lambda x: x.tolist(), r"\.tolist"),
        (lambda x: np.sum(x, where=x > 0), "np.sum with"),
        (lambda x: np.add(x, 1, dtype="f8"), "dtype="),
        (lambda x: {1, 2}, "result of type set"),
        (lambda x: np.sqrt([1, 2]).__setitem__(0, x[0, 0]), r"as a Python number.*\n  at "),
        (shifts_in_place, "assignment to .shape"),
    ],
)
def test_what_cannot_be_traced_is_named_with_its_alternative(function, message):
    with pytest.raises(TypeError, match=message):
        nd.fuse(function)(A)


def test_a_refused_call_writes_nothing():
    out = np.zeros(3, int), np.zeros((), int)
    power = nd.fuse(lambda x, y: (x + y, (x ** (y - 2)).sum()))
    with pytest.raises(ValueError, match="negative integer powers"):
        power(np.arange(3), np.arange(3), out=out)
    with pytest.raises(ValueError, match="broadcast"):
        power(np.arange(3), np.arange(4), out=out)
    with pytest.raises(TypeError, match="same_kind"):
        power(np.ones(3), np.ones(3), out=out)
    with pytest.raises(ValueError, match="overlaps another"):
        power(np.arange(3), np.full(3, 2), out=(out[0], out[0][1, ...]))
    with pytest.raises(ValueError, match="2 results"):
        power(np.arange(3), np.arange(3), out=out[0])
    assert not out[0].any()
    assert not out[1]


def test_a_small_reduction_is_written_in_its_turn():
    x, total = np.arange(1, 4), np.zeros((), int)
    refused = nd.fuse(lambda x: (x + 1, x.sum(), (x ** (x - 2)).max()))
    with pytest.raises(ValueError, match="negative integer powers"):
        refused(x, out=(None, total, None))
    assert total == 0
    shifted, _ = nd.fuse(lambda x: (x + 1, x.sum()))(x, out=(None, x[0, ...]))
    assert shifted.tolist() == [2, 3, 4] and x.tolist() == [6, 2, 3]


def test_a_function_may_be_larger_than_any_one_program():
    chain = nd.fuse(lambda x: functools.reduce(lambda y, i: y + i, range(700), x))
    assert chain(np.zeros(5))[0] == sum(range(700))
    assert nd.fuse(lambda *xs: sum(xs))(*np.ones((150, 4))).tolist() == [150] * 4
    many = nd.fuse(lambda x: [x + i for i in range(50)] + [(x * i).sum() for i in range(50)])(np.ones(2))
    assert [float(x.sum()) for x in many] == [2 + 2 * i for i in range(50)] + [2 * i for i in range(50)]
    row, column = np.arange(9.0), np.arange(9.0)[:, None]

    def outer_products(row, column):  # the library stores each small factor
        return sum((row + i) * (column - i) for i in range(70))

    assert same_bits(nd.fuse(outer_products)(row, column), outer_products(row, column))


def test_a_later_reduction_is_refused_before_an_earlier_result_is_written():
    out = np.zeros(A.shape, np.complex64)
    with pytest.raises(TypeError, match="abs_less does not support dtype complex64"):
        nd.fuse(lambda z: (z + 1, nd.count_where(z, "abs<", 1)))(A + 0j, out=(out, None))
    assert not out.any()


def test_the_pass_that_overwrites_an_input_comes_last(env):
    x = np.ones(1 << 20)
    env.max_primary_memory = x.nbytes // 2
    with nd.threads(1):
        _, total, _ = nd.fuse(lambda x: (x * 2, x.sum(), x.max()))(x, out=(x, None, None))
    assert total == x.size
    assert (x == 2).all()


def test_checking_a_small_pass_does_not_run_it():
    x, y = np.ones(3), np.ones(4)
    nd.fuse(lambda x, y: (x + 1, y + 1))(x, y, out=(x, y))
    assert (x.tolist(), y.tolist()) == ([2] * 3, [2] * 4)
