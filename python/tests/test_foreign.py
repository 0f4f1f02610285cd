"""Other libraries' arrays as inputs, each tried with the real package."""

import array
import ctypes
import gc
import mmap
import struct
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import ndops as nd

VALUES = np.arange(12.0).reshape(3, 4)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def seen(x):
    """The array that the library is given for x."""
    return nd.tads(x, None)[0]


def assert_read_in_place(x, memory, total):
    assert np.shares_memory(seen(x), memory)
    assert nd.sum(x) == total


class OnlyDLPack:
    def __init__(self, exporter):
        self.__dlpack__, self.__dlpack_device__ = exporter.__dlpack__, exporter.__dlpack_device__


def test_pandas_objects_are_read_in_place():
    frame = pd.DataFrame(VALUES, copy=False)
    for x, total in (frame, 66), (frame.T, 66), (frame[1], 15), (frame.iloc[::2, 1:], 36), (frame[1].array, 15):
        assert_read_in_place(x, VALUES, total)
    assert_read_in_place(pd.Index(VALUES[0], copy=False), VALUES, 6)
    means = nd.mean(frame, axis=0)
    assert type(means) is np.ndarray and means.tolist() == [4, 5, 6, 7]


def test_pandas_labels_are_not_aligned():
    assert nd.add(pd.Series([1, 2], index=["a", "b"]), pd.Series([10, 20], index=["b", "a"])).tolist() == [11, 22]


@pytest.fixture(params=["Int64", "UInt8", "Float32", "int64[pyarrow]", "float32[pyarrow]"])
def nullable(request):
    if "pyarrow" in request.param:
        pytest.importorskip("pyarrow")
    return pd.api.types.pandas_dtype(request.param)


def test_nullable_columns_without_gaps_keep_their_dtype_and_memory(nullable):
    series = pd.Series([1, 2, 4], dtype=nullable)
    for x in series, series.to_frame():
        assert_read_in_place(x, np.asarray(series), 7)
        assert nd.max(x).dtype == nullable.numpy_dtype


def test_missing_numbers_are_nan(nullable):
    frame = pd.DataFrame({"a": [1, None, 4], "b": [1, 2, 3]}, dtype=nullable)
    assert np.isnan(nd.sum(frame["a"])) and nd.nanmean(frame["a"]) == 2.5
    assert_array_equal(nd.sum(frame, axis=0), [np.nan, 6])
    assert_array_equal(nd.nansum(frame, axis=1), [2, 2, 7])


def test_nullable_integers_stay_exact():
    frame = pd.DataFrame({"a": [2**62, 1], "b": [3, 4]}, dtype="Int64")
    assert nd.sum(frame, axis=0).tolist() == [2**62 + 1, 7]


@pytest.mark.parametrize("dtype", ["boolean", "bool[pyarrow]"])
def test_missing_bools_are_refused(dtype):
    if "pyarrow" in dtype:
        pytest.importorskip("pyarrow")
    assert nd.sum(pd.Series([True, False, True], dtype=dtype)) == 2
    gaps = pd.Series([True, None], dtype=dtype, name="paid")
    with pytest.raises(TypeError, match="^x has dtype bool.* missing values"):
        nd.any(gaps)
    with pytest.raises(TypeError, match="column 'paid' of x .* missing values"):
        nd.any(gaps.to_frame())
    assert nd.nanmean(gaps.astype(float)) == 1 and nd.mean(gaps.fillna(False)) == 0.5


def test_mixed_columns_promote():
    frame = pd.DataFrame({"a": np.int8([1, 2]), "b": [True, False], "c": np.float32([0.5, 1])})
    totals = nd.sum(frame, axis=0)
    assert totals.dtype == np.float32 and totals.tolist() == [3, 1, 1.5]
    assert nd.sum(pd.DataFrame(index=range(3)), axis=1).tolist() == [0, 0, 0]


@pytest.mark.parametrize("column", [["a", "b"], pd.to_datetime(["2020-01-01", "2020-01-02"]), [{}, {}]])
def test_a_column_that_is_not_numbers_is_named(column):
    with pytest.raises(TypeError, match="column 'other' of y has dtype"):
        nd.add(1, pd.DataFrame({"n": [1, 2], "other": column}))


