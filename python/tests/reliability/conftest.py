import pytest

from .support import FULL


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not FULL:
        pytest.skip("`make harden` runs this")
