"""What users pass (arrays, other libraries' arrays, Python numbers), as what the C ABI takes."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
DType: TypeAlias = "np.dtype[Any]"
