"""The pages of a class of beginners, whose notebooks are unfinished or untidy."""

import json
import re
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

from deltagrade.assignment.handout import handout_text
from deltagrade.assignment.loading import load_assignment
from deltagrade.cli import app
from deltagrade.core.marking.scorer import Scorer
from deltagrade.gradebook import Gradebook
from deltagrade.gradebook.adjusting import reweight
from deltagrade.grading.jobs import Job, mark_job
from deltagrade.grading.run import grade
from deltagrade.reporting.feedback.pages import write_feedback
from support.authoring import DOCS
from support.browser import overflows, watched_page
from support.marking import QUICK, deck_of, fork_server, mark, notebook
from support.sample_class import RIGHT, amend, results_in, work

STEP = "def delta_step(w, x, t, eta):\n    row = {}\n    return w {} eta * (t - w @ row) * row"
RIGHT_STEP, UPHILL = (STEP.format("np.r_[1, x]", sign) for sign in "+-")
ENDLESS = "def train(w, X, t, eta, epochs):\n    while epochs:\n        w = delta_step(w, X[0], t[0], 0)\n    return w"
NESTED = """def train(w, X, t, eta, epochs):
    for epoch_number in range(epochs):
        for row_index in range(len(X)):
            if net_input(w, X)[row_index] != t[row_index]:
                w = w + eta * (t[row_index] - net_input(w, X)[row_index]) * np.concatenate([[1.0], X[row_index]])
        return w"""
HANDOUT = json.loads(handout_text(load_assignment("adaline")))


def handout_with(*answers):
    """The real handout, with these functions in place of their stubs."""
    cells = [
        cell
        | {
            "source": next(
                (RIGHT[name] for name in answers if cell["source"][0].startswith(f"def {name}(")),
                cell["source"],
            )
        }
        for cell in HANDOUT["cells"]
    ]
    return json.dumps(HANDOUT | {"cells": cells}).encode()


