"""`nd.fuse` against the compilers, on the same function, and against PyTorch's own op where it has one."""

from __future__ import annotations

import types
from collections.abc import Callable
from typing import Any

import numpy as np

import ndops as nd

from .. import peers
from ..cases import Call, Contest, case, close_to, normal, peer
from ..contests import wide


def with_jax(function: Any, *arrays: np.ndarray) -> dict[str, Call]:
    """The function with jax.numpy for np, on arrays that JAX already owns."""
    if not (jax := peer("jax")):
        return {}
    jax.config.update("jax_enable_x64", True)
    compiled = jax.jit(types.FunctionType(function.__code__, function.__globals__ | {"np": jax.numpy}))
    owned = [jax.numpy.array(x) for x in arrays]
    compiled(*owned)
    return {"jax": lambda: compiled(*owned).block_until_ready()}


def with_numba(function: Any, *arrays: np.ndarray) -> dict[str, Call]:
    """On one thread and on all, since either may be the faster."""
    if not (numba := peer("numba")):
        return {}
    serial, parallel = numba.njit(function), numba.njit(parallel=True)(function)
    serial(*arrays), parallel(*arrays)
    return {"numba": lambda: serial(*arrays), "numba parallel": lambda: parallel(*arrays)}


def contest(function: Any, *arrays: np.ndarray, numba: Any = None, torch: Callable[..., Any] | None = None) -> Contest:
    """`numba` is the function in the NumPy that Numba takes, where that is less."""
    fused, expected = nd.fuse(function), function(*map(wide, arrays))
    rivals = {"numpy": lambda: function(*arrays)} | with_jax(function, *arrays) | with_numba(numba or function, *arrays)
    rivals |= peers.with_torch(torch, *arrays) if torch else {}
    tolerance = 1e-5 if arrays[0].itemsize == 4 else 1e-11
    check = close_to(expected, tolerance, tolerance * np.abs(expected).mean())
    return Contest(
        lambda: fused(*arrays), rivals, check, sum(x.nbytes for x in arrays) + expected.size * arrays[0].itemsize
    )


# Numba would widen float32 beside a Python float.
C0, C1, C2, C3, C4, C5 = np.float32([1, 0.5, 0.25, 0.125, 0.0625, 0.03125])
THIRD, EPSILON = np.float32([1 / 3, 1e-5])


def polynomial(x):
    return C0 + x * (C1 + x * (C2 + x * (C3 + x * (C4 + x * C5))))


@case("compiled", "10-op polynomial of {n}", n=[1000, 32000, 4000000])
def horner(n: int) -> Contest:
    return contest(polynomial, normal(n))


def selects(x, y):
    return np.where(x > C0, x - y, np.where(x < -C1, x * y, np.where(y > C2, y, x + C3)))


@case("compiled", "chain of selects of 1000000")
def choices() -> Contest:
    return contest(selects, normal(1000000), normal(1000000, seed=1))


def haversine(lat1, lon1, lat2, lon2):
    half = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6371.0 * np.arcsin(np.sqrt(half))


@case("compiled", "float64 haversine of 1000000")
def sphere() -> Contest:
    return contest(haversine, *np.random.default_rng(0).uniform(-1, 1, (4, 1000000)))


def layer_norm(x, gain, bias):
    centred = x - x.mean(axis=1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + EPSILON) * gain + bias


def layer_norm_for_numba(x, gain, bias):
    length = np.float32(x.shape[1])
    centred = x - (x.sum(axis=1) / length).reshape(-1, 1)
    return centred / np.sqrt((centred * centred).sum(axis=1) / length + EPSILON).reshape(-1, 1) * gain + bias


@case("compiled", "layer norm 4000x1000")
def normalised() -> Contest:
    def own(torch: Any, x: Any, gain: Any, bias: Any) -> Any:
        return torch.nn.functional.layer_norm(x, gain.shape, gain, bias)

    arrays = normal(4000, 1000), normal(1000, seed=1), normal(1000, seed=2)
    return contest(layer_norm, *arrays, numba=layer_norm_for_numba, torch=own)


def softmax(x):
    e = np.exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def softmax_for_numba(x):
    e = np.exp(x - np.array([row.max() for row in x]).reshape(-1, 1))
    return e / e.sum(axis=1).reshape(-1, 1)


@case("compiled", "written-out softmax 4000x1000")
def written_out() -> Contest:
    return contest(softmax, normal(4000, 1000), numba=softmax_for_numba, torch=lambda torch, x: torch.softmax(x, 1))


def blur(x):
    across = (x[:, :-2] + x[:, 1:-1] + x[:, 2:]) * THIRD
    return (across[:-2] + across[1:-1] + across[2:]) * THIRD


@case("compiled", "two-stage stencil 2000x2000")
def stencil() -> Contest:
    return contest(blur, normal(2000, 2000))


def gravity(x, y, z, mass):
    dx, dy, dz = x - x.reshape(-1, 1), y - y.reshape(-1, 1), z - z.reshape(-1, 1)
    squared = dx * dx + dy * dy + dz * dz + C4
    pull = mass / (squared * np.sqrt(squared))
    return np.stack(((dx * pull).sum(axis=1), (dy * pull).sum(axis=1), (dz * pull).sum(axis=1)))


@case("compiled", "all-pairs gravity of 2000")
def all_pairs() -> Contest:
    return contest(gravity, *(normal(2000, seed=seed) for seed in range(3)), np.abs(normal(2000, seed=3)))
