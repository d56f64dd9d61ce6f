"""What holds a mark, and what releases it."""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from deltagrade.cli import app
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, Hold, final_marks
from deltagrade.gradebook.database import FILE
from deltagrade.gradebook.merging import merge
from deltagrade.gradebook.partners import share_marks
from deltagrade.gradebook.sharing import write_shares
from deltagrade.lms.groups import groups_in
from deltagrade.lms.tables import parse_table
from deltagrade.reporting.feedback.pages import write_feedback
from support.downloads import fill, put, worth
from support.sample_class import amend, resubmit, results_in, written

DUE = ("--due", "2024-09-20", "--zone", "UTC")
NO_TOOLS = Hold("module", "tools.py was not handed in.", "Ask for the file.")
NO_PLOTS = Hold("module", "plots.py was not handed in.", "Ask for the file.")
OLD_NUMPY = Hold("versions", "It was written for an older numpy.", "Grade it with that numpy.")


@pytest.fixture
def send(tmp_path):
    def send(files, **options):
        return fill(tmp_path / "results", put(tmp_path / "sent.zip", files), **options)

    return send


@pytest.fixture
def results(send):
    return send({f"x_{number}_10_hw.ipynb": worth(60, 10 * number) for number in (1, 2, 3)})


def run(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0
    return outcome.output


def outcomes(results):
    """Each student's final mark, or the kinds that hold it."""
    with Gradebook.open(results) as book:
        marks = list(final_marks(book))
    assert all((mark.total is None) == bool(mark.holds) == bool(mark.held) for mark in marks)
    return {mark.student.id: [hold.kind for hold in mark.holds] or mark.total for mark in marks}


def row(results, student):
    with (results / "grades.csv").open(encoding="utf-8", newline="") as stream:
        return next(each for each in csv.DictReader(stream) if each["student"] == student)


def test_a_hold_empties_the_final_mark_and_leaves_the_score_and_status(results):
    amend(results, "1", holds=[NO_TOOLS, OLD_NUMPY])
    run("accept", results, "1", "--kind", "versions")
    assert outcomes(results) == {"1": ["module"], "2": 80, "3": 90}
    held = row(results, "1")
    assert (held["status"], held["score"], held["final"]) == ("graded", "70", "")
    assert held["note"] == "accepted: versions; module: tools.py was not handed in. Ask for the file."
    first = json.loads((results / "results.json").read_bytes())["submissions"][0]
    assert (first["status"], first["score"]) == ("graded", 70)


def test_holds_are_accepted_by_student_by_kind_or_all_and_withdrawn(results):
    for student, hold in (("1", NO_TOOLS), ("2", OLD_NUMPY), ("3", OLD_NUMPY)):
        amend(results, student, holds=[hold])
    assert "2 (x), 3 (x): It was written for an older numpy.\n  Grade it with" in run("accept", results)
    assert "3 (x): 90/100" in run("accept", results, "3")
    assert outcomes(results) == {"1": ["module"], "2": ["versions"], "3": 90}
    with pytest.raises(InputError, match="Did you mean 'versions'"):
        run("accept", results, "--kind", "version")
    run("accept", results, "--kind", "versions")
    assert outcomes(results) == {"1": ["module"], "2": 80, "3": 90}
    run("accept", results, "--all")
    run("accept", results, "--kind", "versions", "--withdraw")
    assert outcomes(results) == {"1": 70, "2": ["versions"], "3": ["versions"]}
    story = run("explain", results, "2")
    assert "acceptance versions It was written" in story and "acceptance versions withdrawn" in story


def test_an_acceptance_is_for_that_work_and_that_cause_alone(results, send):
    amend(results, "1", holds=[NO_TOOLS])
    run("accept", results, "1")
    amend(results, "1", holds=[NO_TOOLS])
    assert outcomes(results)["1"] == 70
    amend(results, "1", holds=[NO_TOOLS, NO_PLOTS])
    assert outcomes(results)["1"] == ["module", "module"]
    run("accept", results, "1")
    send({"x_1_11_hw.ipynb": worth(60, 11)})
    amend(results, "1", holds=[NO_TOOLS, NO_PLOTS])
    assert outcomes(results)["1"] == ["module", "module"]
    run("override", results, "1", "100", "--reason", "Ran it with the files")
    assert outcomes(results)["1"] == 100


def test_what_cannot_be_accepted_says_what_to_do(send):
    files = {"a_1_1_hw.ipynb": worth("fault", ""), "b_2_2_hw.pdf": "x", "c_3_3_hw.ipynb": worth(60, 0)}
    results = send(files, questions=["why"])
    amend(results, "1", holds=[NO_TOOLS])
    for student, advice in (("1", "grade again"), ("2", "repaired file"), ("3", "Mark the questions")):
        with pytest.raises(InputError, match=advice):
            run("accept", results, student)
    assert outcomes(results) == {"1": ["grader-fault", "module"], "2": ["unreadable"], "3": ["unmarked"]}


def test_accepting_a_proposal_confirms_it(send):
    results = send({"a_1_1_hw.ipynb": worth(60, "40 proposal")})
    run("accept", results, "--kind", "proposal")
    assert outcomes(results) == {"1": 100}
    run("accept", results, "1", "--withdraw")
    assert outcomes(results) == {"1": ["proposal"]}


def test_late_work_with_no_time_is_held_only_once_a_penalty_is_set(send, tmp_path):
    results = send({"a_LATE_1_1_hw.ipynb": worth(60, 40), "b_2_2_hw.ipynb": worth(60, 40)})
    run("deadline", results, *DUE)
    assert outcomes(results) == {"1": 100, "2": 100}
    assert "Held: late (1)" in run("deadline", results, "--percent", "10")
    run("override", results, "1", "90", "--reason", "This is the total before lateness")
    assert outcomes(results) == {"1": ["late"], "2": 100}
    assert row(results, "1")["late"] == "late, time unknown"
    run("accept", results, "1")
    assert outcomes(results)["1"] == 90
    (tmp_path / "times.csv").write_text("ID,submitted\n1,2024-09-22 08:00\n")
    run("deadline", results, "--times", tmp_path / "times.csv")
    assert outcomes(results)["1"] == 70


def test_an_override_of_earlier_work_holds_the_mark_until_it_is_confirmed_or_withdrawn(results, send):
    for student in "12":
        run("override", results, student, "75", "--reason", "Appeal")
    run("override", results, "3", "35", "--check", "train", "--reason", "Nearly")
    send({f"x_{number}_20_hw.ipynb": worth(60, 40) for number in (1, 2, 3)})
    assert outcomes(results) == {student: ["old-override"] for student in "123"}
    assert "the total set to 75/100). The new work earns 100" in run("explain", results, "1")
    run("accept", results, "1", "3")
    run("override", results, "2", "--withdraw")
    assert outcomes(results) == {"1": 75, "2": 100, "3": 95}
    send({"x_1_30_hw.ipynb": worth(60, 39)})
    assert outcomes(results)["1"] == ["old-override"]


def test_a_manual_mark_holds_only_if_its_answer_changed(tmp_path):
    def changed_answers(notebook):
        resubmit(results, "s01", notebook)
        with Gradebook.open(results) as book:
            return [hold.cause.partition("(")[2] for hold in next(final_marks(book)).holds]

    results, first = results_in(tmp_path, questions=True), written("The sign is flat.")
    resubmit(results, "s01", first)
    with Gradebook.open(results) as book:
        book.mark_question("s01", "why-linear", 4)
        book.mark_question("s01", "error-plot", 10)
        book.comment("s01", "Well done.")
    assert changed_answers(first.replace(b"How far off", b"How wrong")) == []
    assert outcomes(results)["s01"] == 114
    assert changed_answers(first.replace(b"epoch 1", b"epoch 2")) == ["error-plot)."]
    assert changed_answers(written("The sign is steep.")) == ["why-linear)."]
    run("accept", results, "s01")
    assert outcomes(results)["s01"] == 114


def test_partners_are_held_and_accepted_together(send):
    results = send({"a_1_1_hw.ipynb": worth(60, 10)})
    with Gradebook.open(results) as book:
        share_marks(book, groups_in(parse_table(b"group,student\nA,1\nA,dan\n", "groups.csv")))
    amend(results, "1", holds=[OLD_NUMPY])
    assert outcomes(results) == {"1": ["versions"], "dan": ["versions"]}
    run("accept", results, "dan")
    assert outcomes(results) == {"1": 70, "dan": 70}
    run("accept", results, "dan", "--withdraw")
    assert outcomes(results) == {"1": ["versions"], "dan": ["versions"]}


def test_acceptances_come_back_from_a_share_for_the_work_that_it_held(results, send, tmp_path):
    for student in "123":
        amend(results, student, holds=[OLD_NUMPY])
    [share] = write_shares(results, tmp_path / "shares", ["ta"])
    run("accept", share, "--all")
    run("accept", results, "2")
    send({"x_3_20_hw.ipynb": worth(60, 31)})
    amend(results, "3", holds=[OLD_NUMPY])
    assert merge(results, [share]).conflicts == []
    assert outcomes(results) == {"1": 70, "2": 80, "3": ["versions"]}
    run("accept", share, "1", "--withdraw")
    merge(results, [share])
    assert outcomes(results)["1"] == ["versions"]


def test_a_large_class_is_listed_in_a_few_lines(send):
    results = send({f"x_{number}_1_hw.ipynb": worth(60, 0) for number in range(1, 61)}, questions=["why"])
    for number in range(1, 41):
        amend(results, str(number), holds=[Hold("module", f"m{number}.py is missing.", "Ask for it.")])
    listing = run("accept", results)
    assert "and 55 more: Manual marking is unfinished (why)." in listing
    assert "and 25 more, in grades.csv" in listing
    assert len(listing.splitlines()) < 30


def test_the_class_page_gives_cause_and_remedy_and_the_students_page_no_final_mark(tmp_path):
    results = results_in(tmp_path)
    amend(results, "s07", holds=[OLD_NUMPY])
    overview = write_feedback(results).read_text(encoding="utf-8")
    assert all(text in overview for text in ("Held: versions", OLD_NUMPY.cause, OLD_NUMPY.remedy))
    page = (results / "feedback/s07.html").read_text(encoding="utf-8")
    assert "No mark yet" in page and "is provisional" in page
    assert 'class="big"' not in page and OLD_NUMPY.remedy not in page


def test_an_upgrade_changes_no_mark_and_later_work_is_held(send, tmp_path):
    """1 and 5 are late with no time; 2, 3 and 4 sent new work after an override or a manual mark."""
    (results := tmp_path / "results").mkdir()
    with closing(sqlite3.connect(results / FILE)) as database:
        database.executescript(Path(__file__).with_name("unsettled-schema-1.sql").read_text())
    assert outcomes(results) == {"1": 105, "2": 75, "3": 75, "4": 95, "5": ["unmarked", "late"]}
    assert "deltagrade (upgrade): acceptance late" in run("explain", results, "1")
    run("accept", results, "1", "--withdraw")
    send({"b_2_31_hw.ipynb": worth(60, 39)}, questions=["why"])
    assert [outcomes(results)[student] for student in "123"] == [["late"], ["old-override"], 75]
