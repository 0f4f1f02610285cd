"""group_reduce, bincount and weighted histograms, against NumPy on one group at a time."""

import math
import pickle
import subprocess
import zlib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from layouts import DTYPES, relaid, same_bits
from references.reductions import REFERENCES
from tables import TABLES
from test_reductions import as_rows, assert_close, kind, sample

import ndops as nd
from ndops._binding.generated_ops import OPS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
nan, inf = np.nan, np.inf

REDUCTIONS = [
    name
    for name, reference in REFERENCES.items()
    if OPS[name].family in ("reduce", "index reduce", "summary stats")
    and not reference.call
    and "condition" not in reference.options
]
PICKS = ["first", "last", "nanfirst", "nanlast"]

# Shape, axis and groups for each way to the groups: rows in place, gathered rows, staged lines, one line, a few lines
# side by side, a few long lines apart.
GEOMETRIES = [
    ((150, 140), 0, 2),
    ((90, 9), 0, 4),
    ((20, 70), 1, 3),
    ((4500,), 0, 2),
    ((200, 3), 0, 5),
    ((2, 300), 1, 3),
]


def labelled(n, groups, order, rng):
    """Labels of which every group has one, and some are negative."""
    labels = np.concatenate([np.arange(groups), rng.integers(-1, groups, n - groups)])
    if order == "periodic":
        return np.arange(n) // 3 % groups
    return np.sort(labels) if order == "sorted" else rng.permutation(labels)


def check_reduction(name, x, labels, axis):
    options = REFERENCES[name].options
    got = nd.group_reduce(x, labels, name, axis, **options)
    label = f"{name} of {x.dtype}{x.shape} with strides {x.strides} along {axis}"
    assert got.dtype == REFERENCES[name].dtype(x.dtype), label
    for group in range(labels.max() + 1):
        members = np.flatnonzero(labels == group)
        want = REFERENCES[name].value(as_rows(x.take(members, axis), [axis]))
        assert_close(name, got.take([group], axis), members[want] if "arg" in name else want, label)
    return got


@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_reduction_on_every_way_to_the_groups(name, env):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    dtypes = [t for t in DTYPES if kind(t) in REFERENCES[name].kinds]
    for i, dtype in enumerate([*dtypes, *[np.dtype("f4"), np.dtype("f8")] * 3]):
        shape, axis, groups = GEOMETRIES[i % 6] if i >= len(dtypes) else GEOMETRIES[rng.integers(1, 6)]
        x, labels = sample(name, dtype, shape, rng), labelled(shape[axis], groups, rng.choice(["sorted", "", ""]), rng)
        if REFERENCES[name].nans and kind(dtype) in "fc":
            x[rng.random(shape) < (0.1 if name.startswith("nan") else 0.002)] = nan
        env.isa = TABLES[i % len(TABLES)]
        check_reduction(name, relaid(x, rng) if rng.integers(3) == 0 else x, labels, axis)


@pytest.mark.parametrize("name", ["sum", "nanmean", "prod", "nancount", "min", "nanmax", "var", "nanstd"])
def test_tables_of_records_on_each_instruction_set(name, isa):
    rng = np.random.default_rng(1)
    for dtype in map(np.dtype, ["f8", "i4"]):
        x = sample(name, dtype, (700,), rng)
        if dtype.kind == "f" and name.startswith("nan"):
            x[::7] = nan
        check_reduction(name, x, labelled(700, 9, "", rng), 0)


