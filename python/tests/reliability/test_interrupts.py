"""Ctrl-C ends a call that would take hours, in every family and in every shape that has a loop of its own."""

import os
import signal
import threading
import time

import numpy as np
import pytest
import scipy.sparse
from numpy.lib.stride_tricks import as_strided

import ndops as nd
from ndops._binding import library
from ndops.aggregate import Axpy, Dot, Gemm

from .calls import fused_centre, fused_kernel, generator, through_c
from .support import isolated, sized, untouched

K, M, G, T = 2**10, 2**20, 2**30, 2**40


def same(*shape, dtype=np.float32):
    return np.broadcast_to(np.ones((), dtype), shape)


def sliding(*shape, dtype=np.float32):
    """Every stride is one element, so that no axis can be skipped as a broadcast."""
    memory = untouched(sum(shape), dtype)
    return as_strided(memory, shape, memory.strides * len(shape), writeable=False)


def dense_rows(images, side):
    return nd.SparseImages(scipy.sparse.csr_array(np.ones((images, side * side), np.float32)), (1, side, side))


ENDLESS = {
    "sum of a broadcast": lambda: nd.sum(same(T, 1024)),
    "sum of columns": lambda: nd.sum(sliding(G, 4 * K), 0),
    "sum of rows": lambda: nd.sum(same(3, T), 1),
    "variance of narrow columns": lambda: nd.var(same(T, 3), 0),
    "argmax": lambda: nd.argmax(sliding(M, M, K)),
    "distance": lambda: nd.distance(sliding(M, M), sliding(M, M), "cosine"),
    "logsumexp": lambda: nd.logsumexp(same(T)),
    "histogram": lambda: nd.histogram(same(T), 10, (0, 2)),
    "weighted histogram": lambda: nd.histogram(same(T), 10, (0, 2), weights=same(T)),
    "groups of a series": lambda: nd.group_reduce(same(T), same(T, dtype=np.int8), "sum", groups=2),
    "groups of rows": lambda: nd.group_reduce(sliding(M, M), np.arange(M) % 2, "var"),
    "groups of many series": lambda: nd.group_reduce(same(M, M), np.arange(M) % 2, "mean", 1),
    "medians of groups": lambda: nd.group_reduce(sliding(M, M), np.arange(M) % 2, "median"),
    "median": lambda: nd.median(sliding(M, M)),
    "medians of long rows": lambda: nd.median(sliding(M, M), 1),
    "quantiles of short rows": lambda: nd.nanquantile(sliding(16 * M, 2 * K), [0.1, 0.9], 1),
    "covariance": lambda: nd.nancorr(sliding(K, G)),
    "the check of indices": lambda: nd.take(np.ones((0, 1)), same(T, dtype=np.int8), 1),
    "fused": lambda: fused_kernel(same(2, T), same(2, T)),
    "fused slice by slice": lambda: nd.fuse(lambda x: np.max(x - x.mean(1, keepdims=True), 1))(sliding(16 * M, 16 * K)),
    "fused in two passes": lambda: nd.fuse(lambda x: np.max(fused_centre(x)))(same(T, 2)),
    "matmul": lambda: nd.matmul(sliding(K, G), sliding(G, K)),
    "matmul of vectors": lambda: nd.matmul(same(T), same(T)),
    "matmul by a vector": lambda: nd.matmul(sliding(64 * K, G), sliding(G)),
    "matmul of a vector": lambda: nd.matmul(sliding(G), sliding(G, 64 * K)),
    "matmul of a stack": lambda: nd.matmul(sliding(M, 2, M), sliding(M, M, 2)),
    "matmul of integers": lambda: nd.matmul(sliding(K, G, dtype=np.int8), sliding(G, K, dtype=np.int8)),
    "matmul of complex numbers": lambda: nd.matmul(sliding(K, M, dtype=np.complex64), sliding(M, K)),
    "gram": lambda: nd.gram(same(T, 8)),
    "conv": lambda: nd.conv2d(sliding(1, M, 64, 64), sliding(64, M, 9, 9)),
    "conv by a huge kernel": lambda: nd.conv2d(sliding(1, 1, 2 * K, 2 * K), sliding(1, 1, K, K)),
    "depthwise conv": lambda: nd.conv2d(sliding(1, 4, 2 * K, 2 * K), sliding(4, 1, K, K), groups=4),
    "conv's data gradient": lambda: nd.conv2d_backward_data(
        sliding(1, M, 56, 56), sliding(M, 64, 9, 9), (1, 64, 64, 64)
    ),
    "conv's filter gradient": lambda: nd.conv2d_backward_filter(same(G, 8, 32, 32), same(G, 8, 30, 30), (8, 8, 3, 3)),
    "sparse conv": lambda: nd.conv2d(dense_rows(1, K), sliding(8, 1, 513, 513)),
    "max pool": lambda: nd.max_pool2d(sliding(1, 1, 4 * K, 4 * K), K, 1, return_indices=True),
    "max pool's gradient": lambda: nd.max_pool2d_backward(sliding(1, 1, 2 * K, 2 * K), same(1, 1, K + 1, K + 1), K, 1),
    "average pool": lambda: nd.avg_pool2d(sliding(1, 1, 4 * K, 4 * K), K, 1),
    "a huge filter's gradient": lambda: nd.conv2d_backward_filter(
        sliding(1, 1, 2 * K, 2 * K), sliding(1, 1, K + 1, K + 1), (1, 1, K, K)
    ),
    "col2im": lambda: nd.col2im(sliding(1, 1, K, K, K + 1, K + 1), (1, 1, 2 * K, 2 * K)),
    "cdist": lambda: nd.cdist(sliding(K, M), sliding(K, M), "manhattan"),
    "cdist of two long rows": lambda: nd.cdist(same(1, T), same(1, T)),
    "nearest": lambda: nd.nearest(sliding(64, 64), same(T, 64), 3),
    "nearest to one query": lambda: nd.nearest(sliding(1, 8), same(T, 8), 3, "manhattan"),
    "nearest of long rows": lambda: nd.nearest(sliding(64, 16 * M), sliding(K, 16 * M), 3),
    "top_k": lambda: nd.top_k(same(T), 3),
    "top_k of columns": lambda: nd.top_k(same(T, 64), 3, 0),
    "random's check of its parameters": lambda: generator().normal(
        0, sliding(M, 64 * K), out=untouched((M, 64 * K), "f4")
    ),
    "many aggregates": lambda: nd.aggregate.run(Axpy(np.ones(M), np.ones((1, M)), y_index=same(M, dtype=int) - 1)),
    "the check of aggregates": lambda: nd.aggregate.run(Axpy(np.ones(1), np.ones((2, 1)), y_index=same(T, dtype=int))),
    "an aggregate dot": lambda: nd.aggregate.run(Dot(sliding(M, M), sliding(M, M))),
    "an aggregate gemm": lambda: nd.aggregate.run(
        Gemm(sliding(4 * K, 4 * K), sliding(4 * K, 4 * K), untouched((4 * K, 4 * K), "f4"))
    ),
}

