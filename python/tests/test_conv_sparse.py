import pickle

import numpy as np
import pytest
from conv_cases import LAYOUTS, into, laid_out, problem, small_integers
from numpy.testing import assert_array_equal
from references import conv as reference

import ndops as nd

sparse = pytest.importorskip("scipy.sparse")
f4 = np.float32


def thinned(rng, a, density):
    return a * (rng.random(a.shape) < density)


def tidy(a):
    return nd.SparseImages(sparse.csr_array(a.reshape(len(a), -1)), a.shape[1:])


def untidy(a):
    """Each value as two entries that add up to it, shuffled within their row, with 64-bit indices."""
    m, rng = tidy(a).matrix, np.random.default_rng(0)
    rows = np.repeat(np.arange(len(a)), 2 * np.diff(m.indptr))
    order = np.lexsort((rng.random(len(rows)), rows))
    m.data = np.stack([m.data - 1, np.ones_like(m.data)], 1).ravel()[order]
    m.indices, m.indptr = np.repeat(m.indices, 2).astype(np.int64)[order], 2 * m.indptr.astype(np.int64)
    return nd.SparseImages(m, a.shape[1:])


def check_exactly(rng, x, w, dy, keywords, images, layout):
    y, dx, dw = reference.convolution(x, w, dy, **keywords)
    bias, note = small_integers(rng, len(w), w.dtype), f"{x.shape} {w.shape} {keywords}"
    sparse_x, sparse_dy = images(x), images(dy)
    x, w, dy = (laid_out(a, layout) for a in (x, w, dy))
    for expected, function, *arguments in [
        (y, nd.conv2d, sparse_x, w),
        (y + bias[:, None, None], nd.conv2d, sparse_x, w, bias),
        (dx, nd.conv2d_backward_data, sparse_dy, w, x.shape),
        (dw, nd.conv2d_backward_filter, sparse_x, dy, w.shape),
        (dw, nd.conv2d_backward_filter, x, sparse_dy, w.shape),
    ]:
        assert_array_equal(into(layout, expected, w.dtype, function, *arguments, **keywords), expected, note)


@pytest.mark.parametrize("images", [tidy, untidy])
def test_random_shapes_match_the_definition(isa, env, images):
    env.debug = True
    rng = np.random.default_rng(len(isa))
    for i in range(30):
        x, w, dy, keywords = problem(rng, [np.float32, np.float64][i % 2])
        x, dy = (thinned(rng, a, rng.choice([0, 0.02, 0.02, 0.3])) for a in (x, dy))
        check_exactly(rng, x, w, dy, keywords, images, LAYOUTS[i % 5])


@pytest.mark.parametrize("images", [tidy, untidy])
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "stride"),
    [((2, 3, 40, 2500), (4, 3, 3, 3), (2, 1)), ((1, 150, 4, 4), (150, 150, 3, 3), (1, 1))],
)
def test_shapes_that_need_cutting(env, images, x_shape, w_shape, stride):
    env.debug = True
    rng, slide = np.random.default_rng(1), {"stride": stride, "padding": (1, 1), "dilation": (1, 2)}
    y_shape = (x_shape[0], w_shape[0], *reference.output_size(x_shape[2:], w_shape[2:], **slide))
    x, w, dy = (thinned(rng, small_integers(rng, shape, f4), 0.2) for shape in (x_shape, w_shape, y_shape))
    check_exactly(rng, x, w, dy, {"groups": 1, **slide}, images, "nchw")


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_any_format_and_value_type(form, kind):
    rng = np.random.default_rng(2)
    x, w = thinned(rng, small_integers(rng, (4, 2, 5, 5), np.int8), 0.2), small_integers(rng, (3, 2, 3, 3), f4)
    images = pickle.loads(pickle.dumps(nd.SparseImages(kind(x.reshape(4, -1)).asformat(form), (2, 5, 5))))
    assert_array_equal(nd.conv2d(images, w), nd.conv2d(x, w), strict=True)


