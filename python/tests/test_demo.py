import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

DEMO = str(Path(__file__).parents[2] / "examples" / "demo.py")
VALUES = np.random.default_rng(0).normal(50, 10, (40, 5))
GAPS = np.where(VALUES > 60, np.nan, VALUES) * [1, 1, 1, np.nan, 1]


def demo(monkeypatch, path):
    monkeypatch.setattr(sys, "argv", [DEMO, str(path)])
    runpy.run_path(DEMO, run_name="__main__")


@pytest.mark.parametrize(
    "x",
    [
        VALUES.astype("f4"),
        VALUES.astype("u1").reshape(4, 10, 5),
        VALUES > 50,
        VALUES[:, 0],
        VALUES[0, 0],
        np.asfortranarray(VALUES),
        VALUES.astype(">f4"),
        GAPS,
    ],
    ids=["float32", "uint8", "bool", "1-D", "0-D", "F-order", "big-endian", "NaN"],
)
def test_every_step_is_accurate_on_a_users_file(x, tmp_path, monkeypatch, capsys):
    np.save(tmp_path / "x.npy", x)
    demo(monkeypatch, tmp_path / "x.npy")
    errors = re.findall(r"\dx +(\S+)", capsys.readouterr().out)
    assert len(errors) == 6
    assert all(float(error) < 1e-6 for error in errors)


def test_without_a_file_a_whole_job_follows(monkeypatch, capsys):
    pytest.importorskip("pandas", minversion="3")
    monkeypatch.syspath_prepend(Path(DEMO).parent)
    monkeypatch.setattr(sys, "argv", [DEMO])
    main = runpy.run_path(DEMO)["main"]
    monkeypatch.setitem(main.__globals__, "photographs", lambda: VALUES)  # the real ones take seconds
    main()
    assert re.search(r"(?s)softmax.*Both agree on: risk.*\nratio", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_bytes(b""), "not a .npy file"),
        (lambda path: path.write_text("a,b\n1,2\n"), "not a .npy file"),
        (lambda path: np.save(path, np.array([{}])), "not a .npy file of numbers"),
        (lambda path: np.save(path, np.array(["text"])), "holds <U4"),
        (lambda path: np.save(path, np.empty((0, 3))), "holds no values"),
    ],
)
def test_an_unusable_file_gets_a_message(write, message, tmp_path, monkeypatch):
    write(tmp_path / "x.npy")
    with pytest.raises(SystemExit, match=message):
        demo(monkeypatch, tmp_path / "x.npy")
