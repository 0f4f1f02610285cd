"""Distances and neighbours against brute force in extended precision."""

import functools
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ndops as nd

METRICS = [
    "dot",
    "manhattan",
    "euclidean",
    "sqeuclidean",
    "chebyshev",
    "cosine_similarity",
    "cosine",
    "jaccard",
    "hamming",
]
SIMILARITIES = ["dot", "cosine_similarity"]
SHORTLISTED = ["euclidean", "sqeuclidean", "dot", "cosine", "cosine_similarity"]


def brute_force(a, b, metric, dtype=np.longdouble):
    x, y = a.astype(dtype)[:, None], b.astype(dtype)[None]
    with np.errstate(all="ignore"):
        if metric == "dot":
            return (x * y).sum(2)
        if metric.startswith("cosine"):
            similarity = (x * y).sum(2) / np.sqrt((x * x).sum(2) * (y * y).sum(2))
            return 1 - similarity if metric == "cosine" else similarity
        if metric == "hamming":
            return (x != y).sum(2) / dtype(a.shape[1])
        if metric == "jaccard":
            return np.where((x == y).all(2), 0, 1 - np.minimum(x, y).sum(2) / np.maximum(x, y).sum(2))
        gaps = abs(x - y)
        if metric == "chebyshev":
            return gaps.max(2, initial=0)
        if metric == "manhattan":
            return gaps.sum(2)
        return np.sqrt((gaps * gaps).sum(2)) if metric == "euclidean" else (gaps * gaps).sum(2)


def in_order(distances, metric, k):
    return np.argsort(-distances if metric in SIMILARITIES else distances, axis=1, kind="stable")[:, :k]


def assert_neighbours(queries, base, k, metric):
    """Indices must be equal, so the data must have no ties that only rounding decides."""
    expected = brute_force(queries, base, metric, np.float64)
    order = in_order(expected, metric, k)
    distances, indices = nd.nearest(queries, base, k, metric)
    np.testing.assert_array_equal(indices, order)
    atol = 1e-14 if metric.startswith("cosine") else 0
    np.testing.assert_allclose(distances, np.take_along_axis(expected, order, 1), rtol=1e-7, atol=atol)


def method_of(env, capfd, call):
    env.verbose = True
    call()
    env.verbose = False
    return capfd.readouterr().err.split("kernel=")[1].split()[0]


@pytest.mark.parametrize("metric", METRICS)
def test_cdist(isa, metric):
    rng = np.random.default_rng(0)
    shapes = [
        (1, 1, 1),
        (3, 5, 0),
        (0, 4, 2),
        (37, 70, 3),
        (70, 9, 17),
        (2, 90, 45),
        (9, 10, 600),
        (3, 2, 4500),
        (9, 900, 33),
    ]
    for i, (m, n, width) in enumerate(shapes * 2):
        dtype = [np.float32, np.float64][i % 2]
        a, b = (rng.random((rows, width)).round(1).astype(dtype) for rows in (m, n))
        if i % 3 == 0:
            a, b = a[::-1, ::-1], np.asfortranarray(b)
        result = nd.cdist(a, b, metric)
        assert result.dtype == dtype
        np.testing.assert_allclose(
            result, brute_force(a, b, metric), rtol=1e-7 if dtype == np.float32 else 1e-13, atol=1e-13
        )
        with nd.threads(5):
            np.testing.assert_array_equal(nd.cdist(a, b, metric), result)


def test_cdist_agrees_with_scipy():
    spatial = pytest.importorskip("scipy.spatial.distance")
    rng = np.random.default_rng(1)
    a, b = rng.random((20, 30)) < 0.3, rng.random((25, 30)) < 0.3
    for metric in ["manhattan", "euclidean", "sqeuclidean", "chebyshev", "cosine", "jaccard", "hamming"]:
        expected = spatial.cdist(a.astype(float), b.astype(float), metric.replace("manhattan", "cityblock"))
        np.testing.assert_allclose(nd.cdist(a, b, metric), expected, atol=1e-15)


