"""The distributions, with the argument names of `np.random.Generator`."""

from __future__ import annotations

import math
import operator
from collections.abc import MutableSequence
from typing import Any

import numpy as np

from .._operands import Array
from .._operands.arrays import as_array, check_out
from .._operands.dtypes import flags, same_kind
from .._operands.foreign import is_a, view
from .._operands.numbers import number
from .._ops.assign import astype, copyto
from . import _orders
from ._stream import POSITIONS, Stream, as_shape

# NDOPS_RANDOM_*
_RANDOM, _UNIFORM, _INTEGERS, _INTEGERS_CLOSED, _STANDARD_NORMAL, _NORMAL, _LOGNORMAL, _TRUNCATED_NORMAL = range(8)
_EXPONENTIAL, _GAMMA, _POISSON, _BERNOULLI, _BINOMIAL, _DROPOUT, _PLAIN_DROPOUT, _ALPHA_DROPOUT = range(8, 16)
_MERGE, _CHOICE, _WEIGHTED_CHOICE, _CATEGORICAL = range(16, 20)


def _real(value: Any, name: str) -> Any:
    return float(value) if isinstance(value, (float, int)) else as_array(value, name)


def _whole(value: Any, name: str) -> Any:
    """An int or an integer array. Floats pass if they are whole, as in `integers(1e6)`."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int):
        if not -(2**63) <= value < POSITIONS:
            raise ValueError(f"{name} = {value} is out of bounds for 64-bit integers")
        return int(value)
    array = as_array(value, name)
    if array.dtype.kind in "biuc":
        return array
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int64)
    if not np.array_equal(whole, array):
        raise ValueError(f"{name} must be a whole number that fits in int64")
    return whole


def _exact(value: Any) -> Any:
    """A list of numbers that NumPy would round or box, such as [0, 2**63], as an array of Python's own."""
    if isinstance(value, list | tuple) and np.asarray(value).dtype.kind in "fO":
        return np.array(value, object)
    return value


