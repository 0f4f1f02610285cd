from __future__ import annotations

import math

import numpy as np

import ndops as nd

from .. import contests, peers
from ..cases import Contest, case, close_to, normal, peer


@case("catalogue", "{name} 365x90x180 axis=0, 30% NaN", name=["nanmean", "nanstd", "nanmax"])
def gaps(name: str) -> Contest:
    x = normal(365, 90, 180)
    x[np.random.default_rng(1).random(x.shape) < 0.3] = np.nan
    return contests.reduction(name, x, 0)


@case("catalogue", "softmax {shape[0]}x{shape[1]}", shape=[(4000, 1000), (400_000, 10)])
def softmax(shape: tuple[int, int]) -> Contest:
    return contests.softmax(normal(*shape), -1)


@case("catalogue", "gelu 1M")
def gelu() -> Contest:
    x = normal(1_000_000)
    rivals = peers.with_torch(lambda torch, t: torch.nn.functional.gelu(t), x)
    if special := peer("scipy.special"):
        rivals["scipy"] = lambda: x * special.ndtr(x)
    expected = [v * math.erfc(-v / math.sqrt(2)) / 2 for v in x.tolist()]
    return Contest(lambda: nd.gelu(x), rivals, close_to(expected, rtol=1e-5, atol=1e-7), 2 * x.nbytes)


@case("catalogue", "sin 1M float64")
def sine() -> Contest:
    return contests.elementwise("sin", 10 * normal(1_000_000, dtype=np.float64))


@case("catalogue", "mean by channel, uint8 NHWC 32x224x224x3")
def channel_mean() -> Contest:
    return contests.reduction("mean", np.random.default_rng(0).integers(0, 256, (32, 224, 224, 3), np.uint8), (0, 1, 2))


@case("catalogue", "var 4000x1000 float16 axis=0")
def half_variance() -> Contest:
    return contests.reduction("var", normal(4000, 1000, dtype=np.float16), 0)
