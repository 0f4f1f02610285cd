"""A fused function means what the plain one does for pandas, xarray, PyTorch and lists, or says why it cannot."""

import array
import collections
import math
import numbers

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ndops as nd

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning", "ignore::RuntimeWarning")

# Square, so that a wrong axis gives wrong values and not an error.
WHOLE = np.random.default_rng(0).normal(size=(4, 4))
GAPS = np.where([[0, 1, 0, 0], [0, 0, 0, 0], [1, 0, 0, 1], [0, 0, 0, 0]], np.nan, WHOLE)
COUNTS = np.arange(16).reshape(4, 4) * 7 % 11
LETTERS = list("abcd")


def check(function, *calls, strict=False):
    """Each call is a tuple of arguments. They share one fused function, and so its traces."""
    fused = nd.fuse(function)
    for args in calls:
        found, expected = fused(*args), function(*args)
        for one, other in zip(found, expected, strict=True) if isinstance(expected, tuple) else [(found, expected)]:
            other = np.asarray(other)
            assert one.shape == other.shape and (not strict or one.dtype == other.dtype)
            np.testing.assert_allclose(one, other, 1e-12, 1e-15)


def series(values):
    return pd.Series(values[2], LETTERS)


def frame(values):
    return pd.DataFrame(values, columns=LETTERS)


def field(values):
    return xr.DataArray(values, {"lon": [5, 6, 7, 8]}, ["lat", "lon"])


REDUCTIONS = "sum prod mean std var min max any all cumsum".split()


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_as_methods_and_as_functions(name):
    function = getattr(np, name)
    for values in WHOLE, GAPS, COUNTS, GAPS * 0:
        labelled = [(series(values),), (frame(values),), (field(values)[0],)]
        check(lambda x: getattr(x, name)(), *labelled)
        check(lambda x: getattr(np.abs(-x) * 2, name)(), *labelled)
        check(function, *labelled)
        tables = [(frame(values),), (field(values),), (field(values).variable,), (values,)]
        check(lambda x: getattr(x, name)(axis=1), *tables)
        check(lambda x: function(x, axis=0), *tables)
        check(lambda x: getattr(x, name)("lon"), (field(values),), (field(values).T,))
        if name not in ("any", "all"):
            check(lambda x: getattr(x, name)(skipna=False), *labelled)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x / x.std(),
        lambda x: (x - x.mean()) / np.std(x, axis=0),
        lambda x: x.var(ddof=2),
        lambda x: x.sum().sum(),
        lambda x: (2 * x).astype("f8").copy().round().clip(-1, 1).std(),
        lambda x: np.clip(x, 0, None).mean(),
        lambda x: np.where(x > 0, x, x * 2).std(),
        lambda x: nd.exp(x).mean(),
        lambda x: nd.sum(x),
        lambda x: np.nansum(x, axis=0).std(),
        lambda x: x.values.std() + x.to_numpy().mean(),
        lambda x: x[1:].std(),
        lambda x: x.T.mean(),
        lambda x: (np.arange(4) + x).mean(),
        lambda x: x * isinstance(x, pd.Series | xr.DataArray) + isinstance(x + 1, pd.DataFrame),
        lambda x: x.values if hasattr(x, "values") and not hasattr(x, "nothing") else -x,
    ],
)
def test_the_type_follows_the_value(function):
    check(function, *[(kind(values),) for kind in (series, frame, field) for values in (WHOLE, GAPS)])


