import subprocess
from pathlib import Path

import numpy as np
import pytest
from conv_cases import LAYOUTS, into, laid_out, problem, small_integers
from numpy.testing import assert_array_equal
from references import conv as reference

import ndops as nd

ROOT = Path(__file__).parents[2]
f4 = np.float32
floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def normal(rng, shape, dtype):
    return rng.standard_normal(shape).astype(dtype)


def all_three(x, w, dy, keywords):
    return (
        nd.conv2d(x, w, **keywords),
        nd.conv2d_backward_data(dy, w, x.shape, **keywords),
        nd.conv2d_backward_filter(x, dy, w.shape, **keywords),
    )


def check_exactly(rng, x, w, dy, keywords, layout):
    y, dx, dw = reference.convolution(x, w, dy, **keywords)
    bias = small_integers(rng, 2 * len(w), w.dtype)[::-2]
    x, w, dy = (laid_out(a, layout()) for a in (x, w, dy))
    note = f"{x.shape} {x.strides} {w.shape} {keywords}"
    result = into(layout(), y, x.dtype, nd.conv2d, x, w, bias, **keywords)
    assert_array_equal(result, y + bias[:, None, None], note)
    assert_array_equal(into(layout(), dx, x.dtype, nd.conv2d_backward_data, dy, w, x.shape, **keywords), dx, note)
    assert_array_equal(into(layout(), dw, x.dtype, nd.conv2d_backward_filter, x, dy, w.shape, **keywords), dw, note)


