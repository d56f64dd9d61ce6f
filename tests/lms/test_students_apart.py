"""No two students become one because of how their folders or files are named."""

import os
import unicodedata
from datetime import UTC, datetime
from pathlib import Path

import pytest

from deltagrade.grading.run import grade
from deltagrade.lms.download import open_download
from deltagrade.lms.groups import groups_in
from deltagrade.lms.people import Person, StudentIndex
from deltagrade.lms.tables import parse_table
from support.downloads import FUNCTIONS, HANDOUT, answer, notebook, put, zipped
from support.marking import solution

ALIKE = [
    ("mia", "noor"),
    ("mia", "Mia"),
    ("rene", "rené"),
    ("rené", unicodedata.normalize("NFD", "rené")),
    ("o'neil", "oneil"),
    ("mia-li", "mia_li"),
    ("mia", "mia (1)"),
    ("王伟", "王芳"),
    ("राम", "रमा"),
    ("🦊", "🦉"),
    ("1", "2"),
    ("s1", "s2"),
    ("adaline_01", "adaline_02"),
    ("lab2_7", "lab2_8"),
    ("hw07", "hw08"),
    ("hw_20240105", "hw_20240211"),
    ("hw_40011", "hw_40012"),
    ("hw1_mia_final", "hw1_noor_final"),
]


def sent(*paths, earlier=None):
    """Each student's files, by their paths."""
    with open_download(paths, "adaline", FUNCTIONS, earlier=earlier) as download:
        return {
            sender.student: [file.path for each in sender.attempts.values() for file in each.files.values()]
            for sender in download.senders
        }


def held(*paths):
    """Whether each student is held as possibly several."""
    with open_download(paths, "adaline", FUNCTIONS) as download:
        return {sender.student: bool(sender.holds) for sender in download.senders}


@pytest.mark.parametrize("layout", ["{}.ipynb", "{}/hw.ipynb"])
@pytest.mark.parametrize("names", ALIKE)
def test_alike_names_side_by_side_are_two_students(tmp_path, names, layout):
    download = put(tmp_path / "in.zip", {layout.format(name): answer(name) for name in names})
    assert [len(files) for files in sent(download).values()] == [1, 1]


@pytest.mark.parametrize("layout", ["Friday/{}.ipynb", "Friday/{}/hw.ipynb"])
@pytest.mark.parametrize("names", ALIKE)
def test_a_folder_that_may_hold_several_students_is_held(tmp_path, names, layout):
    files = {layout.format(name): answer("the same") for name in names} | {"zed.ipynb": answer("zed")}
    assert held(put(tmp_path / "in.zip", files)) == {"Friday": True, "zed": False}


def test_the_rest_of_the_class_is_graded_beside_a_held_folder(tmp_path):
    names = ("mia/hw_loops.ipynb", "mia/hw_arrays.ipynb", "zed.ipynb")
    files = {name: notebook(solution(), f"# {name}") for name in names}
    for _ in range(2):
        mia, zed = grade("adaline", put(tmp_path / "in", files), tmp_path / "out").marks
        assert (mia.total, list(mia.grounds), zed.holds) == (None, ["several-students"], [])
        assert "hw_loops.ipynb" in mia.held and "a path of its own" in mia.holds[0].remedy
    (tmp_path / "in/mia/hw_loops.ipynb").unlink()
    assert grade("adaline", tmp_path / "in", tmp_path / "out").marks[0].holds == []


@pytest.mark.parametrize(
    "files",
    [
        {"Friday/mia.ipynb": answer(1), "Friday/noor.ipynb": notebook(HANDOUT)},
        {"Friday/mia.ipynb": answer(1), "Friday/noor.ipynb": b"cut sho"},
        {"Friday/mia.ipynb": answer(1), "Friday/noor.zip": zipped({"hw.ipynb": answer(2)})},
        {"Friday.zip": zipped({"mia.ipynb": answer(1), "noor.ipynb": answer(2)})},
    ],
)
def test_doing_as_the_hold_says_gives_every_student(tmp_path, files):
    folder = put(tmp_path / "in", files | {"zed/hw.ipynb": answer("zed")})
    assert held(folder) == {"Friday": True, "zed": False}
    assert set(sent(folder, *folder.glob("Friday*"))) == {"mia", "noor", "zed"}


