import itertools

import numpy as np
import pytest
from conv_cases import LAYOUTS, into, laid_out, small_integers
from numpy.testing import assert_allclose, assert_array_equal
from references.conv import windows

import ndops as nd

floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])

# The kernel, stride and padding of windows that are pooled without a table of their taps.
LARGE = [([33, 35], [33, 40], [0, 0]), ([131, 127], [50, 61], [65, 9]), ([2, 8200], [3, 5000], [1, 200])]


def problems(dtype, count, dilations):
    """x, dy, the keywords, the layout of a result, and each window's place and pixels."""
    rng = np.random.default_rng(count)
    for i in range(count):
        kernel, stride, dilation = (
            rng.choice(values, 2).tolist() for values in ([1, 2, 3, 4], [1, 2, 3, 5], dilations)
        )
        padding, ceil_mode = [int(rng.integers(k // 2 + 1)) for k in kernel], bool(i % 2)
        image = [d * (k - 1) + 1 + int(rng.integers(9)) for k, d in zip(kernel, dilation, strict=True)]
        if i == 0:
            kernel, stride, padding, image = [3, 3], [2, 2], [1, 1], [21, 601]  # several blocks each way
        planes = int(rng.integers(1, 4)), int(rng.choice([1, 3, 16, 37]))
        if 0 < i <= len(LARGE):
            (kernel, stride, padding), planes = LARGE[i - 1], (1 + i % 2, 2)
            image = [d * k + 2 * s + 3 for k, s, d in zip(kernel, stride, dilation, strict=True)]
        x = small_integers(rng, (*planes, *image), dtype)
        rows, cols = (windows(*axis, ceil_mode) for axis in zip(image, kernel, stride, padding, dilation, strict=True))
        dy = small_integers(rng, (*x.shape[:2], len(rows), len(cols)), dtype)
        keywords = {"kernel_size": kernel, "stride": stride, "padding": padding, "ceil_mode": ceil_mode}
        if len(dilations) > 1:
            keywords["dilation"] = dilation
        layouts = rng.choice([["nchw"], ["nhwc"], LAYOUTS][i % 3], 3)
        places = list(itertools.product(enumerate(rows), enumerate(cols)))
        yield laid_out(x, layouts[0]), laid_out(dy, layouts[1]), keywords, layouts[2], places


@floats
def test_max_pooling_matches_the_definition(isa, env, dtype):
    env.debug = True
    for x, dy, keywords, layout, places in problems(dtype, 30, [1, 1, 2]):
        x[x < -1] = -np.inf
        x[(x == 3) & (np.arange(x.shape[3]) % 3 == 0)] = np.nan
        y, indices, dx = np.empty(dy.shape), np.empty(dy.shape, np.int64), np.zeros(x.shape)
        images, channels = np.indices(x.shape[:2])
        flat = x.reshape(*x.shape[:2], -1)
        for (i, (rows, _)), (j, (cols, _)) in places:
            pixels = np.add.outer(np.array(rows) * x.shape[3], cols).ravel()
            window = flat[:, :, pixels]
            last_nan = len(pixels) - 1 - np.isnan(window)[:, :, ::-1].argmax(2)
            y[:, :, i, j] = window.max(2)
            indices[:, :, i, j] = pixels[np.where(np.isnan(window).any(2), last_nan, window.argmax(2))]
            dx[(images, channels, *np.divmod(indices[:, :, i, j], x.shape[3]))] += dy[:, :, i, j]
        assert_array_equal(into(layout, y, dtype, nd.max_pool2d, x, **keywords), y, str(keywords))
        values, found = nd.max_pool2d(x, **keywords, return_indices=True)
        assert_array_equal(values, y)
        assert_array_equal(found, indices, strict=True)
        assert_array_equal(into(layout, dx, dtype, nd.max_pool2d_backward, x, dy, **keywords), dx, str(keywords))


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "dilation"),
    [
        ((1, 20, 131, 45), 3, 2, 1),
        ((2, 5, 203, 90), 2, 5, 1),  # rows that no window reads
        ((1, 17, 90, 150), 3, 1, 9),  # windows taller than a block
        ((1, 9, 9, 4000), 2, 2, 1),  # rows too long for scratch space
        ((3, 32, 110, 110), 2, 2, 1),  # large enough to be prefetched
    ],
)
def test_max_pooling_of_many_blocks(isa, env, layout, shape, kernel, stride, dilation):
    env.debug = True
    rng = np.random.default_rng(2)
    x, reach = rng.standard_normal(shape, np.float32), dilation * (kernel - 1) + 1
    every = np.lib.stride_tricks.sliding_window_view(x, (reach, reach), (2, 3))
    pixels = every[:, :, ::stride, ::stride, ::dilation, ::dilation]
    pixels = pixels.reshape(*pixels.shape[:4], -1)
    down, across = np.divmod(pixels.argmax(4), kernel)
    dy, dx, (n, c, i, j) = small_integers(rng, down.shape, np.float32), np.zeros(shape), np.indices(down.shape)
    np.add.at(dx, (n, c, i * stride + down * dilation, j * stride + across * dilation), dy)
    x, keywords = laid_out(x, layout), {"kernel_size": kernel, "stride": stride, "dilation": dilation}
    assert_array_equal(nd.max_pool2d(x, **keywords), pixels.max(4))
    assert_array_equal(into(layout, dx, np.float32, nd.max_pool2d_backward, x, dy, **keywords), dx)


@floats
def test_average_pooling_matches_the_definition(isa, env, dtype):
    env.debug = True
    divisors = itertools.cycle([(False, None), (True, None), (True, None), (False, None), (True, -7)])
    for (x, dy, keywords, layout, places), (padded, fixed) in zip(problems(dtype, 31, [1]), divisors, strict=False):
        keywords |= {"count_include_pad": padded, "divisor_override": fixed}
        y, dx = np.empty(dy.shape, dtype), np.zeros(x.shape)
        for (i, (rows, height)), (j, (cols, width)) in places:
            window = (..., slice(rows[0], rows[-1] + 1), slice(cols[0], cols[-1] + 1))
            divisor = fixed or (height * width if padded else len(rows) * len(cols))
            y[:, :, i, j] = x[window].sum((2, 3)) / divisor
            dx[window] += dy[:, :, i, j, None, None].astype(np.float64) / divisor
        assert_array_equal(into(layout, y, dtype, nd.avg_pool2d, x, **keywords), y, str(keywords))
        result = into(layout, dx, dtype, nd.avg_pool2d_backward, dy, x.shape, **keywords)
        assert_allclose(result, dx, rtol=0, atol=16 * 3 * np.finfo(dtype).eps)  # at most 16 terms, each up to 3


def test_pooling_of_whole_images():
    x = small_integers(np.random.default_rng(0), (2, 3, 128, 128), np.float32)
    assert_array_equal(nd.avg_pool2d(x, 128), x.mean((2, 3), keepdims=True))
    assert_array_equal(nd.max_pool2d(x, 128), x.max((2, 3), keepdims=True))
    assert_array_equal(nd.avg_pool2d_backward(x[:, :, :1, :1], x.shape, 128), x[:, :, :1, :1] / 128**2 + 0 * x)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("side", [7, 56, 700])
def test_a_global_average_is_rounded_once(layout, side):
    x = laid_out(np.random.default_rng(side).random((2, 3, side, side), np.float32) + 100, layout)
    exact = x.mean((2, 3), np.float64, keepdims=True)  # these sums fit in 53 bits
    assert_array_equal(nd.avg_pool2d(x, side), exact.astype(np.float32))
    assert nd.avg_pool2d(np.full((1, side, side), 3e38, np.float32), side) == np.float32(3e38)


@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "padding"),
    [
        ((1, 3, 2000, 2000), 2000, (), 0),
        ((1, 1, 1, 3_000_000), (1, 2), (1, 2_000_000), 0),
        ((1, 1, 400, 400), 400, 20, 200),  # hundreds of windows, each cut differently by the border
        ((1, 16, 140, 140), 128, 12, 0),  # the largest that have a table of taps
    ],
)
def test_scratch_does_not_grow_with_the_window(env, shape, kernel, stride, padding):
    x, window = np.broadcast_to(np.float32(1), shape), (kernel, stride, padding)
    env.max_primary_memory = 8 << 20
    with nd.threads(2):
        y = nd.avg_pool2d(x, *window, count_include_pad=False)
        assert (y == 1).all()
        assert (nd.max_pool2d(x, *window, return_indices=True)[0] == 1).all()
        assert nd.max_pool2d_backward(x, y, *window).sum() == y.size
        dx = nd.avg_pool2d_backward(y, shape, *window, count_include_pad=False)
    assert dx.sum(dtype=np.float64) == pytest.approx(y.size)


