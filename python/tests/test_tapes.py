"""From its third time on, a small call is repeated from C, by a tape of its kernels. That changes nothing."""

import platform
import struct
import sys
import threading

import numpy as np
import pytest

import ndops as nd
from ndops._dispatch import plans

RNG = np.random.default_rng(23)
LENGTH_AT = 8 * (1 + 4 + 4 + 1 + 19 + 2 + 3)  # of kernel_tape.length, in capi/tape.h


def same(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)


def taped(call):
    """Leave the call with a tape if it can have one, and say whether it has."""
    plans._plans.clear()
    call(), call()
    tapes = [entry[1] for entry in plans._plans.values() if type(entry[1]) is bytes]
    return any(struct.unpack_from("q", tape, LENGTH_AT)[0] for tape in tapes)


def unowned(a):
    """A copy in memory that NumPy has not allocated, for which no tape is played."""
    return np.frombuffer(bytearray(a.tobytes()), a.dtype).reshape(a.shape)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has tapes")
def test_which_calls_have_tapes(isa):
    x, long = np.ones(64, np.float32), np.ones(30_000, np.float32)
    for call in nd.exp, nd.sum, nd.var, nd.argmax, lambda x: nd.add(x[1:], 2), lambda x: nd.power(x, 2.0):
        assert taped(lambda: call(x)) == (isa != "portable")  # noqa: B023
    assert taped(lambda: nd.add(long, long)) == (isa != "portable")
    with nd.threads(2):
        assert not taped(lambda: nd.add(long, long))
    assert not taped(lambda: nd.add(x, unowned(x)))
    assert not taped(lambda: nd.negative(np.lib.stride_tricks.as_strided(x)[1:]))
    assert not taped(lambda: nd.negative(x, out=unowned(x)))
    assert taped(lambda: nd.negative(x[::-2])) == (isa != "portable")
    assert not taped(lambda: nd.negative(long[::10]))


@pytest.mark.parametrize("dtype", ["i1", "u2", "f2", "f4", "i8", "f8", "c8", "c16"])
@pytest.mark.parametrize("n", [1, 67, 3001, 20_011])
def test_maps_on_new_values_at_any_alignment(isa, dtype, n):
    for start in range(6):
        x, y, out = (RNG.integers(0, 9, n + 9).astype(dtype)[start * i % 7 :][:n] for i in (1, 2, 3))
        same(nd.subtract(x, y), x - y)
        same(nd.multiply(x, start), x * start)
        same(nd.add(y[:1], x), y[:1] + x)
        same(nd.where(x == y, x, out), np.where(x == y, x, out))
        expected = out.base.copy()
        expected[start * 3 % 7 :][:n] = x + y
        nd.add(x, y, out=out)
        same(out.base, expected)
        same(nd.add(x, y == 0), x + (y == 0))


@pytest.mark.parametrize("dtype", ["i1", "u2", "f4", "f8", "c16"])
def test_broadcasts_and_steps(dtype):
    for _ in range(4):
        m = RNG.integers(0, 99, (14, 14)).astype(dtype)
        for x in m[:7, :5], m[::2, ::-3], m[:5, :7].T, m[:5, :7].copy().T, m[6::-1, 9:]:
            for y in m[3, :5], m[::-2, 2:3], m[:5, 4], m[7:, :5].copy():
                same(nd.subtract(x, y), x - y)
        expected = m - m[3]
        same(nd.subtract(m, m[3], out=m), expected)


@pytest.mark.parametrize("name", sorted(set(nd._ops.generated.__all__)))
def test_every_op_gives_the_bits_of_the_executor(name):
    op = getattr(nd, name)
    required = op.__code__.co_varnames[: op.__code__.co_argcount - len(op.__defaults__ or ())]
    for dtype in "f4", "f8", "i2":
        for scale in 1, 5, 9, 1e30 if dtype != "i2" else 90:
            arrays = {n: (RNG.uniform(0, 1, 131) * scale).astype(dtype) for n in required if n in ("x", "y")}
            numbers = {n: 2 for n in required if n not in arrays}
            try:
                expected = op(**{n: unowned(a) for n, a in arrays.items()}, **numbers)
            except TypeError:
                break
            assert op(**arrays, **numbers).tobytes() == expected.tobytes()


def test_overlap_that_the_tape_has_not_seen():
    for to in 100, 100, 100, 0, 1, 63, 64, 0:
        ours = np.arange(200.0)
        expected = ours.copy()
        for xp, a in (nd, ours), (np, expected):
            xp.subtract(a[:64], a[130:194], out=a[to : to + 64])
            xp.add(a[130:194], a[5:6], out=a[to : to + 64])
        same(ours, expected)


@pytest.mark.parametrize("n", [50, 1001])
def test_hard_arguments_in_place(isa, n):
    for huge in 1, 1, 1, 1e300, 1e22:
        x = RNG.uniform(1, 2, n)
        x[[0, 9, n - 1]] *= huge
        expected = np.sin(x)
        np.testing.assert_allclose(nd.sin(x, out=x), expected, rtol=1e-14)


def test_values_that_choose_the_kernels(isa):
    x = np.array([4.0, 16.0, 0.25])
    for exponent in 2.0, 2.0, 2.0, 0.5, 3.0, 2.0, -1.0, 4.0:
        same(nd.power(x, exponent), x**exponent)
    for exponents in [1, 2], [2, 3], [0, 1]:
        same(nd.power(np.array([2, 3]), np.array(exponents)), np.array([2, 3]) ** exponents)
    with pytest.raises(ValueError, match="negative"):
        nd.power(np.array([2, 3]), np.array([1, -1]))
    for scale in 1, 1, 1, 2.0**600, 2.0**-600, 1:  # the squares of these need a second try
        assert nd.std(np.array([-3.0, 3.0]) * scale) == 3 * scale


def test_settings_reach_a_call_that_has_a_tape(env, capfd):
    tiny = np.full(8, 1e-40, np.float32)
    taped(lambda: nd.add(tiny, tiny))
    env.flush_subnormals = True
    assert not any(nd.add(tiny, tiny).any() for _ in range(3))
    env.flush_subnormals = False
    assert all(nd.add(tiny, tiny).all() for _ in range(3))
    env.verbose = True
    for _ in range(3):
        nd.add(tiny, tiny)
    assert capfd.readouterr().err.count("ndops: add") == 3


def test_threads_share_the_scratch_space_and_the_recorder():
    def work(k):
        x = np.full(40_000, k, np.int8)
        for i in range(300):
            if i % 50 == 0:
                plans._plans.clear()
            if (nd.add(x, k) != 2 * k).any() or nd.sum(x[:99]) != 99 * k:
                wrong.append(k)

    wrong, interval = [], sys.getswitchinterval()
    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert not wrong
