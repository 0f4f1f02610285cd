"""The functions that the accessor runs on Dask arrays, under the names that they have in `ndops`."""

from ..dask import *  # noqa: F403
