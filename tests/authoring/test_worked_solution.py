import json

import pytest

from deltagrade.authoring.release import release
from deltagrade.errors import InputError
from support.course import ERROR, NET, SQUARES, SUM, tiny_assignment
from support.downloads import put


def cell(kind, source, **metadata):
    outputs = {"outputs": [{"output_type": "stream", "text": "SECRET"}]} if kind == "code" else {}
    return {"cell_type": kind, "source": source, "metadata": metadata, **outputs}


MASTER = [
    cell("code", NET.format(f"### BEGIN SOLUTION\n    {SUM}\n    ### END SOLUTION")),
    cell("code", ERROR.format(f"{SQUARES}  # SOLUTION")),
    cell("code", 'scale = 2  # SOLUTION NO PROMPT\n""" # BEGIN PROMPT\nscale = ...\n"""; # END PROMPT'),
    cell("code", "assert scale\n### BEGIN HIDDEN TESTS\nopen('SECRET.csv')\n### END HIDDEN TESTS"),
    cell("code", "# HIDDEN TEST\nassert 'SECRET'"),
    cell("code", "# BEGIN ANSWER\nopen('table.csv')\n# BEGIN RUBRIC\n# SECRET\n# END RUBRIC\n# END ANSWER"),
    cell(
        "markdown",
        "It is smooth.\n\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ===",
        nbgrader={"solution": True},
    ),
    cell("markdown", "**Answer:** SECRET, 2 marks", tags=["mark-scheme"]),
]


def test_the_solution_has_the_answers_and_nothing_for_staff(tmp_path):
    lab = tiny_assignment(tmp_path)
    master = json.dumps({"cells": MASTER, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    put(lab, {"master.ipynb": master, "SECRET.csv": "1", "table.csv": "2"})
    written = release(lab, tmp_path / "out", solution=True)
    assert ["".join(each["source"]) for each in json.loads(written.read_text())["cells"]] == [
        *(
            NET.format(SUM),
            ERROR.format(SQUARES),
            "scale = 2",
            "assert scale",
            "open('table.csv')",
            "It is smooth.",
        ),
    ]
    assert "SECRET" not in written.read_text()
    assert sorted(path.name for path in written.parent.glob("[!.]*")) == ["lab-solution.ipynb", "table.csv"]
    with pytest.raises(InputError, match="holds a worked solution"):
        release(lab, tmp_path / "out")
    with pytest.raises(InputError, match="apart from the handout"):
        release(lab, put(tmp_path / "handout", {"lab.ipynb": "{}"}), solution=True)
