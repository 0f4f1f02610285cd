"""The studies in examples/ through `.nd`, against their plain run. Plain xarray uses Bottleneck, numbagg and flox."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from ..cases import Contest, case, normal, peer


def example(name: str) -> Any:
    with mock.patch.object(sys, "path", [str(Path(__file__).parents[3] / "examples"), *sys.path]):
        return importlib.import_module(name)


def both_ways(study: Any, library: str, *arguments: Any) -> Contest:
    """`study` is a module with the functions `plain`, `with_ndops` and `agree`."""

    def check(found: dict[str, Any]) -> None:
        for name, expected in study.plain(*arguments).items():
            study.agree(found[name], expected)

    return Contest(lambda: study.with_ndops(*arguments), {library: lambda: study.plain(*arguments)}, check)


def daily_cube() -> Any:
    """A year of temperatures on a grid of two degrees, a fifth of them missing."""
    import pandas as pd
    import xarray as xr

    values = 15 + 5 * normal(365, 90, 180)
    values[np.random.default_rng(1).random(values.shape, np.float32) < 0.2] = np.nan
    grid = {"latitude": np.linspace(-89, 89, 90), "longitude": np.arange(0.0, 360, 2)}
    return xr.DataArray(values, {"time": pd.date_range("2001", periods=365), **grid})


@case("jobs", "climate study, {data}", data=["365x90x180", "sea temperatures 54x18x432"])
def climate(data: str) -> Contest:
    for helper in "bottleneck", "numbagg", "flox":
        peer(helper)  # so that the report names one that is missing
    study = example("climate_study")
    return both_ways(study, "xarray", *((study.sea_temperatures(), 5) if "sea" in data else (daily_cube(), 31)))


def price_panel() -> Any:
    """Ten years of a thousand random walks, with one price in twenty missing."""
    import pandas as pd

    values = 100 * np.exp(np.cumsum(0.02 * normal(2500, 1000, dtype=np.float64), axis=0))
    values[np.random.default_rng(1).random(values.shape) < 0.05] = np.nan
    return pd.DataFrame(values, pd.bdate_range("2010", periods=2500))


@case("jobs", "factor study, {data}", data=["2500x1000", "share prices 8313x20"])
def factors(data: str) -> Contest:
    study = example("factor_study")
    return both_ways(study, "pandas", study.share_prices() if "share" in data else price_panel())
