"""Runs the snippets of the README and the manual, and the examples.

The Python blocks of a page run in order, in one fresh interpreter. A C or Go block is a whole program, or else
the body of `main`, where a variable `status` or `err` must end up as success. If the next block is of
language `output`, the program must print just that.
"""

import importlib.metadata
import os
import re
import runpy
import shutil
import subprocess
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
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


def run(*command, stderr=subprocess.PIPE, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, text=True, timeout=280, **options)
    assert done.returncode == 0, done.stdout + (done.stderr or "")
    return done.stdout


@pytest.mark.parametrize("page", sorted({s.page for s in snippets("python")}), ids=attrgetter("stem"))
def test_python_snippets(page, run_python, tmp_path):
    # Blank lines in front make a traceback point at the page's own line.
    blocks = ["\n" * (s.line - 1) + s.code for s in snippets("python") if s.page == page]
    if int(importlib.metadata.version("pandas").partition(".")[0]) < 3:  # which Python 3.10 cannot have
        if page.stem == "pandas":
            pytest.skip("ndops.pandas needs pandas 3")
        blocks = [block for block in blocks if "ndops.pandas" not in block]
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

    def run_(code, **options):
        (module / "main.go").write_text(code, encoding="utf-8")
        return run("go", "run", ".", cwd=module, env=os.environ | {"CGO_ENABLED": "0"}, **options)

    return run_


@pytest.mark.parametrize("snippet", snippets("go"), ids=attrgetter("name"))
def test_go_snippets(snippet, run_go):
    assert snippet.output in (run_go(go_program(snippet.code)), None)


def test_go_warns_once_of_softmax_along_nil(run_go):
    code = go_program("""
        x := []float64{1, 2}
        for _, dims := range [][]int{{}, {0}, nil, nil} {
            fmt.Println(core.TransformAlong(ops.Softmax, core.Vector(x), dims, core.Vector(x), nil), x)
        }
    """)
    *before, warning, first, second = run_go(code, stderr=subprocess.STDOUT).splitlines()
    assert before == ["<nil> [1 1]", "<nil> [0.5 0.5]"] and first == second == "<nil> [1 1]"
    assert re.match(r"ndops: softmax with nil dims .*AllDims", warning)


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


def run_script(run_python, path, *arguments):
    argv = [str(part) for part in (path, *arguments)]
    return run_python(f"""
        import runpy, sys
        sys.argv = {argv}
        sys.path.insert(0, {str(path.parent)!r})
        runpy.run_path(sys.argv[0], run_name="__main__")
    """).stdout


def check_c(path, fixture):
    assert run(fixture("compile_c")(path, "-pedantic")) == ARRAYS_OUTPUT


def check_go(path, fixture):
    assert re.sub(r"[][]", "", fixture("run_go")(path.read_text(encoding="utf-8"))) == ARRAYS_OUTPUT


def check_demo(path, fixture):
    np.save(data := fixture("tmp_path") / "x.npy", np.arange(200.0).reshape(40, 5))
    errors = re.findall(r"\dx +(\S+)", run_script(fixture("run_python"), path, data))
    assert len(errors) == 6 and max(map(float, errors)) < 1e-6


def check_digits(path, fixture):
    pytest.importorskip("sklearn")
    printed = run_script(fixture("run_python"), path)
    assert float(re.search(r"held-out accuracy: ([\d.]+)%", printed)[1]) >= 97
    assert re.search(r"\(dense mult/conv/bwdF/bwdD\):\t[1-9]\d*/[1-9]\d*/[1-9]\d*/[1-9]\d*\.", printed)


def check_word2vec(path, fixture):
    """Two topics share no word, so a word's six neighbours are the rest of its topic."""
    topics = np.array([[f"{topic}{i}" for i in range(7)] for topic in "ab"])
    rng = np.random.default_rng(0)
    corpus, saved = (fixture("tmp_path") / name for name in ("corpus.txt", "vectors.txt"))
    corpus.write_text("".join(" ".join(rng.choice(topics[i % 2], 20)) + "\n" for i in range(2000)), encoding="utf-8")
    printed = run_script(fixture("run_python"), path, corpus, "a0", "b0", "--save", saved).splitlines()
    assert [sorted(re.findall(r"[ab]\d", line)) for line in printed[1:]] == topics.tolist()
    assert sorted(np.loadtxt(saved, str, skiprows=1, usecols=0)) == topics.ravel().tolist()


def check_study(path, fixture):
    compare = runpy.run_path(str(path))["compare"]
    assert compare(lambda: {"a": 1}, lambda: {"a": 1.0}, np.testing.assert_equal) == {"a": 1}
    with pytest.raises(AssertionError):
        compare(lambda: {"a": 1, "b": 2}, lambda: {"a": 1, "b": 3}, np.testing.assert_equal)


def check_climate(path, fixture):
    plot = fixture("tmp_path") / "plot.png"
    printed = fixture("run_python")(f"""
        import sys
        sys.path.insert(0, {str(path.parent)!r})
        sys.modules["numbagg"] = None  # it would compile for many seconds
        import climate_study
        climate_study.main({str(plot)!r})
    """).stdout
    assert "Both agree on: normals, smooth anomalies, quantiles, area mean." in printed
    assert plot.read_bytes().startswith(b"\x89PNG")


def check_factors(path, fixture):
    pytest.importorskip("pandas", minversion="3")
    plot = fixture("tmp_path") / "plot.png"
    printed = run_script(fixture("run_python"), path, plot)
    assert "Both agree on: risk, holdings, lead, correlation." in printed
    assert plot.read_bytes().startswith(b"\x89PNG")


CHECKS = {
    "arrays.c": check_c,
    "arrays/main.go": check_go,
    "climate_study.py": check_climate,
    "demo.py": check_demo,
    "digits_cnn.py": check_digits,
    "factor_study.py": check_factors,
    "study.py": check_study,
    "word2vec.py": check_word2vec,
}
EXAMPLES = ROOT / "examples"
SOURCES = sorted(str(path.relative_to(EXAMPLES)) for path in EXAMPLES.rglob("*") if path.suffix in (".c", ".go", ".py"))


@pytest.mark.parametrize("name", SOURCES)
def test_each_example_prints_the_right_answer(name, request):
    assert name in CHECKS, "a new example needs a check"
    CHECKS[name](EXAMPLES / name, request.getfixturevalue)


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
