"""Holds the public names and signatures of Go, C and Python to the lists in `surface/`.

A line that leaves a list breaks somebody's program. Run this file to rewrite the lists, and read the difference.
"""

import inspect
import re
import subprocess
from pathlib import Path

import pytest

import ndops as nd
from ndops._binding.generated_ops import OPS

ROOT = Path(__file__).parents[2]
LISTS = Path(__file__).with_name("surface")


def output(*command):
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def go_declarations(*arguments):
    """One line for each. A group stays whole unless each line gives its own value, since order counts under iota."""
    text = re.sub(r"(?m)^    .*|//.*", "", output("go", "doc", *arguments))
    for found in re.finditer(r"(?m)^(?:const|var|func|type) .*(?:\n(?:\t.*|$))*(?:\n[)}]$)?", text):
        first, *rest = [" ".join(line.split()) for line in found[0].splitlines() if line.strip()]
        if first.endswith("(") and all("=" in line for line in rest[:-1]):
            yield from (first[:-1] + line for line in rest[:-1])
        else:
            yield f"{first} {'; '.join(rest[:-1])} {rest[-1]}" if rest else first


def go_surface():
    for package in output("go", "list", "./core/...", "./tad").split():
        if "/internal/" not in package:
            yield from (f"{package}: {line}" for line in go_declarations("-all", package))
    # core.DType is an alias, so its numbers and methods are declared elsewhere.
    yield from (f"ndops/core: {line}" for line in go_declarations("ndops/native/op", "Bool"))
    methods = (line for line in go_declarations("ndops/native/op", "DType") if line.startswith("func ("))
    yield from (f"ndops/core: {line}" for line in methods)


def c_surface():
    for header in sorted((ROOT / "include").glob("*.h")):
        text = re.sub(r"(?s)/\*.*?\*/|\\\n", "", header.read_text(encoding="utf-8"))
        lines = re.findall(r"(?m)^#define (?!NDOPS_VERSION|\w+_[H(]\b).*", text)
        for enumerators in re.findall(r"(?s)enum \{(.*?)\}", text):
            lines += enumerators.split(",")
        lines += re.findall(r"(?ms)^typedef struct.*?^\} \w+", text)
        lines += re.findall(r"(?m)^\w[\w *]+\([^)]*\)", text)
        yield from filter(None, (" ".join(line.split()) for line in lines))


def signature(function):
    found = inspect.signature(function)
    parameters = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return found.replace(parameters=parameters, return_annotation=found.empty)


def python_class(path, kind):
    if hasattr(kind, "_fields"):
        yield f"{path} fields: {', '.join(kind._fields)}"
    elif kind.__name__ in ("SparseImages", "Generator") or nd.aggregate.Item in kind.__bases__:
        yield f"{path}{signature(kind)}"  # only ndops makes the others
    else:
        yield path
    ours = {n: v for base in kind.__mro__[::-1] if base.__module__.startswith("ndops") for n, v in vars(base).items()}
    for name, member in sorted(ours.items()):
        if name[0] != "_" and name not in getattr(kind, "_fields", ()):
            yield f"{path}.{name}{signature(member) if inspect.isfunction(member) else ''}"


def python_surface():
    import ndops.dask
    import ndops.pandas
    import ndops.xarray

    for module in nd, nd.aggregate, ndops.dask, ndops.pandas, nd.random, nd.stats, nd.word2vec, ndops.xarray:
        for name in sorted(module.__all__):
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if inspect.isclass(value):
                yield from python_class(path, value)
            else:
                yield f"{path}{signature(value) if callable(value) else ''}"
    yield from python_class("ndops.env", type(nd.env))
    yield from python_class("ndops.env.leaks()[i]", nd._runtime.env.Leak)
    yield from python_class("ndops.env.profile()[op]", nd._runtime.env.OpProfile)


SURFACES = {"go": go_surface, "c": c_surface, "python": python_surface}
# A new op of the catalogue is public by design, and need not be listed at once.
OP = re.compile(rf"ndops/core/ops: const |NDOPS_OP_|ndops\.({'|'.join(OPS)})\(")


@pytest.mark.parametrize("language", SURFACES)
def test_the_surface_is_as_listed(language):
    if language == "python":
        pytest.importorskip("dask")
        pytest.importorskip("pandas", minversion="3")
    listed = set((LISTS / f"{language}.txt").read_text(encoding="utf-8").splitlines())
    found = set(SURFACES[language]())
    assert sorted(listed - found) == [], "these are promised, and have changed or gone"
    assert sorted(line for line in found - listed if not OP.match(line)) == [], "these are public, and not listed"


def test_the_library_exports_what_the_headers_declare():
    symbols = output("nm", "-D", "--defined-only", "--format=just-symbols", nd.get_library()).split()
    declared = re.findall(r"(?m)^(?:int32_t |const char \*)(\w+)\(", "\n".join(c_surface()))
    assert sorted(name for name in symbols if not name.startswith("ndops_internal_")) == sorted(declared)


if __name__ == "__main__":
    for language, surface in SURFACES.items():
        (LISTS / f"{language}.txt").write_text("".join(f"{line}\n" for line in surface()), encoding="utf-8")