def test_the_log_names_the_operands_of_a_global_pooling(env, capfd):
    env.verbose = True
    nd.avg_pool2d(np.ones((2, 3, 40, 40)), 40)
    assert "avg_pool2d float64(2, 3, 40, 40) -> float64(2, 3, 1, 1)" in capfd.readouterr().err


def test_an_empty_stride_is_the_kernel_size():
    x = np.arange(24.0).reshape(1, 4, 6)
    assert nd.max_pool2d(x, (2, 3), ()).tolist() == [[[8, 11], [20, 23]]]
    assert nd.avg_pool2d(x, (2, 3), []).tolist() == [[[4, 7], [16, 19]]]


@pytest.mark.parametrize("width", [1, 600])
def test_a_window_of_nothing_but_padding(width):
    x, keywords = np.ones((1, 1, 1, width)), {"kernel_size": (2, width), "padding": (1, 0), "dilation": (2, 1)}
    assert [a.item() for a in nd.max_pool2d(x, **keywords, return_indices=True)] == [-np.inf, -1]
    assert not nd.max_pool2d_backward(x, x[..., :1], **keywords).any()


def test_equal_bits_at_any_thread_count():
    x, results = np.random.default_rng(1).standard_normal((3, 20, 90, 90), np.float32), set()
    for count in (1, 2, 16):
        with nd.threads(count):
            y = nd.avg_pool2d(x, 3, 1, 1)
            arrays = y, nd.avg_pool2d_backward(y, x.shape, 3, 1, 1), nd.max_pool2d_backward(x, y, 3, 1, 1)
        results.add(tuple(a.tobytes() for a in arrays))
    assert len(results) == 1


