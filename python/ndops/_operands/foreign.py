"""Views other libraries' arrays as NumPy arrays, over the same memory wherever it allows.

None of those libraries is imported here: if an object is one of theirs, its module is loaded already.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from . import Array
from .dlpack import view_dlpack
from .dtypes import bfloat16


def view(x: Any, name: str) -> Array:
    """`x` as a plain array. `name` is what error messages call it."""
    if type(x) is np.ndarray:
        return x
    if hasattr(type(x), "__ndops_trace__"):
        return np.asarray(x)  # a tracer, whatever it passes for, says itself why it has no elements
    if is_a(x, "numpy.ma", "MaskedArray"):
        raise TypeError(f"{name} is a masked array, and ndops would ignore its mask: pass {name}.filled(...)")
    if is_a(x, "torch", "Tensor"):
        return _view_tensor(x, name)
    if is_a(x, "pandas", "DataFrame"):
        return _view_frame(x, name)
    if hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
        return view_dlpack(x, name)
    array = np.asarray(x)
    if array.dtype == object:
        _explain_objects(x, name)
    return array


def is_a(x: Any, module: str, kind: str) -> bool:
    """`isinstance`, for a class of a module that may not be loaded."""
    return isinstance(x, getattr(sys.modules.get(module), kind, ()))


def _explain_objects(x: Any, name: str) -> None:
    """Raise if there is more to say than that `x` became an array of objects."""
    if is_a(x, "scipy.sparse", "sparray") or is_a(x, "scipy.sparse", "spmatrix"):
        raise TypeError(f"{name} is a sparse matrix: pass {name}.toarray()")
    # pandas turns missing numbers into NaN, but has no such value for a missing bool.
    if hasattr(x, "isna") and getattr(getattr(x, "dtype", None), "kind", None) == "b":
        raise TypeError(f"{name} has dtype {x.dtype} and missing values: use fillna(False), or astype(float) for NaN")


def _view_tensor(x: Any, name: str) -> Array:
    torch = sys.modules["torch"]
    if x.device.type != "cpu":
        raise TypeError(f"{name} is a tensor on device {x.device}, and ndops runs on the CPU: pass {name}.cpu()")
    if x.requires_grad and torch.is_grad_enabled():
        raise TypeError(f"{name} requires grad, and ndops records no gradients: pass {name}.detach()")
    if x.layout != torch.strided:
        raise TypeError(f"{name} is a tensor with layout {x.layout}: pass {name}.to_dense()")
    x = x.resolve_conj().resolve_neg()  # these copy only a tensor whose memory differs from its values
    if x.dtype == torch.bfloat16:
        return x.view(torch.int16).numpy().view(bfloat16())
    try:
        return x.numpy()
    except TypeError as error:
        raise TypeError(f"{name} has dtype {x.dtype}, which ndops does not support") from error


def _view_frame(frame: Any, name: str) -> Array:
    """Where columns are nullable or mix bools with numbers, pandas itself would make an object of each element."""
    dtypes = set(frame.dtypes)
    if len(dtypes) < 2 and all(isinstance(dtype, np.dtype) and dtype.kind in "biufc" for dtype in dtypes):
        return np.asarray(frame)
    columns = []
    for label, series in frame.items():
        where = f"column {label!r} of {name}"
        columns.append(view(series, where))
        if columns[-1].dtype.kind not in "biufc":
            raise TypeError(f"{where} has dtype {series.dtype}, which ndops does not support")
    return columns[0][:, None] if len(columns) == 1 else np.stack(columns).T