CLASS = {
    "blank": notebook(),
    "untouched": handout_with(),
    "other": notebook("def sigmoid(a):\n    return a"),
    "damaged": work()[:300],
    "no-train": handout_with(*list(RIGHT)[:-1]),
    "unindented": work(change=("\n    return w[0]", '\n    """The sum."""\nreturn w[0]')),
    "syntax": work(change=("eta)\n    return w", "eta)\n      return w")),
    "in-string": work(f'{UPHILL}\n\n"""\n{RIGHT_STEP}\n"""'),
    "alias": work(UPHILL.replace("delta_step", "second_try") + "\ndelta_step = second_try"),
    "retried": work(UPHILL, RIGHT_STEP.replace("x]", "x")),
    "stub-below": work("def delta_step(w, x, t, eta):\n    raise NotImplementedError()"),
    "helper": work(
        "def padded(x):\n    print(x.shape)\n    return np.concatenate([1, x])", STEP.format("padded(x)", "+")
    ),
    "nested": work(NESTED),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untidy")
    (folder / "sent").mkdir()
    for student, content in CLASS.items():
        (folder / "sent" / f"{student}.ipynb").write_bytes(content)
    return write_feedback(grade("adaline", folder / "sent", folder / "results", jobs=1).results).parent


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    with watched_page(browser, tmp_path_factory.getbasetemp().as_uri()) as page:
        yield page


@pytest.fixture
def opened(page, results):
    def opened(student, folder=results):
        page.goto((folder / "feedback" / f"{student}.html").as_uri())
        return page

    return opened


def with_result(folder, submission):
    """Results in which s01 has these marks."""
    results = results_in(folder)
    amend(results, "s01", score=submission.score, checks=submission.checks, code=submission.code)
    return write_feedback(results).parent


def lines(listing):
    return {
        int(line.get_attribute("data-number")): line.text_content().rstrip("\n") for line in listing.all()
    }


@pytest.mark.parametrize(
    ("student", "said"),
    [
        ("blank", "has none of the"),
        ("untouched", "None of the exercises is started"),
        ("other", "has none of the"),
    ],
)
def test_a_notebook_without_answers_gets_one_line(opened, student, said):
    page = opened(student)
    assert said in page.inner_text("#nothing")
    assert page.locator(".card, .chips").count() == 0


def test_a_damaged_file_gets_a_next_step(opened):
    text = opened("damaged").inner_text("main")
    assert "cut short or damaged" in text and "download it again" in text
    assert not re.search("JSON|Unterminated|Expecting|char ", text)


def test_an_unwritten_function_is_not_started_and_brings_no_note(opened):
    page = opened("no-train")
    assert "Not started" in page.inner_text("#function-train")
    assert page.locator("h2").all_inner_texts() == ["Not started", "What is right", "How your mark adds up"]
    unlabelled = [cell for cell in deck_of("adaline").handout if cell.startswith(("X_", "path"))]
    assert mark(*RIGHT.values(), "def train(*args): raise NotImplementedError", *unlabelled).notes == []


@pytest.mark.parametrize(
    ("student", "function", "faulty", "said"),
    [
        ("unindented", "net_input", {3: "return w[0] + X @ w[1:]"}, "`return` is not indented"),
        ("syntax", "train", {5: "      return w"}, "syntax error on line 5"),
        ("helper", "delta_step", {3: "    return np.concatenate([1, x])"}, "padded, in cell 8"),
        ("stub-below", "delta_step", {2: "    raise NotImplementedError()"}, "is defined in cell 5 too"),
    ],
)
def test_the_faulty_line_is_shown_with_its_number(opened, student, function, faulty, said):
    card = opened(student).locator(f"#function-{function}")
    assert lines(card.locator("mark")) == faulty
    assert said.replace("`", "") in card.inner_text()


@pytest.mark.parametrize(
    ("student", "said"),
    [
        ("in-string", "in cell 8"),
        ("alias", "second_try, in cell 8"),
        ("retried", "cell 9, which has a syntax error"),
    ],
)
def test_the_code_that_ran_is_shown(opened, student, said):
    card = opened(student).locator("#function-delta_step")
    assert list(lines(card.locator(".own").first.locator(".line")).values())[1:] == UPHILL.split("\n")[1:]
    assert said in card.inner_text()


def test_what_the_call_printed_is_shown(opened):
    assert opened("helper").inner_text(".printed") == "(1,)"


def test_nested_code_keeps_its_indentation_on_a_phone(opened):
    page = opened("nested")
    page.set_viewport_size({"width": 390, "height": 800})
    listing = page.locator("#function-train .own .line")
    assert list(lines(listing).values()) == NESTED.split("\n")
    boxes = [statement.bounding_box() for statement in listing.locator(".statement").all()]
    assert (
        boxes[4]["height"] > 2 * boxes[0]["height"]
    )  # It wraps, and all of it stays to the right of the `if`.
    level = boxes[1]["x"] - boxes[0]["x"]
    assert [round((box["x"] - boxes[0]["x"]) / level, 1) for box in boxes] == [0, 1, 2, 3, 4, 2]
    assert not overflows(page)
    page.set_viewport_size({"width": 1280, "height": 720})


def test_an_endless_caller_of_a_wrong_helper_is_offered_a_call_that_hangs(opened, tmp_path):
    results = with_result(tmp_path, mark(*RIGHT.values(), UPHILL, ENDLESS, quick=True))
    card = opened("s01", results).locator("#function-train")
    assert int(re.search(r", (\d+)\)$", card.locator("pre:not(.own)").inner_text())[1]) > 0
    assert "Look for a loop" in card.inner_text()


def test_weights_are_said_to_be_reordered_only_if_they_are(opened, tmp_path):
    deck = deck_of("adaline")
    deck = replace(deck, conventions=deck.conventions | {"bias": ["last"]}, limits=QUICK)
    deck.helpers = {"net_input": "def net_input(w, X): return w[-1] + X @ w[:-1]"}
    both = (
        "def net_input(w, X): return X @ w[:-1]\ndef batch_step(w, X, t, eta): return w + net_input(w, X)[0]"
    )
    submission = mark_job(Scorer(deck), fork_server(), Job("s", "s.ipynb", notebook(both)))
    text = opened("s01", with_result(tmp_path, submission)).inner_text("#function-batch_step")
    call, due = re.search(r"(batch_step\(np.*)\s+is wrong even with.*should give (\[.*?\])", text).groups()
    namespace = {}
    exec(
        "import numpy as np\ndef batch_step(w, X, t, eta):\n"
        "    rows = np.c_[X, np.ones(len(X))]\n    return w + eta * (t - rows @ w) @ rows",
        namespace,
    )
    assert json.loads(due) == pytest.approx(eval(call, namespace))
    assert "bias first" not in text


def test_without_follow_through_the_class_page_counts_root_faults(page, tmp_path):
    scorer = Scorer(replace(deck_of("adaline"), helpers={}))
    submission = mark_job(scorer, fork_server(), Job("s", "s.ipynb", work(change=("w[0] + X @", "X @"))))
    page.goto((with_result(tmp_path, submission) / "class.html").as_uri())
    rows = page.locator("#misconceptions tbody tr", has=page.locator("a", has_text="s01"))
    assert rows.locator("span.soft").all_inner_texts() == ["in net_input"]
    assert "1 failed with a wrong helper" in page.inner_text("#laws")


def test_both_wrong_methods_of_a_class_are_explained(opened, tmp_path):
    lab = str(DOCS / "examples" / "logistic-regression")
    wrong = deck_of(lab).solution.replace("range(self.epochs)", "range(1)").replace(">= 0.5", "< 0.5")
    results = with_result(tmp_path, mark(wrong, assignment=lab))
    card = opened("s01", results).locator("#function-LogisticRegression")
    assert card.locator("h4", has_text="Try this call").locator("code").all_inner_texts() == [
        "fit",
        "predict",
    ]
    assert "also uses fit" in card.inner_text()


def test_cards_and_chips_agree_with_a_changed_total(opened, results, tmp_path):
    results = shutil.copytree(results, tmp_path / "results")
    with Gradebook.open(results) as book:
        for check in ("delta-rule-is-gradient", "learns-from-correct-rows"):
            book.override("alias", book.worth()[check], check=check, reason="Only a sign.")
        reweight(book, "and-first-epoch-trace", 0, reason="Unclear.", apply=True)
        book.override("helper", 96, reason="Shown in class.")
    write_feedback(results)
    page = opened("alias", results)
    assert page.inner_text(".score") == "96 / 96"
    for shown in (".chips a", ".card .marks"):
        marks = [re.search(r"(\d+)/(\d+)$", text).groups() for text in page.locator(shown).all_inner_texts()]
        assert [sum(map(int, side)) for side in zip(*marks, strict=True)] == [96, 96]
    assert "What to fix" not in page.inner_text("main")
    text = opened("helper", results).inner_text("main")
    assert "set your mark by hand" in text and not re.search(r"\d/\d|What to fix", text)


def test_a_page_says_when_its_mark_has_changed(opened, results, tmp_path):
    results = shutil.copytree(results, tmp_path / "results")
    changed = CliRunner().invoke(app, ["override", str(results), "alias", "100", "--reason", "Only a sign."])
    assert changed.exit_code == 0, changed.output
    assert opened("alias", results).locator("#out-of-date").is_visible()
    assert opened("nested", results).locator("#out-of-date").count() == 0
    assert "out of date" in (results / "class.html").read_text(encoding="utf-8")
    write_feedback(results)
    assert opened("alias", results).locator("#out-of-date").count() == 0


def test_the_printed_lines_add_up_to_the_printed_total(opened, results, tmp_path):
    results = shutil.copytree(results, tmp_path / "results")
    with Gradebook.open(results) as book:
        for check in ("delta-rule-is-gradient", "learns-from-correct-rows", "and-first-epoch-trace"):
            book.override("alias", 1 / 3, check=check, reason="A third.")
    write_feedback(results)
    *parts, total = opened("alias", results).locator(".ledger .figure").all_inner_texts()
    assert (total, sum(map(float, parts))) == ("71", pytest.approx(71))


def test_a_class_that_is_begun_names_the_method_that_is_not(opened, tmp_path):
    lab = str(DOCS / "examples" / "logistic-regression")
    begun = re.sub(r"return \(sigmoid.*astype.*", "raise NotImplementedError()", deck_of(lab).solution)
    card = opened("s01", with_result(tmp_path, mark(begun, assignment=lab))).locator(
        "#function-LogisticRegression"
    )
    assert "Still to write: LogisticRegression.predict" in card.inner_text()
