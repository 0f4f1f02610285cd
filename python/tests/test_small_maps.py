"""Small maps run as one block, with no plan. Layouts, overlap and sizes on both sides of its limits change nothing."""

import numpy as np
import pytest

import ndops as nd

chain = nd.fuse(lambda x, y: (x * y - 2) * (x + y))


def window(buffer, shape, rng):
    """A view into the buffer: its axes in any order, and now and then reversed or with gaps."""
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 1, 1, -1, 2], len(shape))
    outer = [shape[dim] * abs(steps[dim]) for dim in order]
    start = rng.choice([0, 0, 1, len(buffer) // 2])
    whole = buffer[start : start + np.prod(outer, dtype=int)].reshape(outer).transpose(np.argsort(order))
    return whole[(*(slice(None, None, step) for step in steps), ...)]


@pytest.mark.parametrize("shape", [(), (1,), (67,), (1, 9), (9, 1), (5, 13), (3, 4, 5), (31, 33), (64, 64), (17, 241)])
def test_any_layout_and_overlap(isa, shape):
    rng = np.random.default_rng(sum(shape))
    for _ in range(40):
        shared = rng.integers(-9, 9, 16 * np.prod(shape, dtype=int) + 2).astype(np.float32)
        other = shared.astype(rng.choice(["f4", "f4", "i2", "f8"]))
        narrower = [n if rng.random() < 0.7 else 1 for n in shape][rng.integers(2) :]
        x, y = window(shared, shape, rng), window(other if rng.random() < 0.7 else shared, narrower, rng)
        for ours, reference in (nd.subtract, np.subtract), (chain, chain.__wrapped__):
            shared %= 9
            expected = reference(x, y)
            np.testing.assert_array_equal(ours(x, y), expected, strict=True)
            out = window(shared, shape, rng)
            after = shared.copy()
            np.ndarray(out.shape, out.dtype, after, out.ctypes.data - shared.ctypes.data, out.strides)[...] = expected
            ours(x, y, out=out)
            np.testing.assert_array_equal(shared, after)
