"""ndops.dask under Dask's local schedulers. test_dask_cluster.py has worker processes."""

import pickle
import re

import dask
import dask.array as da
import ml_dtypes
import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import ndops as nd
import ndops.dask as ndd

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, about empty slices

REDUCTIONS = ["sum", "mean", "var", "std", "nansum", "nanmean", "nanvar", "nanstd"]
CHUNKS = (3, 0, 1, 2, 1, 2), (4, 3), (5,)

PLANNING = bool(dask.config.get("array.query-planning", None))
without_planning = pytest.mark.skipif(PLANNING, reason="query planning has no masks, and no indexing by them")


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def sample(dtype=np.float64, gaps=False):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 100, (9, 7, 5))
    if np.dtype(dtype).kind == "c":
        x = x + 1j * rng.uniform(0, 100, x.shape)
    if gaps:
        x[rng.random(x.shape) < 0.3] = x[:3] = x[:, 2, 1] = np.nan
    return x.astype(dtype)


def assert_computes_to(lazy, expected, rtol=0.0):
    found = lazy.compute()
    assert (lazy.shape, lazy.dtype) == (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert_allclose(found, expected, rtol) if rtol else assert_array_equal(found, expected)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_on_every_kind_of_axis(name):
    x = sample(gaps=name.startswith("nan"))
    for axis, keepdims in (
        (None, False),
        (0, False),
        (-1, False),
        (2, True),
        ((1, 0), True),
        ((0, 2), False),
        ((), False),
    ):
        lazy = getattr(ndd, name)(da.from_array(x, CHUNKS), axis, keepdims=keepdims)
        assert_computes_to(lazy, getattr(np, name)(x, axis, keepdims=keepdims), 1e-13)


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float16, ">f4", np.complex64])
def test_results_have_numpys_dtype_and_are_rounded_once(name, dtype):
    x = sample(dtype, gaps=name.startswith("nan") and np.dtype(dtype).kind in "fc")
    exact = getattr(np, name)(x.astype(np.promote_types(dtype, np.float64)), 0)
    expected = exact.astype(getattr(np, name)(x, 0).dtype.newbyteorder("="))
    lazy = getattr(ndd, name)(da.from_array(x, CHUNKS), 0)
    assert_computes_to(lazy, expected, 1e-13 if expected.dtype == np.float64 else 0)


def test_state_between_chunks_is_wide():
    cancelling = da.from_array(np.float32([2**24, 1, -(2**24), 1]), 2)
    assert ndd.sum(cancelling).compute() == 2 and ndd.mean(cancelling).compute() == 0.5
    assert ndd.sum(da.from_array(np.array([2**62, 1, 1]), 1)).compute() == 2**62 + 2
    assert ndd.sum(da.full(3, 100, np.int8, chunks=1), dtype=np.int8).compute() == 300 - 256
    assert ndd.var(da.from_array(1e12 + np.arange(8.0), 3), ddof=1).compute() == 6
    halves = ndd.nanmean(da.from_array(np.array([1, np.nan] * 600, ml_dtypes.bfloat16), 500)).compute()
    assert halves == 1 and halves.dtype == ml_dtypes.bfloat16


@pytest.mark.parametrize("name", REDUCTIONS)
def test_special_values_and_too_few_elements(name):
    inf, nan = np.inf, np.nan
    x = np.array([[1, inf, inf, nan, nan, 1], [2, 1, -inf, nan, 3, 1]])
    for options in [{"ddof": 1}, {"ddof": 2}, {"ddof": 3}] if name[-3:] in ("var", "std") else [{}]:
        assert_computes_to(getattr(ndd, name)(da.from_array(x, 1), 0, **options), getattr(np, name)(x, 0, **options))
    nothing = da.from_array(x[:0], ((0, 0), 3))
    assert_computes_to(getattr(ndd, name)(nothing, 0), getattr(np, name)(x[:0], 0))
    assert_computes_to(getattr(ndd, name)(da.from_array(np.array(2.0))), getattr(np, name)(2.0))


@without_planning
def test_unknown_chunk_sizes_and_xarray():
    x = sample()
    lazy = da.from_array(x.ravel(), 50)
    assert_allclose(
        dask.compute(ndd.mean(lazy[lazy > 50]), ndd.std(lazy[lazy > 50])), [x[x > 50].mean(), x[x > 50].std()]
    )
    field = xr.DataArray(da.from_array(x, 4), dims=["time", "lat", "lon"])
    assert_computes_to(field.reduce(ndd.nanstd, "time").data, x.std(0), 1e-13)
    assert_computes_to(ndd.sum(field), x.sum(), 1e-13)


@pytest.mark.parametrize("axis", [None, 0, (0, 1)])
@pytest.mark.parametrize("skipna", [False, True])
def test_summary(axis, skipna):
    x = sample()
    if skipna:
        x[:3] = np.nan
    kept = x[3:] if skipna else x
    expected = {"count": np.ones(kept.shape, int).sum(axis), "mean": kept.mean(axis), "variance": kept.var(axis)}
    expected |= {"skewness": scipy.stats.skew(kept, axis), "kurtosis": scipy.stats.kurtosis(kept, axis)}
    expected |= {"min": kept.min(axis), "max": kept.max(axis)}
    lazy = ndd.summary(da.from_array(x, CHUNKS), axis, skipna=skipna)
    whole = lazy.compute()
    assert isinstance(whole, nd.Summary)
    for name, value in expected.items():
        assert_computes_to(getattr(lazy, name), value, 1e-11)
        assert_allclose(getattr(whole, name), value, 1e-11)


