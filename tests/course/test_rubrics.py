from pathlib import Path

import pytest

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, answers, final_mark
from deltagrade.gradebook.consistency import marking_by_question
from deltagrade.gradebook.rubrics import remove_item, set_item
from support.course import finals, run, work
from support.downloads import put

RESULTS = Path("results")


@pytest.fixture
def book(lab):
    sent = {f"s{number}.ipynb": work(answer="The same.", top=f"By s{number}") for number in range(4)}
    run("grade", lab(question=True), put(Path("in"), sent), "--out", RESULTS)
    with Gradebook.open(RESULTS) as book:
        yield book


def test_markers_who_differ_are_shown(book):
    run("share", RESULTS, "--to", "kim", "--to", "raj", "--out", "shares")
    for name, points in {"kim": 9, "raj": 5}.items():
        with Gradebook.open(f"shares/{name}") as share:
            for student in share.students():
                share.mark_question(student.id, "why", points, author=name)
            with pytest.raises(InputError, match="This is a share"):
                set_item(share, "why", "Mine", 1)
    said = run("merge", RESULTS, "shares/kim", "shares/raj")
    assert "why, kim: 9/10 over 2\n  why, raj: 5/10 over 2" in said
    assert "why: 5 for 2, such as s1; 9 for 2, such as s0" in said
    run("feedback", RESULTS)
    page = (RESULTS / "class.html").read_text()
    assert "mean 9/10 over 2" in page and "Identical answers got 5 (×2) and 9 (×2)" in page


def test_items_follow_a_reweighting_and_can_be_removed_and_put_back(book):
    signs = set_item(book, "why", "Signs", 6)
    book.mark_question("s0", "why", 1, rubric=[signs, set_item(book, "why", "Smooth", 2)])
    run("reweight", RESULTS, "why", 20, "--apply")
    assert finals(RESULTS)["s0"] == 108
    remove_item(book, signs)
    assert final_mark(book, "s0").total == 96
    run("rubric", RESULTS, put(Path(), {"r.csv": "Question;Item;Points\nWhy;signs;+19,5\n"}) / "r.csv")
    assert finals(RESULTS)["s0"] == 110


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("how,B,1", "no manually marked question"),
        ("why,B,x", "not a number"),
        ("why,B,11", "out of 10"),
        (",a,2", "twice"),
    ],
)
def test_one_wrong_row_changes_nothing(book, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        run("rubric", RESULTS, put(Path(), {"r.csv": f"question,item,points\nwhy,A,1\n{row}\n"}) / "r.csv")
    assert book.history() == []


def test_a_question_that_is_marked_after_a_sure_total_was_set_holds_it(book):
    run("override", RESULTS, "s0", 95, "--reason", "Agreed")
    book.mark_question("s0", "why", 2)
    assert [hold.kind for hold in final_mark(book, "s0").holds] == ["after-override"]
    run("accept", RESULTS, "s0")
    assert finals(RESULTS)["s0"] == 95


def test_a_report_that_comes_after_the_mark_holds_it(book, lab):
    for student in ("s0", "s1"):
        book.mark_question(student, "why", 2)
    run("grade", lab(question=True), put(Path("in"), {"s0.pdf": b"%PDF-1.4"}), "--out", RESULTS)
    assert (finals(RESULTS)["s0"], finals(RESULTS)["s1"]) == ("changed-answer", 92)
    book.mark_question("s0", "why", 8)
    assert final_mark(book, "s0").total == 98


def test_a_notebook_is_read_for_identical_answers_only_once(lab, monkeypatch):
    def uneven():
        monkeypatch.setattr(answers, "_DIGESTS", {})  # As in a new process.
        with Gradebook.open("kept") as book:
            [marking] = marking_by_question(book)
        return [
            {points: [each.id for each in who] for points, who in each.items()} for each in marking.uneven
        ]

    def grade_and_mark(given):
        sent = {f"{id}.ipynb": work(answer=answer, top=id) for id, answer in zip("abc", given, strict=True)}
        run("grade", lab(question=True), put(Path("sent"), sent), "--out", "kept")
        with Gradebook.open("kept") as book:
            for points, id in enumerate("abc"):
                book.mark_question(id, "why", points)

    grade_and_mark("xxy")
    assert uneven() == [{0: ["a"], 1: ["b"]}]
    grade_and_mark("xyy")
    assert uneven() == [{1: ["b"], 2: ["c"]}]
    monkeypatch.delattr(answers.Answers, "_read")
    assert uneven() == [{1: ["b"], 2: ["c"]}]
