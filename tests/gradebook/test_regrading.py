import dataclasses
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.gradebook.receiving import keep_deck
from deltagrade.grading.run import grade, replay
from support.downloads import put
from support.marking import notebook, solution

NO_ERROR = "def error(w, X, t): return 0"


def totals(report):
    return {mark.student.id: mark.total for mark in report.marks}


def test_grading_again_does_only_what_changed_and_needs_no_old_download(tmp_path):
    wrong, right = notebook(solution(), NO_ERROR), notebook(solution())
    download = put(tmp_path / "in", {"ann.ipynb": wrong, "bob.ipynb": wrong, "cy/essay.pdf": "%PDF"})
    out = download / "results"
    assert grade("adaline", download, out).marked == 2
    assert grade("adaline", download, out).marked == 0

    before = (download / "ann.ipynb").stat()
    (download / "ann.ipynb").write_bytes(right.ljust(len(wrong)))
    os.utime(download / "ann.ipynb", ns=(before.st_atime_ns, before.st_mtime_ns))
    (download / "bob.ipynb").unlink()
    report = grade("adaline", [download, put(tmp_path / "late.zip", {"dee.ipynb": right})], out)
    assert (report.marked, totals(report)) == (2, {"ann": 100, "bob": 90, "cy": None, "dee": 100})
    written = json.loads((out / "results.json").read_bytes())
    assert (written["format"], written["assignment"], written["sandbox"]) == (1, "adaline", True)
    assert [each["status"] for each in written["submissions"]] == ["graded", "graded", "unreadable", "graded"]
    assert replay(out, "bob") == list(report.submissions())[1]
    with pytest.raises(InputError, match="holds the results of adaline"):
        grade("madaline", download, out)


def test_a_changed_assignment_regrades_everyone_from_what_was_kept(tmp_path):
    out = tmp_path / "results"
    grade("adaline", put(tmp_path / "a.zip", {"ann.ipynb": notebook(solution()), "cy/a.pdf": "x"}), out)
    with Gradebook.open(out) as book:
        book.override("ann", 5, check="error-is-sum-of-squares", reason="Copied")
        # As if the results had been graded on an earlier version of the assignment.
        book._sql("UPDATE markings SET fingerprint = 'earlier', score = score - 1")
        book.set_setting("outline", replace(book.outline(), fingerprint="earlier"))
        book.set_setting("shipped", False)
    report = grade("adaline", put(tmp_path / "b.zip", {"bob.ipynb": notebook(solution())}), out)
    assert (report.marked, totals(report)) == (2, {"ann": 95, "bob": 100, "cy": None})
    assert report.marks[2].held == "unreadable: No notebook was sent, only a.pdf."


def test_the_kept_deck_outlasts_an_upgrade_unless_it_is_redrawn(tmp_path):
    download, out = put(tmp_path / "in.zip", {"ann.ipynb": notebook(solution())}), tmp_path / "out"
    grade("adaline", download, out)
    with Gradebook.open(out) as book:
        keep_deck(book, dataclasses.replace(book.deck(), title="Drawn by an earlier version"))
    assert [grade("adaline", download, out, redraw=flag).marked for flag in (False, True, True)] == [0, 1, 0]


def test_faults_and_unconfined_marks_are_done_again(tmp_path):
    needy = notebook(solution(), "def error(w, X, t):\n    import torch\n    return torch.zeros(1)")
    download = put(tmp_path / "in", {"ann.ipynb": needy, "bob.ipynb": notebook(solution())})
    grade("adaline", download, tmp_path / "out", sandbox=False)
    assert json.loads((tmp_path / "out/results.json").read_bytes())["sandbox"] is False
    assert grade("adaline", download, tmp_path / "out").marked == 2
    report = grade("adaline", download, tmp_path / "out")
    assert (report.marked, report.marks[0].student.status) == (1, "grader-fault")


def test_a_repair_by_hand_outlasts_grading_the_same_download_again(tmp_path):
    download = put(tmp_path / "in.zip", {"ann_LATE_1_10_hw.ipynb": "{"})
    assert totals(grade("adaline", download, tmp_path / "out")) == {"1": None}
    grade("adaline", put(tmp_path / "fixed", {"1.ipynb": notebook(solution())}), tmp_path / "out")
    [mark] = grade("adaline", download, tmp_path / "out").marks
    assert (mark.total, mark.student.name, mark.late) == (100, "ann", "late, time unknown")


def test_nothing_is_written_for_bad_input(tmp_path):
    download = put(tmp_path / "in", {"essay.pdf": "%PDF"})
    for path, cause in ((download, "no notebooks"), (tmp_path / "absent", "does not exist")):
        with pytest.raises(InputError, match=cause):
            grade("adaline", path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_run_that_fills_the_disk_is_resumed(tmp_path):
    files = {f"s{n}.ipynb": notebook(solution(), ("markdown", str(n) * 10**6)) for n in range(4)}
    download, out = put(tmp_path / "in.zip", files), tmp_path / "out"
    grade("adaline", put(tmp_path / "first.zip", {"ann.ipynb": notebook(solution())}), out)
    command = f'ulimit -f 3000; exec "$0" -m deltagrade grade adaline {download} --out {out}'
    run = subprocess.run(
        [shutil.which("bash"), "-c", command, sys.executable], capture_output=True, text=True
    )
    assert (run.returncode, "disk full" in run.stderr) == (2, True)
    assert len(json.loads((out / "results.json").read_bytes())["submissions"]) == 1
    assert set(totals(grade("adaline", download, out)).values()) == {100}


def test_kills_lose_nothing():
    script = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    run = subprocess.run([sys.executable, script, "--kills", "3", "--students", "8"], capture_output=True)
    assert run.returncode == 0, run.stderr


def test_a_repair_given_with_the_download_is_the_same_student_and_keeps_their_modules(tmp_path):
    download = put(tmp_path / "in.zip", {"ann_1_10_hw.ipynb": "{", "ann_1_11_mine.py": "ONE = 1"})
    repair = put(tmp_path / "fixed", {"1.ipynb": notebook(solution())})
    report = grade("adaline", [repair, download], tmp_path / "out")
    assert totals(report) == {"1": 100}
    with Gradebook.open(report.results) as book:
        assert book.work("1").files == {"mine.py": b"ONE = 1"}
