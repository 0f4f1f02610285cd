"""Reductions of two arrays: the metrics, and the count of unequal pairs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._binding.generated_ops import OPS
from .._dispatch.reduce import Axis, reduce
from .._operands import Array
from .._operands.numbers import number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["count_unequal", "distance"]

METRICS = tuple(name for name, op in OPS.items() if OPS["dot"].number <= op.number <= OPS["hamming"].number)
CDIST_ONLY = "correlation", "minkowski"

_SCIPY_SPELLINGS = {
    "chebyshev": "chebychev cheby cheb ch",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "euclid eu e",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "manhattan": "cityblock cblock cb c",
    "minkowski": "pnorm mi m",
    "sqeuclidean": "sqeuclid sqe",
}
_NAMES = {spelling: name for name, spellings in _SCIPY_SPELLINGS.items() for spelling in spellings.split()}


def metric_name(metric: str) -> str:
    """Our name for a metric that may have one of SciPy's, in any letter case."""
    name = str(metric).strip().lower()
    return _NAMES.get(name, name)


def metric_number(metric: str) -> int:
    """The op number of a metric."""
    name = metric_name(metric)
    if name in CDIST_ONLY:
        raise ValueError(f"only cdist takes the metric {name}, and here it must be one of {', '.join(METRICS)}")
    if name not in METRICS:
        others = " and ".join(CDIST_ONLY)
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}; cdist also takes {others}")
    return OPS[name].number


def distance(
    x: ArrayLike, y: ArrayLike, metric: str, axis: Axis = None, *, keepdims: bool = False, out: Array | None = None
) -> Any:
    """A metric between x and y along `axis`, after they have been broadcast together.

    The metrics are "dot", "manhattan", "euclidean", "sqeuclidean", "chebyshev", "cosine_similarity",
    "cosine", "jaccard" and "hamming". SciPy's names for them, such as "cityblock", serve too.
    """
    return reduce(metric_number(metric), b"", axis, None, keepdims, x, y, out)


def count_unequal(x: ArrayLike, y: ArrayLike, eps: float = 1e-5, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The number of pairs with |x − y| > eps·max(1, |x|, |y|). A NaN is unequal to everything."""
    return reduce(OPS["count_unequal"].number, number(eps, "eps"), axis, None, keepdims, x, y, None)