# These write as they go, so memory bounds them. Each takes seconds.
LONG = {
    "softmax": lambda z: nd.softmax(same(z.size // 4), out=z.view(np.float32)),
    "im2col": lambda z: nd.im2col(same(1, 1, 2**16, 2**16, dtype=np.int8), 1, out=z.reshape(1, 1, 1, 1, 2**16, -1)),
    "conv of no channels": lambda z: nd.conv2d(
        same(1, 0, 2**15, 2**15), same(1, 0, 1, 1), out=z.view(np.float32).reshape(1, 1, 2**15, -1)
    ),
    "random": lambda z: generator().binomial(100, 0.5, out=z),
    "shuffle": lambda z: generator().shuffle(z[: 128 * M]),
    "sample": lambda z: generator().choice(z.size // 8, replace=False, out=z.view(np.int64)),
    "elementwise": lambda z: nd.floor_divide(same(*z.shape, dtype=np.int64), np.int64(1), out=z),
    "cumsum": lambda z: nd.cumsum(same(*z.shape, dtype=np.int8), dtype=np.int8, out=z),
    "moving sum": lambda z: nd.move_sum(same(z.size // 4), M, out=z.view(np.float32)),
    "moving median": lambda z: nd.move_median(same(z.size // 4), 9, out=z.view(np.float32)),
    "moving rank": lambda z: nd.move_rank(same(z.size // 4), M, out=z.view(np.float32)),
    "ewm": lambda z: nd.ewm_var(same(z.size // 4), span=9, out=z.view(np.float32)),
    "interpolate": lambda z: nd.interpolate(same(z.size // 4), out=z.view(np.float32)),
    "sort": lambda z: nd.sort(same(z.size // 4), out=z.view(np.float32)),
    "sort of bytes": lambda z: nd.sort(same(z.size, dtype=np.int8), out=z),
    "argsort": lambda z: nd.argsort(same(z.size // 8 // K, K), out=z.view(np.int64).reshape(-1, K)),
    "searchsorted": lambda z: through_c("exec_searchsorted", same(T), same(z.size // 8), 0, None, None, z.view("i8")),
    "linspace": lambda z: through_c("exec_linspace", np.array(1.0), np.array(9.0), 1, z),
}


def interrupt(call, after):
    """Sends SIGINT once the call has had `after` seconds of CPU, and returns the CPU seconds that it then took."""
    clock, sent, over = time.pthread_getcpuclockid(threading.get_ident()), [], threading.Event()
    due = time.clock_gettime(clock) + after

    def press():
        while time.clock_gettime(clock) < due:
            if over.wait(0.005):
                return
        sent.append(time.clock_gettime(clock))
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(ValueError):
        nd.top_k([1.0], 2)  # replaces the last message
    signal.signal(signal.SIGINT, signal.default_int_handler)
    presser = threading.Thread(target=press)
    try:
        with pytest.raises(KeyboardInterrupt):
            presser.start()
            call()
    finally:
        over.set()
        presser.join()
    if b"was interrupted" not in library.handle.ndops_last_error():  # Python was still preparing the call
        assert after < 2, library.handle.ndops_last_error()
        return interrupt(call, 2 * after)
    return time.clock_gettime(clock) - sent[0]


@pytest.mark.parametrize("threads", [1, pytest.param(3, marks=pytest.mark.slow)])
@isolated
def test_ctrl_c_ends_every_call_and_leaves_the_library_working(threads):
    with nd.threads(threads):
        for name, call in ENDLESS.items():
            print(name, flush=True)
            interrupt(call, sized(0.02, 0.2))
            assert nd.env.device_counter(0) == 0 and nd.sum(same(M)) == M
        for name, call in LONG.items():
            print(name, flush=True)
            z = untouched(4 * G, np.int8)
            interrupt(lambda call=call, z=z: call(z), 0.02)