def _is_boxed(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def _unboxed(value: Any, name: str) -> Any:
    if not _is_boxed(value):
        return value
    numbers = [int(_whole(item, name)) for item in value.flat]
    unsigned = max(numbers, default=0) >= 2**63
    if unsigned and min(numbers) < 0:
        raise ValueError(f"{name} runs from {min(numbers)} to {max(numbers)}, which no 64-bit integer type holds")
    return np.array(numbers, np.uint64 if unsigned else np.int64).reshape(value.shape)


def integer_bounds(low: Any, high: Any, endpoint: bool) -> tuple[Any, Any, bool]:
    """The arguments of `integers`, with Python's integers brought exactly into 64 bits."""
    low, high = (0, _exact(low)) if high is None else (_exact(low), _exact(high))
    if not endpoint:
        if isinstance(high, int | float) and high == POSITIONS:
            high, endpoint = POSITIONS - 1, True
        elif _is_boxed(high) and np.any(high == POSITIONS):
            below = [POSITIONS - 1 if item == POSITIONS else int(_whole(item, "high")) - 1 for item in high.flat]
            high, endpoint = np.array(below, object).reshape(high.shape), True
    return _unboxed(low, "low"), _unboxed(high, "high"), endpoint


def _is_supported(array: Array) -> bool:
    try:
        return bool(flags(array.dtype))
    except TypeError:
        return False


def _weights(p: Any, count: int) -> Array:
    weights = as_array(p, "p")
    if weights.shape != (count,):
        raise ValueError(f"choice: there are {count} values, but p has shape {weights.shape}")
    return weights


class Generator(Stream):
    """A stream of random numbers, in which each element that is drawn takes the next position.

    An integer `seed` below 2**64 gives the same stream in C and Go. Whatever else NumPy takes as a seed
    is reduced to such a key, and None asks the operating system for one.

    Parameters broadcast. `size` defaults to their shape, and `dtype` to that of `out` or else to
    float64 (int64 for counts). `out` may have any layout. Threads may share a generator, and never
    receive the same numbers. A refused call leaves `out` and the position as they were.
    """

    __module__ = "ndops.random"  # pickles name the public path
    __slots__ = ()

    def _at(self, key: int, position: int) -> Generator:
        generator = Generator(key)
        generator._state.position = position
        return generator

    def random(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Uniform on [0, 1)."""
        return self._sample(_RANDOM, (), size, dtype, out)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Uniform on [low, high), with both ends rounded to the dtype."""
        return self._sample(_UNIFORM, (_real(low, "low"), _real(high, "high")), size, dtype, out)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: bool = False, out: Any = None
    ) -> Any:
        """Uniform on the integers from `low` up to `high`, which `endpoint` includes; or from 0 up to `low`."""
        low, high, endpoint = integer_bounds(low, high, endpoint)
        bounds = _whole(low, "low"), _whole(high, "high")
        return self._sample(_INTEGERS_CLOSED if endpoint else _INTEGERS, bounds, size, dtype, out, np.int64)

    def standard_normal(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Normal with mean 0 and standard deviation 1."""
        return self._sample(_STANDARD_NORMAL, (), size, dtype, out)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Normal with mean `loc` and standard deviation `scale`."""
        return self._sample(_NORMAL, (_real(loc, "loc"), _real(scale, "scale")), size, dtype, out)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """The exponential of `normal(mean, sigma)`."""
        return self._sample(_LOGNORMAL, (_real(mean, "mean"), _real(sigma, "sigma")), size, dtype, out)

    def truncated_normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = None, out: Any = None
    ) -> Any:
        """`normal(loc, scale)`, given that it lies within `2 * scale` of `loc`."""
        return self._sample(_TRUNCATED_NORMAL, (_real(loc, "loc"), _real(scale, "scale")), size, dtype, out)

    def exponential(self, scale: Any = 1.0, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Exponential with mean `scale`."""
        return self._sample(_EXPONENTIAL, (_real(scale, "scale"),), size, dtype, out)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Gamma with mean `shape * scale` and variance `shape * scale**2`."""
        return self._sample(_GAMMA, (_real(shape, "shape"), _real(scale, "scale")), size, dtype, out)

    def poisson(self, lam: Any = 1.0, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Poisson counts with mean `lam`."""
        return self._sample(_POISSON, (_real(lam, "lam"),), size, dtype, out, np.int64)

    def bernoulli(self, p: Any = 0.5, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """True with probability `p`. The dtype is bool, or any other real one."""
        return self._sample(_BERNOULLI, (_real(p, "p"),), size, dtype, out, np.bool_)

    def binomial(self, n: Any, p: Any, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """The number of successes in `n` trials of probability `p`."""
        return self._sample(_BINOMIAL, (_whole(n, "n"), _real(p, "p")), size, dtype, out, np.int64)

    def dropout(self, x: Any, keep: Any, inverted: bool = True, out: Any = None) -> Any:
        """Keep each element with probability `keep`, and zero the others. `inverted` divides those kept by `keep`."""
        return self._drop(_DROPOUT if inverted else _PLAIN_DROPOUT, x, keep, out)

    def alpha_dropout(self, x: Any, keep: Any, out: Any = None) -> Any:
        """Dropout for SELU networks, which leaves a mean of 0 and a variance of 1 as they are."""
        return self._drop(_ALPHA_DROPOUT, x, keep, out)

    def _drop(self, op: int, x: Any, keep: Any, out: Any) -> Any:
        x, keep = as_array(x), _real(keep, "keep")
        dtype = np.float64 if x.dtype.kind in "biu" else x.dtype
        if out is None and x.ndim and (isinstance(keep, float) or not keep.ndim):
            out = np.empty_like(x, dtype)
        return self._sample(op, (x, keep), None, None, out, dtype)

    def merge(self, x: Any, y: Any, p: float = 0.5, out: Any = None) -> Any:
        """Each element from `y` with probability `p`, and otherwise from `x`."""
        chance = _real(p, "p")
        if np.ndim(chance):
            raise ValueError("p must be one number: for an array, use where(bernoulli(p), y, x)")
        weak = (bool, int, float, complex)
        sources = [v if type(v) in weak else as_array(v, name) for v, name in ((x, "x"), (y, "y"))]
        dtype = np.result_type(*sources)
        sources = [np.asarray(v, dtype) if type(v) in weak else v for v in sources]
        return self._sample(_MERGE, sources, None, None, out, dtype, number(float(chance), "p"))

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0, *, out: Any = None
    ) -> Any:
        """Elements of `a` along `axis`, or of `range(a)`. The weights `p` need not sum to 1.

        Without `replace`, no element is taken twice, and they come in the order of their drawing.
        """
        index = self._index if replace else self._distinct
        values = view(a, "a")
        if _is_supported(values):
            values = as_array(values, "a")
        if values.ndim == 0:
            return index(operator.index(values.item()), size, p, out)
        axis = np.lib.array_utils.normalize_axis_index(axis, values.ndim)
        if values.ndim == 1 and _is_supported(values) and not replace and out is not None:
            z = check_out(out, None if size is None else as_shape(size))
            if not same_kind(z.dtype, values.dtype):
                raise TypeError(f"choice: a is {values.dtype}, which an output of {z.dtype} cannot hold")
            copyto(z, values.take(index(len(values), z.shape, p, None)))
            return out
        if values.ndim == 1 and _is_supported(values) and replace:
            op, tables = (_CHOICE, (values,)) if p is None else (_WEIGHTED_CHOICE, (values, as_array(p, "p")))
            return self._pick(op, tables, size, out, values.dtype)
        if out is not None:
            raise TypeError("out needs a to be an integer, or a vector of numbers")
        return values.take(index(values.shape[axis], size, p, None), axis)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """A copy of `x` in a random order along `axis`; or for an integer, `range(x)` in a random order."""
        values = x if is_a(x, "numpy.ma", "MaskedArray") else view(x, "x")
        if values.ndim == 0:
            count = max(operator.index(values.item()), 0)
            return self._distinct(count, count, None, None)
        axis = np.lib.array_utils.normalize_axis_index(axis, values.ndim)
        if values.ndim == 1 and type(values) is np.ndarray and _is_supported(values):
            return _orders.shuffle(0, self._whole_stream(), astype(values, values.dtype.newbyteorder("=")))
        return values.take(self.permutation(values.shape[axis]), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put an array's slices along `axis`, or a list's items, in the order of `permutation`, in place."""
        if isinstance(x, MutableSequence):
            if axis != 0:
                raise ValueError(f"axis is {axis}, but a {type(x).__name__} can be shuffled only along axis 0")
            items = list(x)
            for place, source in enumerate(self.permutation(len(items)).tolist()):
                x[place] = items[source]
            return
        if not isinstance(x, np.ndarray):
            raise TypeError(f"x must be a NumPy array or a list, not {type(x).__name__}: use permutation for a copy")
        if not x.flags.writeable:
            raise ValueError("x is read-only: use permutation for a copy")
        if not x.ndim:
            raise TypeError("x has no dimensions, so there is nothing to shuffle")
        axis = np.lib.array_utils.normalize_axis_index(axis, x.ndim)
        if _is_supported(x) and not is_a(x, "numpy.ma", "MaskedArray"):
            _orders.shuffle(axis, self._whole_stream(), x)
        else:
            x[...] = self.permutation(x, axis)

    def _whole_stream(self) -> Array:
        if self._box is not None:
            raise ValueError("a chunk cannot draw an order, since each draw depends on those before it")
        return self._words

    def _distinct(self, count: int, size: Any, p: Any, out: Any) -> Any:
        """`_index` without replacement."""
        shape = None if size is None else as_shape(size)
        if count >= 2**63:
            raise ValueError(f"choice: {count} values are too many for int64")
        if shape is not None and math.prod(shape) > max(count, 0):
            raise ValueError(f"choice: cannot take {math.prod(shape)} of {count} values without replacement")
        if shape == () and out is None:
            out = np.empty((), np.int64)  # size=() gives an array, and not a scalar
        if p is None:
            return _orders.sample(max(count, 0), shape, self._whole_stream(), out)
        return _orders.weighted_sample(shape, self._whole_stream(), _weights(p, count), out)

    def _index(self, count: int, size: Any, p: Any, out: Any) -> Any:
        if p is None:
            if count < 1 and (size is None or 0 not in as_shape(size)):
                raise ValueError("choice: there are no values to choose from")
            return self.integers(max(count, 1), size=size, out=out)
        return self._pick(_CATEGORICAL, (_weights(p, count),), size, out, np.int64)

    def _pick(self, op: int, tables: tuple[Array, ...], size: Any, out: Any, dtype: Any) -> Any:
        """`_sample` for arguments that do not broadcast."""
        if size is None and out is None:
            return self._sample(op, tables, (), None, None, dtype)[()]
        return self._sample(op, tables, size, None, out, dtype)