def test_arrow_arrays():
    pa = pytest.importorskip("pyarrow")
    assert_read_in_place(pa.array(VALUES[1]), VALUES, 22)
    assert nd.nansum(pa.chunked_array([[1, None], [3]])) == 4


@pytest.mark.parametrize("name", "bool uint8 int32 int64 float16 bfloat16 float32 float64 complex64".split())
@pytest.mark.parametrize("wrap", [lambda t: t, OnlyDLPack], ids=["tensor", "dlpack"])
def test_tensors_are_read_in_place(torch, name, wrap):
    whole = torch.arange(24).reshape(4, 6).to(getattr(torch, name))
    for tensor in whole, whole.T, whole[1::2, 2:], whole[2, 3], whole[0].expand(3, 6):
        x = seen(wrap(tensor))
        assert x.ctypes.data == tensor.data_ptr() and x.dtype.name == name and x.shape == tensor.shape
        assert np.asarray(nd.astype(wrap(tensor), complex)).tolist() == tensor.to(torch.complex128).tolist()


def test_bfloat16_tensors_sum_in_float64(torch):
    ones = torch.ones(100_000, dtype=torch.bfloat16)
    assert nd.sum(ones, dtype=np.float64) == 100_000
    assert nd.exp(ones).dtype == ml_dtypes.bfloat16


