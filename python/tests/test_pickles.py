"""Loads `stored.pickle.xz`, which holds every public function, class and kind of object as version 0.1.0 wrote them.

Running this file writes the store from whichever ndops it imports. Never replace the store with a later version's.
"""

import lzma
import operator
import pickle
from pathlib import Path

import numpy as np
import pytest

import ndops as nd

STORE = Path(__file__).with_name("stored.pickle.xz")
X = np.array([[1.0, 2.0, 6.0], [3.0, 5.0, 7.0]])


def public_definitions():
    import ndops.dask

    for module in nd, nd.aggregate, ndops.dask, nd.random, nd.stats, nd.word2vec:
        for name in dir(module) if module is nd else module.__all__:
            if name[0] != "_" and not isinstance(value := getattr(module, name), type(nd)):
                yield f"{module.__name__}.{name}", value


def objects():
    import scipy.sparse

    import ndops.dask

    nd.env.profiling = nd.env.detect_leaks = True
    held = nd.empty(3)
    nd.sum(X)
    nd.env.profiling = nd.env.detect_leaks = False
    return {
        "summary": nd.summary(X, 1),
        "fused": nd.fuse(nd.square),
        "tads": nd.tads(X, 0),
        "sparse": nd.SparseImages(scipy.sparse.csr_array(X), (1, 1, 3)),
        "environment": nd.get_environment()._replace(cpu_model="a processor"),
        "leak": nd.env.leaks()[0]._replace(address=64, nbytes=held.nbytes, site="a.py:1"),
        "profile": nd.env.profile(),
        "setter": nd.env.set_group_limit,
        "snapshot": nd.stats.snapshot(),
        "generator": nd.random.Generator(7).advance(5),
        "lazy generator": ndops.dask.Generator(7),
        "item": nd.aggregate.Axpy(X[0].copy(), X[1].copy(), 2.0),
    }


@pytest.fixture(scope="module")
def store():
    return pickle.loads(lzma.decompress(STORE.read_bytes()))


def test_functions_and_classes(store):
    pytest.importorskip("dask")
    today = dict(public_definitions())
    assert len(store["definitions"]) > 200
    for path, stored in store["definitions"].items():
        assert pickle.loads(stored) == today[path], path
    assert all(pickle.loads(pickle.dumps(value)) == value for value in today.values())


def test_objects(store):
    pytest.importorskip("dask")
    loaded = {name: pickle.loads(stored) for name, stored in store["objects"].items()}
    assert loaded["summary"].merge(nd.summary(X + 2, 1)).mean.tolist() == [4, 6]
    assert loaded["fused"](X).tolist() == (X * X).tolist()
    assert [tad.tolist() for tad in loaded["tads"]] == X.T.tolist()
    assert nd.conv2d(loaded["sparse"], np.ones((1, 1, 1, 3))).ravel().tolist() == [9, 15]
    assert type(loaded["environment"]) is nd.Environment and loaded["environment"].cpu_model == "a processor"
    assert loaded["leak"]._asdict() == {"address": 64, "nbytes": 24, "site": "a.py:1"}
    assert type(loaded["profile"]) is type(nd.env.profile()) and loaded["profile"]["sum"].calls == 1
    assert loaded["setter"] == nd.env.set_group_limit
    assert type(loaded["snapshot"]) is nd.stats.Snapshot and loaded["snapshot"].matmul_calls == 0
    draws = nd.random.Generator(7).random(8).tolist()
    assert loaded["generator"].random(3).tolist() == draws[5:]
    assert loaded["lazy generator"].random(8, chunks=3).compute().tolist() == draws
    nd.aggregate.run(loaded["item"])
    assert loaded["item"].y.tolist() == [5, 9, 19]


def test_the_state_of_a_persisted_summary():
    """Dask's own pickles change with its version, so this makes the chunk that a stored one holds: that of [1, 3]."""
    da = pytest.importorskip("dask.array")
    from ndops.dask import LazySummary, summary

    fields = [("count", "i8"), *((name, "f8") for name in ("mean", "m2", "m3", "m4", "min", "max"))]
    stored = LazySummary(da.from_array(np.array([(2, 2, 2, 0, 2, 1, 3)], fields)))
    assert stored.compute().variance == stored.variance.compute() == 1
    assert stored.merge(summary(np.array([[5.0], [7.0]]), 0)).compute().variance == 5


def test_a_fresh_process_loads_old_paths(store, run_python):
    stored = operator.itemgetter("ndops.exp", "ndops.aggregate.Item")(store["definitions"])
    for one, name in zip(stored, ("exp", "Item"), strict=True):
        assert run_python(f"import pickle; print(pickle.loads({one!r}).__name__)").stdout == f"{name}\n"


def test_new_pickles_name_the_public_path():
    assert {getattr(nd, name).__module__ for name in nd.__all__ if name != "env"} == {"ndops"}


if __name__ == "__main__":
    kinds = {"definitions": dict(public_definitions()), "objects": objects()}
    pickles = {kind: {name: pickle.dumps(value, 4) for name, value in kinds[kind].items()} for kind in kinds}
    STORE.write_bytes(lzma.compress(pickle.dumps(pickles, 4)))
