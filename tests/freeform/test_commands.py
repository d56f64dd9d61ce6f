"""`inspect`, and `grade` on a free-form assignment, as users run them."""

import json
import subprocess
import sys

import nbformat
import pytest

from deltagrade.assignment.loading import load_assignment
from deltagrade.errors import InputError
from deltagrade.freeform import inspect
from deltagrade.gradebook import Gradebook
from deltagrade.gradebook.marks import final_marks
from deltagrade.grading.run import grade

LOOP = """import numpy as np
w = np.zeros(3)
for epoch in range(5):
    for x, t in zip(np.array([[1, 1, 1], [1, 1, -1], [1, -1, 1], [1, -1, -1]]), [1, -1, -1, -1]):
        w += 0.1 * (t - {output}) * x"""
WORK = {
    "right": LOOP.format(output="w @ x"),
    "perceptron": LOOP.format(output="(1 if w @ x >= 0 else -1)"),
    "blank": "print('to do')",
}


@pytest.fixture
def sent(tmp_path):
    (folder := tmp_path / "sent").mkdir()
    for name, source in WORK.items():
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        nbformat.write(notebook, folder / f"{name}.ipynb")
    return folder


def assignment_of(tmp_path, text):
    (folder := tmp_path / "essay").mkdir()
    (folder / "assignment.toml").write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("name", "status", "verdict", "mistake"),
    [("right", 0, "correct", None), ("perceptron", 1, "wrong", "thresholded-error")],
)
def test_json_and_exit_status(sent, name, status, verdict, mistake):
    arguments = ["inspect", sent / f"{name}.ipynb", "--as", "Adaline", "--json"]
    done = subprocess.run([sys.executable, "-m", "deltagrade", *arguments], capture_output=True, check=False)
    found = json.loads(done.stdout)
    assert (done.returncode, found["verdict"], found["mistake"]) == (status, verdict, mistake)
    assert found["entry_point"] == "cell 1, line 4"


def test_bad_input_is_named(sent):
    (sent / "empty.ipynb").touch()
    for name, rule, words in [
        ("right", "adeline", "adaline"),
        ("gone", "hebb", "not a file"),
        ("empty", "hebb", "empty"),
    ]:
        with pytest.raises(InputError, match=words):
            inspect(sent / f"{name}.ipynb", rule)


def test_verdicts_are_proposals_and_undecided_is_never_a_zero(sent, tmp_path):
    assignment = assignment_of(tmp_path, 'rule = "adaline"\nfree_form = true\nworth = 10')
    report = grade(assignment, sent, tmp_path / "results", jobs=1)
    submissions = {each.student: each for each in report.submissions()}
    assert {name: (each.score, each.proposal) for name, each in submissions.items()} == {
        "right": (10, True),
        "perceptron": (0, True),
        "blank": (None, False),
    }
    assert "This is a perceptron, not an Adaline" in submissions["perceptron"].evidence
    assert all(mark.total is None for mark in report.marks)
    with Gradebook.open(report.results) as book:
        book.confirm("right")
        book.confirm("perceptron")
        totals = {mark.student.id: mark.total for mark in final_marks(book)}
    assert totals == {"right": 10, "perceptron": 0, "blank": None}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('rule = "hebb"\nfree_form = true\nforbidden = ["sklearn"]', "`forbidden` has no effect"),
        ('rule = "hebb"\nworth = 3', "goes with `free_form"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        load_assignment(assignment_of(tmp_path, text))


def test_a_rule_that_cannot_be_inspected_is_refused_before_anything_is_stored(sent, tmp_path):
    assignment = assignment_of(tmp_path, 'rule = "backprop"\nfree_form = true')
    with pytest.raises(
        InputError, match=r"assignment\.toml: with `free_form`, `rule` must be one of adaline, "
    ):
        grade(assignment, sent, tmp_path / "results")
    assert not (tmp_path / "results").exists()
