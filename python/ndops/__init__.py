"""Fast, accurate array operations for NumPy arrays, on Go SIMD kernels.

>>> import ndops as nd
>>> nd.var(x, axis=0)
"""

import typing as _typing

from . import _imports, _pickles
from ._binding import library as _library
from ._binding.library import threads as threads
from ._binding.loader import get_include as get_include
from ._binding.loader import get_library as get_library
from ._fuse import *
from ._ops.array import *
from ._ops.conv import *
from ._ops.covariance import *
from ._ops.groups import *
from ._ops.linalg import *
from ._ops.linspace import *
from ._ops.order import *
from ._ops.pooling import *
from ._ops.products import *
from ._ops.quantiles import *
from ._ops.search import *
from ._ops.take import *
from ._ops.weighted import *
from ._ops.windows import *
from ._runtime import threadpoolctl as _threadpoolctl
from ._runtime.buffers import empty as empty
from ._runtime.describe import *
from ._runtime.env import env as env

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
    # Type checkers follow the imports above, and would misread a computed list.
    __all__ = sorted(name for name, value in globals().items() if name[0] != "_" and (callable(value) or value is env))
    _pickles.name_public_path(globals()[name] for name in __all__ if name != "env")
    _pickles.answer_to_old_paths()

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _imports.import_late(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_SUBMODULES})