@pytest.mark.parametrize("seed", range(4))
def test_large_odd_shapes_match_and_have_the_same_bits_on_any_threads(seed):
    rng = np.random.default_rng(seed)
    for shape, axis in [((70_001,), 0), ((40_003, 3), 0), ((2, 50_001), 1), ((301, 7, 59), 0), ((9, 211, 67), 1)]:
        name = rng.choice(["sum", "nanmean", "var", "nanstd", "max", "argmin", "norm2"])
        x = sample(name, np.dtype(rng.choice(["f4", "f8"])), shape, rng)
        labels = labelled(shape[axis], rng.choice([2, 37]), rng.choice(["sorted", "periodic", ""]), rng)
        x, labels = relaid(x, rng) if rng.integers(2) else x, relaid(labels.astype(rng.choice(["i1", "i4", "i8"])), rng)
        with nd.threads(1):
            alone = check_reduction(name, x, labels, axis)
        for count in (2, 7):
            with nd.threads(count):
                assert same_bits(nd.group_reduce(x, labels, name, axis, **REFERENCES[name].options), alone), name


@pytest.mark.parametrize("how", ["sum", "nanmax", "last", "abs_min"])
@pytest.mark.parametrize("groups", [1000, 100_001])
def test_many_groups(how, groups, isa):
    rng = np.random.default_rng(groups)
    labels, x = rng.integers(0, groups, 70_003), rng.integers(1, 1000, 70_003).astype(float)
    want = np.full(groups, 0.0 if how == "sum" else nan)
    if how == "last":
        want[labels] = x
    else:
        {"sum": np.add, "nanmax": np.fmax, "abs_min": np.fmin}[how].at(want, labels, x)
    with nd.threads(3):
        assert same_bits(nd.group_reduce(x, labels, how, groups=groups), want)


@pytest.mark.parametrize("how", PICKS)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_first_and_last(how, dtype):
    rng = np.random.default_rng(3)
    for shape, axis in [((30,), 0), ((30, 17), 0), ((9, 30), 1), ((200, 2), 0)]:
        x, labels = rng.integers(1, 100, shape).astype(dtype), labelled(shape[axis], 2, rng.choice(["sorted", ""]), rng)
        if kind(dtype) in "fc":
            x[rng.random(shape) < 0.8] = nan
        want = []
        for group in range(2):
            lines = np.moveaxis(x, axis, 0)[labels == group][:: 1 if how.endswith("first") else -1]
            place = (lines == lines).argmax(0) if how.startswith("nan") else np.zeros(lines.shape[1:], int)
            want.append(np.take_along_axis(lines, place[None], 0)[0])
        assert same_bits(nd.group_reduce(x, labels, how, axis), np.stack(want, axis))


@pytest.mark.parametrize("how", ["median", "nanmedian"])
def test_medians(how, isa):
    rng = np.random.default_rng(9)
    real = [t for t in DTYPES if t.kind != "c"]
    shapes = [((30_001,), 0), ((400, 37), 0), ((5000, 9), 0), ((60, 300), 0), ((70, 90), 1), ((900, 3), 0)]
    for (shape, axis), dtype in zip(
        shapes * 3, rng.permutation(np.array([*real, *real[-3:], *real[-3:-1]])), strict=True
    ):
        x = rng.integers(0, 100, shape).astype(dtype)
        if kind(dtype) == "f":
            x[rng.random(shape) < (0.3 if how == "nanmedian" else 0.002)] = nan
        labels = np.minimum(rng.geometric(0.4, shape[axis]), 6) - 2  # groups of very different sizes
        labels = np.sort(labels) if rng.integers(2) else labels
        want = [getattr(np, how)(x.astype(float).compress(labels == group, axis), axis) for group in range(6)]
        with nd.threads(int(rng.choice([1, 3]))):
            got = nd.group_reduce(relaid(x, rng) if rng.integers(3) == 0 else x, labels, how, axis, groups=6)
        assert same_bits(got, np.stack(want, axis).astype(dtype if kind(dtype) == "f" else float)), (shape, dtype)


