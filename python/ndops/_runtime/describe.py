"""What ndops found on this machine."""

from __future__ import annotations

import ctypes
from typing import Any, NamedTuple

from .._binding import library

__all__ = ["Environment", "get_environment", "get_environment_information"]


class Environment(NamedTuple):
    """The machine and the settings at one moment. Memory, in bytes, and cores are the container's if there is one."""

    ram: int
    free_ram: int
    num_cores: int  # logical CPUs, within the affinity mask and the quota
    os: str
    cpu_model: str
    isa: str  # the kernel table in use
    is_cpu: bool  # ops run on the CPU
    num_gpus: int
    gpu_ram: tuple[int, ...]
    blas_vendor: str
    blas_major: int
    blas_minor: int
    blas_patch: int
    blas_threads: int
    omp_threads: int  # the most workers of an op, under ND4J's name

    def to_json(self) -> str:
        """Return the fields as a JSON object."""
        import json

        return json.dumps(self._asdict())


class _EnvironmentRecord(ctypes.Structure):
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("is_cpu", ctypes.c_int32),
        ("ram", ctypes.c_int64),
        ("free_ram", ctypes.c_int64),
        ("num_cores", ctypes.c_int32),
        ("num_gpus", ctypes.c_int32),
        ("omp_threads", ctypes.c_int32),
        ("blas_threads", ctypes.c_int32),
        ("blas_major", ctypes.c_int32),
        ("blas_minor", ctypes.c_int32),
        ("blas_patch", ctypes.c_int32),
        ("blas_vendor", ctypes.c_char * 16),
        ("isa", ctypes.c_char * 16),
        ("os", ctypes.c_char * 32),
        ("cpu_model", ctypes.c_char * 68),
    ]


class _GPURecord(ctypes.Structure):
    _fields_ = [
        ("size", ctypes.c_uint32),
        ("major", ctypes.c_int32),
        ("minor", ctypes.c_int32),
        ("name", ctypes.c_char * 100),
        ("total_memory", ctypes.c_int64),
        ("free_memory", ctypes.c_int64),
    ]


def _read(function: str, record: type[ctypes.Structure], *arguments: int) -> dict[str, Any]:
    filled = record(ctypes.sizeof(record))
    library.check(getattr(library.handle, function)(*arguments, ctypes.byref(filled)))
    fields = {name: getattr(filled, name) for name, *_ in record._fields_[1:]}
    return {name: v.decode(errors="replace") if isinstance(v, bytes) else v for name, v in fields.items()}


def _describe() -> tuple[Environment, list[dict[str, Any]]]:
    fields = _read("get_environment", _EnvironmentRecord)
    gpus = [_read("ndops_get_gpu", _GPURecord, index) for index in range(fields["num_gpus"])]
    fields.update(is_cpu=bool(fields["is_cpu"]), gpu_ram=tuple(gpu["total_memory"] for gpu in gpus))
    return Environment(**fields), gpus


def get_environment() -> Environment:
    """Return the RAM, cores, GPUs, BLAS and threads that ndops sees now."""
    return _describe()[0]


def get_environment_information() -> dict[str, Any]:
    """Return the description under the keys of ND4J's `getEnvironmentInformation`.

    The first call measures `memoryBandwidth`, in bytes a second, which takes a moment and 128 MiB of
    scratch space. While there is no room for that, it is 0.
    """
    bandwidth = ctypes.c_int64()
    library.check(library.handle.ndops_memory_bandwidth(ctypes.byref(bandwidth)))
    found, gpus = _describe()
    return {
        "backend": "CPU",
        "os": found.os,
        "cores": found.num_cores,
        "memory.free": found.free_ram,
        "memory.available": found.ram,
        "omp.threads": found.omp_threads,
        "blas.threads": found.blas_threads,
        "blas.vendor": found.blas_vendor,
        "memoryBandwidth": bandwidth.value,
        "cuda.availableDevices": found.num_gpus,
        "cuda.devicesInformation": [
            {
                "cuda.deviceName": gpu["name"],
                "cuda.freeMemory": gpu["free_memory"],
                "cuda.totalMemory": gpu["total_memory"],
                "cuda.deviceMajor": gpu["major"],
                "cuda.deviceMinor": gpu["minor"],
            }
            for gpu in gpus
        ],
    }
