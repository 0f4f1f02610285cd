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
