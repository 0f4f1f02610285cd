"""Importing this gives each Series and DataFrame an accessor `.nd`, whose methods are pandas', run by ndops.

>>> import ndops.pandas
>>> volatility = returns.nd.rolling(60, min_periods=40).std()
>>> totals = sales.nd.groupby("shop")["amount"].sum()
"""

try:
    import pandas as _pandas
except ImportError as error:
    raise ImportError("ndops.pandas needs pandas: pip install pandas") from error

# Defaults and result types changed in 3.0, and the accessor follows the new ones.
if int(_pandas.__version__.partition(".")[0]) < 3:
    raise ImportError(f"ndops.pandas needs pandas 3 or later, not {_pandas.__version__}")

from ._accessor import DataFrameAccessor, SeriesAccessor
from ._groups import GroupBy
from ._windows import ExponentialWindow, Window

__all__ = ["DataFrameAccessor", "ExponentialWindow", "GroupBy", "SeriesAccessor", "Window"]

_pandas.api.extensions.register_dataframe_accessor("nd")(DataFrameAccessor)
_pandas.api.extensions.register_series_accessor("nd")(SeriesAccessor)