@floats
def test_random_shapes_and_layouts_match_the_definition(isa, env, dtype):
    env.debug = True  # scratch starts as NaN, and has guards
    rng = np.random.default_rng([len(isa), np.dtype(dtype).itemsize])
    for i in range(45):
        choices = [["nchw"], ["nhwc"], LAYOUTS][i % 3]
        with nd.threads(1 + i % 4):
            check_exactly(rng, *problem(rng, dtype), lambda choices=choices: rng.choice(choices))


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "stride", "padding", "dilation"),
    [
        ((1, 700, 6, 6), (70, 700, 3, 3), (1, 1), (1, 1), (1, 1)),  # inputs in chunks
        ((1, 300, 20, 20), (300, 300, 3, 3), (2, 2), (1, 1), (1, 1)),
        ((1, 8, 5, 5), (600, 8, 1, 1), (1, 1), (0, 0), (1, 1)),  # outputs in chunks
        ((2, 3, 1, 9001), (5, 3, 1, 9), (1, 2), (0, 4), (1, 1)),  # rows in pieces
        ((1, 2, 70, 700), (3, 2, 3, 3), (1, 1), (1, 1), (1, 1)),
        ((2, 16, 64, 64), (16, 16, 3, 3), (1, 1), (1, 1), (1, 1)),  # whole vectors
        ((2, 48, 61, 67), (48, 1, 3, 3), (2, 2), (1, 1), (1, 1)),
        ((2, 48, 61, 67), (48, 1, 5, 5), (1, 1), (2, 2), (1, 1)),
        ((600, 1, 8, 8), (8, 1, 3, 3), (1, 1), (1, 1), (1, 1)),  # many images to a block
        ((1, 2, 900, 900), (3, 2, 2, 2), (400, 700), (0, 0), (1, 1)),  # a stride longer than a block
        ((1, 2, 900, 900), (3, 2, 3, 3), (1, 1), (0, 0), (440, 445)),
        ((1, 2, 90, 90), (2, 2, 88, 88), (1, 1), (0, 0), (1, 1)),
        ((2, 3, 64, 64), (20, 3, 16, 16), (16, 16), (0, 0), (1, 1)),
    ],
)
def test_shapes_that_need_cutting(env, x_shape, w_shape, stride, padding, dilation, layout):
    env.debug = True
    rng, slide = np.random.default_rng(1), {"stride": stride, "padding": padding, "dilation": dilation}
    y_shape = (x_shape[0], w_shape[0], *reference.output_size(x_shape[2:], w_shape[2:], **slide))
    x, w, dy = (small_integers(rng, shape, f4) for shape in (x_shape, w_shape, y_shape))
    check_exactly(rng, x, w, dy, {"groups": x_shape[1] // w_shape[1], **slide}, lambda: layout)


@floats
def test_gradients_are_adjoint_and_within_the_bound_of_a_sum(isa, dtype):
    rng = np.random.default_rng(2)
    for _ in range(12):
        x, w, dy, keywords = problem(rng, dtype, normal)
        results = all_three(x, w, dy, keywords)
        exact = reference.convolution(x, w, dy, **keywords)
        sizes = reference.convolution(abs(x), abs(w), abs(dy), **keywords)
        terms = w[0].size, w[:, 0].size, dy[:, 0].size
        for result, value, size, n in zip(results, exact, sizes, terms, strict=True):
            assert (abs(result - value) <= (n + 1) * np.finfo(dtype).eps * size).all()
        products = [np.vdot(a.astype(np.float64), b) for a, b in zip(results, (dy, x, w), strict=True)]
        assert np.ptp(products) <= 8 * np.finfo(dtype).eps * np.vdot(sizes[0], abs(dy))


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize(("groups", "stride"), [(1, 1), (1, 2), (24, 1)])
def test_equal_bits_at_any_thread_count(isa, groups, stride, layout):
    rng, keywords = np.random.default_rng(3), {"groups": groups, "stride": stride, "padding": 1}
    x, w = laid_out(normal(rng, (9, 24, 31, 29), f4), layout), normal(rng, (24, 24 // groups, 3, 3), f4)
    dy, results = nd.conv2d(x, w, **keywords), set()
    for count in (1, 2, 7, 64):
        with nd.threads(count):
            results.add(tuple(a.tobytes() for a in all_three(x, w, dy, keywords)))
    assert len(results) == 1


def test_gradients_with_an_axis_of_length_one(isa):
    x, w, dy = np.ones((1, 2, 7, 1), f4), np.ones((3, 2, 2, 1), f4), np.ones((1, 3, 6, 1), f4)
    assert nd.conv2d_backward_data(dy, w, x.shape)[0, 0, :, 0].tolist() == [3, 6, 6, 6, 6, 6, 3]
    assert_array_equal(nd.conv2d_backward_filter(x, dy, w.shape), np.full(w.shape, 6, f4), strict=True)


def test_stale_out_is_overwritten(isa):
    out = np.full((1, 1, 2, 2), np.nan, f4)
    for _ in range(2):
        assert (nd.conv2d(np.ones((1, 1, 4, 4), f4), np.ones((1, 1, 3, 3), f4), out=out) == 9).all()


def test_out_may_be_an_input():
    rng = np.random.default_rng(4)
    x, w = normal(rng, (2, 5, 60, 60), f4), normal(rng, (5, 5, 3, 3), f4)
    expected = nd.conv2d(x, w, padding=1)
    assert_array_equal(nd.conv2d(x, w, padding=1, out=x), expected)
    expected = nd.conv2d_backward_data(x, w, x.shape, padding=1)
    assert_array_equal(nd.conv2d_backward_data(x, w, x.shape, padding=1, out=x), expected)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("groups", [1, 20])
def test_nan_and_infinity_reach_only_their_windows(isa, groups, layout):
    x, w = laid_out(np.ones((2, 20, 9, 9), f4), layout), np.ones((20, 20 // groups, 3, 3), f4)
    x[0, 3, 4, 8], x[1, 19, 0, 0] = np.nan, np.inf
    keywords = {"groups": groups, "stride": (1, 1), "padding": (1, 1), "dilation": (1, 1)}
    with np.errstate(invalid="ignore"):
        expected = reference.convolution(x, w, np.ones_like(x), **keywords)[0]
    assert_array_equal(nd.conv2d(x, w, **keywords), expected)


def test_result_follows_the_layout_and_type_of_the_inputs():
    rng = np.random.default_rng(5)
    x, w = small_integers(rng, (2, 3, 6, 6), f4), small_integers(rng, (4, 3, 3, 3), f4)
    y = nd.conv2d(x, w)
    assert y.flags.c_contiguous
    assert nd.conv2d(laid_out(x, "nhwc"), w).transpose(0, 2, 3, 1).flags.c_contiguous
    assert_array_equal(nd.conv2d(x.astype(np.int8), w), y, strict=True)
    assert_array_equal(nd.conv2d(x.tolist(), w), y.astype(np.float64), strict=True)
    assert_array_equal(nd.conv2d(x.astype(">f4"), w, out=np.empty(y.shape, ">f4")), y)
    assert_array_equal(nd.conv2d(np.broadcast_to(x[:1], x.shape), w), y[[0, 0]])


def test_named_padding():
    rng = np.random.default_rng(6)
    x, w = small_integers(rng, (2, 3, 6, 7), f4), small_integers(rng, (4, 3, 2, 3), f4)
    dy, wider = small_integers(rng, (2, 4, 6, 7), f4), np.pad(x, [(0, 0), (0, 0), (0, 1), (1, 1)])
    y, dx, dw = all_three(wider, w, dy, {"padding": "valid"})
    for result, expected in zip(all_three(x, w, dy, {"padding": "same"}), (y, dx[:, :, :-1, 1:-1], dw), strict=True):
        assert_array_equal(result, expected)


@pytest.mark.parametrize(("n", "c", "o", "h"), [(0, 2, 3, 4), (2, 0, 3, 4), (2, 2, 0, 4), (2, 2, 3, 0)])
def test_empty_axes(n, c, o, h):
    x, w, dy = np.ones((n, c, h, 4)), np.ones((o, c, 2, 2)), np.ones((n, o, h + 1, 5))
    assert_array_equal(nd.conv2d(x, w, np.full(o, 2.0), padding=1), 2 * dy, strict=True)
    assert_array_equal(into("sliced", x, float, nd.conv2d_backward_data, dy, w, x.shape, padding=1), 0 * x)
    assert_array_equal(into("sliced", w, float, nd.conv2d_backward_filter, x, dy, w.shape, padding=1), 0 * w)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"stride": 0}, ValueError, r"stride is \(0, 0\)"),
        ({"stride": (1, 1 << 40), "out": None}, ValueError, "stride is .*1099511627776"),
        ({"stride": 1 << 70}, ValueError, "stride is out of range"),
        ({"padding": 1 << 40}, ValueError, "padding is .* from 0 to 2147483647"),
        ({"stride": 1.5}, TypeError, "stride must be an integer"),
        ({"stride": (1, 1, 1)}, ValueError, "one for rows and one for columns"),
        ({"dilation": -1}, ValueError, r"dilation is \(-1, -1\)"),
        ({"padding": -1}, ValueError, r"padding is \(-1, -1\)"),
        ({"padding": 1 << 60}, ValueError, "padding is"),
        ({"padding": "full"}, ValueError, "'same', 'valid'"),
        ({"padding": "same", "stride": 2}, ValueError, "stride of 1"),
        ({"dilation": 3}, ValueError, "7×7 pixels, and is larger than the padded image of 5×5"),
        ({"groups": 0}, ValueError, "groups is 0"),
        ({"groups": 3}, ValueError, "3 groups do not divide both the 4 input and the 6 output"),
        ({"groups": 2}, ValueError, r"needs 2 channels in w, but that has shape \(6, 4, 3, 3\)"),
        ({"x": np.ones((5, 5), f4)}, ValueError, r"x has shape \(5, 5\)"),
        ({"x": np.ones((4, 5, 5), f4)}, ValueError, r"out has shape \(1, 6, 3, 3\), but .* \(6, 3, 3\)"),
        ({"w": np.ones((4, 3, 3), f4)}, ValueError, r"w has shape \(4, 3, 3\)"),
        ({"bias": np.ones(5, f4)}, ValueError, r"bias has shape \(5,\), but .* \(6,\)"),
        ({"padding": 1}, ValueError, r"out has shape \(1, 6, 3, 3\), but .* \(1, 6, 5, 5\)"),
        ({"w": np.ones((6, 4, 3, 3))}, TypeError, "out has dtype float32"),
        ({"w": np.ones((6, 4, 3, 3), np.complex64)}, TypeError, "not complex64"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(change, error, message):
    out = np.full((1, 6, 3, 3), 7, f4)
    with pytest.raises(error, match=message):
        nd.conv2d(**{"x": np.ones((1, 4, 5, 5), f4), "w": np.ones((6, 4, 3, 3), f4), "out": out} | change)
    assert (out == 7).all()


def test_gradients_check_their_shapes():
    x, w, dy = np.ones((1, 4, 5, 5)), np.ones((6, 4, 3, 3)), np.ones((1, 6, 4, 3))
    with pytest.raises(ValueError, match=r"dy has shape \(1, 6, 4, 3\), but .* \(1, 6, 3, 3\)"):
        nd.conv2d_backward_data(dy, w, x.shape)
    with pytest.raises(ValueError, match=r"dy has shape \(1, 6, 4, 3\), but .* \(1, 6, 3, 3\)"):
        nd.conv2d_backward_filter(x, dy, w.shape)
    with pytest.raises(ValueError, match="overlaps itself"):
        nd.conv2d(x, w, out=np.lib.stride_tricks.as_strided(np.ones(1), (1, 6, 3, 3), (0, 0, 0, 0)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_image_needs_no_batch_axis(layout):
    rng, slide = np.random.default_rng(3), {"stride": (1, 2), "padding": 1}
    x, w = laid_out(small_integers(rng, (1, 4, 9, 7), f4), layout), small_integers(rng, (5, 4, 3, 2), f4)
    y, patches, pooled = nd.conv2d(x, w, **slide), nd.im2col(x, (3, 2), **slide), nd.max_pool2d(x, 2)
    for call in [
        lambda at: nd.conv2d(x[at], w, w[:, 0, 0, 0], **slide),
        lambda at: nd.conv2d_backward_data(y[at], w, x[at].shape, **slide),
        lambda at: nd.conv2d_backward_filter(x[at], y[at], w.shape, **slide)[None][at],
        lambda at: nd.im2col(x[at], (3, 2), **slide),
        lambda at: nd.col2im(patches[at], x[at].shape, **slide),
        lambda at: nd.max_pool2d(x[at], 2),
        lambda at: nd.max_pool2d(x[at], 2, return_indices=True)[1],
        lambda at: nd.max_pool2d_backward(x[at], pooled[at], 2),
        lambda at: nd.avg_pool2d(x[at], 2),
        lambda at: nd.avg_pool2d(x[at], (9, 7)),
        lambda at: nd.avg_pool2d_backward(pooled[at], x[at].shape, 2),
    ]:
        alone, batch = call(0), call(slice(None))
        assert_array_equal(alone, batch[0], strict=True)
        assert alone.strides == batch.strides[1:]


@pytest.mark.parametrize(("x_shape", "w_shape"), [((1, 7, 21, 6), (224, 3, 7, 7)), ((1, 7, 49, 12), (544, 3, 7, 7))])
def test_groups_that_share_a_task(isa, x_shape, w_shape):
    rng, groups = np.random.default_rng(4), x_shape[3] // 3
    x, w = small_integers(rng, x_shape, f4).transpose(0, 3, 1, 2), small_integers(rng, w_shape, f4)
    windows = np.lib.stride_tricks.sliding_window_view(x[0].reshape(groups, 3, 7, -1), 7, axis=3)
    expected = np.einsum("gchpw,gochw->gop", windows, w.reshape(groups, -1, 3, 7, 7))
    with nd.threads(2):
        assert_array_equal(nd.conv2d(x, w, groups=groups), expected.reshape(1, len(w), 1, -1))


def test_calls_are_counted():
    nd.stats.reset()
    x, w = np.ones((1, 1, 3, 3)), np.ones((1, 1, 1, 1))
    all_three(x, w, x, {})
    nd.conv2d(x, w)
    assert "(dense mult/conv/bwdF/bwdD):\t0/2/1/1." in nd.stats.display()


def test_im2col_and_its_adjoint(isa):
    rng = np.random.default_rng(7)
    for i in range(30):
        x, w, _, slide = problem(rng, [np.float32, np.float64][i % 2])
        del slide["groups"]
        x, layout = laid_out(x[:, :9], rng.choice(LAYOUTS)), LAYOUTS[i % 5]
        patches = reference.im2col(x, w.shape[2:], **slide)
        assert_array_equal(into(layout, patches, x.dtype, nd.im2col, x, w.shape[2:], **slide), patches)
        patches = laid_out(small_integers(rng, patches.shape, x.dtype), rng.choice(["nchw", layout]))
        images = reference.col2im(patches, x.shape, **slide)
        assert_array_equal(into(layout, images, x.dtype, nd.col2im, patches, x.shape, **slide), images)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float16, np.int64, np.complex128])
def test_im2col_of_any_dtype(dtype):
    x = np.arange(2 * 30 * 30).reshape(1, 2, 30, 30).astype(dtype)
    expected = reference.im2col(x, (3, 2), (1, 1), (1, 1), (1, 1))
    assert_array_equal(nd.im2col(x, (3, 2), padding=1), expected, strict=True)


@pytest.mark.parametrize(
    ("x_shape", "w_shape"),
    [((4000, 4, 16, 16), (4, 4, 3, 3)), ((1, 1, 2500, 2500), (1, 1, 3, 3)), ((1, 1100, 3, 3), (1100, 1100, 3, 3))],
)
def test_scratch_does_not_grow_with_the_operands(env, x_shape, w_shape):
    x, w = np.broadcast_to(f4(1), x_shape), np.broadcast_to(f4(1), w_shape)
    env.max_primary_memory = 12 << 20
    with nd.threads(1):
        y, dx, dw = all_three(x, w, x, {"padding": 1})
    assert (y[0, 0, 1, 1], dx[0, 0, 1, 1], dw[0, 0, 1, 1]) == (w[0].size, w[0].size, x[:, 0].size)


def test_no_scratch_is_a_counted_failure_that_writes_nothing(env):
    x, w, out = np.ones((2, 64, 32, 32), f4), np.ones((64, 64, 3, 3), f4), np.full((2, 64, 30, 30), 7, f4)
    nd.stats.reset()
    env.max_primary_memory = 4096
    with pytest.raises(MemoryError):
        nd.conv2d(x, w, out=out)
    assert (out == 7).all()
    assert nd.stats.snapshot().failures == 1


def test_from_c(compile_c):
    subprocess.run([compile_c(ROOT / "python/tests/c/conv.c")], check=True)


def test_a_kernel_larger_than_the_cache(env):
    rng = np.random.default_rng(8)
    x, w = small_integers(rng, (1, 1, 303, 305), f4), small_integers(rng, (70, 1, 300, 300), f4)
    patches = np.lib.stride_tricks.sliding_window_view(x[0, 0], (300, 300)).reshape(24, -1).astype(np.float64)
    dy = small_integers(rng, (1, 70, 4, 6), f4)
    env.max_primary_memory = 16 << 20
    with nd.threads(1):
        assert_array_equal(nd.conv2d(x, w).reshape(70, 24), w.reshape(70, -1) @ patches.T)
        assert_array_equal(nd.conv2d_backward_filter(x, dy, w.shape).reshape(70, -1), dy.reshape(70, 24) @ patches)


def test_a_named_padding_may_be_in_any_case():
    x, w = np.ones((1, 1, 4, 4)), np.ones((1, 1, 3, 3))
    assert nd.conv2d(x, w, padding="SAME").shape == (1, 1, 4, 4)
    assert nd.conv2d(x, w, padding=" Valid").shape == (1, 1, 2, 2)


def test_a_repeated_call_sees_new_values_settings_and_outputs():
    x, w = np.ones((1, 2, 5, 5), np.float32), np.ones((3, 2, 3, 3), np.float32)
    for scale in range(1, 4):
        bias, out = np.full(3, scale, np.float32), np.empty((1, 3, 3, 3), np.float32)
        swapped = np.empty(out.shape, ">f4")
        assert (nd.conv2d(x * scale, w) == 18 * scale).all()
        assert (nd.conv2d(x, w, bias) == 18 + scale).all()
        assert nd.conv2d(x, w * scale, out=out) is out and (out == 18 * scale).all()
        assert nd.conv2d(x, w * scale, out=swapped) is swapped and (swapped == 18 * scale).all()
        assert (nd.conv2d(x.astype(">f4") * scale, w.astype(">f4")) == 18 * scale).all()
        assert nd.conv2d(x, w, padding=[scale, 0]).shape == (1, 3, 3 + 2 * scale, 3)
        assert nd.conv2d(x, w, padding="same").shape == (1, 3, 5, 5)
