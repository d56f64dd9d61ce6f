"""No export takes the place of an input, however the path to it is spelled."""

import os

import pytest
from click.testing import CliRunner

from deltagrade.cli import app
from deltagrade.errors import InputError
from deltagrade.export import export_sheet, zip_feedback
from deltagrade.overwriting import is_same_place
from support.downloads import fill, put, worth, zipped

SHEET = "Student,ID,Section,Lab (5)\n    Points Possible,,,100\nMia Kaur,21,A,55\n"
INPUTS = ["in.zip", "sheet.csv", "times.csv", "groups.csv", "hw.ipynb", "older.zip", "r/gradebook.sqlite"]


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path / "r", put(tmp_path / "in.zip", {"kaurmia_21_801_feedback.ipynb": worth(60, 40)}))
    files = {"sheet.csv": SHEET, "times.csv": "student,time\n21,2027-05-01\n", "groups.csv": "a,b,c\n"}
    files |= {"hw.ipynb": worth(1, 1), "older.zip": zipped({"a.ipynb": ""}), "r/feedback/21.html": "page"}
    return put(tmp_path, files)


@pytest.mark.parametrize("way", [None, os.symlink, os.link])
@pytest.mark.parametrize("name", INPUTS)
def test_an_input_is_never_written_over(course, name, way):
    before, out = (course / name).read_bytes(), course / name
    if way:
        way(course / name, out := course / "link")
    with pytest.raises(InputError, match="destroy"):
        export_sheet("r", "sheet.csv", out)
    with pytest.raises(InputError, match="destroy"):
        zip_feedback("r", out)
    assert (course / name).read_bytes() == before


def test_a_sheet_that_was_read_is_kept_though_it_looks_like_an_upload(course):
    export_sheet("r", "sheet.csv", "upload.csv")
    put(course, {"newer.csv": SHEET.replace("55", "56")})
    with pytest.raises(InputError, match="destroy"):
        export_sheet("r", "newer.csv", "sheet.csv")


@pytest.mark.parametrize(
    "sheet", [SHEET, "Last Name,First Name,Username,Lab [Total Pts: 5] |1\nNo,Body,nb,\n"]
)
def test_an_earlier_export_is_replaced(course, sheet):
    put(course, {"sheet.csv": sheet})
    assert export_sheet("r", "sheet.csv", "upload.csv") == export_sheet("r", "sheet.csv", "upload.csv")
    assert zip_feedback("r", "pages.zip") == zip_feedback("r", "pages.zip") == (1, [])


@pytest.mark.parametrize("feedback", ["in.zip", "UPLOAD.csv", "r/../Sheet.CSV"])
def test_nothing_is_written_when_one_of_two_outputs_is_refused(course, feedback):
    arguments = ["export", "r", "--sheet", "sheet.csv", "--out", "upload.csv", "--feedback", feedback]
    with pytest.raises(InputError, match="destroy"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert not (course / "upload.csv").exists()


def test_a_place_that_does_not_exist_yet_is_known_through_a_linked_folder(course):
    os.symlink(course / "r", course / "alias")
    assert is_same_place(course / "alias/NEW.csv", course / "r/new.csv")
    assert not is_same_place(course / "alias/new.csv", course / "new.csv")
