"""What a marker has to be able to trust, in Chromium and in Firefox."""

import base64
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from urllib.request import urlopen

import pytest

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, final_mark, receiving
from deltagrade.gradebook.merging import merge
from deltagrade.gradebook.sharing import write_shares
from deltagrade.grading.run import grade
from deltagrade.reporting.feedback.pages import write_feedback
from deltagrade.reporting.review.server import serving
from support.browser import chromium_tab, firefox_tab
from support.course import ERROR, NET, PROMPT, SUM, cells, finals, rows, run, tiny_assignment, work
from support.downloads import put
from support.sample_class import PIXEL, amend

PROSE = "Will the error settle? Max error falls, and the Max error will stay low."
MATHEMATICS = r"""It converges if eta<lambda and diverges if eta>lambda.

$$\begin{aligned} E &= e^2 \\ g &= 2e \text{ if a<b and c>d} \end{aligned}$$"""
NAMED = cells(
    "**Name:** Ann Lee\n\nann.lee@uni.example, 471100, with Bob Ray. ANN LEE, lee_ann, AnnLee",
    NET.format(f"# by ann lee\n    {SUM}"),
    ERROR.format("raise ValueError('/Users/annl/hw: Ann broke this')"),
    f"## why\n\n{PROMPT}",
    "It is smooth.",
)
CLASS = {
    "leeann_471100_91_hw.ipynb": NAMED,
    "raybob_471101_92_hw.ipynb": work(answer=MATHEMATICS),
    "raybob_471101_93_report.pdf": b"%PDF-1.4\n",
    "raybob_471101_94_plot.png": base64.b64decode(PIXEL),
    "will_max.ipynb": work(answer=PROSE, top="By Will Max"),
    "zoë_müller.ipynb": work(answer="It is smooth.", top="Author: Zoe Mueller"),
    "s05.ipynb": work(error=False, answer="Signs."),
    "s06.ipynb": work(answer="Signs.", top="Lab 2"),
}


@pytest.fixture(scope="module", params=[chromium_tab, firefox_tab], ids=["chromium", "firefox"])
def tab(request):
    with request.param() as tab:
        yield tab


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    put(folder, {"groups.csv": "group,student\nA,s05\nA,partner\n"})
    lab, sent = tiny_assignment(folder, question=True), put(folder / "sent", CLASS)
    return grade(lab, sent, folder / "results", groups=folder / "groups.csv", jobs=1).results


@pytest.fixture
def results(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "results")


@pytest.fixture
def book(results):
    with Gradebook.open(results) as book:
        yield book


@contextmanager
def visiting(tab, results):
    with serving(results, author="marker-1") as site:
        yield lambda place, student="": tab.goto(
            site.url + place + (student and f"/{site.session.handle(student)}")
        )


@pytest.fixture
def visit(tab, results):
    with visiting(tab, results) as visit:
        yield visit


def save(tab, keys="\n"):
    with tab.leaving():
        tab.press("Control+Enter") if keys is None else tab.type(keys)


def click(tab, selector):
    with tab.leaving():
        tab.click(selector)


def override(tab, what, points):
    tab.js(f"document.querySelector('#override select').value = {what!r}")
    tab.fill("#override [name=points]", f"{points}\tRead it")
    save(tab)


def why(book, student):
    [line] = [line for line in final_mark(book, student).lines if line.kind == "manual"]
    return line.points, line.note


def test_hidden_names_are_on_no_screen_and_ordinary_words_stay(tab, visit, book, results, tmp_path):
    [share] = write_shares(results, tmp_path / "shares", ["ta-1"])
    with Gradebook.open(share) as theirs:
        theirs.mark_question("471100", "why", 2, comment="Lee is wrong")
    book.mark_question("471100", "why", 3, comment="Good, Ann")
    merge(results, [share])
    book.override("471100", 40, check="net-input-is-weighted-sum", reason="Ann Lee appealed")
    book.comment("will_max", "See me, Will. Ask Bob Ray.")
    visit("questions/1", "zoë_müller")
    tab.type("4\tNice, Zoe")
    save(tab, None)
    click(tab, "[name=hide]")
    names = re.compile(
        r"\b(ann|lee|bob|ray|zo[eë])\b|leeann|annl|m(ü|ue)ller|4711\d\d|uni\.example|will.max|s05", re.I
    )
    students = ("471100", "471101", "zoë_müller", "s05", "will_max")
    for place in [("",), ("holds",), ("conflicts",), *product(["questions/1", "students"], students)]:
        visit(*place)
        assert not names.search(tab.js("document.documentElement.outerHTML + document.body.textContent")), (
            place
        )
    assert PROSE in tab.text(".notebook") and tab.value("#comment textarea") == "See me, ▒1▒. Ask ▒2▒."
    click(tab, "#comment button")
    assert book.standing("will_max")["comment", ""].text == "See me, Will. Ask Bob Ray."


def test_a_question_counts_after_undecided_work_is_settled(tab, visit, book, results):
    for student in ("s06", "471101"):
        amend(results, student, status="grader-fault", score=None, checks=[], evidence="undecided")
    for student, what in (("s06", ""), ("471101", "the code")):
        visit("students", student)
        override(tab, what, 70)
        assert finals(results)[student] == ("unmarked" if what else 70)
        visit("questions/1", student)
        save(tab, "7\n")
        assert finals(results)[student] == 77