@pytest.mark.parametrize(
    "names",
    [
        ("hw", "hw (1)", "Copy of hw", "Untitled3"),
        ("adaline", "adaline_fixed", "AdalineFinal", "old/adaline"),
        ("mia_lab2_v1", "Mia lab2 v2"),
        ("widrow 2027-03-01", "widrow_final_20270304_0930"),
        ("Lab 2", "Lab 2-2", "Lab 2 (1)", "Lab 2 (2)", "Lab 2 - Copy 3", "Lab 2 attempt 4"),
        ("hw03", "hw03 (1)", "hw03_final"),
        ("adaline", "whatever"),
    ],
)
def test_one_students_versions_are_not_held(tmp_path, names):
    files = {f"mia/{name}.ipynb": answer(name) for name in names}
    files |= {"mia/plots.ipynb": notebook("x = 1"), "mia/mnist.zip": zipped({"a.csv": "1"}), "zed.ipynb": b""}
    assert held(put(tmp_path / "in", files)) == {"mia": False, "zed": False}


def test_students_who_are_numbered_afresh_in_each_folder_are_not_merged(tmp_path):
    files = {f"Room {room}/{seat}.ipynb": answer(seat) for room in "123" for seat in "12"}
    assert held(put(tmp_path / "in", files)) == {f"Room {room}": True for room in "123"}


def test_words_that_the_whole_class_uses_name_nobody(tmp_path):
    files = {f"{each}/{name}.ipynb": answer(name) for each in "xyz" for name in ("blatt3", "blatt3 neu")}
    assert held(put(tmp_path / "in", files)) == dict.fromkeys("xyz", False)


@pytest.mark.parametrize(
    "names",
    [("lab_1_101_mia", "lab_1_102_noor"), ("cs50_1_7_mia", "cs50_1_8_noor"), ("hw_1_401_x", "hw_1_402_x")],
)
def test_two_plain_names_are_not_one_canvas_students(tmp_path, names):
    assert set(sent(put(tmp_path / "in", {f"{name}.ipynb": answer(name) for name in names}))) == set(names)


def test_undecodable_names_stay_apart(tmp_path):
    try:
        for name in (b"ren\xe9", b"ren\xe8", rb"ren\xe9"):
            (tmp_path / os.fsdecode(name + b".ipynb")).write_bytes(answer(name))
    except (OSError, UnicodeError):
        pytest.skip("This disk takes only Unicode names.")
    assert len(sent(tmp_path)) == 3


def test_names_of_one_spelling_keep_their_ids_as_the_class_grows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {f"{unicodedata.normalize(form, 'zoë')}.ipynb": answer(form) for form in ("NFC", "NFD")}
    first = sent(put(Path("in.zip"), files))
    files = {"abe.ipynb": answer(0)} | dict(reversed(files.items()))
    second = sent(put(Path("in.zip"), files), earlier={id: paths[0] for id, paths in first.items()})
    assert second == first | {"abe": ["in.zip/abe.ipynb"]}


@pytest.mark.parametrize(
    ("one", "other"), [("राम", "रमा"), ("सीमा", "सोम"), ("ゆうご", "ゆうこ"), ("นิด", "นุด")]
)
def test_a_vowel_sign_is_no_accent(one, other):
    roster = StudentIndex([("1", one)])
    assert [roster.find(Person((), (name,))) for name in (one, other)] == ["1", None]


def test_groups_whose_names_differ_in_punctuation_are_two():
    groups = groups_in(parse_table(b"group,student\nC,mia\nC++,noor\nC++,zed\n", "groups.csv"))
    assert [len(group.members) for group in groups] == [1, 2]


@pytest.mark.parametrize("place", ["in", "in.zip", "in/bulk.zip"])
@pytest.mark.parametrize("attachments", ["Submission attachment(s)", "Adjuntos del envio"])
def test_sakai_gives_each_student_with_their_login_and_time(tmp_path, place, attachments):
    files = {
        f"Lab 2/Kaur, Mia(mkaur)/{attachments}/hw.ipynb": answer(1),
        "Lab 2/Kaur, Mia(mkaur)/Feedback Attachment(s)/hw.ipynb": answer("the marker's"),
        "Lab 2/Kaur, Mia(mkaur)/timestamp.txt": "20270305200000123",
        f"Lab 2/Kaur, Mia (Mimi)(mkaur2)/{attachments}/hw.ipynb": answer(2),
        "Lab 2/Kaur, Mia (Mimi)(mkaur2)/timestamp.txt": "2027-03-06T01:02:03Z",
        "Lab 2/Absent, Al(aa)/comments.txt": "",
        "Lab 2/grades.csv": "",
    }
    put(tmp_path / place, files)
    with open_download([tmp_path / place.partition("/")[0]], "adaline", FUNCTIONS) as download:
        found = {
            (sender.student, sender.name): (attempt.time, [file.read() for file in attempt.files.values()])
            for sender in download.senders
            for attempt in sender.attempts.values()
        }
    assert found == {
        ("mkaur", "Kaur, Mia"): (datetime(2027, 3, 5, 20, tzinfo=UTC), [answer(1)]),
        ("mkaur2", "Kaur, Mia (Mimi)"): (datetime(2027, 3, 6, 1, 2, 3, tzinfo=UTC), [answer(2)]),
    }
