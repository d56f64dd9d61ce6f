"""Answers that are not functions: values, choices and formulas."""

import pytest

from deltagrade import check, release
from deltagrade.assignment.decks import public_deck
from support.marking import lost, messages
from support.masters import Lab, code, prose, saved

CELLS = [
    code("import numpy as np\nimport sympy\nw, x, t = sympy.symbols('w x t')"),
    prose("Work out the weights after each row, to two decimal places, in `epoch`."),
    code("<<<\nepoch = np.array([[0.13, -0.27], [0.41, 0.86]])\n>>>"),
    prose("Which of these is linear: A, B or C? Put the letter in `choice`."),
    code("<<<\nchoice = 'B'\n>>>"),
    prose("Derive the slope of E = (t − wx)²/2 along w, as the formula `slope`."),
    code("<<<\nslope = sympy.diff((t - w * x) ** 2 / 2, w)\n>>>"),
    prose("Choose a learning rate of your own, as `rate`."),
    code("<<<\nrate = 0.03\n>>>"),
    prose("Plot the error."),
    code("import matplotlib.pyplot as plt\n<<<\nplt.plot([1, 2])\n>>>"),
    prose("Reuse the name: how many rows has the table? Put the number in `choice`."),
    code("<<<\nchoice = 271828\n>>>"),
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("variables"), CELLS)


def test_a_free_choice_and_a_plot_go_to_a_person(lab):
    assert list(lab.settings.exercises) == ["epoch", "choice", "slope", "choice-2"]
    assert [question.id for question in lab.settings.questions] == ["rate", "cell-11"]


@pytest.mark.parametrize(
    ("old", "new", "loses"),
    [
        ("np.array([[0.13, -0.27], [0.41, 0.86]])", "[[0.1304, -0.27], [0.41, 0.8561]]", None),
        ("0.86", "0.87", "epoch"),
        ("'B'", "' b'", None),
        ("'B'", "'C'", "choice"),
        ("271828", "271829", "choice"),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "w * x**2 - x * t", None),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "'-(t - w*x)*x'", None),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "' x(wx − t)'", None),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "'w·x² - t x'", None),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "'wx^2 - tx'", None),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "'(t - w*x)*x'", "slope"),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "'(wx - t) x ln(e)'", None),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "'(wx - y)x'", "slope"),
        ("sympy.diff((t - w * x) ** 2 / 2, w)", "...", "slope"),
    ],
)
def test_a_value_counts_in_any_fair_form(lab, old, new, loses):
    submission = lab.mark(edits={old: new})
    assert lost(submission) == {loses} - {None}, messages(submission)
    assert len([result for result in submission.checks if result.status != "passed"]) <= 1
    assert "271828" not in repr(submission)


def test_the_self_check_confirms_only_the_form(lab, tmp_path):
    assert not any(
        text in public_deck(lab.assignment).to_json() for text in ("271828", "0.86", '"B"', '"answer"')
    )
    handout = release(lab.assignment, tmp_path / "handout")
    (tmp_path / "work.ipynb").write_bytes(saved([code("epoch = [[0, 0], [0, 0]]\nslope = 'w'")]))
    results = {result.id: result.status for result in check(handout, tmp_path / "work.ipynb").checks}
    assert (results["epoch"], results["slope"], results["choice-2"]) == ("passed", "passed", "missing")


@pytest.mark.parametrize("name", ["slope", "formula"])
def test_a_formula_in_text_needs_no_sympy_in_the_master(tmp_path, name):
    lab = Lab(
        tmp_path,
        [prose(f"Give the derivative as text in `{name}`."), code(f"<<<\n{name} = '(w*x - t)*x'\n>>>")],
    )
    assert lab.mark(f"{name} = 'x*(w*x - t)'").score == 100
    assert lab.mark(f"{name} = 'w*x - t'").score == 0


def test_a_value_that_rests_on_a_wrong_function_keeps_its_marks_if_it_is_right_itself(tmp_path):
    cells = [
        code("import pandas as pd\nheights = pd.Series({'ann': 1.5, 'bo': 1.75, 'cy': 2.25})"),
        prose("Write `spread`, and use it to set `scaled` and `wide`."),
        code("""
            def spread(v):
                <<<
                return max(v) - min(v)
                >>>
            <<<
            scaled = heights / spread(list(heights))
            >>>
        """),
        code("<<<\nwide = spread([3.5, -1, 2]) > 4\n>>>"),
        code("assert wide"),
    ]
    lab = Lab(tmp_path, cells)
    wrong = {"max(v) - min(v)": "max(v)"}
    assert not lost(lab.mark())
    assert lost(lab.mark(edits=wrong)) == {"spread"}
    assert lost(lab.mark(edits=wrong | {"heights /": "heights *"})) == {"spread", "scaled"}
    assert release(lab.assignment, tmp_path / "handout")


def test_a_value_is_kept_in_time_when_an_answer_repeats_a_line_of_an_earlier_cell(tmp_path):
    cells = [
        prose("Set `total`."),
        code("numbers = [1, 2, 3]\nfactor_in_use = 2"),
        code("<<<\ntotal = sum(numbers)\n>>>"),
        prose("Now set `total` again, to the largest number times the factor."),
        code("<<<\nfactor_in_use = 2\ntotal = max(numbers) * factor_in_use + 1\n>>>"),
        prose("That is the end of this lab."),
    ]
    lab = Lab(tmp_path, cells)
    assert {"total", "total-2"} <= lab.settings.exercises.keys() and not lost(lab.mark())
