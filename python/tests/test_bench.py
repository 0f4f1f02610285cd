"""The benchmark's arithmetic and its refusals. Nothing here asserts a time."""

import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest

from bench import cases, publish, report, run, sweep, timing
from bench.cases import Case, Contest, close_to
from bench.timing import Result

RESULTS = [
    Result("reduce", "win", 1.0, {"numpy": 20.0, "torch": 8.0}),
    Result("reduce", "loss", 2.0, {"numpy": 1.0}),
    Result("small", "draw", 1.0, {"numpy": 16.0}),
    Result("extra", "outside the mean", 1.0, {"numpy": 1000.0}),
    Result("small", "alone", 1.0, {}),
]


def test_groups_stand_against_the_fastest_peer():
    rows = {s.group: s for s in report.standings(RESULTS)}
    assert rows["reduce"].geomean == pytest.approx(2)
    assert (rows["reduce"].worst.name, rows["reduce"].verdict) == ("loss", "misses 3.3, 0.9")
    assert rows["small"].verdict == "meets 2.2, 0.7"
    assert (rows["all"].cases, rows["all"].geomean) == (3, pytest.approx(4))


def test_a_wrong_result_is_never_timed(capsys):
    calls = []
    wrong = Contest(lambda: calls.append("ours") or 1.0, {"numpy": lambda: calls.append("peer")}, close_to(2.0))
    assert run.measure_all([Case("reduce", "wrong", lambda: wrong)], timing.QUICK, 60) == ([], 1)
    assert calls == ["ours"]
    assert "FAILED" in capsys.readouterr().out


@pytest.mark.parametrize("result", [np.ones(1), np.array([1, np.nan]), np.array([1, 1.001])])
def test_the_check_refuses(result):
    with pytest.raises(AssertionError):
        close_to(np.ones(2))(result)


def test_a_missing_peer_is_named(monkeypatch):
    monkeypatch.setattr(cases, "missing_peers", set())
    assert cases.peer("no_such_library.part") is None
    assert cases.missing_peers == {"no_such_library"}


def test_groups_are_discovered_and_names_are_unique():
    found = cases.discover()
    assert len({(c.group, c.name) for c in found}) == len(found)
    assert {c.group for c in found} >= {"elementwise", "reduce", "catalogue", "small", "fused"}


def test_a_swept_case_depends_on_its_seed_and_number():
    def names(count, seed):
        return [c.name for c in sweep.draw(count, seed, 1e2, 1e8)]

    assert names(50, 1) == names(80, 1)[:50] != names(50, 2)


def test_publishing_keeps_the_introduction_and_shows_losses(tmp_path, monkeypatch):
    monkeypatch.setattr(publish, "DOCS", tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    page = tmp_path / "performance.md"
    page.write_text(f"# Title\n\n{publish.MARK}\nstale")
    publish.write(RESULTS, RESULTS[:1])
    text = page.read_text("utf-8")
    assert text.startswith("# Title") and "stale" not in text
    assert "| loss | 2 s | numpy, 1 s | **0.50** |  |" in text
    assert len(ElementTree.parse(tmp_path / "performance.svg").findall("{*}circle")) == 3
