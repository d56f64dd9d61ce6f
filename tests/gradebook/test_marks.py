import csv
import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import pytest
from click.testing import CliRunner

from deltagrade.cli import app
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, file_name, final_mark, final_marks, write_outputs
from deltagrade.gradebook.database import FILE, one_run_at_a_time
from deltagrade.gradebook.lateness import LatePolicy
from deltagrade.gradebook.partners import share_marks
from deltagrade.gradebook.receiving import record
from deltagrade.lms.groups import groups_in
from deltagrade.lms.tables import parse_table
from support.downloads import fill, put, worth

DUE = ("--due", "2024-09-20 23:59", "--zone", "Europe/Berlin", "--percent", "10")


@pytest.fixture
def results(tmp_path):
    files = {
        "1-7 - Ann Lee - Sep 20, 2024 1159 PM/hw.ipynb": worth(60, 40),
        "2-7 - Bob Ray - Sep 22, 2024 1201 AM/hw.ipynb": worth(60, 20),
        "3-7 - Cy Dee - Sep 19, 2024 100 PM/hw.ipynb": worth("fault", ""),
    }
    return fill(tmp_path / "results", put(tmp_path / "in.zip", files))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def totals(results):
    with Gradebook.open(results) as book:
        marks = list(final_marks(book))
        assert marks == [final_mark(book, mark.student.id) for mark in marks]
    for mark in marks:
        assert mark.held or sum(line.points for line in mark.lines) == pytest.approx(mark.total, abs=0.005)
    return {mark.student.id: mark.total for mark in marks}


def grades(results):
    with (results / "grades.csv").open(encoding="utf-8", newline="") as stream:
        return {row["student"]: row for row in csv.DictReader(stream)}


def test_a_deadline_moved_or_extended_changes_marks_without_a_regrade(results):
    assert "2 (Bob Ray): 2 days late" in run("deadline", results, *DUE)
    assert totals(results) == {"1": 100, "2": 60, "3": None}
    assert [grades(results)["2"][column] for column in ("score", "late_penalty", "final")] == [
        "80",
        "20",
        "60",
    ]
    run("deadline", results, "--of", "earned", "--cap", "15")
    assert totals(results)["2"] == 68
    run("extend", results, "ray, bob", "--until", "2024-09-21")
    assert totals(results)["2"] == 72
    run("extend", results, "2", "--withdraw")
    assert totals(results)["2"] == 68
    run("deadline", results, "--due", "2024-09-22 09:00")
    assert totals(results)["2"] == 80


def test_a_day_late_ends_at_the_deadlines_hour_when_the_clocks_change():
    policy = LatePolicy(datetime(2024, 10, 26, 23, 59), "Europe/Berlin")
    submitted = [datetime(2024, 10, 26, 23, 59, 40), datetime(2024, 10, 27, 23, 59), datetime(2024, 10, 28)]
    assert [policy.periods_late(time, policy.due) for time in submitted] == [0, 1, 2]


def test_a_canvas_flag_holds_the_mark_until_a_time_is_given_for_that_work(tmp_path):
    results = fill(tmp_path / "r", put(tmp_path / "a.zip", {"ann_LATE_1_10_hw.ipynb": worth(60, 40)}))
    assert "1 (ann)" in run("deadline", results, *DUE)
    assert totals(results) == {"1": None}
    (tmp_path / "times.csv").write_text("ID,submitted\n1,2024-09-20T22:30:00Z\n9,2024-09-20\n")
    assert "9 has no submission" in run("deadline", results, "--times", tmp_path / "times.csv")
    assert totals(results) == {"1": 90}
    fill(results, put(tmp_path / "b.zip", {"ann_LATE_1_11_hw.ipynb": worth(60, 39)}))
    assert totals(results) == {"1": None}


def test_a_bad_file_of_extensions_changes_nothing(results, tmp_path):
    (tmp_path / "late.csv").write_text("student,due\n2,2024-09-30\n1,soon\n")
    with pytest.raises(InputError, match="line 3"):
        run("deadline", results, *DUE, "--extensions", tmp_path / "late.csv")
    assert "no deadline" in run("deadline", results)


