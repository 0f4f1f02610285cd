"""Fast, accurate array operations for NumPy arrays, on Go SIMD kernels.

>>> import ndops as nd
>>> nd.var(x, axis=0)
"""

import importlib as _importlib
import typing as _typing

from . import _library, _threadpoolctl
from ._array import *
from ._buffers import empty as empty
from ._conv import *
from ._describe import *
from ._env import env as env
from ._fuse import *
from ._library import threads as threads
from ._linalg import *
from ._linspace import *
from ._loader import get_include as get_include
from ._loader import get_library as get_library
from ._pooling import *
from ._search import *

__version__: str = _library.handle.ndops_version().decode()

_threadpoolctl.register()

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