def test_equal_bits_at_any_thread_count():
    rng, results = np.random.default_rng(3), set()
    x, w = thinned(rng, rng.standard_normal((40, 6, 30, 30), f4), 0.1), rng.standard_normal((6, 6, 3, 3), f4)
    for count in (1, 2, 9):
        with nd.threads(count):
            y = nd.conv2d(tidy(x), w, padding=1)
            dx = nd.conv2d_backward_data(tidy(x), w, x.shape, padding=1)
            dw = nd.conv2d_backward_filter(tidy(x), y, w.shape, padding=1)
        results.add((y.tobytes(), dx.tobytes(), dw.tobytes()))
    assert len(results) == 1


def test_huge_images_are_never_densified():
    side = 1 << 20
    matrix = sparse.csr_array(([2.0, 5.0], [0, side * side // 2], [0, 2]), shape=(1, side * side))
    y = nd.conv2d(nd.SparseImages(matrix, (1, side, side)), np.full((1, 1, 1, 1), 3.0), stride=side // 2)
    assert y.tolist() == [[[[6, 0], [15, 0]]]]


@pytest.mark.parametrize(
    ("part", "place", "value", "message"),
    [
        ("indices", 5, 18, "entry 5 of x has column 18, but .* 18 columns"),
        ("indices", 0, -1, "entry 0 of x has column -1"),
        ("indptr", 1, 37, "offset 1 of x is 37"),
        ("indptr", 2, 3, "offset 2 of x is 3"),
        ("indptr", 0, -2, "offset 0 of x is -2"),
    ],
)
def test_bad_indices_are_named_and_nothing_is_written(part, place, value, message):
    images, out = tidy(np.ones((2, 2, 3, 3))), np.full((2, 1, 3, 3), 7.0)
    getattr(images.matrix, part)[place] = value
    with pytest.raises(ValueError, match=message):
        nd.conv2d(images, np.ones((1, 2, 1, 1)), out=out)
    assert (out == 7).all()


def test_misuse_says_what_to_do():
    images, w = tidy(np.ones((2, 2, 3, 3))), np.ones((2, 2, 1, 1))
    with pytest.raises(ValueError, match=r"shape \(2, 18\), but .* need 27 columns"):
        nd.SparseImages(images.matrix, (3, 3, 3))
    with pytest.raises(TypeError, match="must be a scipy"):
        nd.SparseImages(np.ones((2, 18)), (2, 3, 3))
    with pytest.raises(TypeError, match="SparseImages"):
        nd.conv2d(images.matrix, w)
    with pytest.raises(TypeError, match="both sparse"):
        nd.conv2d_backward_filter(images, images, w.shape)
    with pytest.raises(TypeError, match="cannot be sparse"):
        nd.max_pool2d(images, 2)


def test_calls_are_counted():
    x, w = np.ones((1, 1, 3, 3)), np.ones((1, 1, 1, 1))
    nd.stats.reset()
    nd.conv2d(tidy(x), w)
    nd.conv2d_backward_filter(tidy(x), x, w.shape)
    nd.conv2d_backward_filter(x, tidy(x), w.shape)
    for _ in range(3):
        nd.conv2d_backward_data(tidy(x), w, x.shape)
    assert "(sparse conv/bwdF/bwdD):\t1/2/3." in nd.stats.display()


def test_a_sparse_vector_is_one_image():
    rng = np.random.default_rng(5)
    x, w = small_integers(rng, (2, 5, 4), np.float32), small_integers(rng, (3, 2, 2, 2), np.float32)
    y = nd.conv2d(x, w)
    pytest.importorskip("scipy", "1.14", reason="CSR vectors")
    sparse_x, sparse_y = (nd.SparseImages(sparse.csr_array(a.ravel()), a.shape) for a in (x, y))
    assert_array_equal(nd.conv2d(sparse_x, w), y, strict=True)
    assert_array_equal(nd.conv2d_backward_data(sparse_y, w, x.shape), nd.conv2d_backward_data(y, w, x.shape))
    for operands in (sparse_x, y), (x, sparse_y):
        assert_array_equal(nd.conv2d_backward_filter(*operands, w.shape), nd.conv2d_backward_filter(x, y, w.shape))
