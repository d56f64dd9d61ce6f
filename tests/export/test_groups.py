"""Canvas's groups and Moodle's teams: one mark and one penalty for each, and only their own feedback."""

import ast
import io
import zipfile

import nbformat
import pytest
from click.testing import CliRunner

from deltagrade.cli import app
from deltagrade.export import export_sheet, zip_feedback
from deltagrade.gradebook import Gradebook, final_marks
from deltagrade.gradebook.partners import share_marks
from deltagrade.lms.groups import groups_in
from deltagrade.lms.tables import parse_table
from support.downloads import fill, put, worth, zipped

PEOPLE = {"21": "Kaur, Mia", "22": "Haddad, Noor", "23": "Berg, Ola", "24": "Sato, Ken", "25": "Diaz, Eva"}
CANVAS = {
    "nightowls_21_801_hw.ipynb": worth(60, 40),
    "7_LATE_23_802_hw.ipynb": worth(60, 20),
    "diazeva_25_803_hw.ipynb": worth(60, 0),
}
CANVAS_SHEET = "Student,ID,Section,Lab (5)\n    Points Possible,,,100\n" + "".join(
    f'"{name}",{id},A,\n' for id, name in PEOPLE.items()
)
MOODLE = {
    "Owls_1_assignsubmission_file/hw.ipynb": worth(60, 40),
    "Larks_2_assignsubmission_file_hw.ipynb": worth(60, 20),
}
WORKSHEET = (
    "Identifier,Full name,Status,Allow submissions from,Due date,Cut-off date,Group,Grade,Maximum grade,"
    "Last modified (submission),Last modified (grade)\n"
    "Participant 1,Mia Kaur,Submitted,1 May 2027 09:00,10 May 2027 23:59,,Larks,,100,12 May 2027 09:00,-\n"
    "Participant 2,Noor Haddad,Submitted,1 May 2027 09:00,14 May 2027 23:59,,Owls,,100,13 May 2027 09:00,-\n"
    "Participant 3,Ola Berg,Submitted,1 May 2027 09:00,14 May 2027 23:59,,Owls,,100,13 May 2027 09:00,-\n"
)


def deadline(results, *more):
    arguments = ["deadline", results, "--due", "2027-05-10", "--zone", "UTC", "--percent", "10", *more]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def graded(tmp_path, files, groups=None):
    results = fill(tmp_path / "r", put(tmp_path / "in.zip", files))
    with Gradebook.open(results) as book:
        share_marks(book, groups and groups_in(parse_table(groups.encode(), "groups.csv")))
    return results


def totals(results):
    with Gradebook.open(results) as book:
        return {mark.student.id: mark.total for mark in final_marks(book)}


def exported(results, sheet):
    """The report, and the grade on each row by the row's first cell."""
    folder = put(results.parent, {"sheet.csv": sheet})
    report = export_sheet(results, folder / "sheet.csv", folder / "out.csv")
    header, *rows = parse_table((folder / "out.csv").read_bytes(), "").rows
    return report, {row[0]: row[header.column(report.column, "Lab (5)")] for row in rows}


