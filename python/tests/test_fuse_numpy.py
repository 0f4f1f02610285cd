"""Views, assignments, loops and library calls under `nd.fuse`. test_fuse_random_programs.py mixes them at random."""

import inspect
import os
import signal
import threading
import time
import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import scipy.ndimage
import scipy.special
import scipy.stats

import ndops as nd
from ndops._fuse.lowering import plan

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def check(function):
    fused = nd.fuse(function)
    for seed in range(2):
        ours, theirs = (np.random.default_rng(seed).uniform(0.5, 2, (2, 5, 5)) for _ in range(2))
        found, expected = fused(*ours), function(*theirs)
        assert type(found) is type(expected)
        for one, other in zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]:
            np.testing.assert_allclose(one, other, 1e-11, 1e-14, strict=True)
        np.testing.assert_allclose(ours, theirs, 1e-13)
    assert len(fused._recent) == 1
    return fused.explain(*ours)


NATIVE = [
    lambda a, b: (np.zeros(3, int), np.ones((2, 3), order="F") + a[0, 0], np.full((2, 5), a[0]), np.empty(0)),
    lambda a, b: (np.full_like(a, b[0, 0], "f4"), np.zeros_like(a, shape=3), np.ones_like(a > 0)),
    lambda a, b: np.arange(5) * np.linspace(0, 1, 5)[:, None] * a + np.eye(5) * np.mgrid[:5, :5][0],
    lambda a, b: np.vstack([np.hstack([a, b]), np.append(a[0], b[0])]) + np.column_stack([a[0], b, a[:, :4]])[:1],
    lambda a, b: np.roll(a + b, (1, -2), (0, 1)) + np.multiply.outer(a[0], b[1]) + np.add.accumulate(a),
    lambda a, b: (a @ b @ a[0], a[0] @ b[0], (a * b) @ b[:, :1], a.dot(2), np.stack([a, b]) @ a, (a > 1) @ (b > 1)),
    lambda a, b: np.array([[a[0, 0], 1], [2, b.sum()]]) + np.fromfunction(lambda i, j: i - j * a[0, 0], (2, 2)),
    lambda a, b: sum(row * k for k, row in zip(np.arange(5), a, strict=True)) + a[np.int64(1)] + a.flat[3],
    lambda a, b: np.moveaxis((a + b)[None], 0, 2).squeeze().mT + np.rot90(a) + np.split(b, 5)[2] + a.flatten()[:5],
    lambda a, b: np.lib.stride_tricks.sliding_window_view(a * 2, (2, 3)).mean((2, 3)),
    lambda a, b: ((z := a + 1j * b).real * z.imag, abs(z * z), np.linalg.norm(a, "fro")),
    lambda a, b: scipy.stats.norm.cdf(a) + scipy.special.ndtr(-b) + np.radians(a) + np.hypot(a, b),
]
AS_STEPS = [
    lambda a, b: (np.linalg.solve(a + 9 * np.eye(5), b) * 2, *np.linalg.slogdet(a @ b + 9 * np.eye(5))),
    lambda a, b: np.fft.ifft2(np.fft.fft2(a) * b).real + np.einsum("ij,kj->ik", a, b) + np.trace(a),
    lambda a, b: a[[0, 2], 1:] + a[np.argsort(b[0])[:2], :4] + a.ravel()[b.argmax()] + a[np.eye(5, dtype=bool)][1:],
    lambda a, b: (np.median(a + b, axis=0), np.quantile(a, [0.1, 0.7], 1), np.sort(-a, 0), np.cumprod(b, 1)),
    lambda a, b: (np.average(a * 2, 0, b[0] + 1), np.take(a, [4, 1], 1), np.cov(a), np.tril(a), np.round(a, 2)),
    lambda a, b: scipy.ndimage.gaussian_filter(a * b, 1) + scipy.special.j0(a) + scipy.stats.t.sf(a, 3),
    lambda a, b: (*nd.minmax(a + 1, 0), nd.cdist(a, b * 2), *nd.top_k(-a, 2), nd.gram(a)),
]


@pytest.mark.parametrize("function", NATIVE)
def test_these_need_no_call_but_products(function):
    assert all("matmul" in line for line in check(function).splitlines() if line.startswith("call:"))