def test_grades_are_right_after_the_terminal_is_closed(tab, results):
    command = [sys.executable, "-m", "deltagrade", "review", results, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            tab.goto(process.stdout.readline().split()[-1] + "questions/1")
            save(tab, "7\n")
        finally:
            process.kill()
    assert (rows(results)["471100"]["why"], finals(results)["471100"]) == ("7", 47)
    with Gradebook.open(results) as book:  # As if it had been killed before it could write the sheet.
        book.mark_question("471100", "why", 8)
    with serving(results):
        assert finals(results)["471100"] == 48


def test_all_that_a_student_wrote_and_sent_is_shown(tab, visit):
    visit("questions/1", "471101")
    answer = ".answer + .answer"
    assert "if eta<lambda and diverges if eta>lambda." in tab.text(answer)
    assert tab.js(f"document.querySelectorAll('{answer} mtr').length") == 2
    formula = tab.js(f"document.querySelector('{answer} math').textContent")
    assert "".join(formula.split()) == "E=e2g=2eifa<bandc>d"
    tab.click(f"{answer} summary")
    assert tab.text(f"{answer} .source pre") == MATHEMATICS
    assert tab.texts(".file summary") == ["report.pdf", "plot.png"]
    tab.js("document.querySelector('.file img').scrollIntoView()")
    tab.until("document.querySelector('.file img').naturalWidth === 1")
    with urlopen(tab.js("document.querySelector('.file iframe').src")) as pdf:
        assert (pdf.headers["Content-Type"], pdf.read()) == ("application/pdf", b"%PDF-1.4\n")


def test_keys_keep_their_meaning_and_nothing_typed_is_lost(tab, visit, book):
    visit("questions/1")
    for typed in ("2\tOne", "9\tTwo"):
        tab.type(typed)
        save(tab, None)
    tab.click(".remark [name=text]")
    tab.until("document.querySelectorAll('.remark').length === 1")
    visit("questions/1", "will_max")
    save(tab, "b\n")
    assert why(book, "will_max") == (9, "Two")
    visit("questions/1", "zoë_müller")
    tab.type("4bad job")
    tab.click("[data-remark]")
    save(tab)
    assert why(book, "zoë_müller") == (4, "bad job\nTwo")


def test_a_partners_page_changes_that_partner_alone(tab, visit, book):
    book.mark_question("s05", "why", 5)
    visit("students", "partner")
    assert "this student alone" in tab.text("aside")
    save(tab, "1")
    assert "this student alone" in tab.text("aside") and tab.value("[name=points]") == "5"
    save(tab, "2\n")
    assert [why(book, student)[0] for student in ("s05", "partner")] == [5, 2]


def test_a_disputed_answer_shows_its_conflict_until_an_assistant_corrects_it(
    tab, visit, book, results, tmp_path
):
    shares = [
        share for name in ("ta-1", "ta-2") for share in write_shares(results, tmp_path / "shares", [name])
    ]

    def give(share, points):
        with Gradebook.open(share) as theirs:
            theirs.mark_question("s06", "why", points, author=share.name)
        merge(results, [share])
        visit("questions/1", "s06")
        return [side.split()[0] for side in tab.texts(".conflict th")]

    assert (give(shares[0], 9), give(shares[1], 5)) == ([], ["9/10", "5/10"])
    tab.type("\n")
    assert tab.js("document.querySelector('#marking').checkValidity()") is False
    assert (give(shares[0], 7), finals(results)["s06"]) == (["5/10", "7/10"], "conflict")
    assert (give(shares[0], 5), finals(results)["s06"]) == ([], 95)


def test_a_share_is_not_merged_into(tab, book, results, tmp_path):
    [share] = write_shares(results, tmp_path / "shares", ["ta-1"])
    book.mark_question("s06", "why", 5)
    with pytest.raises(InputError, match="is ta-1's share"):
        run("merge", share, results)
    with visiting(tab, share) as visit:
        visit("")
        assert "0 of 6 marked" in tab.text(".question").lower()


def test_an_override_is_on_every_card(tab, visit, results):
    visit("students", "s05")
    override(tab, "error-is-sum-of-squares", 35)
    assert (tab.text("#function-error .marks"), tab.text("#function-error .figure")) == ("35/50", "35/50")
    write_feedback(results)
    page = (results / "feedback/s05.html").read_text()
    assert "35/50" in page and ">0/50" not in page
    with Gradebook.open(results) as book:  # Free-form work has one check.
        deck = book.deck()
        receiving.keep_deck(book, replace(deck, checks=deck.checks[1:]))
        amend(
            results,
            "471100",
            proposal=True,
            evidence="wrong",
            score=0,
            checks=book.submission("471100").checks[1:],
        )
    for what, points in (("the code", 20), ("", 30)):
        visit("students", "471100")
        override(tab, what, points)
        assert tab.text("#function-error .marks") == f"{points}/50" and "settled" in tab.text("aside")


def test_a_rubric_marks_identical_answers_once_and_a_change_reaches_them(tab, visit, book):
    visit("questions/1/rubric")
    for item in ("-4\tNo word of smoothness\n", "-7\tNo word of signs\n"):
        tab.fill(".rubric:last-of-type [name=points]", "")
        save(tab, item)
    visit("questions/1", "s05")
    assert "1 identical answer" in tab.text("#marking")
    tab.type("AB")
    assert tab.value("[name=points]") == "0"
    save(tab)
    visit("questions/1/rubric")
    tab.fill(".rubric [name=points]", "-1,5")
    save(tab)
    note = "−1.5 No word of smoothness\n−7 No word of signs"
    assert [why(book, student) for student in ("s05", "s06", "partner")] == [(1.5, note)] * 3
    visit("")
    assert tab.text(".means").split() == ["marker-1", "mean", "1.5/10", "over", "2"]
