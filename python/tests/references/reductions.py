"""An independent reference for each op that looks at whole TADs.

A reference gets a matrix with a TAD in each row, as long doubles or as Python integers, and gives a value
for each row, or a matrix for a transform along axes. `dtype` gives the result's type from the input's.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

import ndops as nd
from ndops._binding.generated_ops import OPS
from ndops._dispatch.reduce import reduce
from ndops._ops.weighted import weighted_sums

REAL, ALL = "biuf", "biufc"


@dataclass
class Reference:
    value: Callable
    dtype: Callable
    kinds: str = REAL
    ulp: float = 1  # on well-conditioned data, in the result's type; float64 results get `slack` more
    slack: float = 16
    call: Callable | None = None  # how Python reaches the op, if not by its name
    options: dict = field(default_factory=dict)
    nans: bool = False  # also test with NaNs among the data


def is_half(t):
    return t in (np.float16, ml_dtypes.bfloat16)


def same(t):
    return t


def widened(t):
    return np.dtype({"b": np.int64, "i": np.int64, "u": np.uint64}.get(t.kind, t))


def fractional(t):
    return np.dtype(np.float64) if t.kind in "biu" else t


def real(t):
    return t if is_half(t) else np.finfo(fractional(t)).dtype


def floating(t):
    return t if is_half(t) else np.result_type(t, np.float16)


def always(t):
    return lambda _: np.dtype(t)


def inexact(x):
    return x.astype(np.longdouble) if x.dtype == object else x


def on_floats(f):
    return lambda *arrays: f(*map(inexact, arrays))


def rowwise(f, **options):
    return lambda x: f(x, axis=1, **options)


def skipping_nan(f, **options):
    return lambda x: f(inexact(x), axis=1, **options)


def shifted(x):
    return x - x.max(axis=1, keepdims=True)


def rest(x):
    """Σe^(x − max) without the first maximum's own term."""
    return np.where(first_max(x), 0, np.exp(shifted(x))).sum(axis=1, keepdims=True)


def first_max(x):
    return np.arange(x.shape[1]) == x.argmax(axis=1)[:, None]


def softmax(x):
    return np.exp(shifted(x)) / (1 + rest(x))


def softmax_derivative(x):
    return softmax(x) * np.where(first_max(x), rest(x) / (1 + rest(x)), 1 - softmax(x))


def entropy(x):
    return -(x * np.log(np.where(x == 0, 1, x))).sum(axis=1)


def last_true(met):
    return np.where(met.any(axis=1), met.shape[1] - 1 - met[:, ::-1].argmax(axis=1), -1)


def running_product(x):
    wrapping = np.frompyfunc(lambda a, b: a * b % 2**64, 2, 1)
    return (wrapping if x.dtype == object else np.multiply).accumulate(x, axis=1)


def filled(x, limit=np.inf):
    places = np.arange(x.shape[1])
    source = np.maximum.accumulate(np.where(x == x, places, 0), axis=1)
    return np.take_along_axis(x, np.where(places - source <= limit, source, places), 1)


def cosine_similarity(x, y):
    return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))


def squared_distance(x, y):
    return (abs(inexact(x - y)) ** 2).sum(axis=1)


def jaccard(x, y):
    return np.where((x == y).all(axis=1), 0, abs(x - y).sum(axis=1) / np.maximum(x, y).sum(axis=1))


def metric(name, value, dtype=fractional, **more):
    return Reference(value, dtype, call=lambda x, y, **options: nd.distance(x, y, name, **options), **more)


def weighted(name, value):
    """Through the dispatcher, since `nd.average` raises where the weights add up to 0."""

    def call(x, y, axis):
        return reduce(OPS[name].number, b"", axis, None, False, x, y, None)

    return Reference(on_floats(value), fractional, ALL, call=call, nans=True)


def weighted_part(skipna, part, value):
    def call(x, y, axis):
        return weighted_sums(x, y, axis, skipna)[..., part]

    return Reference(on_floats(value), lambda t: np.dtype("c16" if t.kind == "c" else "f8"), ALL, call=call, nans=True)


def nan_form(f):
    return lambda x: f(x, axis=1) if x.dtype == object else getattr(np, "nan" + f.__name__)(x, axis=1)


INDEX = always(np.int64)
ABOVE_ONE = {"condition": ">", "value": 1}

