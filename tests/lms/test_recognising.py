import json
from base64 import b64encode
from dataclasses import replace

import pytest

from deltagrade.assignment.handout import handout_text
from deltagrade.assignment.loading import load_assignment
from deltagrade.core.deck import Question, Role
from deltagrade.lms.recognising import Handout
from support.marking import deck_of, notebook, solution

PREDICT = "def predict(w, X):\n    return sign(X @ w[1:] + w[0])"
SIGN = "def sign(a):\n    return np.where(a >= 0, 1, -1)"


def kind(content, deck=None, files=None):
    hold = Handout(deck or deck_of("adaline")).misfit("hw.ipynb", content, files or {})
    return hold and hold.kind


def handout(*more, name="adaline", stub=None):
    saved = json.loads(handout_text(load_assignment(name)))
    if stub:
        cell = next(cell for cell in saved["cells"] if "raise NotImpl" in "".join(cell["source"]))
        cell["source"] = "".join(cell["source"]).replace("# YOUR CODE HERE", stub)
    saved["cells"] += json.loads(notebook(*more))["cells"]
    return json.dumps(saved).encode()


def stating(metadata, *cells):
    return json.dumps(json.loads(notebook(*cells)) | {"metadata": metadata}).encode()


def test_what_is_no_attempt():
    assert kind(notebook("", "# later", ("markdown", "Sorry"))) == "empty"
    assert kind(handout()) == kind(handout("NAME = 'Ann'", "!pip install numpy", "x = 3")) == "blank"
    assert kind(handout("def predict(w, X):\n    return None")) == "blank"
    assert kind(stating({"kernelspec": {"name": "ir"}}, "predict <- function(w, X) 1")) == "other-language"
    assert kind(stating({"language_info": {"name": "julia"}}, "train = (w) -> w")) == "other-language"
    assert kind(notebook("function predict(w, X)\n  X * w\nend")) == "other-assignment"
    assert kind(handout(name="hebb")) == kind(notebook(solution("backprop"))) == "other-assignment"
    assert kind(notebook(PREDICT, "def perceptron_step(w): ...", "def train(w): ...")) == "other-assignment"
    trees = "def gini(y): ...", "def split(X, y): ...", "def predict(tree, row): ..."
    assert kind(notebook(*trees)) == "other-assignment"


def test_ordinary_work_is_none_of_those():
    own_text = [("markdown", f"# Part {number}\nWhat I found.") for number in range(6)]
    for work in (
        handout(stub="return X @ w[1:] + w[0]"),
        handout("from mine import *"),
        handout("predict = lambda w, X: 1"),
        notebook(PREDICT),
        notebook(*own_text, SIGN, PREDICT, "def plot_line(w): ...", "def accuracy(w): ..."),
        notebook(solution("perceptron"), solution()),
        notebook("from mine import train"),
        stating({"kernelspec": {"language": "R"}}, solution()),
        b'{"cells": [',
    ):
        assert kind(work) is None


def test_classes_and_variables_as_answers():
    roles = {name: Role("", [name], {}, []) for name in ("Stack", "mean", "spread")}
    cells = [
        "Find the mean and the spread of the heights.",
        "mean = ...\nspread = ...",
        "class Stack:\n    pass",
    ]
    deck = replace(deck_of("adaline"), roles=roles, handout=cells)
    given = [("markdown", cells[0]), *cells[1:]]
    assert kind(notebook(*given), deck) == "blank"
    assert kind(notebook(*given, "mean, rest = 3, 4"), deck) is None
    assert kind(notebook("class Stack:\n    items = []"), deck) is None
    assert kind(notebook("median = 4"), deck) == "other-assignment"


def test_an_answer_in_words_or_in_a_handed_out_module_is_work():
    asked = replace(deck_of("adaline"), questions=[Question("why", "Why?", 5)])
    assert (kind(handout(), asked), kind(handout(("markdown", "Because.")), asked)) == ("blank", None)
    module = b"def predict(w, X):\n    raise NotImplementedError()"
    deck = replace(asked, handout=["from unit import predict"], files={"unit.py": b64encode(module).decode()})
    work = notebook(*deck.handout)
    assert kind(work, deck, {"unit.py": module}) == "blank"
    assert kind(work, deck, {"unit.py": PREDICT.encode()}) is None


@pytest.mark.parametrize(("ours", "theirs"), [("hebb", "adaline"), ("perceptron", "adaline")])
def test_assignments_that_share_names(ours, theirs):
    assert kind(notebook(solution(theirs)), deck_of(ours)) == "other-assignment"
    assert kind(notebook(solution(ours)), deck_of(ours)) is None
