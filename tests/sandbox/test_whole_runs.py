"""`deltagrade grade` as a process: what it shows of hostile text, and what it leaves when it is ended."""

import csv
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from support.marking import deck_of, notebook, solution
from support.misbehaving import alive, eventually, linux_only

pytestmark = linux_only

STUBBORN = """
import select, signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
open('started', 'w').close()
select.select([], [], [], 120)
"""
ESCAPE, SCRIPT, FORMULA = "\x1b]0;owned\x07\x1b[2J\u202e", "<img src=x onerror=alert(1)>", "=1+1"


def deltagrade(*arguments):
    return [sys.executable, "-m", "deltagrade", *map(str, arguments)]


def hand_in(folder, notebooks):
    folder.mkdir()
    for student, content in notebooks.items():
        (folder / f"{student}.ipynb").write_bytes(content)
    deck_of("adaline")  # Drawn now, so that the run has only notebooks to wait for.
    return folder


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_nothing_outlives_the_run(ending, tmp_path):
    work = hand_in(tmp_path / "work", {name: notebook(STUBBORN, f"# {name}") for name in "ab"})
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        deltagrade("grade", "adaline", work, "--out", tmp_path / "results", "--jobs", 2),
        env=os.environ | {"TMPDIR": str(scratch)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as run:
        family = []
        try:
            assert eventually(lambda: len(list(scratch.glob("*/home/started"))) == 2)
            family = psutil.Process(run.pid).children(recursive=True)
            assert len(family) >= 4
            os.killpg(run.pid, ending)  # As a terminal does.
            assert run.wait(30) != 0
            assert eventually(lambda: not any(map(alive, family)), 15)
            assert list(scratch.iterdir()) == []
        finally:
            run.kill()
            for process in filter(alive, family):
                process.kill()


def test_hostile_names_and_messages_stay_text(tmp_path):
    notebooks = {"honest": notebook(solution())}
    for text in (ESCAPE, SCRIPT, FORMULA):
        notebooks[text] = notebook(
            f"open({'/nowhere/' + text + '.ipynb'!r})",
            f"def net_input(w, X): raise type({text!r}, (Exception,), {{}})({text!r})",
            f"def error(w, X, t): return {text!r}",
        )
        notebooks[f"{text}held"] = notebook(f"def train(*a): raise ModuleNotFoundError(name={text!r})")
    work, results = hand_in(tmp_path / "work", notebooks), tmp_path / "results"
    commands = [
        ("grade", "adaline", work, "--out", results),
        ("check", "adaline", work / f"{ESCAPE}.ipynb"),
        ("feedback", results),
    ]
    runs = [subprocess.run(deltagrade(*command), capture_output=True, text=True) for command in commands]
    assert [run.returncode for run in runs] == [0, 1, 0]
    for run in runs[:2]:
        assert "owned" in run.stdout
        assert not set(run.stdout + run.stderr) & set("\x1b\x07\u202e")

    scores = {
        s["student"]: s["score"] for s in json.loads((results / "results.json").read_text())["submissions"]
    }
    assert scores.pop("honest") == 100
    assert len(scores) == 6 and not any(scores.values())
    cells = [cell for row in csv.reader((results / "grades.csv").read_text().splitlines()) for cell in row]
    assert any(FORMULA in cell for cell in cells) and not any(cell.startswith("=") for cell in cells)
    pages = "".join(page.read_text() for page in results.rglob("*.html"))
    assert "&lt;img src=x" in pages and SCRIPT not in pages