def test_a_lazy_summary_is_a_collection_that_reads_each_chunk_once():
    reads = []

    def read(chunk):
        reads.append(chunk.shape)
        return chunk

    x = sample()
    first = ndd.summary(da.from_array(x[:4], 4).map_blocks(read, meta=x[:0]), 0)
    lazy = first.merge(ndd.summary(da.from_array(x[4:], 3), 0))
    assert reads == []
    (kept,) = dask.persist(lazy)
    whole, low = dask.compute(pickle.loads(pickle.dumps(kept)), kept.min)
    assert len(reads) == 4
    assert_allclose(whole.variance, x.var(0), 1e-13)
    assert_array_equal(low, x.min(0))
    with pytest.raises(ValueError, match="cannot merge"):
        lazy.merge(ndd.summary(x))


def test_bad_arguments_are_refused_before_any_task_runs():
    x = da.ones((4, 3), chunks=2)
    for error, message, call in [
        (np.exceptions.AxisError, "out of bounds", lambda: ndd.sum(x, 2)),
        (ValueError, "repeated", lambda: ndd.summary(x, (0, -2))),
        (TypeError, "datetime64", lambda: ndd.mean(x.astype("M8[s]"))),
        (TypeError, "floating", lambda: ndd.mean(x, dtype=int)),
        (TypeError, "complex", lambda: ndd.summary(x * 1j)),
        (TypeError, "ddof", lambda: ndd.var(x, ddof="1")),
        (ValueError, "4 rows", lambda: ndd.nearest(x, x, 5)),
        (ValueError, "columns", lambda: ndd.nearest(x.T, x, 1)),
        (ValueError, "metric", lambda: ndd.nearest(x, x, 1, "far")),
    ]:
        with pytest.raises(error, match=message):
            call()


@without_planning
def test_masks_and_an_unknown_base_are_refused():
    x = da.ones((4, 3), chunks=2)
    with pytest.raises(TypeError, match="masked"):
        ndd.mean(da.ma.masked_less(x, 0))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        ndd.nearest(x, x[x[:, 0] > 0], 1)


def test_a_tree_of_several_levels_down_to_a_scalar():
    x = da.arange(50.0, chunks=1)
    with dask.config.set(split_every=3):
        lazy = ndd.sum(x), ndd.var(x), ndd.summary(x).max, ndd.nearest([7.2], x[:, None], 4)[1]
    assert [value.tolist() for value in dask.compute(*lazy)] == [1225, (50**2 - 1) / 12, 49, [7, 8, 6, 9]]


@pytest.mark.skipif(PLANNING or not hasattr(da, "array_expr_enabled"), reason="it is on already, or Dask lacks it")
def test_this_file_passes_under_query_planning(run_python):
    arguments = ["-q", "-x", "-p", "no:cacheprovider", __file__, __file__.replace(".py", "_analysis.py")]
    arguments += ["-k", "not (rounded_once or process or any_window or (test_group_reduce and not nanstd))"]
    run_python(f"import pytest, sys; sys.exit(pytest.main({arguments}))", DASK_ARRAY__QUERY_PLANNING="True")


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", " Dot"])
@pytest.mark.parametrize("k", [1, 7, 40])
def test_nearest_with_ties_nan_and_chunks_smaller_than_k(metric, k):
    rng = np.random.default_rng(2)
    base, queries = (rng.integers(0, 3, (n, 4)).astype(np.float32) for n in (40, 5))
    base[[1, 20], 0] = np.nan
    if metric == " Dot":
        exact = queries.astype(float) @ base.T
        order = np.argsort(-exact, kind="stable")[:, :k]
    else:
        exact = cdist(queries, base, metric.replace("manhattan", "cityblock"))
        order = np.argsort(exact, kind="stable")[:, :k]
    chunked = da.from_array(base, ((3, 0, 11, 1, 2, 9, 14), 2))
    for given, rows in (queries, ...), (da.from_array(queries, 2), ...), (queries[3], 3):
        distances, indices = ndd.nearest(given, chunked, k, metric)
        assert_computes_to(indices, order[rows])
        assert_computes_to(distances, np.take_along_axis(exact, order, 1).astype(np.float32)[rows])


def test_nearest_ranks_distances_that_round_to_the_same_float32():
    base = da.from_array(np.float32([[1, 2e-5], [1, 1e-5]]), 1)
    distances, indices = dask.compute(*ndd.nearest(np.float32([0, 0]), base, 2))
    assert distances.tolist() == [1, 1] and indices.tolist() == [1, 0]


