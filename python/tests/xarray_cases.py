"""Seeded random xarray objects, and the comparison of a call through `.nd` with the plain one."""

import numpy as np
import pandas as pd
import xarray as xr

import ndops.xarray  # noqa: F401

# xarray on NumPy alone is the reference: its optional helpers each have dtypes and corner cases of their own.
NUMPY_ALONE = {"use_flox": False, "use_numbagg": False, "use_bottleneck": False}
WITH_BOTTLENECK = NUMPY_ALONE | {"use_bottleneck": True}
WITH_FLOX = NUMPY_ALONE | {"use_flox": True}


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def values(rng, shape, dtype):
    x = rng.uniform(0.5, 1.5, shape) * rng.choice([-1, 1, 1], shape)
    if np.dtype(dtype).kind != "f":
        return (x > 0 if dtype is bool else np.abs(x * 3) if np.dtype(dtype).kind == "u" else x * 3).astype(dtype)
    x[rng.random(shape) < pick(rng, 0, 0.2, 0.7)] = np.nan
    return np.asarray(x, dtype, order=pick(rng, "C", "F"))


def random_object(rng, dtypes=("f8", "f4", "i8", "i4", "u1"), steps=None):
    """Dates with a hole in them, keys that are unsorted or missing, and dimensions in any order."""
    steps = int(rng.integers(9, 24)) if steps is None else steps
    sizes = {"time": steps, "lat": int(rng.integers(2, 5)), "lon": int(rng.integers(1, 4))}
    days = np.cumsum(rng.choice([3, 8, 11, 70], steps, p=[0.3, 0.3, 0.3, 0.1]))
    coords = {
        "time": ("time", pd.Timestamp("2001-10-01") + pd.to_timedelta(days, "D"), {"axis": "T"}),
        "lat": ("lat", np.cumsum(rng.uniform(1, 9, sizes["lat"])), {"units": "degrees_north"}),
        "kind": ("time", rng.choice(["b", "c", "a"], steps), {"about": "kinds"}),
        "level": ("time", np.r_[7.5, rng.choice([7.5, np.nan, -1, 3], steps)][:steps]),
        "region": (("lat", "lon"), rng.integers(0, 3, (sizes["lat"], sizes["lon"]))),
        "height": 2.0,
    }

    def variable(dims):
        dims = [str(dim) for dim in rng.permutation(dims)]
        return xr.Variable(dims, values(rng, [sizes[dim] for dim in dims], pick(rng, *dtypes)), {"units": "K"})

    if rng.random() < 0.6:
        return xr.DataArray(variable(list(sizes)), coords, name=pick(rng, None, "t"))
    variables = {"t": variable(list(sizes)), "series": variable(["time"]), "map": variable(["lat", "lon"])}
    return xr.Dataset(variables, coords, {"title": "random"})


def parts(obj):
    return {None: obj.variable} if isinstance(obj, xr.DataArray) else dict(obj.data_vars.variables)


def assert_same(found, expected):
    """Identical, but for rounding. xarray's helpers ignore dtypes, so those are compared apart."""
    assert type(found) is type(expected)
    # Some plain methods transpose a coordinate in passing.
    tables = {name: c.variable.transpose(*expected[name].dims) for name, c in found.coords.items() if c.ndim > 1}
    found = found.assign_coords(tables)
    coarse = any(variable.dtype == np.float32 for variable in parts(expected).values())
    tolerance = 2e-6 if coarse else 1e-11
    xr.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
    xr.testing.assert_identical(xr.zeros_like(found, int), xr.zeros_like(expected, int))
    for ours, theirs in (parts(found), parts(expected)), (found.coords.variables, expected.coords.variables):
        np.testing.assert_equal({name: v.dtype for name, v in ours.items()}, {n: v.dtype for n, v in theirs.items()})


def widened(obj):
    def wide(x):
        return x.astype(np.float64) if x.dtype == np.float32 else x

    return wide(obj) if isinstance(obj, xr.DataArray) else obj.assign({name: wide(x) for name, x in obj.items()})


def check(obj, call, options=NUMPY_ALONE):
    """`call` gets the object or its accessor. The values are held to those of the plain call in float64."""
    before = obj.copy(deep=True)
    found = call(obj.nd)
    xr.testing.assert_identical(obj, before)
    with xr.set_options(**options):
        expected = exact = call(obj)
        if any(variable.dtype == np.float32 for variable in parts(obj).values()):
            exact = call(widened(obj))
    for name, variable in parts(expected).items():
        if variable.dtype.kind == "f":
            variable.data = np.asarray(parts(exact)[name].data, variable.dtype)
    assert_same(found, expected)
    return found
