"""NumPy's less common ufuncs, and ND4J's own functions, on a million elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import ndops as nd

from .. import peers
from ..cases import Contest, case, close_to, normal, peer
from ..contests import wide

MILLION = 1_000_000
FLOATS = ["float32", "float64"]
# PyTorch's name for a ufunc, where it has another.
_IN_TORCH = {"degrees": "rad2deg", "fabs": "abs", "invert": "bitwise_not"}


def _contest(ours: Callable[..., Any], in_numpy: Callable[..., Any], in_torch: Any, *inputs: np.ndarray) -> Contest:
    """`in_torch` takes the module and the tensors, or is None."""
    rivals = {"numpy": lambda: in_numpy(*inputs), **(peers.with_torch(in_torch, *inputs) if in_torch else {})}
    check = close_to(in_numpy(*inputs), rtol=1e-4, atol=1e-5)
    return Contest(lambda: ours(*inputs), rivals, check)


def _ufunc(name: str, *inputs: np.ndarray) -> Contest:
    theirs = getattr(peer("torch"), _IN_TORCH.get(name, name), None)
    return _contest(getattr(nd, name), getattr(np, name), theirs and (lambda _, *tensors: theirs(*tensors)), *inputs)


def _floats(dtype: str, seed: int = 0) -> np.ndarray:
    return 3 * normal(MILLION, dtype=np.dtype(dtype), seed=seed)


@case(
    "ufuncs",
    "{name} {dtype}",
    name="exp2 cbrt degrees fabs signbit spacing modf frexp nan_to_num".split(),
    dtype=FLOATS,
)
def of_one(name: str, dtype: str) -> Contest:
    return _ufunc(name, _floats(dtype))


@case(
    "ufuncs",
    "{name} {dtype}",
    name="hypot logaddexp logaddexp2 fmax copysign heaviside nextafter divmod isclose float_power ldexp".split(),
    dtype=FLOATS,
)
def of_two(name: str, dtype: str) -> Contest:
    x, y = _floats(dtype), _floats(dtype, 1)
    return _ufunc(name, np.abs(x) if name == "float_power" else x, y.astype(np.int32) if name == "ldexp" else y)


@case("ufuncs", "{name} {dtype}", name=["invert", "bitwise_count", "gcd", "lcm"], dtype=["uint8", "int64"])
def of_integers(name: str, dtype: str) -> Contest:
    both = np.random.default_rng(0).integers(0, MILLION, (2, MILLION)).astype(dtype)
    return _ufunc(name, *both[: getattr(np, name).nin])


@case("ufuncs", "round to 2 places {dtype}", dtype=FLOATS)
def rounding(dtype: str) -> Contest:
    return _contest(lambda x: nd.round(x, 2), lambda x: x.round(2), lambda _, t: t.round(decimals=2), _floats(dtype))


@case("ufuncs", "{name} {dtype}", name=["gammainc", "gammaincc"], dtype=FLOATS)
def incomplete_gamma(name: str, dtype: str) -> Contest:
    a, x = np.abs(_floats(dtype)) + 0.5, np.abs(_floats(dtype, 1))
    function = getattr(peer("scipy.special"), name)
    rivals = {"scipy": lambda: function(a, x), **peers.with_torch(lambda m, *t: getattr(m.special, name)(*t), a, x)}
    return Contest(lambda: getattr(nd, name)(a, x), rivals, close_to(function(wide(a), wide(x)), atol=1e-37))


# Each as a function of a module, NumPy or PyTorch, and one or two arrays.
_FORMULAS: dict[str, Callable[..., Any]] = {
    "gelu_sigmoid": lambda m, x: x / (1 + np.exp(-1.702 * x)) if m is np else x * m.sigmoid(1.702 * x),
    "scaled_tanh": lambda m, x: 1.7159 * m.tanh(2 / 3 * x),
    "tan_derivative": lambda m, x: m.cos(x) ** -2,
    "arcsinh_derivative": lambda m, x: 1 / np.sqrt(x * x + 1) if m is np else m.rsqrt(x * x + 1),
    "power_derivative": lambda m, x, y: y * x ** (y - 1),
    "log_base": lambda m, x, y: m.log(x) / m.log(y),
    "truncate_divide": lambda m, x, y: np.trunc(x / y) if m is np else m.div(x, y, rounding_mode="trunc"),
    "relative_error": lambda m, x, y: abs(x - y) / (abs(x) + abs(y)),
    "log_poisson_loss": lambda m, x, y: m.exp(y) - x * y,
}


@case("ufuncs", "{name} float32", name=_FORMULAS)
def written_out(name: str) -> Contest:
    formula = _FORMULAS[name]
    inputs = [np.abs(_floats("float32", seed)) + 0.01 for seed in range(formula.__code__.co_argcount - 1)]
    return _contest(getattr(nd, name), lambda *arrays: formula(np, *arrays), formula, *inputs)
