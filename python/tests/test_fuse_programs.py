"""Whole programs give under `nd.fuse` what they give without it."""

import numpy as np
import pytest

import ndops as nd
from bench.groups.programs import compare
from bench.programs import PROGRAMS
from ndops._fuse.lowering import schedule


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_matches_its_plain_run(name, monkeypatch):
    plain, make = PROGRAMS[name]
    monkeypatch.setattr(schedule, "_LARGE", 16)  # so that these small arrays are treated as the benchmark's are
    fused = nd.fuse(plain)
    for seed in range(2):
        compare(fused, plain, make(np.random.default_rng(seed), 43))
    assert len(fused._recent) == 1
