"""El Niño in the sea temperatures along the equator, found with plain xarray and again through `.nd`.

    pip install '.[climate]'
    python examples/climate_study.py [plot.png]

The data are the Met Office's OSTIA analysis, as monthly means from 2006 to 2010. The package iris-sample-data supplies
them: © British Crown copyright, under the Open Government Licence. They have no gaps but the land, so a fifth of the
values are hidden at random, as clouds hide the sea from a satellite.
"""

import sys
from pathlib import Path

import numpy as np
import xarray as xr
from study import compare

import ndops.xarray  # noqa: F401

SPACE = ["latitude", "longitude"]


def plain(t, window):
    filled = t.interpolate_na("time")
    normals = filled.groupby("time.month").mean()
    anomalies = filled.groupby("time.month") - normals
    smooth = anomalies.rolling(time=window, center=True, min_periods=window // 2 + 1).mean()
    extremes = anomalies.quantile([0.05, 0.5, 0.95], "time")
    series = smooth.weighted(np.cos(np.radians(t.latitude))).mean(SPACE)
    return {"normals": normals, "smooth anomalies": smooth, "quantiles": extremes, "area mean": series}


def with_ndops(t, window):
    filled = t.nd.interpolate_na("time")
    normals = filled.nd.groupby("time.month").mean()
    anomalies = filled.nd.groupby("time.month") - normals
    smooth = anomalies.nd.rolling(time=window, center=True, min_periods=window // 2 + 1).mean()
    extremes = anomalies.nd.quantile([0.05, 0.5, 0.95], "time")
    series = smooth.nd.weighted(np.cos(np.radians(t.latitude))).mean(SPACE)
    return {"normals": normals, "smooth anomalies": smooth, "quantiles": extremes, "area mean": series}


def agree(found, expected):
    """To a thousandth of a degree: float32 holds a temperature in kelvins to 3e-5, and the plain sums are float32."""
    xr.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def sea_temperatures():
    import iris_sample_data

    t = xr.load_dataset(Path(iris_sample_data.path, "ostia_monthly.nc"))["surface_temperature"]
    return t.reset_coords(drop=True).where(np.random.default_rng(0).random(t.shape) > 0.2)


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 8), layout="constrained")
    top, middle, bottom = figure.subplots(3, height_ratios=[3, 1, 1])
    along_equator = results["smooth anomalies"].nd.mean("latitude")
    along_equator.plot(ax=top, cbar_kwargs={"label": "K"})
    top.set_title("Sea surface temperature along the equator, less its monthly normal")
    spread = results["quantiles"].sel(quantile=0.95, drop=True) - results["quantiles"].sel(quantile=0.05, drop=True)
    spread.plot(ax=middle, cbar_kwargs={"label": "K"})
    middle.set(title="From the 5th to the 95th percentile", ylabel="latitude")
    results["area mean"].plot(ax=bottom)
    bottom.set(title="Mean over the area", ylabel="K")
    figure.supxlabel("Data: Met Office OSTIA, © British Crown copyright, Open Government Licence", fontsize="small")
    figure.savefig(path)


def main(path="climate_study.png"):
    t = sea_temperatures()
    print(f"Sea temperatures: {' × '.join(f'{n} {dim}' for dim, n in t.sizes.items())}, {t.nbytes / 1e6:.1f} MB")
    plot(compare(lambda: plain(t, 5), lambda: with_ndops(t, 5), agree), path)
    print(f"The plot is in {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
