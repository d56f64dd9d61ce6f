import re
from pathlib import Path

import pytest

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.reporting.review.session import ReviewSession
from support.course import blackboard, finals, run, work
from support.downloads import put

ROSTER = "student,name,login\nq771,Quentin Zarr,qzarr\nq772,Bob Ray,bob\nq773,Cy Dee,cy\n"
TRACE = re.compile(rb"quentin|zarr|q771|private remark", re.IGNORECASE)


def traces(folder):
    found = {
        path: TRACE.findall(path.read_bytes() + bytes(path))
        for path in Path(folder).rglob("*")
        if path.is_file()
    }
    return {path.name: words for path, words in found.items() if words}


def mark(folder, student, points, comment=""):
    with Gradebook.open(folder) as book:
        book.mark_question(student, "why", points, comment=comment)


def test_nothing_of_a_student_is_left_and_no_other_mark_changes(lab):
    sent = {
        blackboard("qzarr", "04-1000", "quentin.ipynb"): work(answer="x", top="Quentin Zarr " * 2000),
        blackboard("qzarr", "05-1000", "quentin.ipynb"): work(net=False, answer="x", top="Quentin"),
        blackboard("qzarr", "05-1000", "report.pdf"): b"%PDF by Zarr",
        blackboard("qzarr", "05-1000").removesuffix("_hw.ipynb") + ".txt": "Name: Quentin Zarr (qzarr)\n",
        blackboard("bob", "05-1000"): work(answer="y"),
    }
    put(Path(), {"roster.csv": ROSTER})
    for results in ("r1", "r2"):
        run(
            "grade",
            lab(question=True),
            put(Path("in"), sent),
            "--out",
            results,
            "--roster",
            "roster.csv",
            "--attempt",
            "best",
        )
    mark("r1", "q771", 5, "A private remark")
    mark("r1", "q772", 5, "Much like Quentin Zarr's")
    run("share", "r1", "--to", "kim", "--to", "raj", "--out", "shares")
    mark("shares/kim", "q771", 6, "A private remark")
    run("feedback", "r1")
    run("similar", "r1")
    before = traces("r1")
    assert (
        "This is a preview" in run("forget", "Quentin Zarr", "r1", "r2")
        and traces("r1").keys() == before.keys()
    )
    said = run("forget", "qzarr", "r1", "r2", "--yes")
    assert "shares/kim, made for kim" in said and "made for raj" in said
    assert "Left out: the entries of 1" in run("merge", "r1", "shares/kim")
    run("forget", "qzarr", "shares/kim", "--yes")
    mark("shares/raj", "q772", 5, "Ask Zarr, Quentin (qzarr)")
    run("forget", "Quentin Zarr", "shares/raj", "--yes")
    assert traces("r1") == traces("r2") == traces("shares") == {}
    assert finals(Path("r1")) == {"q772": 95, "q773": "missing"} and Path("r1/class.html").exists()
    with pytest.raises(InputError, match="no student"):
        run("forget", "qzarr", "r1", "--yes")


@pytest.mark.parametrize("sender", ["qzarr", "bob"])
def test_partners_keep_their_work_and_their_marks(lab, sender):
    put(Path(), {"roster.csv": ROSTER, "groups.csv": "group,student\nA,Quentin Zarr\nA,bob\nA,cy\n"})
    sent = put(Path("in"), {blackboard(sender, "06-1000", f"{sender}.ipynb"): work(answer="x")})
    run("grade", lab(question=True), sent, "--out", "r", "--roster", "roster.csv", "--groups", "groups.csv")
    run("deadline", "r", "--due", "2027-03-05", "--zone", "UTC", "--percent", 10)
    mark("r", "q773", 1)
    run("share", "r", "--to", "kim", "--out", "shares")
    mark("shares/kim", {"qzarr": "q771", "bob": "q772"}[sender], 8)
    assert "shared with q772, q773" in run("forget", "q771", "r", "--yes")
    run("merge", "r", "shares/kim")
    assert traces("r") == {}
    sheet = (
        "Student,ID,SIS Login ID,Section,Lab (5)\nPoints Possible,,,,100\nBob Ray,2,bob,A,\nCy Dee,3,cy,A,\n"
    )
    put(Path(), {"sheet.csv": sheet})
    assert "--match" not in run("export", "r", "--sheet", "sheet.csv", "--out", "upload.csv")
    assert [finals(Path("r"))[each] for each in ("q772", "q773")] == [88, 81]


@pytest.mark.parametrize("words", ["Zoë Roux", "ROUX, zoe", "id 52017", "zr4@uni.example"])
def test_a_classmate_is_hidden_in_every_share_and_listed_by_forget(lab, words):
    put(
        Path(),
        {"roster.csv": 'student,name,email\n0052017,"Roux, Zoë",zr4@uni.example\nb,Bob Ray,\nc,Cy Dee,\n'},
    )
    sent = {
        "zr4.ipynb": work(answer="x"),
        "b.ipynb": work(answer=f"See\n{words}."),
        "c.ipynb": work(answer="y"),
    }
    run("grade", lab(question=True), put(Path("in"), sent), "--out", "r", "--roster", "roster.csv")
    run("share", "r", "--to", "kim", "--to", "raj", "--out", "shares", "--hide-names")
    with Gradebook.open("shares/raj") as share:
        [bob] = share.students()
        assert ReviewSession(share).blotter(bob).text(words).removeprefix("id ") == "▒▒▒"
    said = run("forget", "Zoë Roux", "r", "shares/raj")
    assert "r: the notebooks of b\n" in said and "raj: the notebooks of b\n" in said
