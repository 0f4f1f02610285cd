"""Random numbers on all cores, which do not depend on the threads, the layout or the split into calls.

>>> g = nd.random.Generator(42)
>>> g.standard_normal((1000, 1000), np.float32)

The functions of this module draw from a default generator. The operating system seeds it, and
seeds it again in a forked child.
"""

from __future__ import annotations

import typing as _typing

from .._binding import loader as _loader
from ._generator import Generator

__all__ = [
    "Generator",
    "alpha_dropout",
    "bernoulli",
    "binomial",
    "choice",
    "default_generator",
    "dropout",
    "exponential",
    "gamma",
    "integers",
    "lognormal",
    "merge",
    "normal",
    "permutation",
    "poisson",
    "random",
    "shuffle",
    "standard_normal",
    "truncated_normal",
    "uniform",
]


class _DefaultGenerator(Generator):
    __slots__ = ()

    def __reduce__(self) -> _typing.Any:
        # By name: workers that were sent its state would all draw the same numbers.
        return "default_generator"


def _reseed() -> None:
    default_generator.state = Generator().state


default_generator: Generator = _DefaultGenerator()
_loader.in_forked_child(_reseed)

alpha_dropout = default_generator.alpha_dropout
bernoulli = default_generator.bernoulli
binomial = default_generator.binomial
choice = default_generator.choice
dropout = default_generator.dropout
exponential = default_generator.exponential
gamma = default_generator.gamma
integers = default_generator.integers
lognormal = default_generator.lognormal
merge = default_generator.merge
normal = default_generator.normal
permutation = default_generator.permutation
poisson = default_generator.poisson
random = default_generator.random
shuffle = default_generator.shuffle
standard_normal = default_generator.standard_normal
truncated_normal = default_generator.truncated_normal
uniform = default_generator.uniform
