import pytest

from ndops import _library


@pytest.fixture(params=["portable", "avx2", "avx512"])
def isa(request):
    """Runs a test once on each kernel table that this processor has."""
    if _library.handle.ndops_set(b"isa", request.param.encode()):
        pytest.skip(f"this processor lacks {request.param}")
    yield request.param
    for name in (b"portable", b"avx2", b"avx512"):
        _library.handle.ndops_set(b"isa", name)