SHAPE = 5, 7, 19
FIELD = np.linspace(0.1, 0.9, np.prod(SHAPE), dtype=np.float32).reshape(SHAPE)
DRAWS = [
    ("random", [SHAPE, np.float32]),
    ("standard_normal", [SHAPE, np.float16]),
    ("uniform", [-1, FIELD[0, :, :1], SHAPE]),
    ("integers", [10**12, None, SHAPE]),
    ("integers", [np.arange(19), 255, SHAPE, np.uint8, True]),
    ("integers", [[2**63 + 1] + [0] * 18, [2**64] * 19, SHAPE, np.uint64]),
    ("normal", [FIELD[:, :1], FIELD[0]]),
    ("lognormal", [0, np.array(2.0), SHAPE]),
    ("truncated_normal", [1, 2, SHAPE]),
    ("exponential", [FIELD]),
    ("gamma", [0.5, 2, SHAPE]),
    ("poisson", [FIELD * 100]),
    ("bernoulli", [0.3, SHAPE]),
    ("binomial", [100, FIELD]),
    ("dropout", [FIELD, 0.8]),
    ("alpha_dropout", [FIELD, 0.8]),
    ("merge", [FIELD, 2, 0.3]),
    ("choice", [[3.5, 4, 9], SHAPE]),
    ("choice", [11, SHAPE]),
]


@pytest.mark.parametrize("method, arguments", DRAWS, ids=[method for method, _ in DRAWS])
def test_random_arrays_equal_the_draw_on_one_machine(method, arguments):
    local, lazy = nd.random.Generator(7), ndd.Generator(7)
    for chunks in None, (2, 3, 17), ((1, 0, 4), 7, 10):
        assert_computes_to(getattr(lazy, method)(*arguments, chunks=chunks), getattr(local, method)(*arguments))


def test_a_shared_stream_moves_when_the_array_is_made():
    stream, local = nd.random.Generator(7), nd.random.Generator(7)
    lazy = ndd.Generator(stream)
    for refused in [
        lambda: lazy.normal(0, -1, 10),
        lambda: lazy.normal([0, 1], 1, 10),
        lambda: lazy.random(-1),
        lambda: lazy.random(10, chunks=((3, 3),)),
    ]:
        with pytest.raises(ValueError):
            refused()
    first, second, one = lazy.random(10, chunks=3), lazy.random(10, chunks=3), lazy.random()
    dropped = lazy.dropout(da.from_array(FIELD, 4), 0.5)
    picked = lazy.choice(3, 10, p=[1, 0, 2], chunks=3)
    assert_computes_to(first - second, local.random(10) - local.random(10))
    assert one.compute() == local.random()
    assert dropped.chunks == da.from_array(FIELD, 4).chunks
    assert_computes_to(dropped, local.dropout(FIELD, 0.5))
    assert_computes_to(picked, local.choice(3, 10, p=[1, 0, 2]))
    assert stream.state == local.state


def test_names_depend_on_the_arguments_alone():
    def names():
        x = ndd.Generator(1).random((4, 2), chunks=2)
        arrays = x, ndd.Generator(2).random((4, 2), chunks=2), ndd.var(x), ndd.var(x, ddof=1), ndd.nanvar(x)
        return [a.name for a in (*arrays, ndd.sum(x), ndd.mean(x), *ndd.nearest(x, x, 1), *ndd.nearest(x, x, 2))]

    assert names() == names() and len(set(names())) == 11


def test_names_are_the_same_in_every_process(run_python):
    code = """
        import os, numpy as np, ndops.dask as ndd
        x = ndd.Generator(1).normal([1, 2], 1, (4, 2), chunks=2)
        for make in ndd.sum, ndd.nanstd, lambda x: ndd.summary(x).count, lambda x: ndd.Generator(1).random():
            for dtype in "f8", "f4":
                # NumPy hands these blocks out again, so an uninitialised array would differ from run to run.
                litter = [np.frombuffer(os.urandom(n), "u1").copy() for n in (4, 8, 16, 56) * 8]
                del litter
                print(make(x.astype(dtype)).name)
    """
    # Older versions of Dask order the keywords of a task by their hashes.
    assert run_python(code, PYTHONHASHSEED="1").stdout == run_python(code, PYTHONHASHSEED="1").stdout


def test_each_task_keeps_to_one_thread(env, capfd):
    def thread_counts(call):
        capfd.readouterr()
        call()
        return set(re.findall(r"threads=(\d+)", capfd.readouterr().err))

    env.max_threads, env.verbose = 4, True
    x = ndd.Generator(0).random((4000, 100), chunks=(2000, 100))
    work = ndd.summary(x), ndd.nanmean(x, 0), ndd.std(x, 1), ndd.nearest(np.ones((50, 100)), x, 3)
    assert thread_counts(lambda: nd.summary(np.ones((2000, 100)))) == {"4"}
    assert thread_counts(lambda: dask.compute(work, scheduler="threads")) == {"1"}


def test_without_dask_the_import_names_the_extra(run_python):
    done = run_python("import sys; sys.modules['dask'] = None; import ndops.dask", status=1)
    assert "ImportError: ndops.dask needs Dask: install ndops with its 'dask' extra" in done.stderr
