"""Sorting, partitioning, ranks and searching, against NumPy and SciPy."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from layouts import DTYPES, relaid, same_bits, scattered
from references.order import KINDS, argsort, values, wide

import ndops as nd

REAL = [dtype for dtype in DTYPES if dtype.kind != "c"]
TIES = ["average", "min", "max", "dense", "ordinal"]

pytestmark = pytest.mark.filterwarnings("ignore:invalid value")


def cases(seed, count, size):
    """Random arrays with an axis. Lines of every order of magnitude are about as likely."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        n = int(np.exp(rng.uniform(0, np.log(size))))
        lines = int(np.exp(rng.uniform(0, np.log(size / n + 1))))
        shape = [lines] if rng.random() < 0.6 else [-(-lines // 3), 3]
        shape.insert(axis := int(rng.integers(len(shape) + 1)), n)
        x = values(rng, shape, REAL[rng.integers(len(REAL))], rng.choice(KINDS))
        yield rng, relaid(x, rng) if rng.random() < 0.5 else x, axis


def bit_patterns(x, axis):
    return np.sort(x.view(f"u{x.itemsize}"), axis)


def check_sorts(rng, x, axis):
    descending = bool(rng.integers(2))
    before, order = x.tobytes(), argsort(x, axis, descending)
    np.testing.assert_array_equal(nd.argsort(x, axis, descending=descending), order)
    got = nd.sort(x, axis, descending=descending)
    assert got.dtype == x.dtype
    assert np.array_equal(wide(got), wide(np.take_along_axis(x, order, axis)), equal_nan=True)
    assert np.array_equal(bit_patterns(got, axis), bit_patterns(x, axis))
    assert x.tobytes() == before


def check_partitions(rng, x, axis):
    n = x.shape[axis]
    kth = rng.integers(-n, n, rng.choice([1, 1, 3, 12]))
    order, got = nd.argpartition(x, kth, axis), nd.partition(x, kth, axis)
    assert np.array_equal(bit_patterns(got, axis), bit_patterns(x, axis))
    assert (np.moveaxis(np.sort(order, axis), axis, -1) == np.arange(n)).all()
    # Sorting each stretch between the places must sort the whole.
    edges = np.unique([*kth % n, *kth % n + 1])
    for result in got, np.take_along_axis(x, order, axis):
        stretches = [np.sort(part, axis) for part in np.split(wide(result), edges, axis)]
        assert np.array_equal(np.concatenate(stretches, axis), np.sort(wide(x), axis), equal_nan=True)


def check_ranks(rng, x, axis):
    method, plain = rng.choice(TIES), wide(x)
    missing = plain != plain
    # NaN sorts last and equals nothing, so the ranks of the numbers are those among all elements.
    distinct = np.unique(plain, return_inverse=True)[1].reshape(x.shape)
    ranks = scipy.stats.rankdata(distinct, method, axis=axis)
    assert same_bits(nd.nanrankdata(x, axis, method=method), np.where(missing, np.nan, ranks))
    if missing.any():
        ranks = np.where(missing.any(axis, keepdims=True), np.nan, ranks)
    got = nd.rankdata(x, axis, method=method)
    assert got.dtype == (np.float64 if method == "average" or missing.any() else np.int64)
    assert np.array_equal(got, ranks, equal_nan=True)


CHECKS = [check_sorts, check_partitions, check_ranks]


@pytest.mark.parametrize("check", CHECKS)
def test_random_arrays(isa, check):
    for rng, x, axis in cases([len(isa), *isa.encode()], 70, 12_000):
        with nd.threads(int(rng.integers(1, 5))):
            check(rng, x, axis)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    ("dtype", "kind", "shape"),
    [
        ("f4", "gaps", (150_001,)),
        ("f8", "close", (140_003,)),
        ("i8", "few", (131_073, 2)),
        ("f8", "sorted", (133_000,)),
        ("f2", "bits", (135_000,)),
        ("i1", "normal", (132_000, 2)),
    ],
)
def test_long_lines_on_several_workers(check, dtype, kind, shape):
    rng = np.random.default_rng(shape)
    with nd.threads(3):
        check(rng, values(rng, shape, dtype, kind), 0)


def test_a_partition_is_the_same_at_any_thread_count():
    rng = np.random.default_rng(1)
    for shape in (300_000,), (3000, 9), (200, 70):
        x, results = values(rng, shape, "f8", "close"), set()
        for count in 1, 2, 7:
            with nd.threads(count):
                results.add(nd.partition(x, [5, 150], 0).tobytes() + nd.argpartition(x, [5, 150], 0).tobytes())
        assert len(results) == 1


@pytest.mark.parametrize("shape", [(5, 40), (3000, 3), (140_000, 1)])
def test_out_may_be_the_input_or_overlap_it_or_have_any_layout(shape):
    rng = np.random.default_rng(2)
    x = rng.standard_normal(shape)
    expected, (out, buffer) = np.sort(x, 0), scattered(np.zeros(shape), rng)
    assert nd.sort(x, 0, out=out) is out
    assert same_bits(out, expected)
    assert (buffer == 77).sum() == buffer.size - x.size
    y = x.copy()
    assert same_bits(nd.sort(y, 0, out=y), expected)
    y = x.copy()
    assert same_bits(nd.sort(y, 0, out=y[::-1, ::-1]), expected)
    y = x.copy()
    assert same_bits(nd.argsort(y, 0, out=y.view(np.int64)), np.argsort(x, 0))


def test_zeros_and_nans():
    x = np.array([0.0, np.nan, -0.0, -np.nan, -1.0, 0.0])
    assert np.signbit(nd.sort(x)[:4]).tolist() == [True, True, False, False]
    assert nd.argsort(x).tolist() == [4, 0, 2, 5, 1, 3]
    assert nd.argsort(x, descending=True).tolist() == [0, 2, 5, 4, 1, 3]
    assert same_bits(nd.nanrankdata(x), np.array([3, np.nan, 3, np.nan, 1, 3]))


def test_no_axis_flattens_in_c_order():
    x = np.random.default_rng(3).integers(9, size=(7, 6)).T[::2]
    before = x.copy()
    assert same_bits(nd.sort(x, None), np.sort(x, None))
    assert same_bits(nd.argsort(x, None), np.argsort(x, None, kind="stable"))
    assert same_bits(nd.rankdata(x), scipy.stats.rankdata(x))
    assert nd.partition(x, 4, None)[4] == np.sort(x, None)[4]
    assert same_bits(x, before)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0)])
