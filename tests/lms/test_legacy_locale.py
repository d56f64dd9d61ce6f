"""Any name works under a locale that cannot spell it."""

import csv
import os
import subprocess
import sys

from support.downloads import put
from support.marking import notebook, solution

ASCII_ONLY = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_a_student_is_graded_named_and_given_a_page(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "deltagrade", *(each.encode() for each in arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | ASCII_ONLY, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr

    work = notebook(solution(), "del train", "from ćwiczenie import train")
    module = f"import numpy as np\n{solution()}"
    put(tmp_path / "in.zip", {"Żaneta 李/hw.ipynb": work, "Żaneta 李/ćwiczenie.py": module, "bo.ipynb": work})
    run("grade", "adaline", "in.zip", "--out", "r")
    run("override", "r", "Żaneta 李", "95", "--reason", "agreed")
    run("feedback", "r")
    with (tmp_path / "r/grades.csv").open(encoding="utf-8") as grades:
        rows = {row["student"]: (row["score"], row["final"]) for row in csv.DictReader(grades)}
    assert rows["Żaneta 李"] == ("100", "95")
    assert set(os.listdir(os.fsencode(tmp_path / "r/feedback"))) == {"Żaneta 李.html".encode(), b"bo.html"}
