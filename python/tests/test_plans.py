"""A repeated call follows a cached plan. It must give what NumPy gives, whatever has changed since the first."""

import gc
import sys
import weakref

import numpy as np
import pytest

import ndops as nd
from ndops._dispatch import plans
from ndops._operands import arrays

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
BORDERS = [
    sign * (2**bits + step) for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, 0) for sign in (1, -1)
]


def same(got, expected):
    assert type(got) is type(expected)
    np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_a_plan_for_one_int_does_not_serve_one_that_overflows(dtype):
    x = np.arange(1, 4, dtype=dtype)
    for n in BORDERS * 2:
        same(nd.less(x, n), x < n)
        if np.iinfo(dtype).min <= n <= np.iinfo(dtype).max:
            same(nd.subtract(n, x), n - x)
        else:
            with pytest.raises(OverflowError):
                nd.subtract(n, x)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.complex64, np.int16, bool])
def test_numbers_change_from_call_to_call(dtype):
    x = np.arange(3).astype(dtype)
    floats = [0.1, -2.5, 1e300, 1e-300, float("nan"), 3, 4, True, False, 2j, 3j]
    scalars = [t(n) for t in (np.float16, np.float32, np.float64, np.complex128, np.uint8, np.bool) for n in (0, 3)]
    with np.errstate(all="ignore"):
        for n in (floats + scalars) * 2:
            same(nd.add(x, n), x + n)
            same(nd.where(x, n, x), np.where(x, n, x))


def test_changing_numbers_make_no_new_plans():
    x, generator = np.ones(3, np.float32), nd.random.Generator(0)
    fused = nd.fuse(lambda x, a: nd.leaky_relu(x * a, a))

    def step(a):
        return nd.multiply(x, a), nd.add(x, np.float32(a)), generator.normal(a, a, 3), fused(-x, a)

    plans._plans.clear()
    step(0.5)
    count = len(plans._plans)
    for a in np.linspace(1, 2, 17).tolist():
        same(step(a)[-1], -x * a * a)
    assert len(plans._plans) == count


def test_a_plan_made_with_one_array_twice_serves_two():
    x, y = np.arange(7.0), np.ones(7)
    same(nd.subtract(x, x), x - x)
    same(nd.subtract(x, y), x - y)
    assert nd.subtract(y, y, out=y) is y
    same(nd.subtract(x, y, out=np.empty(7)), x)


def test_settings_that_can_change_are_read_again():
    x, axis, size = np.arange(9.0).reshape(3, 3), np.array(0), [2]
    axes, generator = [0], nd.random.Generator(0)
    for dim in 0, 1, 0:
        axis[...], axes[0], size[0] = dim, dim, dim + 2
        same(nd.sum(x, axis), x.sum(dim))
        same(nd.sum(x, axes), x.sum(dim))
        same(nd.sum(x, (axis,)), x.sum(dim))
        assert generator.random(size).shape == (dim + 2,)
    nd.sum(x, 1)
    with pytest.raises(TypeError):
        nd.sum(x, True)


def test_numpy_integers_as_settings_and_a_subclass_as_out_get_plans(tmp_path):
    x, out = np.arange(6.0).reshape(2, 3), np.memmap(tmp_path / "out", np.float64, "w+", shape=(3,))
    both = nd.fuse(lambda x: (x + 1, x.sum(0)))
    plans._plans.clear()
    for _ in range(2):
        assert nd.sum(x, [np.int64(0)], out=out) is out
        same(np.asarray(out), x.sum(0))
        shifted, total = both(2 * x, out=(None, out))
        assert total is out and len(plans._plans) == len(both._recent) == 1
        same(shifted, 2 * x + 1)
        same(np.asarray(out), 2 * x.sum(0))


def test_an_out_that_has_become_read_only_is_refused():
    x, out = np.ones(5), np.empty(5)
    nd.exp(x, out=out)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        nd.exp(x, out=out)


def test_repeated_calls_keep_the_layout_and_the_kind_of_their_results():
    x, generator = np.ones((3, 4, 5)).transpose(1, 2, 0), nd.random.Generator(0)
    for _ in range(3):
        z = nd.exp(x)
        assert z.strides == np.exp(x).strides and z.flags.owndata and z.flags.writeable
        assert nd.exp(x[0].T.copy().T).flags.f_contiguous
        same(nd.sum(x), x.sum())
        assert type(generator.random()) is np.float64 and type(generator.random(())) is np.ndarray


CALLS = {
    "elementwise": (lambda x, out: nd.add(x, 1, out=out), lambda x: x + 1),
    "reduce": (lambda x, out: nd.sum(x, 0, out=out), lambda x: x.sum(0)),
    "along": (lambda x, out: nd.cumsum(x, 0, out=out), lambda x: x.cumsum(0)),
    "flattened": (lambda x, out: nd.cumsum(x, out=out), np.cumsum),
    "matmul": (lambda x, out: nd.matmul(x, x, out=out), lambda x: x @ x),
    "fused": (nd.fuse(lambda x: x * x + 1), lambda x: x * x + 1),
}


@pytest.mark.parametrize("name", CALLS)
def test_out_may_be_a_tuple_of_one(name):
    (call, reference), x = CALLS[name], np.arange(9.0).reshape(3, 3)
    for _ in range(2):
        out = np.zeros_like(reference(x))
        assert call(x, out=(out,)) is out
        same(out, reference(x))
        same(call(x, out=(None,)), reference(x))
        with pytest.raises((TypeError, ValueError), match="out"):
            call(x, out=(out, out))


@pytest.mark.parametrize("name", CALLS)
def test_calls_hold_no_reference_to_their_arrays(name):
    (call, reference), x = CALLS[name], np.arange(9.0).reshape(3, 3)
    out = np.zeros_like(reference(x))
    call(x, out=out), call(x, out=None)
    before = [sys.getrefcount(held) for held in (x, out, x.dtype)]
    for _ in range(20):
        call(x, out=out)
        result = weakref.ref(call(x, out=None))
        assert result() is None
    assert [sys.getrefcount(held) for held in (x, out, x.dtype)] == before


def test_a_refusal_under_a_plan_is_raised():
    x = np.ones(3, np.int64)
    nd.power(x, 1)
    nd.power(x, x)
    with pytest.raises(ValueError, match="negative"):
        nd.power(x, -x)


def test_a_plan_does_not_keep_a_captured_array_alive():
    def make():
        weights = np.ones(4)
        nd.fuse(lambda x: x * weights)(np.ones(4))
        return weakref.ref(weights)

    weights = make()
    gc.collect()
    assert weights() is None


def test_only_a_running_total_casts_into_any_kind():
    x = np.array([0.75, 0.75, 0.75])
    same(nd.cumsum(x, out=np.empty(3, np.int64)), np.array([0, 1, 2]))
    with pytest.raises(TypeError, match="same_kind"):
        nd.softmax(x, out=np.empty(3, np.int64))


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(arrays, "CACHE_LIMIT", 8)
    for n in range(1000, 1030):
        same(nd.negative(np.ones(n, np.int8)), np.full(n, -1, np.int8))
        assert len(plans._plans) <= 8


def test_a_call_too_long_for_a_key_still_runs():
    arrays = [np.full((1,) * 29 + (2,), i) for i in range(24)]
    total = nd.fuse(lambda *arrays: sum(arrays))
    for _ in range(2):
        same(total(*arrays), sum(arrays))
