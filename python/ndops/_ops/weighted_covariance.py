"""The covariance of weighted observations. It is built from other ops, a block of observations at a time."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._operands import Array
from .._operands.arrays import as_array
from . import generated as ops
from .linalg import matmul
from .products import dot, outer
from .weighted import average

_BLOCK_ELEMENTS, _LEAST_OBSERVATIONS = 1 << 18, 512


def _weights(given: Any, name: str, observations: int) -> Array:
    """The exceptions are NumPy's."""
    if given is None:
        return np.broadcast_to(1.0, observations)
    weights = as_array(given, name)
    if weights.dtype.kind == "c":
        raise TypeError(f"{name} has dtype {weights.dtype}, and must be real")
    weights = weights.astype(np.float64, copy=False)
    if name == "fweights" and (weights != np.rint(weights)).any():
        raise TypeError("fweights must be integer")
    if weights.shape != (observations,):
        raise RuntimeError(f"{name} has shape {weights.shape}, but there are {observations} observations")
    if (weights < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return weights


def weighted_covariance(parts: list[Array], fweights: Any, aweights: Any, ddof: float) -> Any:
    """The float64 matrix for the rows of all the parts."""
    variables, observations = sum(map(len, parts)), parts[0].shape[1]
    frequencies = _weights(fweights, "fweights", observations)
    importances = _weights(aweights, "aweights", observations)
    weights = ops.multiply(frequencies, importances)
    means = [average(part, 1, weights, keepdims=True) for part in parts]
    products, sums = np.zeros((variables, variables)), np.zeros(variables)
    length = max(_LEAST_OBSERVATIONS, _BLOCK_ELEMENTS // max(1, variables))
    for first in range(0, observations, length):
        block = slice(first, first + length)
        pieces = [ops.subtract(part[:, block], mean) for part, mean in zip(parts, means, strict=True)]
        deviations, roots = np.concatenate(pieces) if pieces[1:] else pieces[0], ops.sqrt(weights[block])
        ops.multiply(deviations, roots, out=deviations)
        ops.add(products, matmul(deviations, deviations.T), out=products)
        ops.add(sums, matmul(deviations, roots), out=sums)
    # The sums are what the rounding of the means left.
    total = ops.sum(weights)
    ops.subtract(products, ops.divide(outer(sums, sums), total), out=products)
    lost = ops.multiply(ddof, ops.divide(dot(weights, importances), total))
    return ops.divide(products, ops.maximum(ops.subtract(total, lost), 0), out=products)
