"""Importing this gives each DataArray and Dataset an accessor `.nd`, whose methods are xarray's, run by ndops.

>>> import ndops.xarray
>>> normals = t.nd.groupby("time.month").mean()
>>> smooth = t.nd.rolling(time=31, center=True, min_periods=20).mean()
"""

try:
    import xarray as _xarray
except ImportError as error:
    raise ImportError("ndops.xarray needs xarray: pip install xarray") from error

from ._accessor import Accessor
from ._groups import GroupBy
from ._rolling import Rolling
from ._weighted import Weighted

__all__ = ["Accessor", "GroupBy", "Rolling", "Weighted"]

# xarray's own registration would keep each accessor on its object. In that cycle, the data of every step of a study
# would stay in memory until the garbage collector next ran.
_xarray.DataArray.nd = _xarray.Dataset.nd = property(Accessor)  # type: ignore[attr-defined]
