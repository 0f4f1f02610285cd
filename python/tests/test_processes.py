"""Functions and results cross into worker processes, however those are started."""

import inspect
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import ndops as nd

PRELUDE = """
import functools, multiprocessing, warnings
import numpy as np
import ndops as nd

warnings.simplefilter("ignore", DeprecationWarning)  # newer Pythons warn about any fork with threads
N = 1 << 18
parts = [np.arange(i * N, (i + 1) * N, dtype=np.float64) for i in range(4)]

def threaded_sum(x):
    with nd.threads(3):
        return nd.sum(x)

def check(map_):
    totals = [N * (2 * i * N + N - 1) // 2 for i in range(4)]
    assert threaded_sum(parts[0]) == totals[0]  # the parent's workers are awake when the children start
    assert map_(nd.sum, parts) == map_(threaded_sum, parts) == totals
    whole = functools.reduce(nd.Summary.merge, map_(nd.summary, parts))
    assert (whole.count, whole.mean, whole.max) == (4 * N, (4 * N - 1) / 2, 4 * N - 1)
    try:
        map_(functools.partial(nd.sum, axis=1), parts)
    except np.exceptions.AxisError:
        print("done")

if __name__ == "__main__":
"""


@pytest.fixture
def run_script(tmp_path):
    """Spawned workers import the main module, so it has to be a file."""

    def run(body):
        script = tmp_path / "script.py"
        path = f"import sys; sys.path.insert(0, {str(Path(nd.__file__).parents[1])!r})"
        script.write_text(path + PRELUDE + textwrap.indent(textwrap.dedent(body), "    "))
        done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=240)
        assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")

    return run


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing(run_script, method):
    run_script(f"""
        multiprocessing.set_forkserver_preload(["ndops"])  # so that the server forks with the library loaded
        with multiprocessing.get_context({method!r}).Pool(2) as pool:
            check(pool.map)
    """)


@pytest.mark.parametrize("backend", ["loky", "threading", "fork", "forkserver", "spawn"])
def test_joblib(run_script, backend):
    """The parts are over 1 MB, so joblib's processes get them as read-only memory maps."""
    chosen = repr(backend) if backend in ("loky", "threading") else f"multiprocessing.get_context({backend!r})"
    run_script(f"""
        import joblib
        with joblib.Parallel(2, backend={chosen}) as parallel:
            check(lambda f, items: parallel(joblib.delayed(f)(item) for item in items))
    """)


def test_joblib_limits_the_threads_of_its_workers(run_python):
    run_python("""
        import joblib, ndops as nd
        with joblib.parallel_config("loky", inner_max_num_threads=3):
            found = joblib.Parallel(2)(joblib.delayed(nd.get_environment)() for _ in range(2))
        assert [environment.omp_threads for environment in found] == [3, 3]
    """)


def test_functions_pickle_by_name():
    functions = [value for name, value in vars(nd).items() if inspect.isfunction(value) and name[0] != "_"]
    assert len(functions) > 150
    for function in functions:
        assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_results_pickle(protocol):
    def copied(value):
        return pickle.loads(pickle.dumps(value, protocol))

    x = np.arange(6.0).reshape(2, 3)
    summary = copied(nd.summary(x, axis=0))
    assert summary.merge(summary).count.tolist() == [4, 4, 4] and summary.mean.tolist() == [1.5, 2.5, 3.5]
    assert [tad.tolist() for tad in copied(nd.tads(x, 0))] == x.T.tolist()
    assert copied(nd.fill(nd.empty(3), 2)).tolist() == [2, 2, 2]
    for value in nd.get_environment(), nd.get_environment_information(), nd.env.profile(), nd.env.leaks():
        assert copied(value) == value
