"""Views an array that is offered only through DLPack. NumPy does that for every dtype but bfloat16."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from . import Array
from .dtypes import bfloat16

_HOST_DEVICES = {1, 3, 11, 13}  # DLDeviceType: the CPU, pinned CUDA and ROCm memory, managed CUDA memory
_BFLOAT16 = 4, 16, 1  # DLDataType
_READ_ONLY = 1
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    """DLTensor."""

    _fields_ = [
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


class _Versioned(ctypes.Structure):
    """DLManagedTensorVersioned."""

    _fields_ = [
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    ]


class _Bits:
    """The memory of a bfloat16 export, as uint16. The capsule stays unconsumed, so its end frees the export."""

    def __init__(self, capsule: Any, tensor: _Tensor, read_only: bool) -> None:
        self._capsule = capsule
        self.__array_interface__ = {
            "version": 3,
            "typestr": np.dtype(np.uint16).str,
            "data": (tensor.data + tensor.byte_offset, read_only),
            "shape": tuple(tensor.shape[: tensor.ndim]),
            "strides": tuple(2 * stride for stride in tensor.strides[: tensor.ndim]) if tensor.strides else None,
        }


def _bfloat16_bits(capsule: Any) -> Array | None:
    """None unless the capsule holds bfloat16 in host memory. The struct is its exporter's, and is only read."""
    kind = _capsule_name(capsule)
    address = _capsule_pointer(capsule, kind)
    if kind == b"dltensor":
        tensor, flags = _Tensor.from_address(address), 0
    elif kind == b"dltensor_versioned" and (held := _Versioned.from_address(address)).major == 1:
        tensor, flags = held.tensor, held.flags
    else:
        return None
    if (tensor.code, tensor.bits, tensor.lanes) != _BFLOAT16 or tensor.device_type not in _HOST_DEVICES:
        return None
    if 0 in (shape := tensor.shape[: tensor.ndim]):
        return np.empty(shape, np.uint16)  # its data may be NULL
    return np.asarray(_Bits(capsule, tensor, bool(flags & _READ_ONLY)))


class _Export:
    """Passes on an export, or in place of bfloat16 one of the same memory as uint16."""

    def __init__(self, exporter: Any) -> None:
        self._exporter = exporter
        self.was_bfloat16 = False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._exporter.__dlpack__(**options)
        bits = _bfloat16_bits(capsule)
        self.was_bfloat16 = bits is not None
        return capsule if bits is None else bits.__dlpack__(**options)


def view_dlpack(x: Any, name: str) -> Array:
    if hasattr(x, "__dlpack_device__") and (device := int(x.__dlpack_device__()[0])) not in _HOST_DEVICES:
        raise TypeError(f"{name} is on a device of DLPack type {device}, and ndops runs on the CPU: copy it there")
    export: Any = _Export(x)
    array = np.from_dlpack(export)
    return array.view(bfloat16()) if export.was_bfloat16 else array
