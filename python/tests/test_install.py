"""The C side of an installation, and the build's messages. `.ci/check-install` tries the pip routes."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import ndops as nd

ROOT = Path(__file__).parents[2]
PROGRAM = """
#include <stdio.h>
#include <ndops.h>
int main(void) {
    ndops_options options = NDOPS_DEFAULT_OPTIONS;
    ndops_environment environment;
    environment.size = sizeof environment;
    if (options.threads != 0 || get_environment(&environment) != NDOPS_OK) return 1;
    return printf("%s %s", ndops_version(), environment.os) < 0;
}
"""


def output(*command, **keywords):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **keywords).stdout


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="needs pkg-config")
def test_make_install_serves_c99_and_cpp(tmp_path):
    prefix = tmp_path / "my prefix"
    output("make", "-C", ROOT, "install", f"PREFIX={prefix}")
    assert (prefix / "lib/libndops.so").resolve().name == f"libndops.so.{nd.__version__}"
    found = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"), "LD_LIBRARY_PATH": str(prefix / "lib")}
    assert output("pkg-config", "--modversion", "ndops", env=found).strip() == nd.__version__
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "ndops", env=found))
    for compiler in (["cc", "-xc", "-std=c99", "-Wstrict-prototypes"], ["c++", "-xc++", "-std=c++11"]):
        strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
        output(*compiler, *strict, "-", *flags, "-o", tmp_path / "program", input=PROGRAM)
        assert output(tmp_path / "program", env=found) == f"{nd.__version__} Linux"


def test_the_library_exports_exactly_what_the_headers_declare():
    exported = {line.split()[-1] for line in output("nm", "-D", "--defined-only", nd.get_library()).splitlines()}
    header = output("cc", "-E", "-P", Path(nd.get_include()) / "ndops.h")
    declared = set(re.findall(r"^(?!static|typedef)\w[\w *]*\b(exec_\w+|ndops_\w+|get_environment)\(", header, re.M))
    assert {name for name in exported if not name.startswith("ndops_internal_")} == declared


@pytest.mark.parametrize("present, message", [([], "Install it from https://go.dev/dl/"), (["go"], "Install gcc")])
def test_a_missing_tool_is_named(tmp_path, present, message):
    for tool in ["dirname", *present]:
        (tmp_path / tool).symlink_to(shutil.which(tool))
    command = ["/bin/sh", ROOT / "capi/build.sh", tmp_path / "library"]
    done = subprocess.run(command, env={"PATH": tmp_path, "HOME": tmp_path}, capture_output=True, text=True)
    assert done.returncode == 1 and message in done.stderr


def test_a_compiler_without_glibc_is_refused(tmp_path):
    (tmp_path / "limits.h").write_text("#define CHAR_BIT 8\n")
    variables = os.environ | {"CC": f"cc -nostdinc -I{tmp_path}"}
    command = ["/bin/sh", ROOT / "capi/build.sh", tmp_path / "library"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 1 and "musl" in done.stderr and not (tmp_path / "library").exists()
