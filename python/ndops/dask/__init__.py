"""Lazy statistics, nearest neighbours and random numbers for Dask arrays, on one machine or a cluster.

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

from ._nearest import nearest
from ._random import Generator
from ._reductions import mean, nanmean, nanstd, nansum, nanvar, std, sum, var
from ._summary import LazySummary, summary

__all__ = [
    "Generator",
    "LazySummary",
    "mean",
    "nanmean",
    "nanstd",
    "nansum",
    "nanvar",
    "nearest",
    "std",
    "sum",
    "summary",
    "var",
]
