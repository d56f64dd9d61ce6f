"""A beginner's slip gets words that fit it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltagrade.core.marking.function_reports import as_text
from deltagrade.reporting.feedback.pictures import Window
from support.marking import mark, solution

TRAIN = "def train(w, X, t, eta, epochs):\n    for _ in range(epochs):\n        for x, {0} in zip(X, t):\n"
TRAIN += "            w = hebb_step(w, x, {0}, eta)\n    {1}return w"
REVERSED = "right = backprop_step\ndef backprop_step(*args): return right(*args)[::-1]"


def marked(lab, *cells):
    return mark(solution(lab), *cells, assignment=lab)


@pytest.mark.parametrize(
    ("lab", "code", "said"),
    [
        ("hebb", "def hebb_step(w, x, t, eta): return w + eta * t * np.r_[x, 1]", "at the end of the row"),
        ("hebb", "def recall(s, W): return np.where(W @ s >= 0, 1, -1)", "`def recall(W, s):`"),
        ("hebb", "def recall(W, s):\n    def recall(W, s): return W @ s", "a second `def recall`"),
        ("hebb", "def recall(W, s): return [1, 1, 1, 1, 1]", "instead of an array of one number"),
        ("hebb", "import matplotlib.pyplot as p\ndef recall(W, s): return p.imshow(W)", "returned <a plot>"),
        ("hebb", "def to_bipolar(X): return [1 if x else -1 for x in X]", "still a whole row"),
        ("backprop", "import math\ndef sigmoid(a): return 1 / (1 + math.exp(-a))", "`np.exp`"),
        ("backprop", "def train(layers, *rest): return layers", "come back as they went in"),
        ("backprop", "def forward(*args): return []", "a list's `len`"),
    ],
)
def test_the_hint_fits(lab, code, said):
    assert said in " ".join(as_text(marked(lab, code)).split())


def test_a_misspelt_name_is_pointed_out():
    submission = mark(solution("hebb").replace("def to_bipolar", "def to_Bipoler"), assignment="hebb")
    assert "You define `to_Bipoler`" in as_text(submission)


def test_a_law_that_holds_for_reversed_layers_is_not_said_to_fail():
    own = [check for check in marked("backprop", REVERSED).checks if check.function == "backprop_step"]
    assert [check.id for check in own if check.holds_unearned] == ["one-linear-layer-is-adaline"]
    assert {check.mistake for check in own if not check.holds_unearned} == {"reversed-order"}


def test_a_diagnosis_goes_with_a_call_that_shows_it():
    named = [check for check in marked("hebb", TRAIN.format("y", "    ")).checks if check.mistake]
    assert {check.mistake for check in named} == {"single-pass"}
    assert all(check.example.arguments["epochs"] > 1 for check in named)


def test_a_functions_own_error_is_shown_behind_a_wrong_helper():
    submission = marked("hebb", "def hebb_step(w, x, t, eta): return w", TRAIN.format("t", ""))
    [check] = [each for each in submission.checks if each.id == "training-equals-its-steps"]
    assert "TypeError" in check.example.problem and check.line == "cell 3, line 3"
    assert "even with a correct `hebb_step`" in check.hint


def test_only_the_helper_at_fault_is_named():
    submission = marked("backprop", "def sigmoid(a): return a / 9")
    assert {name for check in submission.checks for name in check.fix_first} == {"sigmoid"}


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(-100, 100), st.floats(1e-3, 1e3))
def test_an_axis_has_enough_ticks_to_give_its_scale(low, span):
    assert 2 <= len(Window(low, low, span).ticks(low)) <= 6