@pytest.mark.parametrize("function", AS_STEPS)
def test_any_function_of_arrays_can_be_a_step(function):
    assert "call:" in check(function)


def test_a_numpy_function_that_ndops_has_runs_in_ndops():
    def function(a, b):
        return np.take(a + 1, [0, 1], axis=1), np.average(a, 0, b), np.cov(b)

    assert check(function).count("-> nd.") == 3


def test_every_ndops_function_of_one_array_can_stand_inside():
    x, tried = np.random.default_rng(0).uniform(0.1, 0.9, (4, 6)), 0
    for name in nd.__all__:
        function = getattr(nd, name)
        if not inspect.isfunction(function) or name in ("shape_info", "empty"):
            continue
        for extra in (), (2,), (0.5,):
            try:
                expected = function(x * 1, *extra)
            except (TypeError, ValueError, IndexError):
                continue
            if isinstance(expected, np.ndarray | np.generic):
                found = nd.fuse(lambda x, function=function, extra=extra: function(x * 1, *extra))(x)
                np.testing.assert_allclose(found, expected, 1e-14, err_msg=name, strict=True)
                tried += 1
            break
    assert tried > 200


def through_views(a, b):
    c = a + b
    row, scalar, copy = c[1], c[1, 1], c.T.reshape(-1)
    c *= 2
    copy[0] = row[::-1][0] = 9
    np.asarray(c)[2] += scalar
    np.flip(c)[0, :2] = a[0, :2]
    return c, row, scalar, copy


def reads_before_it_writes(a, b):
    before = a * 2
    a[1:] += a[:-1]
    a[:] = a.T
    b[0], b[1] = b[1], b[0]  # as in NumPy, this swaps nothing
    a[0, 0], a[1, 1] = a[1, 1], a[0, 0]
    return before


def changes_by_functions(a, b):
    np.fill_diagonal(a, b[0])
    np.add.at(b, ([0, 0, 1], 2), a[0, :3])
    np.divide(a, b, out=a, where=b > 1)
    np.copyto(b[1:], a[0], where=a[1:] > 1)
    np.matmul(a, b, out=a)
    np.sum(b, axis=0, out=a[2])
    b[3].sort(), b[4].fill(3), nd.copyto(a[0], b[1]), nd.exp(b[2], out=b[2])
    a[b[:, 0] > 1] = b[0]
    before = b.flat[1:4]
    b.flat[::6] += 1
    b.T.flat[:7] = before
    a.real = a * 2
    b[abs(b) > 1] = b[abs(b) > 1] ** -1.5 + a[abs(b) > 1]
    grid = np.mgrid[:5, :5][1] * 1.0
    grid[0] = np.r_[b[0, 1:], 1]
    a += grid
    return a


def counts_in_place(a, b):
    table = np.ndarray((3, 2), int)
    assert type(table) is np.ndarray and isinstance(a, np.ndarray | list) and not isinstance(a[0, 0], np.ndarray)
    for i in range(3):
        table[i] = i, i + 1
    table[table[1, 0]] = a[0, :2] * 10
    return table


@pytest.mark.parametrize("function", [through_views, reads_before_it_writes, changes_by_functions, counts_in_place])
def test_assignments(function):
    check(function)


def test_results_may_be_nested_and_an_argument_that_was_written_is_itself():
    def function(x):
        x += 1
        return {"x": x, "more": [x[1:] * 2, (None, "name")]}

    x = np.arange(3.0)
    result = nd.fuse(function)(x)
    assert result["x"] is x and result["more"][0].tolist() == [4, 6] and result["more"][1] == (None, "name")


