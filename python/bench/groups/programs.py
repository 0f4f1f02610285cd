"""Whole NumPy programs under `nd.fuse`, against their plain run."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

import ndops as nd

from ..cases import Contest, case
from ..programs import PROGRAMS


def outcome(function: Any, arguments: tuple[Any, ...]) -> list[Any]:
    """The results, and then the array arguments, which the program may have changed."""
    arguments = copy.deepcopy(arguments)
    returned = function(*arguments)
    results = [] if returned is None else [*returned] if isinstance(returned, tuple) else [returned]
    return results + [x for x in arguments if isinstance(x, np.ndarray)]


def compare(fused: Any, plain: Any, arguments: tuple[Any, ...]) -> None:
    for found, expected in zip(outcome(fused, arguments), outcome(plain, arguments), strict=True):
        assert type(found) is type(expected)
        tolerance = {4: 1e-5, 8: 1e-11}[expected.itemsize] if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(found, expected, 0, tolerance * np.abs(expected).max(), strict=True)


@case("programs", "{name}", name=PROGRAMS)
def whole_program(name: str) -> Contest:
    plain, make = PROGRAMS[name]
    fused = nd.fuse(plain)
    ours, theirs, fresh = (make(np.random.default_rng(0), 1000) for _ in range(3))
    return Contest(lambda: fused(*ours), {"numpy": lambda: plain(*theirs)}, lambda _: compare(fused, plain, fresh))
