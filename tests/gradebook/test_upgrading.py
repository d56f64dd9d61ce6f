"""Results and a share that a9c7b6f stored. stored/make.py says what is in them."""

import csv
import json
import zipfile
from pathlib import Path

import pytest

from deltagrade.gradebook import Gradebook, write_outputs
from deltagrade.gradebook.merging import merge
from deltagrade.grading.run import grade
from deltagrade.reporting.feedback.pages import write_feedback
from support.downloads import put

FINALS = {"ann": 97, "bob": 71, "cy": 76, "di": 6, "ed": 46}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).parent / "stored/schema-1.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def totals(marks):
    return {mark.student.id: mark.total for mark in marks}


def rows(folder):
    return list(csv.DictReader(Path(folder, "grades.csv").read_text().splitlines()))


@pytest.mark.parametrize(("folder", "entries"), [("results", 6), ("shares/kim", 7)])
def test_they_open_whole(stored, folder, entries):
    before, checks = rows(folder), json.loads(Path(folder, "results.json").read_bytes())["submissions"]
    with Gradebook.open(folder) as book:
        assert totals(write_outputs(book)) == FINALS
        assert len([entry for entry in book.history() if entry.kind in ("manual", "override")]) == entries
        assert book.work("ed").notebook == next(Path("download").glob("ed*/final.ipynb")).read_bytes()
        assert [each.score for each in book.submissions()] == [each["score"] for each in checks]
    assert all(old.items() <= new.items() for old, new in zip(before, rows(folder), strict=True))
    assert write_feedback(folder).is_file()


def test_grading_the_same_download_changes_nothing_until_asked(stored):
    report = grade("lab", "download", "results")
    assert (totals(report.marks), report.marked, report.warnings) == (FINALS, 0, [])
    report = grade("lab", "download", "results", redraw=True)
    assert [change.student for change in report.changes.rose] == ["cy", "di", "ed"]


def test_new_work_is_marked_on_the_stored_deck(stored):
    right = next(Path("download").glob("ann*/hw.ipynb")).read_bytes()
    late = {f"{each}+lab+2027-05-09 09:00:00.000000 UTC+r9/hw.ipynb": right for each in ("ann", "flo")}
    report = grade("lab", put(Path("late"), late), "results")
    assert (totals(report.marks), report.marks[-1].student.score) == (FINALS | {"flo": None}, 90)


def test_a_roster_and_a_rule_for_attempts_can_be_added_with_the_history_intact(stored):
    put(
        Path(),
        {"roster.csv": "student,name,login\n" + "".join(f"n-{id},{id.title()} X,{id}\n" for id in FINALS)},
    )
    with Gradebook.open("results") as book:
        before = [(f"n-{entry.student}", entry.id, entry.points, entry.at) for entry in book.history()]
    report = grade("lab", "download", "results", roster="roster.csv")
    assert (totals(report.marks), report.marked) == ({f"n-{id}": total for id, total in FINALS.items()}, 0)
    merge(Path("results"), [Path("shares/kim")])
    with Gradebook.open("results") as book:
        assert [(entry.student, entry.id, entry.points, entry.at) for entry in book.history()][:-1] == before
        assert book.standing("n-ann")["manual", "why"].points == 9
    report = grade("lab", "download", "results", attempt="best")
    assert (report.marks[0].total, report.marks[3].student.score) == (97, 90)


def test_the_share_merges(stored):
    merge(Path("results"), [Path("shares/kim")])
    with Gradebook.open("results") as book:
        assert book.standing("ann")["manual", "why"].points == 9


def test_a_stored_notebook_that_is_edited_is_regraded(stored):
    right = next(Path("download").glob("ann*/hw.ipynb")).read_bytes()
    next(Path("download").glob("bob*/hw.ipynb")).write_bytes(right)
    report = grade("lab", "download", "results")
    assert (report.marked, report.changes.rose) == (1, [("bob", 40, 90)])