def test_a_parameter_named_out_is_the_functions_own():
    def function(x, out):
        out[1:] = x[1:]

    out = np.zeros(3)
    assert nd.fuse(function)(np.ones(3), out=out) is None and out.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("x[5] = 1", IndexError),
        ("x[0, 0] = 1", IndexError),
        ("x[:2] = x", ValueError),
        ("x += 0.5", TypeError),
        ("x[0] = 2**40", OverflowError),
        ("np.broadcast_to(x, (2, 3))[0] = 1", ValueError),
        ("x.sum()[...] = 1", TypeError),
        ("x.reshape(2, -1)", ValueError),
        ("np.concatenate([x, x[None]])", ValueError),
        ("x[:2] @ x", ValueError),
    ],
)
def test_what_numpy_refuses_is_refused_with_nothing_written(statement, error):
    scope = {"np": np, "__name__": __name__}
    exec(f"def f(x):\n    x[1] = 7\n    {statement}", scope)
    with pytest.raises(error):
        scope["f"](np.zeros(3, np.int32))
    x = np.zeros(3, np.int32)
    with pytest.raises(error, match="<string>:3"):
        nd.fuse(scope["f"])(x)
    assert not x.any()


def test_a_selection_can_be_assigned_only_under_the_mask_that_made_it():
    def function(x, y):
        chosen = x[x > 1]
        y[0] = 5
        x[x > 1] = chosen

    x = np.arange(4.0)
    nd.fuse(function)(x, np.zeros(4))
    for y in x, x[:2]:
        with pytest.raises(TypeError, match="under the same mask"):
            nd.fuse(function)(x, y)


def test_an_argument_that_cannot_be_written():
    def clear(x):
        x[0] = 0

    fused, frozen = nd.fuse(clear), np.ones(3)
    fused(np.ones(3))
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        fused(frozen)
    with pytest.raises(TypeError, match="native byte order"):
        fused(np.ones(3, ">f8"))
    assert frozen.all()


def smooth(u, steps):
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])


def test_a_thousand_steps_share_their_programs_and_buffers(monkeypatch):
    packed, pack = [], plan.Program.packed
    monkeypatch.setattr(plan.Program, "packed", lambda self: packed.append(1) or pack(self))
    monkeypatch.setattr(plan, "_COUNTED_BYTES", 2**40)  # so that tracemalloc sees the arena
    fused, u = nd.fuse(smooth), np.random.default_rng(0).random((140, 140))
    expected = u.copy()
    fused(u, 1000), smooth(expected, 1000)
    assert len(packed) <= 4
    tracemalloc.start()
    fused(u, 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    smooth(expected, 1000)
    assert peak < 3 * u.nbytes and np.array_equal(u, expected)


def test_ctrl_c_ends_a_long_run_of_short_steps():
    def function(x, done):
        for _ in range(1000):
            done[1:] = done[:-1] + (np.tan(x * done[0]).max() > -np.inf)
            done[0] = done[1]

    def press():
        while not done[0]:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    done, presser = np.zeros(3), threading.Thread(target=press, daemon=True)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        presser.start()
        nd.fuse(function)(np.broadcast_to(np.arange(1000.0), (1000, 1000)), done)
    signal.signal(signal.SIGINT, handler)
    assert 0 < done[0] < 1000


def test_a_repeated_call_follows_values_overlaps_and_settings(env):
    fused = nd.fuse(lambda x, y, p: np.sin(x) ** p * y)
    for x, p in [(0.5, 2.0)] * 4 + [(0.5, 3.0)] * 4 + [(1e22, 3.0), (0.25, 0.5)]:
        x, p = np.full(40, x), np.array(p)
        np.testing.assert_array_equal(fused(x, x + 1, p), nd.power(nd.sin(x), p) * (x + 1))
    halve, memory = nd.fuse(lambda x: x * 0.5 + x * 0), np.zeros(200)
    for start in [100] * 4 + [1] * 4 + [2, 0, 100]:
        memory[:] = np.arange(200)
        assert halve(memory[:50], out=memory[start:][:50]).tolist() == [i / 2 for i in range(50)]
    for env.flush_subnormals in [False] * 4 + [True] * 4 + [False]:
        assert halve(np.full(50, 1e-310)).any() != env.flush_subnormals


@pytest.mark.parametrize("dtype", ["i8", "f8", "c16"])
def test_the_product_of_two_vectors_is_a_scalar_that_nothing_changes(dtype):
    def function(x):
        product = later = x @ x
        later += 1
        product[None][...] = 0
        return product, later

    assert nd.fuse(function)(np.arange(3, dtype=dtype)) == (5, 6)


def test_many_threads_share_a_function():
    fused, wrong = nd.fuse(lambda x, k: np.sort((x * k)[::-1] @ np.eye(len(x)))[1:] + 1), []

    def work(n):
        for k in range(1, 20):
            if not np.array_equal(fused(np.arange(2.0 + n % 3), k + 0.5), np.arange(1, 2 + n % 3) * (k + 0.5) + 1):
                wrong.append((n, k))

    threads = [threading.Thread(target=work, args=(n,)) for n in range(8)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert not wrong


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_plan_survives_a_fork():
    fused, x = nd.fuse(lambda x: (x @ x + 1).sum()), np.ones((3, 3))
    assert fused(x) == 36
    if (child := os.fork()) == 0:
        try:
            os._exit(int(fused(x)))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 36


def test_leave_to_overwrite_is_not_taken():
    check(lambda x, y: scipy.linalg.solve(x @ x.T + np.eye(5), y[0].copy(), overwrite_a=True, overwrite_b=True))
    check(lambda x, y: scipy.linalg.lu_factor((x + 5 * np.eye(5)).T, True)[0])
    check(lambda x, y: np.median(x + y, overwrite_input=True))


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "f2", "f4"])
def test_scipys_ufuncs_give_scipys_dtypes(dtype):
    x = np.arange(3).astype(dtype)
    for function in scipy.special.expit, scipy.special.erf:
        np.testing.assert_allclose(nd.fuse(lambda x, f=function: f(x))(x), function(x), 3e-7, strict=True)


