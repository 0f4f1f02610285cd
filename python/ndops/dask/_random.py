"""Random Dask arrays that equal the draw on one machine, under any chunking."""

# mypy: allow-untyped-calls

from __future__ import annotations

import math
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from .. import random as eager
from .._operands import Array
from .._operands.foreign import view
from ..random._generator import integer_bounds
from ..random._stream import as_shape
from ._graph import Lazy, alone, as_lazy, elementwise, meta


def _draw_chunk(
    stream: eager.Generator, method: str, fixed: dict[str, Any], names: list[str], *arrays: Array, block_info: Any
) -> Any:
    """It leaves `stream` as it is, so a task that runs again draws the same numbers."""
    place = block_info[None]
    part = stream.chunk(place["shape"], [start for start, _ in place["array-location"]])
    size = {"size": place["chunk-shape"]} if "size" in fixed else {}
    return alone(getattr(part, method), **fixed | size, **dict(zip(names, arrays, strict=True)))


def _spread(x: Lazy, shape: tuple[int, ...], chunks: Any) -> Lazy:
    """x, broadcast to `shape` and cut into `chunks`, with no repeated element stored."""
    own = zip(x.shape, chunks[len(shape) - x.ndim :], strict=True)
    x = x.rechunk(tuple((1,) if n == 1 else lengths for n, lengths in own)) if x.ndim else x
    if x.shape == shape and x.chunks == chunks:
        return x
    return elementwise(_broadcast_like, x.dtype, "broadcast", da.zeros(shape, chunks=chunks, dtype=bool), x)


def _broadcast_like(model: Array, x: Array) -> Array:
    return np.broadcast_to(x, model.shape)


class Generator:
    """`nd.random.Generator` for Dask arrays. Each method also takes `chunks`, and none takes `out`.

    `seed` is a seed, or an `nd.random.Generator` whose stream this one then shares. A call moves the
    stream at once, as far as the whole draw would. Parameters may be Dask arrays; `chunks` defaults to
    those of the first one that has the result's shape, and otherwise to "auto".
    """

    def __init__(self, seed: Any = None) -> None:
        self._stream = seed if isinstance(seed, eager.Generator) else eager.Generator(seed)

    def _draw(self, method: str, parameters: dict[str, Any], chunks: Any, /, **fixed: Any) -> Lazy:
        """`parameters` broadcast, and `fixed` go to each chunk whole."""
        arrays = {}
        for name, value in parameters.items():
            if value is None or np.isscalar(value):
                fixed[name] = value
            else:
                arrays[name] = as_lazy(value, name)
        if any(math.isnan(array.size) for array in arrays.values()):
            raise ValueError("a parameter's chunk sizes are unknown: call its compute_chunk_sizes()")
        size = fixed.get("size")
        shape = np.broadcast_shapes(*(a.shape for a in arrays.values())) if size is None else as_shape(size)
        if min(shape, default=0) < 0:
            raise ValueError(f"size must not be negative, and is {shape}")
        for name, array in arrays.items():
            if np.broadcast_shapes(array.shape, shape) != shape:
                raise ValueError(f"{name} has shape {array.shape}, which does not broadcast to size {shape}")

        # An empty draw checks the other arguments before the stream moves.
        empty = {name: np.empty(0, array.dtype) for name, array in arrays.items()}
        dtype = getattr(eager.Generator(0), method)(**fixed | ({"size": 0} if "size" in fixed else {}), **empty).dtype
        if chunks is None:
            given = (a for name, a in arrays.items() if a.shape == shape and isinstance(parameters[name], da.Array))
            chunks = next((a.chunks for a in given), "auto")
        chunks = da.core.normalize_chunks(chunks, shape, dtype=dtype)
        spread = [_spread(array, shape, chunks) for array in arrays.values()]
        task = partial(_draw_chunk, self._stream.reserve(math.prod(shape)), method, fixed, list(arrays))
        return da.map_blocks(task, *spread, chunks=chunks, meta=meta(len(shape), dtype))

    def random(self, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> Lazy:
        return self._draw("random", {}, chunks, size=size, dtype=dtype)

    def standard_normal(self, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> Lazy:
        return self._draw("standard_normal", {}, chunks, size=size, dtype=dtype)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = None,
        endpoint: bool = False,
        *,
        chunks: Any = None,
    ) -> Lazy:
        low, high, endpoint = integer_bounds(low, high, endpoint)
        return self._draw("integers", {"low": low, "high": high}, chunks, size=size, dtype=dtype, endpoint=endpoint)

    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Any = None, dtype: Any = None, *, chunks: Any = None
    ) -> Lazy:
        return self._draw("uniform", {"low": low, "high": high}, chunks, size=size, dtype=dtype)

    def normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = None, *, chunks: Any = None
    ) -> Lazy:
        return self._draw("normal", {"loc": loc, "scale": scale}, chunks, size=size, dtype=dtype)

    def lognormal(
        self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None, dtype: Any = None, *, chunks: Any = None
    ) -> Lazy:
        return self._draw("lognormal", {"mean": mean, "sigma": sigma}, chunks, size=size, dtype=dtype)

    def truncated_normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = None, *, chunks: Any = None
    ) -> Lazy:
        return self._draw("truncated_normal", {"loc": loc, "scale": scale}, chunks, size=size, dtype=dtype)

    def exponential(self, scale: Any = 1.0, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> Lazy:
        return self._draw("exponential", {"scale": scale}, chunks, size=size, dtype=dtype)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> Lazy:
        return self._draw("gamma", {"shape": shape, "scale": scale}, chunks, size=size, dtype=dtype)

    def poisson(self, lam: Any = 1.0, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> Lazy:
        return self._draw("poisson", {"lam": lam}, chunks, size=size, dtype=dtype)

    def bernoulli(self, p: Any = 0.5, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> Lazy:
        return self._draw("bernoulli", {"p": p}, chunks, size=size, dtype=dtype)

    def binomial(self, n: Any, p: Any, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> Lazy:
        return self._draw("binomial", {"n": n, "p": p}, chunks, size=size, dtype=dtype)

    def dropout(self, x: Any, keep: Any, inverted: bool = True, *, chunks: Any = None) -> Lazy:
        return self._draw("dropout", {"x": as_lazy(x), "keep": keep}, chunks, inverted=inverted)

    def alpha_dropout(self, x: Any, keep: Any, *, chunks: Any = None) -> Lazy:
        return self._draw("alpha_dropout", {"x": as_lazy(x), "keep": keep}, chunks)

    def merge(self, x: Any, y: Any, p: float = 0.5, *, chunks: Any = None) -> Lazy:
        return self._draw("merge", {"x": x, "y": y}, chunks, p=p)

    def choice(self, a: Any, size: Any = None, *, p: Any = None, chunks: Any = None) -> Lazy:
        """With replacement, from a vector or from `range(a)`. Each task gets all of `a` and `p`."""
        values, weights = view(a, "a").copy(), None if p is None else view(p, "p").copy()
        if values.ndim > 1:
            raise ValueError(f"a must be an integer or a vector, but has shape {values.shape}")
        return self._draw("choice", {}, chunks, a=values, size=size, p=weights)
