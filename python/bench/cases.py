"""What a group file uses to describe its cases.

    @case("reduce", "sum 4000x1000 axis={axis}", axis=[None, 0, 1])
    def total(axis: int | None) -> Contest:
        x = normal(4000, 1000)
        peers = {"numpy": lambda: x.sum(axis)}
        if torch := peer("torch"):
            t = torch.from_numpy(x)
            peers["torch"] = lambda: t.sum(axis)
        return Contest(lambda: nd.sum(x, axis), peers, close_to(x.sum(axis, np.float64)), nbytes=x.nbytes)

The function runs only if its case is selected, and its arrays are freed before the next one.
"""

from __future__ import annotations

import functools
import importlib
import itertools
import os
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import groups

# The least geometric mean and the least single ratio of each group. The row "all" covers the first ones.
FIRST_TARGETS = {
    "elementwise": (1.8, 0.9),
    "reduce": (3.3, 0.9),
    "catalogue": (8.0, 1.0),
    "linalg": (1.3, 0.9),
    "random": (7.0, 3.0),
    "fused": (4.0, 2.0),
    "small": (2.2, 0.7),
    "word2vec": (4.0, 3.0),
}
TARGETS = FIRST_TARGETS | {
    "ufuncs": (1.5, 0.9),
    "complex": (2.0, 1.0),
    "order": (6.0, 1.2),
    "windows": (5.0, 1.5),
    "groups": (5.0, 1.0),
    "compiled": (1.8, 0.9),
    "programs": (2.5, 0.9),
    "jobs": (6.0, 4.0),
}

Call = Callable[[], Any]
Check = Callable[[Any], None]


@dataclass
class Contest:
    """One job, as each library does it."""

    ours: Call
    peers: dict[str, Call]
    check: Check  # given our result, raises AssertionError if it is wrong
    nbytes: int = 0  # the least that must be read and written, for the streaming floor
    flops: int = 0  # in float32 operations (a float64 one counts twice), for the arithmetic floor


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    build: Callable[[], Contest]

    def matches(self, filters: list[str]) -> bool:
        """Whether, for some filter, each of its words is the group or a part of the name."""
        return not filters or any(
            all(word == self.group or word in self.name.lower() for word in text.lower().split()) for text in filters
        )


Builder = Callable[..., Contest]

_cases: list[Case] = []
missing_peers: set[str] = set()


def case(group: str, name: str, /, **choices: Iterable[Any]) -> Callable[[Builder], Builder]:
    """Register a case for each combination of `choices`, which fill in `name` and go to the function."""

    def register(build: Builder) -> Builder:
        for values in itertools.product(*choices.values()):
            chosen = dict(zip(choices, values, strict=True))
            _cases.append(Case(group, name.format(**chosen), functools.partial(build, **chosen)))
        return build

    return register


def discover() -> list[Case]:
    for module in pkgutil.iter_modules(groups.__path__):
        importlib.import_module(f"{groups.__name__}.{module.name}")
    rank = {group: i for i, group in enumerate(TARGETS)}
    return sorted(_cases, key=lambda c: (rank.get(c.group, len(rank)), c.group))


@functools.cache
def peer(module: str) -> Any:
    """The module, or None if it is not installed, which the report then says."""
    try:
        return importlib.import_module(module)
    except ImportError:
        missing_peers.add(module.partition(".")[0])
        return None


def workers() -> int:
    """The thread count, for a peer that takes it as an argument."""
    return int(os.environ["OMP_NUM_THREADS"])


def normal(*shape: int, dtype: Any = np.float32, seed: int = 0) -> np.ndarray:
    drawn = np.float64 if dtype == np.float64 else np.float32
    return np.random.default_rng(seed).standard_normal(shape, drawn).astype(dtype, copy=False)


def with_gaps(x: np.ndarray, share: float) -> np.ndarray:
    x[np.random.default_rng(1).random(x.shape) < share] = np.nan
    return x


def close_to(expected: Any, rtol: float = 1e-6, atol: float = 0.0) -> Check:
    """A check of shape and values. Integers must be equal, and a tuple is checked item by item."""

    def check(result: Any) -> None:
        pairs = zip(result, expected, strict=True) if isinstance(expected, tuple) else [(result, expected)]
        for got, want in pairs:
            got, want = np.asarray(got), np.asarray(want)
            assert got.shape == want.shape, f"the shape is {got.shape}, not {want.shape}"
            if want.dtype.kind in "biu":
                np.testing.assert_array_equal(got, want)
            else:
                np.testing.assert_allclose(
                    got.astype(np.result_type(want, np.float32), copy=False), want, rtol=rtol, atol=atol
                )

    return check
