"""Runs the snippets of the README and the manual, and the examples.

The Python blocks of a page run in order, in one fresh interpreter. A C or Go block is a whole program, or else
the body of `main`, where a variable `status` or `err` must end up as success. If the next block is of
language `output`, the program must print just that.
"""

import os
import re
import shutil
import subprocess
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import pytest

import ndops as nd

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Snippet(NamedTuple):
    page: Path
    line: int
    code: str
    output: str | None

    @property
    def name(self):
        return f"{self.page.stem}_{self.line}"


def snippets(language):
    found = []
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        blocks = list(FENCE.finditer(text))
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            if block[2] == language:
                code = re.sub(f"(?m)^{block[1]}", "", block[3])
                output = following[3] if following and following[2] == "output" else None
                found.append(Snippet(page, text.count("\n", 0, block.start(3)) + 1, code, output))
    assert found, f"no {language} snippet was found"
    return found


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=280, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", sorted({s.page for s in snippets("python")}), ids=attrgetter("stem"))
def test_python_snippets(page, run_python, tmp_path):
    # Blank lines in front make a traceback point at the page's own line.
    blocks = ["\n" * (s.line - 1) + s.code for s in snippets("python") if s.page == page]
    run_python(f"""
        import os
        os.chdir({str(tmp_path)!r})
        names = {{"__name__": "__main__"}}
        for block in {blocks!r}:
            exec(compile(block, {str(page)!r}, "exec"), names)
    """)


def c_program(code):
    if "int main(" in code:
        return code
    result = "status" if re.search(r"(?m)^int32_t status\b", code) else "0"
    return f"#include <stdio.h>\n#include <ndops.h>\nint main(void) {{\n{code}return {result};\n}}\n"


@pytest.mark.parametrize("snippet", snippets("c"), ids=attrgetter("name"))
def test_c_snippets(snippet, compile_c, tmp_path):
    source = tmp_path / f"{snippet.name}.c"
    source.write_text(c_program(snippet.code), encoding="utf-8")
    assert snippet.output in (run(compile_c(source, "-pedantic")), None)


def go_program(code):
    if re.search(r"(?m)^package ", code):
        return code
    if re.search(r"(?m)^import ", code):
        return f"package main\n{code}" + ("" if "func main(" in code else "func main() {}\n")
    ours = [f"ndops/core/{folder.name}" for folder in (ROOT / "core").iterdir() if folder.is_dir()]
    known = ["context", "errors", "fmt", "log", "math", "time", "ndops/core", "ndops/tad", *ours]
    bare = re.sub(r"//.*", "", code)
    imports = "".join(f'import "{path}"\n' for path in known if re.search(rf"(?<![\w.]){Path(path).name}\.[A-Z]", bare))
    declared = {name for names in re.findall(r"(?m)^(\w[\w, ]*) :=", code) for name in names.split(", ")} - {"_"}
    uses = "".join("if err != nil { panic(err) }\n" if name == "err" else f"_ = {name}\n" for name in sorted(declared))
    return f"package main\n{imports}func main() {{\n{code}{uses}}}\n"


@pytest.fixture(scope="module")
def run_go(tmp_path_factory):
    """Runs a program in a module that requires ours, as a user's does, and without cgo."""
    module = tmp_path_factory.mktemp("user")
    for name in "go.mod", "go.sum":
        shutil.copy(ROOT / name, module)
    run("go", "mod", "edit", "-module=user", "-require=ndops@v0.0.0", f"-replace=ndops={ROOT}", cwd=module)

    def run_(code):
        (module / "main.go").write_text(code, encoding="utf-8")
        return run("go", "run", ".", cwd=module, env=os.environ | {"CGO_ENABLED": "0"})

    return run_


@pytest.mark.parametrize("snippet", snippets("go"), ids=attrgetter("name"))
def test_go_snippets(snippet, run_go):
    assert snippet.output in (run_go(go_program(snippet.code)), None)


# 0.60 is 1 / (1 + exp((2 - √8) / 2)), and 57.33 is 688 / 12.
ARRAYS_OUTPUT = """\
mean: 2.00 20.00 150.00
std: 1.00 10.00 50.00
row 0: -1.00 -1.00 1.00
labels: 0 0 1 1
weights of row 1: 0.60 0.40
12 values from 1 to 200, mean 57.33
refused: axis 2 is out of bounds for array of dimension 2
"""


def test_the_c_example(compile_c):
    assert run(compile_c(ROOT / "examples/arrays.c", "-pedantic")) == ARRAYS_OUTPUT


def test_the_go_example(run_go):
    printed = run_go((ROOT / "examples/arrays/main.go").read_text(encoding="utf-8"))
    assert re.sub(r"[][]", "", printed) == ARRAYS_OUTPUT


def test_the_word2vec_example(run_python, tmp_path):
    vectors = tmp_path / "vectors.txt"
    printed = run_python(f"""
        import runpy, sys
        sys.argv[1:] = ["--epochs", "1", "--save", {str(vectors)!r}]
        runpy.run_path({str(ROOT / "examples/word2vec.py")!r}, run_name="__main__")
    """).stdout
    assert "music" in printed and "\nmusic " in vectors.read_text(encoding="utf-8")


def test_some_test_runs_each_example():
    tests = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    for example in (ROOT / "examples").glob("[!_.]*"):
        assert re.search(rf'examples(/|" / "){re.escape(example.name)}', tests), f"no test runs {example}"


@pytest.mark.parametrize("page", PAGES, ids=attrgetter("stem"))
def test_the_functions_that_a_page_names_exist(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    for name in re.findall(r"`nd\.(\w+(?:\.\w+)*)", prose):
        attrgetter(name)(nd)
    headers = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "include").glob("*.h"))
    assert set(re.findall(r"`((?:exec|ndops)_\w+)`", prose)) <= set(re.findall(r"\w+", headers))


@pytest.mark.parametrize("page", PAGES, ids=attrgetter("stem"))
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", re.sub(r"`[^`\n]*`", "", prose)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], path