@pytest.mark.parametrize("width", [(), (2,), (40,)])
@pytest.mark.parametrize("labels", [[], [-1, -1], [0, 0, 2], [2, 0, -5]], ids=str)
def test_a_group_without_elements(width, labels):
    for how, of_floats, of_integers in [
        *[("sum", 0, 0), ("prod", 1, 1), ("count", 0, 0), ("mean", nan, nan), ("nanstd", nan, nan), ("var", nan, nan)],
        *[("max", nan, 0), ("nanmin", nan, 0), ("first", nan, 0), ("nanlast", nan, 0), ("argmax", -1, -1)],
        *[("any", False, False), ("all", True, True), ("norm2", 0, 0)],
    ]:
        for dtype, want in ("f2", of_floats), ("f8", of_floats), ("i2", of_integers):
            got = nd.group_reduce(np.full((len(labels), *width), 5, dtype), labels, how, groups=4)
            assert got.shape == (4, *width)
            np.testing.assert_array_equal(got[[1, 3]], np.full((2, *width), want), f"{how} of {dtype}")


def test_count_and_positions():
    x, labels = [nan, 3, nan, 7, 1, nan], [0, 1, 2, 1, 1, 1]
    assert nd.group_reduce(x, labels, "count").tolist() == [0, 3, 0]
    assert nd.group_reduce(x, labels, " NanArgMin").tolist() == [-1, 4, -1]
    low, high = nd.group_reduce([4, 3, 9, 7], [1, 0, 1, 0], "minmax")
    assert (low.tolist(), high.tolist()) == ([3, 4], [7, 9])


def test_one_label_that_takes_nearly_all_loses_no_digits():
    labels = np.zeros(300_000, int)
    labels[::1000] = np.arange(300) * 500
    count = int((labels == 0).sum())
    assert nd.group_reduce(np.full(labels.size, 0.1), labels, "sum")[0] == float(Fraction(0.1) * count)
    assert nd.group_reduce(np.full(labels.size, 0.1, np.float32), labels, "mean")[0] == np.float32(0.1)


@pytest.mark.parametrize("shape", [(80_000,), (600, 9)])
def test_spreads_far_from_zero_and_at_the_ends_of_the_range(shape):
    rng = np.random.default_rng(4)
    noise, labels = rng.integers(-99, 100, shape).astype(float), rng.integers(0, 6, shape[0])
    labels[: shape[0] // 2][labels[: shape[0] // 2] == 2] = -1  # so that a part has none of the tiny group
    scales, offsets = np.array([1, 2.0**900, 2.0**-900, 0, 1, 1]), np.array([2.0**45, 0, 0, 0, 0, inf])
    x = (noise.T * scales[labels] + offsets[labels]).T
    want = [noise[labels == group].std(0) * scales[group] + offsets[group] * 0 for group in range(6)]
    np.testing.assert_allclose(nd.group_reduce(x, labels, "std"), want, rtol=1e-14)
    assert (nd.group_reduce(x, labels, "sum")[5] == inf).all()


@pytest.mark.parametrize("scale", [1, 1e200])
def test_summaries_of_chunks_merge(scale):
    rng = np.random.default_rng(5)
    x, labels = rng.standard_normal((90, 11)), labelled(90, 4, "sorted", rng)
    x[::5, ::2] = nan
    a, b = (nd.group_reduce(x[part] * scale, labels[part], "nansummary", groups=4) for part in np.s_[:40, 40:])
    both = pickle.loads(pickle.dumps(a)).merge(b)
    for group in range(4):
        rows = x[labels == group]
        deviations = rows - np.nanmean(rows, 0)
        assert both.count[group].tolist() == (rows == rows).sum(0).tolist()
        np.testing.assert_allclose(both.mean[group], np.nanmean(rows, 0) * scale, rtol=1e-12)
        np.testing.assert_allclose(both.skewness[group], np.nanmean(deviations**3, 0) / np.nanstd(rows, 0) ** 3, 1e-9)


@pytest.mark.parametrize("shape", [(5,), (100_000,), (5, 3), (5, 40)])
@pytest.mark.parametrize("how", ["sum", "norm2", "last"])
def test_a_label_past_the_groups_is_refused(shape, how):
    for dtype, bad in ("i8", 3), ("u1", 255), ("u8", 2**63 + 1):
        labels = (np.arange(shape[0]) % 3).astype(dtype)
        labels[-1] = bad
        with pytest.raises(ValueError, match="out of range for 3 groups"):
            nd.group_reduce(np.ones(shape), labels, how, groups=3)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (([1, 2], [0, 1], "total"), {}, ValueError, "how must be one of sum"),
        (([1, 2], [0.0, 1], "sum"), {}, TypeError, "labels must be integers"),
        (([1, 2], [0], "sum"), {}, ValueError, "one label for each of the 2 elements"),
        (([1, 2], [[0, 1]], "sum"), {}, ValueError, r"labels has shape \(1, 2\)"),
        (([1, 2], [0, 1], "sum", 1), {}, np.exceptions.AxisError, "axis 1"),
        (([1, 2], [0, 1], "sum"), {"groups": -1}, ValueError, "groups must not be negative"),
        (([1, 2], [0, 1], "sum"), {"groups": 0}, ValueError, "label 1 is out of range"),
        (([1, 2], [0, 1], "sum"), {"ddof": 1}, TypeError, "sum takes no ddof"),
        (([1, 2], [0, 1], "norm_p"), {}, TypeError, "needs p"),
        (([1j, 2], [0, 1], "entropy"), {}, TypeError, "does not support dtype complex128"),
    ],
)
def test_bad_arguments(arguments, options, error, message):
    with pytest.raises(error, match=message):
        nd.group_reduce(*arguments, **options)