def test_overrides_need_a_reason_and_keep_a_history(results):
    with pytest.raises(InputError, match="reason"):
        run("override", results, "2", "90")
    for points in ("101", "nan"):
        with pytest.raises(InputError, match="between 0 and 100"):
            run("override", results, "2", points, "--reason", "appeal")
    run("override", results, "2", "30", "--check", "train", "--reason", "nearly")
    run("override", results, "3", "55", "--reason", "ran it myself")
    assert totals(results) == {"1": 100, "2": 90, "3": 55}
    run("override", results, "2", "--check", "train", "--withdraw")
    assert totals(results)["2"] == 80
    story = run("explain", results, "2")
    assert "override train 30 nearly" in story
    assert "override train withdrawn" in story


def test_reweighting_is_a_preview_until_applied(results):
    preview = run("reweight", results, "train", "0")
    assert "2 (Bob Ray): 80/100 (80.0%) becomes 60/60 (100.0%)" in preview
    assert "Ann" not in preview
    assert totals(results)["2"] == 80
    run("reweight", results, "train", "10", "--apply")
    assert totals(results) == {"1": 70, "2": 65, "3": None}
    with pytest.raises(InputError, match="Did you mean 'train'"):
        run("reweight", results, "trian", "0")


def test_manual_marks_survive_new_work_and_are_flagged(tmp_path):
    def send(data):
        return fill(tmp_path / "r", put(tmp_path / "in", {"ann.ipynb": data}), questions=["why"])

    with Gradebook.open(send(worth(60, 0))) as book:
        assert final_mark(book, "ann").held == "unmarked: Manual marking is unfinished (why)."
        entry = book.mark_question("ann", "why", 7, comment="Good.", author="ta")
        send(worth(60, 0))
        assert (final_mark(book, "ann").total, final_mark(book, "ann").stale) == (67, [])
        send(worth(60, 40))
        assert (final_mark(book, "ann").total, final_mark(book, "ann").stale) == (None, [entry])
        assert final_mark(book, "ann").so_far == 107
        assert book.work_by_digest(entry.work).notebook == worth(60, 0)


def test_a_confirmation_holds_only_for_the_work_it_confirmed(tmp_path):
    results = fill(tmp_path / "r", put(tmp_path / "in", {"ann.ipynb": worth(60, "40 proposal")}))
    assert totals(results) == {"ann": None}
    with Gradebook.open(results) as book:
        book.confirm("ann")
    assert totals(results) == {"ann": 100}
    fill(results, put(tmp_path / "in", {"ann.ipynb": worth(60, "40 proposal again")}))
    assert totals(results) == {"ann": None}


def test_an_older_download_or_a_lone_pdf_does_not_replace_graded_work(tmp_path):
    for number, files in enumerate(
        [{"ann_1_20_hw.ipynb": worth(60, 40)}, {"ann_1_10_hw.ipynb": worth(1, 1)}, {"ann_1_30_hw.pdf": "x"}]
    ):
        assert totals(fill(tmp_path / "r", put(tmp_path / f"{number}.zip", files))) == {"1": 100}


def test_partners_share_the_latest_work_until_the_group_is_dissolved(results):
    def regroup(text):
        with Gradebook.open(results) as book:
            share_marks(book, groups_in(parse_table(text, "groups.csv")))
            write_outputs(book)
        return {
            each["student"]: each["score"]
            for each in json.loads((results / "results.json").read_bytes())["submissions"]
        }

    assert regroup(b"group,student\nA,Ann Lee\nA,2\nA,dan\n") == {"1": 80, "2": 80, "3": None, "dan": 80}
    assert grades(results)["dan"]["note"] == "submitted by 2"
    assert regroup(b"group,student\nA,1\nA,3\n") == {"1": 100, "2": 80, "3": 100}


def test_names_stay_text_in_our_sheets_and_safe_as_file_names(tmp_path):
    ids = ["=1+1", "@x", "ann", "Ann", "CON", "a:b", "a?b", "x" * 300, "s01", "José Núñez"]
    results = fill(tmp_path / "r", put(tmp_path / "in.zip", {f"{id}.ipynb": worth(1, 1) for id in ids}))
    with Gradebook.open(results) as book:
        files = {mark.student.id: mark.student.file for mark in write_outputs(book)}
    assert {"'=1+1", "'@x"} <= set(grades(results))
    assert len({file.casefold() for file in files.values()}) == len(ids)
    assert [id for id in ids if files[id] == id] == ["ann", "s01", "José Núñez"]
    assert "/" not in file_name("../x")