def feedback(results):
    with Gradebook.open(results) as book:
        put(
            results / "feedback",
            {f"{each.file}.html": f"<p>For {each.id} &amp; co</p>" for each in book.students()},
        )
    left_out = zip_feedback(results, results.parent / "pages.zip")[1]
    with zipfile.ZipFile(results.parent / "pages.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}, left_out


def canvas_groups(header="name,canvas_user_id,group_name", first="Night Owls!", second="7"):
    rows = zip(PEOPLE.items(), [first, first, second, second, ""], strict=True)
    return "\n".join([header, *(f'"{name}",{id},{group}' for (id, name), group in rows)])


@pytest.mark.parametrize("groups", [canvas_groups(), canvas_groups("name,id,team", "T1", "T2")])
@pytest.mark.parametrize("who", ["id,name\n23,Ola Berg", "id,name\n24,Ken Sato", "name\nKen Sato", "id\n23"])
def test_canvas_partners_share_a_mark_and_a_penalty(tmp_path, groups, who):
    results = graded(tmp_path, CANVAS, groups)
    times = put(tmp_path, {"times.csv": who.replace("\n", ",time\n") + ",2027-05-12 08:00"}) / "times.csv"
    deadline(results, "--times", times)
    assert totals(results) == {"21": 100, "22": 100, "23": 60, "24": 60, "25": 60}
    report, _ = exported(results, CANVAS_SHEET)
    assert (report.written, report.cautions) == (totals(results), [])


def test_canvas_groups_listed_by_name_alone_reach_every_row(tmp_path):
    results = graded(tmp_path, CANVAS, "group,student\n7,Ola Berg\n7,Ken Sato\n")
    report, rows = exported(results, CANVAS_SHEET)
    assert [rows.get(name) for name in PEOPLE.values()] == ["100.00", None, "80.00", "80.00", "60.00"]
    assert [caution.split()[0] for caution in report.cautions if "--groups" in caution] == ["21"]


def test_a_student_named_like_a_group_does_not_join_it(tmp_path):
    files = {f"{name}.ipynb": worth(60, points) for name, points in (("jordan", 0), ("mia", 40))}
    results = graded(tmp_path, files, "group,student\nJordan,mia\nJordan,noor\n")
    assert totals(results) == {"jordan": 60, "mia": 100, "noor": 100}


def test_a_canvas_group_gets_one_page_under_numbers_that_canvas_reads_rightly(tmp_path):
    pages, left_out = feedback(graded(tmp_path, CANVAS, canvas_groups()))
    numbers = {
        tuple(part for part in name.split("_") if part.isdecimal()): page for name, page in pages.items()
    }
    assert (set(numbers), left_out) == ({("21", "801"), ("23", "802"), ("25", "803")}, [])
    assert all(f"For {student} ".encode() in page for (student, _), page in numbers.items())


def test_one_partners_own_mark_is_not_shown_to_the_group(tmp_path):
    results = graded(tmp_path, CANVAS, canvas_groups())
    with Gradebook.open(results) as book:
        book.override("22", 50, reason="Took no part")
    pages, [reason] = feedback(results)
    assert (len(pages), reason.split()[0]) == (2, "21")


def test_canvas_feedback_opens_as_the_kind_of_file_that_was_sent(tmp_path):
    files = {"a_1_10_hw.IPYNB": worth(1, 1), "b_2_20_hw.zip": zipped({"hw.ipynb": worth(1, 1)})}
    files |= {"c_3_30_hw.ipynb.txt": worth(1, 1), "d_4_40_hw.ipynb": worth(1, 1), "d_4_41_hw.py": "x = 1"}
    results = graded(tmp_path, files)
    with Gradebook.open(results) as book:
        book._sql("DELETE FROM files WHERE path LIKE '%_40_hw.ipynb'")
    pages, _ = feedback(results)
    notebook = nbformat.reads(pages["a_1_10_feedback.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    assert notebook.cells[0].outputs[0].data == {
        "text/html": "<p>For 1 &amp; co</p>",
        "text/plain": "For 1 & co\n",
    }
    assert b"For 2 " in zipfile.ZipFile(io.BytesIO(pages["b_2_20_feedback.zip"])).read("feedback.html")
    assert pages["c_3_30_feedback.txt"] == b"For 3 & co\n"
    assert (pages["d_4_41_feedback.py"], ast.parse(pages["d_4_41_feedback.py"]).body) == (
        b"# For 4 & co\n",
        [],
    )


@pytest.mark.parametrize("groups", [None, "group,student\nLarks,1\nOwls,2\nOwls,3\n", WORKSHEET])
def test_moodle_teams_get_their_own_marks_and_pages(tmp_path, groups):
    results = graded(tmp_path, MOODLE, groups)
    assert list(exported(results, WORKSHEET)[1].values()) == ["80.00", "100.00", "100.00"]
    assert feedback(results) == (
        {
            "Owls_1_assignsubmission_file/feedback.html": b"<p>For 1 &amp; co</p>",
            "Larks_2_assignsubmission_file_/feedback.html": b"<p>For 2 &amp; co</p>",
        },
        [],
    )


@pytest.mark.parametrize(("filed", "other", "rows"), [("Owls", "owls", 2), ("Owls", "Ow/ls", 0)])
def test_teams_with_nearly_one_name_do_not_share_a_mark(tmp_path, filed, other, rows):
    results = graded(tmp_path, {f"{filed}_9_assignsubmission_file/hw.ipynb": worth(60, 40)})
    report, grades = exported(results, WORKSHEET.replace("Larks", other))
    assert (list(grades), bool(report.ambiguous)) == (["Participant 2", "Participant 3"][:rows], not rows)


@pytest.mark.parametrize(
    "sheet",
    [
        WORKSHEET,
        WORKSHEET.replace("14 May", "10 May").replace(
            "Berg,Submitted", 'Berg,"Submitted - Extension granted until: Friday, 14 May 2027, 11:59 PM"'
        ),
    ],
)
def test_a_worksheet_gives_times_and_the_deadlines_that_moodle_granted(tmp_path, sheet):
    results = graded(tmp_path, MOODLE)
    deadline(results, "--times", put(tmp_path, {"times.csv": sheet}) / "times.csv")
    assert totals(results) == {"1": 100, "2": 60}


def test_exporting_a_worksheet_uses_its_times_but_replaces_none(tmp_path):
    results = graded(tmp_path, MOODLE)
    deadline(results)
    assert list(exported(results, WORKSHEET)[1].values()) == ["60.00", "100.00", "100.00"]
    assert ",60,100," in (results / "grades.csv").read_text("utf-8")
    deadline(results, "--times", put(tmp_path, {"t.csv": "student,time\nLarks,2027-05-09"}) / "t.csv")
    report, grades = exported(results, WORKSHEET)
    assert (grades["Participant 1"], len(report.cautions)) == ("80.00", 1)


def test_a_worksheet_from_before_the_work_does_not_date_it(tmp_path):
    results = graded(tmp_path, MOODLE)
    deadline(results)
    exported(results, WORKSHEET)
    graded(tmp_path, {"Owls_1_assignsubmission_file/hw.ipynb": worth(60, 39)})
    report, grades = exported(results, WORKSHEET)
    assert (list(grades), "older than this work" in report.held[0]) == (["Participant 1"], True)


@pytest.mark.parametrize(
    ("when", "grades"),
    [
        ("Dienstag, 11. Mai 2027, 09:00", ["90.00"]),
        ("martes, 11 de mayo de 2027, 09:00", ["90.00"]),
        ("11 maja", []),
    ],
)
def test_a_time_in_another_language_is_read_or_keeps_the_mark_back(tmp_path, when, grades):
    results = graded(tmp_path, {"Mia Kaur_1_assignsubmission_file/hw.ipynb": worth(60, 40)})
    deadline(results)
    header = "ID,Name,Status,Bewertung,Bestwertung,Änderbar,Geändert (Abgabe),Geändert (Bewertung)\n"
    report, rows = exported(results, f'{header}Teilnehmer/in1,Mia Kaur,Abgegeben,,100.00,Ja,"{when}",-\n')
    assert (list(rows.values()), len(report.held)) == (grades, 1 - len(grades))