def test_agrees_with_pytorch_on_what_the_arguments_mean():
    torch = pytest.importorskip("torch")
    for name, dilations, more in [("max_pool2d", [1, 2], {}), ("avg_pool2d", [1], {"count_include_pad": True})]:
        for x, dy, keywords, _, _ in problems(np.float64, 20, dilations):
            tensor = torch.tensor(x.copy(), requires_grad=True)
            y = getattr(torch.nn.functional, name)(tensor, **keywords, **more)
            y.backward(torch.tensor(dy.copy()))
            first = (x, dy) if name == "max_pool2d" else (dy, x.shape)
            assert_allclose(getattr(nd, name)(x, **keywords), y.detach(), atol=1e-14)
            assert_allclose(getattr(nd, name + "_backward")(*first, **keywords), tensor.grad, atol=1e-14)


@pytest.mark.parametrize("pool", [nd.max_pool2d, nd.avg_pool2d])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), r"kernel size is \(0, 0\)"),
        ((2, 0), r"stride is \(0, 0\)"),
        ((5,), "5×5 pixels, and is larger than the padded image of 4×4"),
        ((2, 2, 2), r"padding \(2, 2\) is more than half"),
    ],
)
def test_bad_windows_are_refused(pool, arguments, message):
    with pytest.raises(ValueError, match=message):
        pool(np.ones((1, 1, 4, 4)), *arguments)


def test_other_bad_arguments():
    x = np.ones((1, 1, 4, 4))
    assert nd.max_pool2d(x[:0], 2).shape == (0, 1, 2, 2)
    with pytest.raises(ValueError, match="without pixels"):
        nd.max_pool2d(x[:, :, :0], 2, padding=1)
    with pytest.raises(ValueError, match="divisor_override"):
        nd.avg_pool2d(x, 2, divisor_override=0)
    with pytest.raises(ValueError, match=r"dy has shape \(1, 1, 4, 4\), but .* \(1, 1, 2, 2\)"):
        nd.max_pool2d_backward(x, x, 2)
    with pytest.raises(TypeError, match="max_pool2d computes in float32 or float64, not int64"):
        nd.max_pool2d(x.astype(np.int64), 2)
