"""ndops.dask on a cluster of worker processes, which listens on this machine alone."""

import math
import os
import signal
from pathlib import Path
from unittest import mock

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import ndops as nd
import ndops.dask as ndd
import ndops.xarray  # noqa: F401

WORKERS, MEMORY_LIMIT = 2, 500_000_000


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        mock.patch.dict(os.environ),  # the nannies put OMP_NUM_THREADS and others there
        dask.config.set({"temporary-directory": str(tmp_path_factory.mktemp("workers"))}),
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            processes=True,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            env={"NDOPS_NUM_THREADS": "4"},  # more than a worker's share
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_data_larger_than_the_workers_memory(client):
    rows, columns, per_chunk = 10_000_000, 64, 125_000
    pids = client.run(os.getpid)
    x = ndd.Generator(3).normal(1000, 2, (rows, columns), np.float32, chunks=(per_chunk, columns))
    assert x.nbytes > 2 * WORKERS * MEMORY_LIMIT
    wanted = [5, per_chunk, rows - 1]
    queries = np.concatenate(
        [nd.random.Generator(3).advance(row * columns).normal(1000, 2, (1, columns), np.float32) for row in wanted]
    )
    summary, means, (distances, indices) = dask.compute(ndd.summary(x), ndd.mean(x, 0), ndd.nearest(queries, x, 2))
    assert client.run(os.getpid) == pids, "a worker passed its memory limit and was replaced"
    assert summary.count == x.size
    # Five standard errors.
    assert abs(summary.variance - 4) < 5 * 4 * math.sqrt(2 / x.size)
    assert_allclose(means, 1000, rtol=0, atol=5 * 2 / math.sqrt(rows))
    assert indices[:, 0].tolist() == wanted and not distances[:, 0].any() and distances[:, 1].all()


def test_workers_keep_to_their_thread_share(client, tmp_path):
    def log_ops(folder):
        with open(f"{folder}/{os.getpid()}.log", "w") as log:
            os.dup2(2, 999)
            os.dup2(log.fileno(), 2)
        nd.env.verbose = True
        return nd.env.max_threads

    def stop_logging():
        nd.env.verbose = False
        os.dup2(999, 2)

    assert set(client.run(log_ops, str(tmp_path)).values()) == {4}
    try:
        ndd.std(ndd.Generator(4).random(8 << 20, chunks=1 << 20)).compute()
    finally:
        client.run(stop_logging)
    words = " ".join(log.read_text() for log in tmp_path.glob("*.log")).split()
    assert {word for word in words if word.startswith("threads=")} == {"threads=1"}


def test_a_worker_killed_mid_run_changes_no_bit(client, tmp_path):
    def die_once(chunk, marker, block_id=None):
        if block_id[0] == 12 and not Path(marker).exists():
            Path(marker).write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    def results(x):
        return ndd.var(x, 0), ndd.nansum(x), ndd.summary(x).kurtosis, *ndd.nearest(np.zeros((3, 16)), x, 5)

    x = ndd.Generator(5).standard_normal((240_000, 16), chunks=(10_000, 16))
    pids, marker = client.run(os.getpid), tmp_path / "killed"
    found = dask.compute(*results(x.map_blocks(die_once, str(marker), meta=x._meta)))
    client.wait_for_workers(WORKERS, timeout=120)
    assert int(marker.read_text()) in set(pids.values()) - set(client.run(os.getpid).values())
    for survived, undisturbed in zip(found, dask.compute(*results(x), scheduler="synchronous"), strict=True):
        assert_array_equal(survived, undisturbed)
    local = nd.random.Generator(5).standard_normal(x.shape)
    assert_allclose(found[0], local.var(0), rtol=1e-12)
    assert_array_equal(found[4][0], np.argsort((local**2).sum(1))[:5])


def test_groups_weights_windows_and_order_across_processes(client):
    rng = np.random.default_rng(6)
    x, labels, weights = rng.normal(5, 2, (600, 8)), rng.integers(0, 7, 600), rng.random(600)
    x[rng.random(x.shape) < 0.2] = np.nan
    frame, lazy = pd.DataFrame(x), da.from_array(x, (150, 4))
    assert len(set(client.run(os.getpid).values()) - {os.getpid()}) == WORKERS
    pairs = [
        (ndd.group_reduce(lazy, labels, "nanstd", ddof=1), frame.groupby(labels).std()),
        (ndd.group_reduce(lazy, np.sort(labels), "nanmedian"), frame.groupby(np.sort(labels)).median()),
        (ndd.nanaverage(lazy, 0, weights), np.ma.average(np.ma.masked_invalid(x), 0, weights)),
        (ndd.nancorr(lazy, rowvar=False), frame.corr()),
        (ndd.cov(ndd.bfill(lazy, 0)[:500], rowvar=False), frame.bfill()[:500].cov()),
        (ndd.move_mean(lazy, 21, 5, 0, center=True), frame.rolling(21, 5, center=True).mean()),
        (ndd.ffill(lazy, 0, 1), frame.ffill(limit=1)),
        (ndd.nanquantile(lazy, [0.1, 0.5], 0), frame.quantile([0.1, 0.5])),
    ]
    for found, (_, expected) in zip(dask.compute(*(pair[0] for pair in pairs)), pairs, strict=True):
        assert_allclose(found, expected, rtol=1e-11, atol=1e-14)


def test_a_labelled_study_across_processes(client):
    def study(t, via):
        anomalies = via(t).groupby("time.month") - via(t).groupby("time.month").mean()
        return via(via(anomalies).rolling(time=9, min_periods=3).mean()).weighted(t.lat).mean("lat")

    values = np.random.default_rng(7).normal(15, 5, (400, 6))
    t = xr.DataArray(values, {"time": pd.date_range("2001", periods=400), "lat": np.arange(1.0, 7)})
    with xr.set_options(use_flox=False, use_numbagg=False):
        expected = study(t, lambda x: x)
    xr.testing.assert_allclose(study(t.chunk(time=100), lambda x: x.nd).compute(), expected, rtol=0, atol=1e-12)


def test_a_summary_can_stay_on_the_workers(client):
    lazy = ndd.summary(da.arange(1000, chunks=100)).persist()
    assert client.compute(lazy).result().mean == 499.5 and lazy.max.compute() == 999
