"""Random convolutions, and operands of awkward layouts."""

import numpy as np
from references.conv import output_size

LAYOUTS = ["nchw", "nhwc", "sliced", "reversed", "fortran"]
CANARY = 12345


def laid_out(a, layout):
    """A copy of `a` in some layout. A sliced one has canaries around and between its elements."""
    if layout == "nchw":
        return a.copy()
    if layout == "fortran":
        return a.copy(order="F")
    if layout == "reversed":
        return np.flip(np.flip(a).copy())
    if layout == "nhwc":
        return np.moveaxis(np.moveaxis(a, 1, -1).copy(), -1, 1)
    view = np.full([n + 2 for n in a.shape[:-1]] + [2 * a.shape[-1] + 2], CANARY, a.dtype)
    view = view[(slice(1, -1),) * (a.ndim - 1) + (slice(1, -1, 2),)]
    view[...] = a
    return view


def into(layout, expected, dtype, function, *arguments, **keywords):
    """The result of a call whose `out` starts as NaN, after a look at the canaries."""
    out = laid_out(np.full(expected.shape, np.nan, dtype), layout)
    assert function(*arguments, **keywords, out=out) is out
    result = out.copy()
    if layout == "sliced":
        out[...] = CANARY
        assert (out.base == CANARY).all()
    return result


def small_integers(rng, shape, dtype):
    """Their sums are exact in float32, so a result is either equal to the reference or wrong."""
    return rng.integers(-3, 4, shape).astype(dtype)


def problem(rng, dtype, draw=small_integers):
    """x, w, dy and the keywords of a random small convolution."""

    def pair(*choices):
        return tuple(int(n) for n in rng.choice(choices, 2))

    kernel, groups = pair(1, 1, 2, 3, 3, 3, 5), int(rng.choice([1, 1, 1, 2, 3]))
    slide = {"stride": pair(1, 1, 1, 2, 2, 3, 7), "padding": pair(0, 0, 1, 1, 2, 6), "dilation": pair(1, 1, 1, 2, 5)}
    ins, outs = pair(1, 2, 3, 7, 16, 17, 32, 70)
    if rng.random() < 0.25:
        ins, outs, groups = 1, int(rng.choice([1, 1, 1, 2])), int(rng.choice([2, 5, 16, 32, 37, 80]))
    least = [
        max(d * (k - 1) + 1 - 2 * p, 1) for k, p, d in zip(kernel, slide["padding"], slide["dilation"], strict=True)
    ]
    image = [n + more for n, more in zip(least, pair(0, 1, 2, 5, 7, 15, 16, 31), strict=True)]
    n = int(rng.integers(1, 4))
    x, w = draw(rng, (n, groups * ins, *image), dtype), draw(rng, (groups * outs, ins, *kernel), dtype)
    dy = draw(rng, (n, groups * outs, *output_size(image, kernel, **slide)), dtype)
    return x, w, dy, {"groups": groups, **slide}
