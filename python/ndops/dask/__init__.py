"""Lazy statistics, windows, groups, nearest neighbours and random numbers for Dask arrays, on one machine or a cluster.

>>> import ndops.dask as ndd
>>> x = ndd.Generator(42).standard_normal((10**8, 100), np.float32, chunks=(10**5, 100))
>>> ndd.std(x, axis=0).compute()

Dask's threads are the parallelism, so each task runs on its own thread alone.
"""

try:
    import dask.array as _dask_array  # noqa: F401
except ImportError as error:
    raise ImportError(
        "ndops.dask needs Dask: install ndops with its 'dask' extra, as in pip install '.[dask]' from the checkout"
    ) from error

from ._covariance import corrcoef, cov, nancorr, nancov
from ._groups import group_reduce
from ._nearest import nearest
from ._order import argsort, median, nanmedian, nanquantile, nanrankdata, quantile, rankdata, sort
from ._random import Generator
from ._reductions import mean, nanmean, nanstd, nansum, nanvar, std, sum, var
from ._summary import LazySummary, summary
from ._weighted import average, nanaverage
from ._windows import (
    bfill,
    ffill,
    interpolate,
    move_argmax,
    move_argmin,
    move_corr,
    move_count,
    move_cov,
    move_max,
    move_mean,
    move_median,
    move_min,
    move_quantile,
    move_rank,
    move_std,
    move_sum,
    move_var,
)

__all__ = [
    "Generator",
    "LazySummary",
    "argsort",
    "average",
    "bfill",
    "corrcoef",
    "cov",
    "ffill",
    "group_reduce",
    "interpolate",
    "mean",
    "median",
    "move_argmax",
    "move_argmin",
    "move_corr",
    "move_count",
    "move_cov",
    "move_max",
    "move_mean",
    "move_median",
    "move_min",
    "move_quantile",
    "move_rank",
    "move_std",
    "move_sum",
    "move_var",
    "nanaverage",
    "nancorr",
    "nancov",
    "nanmean",
    "nanmedian",
    "nanquantile",
    "nanrankdata",
    "nanstd",
    "nansum",
    "nanvar",
    "nearest",
    "quantile",
    "rankdata",
    "sort",
    "std",
    "sum",
    "summary",
    "var",
]
