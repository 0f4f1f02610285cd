"""Prints a digest of each result that must have the same bits on every platform.

Those are the elementwise ops, alone and fused, and the seeded streams. `.ci/check-platforms` compares what this prints
on two platforms. It needs NumPy alone, and makes its inputs with exact arithmetic.
"""

import functools
import inspect
import re
import sys
import zlib
from pathlib import Path

import numpy as np

import ndops as nd
from ndops._binding.generated_ops import OPS

DTYPES = "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()
INPUTS = {"transform": 1, "binary": 2, "ternary": 3}
COUNT = 509  # leaves a partial vector


@functools.cache
def operand(dtype, seed):
    """Any bits at all, moderate numbers and special values, in a shuffled order."""
    dtype, source = np.dtype(dtype), np.random.PCG64(seed)
    if dtype.kind == "c":
        return np.stack([operand(f"f{dtype.itemsize // 2}", 2 * seed + i) for i in (10, 11)], 1).view(dtype).ravel()
    bits, order = source.random_raw((2, COUNT))
    if dtype.kind == "b":
        return bits % 2 == 0
    values = bits.astype(f"u{dtype.itemsize}").view(dtype)
    if dtype.kind == "f":
        values[150:] = (bits[150:].view("i8") >> 11) / (1 << 46 + order[150:] % 8)
        values[:48] = np.tile([0.0, -0.0, 1, -1, 0.5, 2, 2.5, -3, np.inf, -np.inf, np.nan, 6e-8], 4)
    else:
        values[250:] = bits[250:] % 40
    return values[np.argsort(order)]


def digest(result):
    """Processors differ in the sign and payload of a NaN, so all count as one."""
    if isinstance(result, tuple):
        return " ".join(map(digest, result))
    parts = result.view(result.real.dtype)
    if parts.dtype.kind == "f":
        parts = np.where(parts == parts, parts, np.nan)
    return f"{result.dtype}:{zlib.crc32(parts.tobytes()):08x}"


def elementwise():
    for name, op in OPS.items():
        if op.family not in INPUTS or not hasattr(nd, name) or name in ("astype", "fill", "copyto"):
            continue
        function, count = getattr(nd, name), INPUTS[op.family]
        parameters = list(inspect.signature(function).parameters.values())[count:]
        needed = {p.name: 2 for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD}
        for dtype in DTYPES:
            inputs = [operand(dtype, i) for i in range(count)]
            if name in ("power", "float_power") and dtype[0] == "c":
                continue  # Go's package math, on which they rest, rounds differently on arm64
            if name == "power" and dtype[0] == "i":
                inputs[1] = inputs[1] & 15
            try:
                yield f"{name} {dtype}", function(*inputs, **needed)
            except (TypeError, ValueError):  # the op does not take this dtype
                pass
    for source in DTYPES[:-2]:
        for target in DTYPES:
            yield f"astype {source} {target}", nd.astype(operand(source, 0), target)


def executable_memory():
    return re.findall(r"(?m)^(\S+) r-xp \S+ 00:00 0 *$", Path("/proc/self/maps").read_text())


def call_until_compiled(function, inputs):
    before = executable_memory()
    for _ in range(100):
        for _ in range(4):
            function(*inputs)
        if executable_memory() != before:
            return
    raise AssertionError("the expression was never compiled")


def fused():
    formulas = {
        "polynomial": lambda x, y: ((3 * x + y) * x - 0.5) * x / (1 + y * y),
        "functions": lambda x, y: nd.tanh(x) * nd.exp(-abs(y)) + nd.log1p(x * x) - nd.sqrt(abs(y)),
        "choices": lambda x, y: nd.where((x > y) & (y != 1), nd.floor(x), nd.maximum(x, y)),
        "hard arguments": lambda x, y: nd.sin(x) + nd.cos(y),
    }
    for name, formula in formulas.items():
        for dtype in ("f4", "f8"):
            function, inputs = nd.fuse(formula), [np.tile(operand(dtype, i), 41) for i in range(2)]
            if sys.platform == "linux":
                call_until_compiled(function, inputs)
            yield f"fuse {name} {dtype}", function(*inputs)


def streams():
    x = operand("f4", 0)
    draws = {
        "integers": lambda g: g.integers(-5, 10**12, COUNT),
        "poisson": lambda g: g.poisson([[0.5], [30], [1e6]], (3, COUNT)),
        "binomial": lambda g: g.binomial([[5], [1000]], 0.3, (2, COUNT)),
        "bernoulli": lambda g: g.bernoulli(0.3, COUNT),
        "dropout": lambda g: g.dropout(x, 0.7),
        "alpha_dropout": lambda g: g.alpha_dropout(x, 0.7),
        "permutation": lambda g: g.permutation(COUNT),
        "choice": lambda g: g.choice(4, COUNT, p=[0.125, 0.5, 0.25, 0.125]),
    }
    for name, draw in draws.items():
        yield f"random {name}", draw(nd.random.Generator(7))
    continuous = {"random": (), "uniform": (-1, 3), "standard_normal": (), "normal": (1, 3), "lognormal": (0.1, 0.7)}
    continuous |= {"exponential": (3,), "gamma": (0.4,), "truncated_normal": (1, 3)}
    for name, parameters in continuous.items():
        for dtype in ("f4", "f8"):
            yield f"random {name} {dtype}", getattr(nd.random.Generator(7), name)(*parameters, size=5003, dtype=dtype)


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        for results in (elementwise(), fused(), streams()):
            for label, result in results:
                print(label, digest(result))
