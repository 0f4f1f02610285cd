"""Fast, accurate array operations for NumPy arrays, on Go SIMD kernels.

>>> import ndops as nd
>>> nd.var(x, axis=0)
"""

import importlib as _importlib
import typing as _typing

from ._array import *
from ._conv import *
from ._fuse import *
from ._library import threads as threads
from ._linalg import *
from ._search import *

# These load at first use, which keeps `import ndops` quick.
_SUBMODULES = ("aggregate", "random", "stats", "word2vec")

if _typing.TYPE_CHECKING:
    from . import aggregate as aggregate
    from . import random as random
    from . import stats as stats
    from . import word2vec as word2vec
else:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_SUBMODULES})