def test_empty_arrays(shape):
    x = np.empty(shape, np.float32)
    for result in nd.sort(x), nd.argsort(x), nd.partition(x, 0), nd.argpartition(x, 0), nd.rankdata(x, -1):
        assert result.shape == shape


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, z: nd.sort(x, 2, out=z), np.exceptions.AxisError, "axis 2"),
        (lambda x, z: nd.sort(x, kind="bubble", out=z), ValueError, "sort kind"),
        (lambda x, z: nd.sort(x, kind="stable", stable=True, out=z), ValueError, "same time"),
        (lambda x, z: nd.sort(x.astype("f4"), out=z), TypeError, "dtype"),
        (lambda x, z: nd.sort(x * 1j), TypeError, "must be real"),
        (lambda x, z: nd.argsort(x, out=z), TypeError, "int64"),
        (lambda x, z: nd.partition(x, 3, out=z), ValueError, r"kth\(=3\) out of bounds \(3\)"),
        (lambda x, z: nd.partition(x, [0, -4], out=z), ValueError, "out of bounds"),
        (lambda x, z: nd.partition(x, 2**70, out=z), ValueError, "out of bounds"),
        (lambda x, z: nd.partition(x, 1.0, out=z), TypeError, "must be integer"),
        (lambda x, z: nd.rankdata(x, method="first"), ValueError, "average, min"),
        (lambda x, z: nd.searchsorted(x, 1), ValueError, "one dimension"),
        (lambda x, z: nd.searchsorted(x[0], 1, "middle"), ValueError, "side"),
        (lambda x, z: nd.searchsorted(x[0], 1, sorter=[0, 1, 3]), ValueError, "out of range"),
        (lambda x, z: nd.searchsorted(x[0], 1, sorter=[0, 1]), ValueError, "3 elements"),
    ],
)
def test_bad_arguments_write_nothing(call, error, message):
    z = np.zeros((2, 3))
    with pytest.raises(error, match=message):
        call(np.ones((2, 3)), z)
    assert not z.any()


def test_scratch_space_counts_against_the_limits(env):
    x, z = np.ones(200_000), np.zeros(200_000, np.int64)
    env.set_device_limit(0, 1 << 20)
    with pytest.raises(MemoryError):
        nd.argsort(x, out=z)
    assert not z.any()
    assert nd.sort(x, out=x) is x


def test_searchsorted(isa):
    rng = np.random.default_rng(4)
    for _ in range(80):
        n, count = np.exp(rng.uniform(0, 9.5, 2)).astype(int)
        dtypes = [REAL[i] for i in rng.integers(len(REAL) - 1, size=2)]
        a = values(rng, n, dtypes[0], rng.choice(KINDS))
        v = values(rng, (count, 2), dtypes[1], "gaps") if rng.random() < 0.5 else rng.choice(a, (count, 2))
        side, order = rng.choice(["left", "right"]), np.argsort(a)
        expected = np.searchsorted(a[order], v, side)
        assert same_bits(nd.searchsorted(relaid(a[order], rng), relaid(v, rng), side), expected)
        assert same_bits(nd.searchsorted(a, v, side, order), expected)
    assert same_bits(nd.searchsorted([1, 2, 3], 2.5), np.int64(2))
    assert nd.searchsorted([], [1.0, np.nan]).tolist() == [0, 0]


def test_the_smallest_k(isa):
    for rng, x, axis in cases(5, 100, 12_000):
        k = int(np.exp(rng.uniform(0, np.log(x.shape[axis] + 1))))
        order = argsort(x, axis).take(range(k), axis)
        with nd.threads(int(rng.integers(1, 5))):
            smallest, indices = nd.top_k(x, k, axis, largest=False)
        assert same_bits(indices, order)
        assert smallest.tobytes() == np.take_along_axis(x, order, axis).tobytes()


def test_from_c(compile_c):
    subprocess.run([compile_c(Path(__file__).parent / "c" / "order.c")], check=True)
