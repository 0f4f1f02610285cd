"""Convolution and pooling by their definitions, in float64, and operands of awkward layouts."""

import itertools

import numpy as np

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


def taps(kernel, size, stride, dilation):
    """Each tap, with the slices of the padded images that it reads."""
    for tap in itertools.product(*map(range, kernel)):
        starts = [t * d for t, d in zip(tap, dilation, strict=True)]
        yield tap, (..., *(slice(a, a + (n - 1) * s + 1, s) for a, n, s in zip(starts, size, stride, strict=True)))


def padded(x, padding, value=0):
    return np.pad(x, [(0, 0), (0, 0), *[(p, p) for p in padding]], constant_values=value)


def output_size(image, kernel, stride, padding, dilation):
    axes = zip(image, kernel, stride, padding, dilation, strict=True)
    return tuple((n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d in axes)


def im2col(x, kernel, stride, padding, dilation):
    size = output_size(x.shape[2:], kernel, stride, padding, dilation)
    patches, x = np.zeros((*x.shape[:2], *kernel, *size), x.dtype), padded(x, padding)
    for (i, j), pixels in taps(kernel, size, stride, dilation):
        patches[:, :, i, j] = x[pixels]
    return patches


def col2im(patches, shape, stride, padding, dilation):
    x = padded(np.zeros(shape), padding)
    for (i, j), pixels in taps(patches.shape[2:4], patches.shape[4:], stride, dilation):
        x[pixels] += patches[:, :, i, j]
    return x[:, :, padding[0] : padding[0] + shape[2], padding[1] : padding[1] + shape[3]]


def convolution(x, w, dy, *, groups, **slide):
    """y without a bias, dx and dw."""
    patches = im2col(x.astype(np.float64), w.shape[2:], **slide)
    n, (outs, *_) = len(x), w.shape
    columns = patches.reshape(n, groups, w[0].size, dy[0, 0].size)
    rows = w.astype(np.float64).reshape(groups, outs // groups, -1)
    gradient = dy.astype(np.float64).reshape(n, groups, outs // groups, -1)
    dx = col2im((rows.mT @ gradient).reshape(patches.shape), x.shape, **slide)
    return (rows @ columns).reshape(dy.shape), dx, (gradient @ columns.mT).sum(0).reshape(w.shape)


def windows(length, kernel, stride, padding, dilation, ceil_mode):
    """For each window along an axis: its real pixels, and its length within the padded image."""
    result, start = [], -padding
    while True:
        pixels = range(start, start + dilation * (kernel - 1) + 1, dilation)
        overhang = pixels[-1] + 1 - length - padding
        if overhang > 0 and not (ceil_mode and overhang < stride) or ceil_mode and start >= length:
            return result
        result.append(([i for i in pixels if 0 <= i < length], sum(i < length + padding for i in pixels)))
        start += stride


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
