"""A call of every executor, at any size, with NumPy's answer. The tests put its operands where they like."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.signal
import scipy.sparse
from numpy.lib.stride_tricks import sliding_window_view
from tables import TABLES

import ndops as nd
from ndops._binding import library
from ndops.aggregate import Axpy, Dot, Gemm

MANHATTAN, EUCLIDEAN = 701, 702
SUM, VAR, NANLAST, MEDIAN, FIRST_AXIS = 400, 600, 3, 4, ctypes.c_int64(0)


@dataclass
class Call:
    shapes: Callable  # of the inputs, from a number of rows and a width
    run: Callable  # takes the inputs, and then the outputs
    expect: Callable  # takes the inputs as float64, and gives the output or a tuple of them

    def case(self, rows, width, dtype=np.float32):
        rng = np.random.default_rng(rows * 100 + width)
        inputs = [rng.integers(1, 9, shape).astype(dtype) / 8 for shape in self.shapes(rows, width)]
        answers = self.expect(*(x.astype(np.float64) for x in inputs))
        answers = map(np.asarray, answers if isinstance(answers, tuple) else [answers])
        return Case(self.run, inputs, [a.astype(dtype) if a.dtype.kind == "f" else a for a in answers])

    def timing_case(self, rows, width):
        """A case whose answers only have the right shapes, which spares the reference a large input."""
        rng = np.random.default_rng(0)
        inputs = [rng.random(shape, np.float32) for shape in self.shapes(rows, width)]
        pairs = zip(self.case(2, width).answers, self.case(3, width).answers, strict=True)
        shapes = [(a.shape + (rows - 2) * np.subtract(b.shape, a.shape), a.dtype) for a, b in pairs]
        return Case(self.run, inputs, [np.empty(*shape) for shape in shapes])


@dataclass
class Case:
    run: Callable
    inputs: list
    answers: list

    def operands(self):
        return self.inputs + [np.full(a.shape, 99, a.dtype) for a in self.answers]

    def outputs(self, operands):
        return operands[len(self.inputs) :]

    def check(self, operands=None, label=None):
        operands = operands or self.operands()
        self.run(*operands)
        for got, answer in zip(self.outputs(operands), self.answers, strict=True):
            assert np.allclose(got, answer, rtol=1e-5, atol=1e-6), label
        return self.outputs(operands)


def through_c(name, *arguments):
    """For executors whose Python function takes no `out`. An array stands for its pointer and its shape-info."""
    words = []
    for a in arguments:
        words += [ctypes.c_void_p(a.ctypes.data), nd.shape_info(a).tobytes()] if isinstance(a, np.ndarray) else [a]
    library.call(name, *words)


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def least(scores, k):
    order = np.argsort(scores, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(scores, order, 1), order


def largest(x, k):
    values, order = least(-x, k)
    return -values, order


def windows(x, size=3, padding=1):
    padded = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    return sliding_window_view(padded, (size, size), (2, 3))


def last_three(x, axis):
    padding = [(2, 0) if dim == axis else (0, 0) for dim in range(x.ndim)]
    return sliding_window_view(np.pad(x, padding, constant_values=np.nan), 3, axis)


def convolve(x, w):
    return np.einsum("nchwij,ocij->nohw", windows(x), w, optimize=True)


def spread(patches):
    n, c, _, _, h, w = patches.shape
    padded = np.zeros((n, c, h + 2, w + 2))
    for i, j in np.ndindex(3, 3):
        padded[:, :, i : i + h, j : j + w] += patches[:, :, i, j]
    return padded[:, :, 1:-1, 1:-1]


def route_to_maxima(x, dy):
    chosen = windows(x).reshape(*x.shape, 9).argmax(-1)
    patches = (chosen[..., None] == np.arange(9)) * dy[..., None]
    return spread(np.moveaxis(patches, -1, 2).reshape(*x.shape[:2], 3, 3, *x.shape[2:]))


def sparse_convolve(values, w, y):
    """Each image has a stored pixel in every row, in its first column."""
    n, _, h, width = y.shape
    offsets, columns = np.arange(n + 1) * h, np.tile(np.arange(h) * width, n)
    rows = scipy.sparse.csr_array((np.ones(n * h), columns, offsets), (n, h * width))
    rows.data = values
    nd.conv2d(nd.SparseImages(rows, (1, h, width)), w, padding=1, out=y)


def axpy(x, y):
    nd.fill(y, 1)
    nd.aggregate.run(Axpy(x, y, 0.5), lock_free=True)


def generator():
    return nd.random.Generator(5)


def shuffle(x, z):
    nd.copyto(z, x)
    generator().shuffle(z)


def sample(x, z):
    """The call has no input, so a sum reads the one that the tests expect to be read."""
    nd.sum(x)
    generator().choice(len(x), replace=False, out=z)


def one(n, d):
    return [(n, d)]


def two(n, d):
    return [(n, d), (n, d)]


def image(n, d):
    return [(n, 3, 4, d)]


def kernel(x, y):
    return np.sum(np.exp(-((x - y) ** 2)), axis=1)


def centre(x):
    return x - np.mean(x, axis=0)


def halves(n):
    return np.arange(n) * 2 // n


def ends(n):
    """Two groups that do not grow with the input, since a median holds a copy of one."""
    labels = np.full(n, -1)
    labels[-41:] = halves(min(n, 41))
    return labels


def alternating(n):
    return np.arange(n) % 2


def group(executor, number, labels, *params):
    return lambda x, z: through_c(executor, number, x, labels(len(x)), FIRST_AXIS, z, *params)


def by_group(reduction, labels):
    return lambda x: np.stack([reduction(x[labels(len(x)) == label], axis=0) for label in (0, 1)])


def covariance(pairwise):
    settings = None, None, ctypes.c_double(1), pairwise, ctypes.c_int64(1)
    return lambda x, z: through_c("exec_covariance", 0, x.T, *settings, z)


def weighted_histogram(x, weights, z):
    through_c("exec_weighted_histogram", x, weights, np.linspace(0, 1, 5).tobytes(), z)


SAME = {"stride": 1, "padding": 1}
fused_kernel, fused_centre = nd.fuse(kernel), nd.fuse(centre)

# The random calls have no outside reference, so the plain call stands for one: test_random_stream.py pins it.
CALLS = {
    "exp": Call(one, nd.exp, np.exp),
    "add": Call(lambda n, d: [(n, d), (d,)], nd.add, np.add),
    "less": Call(two, nd.less, np.less),
    "clip": Call(lambda n, d: [(n, d), (n, 1), (d,)], nd.clip, np.clip),
    "copy": Call(one, lambda x, z: nd.copyto(z, x.T), np.transpose),
    "softmax": Call(one, lambda x, z: nd.softmax(x, 1, out=z), lambda x: softmax(x, 1)),
    "softmax_down": Call(one, lambda x, z: nd.softmax(x, 0, out=z), lambda x: softmax(x, 0)),
    "cumsum": Call(one, lambda x, z: nd.cumsum(x, 0, out=z), lambda x: x.cumsum(0)),
    "cummax": Call(one, lambda x, z: nd.cummax(x, 1, out=z), lambda x: np.maximum.accumulate(x, 1)),
    "diff": Call(lambda n, d: [(n, d + 1)], lambda x, z: nd.diff(x, out=z), np.diff),
    "move_sum": Call(one, lambda x, z: nd.move_sum(x, 3, 1, 0, out=z), lambda x: np.nansum(last_three(x, 0), -1)),
    "move_median": Call(one, lambda x, z: nd.move_median(x, 3, 1, out=z), lambda x: np.nanmedian(last_three(x, 1), -1)),
    "move_rank": Call(one, lambda x, z: nd.move_rank(x, 2, 1, 0, out=z), lambda x: np.sign(x - np.r_[x[:1], x[:-1]])),
    "move_cov": Call(
        two,
        lambda x, y, z: nd.move_cov(x, y, 2, 1, 0, ddof=0, out=z),
        lambda x, y: np.diff(x, axis=0, prepend=x[:1]) * np.diff(y, axis=0, prepend=y[:1]) / 4,
    ),
    "ewm": Call(
        one,
        lambda x, z: nd.ewm_mean(x, alpha=0.5, axis=0, adjust=False, out=z),
        lambda x: scipy.signal.lfilter([0.5], [1, -0.5], x, 0, x[:1] / 2)[0],
    ),
    "interpolate": Call(one, lambda x, z: nd.interpolate(x, 0, out=z), np.copy),
    "sum": Call(one, lambda x, z: nd.sum(x, 1, out=z), lambda x: x.sum(1)),
    "var": Call(one, lambda x, z: nd.var(x, 0, out=z), lambda x: x.var(0)),
    "argmax": Call(one, lambda x, z: nd.argmax(x, 1, out=z), lambda x: x.argmax(1)),
    "distance": Call(two, lambda x, y, z: nd.distance(x, y, "manhattan", 1, out=z), lambda x, y: abs(x - y).sum(1)),
    "histogram": Call(
        one, lambda x, z: nd.copyto(z, nd.histogram(x, 4, (0, 1))[0]), lambda x: np.histogram(x, 4, (0, 1))[0]
    ),
    "weighted_histogram": Call(two, weighted_histogram, lambda x, w: np.histogram(x, 4, (0, 1), weights=w)[0]),
    "group_var": Call(one, group("exec_group_reduce", VAR, halves, None, 0), by_group(np.var, halves)),
    "group_last": Call(one, group("exec_group_choose", NANLAST, halves), by_group(lambda rows, axis: rows[-1], halves)),
    "group_median": Call(one, group("exec_group_choose", MEDIAN, ends), by_group(np.median, ends)),
    "group_series": Call(
        lambda n, d: [(n * d,)], group("exec_group_reduce", SUM, alternating, None, 0), by_group(np.sum, alternating)
    ),
    "cov": Call(one, covariance(0), lambda x: np.atleast_2d(np.cov(x.T))),
    "nancov": Call(one, covariance(1), lambda x: np.atleast_2d(np.cov(x.T))),
    "take": Call(one, lambda x, z: nd.take(x, ~np.arange(len(x)), 0, z), lambda x: x[::-1]),
    "take_along": Call(
        one,
        lambda x, z: through_c("exec_take_along_axis", x, ~np.arange(len(x))[:, None], FIRST_AXIS, z),
        lambda x: x[::-1],
    ),
    "fused": Call(two, lambda x, y, z: fused_kernel(x, y, out=z), kernel),
    "fused_twice": Call(one, lambda x, z: fused_centre(x, out=z), centre),
    "matmul": Call(lambda n, d: [(n, d), (d, d + 1)], nd.matmul, np.matmul),
    "matvec": Call(lambda n, d: [(n, d), (d,)], nd.matmul, np.matmul),
    "matmul_stack": Call(lambda n, d: [(n, 3, d), (n, d, 2)], nd.matmul, np.matmul),
    "gram": Call(one, nd.gram, lambda x: x.T @ x),
    "cdist": Call(
        lambda n, d: [(5, d), (n, d)],
        lambda a, b, z: through_c("exec_cdist", MANHATTAN, a, b, z),
        lambda a, b: abs(a[:, None] - b).sum(2),
    ),
    "nearest": Call(
        lambda n, d: [(20, d), (n, d)],
        lambda a, b, *found: through_c("exec_nearest", EUCLIDEAN, a, b, ctypes.c_int64(2), *found),
        lambda a, b: least(np.sqrt(((a[:, None] - b) ** 2).sum(2)), 2),
    ),
    "top_k": Call(
        lambda n, d: [(n, d + 1)],
        lambda x, *found: through_c("exec_top_k", x, ctypes.c_int64(2), ctypes.c_int64(1), *found),
        lambda x: largest(x, 2),
    ),
    "bottom_k": Call(
        lambda n, d: [(n, d + 1)],
        lambda x, *found: through_c("exec_bottom_k", x, ctypes.c_int64(2), ctypes.c_int64(1), *found),
        lambda x: least(x, 2),
    ),
    "sort": Call(one, lambda x, z: nd.sort(x, 1, out=z), lambda x: np.sort(x, 1)),
    "sort_down": Call(one, lambda x, z: nd.sort(x, 0, out=z), lambda x: np.sort(x, 0)),
    "argsort": Call(one, lambda x, z: nd.argsort(x, 1, out=z), lambda x: np.argsort(x, 1, kind="stable")),
    # With every place given, a partition has only one right answer.
    "partition": Call(one, lambda x, z: nd.partition(x, range(x.shape[1]), 1, out=z), lambda x: np.sort(x, 1)),
    "argpartition": Call(
        one, lambda x, z: nd.argpartition(x, range(x.shape[1]), 1, out=z), lambda x: np.argsort(x, 1, kind="stable")
    ),
    "rank": Call(
        one,
        lambda x, z: through_c("exec_rank", x, ctypes.c_int64(1), 1, 0, z),
        lambda x: 1 + (x[:, None] < x[..., None]).sum(2),
    ),
    "median": Call(one, lambda x, z: nd.median(x, 1, out=z), lambda x: np.median(x, 1)),
    "quantile": Call(one, lambda x, z: nd.quantile(x, [0.2, 1], 0, z), lambda x: np.quantile(x, [0.2, 1], 0)),
    "searchsorted": Call(
        lambda n, d: [(1,), (n, d)],
        lambda a, v, z: through_c("exec_searchsorted", a, v, 0, None, None, z),
        np.searchsorted,
    ),
    "conv": Call(lambda n, d: [*image(n, d), (5, 3, 3, 3)], lambda x, w, y: nd.conv2d(x, w, out=y, **SAME), convolve),
    "conv_data": Call(
        lambda n, d: [*image(n, d), (3, 2, 3, 3)],
        lambda dy, w, dx: nd.conv2d_backward_data(dy, w, dx.shape, out=dx, **SAME),
        lambda dy, w: convolve(dy, w.swapaxes(0, 1)[:, :, ::-1, ::-1]),
    ),
    "conv_filter": Call(
        lambda n, d: image(n, d) * 2,
        lambda x, dy, dw: nd.conv2d_backward_filter(x, dy, dw.shape, out=dw, **SAME),
        lambda x, dy: np.einsum("nchwij,nohw->ocij", windows(x), dy, optimize=True),
    ),
    "conv_sparse": Call(
        lambda n, d: [(n * 4,), (d, 1, 3, 3)],
        sparse_convolve,
        lambda values, w: convolve(values.reshape(-1, 1, 4, 1) * [1, 0, 0], w),
    ),
    "im2col": Call(
        image, lambda x, z: nd.im2col(x, 3, out=z, **SAME), lambda x: windows(x).transpose(0, 1, 4, 5, 2, 3)
    ),
    "col2im": Call(lambda n, d: [(n, 2, 3, 3, 2, d)], lambda p, x: nd.col2im(p, x.shape, out=x, **SAME), spread),
    "max_pool": Call(image, lambda x, y: nd.max_pool2d(x, 3, out=y, **SAME), lambda x: windows(x).max((4, 5))),
    "max_pool_back": Call(
        lambda n, d: image(n, d) * 2,
        lambda x, dy, dx: nd.max_pool2d_backward(x, dy, 3, out=dx, **SAME),
        route_to_maxima,
    ),
    "avg_pool": Call(image, lambda x, y: nd.avg_pool2d(x, 3, out=y, **SAME), lambda x: windows(x).mean((4, 5))),
    "avg_pool_back": Call(
        image,
        lambda dy, dx: nd.avg_pool2d_backward(dy, dx.shape, 3, out=dx, **SAME),
        lambda dy: windows(dy).mean((4, 5)),
    ),
    "binomial": Call(one, lambda p, z: generator().binomial(40, p, out=z), lambda p: generator().binomial(40, p)),
    "dropout": Call(
        one,
        lambda x, z: generator().dropout(x, 0.5, out=z),
        lambda x: 2 * x * (generator().dropout(np.ones_like(x), 0.5) != 0),
    ),
    "shuffle": Call(one, shuffle, lambda x: x[generator().permutation(len(x))]),
    "sample": Call(lambda n, d: [(n * d,)], sample, lambda x: generator().permutation(len(x))),
    "weighted_sample": Call(
        lambda n, d: [(n * d,)],
        lambda p, z: generator().choice(len(p), replace=False, p=p, out=z),
        lambda p: generator().choice(len(p), len(p), False, p),
    ),
    "linspace": Call(
        lambda n, d: [(n,), (n,)],
        lambda start, stop, z: through_c("exec_linspace", start, stop, 1, z),
        lambda start, stop: np.linspace(start, stop, 5),
    ),
    "axpy": Call(one, axpy, lambda x: 1 + x / 2),
    "dots": Call(two, lambda x, y, z: nd.aggregate.run(Dot(x, y, out=z)), lambda x, y: (x * y).sum(1)),
    "gemms": Call(lambda n, d: [(n, 3, d), (n, d, 2)], lambda a, b, c: nd.aggregate.run(Gemm(a, b, c)), np.matmul),
}


def cases(rows, width, dtype=np.float32):
    return {name: call.case(rows, width, dtype) for name, call in CALLS.items()}


def tables():
    """Sets each kernel table of this processor in turn."""
    for nd.env.isa in TABLES:
        yield nd.env.isa
