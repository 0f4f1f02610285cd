"""Writes a full run into docs/performance.md, below its mark, and draws docs/performance.svg."""

from __future__ import annotations

import json
import math
import subprocess
import sys
import tempfile
from html import escape
from pathlib import Path

import ndops as nd

from . import cases
from .report import duration, standings
from .timing import Result

DOCS = Path(__file__).resolve().parents[2] / "docs"
MARK = "<!-- `make bench ARGS=--publish` writes everything below this line. -->"
PEERS = ["numpy", "torch", "numexpr", "bottleneck", "scipy", "sklearn", "gensim"]
PEERS += ["numbagg", "flox", "pandas", "polars", "xarray", "numba", "jax"]


def with_one_thread() -> list[Result]:
    """Runs the first groups. It takes a new process, since the libraries size their pools as they load."""
    print("\nAgain, with one thread each", flush=True)
    with tempfile.NamedTemporaryFile("r") as saved:
        command = [sys.executable, "-m", "bench", "--threads=1", f"--json={saved.name}", *cases.FIRST_TARGETS]
        subprocess.run(command, check=True)
        return [Result(**fields) for fields in json.load(saved)]


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _ratio(ratio: float) -> str:
    return f"**{ratio:.2f}**" if ratio < 1 else f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}"


def _machine() -> str:
    machine = nd.get_environment()
    versions = ", ".join(f"{name} {sys.modules[name].__version__}" for name in PEERS if name in sys.modules)
    missing = f" Not installed: {', '.join(sorted(cases.missing_peers))}." if cases.missing_peers else ""
    return f"{machine.cpu_model}, {cases.workers()} threads, the {machine.isa} kernels. Peers: {versions}.{missing}"


def page(results: list[Result], single: list[Result]) -> str:
    alone = {(r.group, r.name): _ratio(r.ratio) for r in single if r.peers}
    means = {s.group: _ratio(s.geomean) for s in standings(single)}
    rows = [
        [s.group, str(s.cases), _ratio(s.geomean), _ratio(s.worst.ratio), s.verdict, means.get(s.group, "")]
        for s in standings(results)
    ]
    header = ["Group", "Cases", "Geometric mean", "Worst", "Target (mean, worst)", "Mean with one thread"]
    parts = ["## Results", _machine(), _table(header, rows)]
    for group in dict.fromkeys(r.group for r in results if r.peers):
        rows = [
            [r.name, duration(r.ours), f"{r.fastest}, {duration(r.peers[r.fastest])}", _ratio(r.ratio)]
            + [alone.get((r.group, r.name), "")]
            for r in results
            if r.group == group and r.peers
        ]
        parts += [f"### {group}", _table(["Case", "ndops", "Fastest peer", "Ratio", "With one thread"], rows)]
    return "\n\n".join(parts)


def chart(results: list[Result]) -> str:
    """A dot for each case and a bar for each group's mean, on a log scale. It suits light and dark pages."""
    groups = [s for s in standings(results) if s.target]
    ratios = {s.group: [r.ratio for r in results if r.group == s.group and r.peers] for s in groups}
    powers = [math.log2(ratio) for group in ratios.values() for ratio in group]
    low, high = math.floor(min(*powers, 0)), math.ceil(max(*powers, 1))
    left, right, top, row = 150, 620, 34, 26
    bottom = top + row * len(groups)

    def x(ratio: float) -> int:
        return round(left + (right - left) * (math.log2(ratio) - low) / (high - low))

    shapes = [
        '<text x="0" y="14">Speed-up over the fastest peer: a dot for each case, a bar to the geometric mean</text>'
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        shapes += [
            f'<path d="M{x(tick)} {top - 6}V{bottom}" stroke="#888" opacity="{1 if tick == 1 else 0.25}"/>',
            f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick:g}×</text>',
        ]
    for i, s in enumerate(groups):
        y = top + row * i + row // 2
        shapes += [
            f'<text x="0" y="{y + 4}">{escape(s.group)}</text>',
            f'<text x="{left - 16}" y="{y + 4}" text-anchor="end" font-weight="bold">{s.geomean:.1f}×</text>',
            f'<path d="M{x(1)} {y}H{x(s.geomean)}" stroke="#2f81f7" stroke-width="16" opacity=".3"/>',
            *(
                f'<circle cx="{x(r)}" cy="{y}" r="3.5" fill="{"#e5534b" if r < 1 else "#2f81f7"}"/>'
                for r in ratios[s.group]
            ),
        ]
    size = f'width="{right + 20}" height="{bottom + 24}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#7d8590">'
    return "\n".join([opening, *shapes, "</svg>\n"])


def write(results: list[Result], single: list[Result]) -> None:
    path = DOCS / "performance.md"
    introduction = path.read_text("utf-8").partition(MARK)[0]
    path.write_text(f"{introduction}{MARK}\n\n{page(results, single)}\n", "utf-8")
    path.with_suffix(".svg").write_text(chart(results), "utf-8")
    print(f"\nWrote {path} and its chart")