def test_pandas_calls_of_its_own():
    numbered = pd.DataFrame(GAPS)
    check(lambda s: (s.argmax(), np.argmin(s), np.add.reduce(s)), (series(GAPS),))
    check(lambda s: s - s[0], (pd.Series([1.0, 2, 4]),), (pd.Series([1.0, 2, 4], [2, 1, 0]),))
    check(lambda d: d[0] * d[1].std(), (numbered,), (numbered[[3, 1, 0]],))
    check(lambda d: d["b"] - d.mean("columns"), (frame(GAPS),))
    check(lambda d: d["a"] // 2, (pd.DataFrame({"a": [1, 5], "b": [1.5, 2]}),), strict=True)
    check(lambda d: np.maximum.reduce(d).std(), (frame(GAPS),))


def test_numpys_spellings_work_where_the_library_has_none():
    for kind in frame, field:
        found = nd.fuse(lambda x: x - x.mean(1, keepdims=True) + x[:, 0][:, None] + x.reshape(4, 4))(kind(WHOLE))
        np.testing.assert_allclose(found, WHOLE - WHOLE.mean(1, keepdims=True) + WHOLE[:, :1] + WHOLE)


def test_labels_must_agree_at_every_call():
    s, f = series(WHOLE), field(WHOLE)
    subtract = nd.fuse(lambda a, b: (a + 1) - b)
    for agreeing, differing in [
        ((s, s * 2), (s, s[::-1])),
        ((frame(WHOLE), s), (frame(WHOLE), s.reset_index(drop=True))),
        ((f, f * 2), (f, f[:, ::-1])),
        ((f, f.drop_vars("lon")), (f, f.T)),
        ((f[0], f[1]), (f[0], f[:, 0])),
    ]:
        for _ in range(2):
            np.testing.assert_array_equal(subtract(*agreeing), (agreeing[0] + 1) - agreeing[1])
            with pytest.raises(TypeError, match="np.subtract of operands (whose labels differ|with the dimensions)"):
                subtract(*differing)
    for function in lambda x: x[1:] - x[:-1], lambda x: x - s[::-1], lambda x: s[::-1] - x:
        with pytest.raises(TypeError, match="labels differ.*to_numpy"):
            nd.fuse(function)(s)
    check(lambda a, b: np.where(a > 0, a, b) + nd.add(a, b), (s, s[::-1]))
    gaps = series(GAPS)
    check(lambda x: (x * gaps).std(), (WHOLE[0],), (s,))


def test_xarray_broadcasts_by_name():
    f = field(GAPS)
    check(lambda x: (x - x.mean("lon")) / x.std(dim=["lat"]) + x.max(...), (f,), (f.T,))
    check(lambda x, w: x * w, (f, f[:, 2]), (f, f[1]), (f[0, 0], f))


def test_values_that_pandas_treats_in_its_own_way():
    s, gaps = pd.Series([1, 2, 3]), pd.Series([1, None, 3], dtype="Int64")
    for function, ordinary, special, message in [
        (lambda x, k: x // k, (s, 2), (s, 0), "by 0"),
        (lambda x: 7 % (x - 2), (s * 3,), (s,), "by 0"),
        (lambda x, lo: x.clip(lo, 2), (s, 1.5), (s, 2.5), "reversed"),
        (lambda x, lo: np.clip(x, lo, None), (s, 1.5), (s, math.nan), "NaN"),
        (lambda x: (x + 1 > 2).mean(), (s.astype("Float64"),), (gaps,), "pd.NA"),
    ]:
        fused = nd.fuse(function)
        np.testing.assert_array_equal(fused(*ordinary), function(*ordinary))
        with pytest.raises(TypeError, match=message):
            fused(*special)
    with pytest.raises(TypeError, match="Series.shift.*before the call"):
        nd.fuse(lambda x: x.shift())(s)


@pytest.mark.parametrize(
    "function",
    [
        lambda t: t / t.std(),
        lambda t: (t * 2).var(0) + t.std(1, False) + t.std(False) + t.var(dim=(0, 1), correction=2),
        lambda t: t - t.mean(1, True) + t.sum(dim=0, keepdim=True) + t.sum(axis=1, keepdims=True),
        lambda t: t.max(1),
        lambda t: t.min(0).values + t.min(dim=1)[1] + t.max(),
        lambda t: t.sum(()),
        lambda t: t.cumsum(1).clip(-1, 1).std(),
        lambda t: t[1:].T.reshape(-1).std() + t.sum(1)[:, None].std(),
        lambda t: np.exp(t).std(),
        lambda t: t.numpy().std() + nd.exp(t).std(),
    ],
)
def test_tensors(function):
    torch = pytest.importorskip("torch")
    check(function, (torch.from_numpy(WHOLE),))


def test_a_tensor_on_the_left_and_torch_functions():
    torch = pytest.importorskip("torch")
    t = torch.from_numpy(WHOLE)
    check(lambda x: (t - x * x).std(), (t,))
    found = nd.fuse(lambda x: x - x.max(axis=1, keepdims=True))(t)
    np.testing.assert_array_equal(found, WHOLE - WHOLE.max(1, keepdims=True))
    with pytest.raises(TypeError):
        nd.fuse(torch.exp)(t)


FLOATS = np.arange(3, dtype=np.float32)
Weights = collections.namedtuple("Weights", "a b")


@pytest.mark.parametrize(
    "function", [lambda x, c: x * c[0] + c[-1], lambda x, c: x * sum(c), lambda x, c: x + c[1:][0]]
)
def test_the_items_of_a_list_keep_their_types(function):
    items = [0.1, 2.0], [1, 2.5], [1.5, 2, 3], [True, 3], [np.float64(1), np.float16(2)], [FLOATS, FLOATS.astype("f2")]
    others = Weights(0.1, 2), range(1, 3), array.array("d", [1, 2])
    for x in FLOATS, np.arange(3, dtype=np.int8):
        check(function, *[(x, c) for c in (*items, *others)], strict=True)


def test_a_whole_list_is_an_array():
    check(lambda x, c: x * c[1][0] + c[0], (FLOATS, [[1, 2, 3], [4, 5, 6]]), strict=True)
    check(lambda x, c: x * c, (FLOATS, [1.0, 2, 3]), strict=True)
    assert nd.fuse(lambda a, b: a * 2 + b)([1, 2], [3, 4]).tolist() == [5, 8]


SCALARS = 2.5, 2, 1j, np.float32(2), np.float64(2), np.int8(2), np.array(2.0), FLOATS


@pytest.mark.parametrize("kind", [float, int, complex, bool, numbers.Real, np.generic, np.floating, np.ndarray])
def test_isinstance(kind):
    def function(x, k):
        return x + sum(isinstance(v, kind) << i for i, v in enumerate([k, k * 2, k == 2, x.sum(), x, x[0]]))

    check(function, *[(FLOATS, k) for k in SCALARS])


def test_a_value_that_was_found_to_be_a_scalar_may_be_used_as_one():
    def function(x, k):
        if not np.isscalar(k):
            return x - k
        return x * math.sqrt(k) if k > 0 else x + float(k)

    check(function, *[(FLOATS, k) for k in (4.0, 9.0, -1.0, math.nan, math.nan, np.float32(4), np.float32(-9), FLOATS)])
    check(lambda x, n: x[:n] * x[n] if isinstance(n, int) else x, (FLOATS, 1), (FLOATS, 2), (FLOATS, 2.0))
    with pytest.raises(TypeError, match="`if`"):
        nd.fuse(lambda x, k: x if np.add(x, k).sum() * k > 0 else -x)(FLOATS, 1.0)
