"""Makes schema-1.zip: an assignment, a download, and the results and share that a9c7b6f stored of them.

Run it with the Python in which a9c7b6f is installed.
"""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from deltagrade.gradebook import Gradebook, write_outputs

SETTINGS = """rule = "adaline"
seed = 7
[roles.net_input]
laws = { net-input-is-weighted-sum = 40 }
[roles.error]
laws = { error-is-sum-of-squares = 50 }
[[questions]]
id = "why"
prompt = "Why is the error squared?"
points = 10
"""
NET = "def net_input(w, X):\n    {}"
ERROR = "def error(w, X, t):\n    {}"
SUM, SQUARES = "return X @ w[1:] + w[0]", "return ((t - net_input(w, X)) ** 2).sum() / 2"
SOLUTION = "### BEGIN SOLUTION\n    {}\n    ### END SOLUTION"


def notebook(net, error):
    sources = NET.format(net), ERROR.format(error)
    cells = [{"cell_type": "code", "source": source, "metadata": {}} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def sent(student, day, name="hw.ipynb"):
    return f"download/{student}+lab+2027-05-{day:02} 09:00:00.000000 UTC+r{day}/{name}"


def run(*arguments):
    command = [sys.executable, "-m", "deltagrade", *arguments]
    subprocess.run(command, check=True, env=os.environ | {"LOGNAME": "teacher"})


right, half, blank = (
    notebook(SUM, SQUARES),
    notebook(SUM, "return 0"),
    notebook(*["raise NotImplementedError()"] * 2),
)
FILES = {
    "lab/assignment.toml": SETTINGS,
    "lab/master.ipynb": notebook(SOLUTION.format(SUM), SOLUTION.format(SQUARES)),
    sent("ann", 1): right,
    sent("bob", 1): half,
    # Later versions would mark each of these otherwise.
    sent("cy", 1): right,
    sent("cy", 4): right,
    sent("di", 1): right,
    sent("di", 2): blank,
    sent("ed", 1, "final.ipynb"): half,
    sent("ed", 1, "old.ipynb"): right,
}

if __name__ == "__main__":
    target = Path(__file__).resolve().with_name("schema-1.zip")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, text in FILES.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        run("grade", "lab", "download", "--out", "results")
        run("deadline", "results", "--due", "2027-05-02", "--zone", "UTC", "--percent", "10")
        run("override", "results", "bob", "25", "--check", "error-is-sum-of-squares", "--reason", "Appeal")
        run("override", "results", "ann", "97", "--reason", "Agreed")
        with Gradebook.open("results") as book:
            for student in ("bob", "cy", "di", "ed"):
                book.mark_question(student, "why", 6, comment="Nearly.", author="teacher")
            write_outputs(book)
        run("share", "results", "--to", "kim", "--out", "shares")
        with Gradebook.open("shares/kim") as book:
            book.mark_question("ann", "why", 9, author="kim")
            write_outputs(book)
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(Path().rglob("*")):
                if path.is_file():
                    archive.write(path)
