"""Plans for more workers than the machine has: they give the bits of one worker, and enough tasks."""

import numpy as np
import pytest

import ndops as nd
from bench import scaling

CALLS = {
    "sum": lambda x: nd.sum(x, 0),
    "var": lambda x: nd.var(x, 0),
    "whole var": nd.var,
    "argmax": lambda x: nd.argmax(x, 0),
    "softmax": lambda x: nd.softmax(x, 0),
    "cumsum": lambda x: nd.cumsum(x, 0),
    "cummax": lambda x: nd.cummax(x, axis=0),
    "move_median": lambda x: nd.move_median(x, 5, axis=0),
    "move_mean": lambda x: nd.move_mean(x, 20, axis=0),
}


@pytest.mark.parametrize("shape", [(2501, 1003), (19_001, 131), (3, 1500, 333), (700, 9, 77)])
def test_workers_change_no_bit(shape):
    x = np.random.default_rng(shape[0]).standard_normal(shape)
    x = x.swapaxes(0, 1) if shape[0] == 3 else x
    for name, call in CALLS.items():
        with nd.threads(1):
            alone = call(x)
        for workers in 5, 64:
            with nd.threads(workers):
                assert np.array_equal(call(x), alone, equal_nan=True), (name, workers)


@pytest.mark.parametrize(("name", "least"), [("sum", 64), ("cummax", 16), ("move_median", 60)])
def test_a_tall_array_has_tasks_for_many_workers(env, monkeypatch, name, least):
    monkeypatch.setattr(scaling, "REPEATS", 1)
    x = np.ones((2500, 1000))
    count = scaling.count(lambda: CALLS[name](x), 64)
    assert count.tasks >= least and 1 <= count.jobs <= 3
