"""Arrays with given values in the layouts that users bring."""

import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
DTYPES = [np.dtype(name) for name in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()] + [BFLOAT16]


def scattered(values, rng, fill=77):
    """The same values, in a view with randomly permuted, stepped, reversed and padded axes. Also its whole buffer."""
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 1, 2, -1, 3], values.ndim)
    margins = rng.choice([0, 0, 1, 3], values.ndim)
    shape = [values.shape[dim] * abs(step) + margin for dim, step, margin in zip(order, steps, margins, strict=True)]
    buffer = np.full(shape, fill).astype(values.dtype)
    view = buffer[(*(slice(None, None, step) for step in steps), ...)]
    view = view[(*(slice(values.shape[dim]) for dim in order), ...)].transpose(np.argsort(order))
    view[...] = values
    return view, buffer


def relaid(values, rng):
    return scattered(values, rng)[0]


def random_shape(rng, size):
    """Up to four axes with about `size` elements in all, some of them short."""
    rank = rng.integers(1, 5)
    shape = [int(rng.choice([1, 2, 3, 5, 17, 49, 70, 300])) for _ in range(rank - 1)]
    while np.prod(shape) > size:
        shape[np.argmax(shape)] = 2 if max(shape) > 2 else 1
    shape.insert(rng.integers(rank), max(1, int(size * rng.uniform(0.5, 1) / np.prod(shape))))
    return tuple(shape)


def random_axes(rng, rank):
    return tuple(int(dim) - rank * int(rng.integers(2)) for dim in rng.permutation(rank)[: rng.integers(rank + 1)])


def same_bits(a, b):
    """Whether two results are identical, any NaN being as good as another."""
    a, b = np.asarray(a), np.asarray(b)
    if a.dtype != b.dtype or a.shape != b.shape:
        return False
    with np.errstate(invalid="ignore"):
        numbers = a == a
        return bool((numbers == (b == b)).all()) and a[numbers].tobytes() == b[numbers].tobytes()
