"""A tiny assignment, work that earns known marks on it, and the command line. For tests about a whole course."""

import csv
import json
import re
from pathlib import Path

from click.testing import CliRunner

from deltagrade.cli import app
from support.downloads import put

PROMPT = "Why is the error squared before it is summed?"
SETTINGS = """rule = "adaline"
name = "{name}"
seed = 7
[roles.net_input]
laws = {{ net-input-is-weighted-sum = 40 }}
[roles.error]
laws = {{ error-is-sum-of-squares = {error} }}
"""
QUESTION = f'[[questions]]\nid = "why"\nprompt = "{PROMPT}"\npoints = 10\n'
NET = "def net_input(w, X):\n    {}"
ERROR = "def error(w, X, t):\n    {}"
SUM, SQUARES = "return X @ w[1:] + w[0]", "return ((t - X @ w[1:] - w[0]) ** 2).sum() / 2"


def cells(*sources):
    """A notebook. A source that starts with `def` is code, and any other is Markdown."""
    made = [
        {"cell_type": "code" if source.startswith("def") else "markdown", "source": source, "metadata": {}}
        for source in sources
    ]
    return json.dumps({"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def tiny_assignment(folder, name="lab", *, question=False):
    """Out of 100: `net_input` has 40, and `error` has 60, or 50 beside a question."""
    hidden = "### BEGIN SOLUTION\n    {}\n    ### END SOLUTION".format
    settings = SETTINGS.format(name=name, error=50 if question else 60) + (QUESTION if question else "")
    master = cells(NET.format(hidden(SUM)), ERROR.format(hidden(SQUARES)))
    return put(folder / name, {"assignment.toml": settings, "master.ipynb": master})


def work(net=True, error=True, *, answer=None, top=""):
    """A notebook with each function right or wrong."""
    code = NET.format(SUM if net else "return X @ w[1:]"), ERROR.format(SQUARES if error else "return 1.0")
    return cells(*filter(None, [top]), *code, *([f"## why\n\n{PROMPT}", answer] if answer else []))


def run(*arguments):
    """What a command prints. An InputError is raised as it is."""
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.output


def rows(path):
    """The rows of a CSV file, or of a results folder's grades.csv, by student."""
    text = (path / "grades.csv" if Path(path).is_dir() else path).read_text(encoding="utf-8")
    return {row["student"]: row for row in csv.DictReader(text.splitlines())}


def finals(results):
    """Each final mark, or else the kind of the first hold."""
    return {
        student: float(row["final"])
        if row["final"]
        else re.findall(r"(?:^|; )(?!accepted)([a-z-]+): ", row["note"])[0]
        for student, row in rows(results).items()
    }


def blackboard(login, when, name="hw.ipynb"):
    """The name of a file in a download. `when` is like `05-2330`: a day of March 2027, and the time."""
    return f"Lab_{login}_attempt_2027-03-{when[:2]}-{when[3:5]}-{when[5:]}-00_{name}"


def gradescope(submissions):
    """The files of an export, from the submitters, time and notebook of each submission."""
    files, metadata = {}, "---\n"
    for number, (people, when, notebook) in enumerate(submissions, 901):
        files[f"assignment_7_export/submission_{number}/hw.ipynb"] = notebook
        metadata += f"submission_{number}:\n  :submitters:\n"
        for name, sid, email in people:
            metadata += f"  - :name: {name}\n    :sid: {sid and repr(sid)}\n    :email: {email}\n"
        metadata += f"  :created_at: {when}\n  :score: 0.0\n  :history: []\n"
    return files | {"assignment_7_export/submission_metadata.yml": metadata}
