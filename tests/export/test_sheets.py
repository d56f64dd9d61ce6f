import csv
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltagrade.errors import InputError
from deltagrade.export import export_sheet, zip_feedback
from deltagrade.gradebook import Gradebook, final_mark
from deltagrade.lms.sheets import find_column, read_sheet
from deltagrade.lms.tables import parse_table
from support.downloads import fill, put, worth

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Madaline (6),Adaline (7),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,50.00,20.00,(read only)
"Núñez, José",1,007,jn,A,41.50,,80
"Lee, Ann",2,008,al,A,,EX,
"Lee, Ann",3,009,al2,A,,16.00,
"Ray, Bob",4,010,br,A,,3.00,
"Dee, Cy",5,011,cd,A,,9.00,
"Orr, Di",6,012,do,A,,5.00,
"Student, Test",99,,x,A,,,
"""
FILLED = """\
Student,ID,SIS User ID,SIS Login ID,Section,Adaline (7)
,,,,,
    Points Possible,,,,,20.00
"Núñez, José",1,007,jn,A,13.33
"Ray, Bob",4,010,br,A,0.00
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,Last modified (grade)
Participant 1,Ann Lee,al@example.edu,Submitted,Red,,10.00,Yes,-
Participant 2,Bob Ray,br@example.edu,Submitted,Blue,,10.00,Yes,-
Participant 3,Cy Dee,cd@example.edu,Submitted,Blue,,10.00,Yes,-
Participant 4,Di Orr,do@example.edu,Submitted,Blue,1.00,10.00,No,-
"""
BLACKBOARD = """\
Last Name,First Name,Username,All [Pts: up to 20] |1,HW [Total Pts: 20 Score] |2,Feedback to Learner
Lee,Ann,al,0,Needs Grading,Well done
Ray,Bob,br,0,Exempt,
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,HW Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator
#1,#al,Lee,Ann,,#
#2,#al2,Lee,Ann,,#
#3,#jg,García,José,,#
#4,#jg2,Garcia,Jose,,#
"""


@pytest.fixture
def exported(tmp_path):
    def run(files, sheet, **options):
        fill(tmp_path / "r", put(tmp_path / "in.zip", files))
        (tmp_path / "sheet.csv").write_bytes(sheet if isinstance(sheet, bytes) else sheet.encode())
        report = export_sheet(tmp_path / "r", tmp_path / "sheet.csv", tmp_path / "out.csv", **options)
        return report, (tmp_path / "out.csv").read_bytes()

    return run


def column(data, place):
    return {row[0]: row[place] for row in list(csv.reader(io.StringIO(data.decode())))[1:]}


def saved(text, separator, encoding, line_end):
    out = io.StringIO()
    mark = "," if separator == ";" else "."
    rows = ([cell.replace(".", mark) for cell in row] for row in csv.reader(io.StringIO(text)))
    csv.writer(out, delimiter=separator, lineterminator=line_end).writerows(rows)
    return out.getvalue().encode(encoding)


CLASS = {
    "núñezjosé_1_10_hw.ipynb": worth(60, 6.666),
    "leeann_2_20_hw.ipynb": worth(60, 40),
    "leeann_3_30_hw.ipynb": worth(60, 20),
    "raybob_4_40_hw.ipynb": worth(0, 0),
    "deecy_5_50_hw.ipynb": worth("fault", ""),
    "orrdi_77_70_hw.ipynb": worth(60, 40),
}


@pytest.mark.parametrize(
    "style",
    [(",", "utf-8", "\n"), (";", "utf-8-sig", "\r\n"), ("\t", "utf-16", "\r\n"), (";", "cp1252", "\r\n")],
)
def test_only_what_changes_goes_back_in_the_form_it_came(exported, tmp_path, style):
    report, data = exported(CLASS, saved(CANVAS, *style))
    assert data == saved(FILLED, *style)
    assert (report.unchanged, report.protected) == (1, ["2 (leeann): EX"])
    assert report.held == ["5 (deecy): grader-fault: It needs a package."]
    assert (report.not_in_sheet, report.no_submission) == (["77 (orrdi)"], ["Orr, Di (6), line 9"])
    with Gradebook.open(tmp_path / "r") as book:
        assert final_mark(book, "1").lines[-1][:3] == ("scale", "66.67 out of 100, scaled to 20", 13.33)


def test_titles_and_empty_rows_change_nothing(exported):
    assert exported(CLASS, f"Grades, term 1\n\n{CANVAS},,,,,,,\n\n")[1] == FILLED.encode()


def test_an_unclear_column_or_maximum_gets_a_message(exported):
    with pytest.raises(InputError, match=r"More than one column.*Adaline B \(6\); Adaline \(7\)"):
        exported(CLASS, CANVAS.replace("Madaline", "Adaline B"))
    assert exported(CLASS, CANVAS, column="6")[0].points == 50
    with pytest.raises(InputError, match="--points"):
        exported(CLASS, CANVAS.replace("20.00", ""))
    assert exported(CLASS, CANVAS.replace("20.00", '"1,000"'))[0].points == 1000


def test_the_downloaded_sheet_is_never_overwritten(exported, tmp_path):
    exported(CLASS, CANVAS)
    with pytest.raises(InputError, match="destroy"):
        export_sheet(tmp_path / "r", tmp_path / "sheet.csv", tmp_path / "sheet.csv")


def test_plain_files_find_their_rows_by_any_id_or_by_name(exported):
    files = {f"{id}.ipynb": worth(60, 40) for id in ("JN", "010", "di_orr", "ann lee")}
    report, _ = exported(files, CANVAS)
    assert set(report.written) == {"JN", "010", "di_orr"}
    assert report.ambiguous == ["ann lee could be Lee, Ann (2), line 5 or Lee, Ann (3), line 6"]


def test_a_moodle_groups_number_is_not_taken_for_a_participants(exported, tmp_path):
    report, data = exported({"Blue_1_assignsubmission_file/hw.ipynb": worth(60, 0)}, MOODLE)
    assert column(data, 5) == {"Participant 2": "6.00", "Participant 3": "6.00"}
    assert report.protected == ["1 (Blue): locked"]
    put(tmp_path / "r/feedback", {"1.html": "page"})
    zip_feedback(tmp_path / "r", tmp_path / "pages.zip")
    with zipfile.ZipFile(tmp_path / "pages.zip") as archive:
        assert archive.namelist() == ["Blue_1_assignsubmission_file/feedback.html"]


def test_the_worksheet_of_another_assignment_matches_nobody(exported):
    report, _ = exported({"Bob Ray_1_assignsubmission_file/hw.ipynb": worth(60, 0)}, MOODLE)
    assert (report.written, report.not_in_sheet) == ({}, ["1 (Bob Ray)"])


def test_a_worksheet_in_another_language(exported):
    sheet = (
        "ID,Vollständiger Name,E-Intake-Adresse,Status,Bewertung,Bestwertung,Änderbar,Zuletzt geändert\n"
        'Teilnehmer/in1,Ann Lee,al@example.edu,Abgegeben,,"10,00",Ja,-\n'
        'Teilnehmer/in2,Bob Ray,br@example.edu,Abgegeben,,"10,00",Ja,-\n'
    )
    _, data = exported({"Bob Ray_2_assignsubmission_file/hw.ipynb": worth(60, 5)}, sheet)
    assert column(data, 4) == {"Teilnehmer/in2": "6,50"}


def test_blackboard_keeps_the_columns_id_and_leaves_totals_and_feedback_out(exported):
    files = {f"HW_{id}_attempt_2024-09-20-10-00-00_hw.ipynb": worth(60, 0) for id in ("al", "br")}
    _, data = exported(files, BLACKBOARD)
    assert data == b"Last Name,First Name,Username,HW [Total Pts: 20 Score] |2\nLee,Ann,al,12.00\n"


def test_brightspace_namesakes_are_never_guessed(exported):
    names = {"2": "Ann Lee", "91": "José García", "92": "Jose Garcia"}
    files = {f"{id}-7 - {name} - Sep 20, 2024 105 PM/hw.ipynb": worth(0, id) for id, name in names.items()}
    report, data = exported(files, BRIGHTSPACE)
    assert column(data, 4) == {"#3": "9.10", "#4": "9.20"}
    assert report.ambiguous[0].startswith("2 (Ann Lee) could be")
    assert column(exported(files, BRIGHTSPACE, rows={"2": "al"})[1], 4)["#1"] == "0.20"


def test_canvas_feedback_goes_up_under_the_ids_it_came_down_with(exported, tmp_path):
    exported({name: CLASS[name] for name in ("leeann_3_30_hw.ipynb", "deecy_5_50_hw.ipynb")}, CANVAS)
    put(tmp_path / "r/feedback", {"3.html": "Ann's", "5.html": "Cy's"})
    assert zip_feedback(tmp_path / "r", tmp_path / "pages.zip")[0] == 1
    with zipfile.ZipFile(tmp_path / "pages.zip") as archive:
        assert b"Ann's" in archive.read("leeann_3_30_feedback.ipynb")


PIECES = [b",", b";", b'"', b"\n", b"\r", b"\0", b"\xff\xfe", b"\xe9", b"|7", b"1.2.3,4", "²٣".encode(), b""]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([CANVAS, MOODLE, BLACKBOARD, BRIGHTSPACE]),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 40), st.sampled_from(PIECES)), max_size=4),
)
def test_a_damaged_sheet_is_refused_or_written_back_cell_for_cell(text, edits):
    data = text.encode()
    for start, length, piece in edits:
        data = data[:start] + piece + data[start + length :]
    try:
        sheet = read_sheet(parse_table(data, "sheet.csv"))
        sheet.number(find_column(sheet, None, "adaline").points)
    except InputError:
        return
    rows, table = [row.raw for row in sheet.table.rows], sheet.table
    written = table.render(rows).decode(table.encoding, "surrogateescape")
    assert list(csv.reader(io.StringIO(written, newline=""), delimiter=table.separator)) == rows


def test_plain_files_get_moodle_feedback_only_where_a_number_is_a_participants(exported, tmp_path):
    put(
        fill(tmp_path / "r", put(tmp_path / "in.zip", {"br.ipynb": worth(1, 1)})) / "feedback",
        {"br.html": "page"},
    )
    exported({}, MOODLE)
    with pytest.raises(InputError, match="no feedback to upload"):
        zip_feedback(tmp_path / "r", tmp_path / "pages.zip")
    exported({}, MOODLE.replace("Group", "Department"))
    zip_feedback(tmp_path / "r", tmp_path / "pages.zip")
    with zipfile.ZipFile(tmp_path / "pages.zip") as archive:
        assert archive.namelist() == ["Participant_2_assignsubmission_file_/feedback.html"]


@pytest.mark.parametrize(("group", "rows"), [("C", ["Participant 1"]), ("Team 2", [])])
def test_a_moodle_group_gets_only_its_own_rows(exported, group, rows):
    sheet = MOODLE.replace("Red", "C").replace("Blue", "C++")
    _, data = exported({f"{group}_2_assignsubmission_file/hw.ipynb": worth(60, 0)}, sheet)
    assert list(column(data, 5)) == rows
