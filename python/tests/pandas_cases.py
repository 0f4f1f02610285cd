"""Seeded random Series and DataFrames, and the comparison of a call through `.nd` with the plain one."""

import os
import warnings

import numpy as np
import pandas as pd

ROUNDS = 200 if os.environ.get("HARDEN") else 10
DTYPES = ["f8", "f8", "f8", "f4", "i8", "i2", "u1", "?"]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def options(rng, **choices):
    """Each keyword half of the time, so that the defaults are compared too."""
    return {name: pick(rng, *values) for name, values in choices.items() if rng.random() < 0.5}


def column(rng, rows, dtype, infinite):
    if dtype == "?":
        return rng.random(rows) < 0.6
    if dtype[0] != "f":
        return rng.integers(0 if dtype == "u1" else -3, 4, rows).astype(dtype)
    x = rng.normal(0, 2, rows).round(pick(rng, 0, 3))  # whole numbers give ties
    if infinite:
        x[rng.random(rows) < 0.1] = pick(rng, np.inf, -np.inf)
        x[rng.random(rows) < 0.03] = np.inf
    x[rng.random(rows) < pick(rng, 0, 0.1, 0.1, 0.5, 0.5, 1)] = np.nan
    return x.astype(dtype)


def index(rng, rows):
    return pick(
        rng,
        pd.RangeIndex(rows),
        pd.date_range("2020-01-25", periods=rows, name="day"),
        pd.Index(rng.integers(0, 9, rows), name="repeated"),
        pd.Index(np.cumsum(rng.random(rows) + 0.1)),
        pd.MultiIndex.from_arrays([rng.choice(list("xyz"), rows), np.arange(rows)], names=["outer", None]),
    )


def series(rng, dtypes=DTYPES, infinite=True):
    rows = pick(rng, 0, 1, 2, 7, 7, 23, 23, 23, 40, 40)
    values = column(rng, rows, pick(rng, *dtypes), infinite and rng.random() < 0.2)
    result = pd.Series(values, index(rng, rows), name=pick(rng, None, "price"))
    result.attrs = {"unit": "m"}
    return result


def frame(rng, dtypes=DTYPES, infinite=True):
    """One block in either order, a block for each column, or blocks whose columns alternate."""
    rows, count = pick(rng, 0, 1, 2, 7, 7, 23, 23, 23, 40, 40), pick(rng, 0, 1, 2, 3, 3, 5, 3, 4, 2, 2, 4, 18)
    kinds, infinite = [pick(rng, *dtypes) for _ in range(pick(rng, 1, 1, 3))], infinite and rng.random() < 0.2
    columns = {f"c{i}": column(rng, rows, pick(rng, *kinds), infinite) for i in range(count)}
    result = pd.DataFrame(columns, index(rng, rows), copy=pick(rng, False, True))
    if len(kinds) == 1 and count and rng.random() < 0.4:
        result = pd.DataFrame(np.ascontiguousarray(result), result.index, result.columns, copy=False)
    result = result.rename_axis(columns=pick(rng, None, "asset")).iloc[:, :: pick(rng, 1, 1, -1)]
    result.attrs = {"unit": "m"}
    return result


def either(rng, **how):
    return pick(rng, series, frame, frame)(rng, **how)


def dtypes_of(obj):
    return [obj.dtype] if obj.ndim == 1 else obj.dtypes.tolist()


def agree(obj, call, refusable=False, atol=0):
    """`call(obj.nd)` gives what `call(obj)` does, or raises as it does. It leaves the object as it was."""
    before = obj.copy()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = call(obj)
    except (ValueError, TypeError) as error:
        expected = error
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore" if obj.empty else "error")
            found = call(obj.nd)
    except (ValueError, TypeError) as error:
        if isinstance(expected, type(error)) or (refusable and "use the plain" in str(error)):
            return
        raise
    assert not isinstance(expected, Exception), expected
    assert obj.equals(before)
    # pandas sums float32 in float32.
    tolerance = 1e-4 if np.float32 in dtypes_of(obj) else 1e-9
    close = {"rtol": tolerance, "atol": max(tolerance, atol)}
    if isinstance(expected, pd.DataFrame | pd.Series):
        check = pd.testing.assert_series_equal if expected.ndim == 1 else pd.testing.assert_frame_equal
        check(found, expected, **close)
        assert found.attrs == expected.attrs, "attrs"
    elif isinstance(expected, float | np.floating):
        assert type(expected) in (type(found), float) or np.isnan(
            expected
        )  # through Bottleneck, pandas gives a Python float
        np.testing.assert_allclose(found, expected, **close)
    else:
        assert type(expected) in (type(found), int) and found == expected


def rounds():
    return (np.random.default_rng(seed) for seed in range(ROUNDS))