def test_folders_and_databases_of_others_are_left_alone(tmp_path, results):
    thesis = put(tmp_path / "thesis", {"grades.csv": "mine"})
    with pytest.raises(InputError, match="left alone"), Gradebook.open(thesis, create=True):
        pass
    assert [path.name for path in thesis.iterdir()] == ["grades.csv"]
    with closing(sqlite3.connect(results / FILE)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer deltagrade"), Gradebook.open(results):
        pass
    (results / FILE).write_text("Not a database, though long enough to hold a header. " * 9)
    with pytest.raises(InputError, match="Restore it"), Gradebook.open(results, create=True):
        pass


def test_a_second_run_is_turned_away(results):
    with (
        one_run_at_a_time(results),
        pytest.raises(InputError, match="Another run"),
        one_run_at_a_time(results),
    ):
        pass


def test_a_full_disk_is_a_message_and_loses_nothing(results):
    with pytest.raises(InputError, match="disk full"), Gradebook.open(results) as book:
        book.override("2", 90, reason="appeal")
        book._sql("PRAGMA max_page_count = 1")
        book.comment("2", "x" * 10**6)
    assert totals(results) == {"1": 100, "2": 90, "3": None}


def test_a_worksheets_times_go_to_groups_and_outlast_a_repair(tmp_path):
    name = "{}_assignsubmission_file/hw.ipynb".format
    files = {name("Team A_1"): worth(60, 40), name("Owls_2"): worth(60, 40)}
    results = fill(tmp_path / "r", put(tmp_path / "a.zip", files))
    (tmp_path / "w.csv").write_text(
        "Identifier,Full name,Group,Last modified (submission)\n"
        "Participant 1,Bo A Ray,Owls,2024-09-21 10:00\nParticipant 2,Al Lee,Team A,2024-09-20 10:00\n"
    )
    run("deadline", results, *DUE, "--times", tmp_path / "w.csv")
    assert totals(results) == {"1": 100, "2": 90}
    fill(results, put(tmp_path / "fixed", {"2.ipynb": worth(60, 30)}))
    assert totals(results) == {"1": 100, "2": 80}
    fill(results, put(tmp_path / "b.zip", {name("Owls_2"): worth(60, 35)}))
    assert "Held: late (1)\n  2 (Owls)" in run("deadline", results)


def test_a_group_marked_again_after_another_partner_resubmits_has_one_mark(tmp_path):
    results, groups = tmp_path / "r", groups_in(parse_table(b"group,student\nA,1\nA,2\n", "g.csv"))
    for student, points in (("1", 3), ("2", 9)):
        sent = {f"x_{student}_{points}_hw.ipynb": worth(60, points)}
        with Gradebook.open(fill(results, put(tmp_path / "a.zip", sent), questions=["why"])) as book:
            share_marks(book, groups)
            book.mark_question(student, "why", points)
    assert totals(results) == {"1": 78, "2": 78}


def test_a_partner_is_not_taken_for_a_stranger_with_the_same_number(results):
    with Gradebook.open(results) as book:
        share_marks(book, groups_in(parse_table(b"group,id,name\nA,2,Zed Fox\nA,77,Ann Lee\n", "g.csv")))
    assert totals(results) == {"1": 100, "2": 80, "3": None, "Zed Fox": 100}


def test_a_check_that_has_no_mark_cannot_be_overridden(results):
    with pytest.raises(InputError, match="Override the total"):
        run("override", results, "3", "5", "--check", "step", "--reason", "x")


def test_a_restored_check_follows_the_assignment_again(results):
    for points in (0, 60):
        run("reweight", results, "step", points, "--apply")
    with Gradebook.open(results) as book:
        assert (book.standing(""), book.worth()["step"]) == ({}, 60)


def test_a_message_with_a_lone_surrogate_is_stored(results):
    with Gradebook.open(results) as book:
        kept = book.submission("2")
        odd = replace(kept, message="η\ud800", notes=["\udfff"])
        record(book, odd, book.student("2").work, book.outline().fingerprint, confined=True)
        assert book.submission("2") == replace(kept, message="η?", notes=["?"])
