import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from tables import TABLES

import ndops as nd


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and os.environ.get("HARDEN") != "1":
        pytest.skip("`make harden` runs this")


@pytest.fixture
def env():
    """`nd.env`, with every setting and limit put back after the test."""
    settings = nd.env.settings()
    group_limits = {group: nd.env.get_group_limit(group) for group in (0, 10)}
    device_limit = nd.env.get_device_limit(0)
    yield nd.env
    for name, value in settings.items():
        if getattr(nd.env, name) != value:
            setattr(nd.env, name, value)
    for group, limit in group_limits.items():
        nd.env.set_group_limit(group, limit)
    nd.env.set_device_limit(0, device_limit)


@pytest.fixture(params=TABLES)
def isa(request):
    """Runs a test once on each kernel table that this processor has."""
    before = nd.env.isa
    nd.env.isa = request.param
    yield request.param
    nd.env.isa = before


@pytest.fixture(scope="session")
def run_python():
    """Runs code in a fresh interpreter with only the given NDOPS_* variables, and checks its exit status."""

    def run(code, *, status=0, **variables):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NDOPS_", "OMP_"))}
        inherited["PYTHONPATH"] = str(Path(nd.__file__).parents[1])
        command = [sys.executable, "-c", textwrap.dedent(code)]
        done = subprocess.run(command, env=inherited | variables, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def compile_c(tmp_path):
    """Compiles a C file against the header and the library in use, and returns the program's path."""

    def compile_(source, *flags):
        program = tmp_path / Path(source).stem
        library = Path(nd.get_library())
        strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pthread", "-I", nd.get_include()]
        link = [library, f"-Wl,-rpath,{library.parent}", "-lm"]
        subprocess.run(["cc", *strict, source, *flags, *link, "-o", program], check=True)
        return program

    return compile_
