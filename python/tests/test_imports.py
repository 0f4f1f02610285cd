"""The package's imports run one way. Those inside functions and under TYPE_CHECKING count too."""

import ast
import graphlib
import importlib.util
import inspect
from pathlib import Path

import pytest

import ndops as nd

LAYERS = ["_imports", "_binding", "_operands", "_runtime", "_dispatch", "_ops", "_fuse"]


def imports_of(package):
    """For each module in a folder, those of the folder that it imports."""
    paths = {".".join(p.relative_to(package.parent).with_suffix("").parts): p for p in package.rglob("*.py")}
    modules = {name.removesuffix(".__init__") for name in paths}
    graph = {}
    for name, path in paths.items():
        found = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                found |= {f"{base}.{alias.name}" if f"{base}.{alias.name}" in modules else base for alias in node.names}
        graph[name.removesuffix(".__init__")] = found & modules
    return graph


def test_there_is_no_circle():
    graphlib.TopologicalSorter(imports_of(Path(nd.__file__).parent)).prepare()


@pytest.mark.parametrize("closing", ["def f():\n    from . import a", "if False:\n    import p.a", "from .a import x"])
def test_a_circle_would_be_found(tmp_path, closing):
    (package := tmp_path / "p").mkdir()
    for name, text in {"__init__": "", "a": "from .b import f", "b": closing}.items():
        (package / f"{name}.py").write_text(text)
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(imports_of(package)).prepare()


def test_a_private_subpackage_imports_only_from_lower_ones():
    def height(module):
        part = f"{module}.".split(".")[1]
        return LAYERS.index(part) if part in LAYERS else len(LAYERS)

    graph = imports_of(Path(nd.__file__).parent)
    assert [(user, used) for user in graph for used in graph[user] if height(used) > height(user)] == []


def test_all_lists_every_public_name_but_the_modules():
    assert nd.__all__ == [name for name in dir(nd) if name[0] != "_" and not inspect.ismodule(getattr(nd, name))]