@pytest.mark.parametrize("rows", [2, 26])
def test_cdist_of_hard_values(isa, rows):
    a = np.full((rows, 1), 4096, np.float32)
    assert (nd.cdist(a, a + 1) == 1).all()
    assert (nd.cdist(np.zeros((rows, 20), np.uint16), np.eye(rows, 20, dtype=np.uint16)[:2] * 256) == 256).all()
    x = np.random.default_rng(2).standard_normal((rows, 20))
    for scale in (1e-310, 1e-200, 1, 1e200):
        for metric in ("euclidean", "cosine"):
            result = nd.cdist(x * scale, x * scale, metric)
            assert not result.diagonal().any()
            np.testing.assert_allclose(result, brute_force(x * scale, x * scale, metric), rtol=1e-12)
    for dtype, origin in [(np.int64, -(2**62)), (np.uint64, 2**64 - 99), (np.int64, 0)]:
        small = (abs(x) * 3).astype(dtype)
        for metric in ("euclidean", "manhattan", "chebyshev", "hamming"):
            far = small + dtype(origin)
            np.testing.assert_allclose(nd.cdist(far, far, metric), brute_force(small, small, metric), rtol=1e-15)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("rows", [4, 12])
def test_special_values(isa, metric, rows):
    a, b = np.random.default_rng(3).random((2, rows, 21))
    a[0, 20] = b[1, 0] = np.nan
    a[1] = b[2] = 0
    if metric != "jaccard":
        a[2, 3] = b[3, 3] = np.inf
    np.testing.assert_allclose(nd.cdist(a, b, metric), brute_force(a, b, metric), rtol=1e-12)


@pytest.mark.parametrize("metric", METRICS)
def test_nearest(isa, metric):
    rng = np.random.default_rng(4)
    for m, n, width, k in [
        (1, 1, 3, 1),
        (1, 3000, 20, 5),
        (40, 2000, 19, 3),
        (70, 60, 5, 60),
        (20, 900, 8, 100),
        (600, 40, 3, 2),
    ]:
        dtype = rng.choice([np.float32, np.float64])
        queries, base = rng.random((m, width)).astype(dtype), rng.random((n, width)).astype(dtype)
        base[rng.integers(n, size=n // 2)] = base[rng.integers(n, size=n // 2)]
        with nd.threads(int(rng.choice([1, 2, 7]))):
            assert_neighbours(queries, base, k, metric)


def hard_sets(rng, dtype):
    """Queries and a base on which float32 scores cannot tell the neighbours apart."""
    queries, base = rng.standard_normal((24, 24)), rng.standard_normal((1500, 24))
    yield queries + 1e4, base + 1e4
    apart = rng.choice([-1e3, 1e3], (1500, 1))
    yield queries + apart[:24], base + apart
    wide = rng.standard_normal((624, 400)) + apart[:624]  # long sums, whose rounding errors add up
    yield wide[:24], wide[24:]
    yield wide[:24] - apart[:24] + 1, 1 + 3e-7 * (wide[24:] - apart[24:624])
    yield base[:24] + 1e-3 * queries, base[rng.integers(24, size=1500)] + 1e-3 * base
    yield queries, np.repeat(base[:3], 500, axis=0)
    yield queries * 1e-25, base * 1e-25
    yield queries * 1e25, base * 1e25
    yield (
        queries * 10.0 ** rng.integers(-3, 3, (24, 1)),
        base * 10.0 ** rng.integers(-30, 3, (1500, 1)) * (dtype == np.float32) + base,
    )
    yield queries, base[np.argsort(-base[:, 0])] * np.r_[100, np.ones(23)]
    base[:700:3, 1], queries[5, 0], base[900] = np.nan, np.nan, 0
    yield queries, base


@functools.cache
def hard_searches(metric, dtype):
    sets = [(queries.astype(dtype), base.astype(dtype)) for queries, base in hard_sets(np.random.default_rng(5), dtype)]
    return [
        (queries, base, in_order(brute_force(queries, base, metric, np.float64), metric, 4)) for queries, base in sets
    ]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", SHORTLISTED)
def test_the_shortlist_loses_no_neighbour(isa, env, capfd, metric, dtype):
    for queries, base, order in hard_searches(metric, dtype):
        np.testing.assert_array_equal(nd.nearest(queries, base, 4, metric)[1], order)
    assert method_of(env, capfd, lambda: nd.nearest(queries, base, 4, metric)) == "shortlist"


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_nearest_beyond_the_range_of_squares(scale):
    rng = np.random.default_rng(6)
    queries, base = rng.standard_normal((20, 24)), rng.standard_normal((1500, 24))
    for metric in ("euclidean", "cosine"):
        expected = in_order(brute_force(queries, base, metric, np.float64), metric, 3)
        np.testing.assert_array_equal(nd.nearest(queries * scale, base * scale, 3, metric)[1], expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.int32, np.int64])
@pytest.mark.parametrize("order", "CF")
def test_a_mapped_base_of_any_dtype(isa, tmp_path, dtype, order):
    rng = np.random.default_rng(7)
    np.save(tmp_path / "base.npy", rng.integers(4, size=(2000, 24)).astype(dtype, order))
    base = np.load(tmp_path / "base.npy", mmap_mode="r")
    for queries in (base[:30], base[:2].astype(np.float32)):
        for metric in ("euclidean", "manhattan"):
            assert_neighbours(queries, base, 6, metric)


@pytest.mark.parametrize(("rows", "width"), [(3, 20), (300, 3)])
def test_equal_rows_are_told_from_those_whose_squares_underflow(isa, rows, width):
    rng = np.random.default_rng(rows)
    kinds = np.zeros((9, width))
    kinds[:, -1] = 0, -0.0, 1e-200, 2e-200, 5e-324, 2.0**-480, np.nextafter(2.0**-480, 1), 2.0**-500, 1
    kinds[7, -1] = np.nextafter(kinds[7, -1], 1)
    kinds = np.concatenate([kinds, kinds + np.eye(1, width)])
    a, b = kinds[rng.integers(len(kinds), size=rows)], kinds[rng.integers(len(kinds), size=700)]
    for metric, atol in [("euclidean", 0), ("cosine", 1e-15)]:
        expected = brute_force(a, b, metric).astype(np.float64)
        np.testing.assert_allclose(nd.cdist(a, b, metric), expected, rtol=1e-15, atol=atol)
        np.testing.assert_allclose(nd.nearest(a, b, 90, metric)[0], np.sort(expected)[:, :90], rtol=1e-15, atol=atol)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("rows", "width", "k"), [(1, 2, 1), (3, 40, 3), (8, 3, 1), (13, 5, 4)])
