"""Each library's way to do an array op, for the groups and the sweep. A library that lacks the op is left out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .cases import Call, peer


def tensor(a: np.ndarray) -> Any:
    torch = peer("torch")
    return (
        torch.from_numpy(a.view(np.int16)).view(torch.bfloat16) if a.dtype.name == "bfloat16" else torch.from_numpy(a)
    )


def with_torch(function: Callable[..., Any], *arrays: np.ndarray) -> dict[str, Call]:
    """`function(torch, *tensors)` on views of the arrays."""
    if not (torch := peer("torch")):
        return {}
    tensors = [tensor(a) for a in arrays]
    return {"torch": lambda: function(torch, *tensors)}


def with_numexpr(expression: str, out: np.ndarray | None = None, **arrays: np.ndarray) -> dict[str, Call]:
    if not (numexpr := peer("numexpr")):
        return {}
    return {"numexpr": lambda: numexpr.evaluate(expression, arrays, {}, out=out)}


# numexpr's spelling of an elementwise op. Its constants are integers, which keep float32 as it is.
_EXPRESSIONS = {
    "add": "x + y",
    "subtract": "x - y",
    "multiply": "x * y",
    "divide": "x / y",
    "sigmoid": "1 / (1 + exp(-x))",
    **{name: f"{name}(x)" for name in ["exp", "log", "tanh", "sin", "sqrt"]},
}


def reference(name: str) -> Callable[..., Any]:
    """NumPy's elementwise function, or its formula in NumPy."""
    return {"sigmoid": lambda x: 1 / (1 + np.exp(-x)), "relu": lambda x: np.maximum(x, 0)}.get(name) or getattr(
        np, name
    )


def elementwise(name: str, *inputs: np.ndarray, out: np.ndarray | None = None) -> dict[str, Call]:
    into = {} if out is None else {"out": out}
    function = reference(name)
    peers: dict[str, Call] = {"numpy": lambda: function(*inputs, **into)}
    if name == "sigmoid" and (special := peer("scipy.special")):
        peers["scipy"] = lambda: special.expit(*inputs, **into)
    if name in _EXPRESSIONS and inputs[0].dtype in (np.float32, np.float64):
        peers |= with_numexpr(_EXPRESSIONS[name], out, **dict(zip("xy", inputs, strict=False)))
    if torch := peer("torch"):
        tensors, op = [tensor(a) for a in inputs], getattr(torch, name)
        tensor_into = {key: tensor(a) for key, a in into.items()}
        peers["torch"] = lambda: op(*tensors, **tensor_into)
    return peers


def reduction(name: str, x: np.ndarray, axis: Any) -> dict[str, Call]:
    method = getattr(x, name, None)  # a method costs less than NumPy's function
    peers: dict[str, Call] = {"numpy": (lambda: method(axis)) if method else (lambda: getattr(np, name)(x, axis))}
    if name.startswith("nan") and not isinstance(axis, tuple) and (bottleneck := peer("bottleneck")):
        function = getattr(bottleneck, name)
        peers["bottleneck"] = lambda: function(x, axis)
    torch = peer("torch")
    if op := getattr(torch, {"max": "amax", "min": "amin"}.get(name, name), None):
        t, keywords = tensor(x), {} if axis is None else {"dim": axis}
        if name in ("var", "std"):
            keywords["correction"] = 0
        if x.dtype.kind in "biu" and name == "mean":
            keywords["dtype"] = torch.float64
        if x.dtype.kind not in "biu" or name not in ("var", "std"):
            peers["torch"] = lambda: op(t, **keywords)
    return peers


def softmax_reference(x: np.ndarray, axis: int) -> np.ndarray:
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def softmax(x: np.ndarray, axis: int) -> dict[str, Call]:
    return {"numpy": lambda: softmax_reference(x, axis), **with_torch(lambda torch, t: torch.softmax(t, axis), x)}