def test_a_handler_does_not_hide_a_refusal():
    @nd.fuse
    def scaled(x, y):
        try:
            return x * float(y.squeeze())
        except TypeError:
            return x

    assert scaled(np.ones(1), np.ones(2)) == 1  # as in NumPy
    with pytest.raises(TypeError, match="as a Python number"):
        scaled(np.ones(1), np.ones(1))


def test_a_handler_that_ran_once_is_not_part_of_the_plan():
    @nd.fuse
    def inverse(x, scale):
        try:
            return np.linalg.inv(x) * (1 / scale)
        except (np.linalg.LinAlgError, ZeroDivisionError):
            return x * 0

    calls = (0.0, 1.0), (2.0, 1.0), (2.0, 0.0), (2.0, 2.0)
    assert [inverse(np.full((1, 1), x), scale).item() for x, scale in calls] == [0, 0.5, 0, 0.25]


def test_a_negative_exponent_outside_the_mask_is_no_error():
    @nd.fuse
    def powers(x):
        y = np.power(3, x, out=np.zeros_like(x), where=x >= 0)
        x[x > 0] = 2 ** x[x > 0]
        return x + y

    assert powers(np.array([-1, 0, 2])).tolist() == [-1, 1, 13]


def test_the_bytes_of_a_swapped_array_are_not_passed_off_as_native():
    x = np.arange(3, dtype=">i4")
    for function in (
        lambda x: x[1:].view("u1"),
        lambda x: x.copy().view("u1"),
        lambda x: (x + 1).astype(">i4").view("u1"),
    ):
        with pytest.raises(TypeError, match="native byte order"):
            nd.fuse(function)(x)
    for function in lambda x: x.astype("i4").view("u1"), lambda x: np.asarray(x + 1, ">i4"):
        np.testing.assert_array_equal(nd.fuse(function)(x), function(x), strict=True)


def test_a_list_of_arrays_shows_what_was_assigned_to_them():
    @nd.fuse
    def advance(fields):
        before = np.sum(fields, axis=0)
        fields[0] += 1
        return np.sum(fields, axis=0) - before

    for _ in range(2):
        assert advance([np.zeros(2), np.ones(2)]).tolist() == [1, 1]


def test_a_shape_or_view_that_depends_on_values_is_never_that_of_the_trial():
    x = np.arange(4).reshape(2, 2)
    for function in lambda x: x * len(np.bincount(x[0] + 1)), lambda x: np.rot90(k=x.sum(), m=x):
        with pytest.raises(TypeError, match="values"):
            nd.fuse(function)(x)
    check(lambda x, y: np.take(x, np.argmax(y[0]), axis=0))
