"""SciPy's names for metrics, and the two metrics that only cdist has."""

import tracemalloc

import numpy as np
import pytest
from layouts import relaid
from scipy.spatial import distance

import ndops as nd
from ndops._ops import composed_metrics

SPELLINGS = """chebychev cheby cheb ch correlation co cos euclid eu e matching hamm ha h jacc ja j
    cityblock CityBlock cblock cb c minkowski pnorm mi m sqeuclid sqe""".split()


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_name_means_what_it_does_to_scipy(name):
    a, b = np.random.default_rng(0).integers(0, 2, (2, 9, 30))
    assert np.allclose(nd.cdist(a, b, name), distance.cdist(a, b, name), rtol=1e-13, atol=1e-15)


def test_distance_and_nearest_take_the_names_of_their_metrics():
    assert nd.distance([0, 0], [3, 4], "cityblock") == 7
    assert nd.nearest([[0, 0]], [[3, 3], [0, 5]], 1, "cityblock")[1] == 1


@pytest.mark.parametrize("metric, p", [("correlation", None), *(("minkowski", p) for p in (0.5, 1, 2, 3, 7.5, np.inf))])
def test_blocks_layouts_and_dtypes(monkeypatch, metric, p):
    monkeypatch.setattr(composed_metrics, "_BLOCK", 2000)
    rng, order = np.random.default_rng(1), {} if p is None else {"p": p}
    for m, n, d in (70, 45, 37), (1, 700, 3), (700, 1, 5), (3, 2, 2500), (0, 4, 3):
        for dtype, result in ("f8", "f8"), ("f4", "f4"), ("u1", "f8"):
            a, b = (relaid(rng.uniform(0, 250, (rows, d)).astype(dtype), rng) for rows in (m, n))
            got, eps = nd.cdist(a, b, metric, **order), np.finfo(result).eps
            assert got.dtype == result and got.shape == (m, n)
            assert np.allclose(got, distance.cdist(a.astype(float), b, metric, **order), rtol=eps + 1e-13, atol=1e-14)


def test_extreme_values():
    a = np.array([[3e200, 4e200], [3e-200, 4e-200], [0, 0], [np.inf, 1], [np.nan, 1]])
    expected = np.array([1e200, 1e-200, 0, np.inf, np.nan]) * 91 ** (1 / 3)
    assert np.allclose(nd.cdist(a, [[0, 0]], "minkowski", p=3).ravel(), expected, rtol=1e-15, atol=0, equal_nan=True)
    row = np.array([[0.0, 1, 3]])
    assert nd.cdist(row + 2.0**52, [row[0], -row[0]], "correlation").tolist() == [[0, 2]]
    assert np.isnan(nd.cdist([[0.1, 0.1, 0.1]], row, "correlation"))


@pytest.mark.parametrize("metric, order", [("correlation", {}), ("minkowski", {"p": 3})])
def test_no_copy_of_an_input_is_made(metric, order):
    base = np.broadcast_to(np.arange(100, dtype=np.float32), (60_000, 100))
    tracemalloc.start()
    nd.cdist(base[:1], base, metric, **order)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 << 20


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda a: nd.cdist(a, a, "minkowski", p=0), ValueError, "above 0"),
        (lambda a: nd.cdist(a, a, "minkowski", p=np.nan), ValueError, "above 0"),
        (lambda a: nd.cdist(a, a, p=3), TypeError, "minkowski"),
        (lambda a: nd.cdist(a, a * 1j, "correlation"), TypeError, "must be real"),
        (lambda a: nd.cdist(a, a[:, :1], "correlation"), ValueError, "columns"),
        (lambda a: nd.cdist(a, a, "canberra"), ValueError, "also takes correlation"),
        (lambda a: nd.nearest(a, a, 1, "correlation"), ValueError, "only cdist"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(np.ones((2, 2)))
