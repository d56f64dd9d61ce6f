"""The assignments under docs/examples."""

from pathlib import Path

import pytest

from deltagrade import audit_assignment, release
from support.marking import lost, mark_bytes, named

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


@pytest.mark.parametrize(
    ("name", "right", "wrong", "exercise"),
    [
        # `step` and the classifier call the gradient, and must not pay for its mistake again.
        ("logistic-regression", b"error / len(y)", b"error / 40", "gradient"),
        ("adaline-by-hand", b"dE_dw = -(t", b"dE_dw = (t", "dE_dw"),
    ],
)
def test_an_example_marks_its_master_its_handout_and_a_wrong_answer(name, right, wrong, exercise, tmp_path):
    folder = EXAMPLES / name
    master = (folder / f"{name}.ipynb").read_bytes()
    release(folder, tmp_path / "handout")
    handout = (tmp_path / "handout" / f"{name}.ipynb").read_bytes()

    assert mark_bytes(master, assignment=folder).score == 100
    assert mark_bytes(handout, assignment=folder).score == 0
    assert lost(mark_bytes(master.replace(right, wrong), assignment=folder)) == {exercise}


def test_the_rule_from_scratch_passes_its_audit_and_names_a_mistake():
    folder = EXAMPLES / "oja"
    assert [problem for each in audit_assignment(folder).assurances for problem in each.problems] == []

    hebb = (folder / "oja.ipynb").read_bytes().replace(b"(x - y * w)", b"x")
    marked = mark_bytes(hebb, assignment=folder)
    assert (lost(marked), named(marked)) == ({"oja_step"}, {"plain-hebb"})
