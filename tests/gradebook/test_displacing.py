"""Real work is never displaced, and a class is never zeroed by a slip."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from deltagrade.assignment.loading import shipped_folder
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.gradebook.sharing import write_shares
from deltagrade.grading.run import grade
from deltagrade.reporting.feedback.pages import write_feedback
from support.downloads import put
from support.marking import deck_of, notebook, solution

NO_ERROR = "def error(w, X, t): return 0"


def right(*more):
    return notebook(solution(), *more)


def flawed():
    return notebook(solution(), NO_ERROR)


def blank():
    return notebook(*(cell for cell in deck_of("adaline").handout if cell.startswith("def ")))


def resaved(content):
    saved = json.loads(content)
    saved["metadata"]["colab"] = {}
    saved["cells"][0] |= {"execution_count": 7, "outputs": [{"output_type": "stream", "text": "hi"}]}
    saved["cells"].append({"cell_type": "code", "source": []})
    return json.dumps(saved, indent=1).encode()


def on(day, student="ann", name="hw.ipynb"):
    """A file's name in nbgrader's exchange."""
    return f"{student}+adaline+2027-05-{day:02} 09:00:00.000000 UTC+r{day}/{name}"


@pytest.fixture
def run(tmp_path):
    """Writes a download if files are given, and grades it into the one results folder."""

    def run(name, files=None, **options):
        return grade(
            "adaline", put(tmp_path / name, files) if files else tmp_path / name, tmp_path / "out", **options
        )

    return run


def totals(report):
    return {mark.student.id: mark.total for mark in report.marks}


def kinds(report):
    return {mark.student.id: [hold.kind for hold in mark.student.holds] for mark in report.marks}


def test_a_key_that_the_master_fails_changes_nothing(tmp_path):
    lab = shutil.copytree(shipped_folder() / "adaline", tmp_path / "adaline")
    download, out = put(tmp_path / "in.zip", {"ann.ipynb": right()}), tmp_path / "out"
    grade(lab, download, out)
    stored = {path.name: path.read_bytes() for path in out.iterdir()}
    settings = lab / "assignment.toml"
    settings.write_text(
        settings.read_text().replace("[roles.error]", '[roles.error]\ncall = "error(w, X, -t)"')
    )
    for folder in (out, tmp_path / "new"):
        with pytest.raises(InputError, match=r"fails its own key.*`error` fails"):
            grade(lab, download, folder)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == stored
    assert not (tmp_path / "new").exists()


def test_a_run_says_which_marks_it_changed(run):
    assert run("in", {"ann.ipynb": right(), "bob.ipynb": flawed(), "cy.ipynb": right()}).warnings == []
    report = run("in", {"ann.ipynb": flawed(), "bob.ipynb": right(), "cy.ipynb": "{", "di.ipynb": right()})
    assert report.changes.rose == [("bob", 90, 100)]
    assert report.warnings == [
        "Marks changed in this run: 1 rose and 2 fell.",
        "ann fell from 100 to 90.",
        "cy fell from 100 to no mark.",
    ]
    assert run("in").warnings == []


def test_a_shipped_assignment_keeps_its_deck_through_an_upgrade(run, tmp_path):
    run("in.zip", {"ann.ipynb": right()})
    with Gradebook.open(tmp_path / "out") as book:
        book._sql("UPDATE markings SET fingerprint = 'earlier', score = 95")
        book.set_setting("outline", replace(book.outline(), fingerprint="earlier"))
    report = run("in.zip", {"ann.ipynb": right(), "bob.ipynb": flawed()})
    assert (totals(report), "--redraw" in report.warnings[0]) == ({"ann": 95, "bob": 90}, True)
    assert run("in.zip", redraw=True).changes.rose == [("ann", 95, 100)]


def test_what_is_no_attempt_is_held_and_supersedes_nothing(run):
    misfits = {"a": blank(), "b": notebook(), "c": notebook(solution("hebb")), "d": b""}
    files = {on(3, student): content for student, content in misfits.items()}
    files |= {on(3, f"{student}2"): content for student, content in misfits.items()}
    report = run("one", files | {on(2, f"{student}2"): flawed() for student in misfits})
    assert totals(report) == dict.fromkeys(misfits) | {f"{student}2": 90 for student in misfits}
    assert [kinds(report)[each] for each in misfits] == [
        ["blank"],
        ["empty"],
        ["other-assignment"],
        ["empty"],
    ]
    # Real work wins from an older download, and stands against a later one.
    assert set(totals(run("two", {on(1, student): flawed() for student in misfits})).values()) == {90}
    assert set(totals(run("three", {on(9, s): content for s, content in misfits.items()})).values()) == {90}


def test_a_partners_blank_handout_supersedes_nothing(run, tmp_path):
    groups = put(tmp_path, {"groups.csv": "group,student\nx,ann\nx,bob\n"}) / "groups.csv"
    assert totals(run("one", {on(1): flawed(), on(2, "bob"): blank()}, groups=groups)) == {
        "ann": 90,
        "bob": 90,
    }
    assert totals(run("two", {on(3, "bob"): right()})) == {"ann": 100, "bob": 100}


ONE_SHARED_NAME = notebook("rows = list(range(9))\ntrain = rows[:6]")
ALL_WRONG = notebook(
    *(f"def {name}(*given): return 'soon'" for name in ("net_input", "predict", "error", "train"))
)


def test_work_that_earns_nothing_is_held_if_it_follows_work_that_may_earn_more(run):
    first = {on(1, "ann"): flawed(), on(1, "bob"): ALL_WRONG, on(3, "cy"): ALL_WRONG}
    assert totals(run("one", first)) == {"ann": 90, "bob": 0, "cy": 0}
    files = {on(2, student): right() for student in ("cy", "di")}
    files |= {on(4, student): ALL_WRONG.replace(b"soon", b"later") for student in ("ann", "bob", "di")}
    report = run("two", files)
    assert totals(report) == {"ann": None, "bob": 0, "cy": None, "di": None}
    assert kinds(report)["ann"] == kinds(report)["cy"] == kinds(report)["di"] == ["earlier-work"]
    assert "earned 90" in report.marks[0].held
    assert totals(run("three", {on(5, "ann"): ONE_SHARED_NAME}))["ann"] is None
    ann = run("by hand", {"ann.ipynb": flawed()}).marks[0]
    assert (ann.total, ann.submitted.day) == (90, 1)


def test_a_zero_with_next_to_nothing_of_the_handout_is_held(run):
    tried = notebook(*(("markdown", cell) for cell in deck_of("adaline").handout), NO_ERROR)
    files = {"a.ipynb": ONE_SHARED_NAME, "b.ipynb": tried, "c.ipynb": ALL_WRONG}
    assert kinds(run("in", files)) == {"a": ["no-attempt"], "b": [], "c": []}


def test_a_partners_work_that_earns_nothing_supersedes_nothing(run, tmp_path):
    groups = put(tmp_path, {"groups.csv": "group,student\nx,ann\nx,bob\n"}) / "groups.csv"
    report = run("one", {on(1): flawed(), on(2, "bob"): ALL_WRONG}, groups=groups)
    assert totals(report) == {"ann": 90, "bob": 90}
    assert "bob earns nothing" in report.warnings[0]
    assert totals(run("two", {on(3): ALL_WRONG})) == {"ann": None, "bob": None}


def test_the_same_work_keeps_its_first_time(run):
    def day(report):
        return report.marks[0].submitted

    first = datetime(2027, 5, 2, 9, tzinfo=UTC)
    module = {on(each, name="mine.py"): "ONE = 1" for each in (2, 3)}
    work = right("import mine")
    assert day(run("one", {on(2): work, on(3): resaved(work)} | module)) == first
    again = run("two", {on(5): resaved(work), on(5, name="mine.py"): "ONE = 1"})
    assert (day(again), again.marked) == (first, 0)
    assert day(run("between", {on(4): flawed()})) == first
    assert day(run("three", {on(6): work, on(6, name="mine.py"): "ONE = 2"})).day == 6
    assert day(run("four", {on(7): work, on(7, name="mine.py"): "ONE = 1"})) == first


def test_work_sent_again_late_on_canvas_is_in_time(run):
    run("one.zip", {"ann_1_10_hw.ipynb": right()})
    assert run("two.zip", {"ann_LATE_1_20_hw-1.ipynb": resaved(right())}).marks[0].late == ""
    assert run("three.zip", {"ann_LATE_1_30_hw-2.ipynb": flawed()}).marks[0].late


def test_an_older_download_without_dates_undoes_nothing(run):
    name = "Ann Lee_7_assignsubmission_file/hw.ipynb"
    run("one.zip", {name: flawed()})
    run("two.zip", {name: right()})
    assert totals(run("one.zip")) == totals(run("copy", {name: flawed()})) == {"7": 100}


def test_tied_notebooks_are_all_marked(run, tmp_path):
    files = {"ann/final.ipynb": flawed(), "ann/old.ipynb": right(), "bob/hw.ipynb": flawed()}
    report = run("in", files)
    assert (totals(report), report.marked) == ({"ann": 100, "bob": 90}, 3)
    assert "old.ipynb,ann,graded" in (tmp_path / "out/files.csv").read_text()
    report = run("in", files)
    assert (totals(report)["ann"], report.marked, report.marks[0].student.source[-9:]) == (
        100,
        0,
        "old.ipynb",
    )
    assert totals(run("in", {"ann/old.ipynb": right(NO_ERROR, "1")}))["ann"] == 90
    assert totals(run("in", {"ann/final.ipynb": right()}))["ann"] == 100


def test_like_named_files_are_one_persons_only_when_someone_says_so(run, tmp_path):
    run("monday", {"sam.ipynb": right()})
    for _ in range(2):
        report = run("friday", {"sam.ipynb": flawed()})
        assert totals(report) == {"sam": 100, "friday/sam": None}
        assert kinds(report)["friday/sam"] == ["namesake"]
    assert totals(run("friday", same_person=True)) == {"sam": 90}
    assert totals(run("monday")) == {"sam": 90}
    assert totals(grade("adaline", [tmp_path / "monday", tmp_path / "friday"], tmp_path / "out")) == {
        "sam": 90
    }
    assert totals(run("friday", {"sam.ipynb": right()})) == {"sam": 100}


def test_a_file_edited_in_place_is_regraded_from_any_folder(run, tmp_path, monkeypatch):
    run("in", {"sam.ipynb": right(), "kit/a.ipynb": right()})
    (tmp_path / "in/kit/a.ipynb").unlink()
    monkeypatch.chdir(put(tmp_path / "in", {"sam.ipynb": flawed(), "kit/new/b.ipynb": flawed()}))
    assert totals(grade("adaline", ".", "../out")) == {"kit": 90, "sam": 90}


def test_a_notebook_gets_what_it_runs_and_what_lies_above_it(run, tmp_path):
    files = {
        "ann/first part.ipynb": right(),
        "ann/a.ipynb": notebook('%run "first part.ipynb"', NO_ERROR),
        "ann/scratch.ipynb": notebook("1"),
        "bob/lib/rules.py": solution(),
        "bob/work/hw.ipynb": notebook("import sys\nsys.path.insert(0, '../lib')\nfrom rules import *"),
    }
    assert totals(run("in", files)) == {"ann": 90, "bob": 100}
    with Gradebook.open(tmp_path / "out") as book:
        assert set(book.work("ann").files) == {"first part.ipynb"}
        assert "../lib/rules.py" in book.work("bob").files


@pytest.mark.parametrize("loss", ["cut", "deleted", "dropped", "cleared"])
def test_a_lost_gradebook_beside_results_is_refused(run, tmp_path, loss):
    run("in.zip", {"ann.ipynb": right()})
    path, grades = tmp_path / "out/gradebook.sqlite", (tmp_path / "out/grades.csv").read_bytes()
    if loss == "cut":
        path.write_bytes(b"")
    elif loss != "cleared":
        path.unlink()
    if loss in ("dropped", "cleared"):
        with closing(sqlite3.connect(path)) as database:
            database.executescript("VACUUM" if loss == "dropped" else "DELETE FROM submissions")
    with pytest.raises(InputError, match="Restore gradebook"):
        run("late.zip", {"bob.ipynb": right()})
    assert (tmp_path / "out/grades.csv").read_bytes() == grades


def test_an_input_among_the_results_is_not_overwritten(run, tmp_path):
    run("in.zip", {"ann.ipynb": right()})
    groups = put(tmp_path / "out", {"files.csv": "ann,bob"}) / "files.csv"
    with pytest.raises(InputError, match="would destroy"):
        run("in.zip", groups=groups)
    assert groups.read_text() == "ann,bob"


def test_results_and_shares_are_their_owners_alone(run, tmp_path):
    def open_to_others(folder):
        return [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]

    out = run("in.zip", {"ann.ipynb": right()}).results
    write_feedback(out)
    write_shares(out, tmp_path / "shares", ["Kim"])
    assert open_to_others(out) == open_to_others(tmp_path / "shares") == []
    for path in (out, *out.rglob("*")):
        path.chmod(0o755)
    run("in.zip")
    assert open_to_others(out) == []