def test_many_queries_in_a_small_base(isa, env, capfd, metric, rows, width, k):
    rng = np.random.default_rng(rows)
    queries, base = rng.random((1501, width)), rng.random((rows, width))
    base[-1], queries[5], queries[6, 0], base[rows // 2, 1] = base[0], base[0], np.nan, np.nan
    env.verbose = True
    assert_neighbours(queries, base, k, metric)
    assert "kernel=ranks" in capfd.readouterr().err


def test_nan_distances_come_last():
    base = np.array([[np.nan], [3], [np.inf], [np.nan], [1]])
    for metric, expected in [("euclidean", [4, 1, 2, 0, 3]), ("dot", [2, 1, 4, 0, 3])]:
        distances, indices = nd.nearest([1.0], base, 5, metric)
        assert indices.tolist() == expected
        assert np.isnan(distances).tolist() == [False] * 3 + [True] * 2


def test_results_do_not_depend_on_threads(isa):
    rng = np.random.default_rng(8)
    queries, base = rng.standard_normal((130, 40)), rng.standard_normal((3000, 40))
    for rows, metric in [(130, "euclidean"), (130, "cosine"), (2, "euclidean"), (40, "manhattan")]:
        results = []
        for threads in (1, 2, 9):
            with nd.threads(threads):
                results.append(nd.nearest(queries[:rows], base, 7, metric))
        np.testing.assert_array_equal(results[:-1], results[1:])


def test_scratch_space_does_not_grow_with_the_base(env):
    base = np.lib.stride_tricks.sliding_window_view(
        np.random.default_rng(9).integers(256, size=1 << 20, dtype=np.uint8), 128
    )
    env.max_primary_memory = 4 << 20
    with nd.threads(2):
        for rows in ([77], range(0, 1 << 20, 1 << 17)):
            distances, indices = nd.nearest(base[list(rows)], base, 1)
            assert not distances.any()
            assert indices[:, 0].tolist() == list(rows)


def top_by_sorting(x, k, axis):
    keys = -x if x.dtype.kind == "f" else ~x
    indices = np.argsort(keys, axis=axis, kind="stable").take(range(k), axis)
    return np.take_along_axis(x, indices, axis), indices


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "u8", "f2", "f4", "f8"])
def test_top_k(isa, dtype):
    rng = np.random.default_rng(10)
    for shape in [(1,), (7, 5), (150, 2, 64), (3, 700, 4), (2, 5000), (300, 70), (5, 128), (40000,), (0, 3)]:
        x = rng.integers(rng.choice([3, 120, 60000]), size=shape).astype(dtype)
        if x.dtype.kind == "f":
            x *= rng.choice([1, -1, 0.5, np.nan], shape, p=[0.4, 0.4, 0.1, 0.1]).astype(dtype)
        elif x.itemsize == 8:
            x += rng.choice(np.array([0, np.iinfo(dtype).min, np.iinfo(dtype).max - 60000], dtype))
        for axis in range(-1, x.ndim - 1):
            for k in {min(k, x.shape[axis]) for k in (1, 6, 49, 1000)} - {0}:
                view = [x, np.flip(x), np.sort(x, axis), np.asfortranarray(x)][rng.integers(4)]
                with nd.threads(int(rng.choice([1, 2, 5]))):
                    values, indices = nd.top_k(view, k, axis)
                expected = top_by_sorting(view, k, axis)
                np.testing.assert_array_equal(indices, expected[1], strict=True)
                assert (values.dtype, values.tobytes()) == (x.dtype, expected[0].tobytes())


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "i8"])
def test_top_k_of_short_rows(isa, dtype):
    rng = np.random.default_rng(11)
    for shape in [(5000, 1), (9, 300, 1), (2, 1100, 2), (11, 3, 50, 7), (70, 200)]:
        x = rng.integers(-4, 5, shape).astype(dtype)
        for view in (x, x[::-2], x[..., 1:, :], np.asfortranarray(x)):
            for k in {1, min(2, shape[-1]), shape[-1]}:
                values, indices = nd.top_k(view, k)
                np.testing.assert_array_equal((values, indices), top_by_sorting(view, k, -1))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_top_k_whatever_the_first_values_suggest(isa, dtype):
    rng = np.random.default_rng(12)
    x = rng.normal(size=(7, 900))
    x[1], x[2] = np.sort(x[1]), -np.sort(x[2])
    x[3] *= 10.0 ** rng.integers(-30, 30, 900)
    x[4] = 1 + x[4] * 10.0 ** rng.integers(-15, 0, 900)
    x[5, 150:], x[6, :500] = np.nan, np.nan
    x = x.astype(dtype)
    for k in (17, 40, 65, 200, 450, 900):
        np.testing.assert_array_equal(nd.top_k(x, k), top_by_sorting(x, k, 1))