def test_bfloat16_without_ml_dtypes_names_the_package(torch, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(TypeError, match="pip install ml_dtypes"):
        nd.sum(torch.ones(2, dtype=torch.bfloat16))


def test_lazily_conjugated_tensors_give_their_values(torch):
    z = torch.tensor([1 + 2j]).conj()
    assert nd.sum(z) == 1 - 2j and nd.sum(z.imag) == -2


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_gradients_are_not_dropped_silently(torch, dtype):
    weights = torch.nn.Parameter(torch.ones(3, dtype=getattr(torch, dtype)))
    with pytest.raises(TypeError, match=r"y requires grad.*y\.detach\(\)"):
        nd.add(1, weights)
    with torch.no_grad():
        assert nd.sum(weights) == 3
    assert nd.sum(weights.detach()) == 3


def test_tensors_that_cannot_be_read_say_why(torch):
    for tensor, message in [
        (torch.ones(2, device="meta"), r"on device meta.*x\.cpu\(\)"),
        (torch.ones(2).to_sparse(), r"x\.to_dense\(\)"),
        (torch.ones(2).to(torch.float8_e5m2), "dtype torch.float8_e5m2"),
    ]:
        with pytest.raises(TypeError, match=message):
            nd.sum(tensor)


def test_a_dlpack_view_keeps_its_exporter_alive():
    assert_read_in_place(OnlyDLPack(VALUES.T), VALUES, 66)
    rows = nd.tads(OnlyDLPack(np.full((2, 1 << 20), 3.0)), 1)
    gc.collect()
    assert nd.mean(rows[1]) == 3


class SharedStruct:
    """Exports bfloat16 with the same struct every time, as nanobind 2.9 does, and counts the capsules that end."""

    def __init__(self, bits, versioned):
        self.bits, self.versioned, self.live = bits, versioned, 0
        self.layout = np.array([*bits.shape, *(stride // 2 for stride in bits.strides)], np.int64)
        shape = self.layout.ctypes.data
        strides = 0 if bits.flags.c_contiguous else shape + 8 * bits.ndim
        tensor = struct.pack("P3i2BH2PQ", bits.ctypes.data - 2, 1, 0, bits.ndim, 4, 16, 1, shape, strides, 2)
        self.packed = struct.pack("2I2PQ", 1, 0, 0, 0, 1) + tensor if versioned else tensor + bytes(16)
        self.struct = ctypes.create_string_buffer(self.packed, len(self.packed))
        self.destructor = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: setattr(self, "live", self.live - 1))

    def __dlpack__(self, **options):
        if self.versioned and not options.get("max_version"):
            pytest.skip("this NumPy does not ask for versioned exports")
        new = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(("PyCapsule_New", ctypes.pythonapi))
        self.live += 1
        return new(self.struct, b"dltensor_versioned" if self.versioned else b"dltensor", self.destructor)


@pytest.mark.parametrize("versioned", [False, True])
@pytest.mark.parametrize("index", [..., (slice(None, None, -1), slice(1, None, 2)), (1, 2, ...), slice(0)])
def test_a_bfloat16_export_is_only_read(versioned, index):
    bits = (VALUES.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)[index]
    x = SharedStruct(bits, versioned)
    assert [nd.sum(x), nd.sum(x)] == [VALUES[index].sum()] * 2
    assert x.struct.raw == x.packed and x.live == 0
    if bits.size:
        held = seen(x)
        assert_array_equal(held.astype(float), VALUES[index])
        assert np.shares_memory(held, bits) and x.live == 1 and not (versioned and held.flags.writeable)
        del held
        assert x.live == 0


def test_dlpack_on_another_device_is_refused():
    x = OnlyDLPack(VALUES)
    x.__dlpack_device__ = lambda: (2, 0)
    with pytest.raises(TypeError, match="runs on the CPU"):
        nd.sum(x)


def test_buffers_are_read_in_place():
    anonymous = mmap.mmap(-1, 3)
    anonymous.write(b"\1\2\4")
    for x in array.array("f", [1, 2, 4]), bytearray(b"\1\2\4"), memoryview(b"\1\2\4"), anonymous:
        assert_read_in_place(x, np.frombuffer(x, np.uint8), 7)
    matrix = (ctypes.c_double * 4 * 3).from_buffer(VALUES)
    assert_read_in_place(matrix, VALUES, 66)
    assert_read_in_place(memoryview(VALUES[::-1, ::2]), VALUES, 30)


def test_memory_maps_are_read_and_written_in_place(tmp_path):
    shape = 2000, 1000
    written = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, shape, fortran_order=True)
    tracemalloc.start()
    try:
        assert nd.add(np.arange(1000, dtype=np.float32), 1, out=written) is written
        written.flush()
        means = nd.mean(np.load(tmp_path / "x.npy", mmap_mode="r"), axis=0)
        assert tracemalloc.get_traced_memory()[1] < written.nbytes / 10
    finally:
        tracemalloc.stop()
    assert type(means) is np.ndarray and means.tolist() == list(range(1, 1001))
    with pytest.raises(ValueError, match="read-only"):
        nd.exp(written, out=np.load(tmp_path / "x.npy", mmap_mode="r"))


@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_sparse_matrices_say_what_to_do(kind):
    with pytest.raises(TypeError, match=r"sparse matrix: pass x\.toarray\(\)"):
        nd.sum(kind(VALUES))


@pytest.fixture
def field():
    values = np.random.default_rng(0).normal(size=(6, 4, 5))
    values[1, 2, 3] = np.nan
    return xr.DataArray(values, {"time": [0, 0, 1, 1, 1, 2]}, ["time", "lat", "lon"])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, about windows of NaN
@pytest.mark.parametrize("name", ["sum", "mean", "max", "var", "nanmean", "nanstd", "nanmin", "any"])
def test_xarray_reduce(field, name):
    ours, theirs = getattr(nd, name), getattr(np, name)
    for reduce in [
        lambda f: field.reduce(f),
        lambda f: field.reduce(f, "lat"),
        lambda f: field.reduce(f, ["lon", "time"], keepdims=True),
        lambda f: field.to_dataset(name="t").reduce(f, "time")["t"],
        lambda f: field.groupby("time").reduce(f),
        lambda f: field.rolling(lon=3).reduce(f),
        lambda f: field.coarsen(lat=2).reduce(f),
    ]:
        xr.testing.assert_allclose(reduce(ours), reduce(theirs), rtol=1e-12)


def test_xarray_apply_ufunc(field):
    assert_read_in_place(field[0], field.values, nd.sum(field.values[0]))
    xr.testing.assert_allclose(xr.apply_ufunc(nd.exp, field), np.exp(field), rtol=1e-14)
    xr.testing.assert_identical(xr.apply_ufunc(nd.subtract, field, field[:, 0]), field - field[:, 0])
    spread = xr.apply_ufunc(nd.nanstd, field, input_core_dims=[["time"]], kwargs={"axis": -1, "ddof": 1})
    xr.testing.assert_allclose(spread, field.std("time", ddof=1), rtol=1e-12)
    lazy = xr.apply_ufunc(nd.tanh, field.chunk(lat=2), dask="parallelized")
    assert lazy.chunks is not None
    assert_allclose(lazy.compute(), np.tanh(field), rtol=1e-14)
