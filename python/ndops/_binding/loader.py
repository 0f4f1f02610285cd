"""Loads the shared library: once at import, and as a private copy in a forked child.

A Go runtime that cannot start ends the process, so what would stop it is checked first.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import re
import sys
import warnings
from collections.abc import Callable

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_CHOSEN = os.environ.get("NDOPS_LIBRARY", "").strip()
_FILE = {"darwin": "libndops.dylib", "win32": "ndops.dll"}.get(sys.platform, "libndops.so.0")
PATH = os.path.abspath(_CHOSEN or os.path.join(PACKAGE, _FILE))

# The address space that a Go runtime reserves, and that each thread adds: a stack and a malloc arena.
_RUNTIME_MB = 1250
_THREAD_MB = 72
_RUNTIME_THREADS = 4

_MAX_THREADS = 0  # NDOPS_SETTING_MAX_THREADS
_PROT_NONE = 0
_MFD_CLOEXEC = 1
_SPAWN = "Start processes with the spawn or forkserver method."

_copies = 0
_settings = ctypes.c_void_p()  # those of the latest copy, in memory that outlives its runtime


def load() -> ctypes.CDLL:
    """Load the library, or raise ImportError with the file, the cause and the remedy."""
    if sys.platform == "linux":
        _check_c_library()
    try:
        library = _open(PATH)
        complaints = ctypes.create_string_buffer(1 << 14)
        library.ndops_internal_take_warnings(complaints, ctypes.c_int64(len(complaints)))
        _settings.value = library.ndops_internal_settings()
    except (OSError, AttributeError) as error:
        remedy = (
            f"Point NDOPS_LIBRARY at a {_FILE} of this version, or unset it."
            if _CHOSEN
            else "Reinstall ndops or, in a checkout, run `make lib`."
        )
        raise _refusal(str(error).removeprefix(f"{PATH}: "), remedy) from None
    for complaint in complaints.value.decode(errors="replace").splitlines():
        warnings.warn(complaint, RuntimeWarning, stacklevel=1)
    _log_load(library)
    return library


def in_forked_child(action: Callable[[], object]) -> None:
    """Have each child that Python forks call `action`. Windows has no fork."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=action)


def load_private_copy() -> ctypes.CDLL:
    """Start a fresh runtime beside the one that died in the fork, from a copy of the file in memory."""
    global _copies
    if sys.platform != "linux":
        raise _refusal("only on Linux can a forked child use it", _SPAWN)
    _copies += 1
    try:
        with open(PATH, "rb") as original, open(_memory_file(), "wb") as copy:
            while os.sendfile(copy.fileno(), original.fileno(), None, 1 << 30):
                pass
            # dlopen knows a library by its name, and an ancestor may have used this descriptor's.
            library = _open(f"/proc/self/fd/{'./' * _copies}{copy.fileno()}")
    except OSError as error:
        raise _refusal(f"a forked child needs its own copy: {error}", _SPAWN) from None
    library.ndops_internal_inherit(_settings)
    _settings.value = library.ndops_internal_settings()
    return library


def _open(path: str) -> ctypes.CDLL:
    _check_memory_limit_variable()
    if sys.platform == "linux":
        _check_address_space()
    library = ctypes.CDLL(path)
    library.ndops_last_error.restype = ctypes.c_char_p
    library.ndops_version.restype = ctypes.c_char_p
    library.ndops_internal_settings.restype = ctypes.c_void_p
    return library


def _log_load(library: ctypes.CDLL) -> None:
    # If nobody has imported logging, nobody is listening, and the import would be a slow one.
    if logging := sys.modules.get("logging"):
        threads = ctypes.c_int64()
        library.ndops_get_setting(_MAX_THREADS, ctypes.byref(threads))
        logging.getLogger("ndops").info("loaded %s, using %d threads", PATH, threads.value)


def _refusal(cause: str, remedy: str) -> ImportError:
    return ImportError(f"cannot load {PATH}: {cause}. {remedy}", name="ndops", path=PATH)


def _memory_file() -> int:
    # Many builds of Python lack os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"ndops", _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _check_c_library() -> None:
    try:
        os.confstr("CS_GNU_LIBC_VERSION")
    except (OSError, ValueError):
        cause = "its Go runtime needs glibc, and this Python runs on another C library, such as Alpine's musl"
        raise _refusal(cause, "Use a system or an image that has glibc, such as Debian.") from None


def _check_memory_limit_variable() -> None:
    text = os.environ.get("GOMEMLIMIT", "")
    if text in ("", "off"):
        return
    size = re.fullmatch(r"([0-9]{1,19})(?:B|([KMGT])iB)?", text)
    if not size or int(size[1]) * 1024 ** " KMGT".index(size[2] or " ") >= 2**63:
        raise _refusal(f"GOMEMLIMIT={text!r} would abort its Go runtime", "Use a size such as 512MiB, or unset it.")


def _check_address_space() -> None:
    import resource  # which Windows lacks

    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        return
    megabytes = _RUNTIME_MB + _THREAD_MB * (len(os.sched_getaffinity(0)) + _RUNTIME_THREADS)
    try:
        mmap.mmap(-1, megabytes << 20, flags=mmap.MAP_PRIVATE, prot=_PROT_NONE).close()
    except OSError:
        cause = f"it reserves {megabytes} MB of address space (not of RAM), and `ulimit -v` leaves less"
        raise _refusal(cause, "Raise that limit, or limit memory with a cgroup.") from None


def get_library() -> str:
    """Return the path of the shared library in use, for extensions to link against."""
    return PATH


def get_include() -> str:
    """Return the folder that holds `ndops.h`."""
    packaged = os.path.join(PACKAGE, "include")
    in_checkout = os.path.normpath(os.path.join(PACKAGE, "..", "..", "include"))
    return packaged if os.path.isdir(packaged) else in_checkout