def test_bincount_equals_numpys():
    rng = np.random.default_rng(6)
    labels = rng.integers(0, 100, 50_000)
    for x in labels, np.sort(labels).astype("u1"), labels[::-3] > 40, labels[:0], labels.astype(">i2"):
        for weights in None, rng.integers(-9, 9, x.size) / np.float32(4), rng.integers(0, 3, x.size) << 62 >> 1:
            want = np.bincount(x, weights, 120).astype(np.int64 if weights is None else np.float64)
            assert same_bits(nd.bincount(x, weights, 120), want)
    assert nd.bincount([]).shape == (0,)
    for arguments in ([-1],), ([[1]],), ([1], [1, 2]), ([1], None, -1):
        with pytest.raises(ValueError, match=r"negative|shape"):
            nd.bincount(*arguments)


@pytest.mark.parametrize("shape", [(), (0,), (4,), (301, 333)])
def test_weighted_histogram_equals_numpys(shape):
    rng = np.random.default_rng(7)
    x = relaid(rng.standard_normal(shape), rng)
    for dtype in "f4", "f8", "i8", "u8", "u1":
        weights = relaid(np.asarray(rng.integers(0, 3, shape), dtype), rng)
        for options in {"bins": 4}, {"bins": 30, "range": (-1, 1)}, {"bins": [-inf, -1, 0, 0, 0.1, 2]}:
            counts, edges = np.histogram(x, weights=weights.astype(np.int64), **options)
            assert all(map(same_bits, nd.histogram(x, weights=weights, **options), (counts.astype(dtype), edges)))
    for weights in None, rng.random(shape):
        want = np.histogram(x, 7, None, True, weights)[0]
        np.testing.assert_allclose(nd.histogram(x, 7, None, True, weights)[0], want, rtol=1e-12)


def test_weighted_histogram_is_accurate_with_the_same_bits_on_any_threads():
    rng = np.random.default_rng(8)
    x, weights = rng.random(200_000), rng.random(200_000)
    with nd.threads(1):
        alone = nd.histogram(x, 2, (0, 1), weights=weights)[0]
    np.testing.assert_allclose(alone, [math.fsum(weights[x < 0.5]), math.fsum(weights[x >= 0.5])], rtol=3e-16)
    with nd.threads(5):
        assert same_bits(nd.histogram(x, 2, (0, 1), weights=weights)[0], alone)
    assert nd.histogram(np.arange(3.0)[::-1], 3, weights=np.arange(3.0)[::-1])[0].tolist() == [0, 1, 2]


def test_from_c(compile_c):
    subprocess.run([compile_c(Path(__file__).parent / "c" / "statistics.c")], check=True)
