"""The BLAS helpers and the call counters."""

import ctypes
import os
import pickle
import re
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import ndops as nd

FILES = {"openblas": ["libopenblas.so.0"], "mkl": [f"libmkl_rt.so{suffix}" for suffix in (".3", ".2", ".1", "")]}


def installed(name):
    for file in FILES[name]:
        try:
            return ctypes.CDLL(file)
        except OSError:
            continue
    return None


@pytest.fixture(params=["gonum", "openblas", "mkl"])
def helper(request, env):
    if request.param in FILES and not installed(request.param):
        pytest.skip(f"{FILES[request.param][0]} is not installed")
    env.blas = request.param
    return request.param


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_helpers_multiply_any_layout(helper, dtype):
    rng = np.random.default_rng(0)
    layouts = [np.ascontiguousarray, np.asfortranarray, lambda x: np.repeat(x, 2, -1)[..., ::2]]
    layouts.append(lambda x: np.concatenate([x, x], -1)[..., : x.shape[-1]])
    for *batch, m, k, n in [(1, 1, 1), (1, 9, 5), (7, 9, 1), (7, 1, 5), (30, 40, 50), (3, 4, 5, 6), (4, 0, 2)] * 12:
        a, b, old = (rng.integers(-4, 5, (*batch, *shape)) for shape in [(m, k), (k, n), (m, n)])
        x, y, c = (layouts[rng.integers(4)](v.astype(dtype)) for v in (a, b, old))
        assert np.array_equal(nd.gemm(x, y, c, 2, -3), 2 * a @ b - 3 * old)
        c[...] = np.nan
        assert np.array_equal(nd.gemm(x, y, c), a @ b)


def test_the_helper_does_the_work_and_is_described(helper, env, capfd):
    found = nd.get_environment()
    assert found.blas_vendor == helper
    assert (found.blas_major, found.blas_minor) > (0, 0)
    assert found.blas_threads >= 1
    assert nd.stats.display().startswith(f"Native {helper} calls")
    a = np.ones((20, 20))
    env.verbose = True
    nd.matmul(a, a)
    assert f"kernel={helper}" in capfd.readouterr().err

    env.helpers_allowed = False
    nd.matmul(a, a)
    assert "kernel=tiles" in capfd.readouterr().err
    assert nd.get_environment().blas_vendor == "native"
    with pytest.raises(RuntimeError, match="helpers_allowed is off"):
        env.blas = helper
    env.helpers_allowed = True


def test_auto_takes_the_best_library(env):
    env.blas = "auto"
    assert nd.get_environment().blas_vendor == next((name for name in ("mkl", "openblas") if installed(name)), "native")


def test_an_absent_library_is_an_error(env, run_python):
    absent = [name for name in FILES if not installed(name)]
    if not absent:
        pytest.skip("both libraries are installed")
    with pytest.raises(RuntimeError, match=f'"{absent[0]}" is not installed'):
        env.blas = absent[0]
    assert env.blas == "native"
    done = run_python("import ndops as nd; nd.matmul([1.0], [1.0])", status=1, NDOPS_BLAS=absent[0])
    assert "is not installed" in done.stderr


def test_a_helper_from_the_environment_survives_fork(helper, run_python):
    code = f"""
        import os, numpy as np, ndops as nd
        a = np.ones((300, 300))
        def works():
            return (nd.matmul(a, a) == 300).all() and nd.get_environment().blas_vendor == "{helper}"
        assert works()
        if not (pid := os.fork()):
            alone = nd.get_environment().blas_threads == 1
            os._exit(0 if works() and (alone or "{helper}" != "mkl") else 1)
        assert os.waitpid(pid, 0)[1] == 0
    """
    run_python(code, NDOPS_BLAS=f" {helper.upper()} ")


@pytest.mark.parametrize("parent", ["import ndops as nd; nd.matmul(a, a)", "multiply_without_ndops()"])
def test_an_openmp_openblas_survives_fork(run_python, parent):
    """OPENMP_OPENBLAS names a folder with such a build, such as that of Debian's libopenblas0-openmp."""
    folder = os.environ.get("OPENMP_OPENBLAS", "")
    if not Path(folder, "libopenblas.so.0").exists():
        pytest.skip("OPENMP_OPENBLAS names no library")
    code = f"""
        import ctypes, os, signal, numpy as np
        a, library = np.ones((300, 300)), ctypes.CDLL("{folder}/libopenblas.so.0")
        assert library.openblas_get_parallel() == 2
        def multiply_without_ndops():
            c, one = np.empty_like(a), ctypes.c_double(1)
            library.cblas_dgemm(101, 111, 111, 300, 300, 300, one, a.ctypes, 300, a.ctypes, 300, one, c.ctypes, 300)
        {parent}
        if not os.fork():
            signal.alarm(30)
            import ndops as nd
            print((nd.matmul(a, a) == 300).all(), nd.get_environment().blas_threads, flush=True)
            os._exit(0)
        os.wait()
        import ndops as nd
        print((nd.matmul(a, a) == 300).all(), nd.get_environment().blas_threads)
    """
    assert run_python(code, NDOPS_BLAS="openblas", OMP_NUM_THREADS="2").stdout == "True 1\nTrue 2\n"


def test_counters():
    a = np.ones((200, 200))
    nd.stats.reset()
    assert not any(nd.stats.snapshot())
    start = time.perf_counter()
    nd.matmul(a, a), nd.gemm(a, a, a.copy()), nd.gram(a)
    with pytest.raises(ValueError, match="columns meet"):
        nd.matmul(a, a[1:])
    counters = nd.stats.snapshot()
    assert (counters.matmul_calls, counters.conv2d_calls, counters.failures) == (3, 0, 0)
    assert 0 < counters.matmul_seconds < time.perf_counter() - start
    assert pickle.loads(pickle.dumps(counters)) == counters
    assert re.fullmatch(
        r"Native native calls \(dense mult/conv/bwdF/bwdD\):\t3/0/0/0\.\n"
        r"Native native calls \(sparse conv/bwdF/bwdD\):\t0/0/0\.\n"
        r"Native native times \(dense mult/conv/bwdF/bwdD\):\t\d+\.\d{3}/0\.000/0\.000/0\.000\.",
        nd.stats.display(),
    )


def test_counters_lose_nothing_under_threads():
    a = np.ones((4, 4))
    nd.stats.reset()
    threads = [threading.Thread(target=lambda: [nd.matmul(a, a) for _ in range(500)]) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert nd.stats.snapshot().matmul_calls == 4000


def test_running_out_of_memory_is_a_failure(env):
    a, out = np.ones((300, 300)), np.full((300, 300), 7.0)
    nd.stats.reset()
    env.max_primary_memory = 4096
    with pytest.raises(MemoryError):
        nd.matmul(a, a, out)
    assert (out == 7).all()
    assert (nd.stats.snapshot().failures, nd.stats.snapshot().matmul_calls) == (1, 0)
    nd.stats.reset()
    assert nd.stats.snapshot().failures == 0
