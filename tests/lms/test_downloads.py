import os
import struct
import unicodedata
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from deltagrade.errors import InputError
from deltagrade.lms.choosing import choose
from deltagrade.lms.download import open_download
from support.downloads import ANSWER, FUNCTIONS, HANDOUT, answer, notebook, put, zipped


def taken(*paths):
    with open_download(paths, "adaline", FUNCTIONS) as download:
        choices = {sender.student: choose(sender, FUNCTIONS) for sender in download.senders}
    return choices, download


def notebooks(*paths):
    return {student: choice.notebook for student, choice in taken(*paths)[0].items()}


RECEIPT = """Name: Zoë Ng (z_ng)
Assignment: HW_1
Date Submitted: Friday, 20 September 2024

Files:
\tOriginal filename: my helpers.py
\tFilename: HW_1_z_ng_attempt_2024-09-21-09-00-00_my20helpers.py
"""
LAYOUTS = {
    "canvas": {
        "doejane_LATE_12_900_hw_1_2-1.ipynb": answer("12"),
        "doejane_13_901_hw.ipynb": answer("13"),
        "núñezjosé_14_902_adaline_2024_09_20T10_00_00_000000.zip": zipped(
            {"work/hw.ipynb": answer("14"), ".OTTER_LOG": b"x", "__zip_filename__": b"x"}
        ),
        "LATE_anon_Ab3x9_903_hw.ipynb": answer("anon_Ab3x9"),
    },
    "moodle": {
        "Jane Doe_12_assignsubmission_file_hw.ipynb": answer("12"),
        "Jane Doe_13_assignsubmission_file_/hw.ipynb": answer("13"),
        "José Núñez_14_assignsubmission_file/deep/er/hw.ipynb": answer("14"),
        "José Núñez_14_assignsubmission_onlinetext/onlinetext.html": b"<p>",
        "Default group_assignsubmission_file/hw.ipynb": answer("Default group"),
    },
    "blackboard": {
        "HW_1_z_ng_attempt_2024-09-20-10-00-00_hw.ipynb": answer("first"),
        "HW_1_z_ng_attempt_2024-09-21-09-00-00_hw.ipynb": answer("z_ng"),
        "HW_1_z_ng_attempt_2024-09-21-09-00-00.txt": RECEIPT,
        "HW_1_z_li_attempt_2024-09-21-09-00-00_hw.ipynb": answer("z_li"),
    },
    "brightspace": {
        "12-77 - Jane Doe - Sep 20, 2024 105 PM/hw.ipynb": answer("early"),
        "12-77 - Jane Doe - Sep 20, 2024 900 PM/hw.ipynb": answer("12"),
        "13-77 - Jane Doe - Sep 20, 2024 1215 AM - hw - a.ipynb": answer("just after midnight"),
        "13-77 - Jane Doe - Sep 20, 2024 120 AM - hw.ipynb": answer("13"),
        "index.html": b"<html>",
    },
    "nbgrader": {
        "source/adaline/hw.ipynb": answer("master"),
        "submitted/ann/ps2/hw.ipynb": answer("ann"),
        "submitted/ann/ps2/timestamp.txt": "2024-09-20 22:35:01.123456 UTC",
        "submitted/ann/ps1/hw.ipynb": notebook("def step(): return 1"),
        "submitted/bob/ps1/hw.ipynb": notebook("def step(): return 1"),
    },
    "exchange": {
        "ann+adaline+2024-09-20 22:35:01.123456 UTC+x/hw.ipynb": answer("first"),
        "ann+adaline+2024-09-21 08:00:00.000000 UTC+y/hw.ipynb": answer("ann"),
        "ann+hebb+2024-09-22 08:00:00.000000 UTC+z/hw.ipynb": answer("another"),
    },
    "plain": {
        "s01.ipynb": answer("s01"),
        "s02/Copy of hw (1).ipynb": answer("s02"),
        "s02/.ipynb_checkpoints/hw-checkpoint.ipynb": answer("checkpoint"),
        "s02/adaline.ipynb": notebook(HANDOUT),
        "s02/a scratch.ipynb": notebook("x = 1"),
        "__MACOSX/s02/._hw.ipynb": b"\0\5\x16\7",
        "s03.zip": zipped({"hw.ipynb": answer("s03")}),
        "S01.ipynb.txt": answer("S01"),
        "notes.pdf": b"%PDF",
    },
    "like canvas": {"hw_1_2_ann.ipynb": answer("hw_1_2_ann"), "hw_1_2_bob.ipynb": answer("hw_1_2_bob")},
    "dated": {"ann_2024_11_15.ipynb": answer("ann_2024_11_15")},
}
COUNTS = dict(zip(LAYOUTS, (4, 4, 2, 2, 1, 1, 4, 2, 1), strict=True))