def test_result_dtypes():
    for a, b, expected in [
        ("f2", "f2", "f4"),
        ("u1", "f4", "f4"),
        ("i4", "f4", "f8"),
        ("u1", "u1", "f8"),
        (">f4", "f8", "f8"),
    ]:
        x, y = np.ones((2, 3), a), np.ones((2, 3), b)
        assert nd.cdist(x, y).dtype == nd.nearest(x, y, 1)[0].dtype == expected


def test_bad_input():
    x = np.ones((4, 3))
    for k in (0, -1, 5, 1 << 70):
        with pytest.raises(ValueError, match=f"k is {k}, and must be from 1 to the 4 rows"):
            nd.nearest(x, x, k)
        with pytest.raises(ValueError, match=f"k is {k}, and must be from 1 to the 4 elements"):
            nd.top_k(x, k, 0)
    for call in (nd.cdist, lambda a, b, **options: nd.nearest(a, b, 1, **options)):
        with pytest.raises(ValueError, match=r"has 3 columns, but \w+ has 4"):
            call(x, x.T)
        with pytest.raises(ValueError, match="must have 2 dimensions"):
            call(x, x[0])
        with pytest.raises(ValueError, match="metric"):
            call(x, x, metric="canberra")
        with pytest.raises(TypeError, match="complex128, and must be real"):
            call(x, x * 1j)
    with pytest.raises(TypeError):
        nd.top_k(x, 1.5)
    with pytest.raises(np.exceptions.AxisError):
        nd.top_k(x, 1, 2)


def test_long_calls_can_be_interrupted(run_python):
    run_python("""
        import signal, numpy as np, ndops as nd
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        def ones(*shape, dtype=np.float32):
            return np.broadcast_to(dtype(1), shape)
        for call in [
            lambda: nd.nearest(ones(100, 64), ones(1 << 40, 64), 3),
            lambda: nd.nearest(ones(1, 64), ones(1 << 40, 64), 3, "manhattan"),
            lambda: nd.cdist(ones(1, 1 << 44), ones(1, 1 << 44)),
            lambda: nd.cdist(ones(1, 1 << 44, dtype=np.int64), ones(1, 1 << 44, dtype=np.int64)),
            lambda: nd.top_k(ones(1 << 44), 3),
        ]:
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            try:
                call()
            except KeyboardInterrupt:
                continue
            raise SystemExit("not interrupted")
    """)


def test_from_c(compile_c):
    subprocess.run([compile_c(Path(__file__).parent / "c" / "search.c")], check=True)
