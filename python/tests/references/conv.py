"""Convolution and pooling by their definitions, in float64."""

import itertools

import numpy as np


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
