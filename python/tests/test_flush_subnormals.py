"""`nd.env.flush_subnormals`: what it changes, and what it leaves alone."""

import itertools

import numpy as np
import pytest
from references.elementwise import REFERENCES

import ndops as nd
from ndops._binding.generated_ops import OPS

INPUTS = {"transform": 1, "binary": 2, "ternary": 3}
FLOATS = [np.float32, np.float64]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("count", [1, 3])
def test_arguments_and_results_are_flushed_in_each_family_but_not_in_the_host(env, isa, dtype, count):
    smallest = np.finfo(dtype).smallest_normal
    tiny, large = np.full((150, 200), smallest / 8, dtype), np.full((150, 200), 2.0**60, dtype)
    calls = [
        lambda: nd.multiply(tiny, large),
        lambda: nd.divide(tiny * 8, 8),
        lambda: nd.sum(tiny, axis=0),
        lambda: nd.matmul(tiny, large.T),
        lambda: nd.conv2d(large.reshape(1, 3, 100, 100), tiny.ravel()[:108].reshape(4, 3, 3, 3)),
        lambda: nd.fuse(lambda x, y: x * y + x)(tiny, large),
    ]
    assert env.flush_subnormals is False
    for env.flush_subnormals, call in itertools.product([True, False], calls):
        with nd.threads(count):
            assert np.all((call() == 0) == env.flush_subnormals)
        assert (tiny * large).all()


def test_any_thread_count_gives_the_same_bits(env):
    x = np.random.default_rng(0).normal(size=(701, 1001)).astype(np.float32) * np.float32(2.0**-63)

    def results(count):
        with nd.threads(count):
            return [r.tobytes() for r in (nd.multiply(x, x), nd.matmul(x[:99], x[:199].T), nd.cumsum(x * x, axis=1))]

    kept = results(1)
    env.flush_subnormals = True
    flushed = results(1)
    assert all(a != b for a, b in zip(kept, flushed, strict=True))
    assert all(results(count) == flushed for count in (2, 3, 7))


def any_magnitude(dtype, random):
    """Values of every exponent, with more of them among the subnormals and just above, and around 1."""
    info = np.finfo(dtype)
    least = info.minexp - info.nmant
    spans = [(least, info.maxexp - 1), (least, info.minexp + 2 * info.nmant), (-4, 10)]
    exponents = random.permutation(np.concatenate([random.uniform(*span, 1000) for span in spans]))
    return (random.choice([-1, 1], exponents.size) * np.exp2(exponents)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float16, *FLOATS])
def test_an_elementwise_op_changes_only_by_what_is_subnormal(env, isa, dtype):
    """Each result is the usual one, of the arguments or of those with zero in place of a subnormal."""
    random, info = np.random.default_rng(0), np.finfo(dtype)
    smallest = 0 if dtype == np.float16 else info.smallest_normal  # float16 is computed in float32
    wrong = {}
    for name, reference in REFERENCES.items():
        inputs = [any_magnitude(dtype, random) for _ in range(INPUTS[OPS[name].family])]
        function, params = getattr(nd, name), reference.params[0]
        env.flush_subnormals = False
        try:
            choices = itertools.product(*[(x, np.where(abs(x) < smallest, x * 0, x)) for x in inputs])
            allowed = [function(*choice, **params) for choice in choices]
        except TypeError:
            continue  # an op of integers
        if name in ("mod", "fmod"):
            # A remainder that falls short of the divisor by a subnormal may wrap around to zero.
            allowed.append(np.where(abs(inputs[1]) - abs(allowed[0]) < smallest, 0, allowed[0]))
        if name == "floor_divide":
            # So may a quotient be off by one, where it is a subnormal remainder that decides.
            with np.errstate(all="ignore"):
                remainder = abs(np.fmod(*inputs))
                undecided = np.minimum(remainder, abs(inputs[1]) - remainder) < smallest
            allowed += [allowed[0] + undecided, allowed[0] - undecided]
        env.flush_subnormals = True
        got = function(*inputs, **params)
        least = max(smallest, np.finfo(float).smallest_normal)  # float_power gives float64
        with np.errstate(all="ignore"):
            close = [np.isclose(got, a, rtol=4 * info.eps, atol=4 * least, equal_nan=True) for a in allowed]
        if (misses := np.flatnonzero(~np.any(close, axis=0))).size:
            wrong[name] = [misses.size] + [str(x[misses[0]]) for x in (*inputs, got, allowed[0])]
    assert not wrong


def test_copies_and_float16_keep_their_subnormals(env, isa):
    env.flush_subnormals = True
    tiny = np.arange(1, 1001, dtype=np.uint32).view(np.float32).reshape(25, 40)
    out = np.empty((40, 25), np.float32)
    nd.copyto(out, tiny.T)
    assert out.tobytes() == tiny.T.tobytes()
    halves = np.arange(0x7C01, dtype=np.uint16).view(np.float16)
    assert nd.astype(halves, np.float32).tobytes() == halves.astype(np.float32).tobytes()
    assert nd.astype(halves.astype(np.float64), np.float16).tobytes() == halves.tobytes()


def test_a_blas_helper_does_not_flush(env):
    env.blas, env.flush_subnormals = "gonum", True
    assert (nd.matmul(np.full((8, 8), 2.0**-1030), np.full((8, 8), 2.0**1000)) == 2.0**-27).all()


def test_the_variable_sets_it_and_a_forked_child_keeps_it(run_python):
    code = """
        import os, ndops as nd
        print(nd.env.flush_subnormals, nd.multiply([5e-324], 2.0**100), flush=True)
        del os.environ["NDOPS_FLUSH_SUBNORMALS"]
        if os.fork() == 0:
            print(nd.env.flush_subnormals, nd.multiply([5e-324], 2.0**100), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(code, NDOPS_FLUSH_SUBNORMALS=" On").stdout == "True [0.]\n" * 2