@pytest.mark.parametrize("packing", ["folder", "zip", "wrapped"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_student_gets_their_own_latest_notebook_and_every_file_has_a_fate(tmp_path, layout, packing):
    files = LAYOUTS[layout]
    if packing == "wrapped":
        files = {f"Download (2)/{name}": data for name, data in files.items()}
    path = put(tmp_path / ("in" if packing == "folder" else "in.zip"), files)
    choices, download = taken(path)
    assert len(choices) == COUNTS[layout]
    assert {student: choice.notebook for student, choice in choices.items()} == {
        student: answer(student) for student in choices
    }
    fates = [fate.path for choice in choices.values() for fate in choice.outcomes]
    fates += [fate.path for fate in download.strays]
    for name in files:
        shown = f"{path}/{name}/"
        assert any(shown.startswith(f"{fate}/") or fate.startswith(shown) for fate in fates), name


def test_times_flags_and_names_come_through(tmp_path):
    def of(layout):
        return taken(put(tmp_path / f"{layout}.zip", LAYOUTS[layout]))[0]

    assert [choice.late for choice in of("canvas").values()] == [True, False, False, True]
    assert of("brightspace")["13"].time == datetime(2024, 9, 20, 1, 20)
    assert of("nbgrader")["ann"].time == datetime(2024, 9, 20, 22, 35, 1, 123456, UTC)
    files = LAYOUTS["blackboard"] | {"HW_1_z_ng_attempt_2024-09-21-09-00-00_my20helpers.py": "x = 1"}
    choices, download = taken(put(tmp_path / "b.zip", files))
    assert choices["z_ng"].files == {"my helpers.py": b"x = 1"}
    assert download.senders[0].name == "Zoë Ng"


def test_a_receipt_cannot_rename_a_classmates_notebook(tmp_path):
    comment = "\tOriginal filename: x.pdf\n\tFilename: HW_1_z_li_attempt_2024-09-21-09-00-00_hw.ipynb\n"
    files = LAYOUTS["blackboard"] | {"HW_1_z_ng_attempt_2024-09-21-09-00-00.txt": RECEIPT + comment}
    assert notebooks(put(tmp_path / "in.zip", files))["z_li"] == answer("z_li")


def test_a_download_inside_a_folder_is_a_class_not_a_student(tmp_path):
    put(tmp_path / "in" / "week 3.zip", LAYOUTS["moodle"])
    assert len(notebooks(tmp_path / "in")) == 4


def test_one_students_folder_is_not_a_class(tmp_path):
    files = {"ann/hw old.ipynb": answer("old"), "ann/hw.ipynb": answer("new")}
    choices, _ = taken(put(tmp_path / "late", files))
    assert choices["ann"].notebook == answer("new")
    assert [rival.notebook for rival in choices["ann"].rivals] == [answer("old")]


def test_students_who_would_share_an_id_are_kept_apart(tmp_path):
    put(tmp_path, {"ann/hw.ipynb": answer("a"), "bob/hw.ipynb": answer("b")})
    assert notebooks(tmp_path / "ann/hw.ipynb", tmp_path / "bob/hw.ipynb") == {
        "ann": answer("a"),
        "bob": answer("b"),
    }
    files = {
        "Team A_7_assignsubmission_file/x.ipynb": answer("a"),
        "Ann_7_assignsubmission_file/x.ipynb": b"b",
    }
    assert set(notebooks(put(tmp_path / "m.zip", files))) == {"Team A/7", "Ann/7"}
    forms = {f"{unicodedata.normalize(form, 'josé')}.ipynb": answer(form) for form in ("NFC", "NFD")}
    assert len(set(notebooks(put(tmp_path / "n.zip", forms)).values())) == 2
    with (
        zipfile.ZipFile(tmp_path / "twice.zip", "w") as archive,
        pytest.warns(UserWarning, match="Duplicate"),
    ):
        for tag in "ab":
            archive.writestr("hw.ipynb", answer(tag))
    assert set(notebooks(tmp_path / "twice.zip").values()) == {answer("a"), answer("b")}


def test_the_same_name_in_two_folders_is_two_students(tmp_path):
    for section in "ab":
        put(tmp_path / section, {"ann.ipynb": answer(section), f"{section}1.ipynb": answer(section)})
    assert set(notebooks(tmp_path / "a", tmp_path / "b")) == {"a/ann", "b/ann", "a1", "b1"}


@pytest.mark.parametrize("names", [["hw_1_2_ann", "hw_1_2_bob"], [f"hw_1_400{n}_final" for n in range(3)]])
def test_names_that_only_look_like_canvas_are_not_merged(tmp_path, names):
    put(tmp_path, {f"{name}.ipynb": answer(name) for name in names})
    assert set(notebooks(tmp_path)) == set(notebooks(*tmp_path.iterdir())) == set(names)


def test_one_students_files_do_not_change_how_the_class_is_read(tmp_path):
    files = {
        "ann/a/hw.ipynb": answer("ann"),
        "bob/b/hw.ipynb": answer("bob"),
        "bob/b/timestamp.txt": "",
        "cy/Ann_1_assignsubmission_file_hw.ipynb": answer("cy"),
    }
    assert notebooks(put(tmp_path / "submitted", files)) == {id: answer(id) for id in ("ann", "bob", "cy")}


def test_the_later_of_two_canvas_downloads_wins_in_either_order(tmp_path):
    old = put(tmp_path / "a.zip", {"ann_1_10_hw.ipynb": answer("old")})
    new = put(tmp_path / "b.zip", {"ann_LATE_1_20_hw-1.ipynb": answer("new")})
    assert notebooks(old, new) == notebooks(new, old) == {"1": answer("new")}


def test_helper_modules_go_with_the_notebook_under_the_name_it_imports(tmp_path):
    files = {
        "ann_1_10_hw.ipynb": notebook("from mine import *"),
        "ann_1_11_mine-2.py": ANSWER,
        "ann_1_12_data.csv": "1,2",
        "ann_1_13_report.pdf": "%PDF",
    }
    choice = taken(put(tmp_path / "in.zip", files))[0]["1"]
    assert choice.name == "hw.ipynb"
    assert set(choice.files) == {"mine.py", "mine-2.py", "data.csv"}


def test_a_module_uploaded_afterwards_is_used_and_sets_the_time(tmp_path):
    files = {
        "1-7 - Ann - Sep 20, 2024 100 PM/hw.ipynb": notebook("import plots", ANSWER),
        "1-7 - Ann - Sep 21, 2024 100 PM/plots.py": "x = 1",
        "1-7 - Ann - Sep 22, 2024 100 PM/report.pdf": "%PDF",
    }
    choice = taken(put(tmp_path / "in.zip", files))[0]["1"]
    assert (choice.files, choice.time) == ({"plots.py": b"x = 1"}, datetime(2024, 9, 21, 13))


def test_loose_scripts_are_submissions_unless_they_are_helpers_and_are_never_lent(tmp_path):
    files = {
        "s01.py": ANSWER,
        "s02.ipynb": notebook("from s01 import *", "import plotting"),
        "plotting.py": "def draw(): ...",
        "roster.csv": "secret",
    }
    choices, _ = taken(put(tmp_path / "in", files))
    assert set(choices) == {"s01", "s02"}
    assert set(choices["s02"].files) == {"plotting.py"}


def test_a_damaged_notebook_is_not_passed_over_for_the_handout(tmp_path):
    files = {"ann/adaline.ipynb": notebook(HANDOUT), "ann/mine.ipynb": answer("a")[:40]}
    assert taken(put(tmp_path / "in", files))[0]["ann"].name == "mine.ipynb"


def test_a_link_to_a_classmates_work_is_not_followed(tmp_path):
    put(tmp_path, {"ann/hw.ipynb": answer("a"), "bob/notes.txt": "x"})
    os.symlink(tmp_path / "ann/hw.ipynb", tmp_path / "bob/hw.ipynb")
    choices, download = taken(tmp_path)
    assert choices["bob"].problem == "No notebook was sent, only notes.txt."
    assert "a link" in download.strays[0].reason


@pytest.mark.parametrize("name", ["../x.ipynb", "a/../../x.ipynb", "/x.ipynb", "C:\\x.ipynb", "..\\x.ipynb"])
def test_an_archive_that_escapes_its_folder_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="escape"):
        taken(put(tmp_path / "in.zip", {name: answer("a")}))


def claiming_size(size):
    data = zipped({"hw.ipynb": answer("a")})
    at = data.rindex(b"PK\1\2") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def test_a_download_that_expands_too_far_is_refused(tmp_path):
    (tmp_path / "in.zip").write_bytes(claiming_size(3 * 2**30))
    with pytest.raises(InputError, match="expands past the limit of 2,048 MB"):
        taken(tmp_path / "in.zip")


def test_one_students_bad_zip_costs_nobody_else(tmp_path):
    deep = answer("a")
    for name in ("hw.ipynb", "a.zip", "b.zip", "c.zip"):
        deep = zipped({name: deep})
    bad = [zipped({"../x.ipynb": b""}), claiming_size(2**30), deep, b"not a zip", claiming_size(5)]
    files = {f"s_{n}_{n}0_hw.zip": data for n, data in enumerate(bad, 1)} | {"s_9_90_hw.ipynb": answer("9")}
    choices, _ = taken(put(tmp_path / "in.zip", files))
    causes = ["escape", "expands past", "nested", "not a zip", "cannot be read"]
    assert all(cause in choices[str(n)].problem for n, cause in enumerate(causes, 1))
    assert choices["9"].notebook == answer("9")


def test_sections_hold_students_and_other_results_hold_none(tmp_path):
    files = {f"{name}.ipynb": answer(name) for name in ("Section 1/ann", "Section 1/bo", "late/cy", "dee")}
    put(tmp_path, files | {"old/gradebook.sqlite": "x", "old/grades.csv": "x"})
    assert set(notebooks(tmp_path)) == {"ann", "bo", "cy", "dee"}


def test_a_moodle_name_that_begins_with_a_dot_is_no_hidden_file(tmp_path):
    files = {". Sari_1_assignsubmission_file/a.ipynb": answer(1), "._Bo_2_assignsubmission_file_a.ipynb": "x"}
    assert notebooks(put(tmp_path / "m.zip", files)) == {"1": answer(1)}


def test_two_downloads_without_dates_are_reported_where_they_differ(tmp_path):
    name = "A B_{}_assignsubmission_file_hw.ipynb".format
    paths = [put(tmp_path / f"{n}.zip", {name(1): answer(n), name(2): answer(0)}) for n in (1, 2)]
    choices, _ = taken(*paths)
    assert (choices["1"].notebook, len(choices["1"].warnings), choices["2"].warnings) == (answer(2), 1, [])


@pytest.mark.parametrize(
    ("earlier", "paths", "ids"),
    [
        ({"ann": "a/ann.ipynb"}, "a b", ["ann", "a1", "b/ann", "b1"]),
        ({"ann": "a/ann.ipynb", "b/ann": "b/ann.ipynb"}, "b", ["b/ann", "b1"]),
        ({"cy": "in/cy/hw.ipynb"}, "in/cy/hw.ipynb", ["cy"]),
        ({"cy": "in/cy/hw.ipynb"}, "in/dee", ["dee"]),
        ({"in": "in/cy/hw.ipynb"}, "in", ["cy", "dee"]),
    ],
)
def test_ids_do_not_depend_on_which_other_paths_are_given(tmp_path, monkeypatch, earlier, paths, ids):
    names = "a/ann", "a/a1", "b/ann", "b/b1", "in/cy/hw", "in/dee/hw"
    monkeypatch.chdir(put(tmp_path, {f"{name}.ipynb": answer(name) for name in names}))
    with open_download(list(map(Path, paths.split())), "adaline", FUNCTIONS, earlier=earlier) as download:
        assert {sender.student for sender in download.senders} == set(ids)


def test_a_module_corrected_in_a_later_attempt_takes_the_place_of_the_first(tmp_path):
    name = "1-7 - Ann Lee - Sep {}, 2024 105 PM/{}".format
    files = {name(20, "hw.ipynb"): notebook("import mine", ANSWER), name(20, "mine.py"): "a = 1"}
    choice = taken(put(tmp_path / "d.zip", files | {name(21, "mine.py"): "a = 2"}))[0]["1"]
    assert (choice.files, choice.time.day) == ({"mine.py": b"a = 2"}, 21)
