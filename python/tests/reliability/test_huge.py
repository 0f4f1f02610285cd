"""Arrays past 2³¹ elements. Inputs are untouched zeros with a few marks, so only outputs take memory: 4 GB at most."""

import numpy as np
import pytest
import scipy.sparse

import ndops as nd
from ndops.aggregate import Axpy, Dot

from .calls import generator, through_c
from .support import isolated, untouched

pytestmark = pytest.mark.slow

SIDE = 46_400  # the least round number whose square is past 2³¹
N = SIDE * SIDE
FAR = 2**31 + 5
ROW, COLUMN = divmod(FAR, SIDE)


def marked(dtype, length=N):
    x = untouched(length, dtype)
    x[7], x[FAR], x[-1] = 1, 5, 2
    return x


def marks(z):
    flat = z.reshape(-1)
    return {int(i): flat[i].item() for i in np.flatnonzero(flat)}


@isolated
def test_reductions():
    x = marked(np.uint8, 2**32 + 9)
    assert (nd.sum(x), nd.argmax(x), nd.count_where(x, "==", 0)) == (8, FAR, x.size - 3)
    assert nd.last_index(x, ">", 0) == nd.first_index(x, "==", 2) == x.size - 1
    assert nd.argmax(x[::-1]) == x.size - 1 - FAR
    assert nd.sum(np.broadcast_to(np.uint8(255), 2**32 + 1)) == 255 * (2**32 + 1)
    assert nd.histogram(x, 2, (0, 6))[0].tolist() == [x.size - 1, 1]
    summary = nd.summary(x[:N])
    assert (summary.count, summary.max) == (N, 5) and summary.mean == pytest.approx(6 / N, rel=1e-9)
    square = marked(np.float32).reshape(SIDE, SIDE)
    assert marks(nd.sum(square, 0)) == {7: 1, COLUMN: 5, SIDE - 1: 2}
    assert marks(nd.argmax(square, 1)) == {0: 7, ROW: COLUMN, SIDE - 1: SIDE - 1}
    assert nd.argmax(square.T) == COLUMN * SIDE + ROW
    assert nd.distance(square, square, "dot") == 30


@isolated
def test_elementwise_and_fused():
    x, z = marked(np.int8), untouched(N, np.int8)
    assert marks(nd.add(x, x, out=z)) == {7: 2, FAR: 10, N - 1: 4}
    nd.copyto(z.reshape(SIDE, SIDE), x.reshape(SIDE, SIDE).T)
    assert marks(z) == {7 * SIDE: 1, COLUMN * SIDE + ROW: 5, N - 1: 2}
    assert nd.cumsum(x, dtype=np.int8, out=z)[[6, 7, FAR - 1, FAR, -1]].tolist() == [0, 1, 1, 6, 8]
    assert marks(nd.is_max(x, out=z)) == {FAR: 1}
    assert marks(nd.fuse(lambda a: a * a - a)(x, out=z)) == {FAR: 20, N - 1: 2}
    assert nd.fuse(lambda a: np.argmax(a * a))(x) == FAR


@isolated
def test_windows():
    x, z = marked(np.int8), untouched(N, np.float16)
    assert marks(nd.move_argmax(x, 2, 1, out=z)) == {8: 1, FAR + 1: 1}
    assert nd.cummax(x, out=z)[[6, 7, FAR - 1, FAR, -1]].tolist() == [0, 1, 1, 5, 5]


@isolated
def test_matmul():
    x = marked(np.float32)
    square, ones = x.reshape(SIDE, SIDE), np.ones((SIDE, 8), np.float32)
    assert nd.matmul(x, x) == 30
    assert marks(nd.matmul(square, ones[:, 0])) == marks(nd.matmul(square, ones)[:, 7]) == {0: 1, ROW: 5, SIDE - 1: 2}
    assert marks(nd.matmul(ones[:, 0], square)) == {7: 1, COLUMN: 5, SIDE - 1: 2}
    assert nd.gram(x.reshape(-1, 8)).diagonal().tolist() == [0, 0, 0, 0, 0, 25, 0, 5]
    tall = untouched((SIDE, 1), np.float32)
    tall[[ROW, COLUMN]] = 3
    z = nd.matmul(tall, tall.T, out=untouched((SIDE, SIDE), np.float16))
    assert marks(z.view(np.uint16)).keys() == {i * SIDE + j for i in (ROW, COLUMN) for j in (ROW, COLUMN)}
    assert z[ROW, COLUMN] == 9


@isolated
def test_search():
    x = marked(np.uint8)
    values, indices = nd.top_k(x, 3)
    assert (values.tolist(), indices.tolist()) == ([5, 2, 1], [FAR, N - 1, 7])
    assert nd.nearest([[4.0]], x[:, None], 2, "manhattan")[1].tolist() == [[FAR, N - 1]]
    assert nd.nearest(np.full((20, 64), 4.0), x.reshape(-1, 64), 1)[1].tolist() == [[FAR // 64]] * 20
    assert nd.cdist(x[None], untouched((1, N), np.uint8), "manhattan") == 8


@isolated
def test_convolution_and_pooling():
    image = marked(np.float32).reshape(1, 1, SIDE, SIDE)
    box, cells = np.ones((1, 1, 32, 32), np.float32), SIDE // 32
    expected = {0: 1, ROW // 32 * cells + COLUMN // 32: 5, cells * cells - 1: 2}
    assert marks(nd.conv2d(image, box, stride=32)) == marks(nd.avg_pool2d(image, 32) * 1024) == expected
    y, indices = nd.max_pool2d(image, 32, return_indices=True)
    assert marks(y) == expected and indices[y > 0].tolist() == [7, FAR, N - 1]
    assert nd.conv2d_backward_filter(image, np.ones_like(y), box.shape, stride=32)[0, 0, ROW % 32, COLUMN % 32] == 5
    rows = scipy.sparse.csr_array((np.float32([1, 5, 2]), [7, FAR, N - 1], [0, 3]), (1, N))
    assert marks(nd.conv2d(nd.SparseImages(rows, (1, SIDE, SIDE)), box, stride=32)) == expected
    assert marks(nd.im2col(marked(np.uint8).reshape(image.shape), 1)) == {7: 1, FAR: 5, N - 1: 2}


@isolated
def test_random():
    z = generator().integers(0, 200, dtype=np.uint8, out=untouched(N, np.uint8))
    for start in (2**31 - 500, N - 1000):
        assert (z[start:][:1000] == generator().advance(start).integers(0, 200, 1000, dtype=np.uint8)).all()
    through_c("exec_linspace", np.array(0.0), np.array(200.0), 1, z)
    assert z[[0, FAR, -1]].tolist() == [0, 200 * FAR // (N - 1), 200]


@isolated
def test_aggregates():
    table = marked(np.float32)[:, None]
    dot = Dot(table, table, x_index=[FAR, 7], y_index=[N - 1, FAR])
    nd.aggregate.run([dot, Axpy(table, table, 2, x_index=FAR, y_index=FAR + 1)])
    assert dot.out.tolist() == [10, 5] and table[FAR + 1] == 10
    whole = Dot(table[:, 0], table[:, 0])
    nd.aggregate.run(whole)
    assert whole.out == 130