REFERENCES = {
    "sum": Reference(rowwise(np.sum), widened, ALL, nans=True),
    "mean": Reference(on_floats(rowwise(np.mean)), fractional, ALL),
    "nansum": Reference(lambda x: np.where(x == x, x, 0).sum(axis=1), widened, ALL, nans=True),
    "nanmean": Reference(skipping_nan(np.nanmean), fractional, ALL, nans=True),
    "prod": Reference(rowwise(np.prod), widened, ALL, slack=128),
    "nanprod": Reference(lambda x: np.where(x == x, x, 1).prod(axis=1), widened, ALL, slack=128, nans=True),
    "count_zero": Reference(lambda x: (x == 0).sum(axis=1), INDEX, ALL, nans=True),
    "count_nonzero": Reference(lambda x: (x != 0).sum(axis=1), INDEX, ALL, nans=True),
    "count_where": Reference(lambda x: (x > 1).sum(axis=1), INDEX, ALL, options=ABOVE_ONE, nans=True),
    "norm1": Reference(on_floats(lambda x: abs(x).sum(axis=1)), real, ALL),
    "norm2": Reference(on_floats(lambda x: np.sqrt((abs(x) ** 2).sum(axis=1))), real, ALL, nans=True),
    "norm_p": Reference(
        on_floats(lambda x: (abs(x) ** 2.5).sum(axis=1) ** (1 / np.longdouble(2.5))),
        real,
        ulp=2,
        options={"p": 2.5},
        nans=True,
    ),
    "squared_norm": Reference(on_floats(lambda x: (abs(x) ** 2).sum(axis=1)), real, ALL),
    "abs_mean": Reference(on_floats(lambda x: abs(x).mean(axis=1)), real, ALL),
    "entropy": Reference(on_floats(entropy), real, ulp=2),
    "shannon_entropy": Reference(on_floats(lambda x: entropy(x) / np.log(np.longdouble(2))), real, ulp=2),
    "log_entropy": Reference(on_floats(lambda x: np.log(entropy(x))), real, ulp=2),
    "logsumexp": Reference(on_floats(lambda x: x.max(axis=1) + np.log1p(rest(x)[:, 0])), floating, ulp=2, nans=True),
    "max": Reference(rowwise(np.max), same, ALL, ulp=0, nans=True),
    "min": Reference(rowwise(np.min), same, ALL, ulp=0, nans=True),
    "minmax": Reference(
        lambda x: np.stack([x.min(axis=1), x.max(axis=1)]),
        same,
        ALL,
        ulp=0,
        nans=True,
        call=lambda x, **options: np.stack(nd.minmax(x, **options)),
    ),
    "nanmax": Reference(nan_form(np.max), same, ALL, ulp=0, nans=True),
    "nanmin": Reference(nan_form(np.min), same, ALL, ulp=0, nans=True),
    "norm_max": Reference(on_floats(lambda x: abs(x).max(axis=1)), real, ALL, ulp=0.5, slack=0, nans=True),
    "abs_min": Reference(on_floats(lambda x: abs(x).min(axis=1)), real, ALL, ulp=0.5, slack=0, nans=True),
    "any": Reference(lambda x: (x != 0).any(axis=1), always(bool), ALL),
    "all": Reference(lambda x: (x != 0).all(axis=1), always(bool), ALL, nans=True),
    "ptp": Reference(lambda x: x.max(axis=1) - x.min(axis=1), same, "iufc", ulp=0.5, slack=0, nans=True),
    "any_nan": Reference(on_floats(lambda x: np.isnan(x).any(axis=1)), always(bool), ALL, nans=True),
    "any_inf": Reference(on_floats(lambda x: np.isinf(x).any(axis=1)), always(bool), ALL, nans=True),
    "all_finite": Reference(on_floats(lambda x: np.isfinite(x).all(axis=1)), always(bool), ALL, nans=True),
    "argmax": Reference(rowwise(np.argmax), INDEX, ALL, nans=True),
    "argmin": Reference(rowwise(np.argmin), INDEX, ALL, nans=True),
    "arg_abs_max": Reference(lambda x: abs(x).argmax(axis=1), INDEX, ALL, nans=True),
    "arg_abs_min": Reference(lambda x: abs(x).argmin(axis=1), INDEX, ALL, nans=True),
    "nanargmax": Reference(nan_form(np.argmax), INDEX, ALL, nans=True),
    "nanargmin": Reference(nan_form(np.argmin), INDEX, ALL, nans=True),
    "first_index": Reference(
        lambda x: np.where((x > 1).any(axis=1), (x > 1).argmax(axis=1), -1), INDEX, ALL, options=ABOVE_ONE
    ),
    "last_index": Reference(lambda x: last_true(x > 1), INDEX, ALL, options=ABOVE_ONE),
    "var": Reference(on_floats(rowwise(np.var)), real, ALL, nans=True),
    "std": Reference(on_floats(rowwise(np.std, ddof=1)), real, ALL, options={"ddof": 1}),
    "nanvar": Reference(skipping_nan(np.nanvar, ddof=1), real, ALL, options={"ddof": 1}, nans=True),
    "nanstd": Reference(skipping_nan(np.nanstd), real, ALL, nans=True),
    # The higher moments have tests of their own, against SciPy.
    "summary": Reference(
        on_floats(rowwise(np.var)),
        always(np.float64),
        nans=True,
        slack=64,
        call=lambda x, **options: nd.summary(x, **options).variance,
    ),
    "nansummary": Reference(
        skipping_nan(np.nanmean),
        always(np.float64),
        nans=True,
        call=lambda x, **options: nd.summary(x, skipna=True, **options).mean,
    ),
    "dot": metric("dot", lambda x, y: (x * y).sum(axis=1), widened, kinds=ALL),
    "manhattan": metric("manhattan", lambda x, y: inexact(abs(x - y)).sum(axis=1), real, kinds=ALL),
    "euclidean": metric("euclidean", lambda x, y: np.sqrt(squared_distance(x, y)), real, kinds=ALL, nans=True),
    "sqeuclidean": metric("sqeuclidean", squared_distance, real, kinds=ALL),
    "chebyshev": metric("chebyshev", lambda x, y: inexact(abs(x - y)).max(axis=1), real, kinds=ALL, nans=True),
    "cosine_similarity": metric("cosine_similarity", on_floats(cosine_similarity)),
    "cosine": metric("cosine", on_floats(lambda x, y: 1 - cosine_similarity(x, y))),
    "jaccard": metric("jaccard", on_floats(jaccard)),
    "hamming": metric("hamming", lambda x, y: (x != y).sum(axis=1) / np.longdouble(x.shape[1]), nans=True),
    # nd.vecdot takes one axis and wraps integers, so this calls the op beneath it.
    "vecdot": Reference(
        lambda x, y: (x.conj() * y).sum(axis=1),
        widened,
        ALL,
        call=lambda x, y, axis: reduce(OPS["vecdot"].number, b"", axis, None, False, x, y, None),
    ),
    "count_unequal": Reference(
        lambda x, y: (~(abs(x - y) * 4 <= np.maximum(1, np.maximum(abs(x), abs(y))))).sum(axis=1),
        INDEX,
        options={"eps": 0.25},
        nans=True,
    ),
    "nancount": Reference(lambda x: (x == x).sum(axis=1), INDEX, ALL, nans=True),
    "average": weighted("average", lambda x, y: (x * y).sum(axis=1) / y.sum(axis=1)),
    "nanaverage": weighted("nanaverage", lambda x, y: np.nansum(x * y, axis=1) / (y * (x == x)).sum(axis=1)),
    "weighted_sums": weighted_part(False, 0, lambda x, y: (x * y).sum(axis=1)),
    "nanweighted_sums": weighted_part(True, 1, lambda x, y: (y * (x == x)).sum(axis=1)),
    "allclose": Reference(
        on_floats(lambda x, y: (abs(x - y) <= 2.3137 + abs(y) / 4).all(axis=1)),
        always(bool),
        ALL,
        options={"rtol": 0.25, "atol": 2.3137},
        nans=True,
    ),
    "softmax": Reference(on_floats(softmax), floating, ulp=4, nans=True),
    "log_softmax": Reference(on_floats(lambda x: shifted(x) - np.log1p(rest(x))), floating, ulp=4),
    "softmax_derivative": Reference(on_floats(softmax_derivative), floating, ulp=8),
    "is_max": Reference(first_max, always(bool), nans=True),
    "cumsum": Reference(rowwise(np.cumsum), widened, ALL),
    # For integers, the nan forms have the kernels of the plain ones, and bfill has those of ffill.
    "nancumsum": Reference(lambda x: np.where(x == x, x, 0).cumsum(axis=1), widened, "fc", nans=True),
    "cumprod": Reference(running_product, widened, ALL, slack=128),
    "nancumprod": Reference(lambda x: running_product(np.where(x == x, x, 1)), widened, "fc", slack=128, nans=True),
    "cummax": Reference(rowwise(np.maximum.accumulate), same, ulp=0, nans=True),
    "cummin": Reference(rowwise(np.minimum.accumulate), same, ulp=0, nans=True),
    "nancummax": Reference(rowwise(np.fmax.accumulate), same, "f", ulp=0, nans=True),
    "nancummin": Reference(rowwise(np.fmin.accumulate), same, "f", ulp=0, nans=True),
    "ffill": Reference(filled, same, ulp=0, nans=True),
    "bfill": Reference(lambda x: filled(x[:, ::-1], 2)[:, ::-1], same, "f", ulp=0, options={"limit": 2}, nans=True),
}
