import zipfile
from pathlib import Path

import pytest

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.lms.roster import Filing, RosterIndex, read_roster
from support.course import finals, gradescope, rows, run, work
from support.downloads import put

ROSTER = """student,name,github,email,section
a1,Ann Lee,ann-lee,al@uni.example,1
a2,Bob Ray,ann,br@uni.example,1
a3,Zoë Müller,zm,zm9@uni.example,2
a4,Cy Dee,cy1,cd1@uni.example,2
a5,Cy Dee,cy2,cd2@uni.example,3
"""
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab (5)
    Points Possible,,,,,20
"Lee, Ann",11,,al,A,
"Ray, Bob",12,,br,A,
"Müller, Zoë",13,,zm9,A,
"""
WORKSHEET = """Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Last modified (grade)
Participant 1,Ann Lee,al@uni.example,Submitted,Owls,,100.00,-
Participant 2,Bob Ray,br@uni.example,Submitted,Owls,,100.00,-
Participant 3,Cy Dee,cd@uni.example,No submission,Larks,,100.00,-
"""
RESULTS = Path("results")


@pytest.fixture(autouse=True)
def files(lab):
    put(Path(), {"roster.csv": ROSTER, "canvas.csv": CANVAS, "worksheet.csv": WORKSHEET})


def grade(lab, files, *options, name="in"):
    return run("grade", lab, put(Path(name), files), "--out", RESULTS, *options)


def uploaded(sheet="canvas.csv", column=-1):
    run("export", RESULTS, "--sheet", sheet, "--out", "upload.csv")
    return [
        line.split(",")[column]
        for line in Path("upload.csv").read_text().splitlines()[1:]
        if "Possible" not in line
    ]


@pytest.mark.parametrize(
    ("filed_as", "name", "lms", "meant"),
    [
        ("A1", "", "", ["a1"]),
        ("hw1-ann-lee", "", "", ["a1"]),
        ("lab-2-ann", "", "", ["a2"]),
        ("hw1-ann-smith", "", "", []),
        ("Muller_Zoe_homework", "", "", ["a3"]),
        ("zm9@mail.example", "", "", ["a3"]),
        ("cy_dee", "", "", ["a4", "a5"]),
        ("3", "", "", []),
        ("Mueller_Zoe", "", "", ["a3"]),
        ("Bob Ray - final v2", "", "", ["a2"]),
        ("4711", "leeann", "canvas", ["a1"]),
        ("br", "", "blackboard", ["a2"]),
        ("88", "cd2 Cy Dee", "brightspace", ["a5"]),
    ],
)
def test_whom_a_name_means(filed_as, name, lms, meant):
    index = RosterIndex(read_roster(Path("roster.csv")))
    assert [each.id for each in index.meant({"": Filing((filed_as,), name, lms)}, "lab")[""]] == meant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,name\na1,Ann\nA1,Bob\n", "line 3: the id A1 is on an earlier row"),
        ("student,name\n,Ann\n", "line 2: Ann has no id"),
        ("student,name\na1,Lee, Ann\n", "Put quotes"),
        ("student,name\n", "lists no students"),
        ("a1,Ann\n", "is no roster"),
    ],
)
def test_an_unclear_roster_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_roster(put(Path(), {"bad.csv": text}) / "bad.csv")


def test_clones_reach_the_sheet_and_nobody_is_zeroed_while_work_is_unmatched(lab):
    clones = {"delta-ann-lee/hw.ipynb": work(), "delta-xx_zed/hw.ipynb": work(error=False)}
    assert "Held: not-on-roster (1)" in grade(lab(), clones, "--roster", "roster.csv")
    assert run("accept", RESULTS, "a1") and rows(RESULTS)["a1"]["name"] == "Ann Lee"
    with pytest.raises(InputError, match="may belong to those who seem to have sent nothing"):
        run("accept", RESULTS, "--kind", "missing")
    grade(lab(), clones, "--match", "delta-xx_zed=zm")
    run("accept", RESULTS, "--all")
    assert finals(RESULTS) == {"a1": 100, "a2": "missing", "a3": 40, "a4": "missing", "a5": "missing"}
    run("override", RESULTS, "cy1", 55, "--reason", "Oral")
    run("accept", RESULTS, "--kind", "missing")
    assert (uploaded(), finals(RESULTS)["a4"]) == (["20.00", "0.00", "8.00"], 55)
    grade(lab(), {"delta-ann/hw.ipynb": work(net=False), "cy1.ipynb": work()}, name="late")
    assert finals(RESULTS) == {"a1": 100, "a2": 60, "a3": 40, "a4": "old-override", "a5": 0}


def test_two_pieces_of_work_that_fit_one_student_wait_for_a_choice(lab):
    both = {"ann_lee.ipynb": work(), "al.ipynb": work(net=False)}
    assert "all fit Ann Lee (a1)" in grade(lab(), both, "--roster", "roster.csv")
    assert [finals(RESULTS)[each] for each in ("a1", "al", "ann_lee")] == [
        "missing",
        "not-on-roster",
        "not-on-roster",
    ]
    for chosen, mark in (("al", 60), ("ann_lee", 100), ("al", 60)):
        for options in (("--match", f"{chosen}=a1"), ()):
            assert "all fit" not in grade(lab(), both, *options)
            assert (finals(RESULTS)["a1"], len(finals(RESULTS))) == (mark, 5)
    grade(lab(), both, "--attempt", "best")
    assert finals(RESULTS)["a1"] == 100
    grade(lab(), both, "--match", "ann_lee=a2")
    assert (finals(RESULTS)["a1"], finals(RESULTS)["a2"]) == (60, 100)
    grade(lab(), both, "--match", "ann_lee=")
    assert (finals(RESULTS)["a2"], finals(RESULTS)["ann_lee"]) == ("missing", "not-on-roster")


@pytest.mark.parametrize("held_first", [False, True])
@pytest.mark.parametrize("options", [("--same-person",), ("--match", "al=a1")])
def test_a_resubmission_under_another_name_is_an_attempt(lab, options, held_first):
    lab, again = lab(question=True), {"al.ipynb": work(answer="x")}
    first = {"hw1-ann-lee/hw.ipynb": work(net=False, answer="x"), "hw1-zm/hw.ipynb": work(answer="y")}
    grade(lab, first, "--roster", "roster.csv")
    with Gradebook.open(RESULTS) as book:
        book.mark_question("a1", "why", 7)
    before = finals(RESULTS) if run("accept", RESULTS, "--kind", "missing") else {}
    if held_first:
        grade(lab, again, name="again")
        assert finals(RESULTS)["a1"] == "not-on-roster"
    for _ in range(2):
        grade(lab, again, *options, name="again")
        grade(lab, first)
        assert finals(RESULTS) == before | {"a1": 97}
    assert "* 2. " in run("attempts", RESULTS, "a1")
    grade(lab, first | {"hw1-ann-lee/hw.ipynb": work(error=False, answer="x")})
    assert "* 3. " in run("attempts", RESULTS, "a1") and finals(RESULTS)["a1"] < 97
    run("forget", "a1", RESULTS, "--yes")
    assert not [path for path in RESULTS.glob("*.*") if b"ann-lee" in path.read_bytes()]


def test_a_mark_is_final_again_once_the_other_work_is_accepted_as_someone_elses(lab):
    grade(lab(), {"al.ipynb": work()}, "--roster", "roster.csv")
    grade(lab(), {"ann_lee.ipynb": work(net=False)}, name="again")
    assert "results: ann_lee" in run("forget", "a1", RESULTS)
    run("accept", RESULTS, "ann_lee")
    assert (finals(RESULTS)["a1"], finals(RESULTS)["ann_lee"]) == (100, 60)


def test_a_file_that_is_matched_to_late_work_is_late_too(lab):
    grade(lab(), {"leeann_LATE_11_91_hw.ipynb": work(net=False)}, "--roster", "canvas.csv")
    run("deadline", RESULTS, "--due", "2027-03-05", "--zone", "UTC", "--percent", 10)
    grade(lab(), {"mailed.ipynb": work()}, "--match", "mailed=11", name="again")
    assert (rows(RESULTS)["11"]["score"], finals(RESULTS)["11"]) == ("100", "late")


@pytest.mark.parametrize(
    "footer",
    [
        "Total students: 5,,,,",
        "TOTAL,,,,9",
        ",Total,5,,",
        "5 students",
        "Printed by:,registrar",
        "Page 1 of 1",
    ],
)
def test_a_footer_is_no_student(footer):
    put(Path(), {"long.csv": f"{ROSTER}a6,Page Count,,,\na7,,,,\n,,,,\n{footer}\n"})
    assert [each.id for each in read_roster(Path("long.csv")).listings] == [f"a{n}" for n in range(1, 8)]


def test_a_part_of_a_name_is_answered_with_those_who_have_it(lab):
    grade(lab(), {"al.ipynb": work()}, "--roster", "roster.csv")
    with pytest.raises(InputError, match=r"mean a4 \(Cy Dee\) or a5"):
        run("override", RESULTS, "Dee", 5, "--reason", "Oral")
    assert "1 submission came" in run("deadline", RESULTS, "--due", "2027-03-05", "--zone", "UTC")


def test_a_roster_that_comes_late_keeps_the_history_the_shares_and_the_lmss_ids(lab):
    download = {"leeann_11_91_hw.ipynb": work(answer="a"), "raybob_LATE_12_92_hw.ipynb": work(answer="b")}
    grade(lab(question=True), download)
    run("override", RESULTS, "11", 20, "--check", "net-input-is-weighted-sum", "--reason", "Typo")
    run("share", RESULTS, "--to", "kim", "--out", "shares")
    with Gradebook.open("shares/kim") as share:
        for student in ("11", "12"):
            share.mark_question(student, "why", 10)
    assert "0 marked in this run" in grade(lab(question=True), download, "--roster", "roster.csv")
    run("merge", RESULTS, "shares/kim")
    put(Path(), {"times.csv": "ID,time\n12,2027-03-06 10:00\n"})
    run("deadline", RESULTS, "--due", "2027-03-05", "--zone", "UTC", "--percent", 10, "--times", "times.csv")
    assert list(finals(RESULTS).items())[:3] == [("a1", 80), ("a2", 90), ("a3", "missing")]
    assert uploaded() == ["16.00", "18.00"]
    run("export", RESULTS, "--feedback", "feedback.zip")
    assert zipfile.ZipFile("feedback.zip").namelist() == [
        "leeann_11_91_feedback.ipynb",
        "raybob_12_92_feedback.ipynb",
    ]
    grade(lab(question=True), {"a1.ipynb": work(error=False, answer="a")}, name="repair")
    assert (rows(RESULTS)["a1"]["score"], len(rows(RESULTS))) == ("40", 5)


def test_an_lmss_own_id_decides_over_a_namesake(lab):
    grade(lab(), {"leeann_11_91_hw.ipynb": work(), "raybob_99_92_hw.ipynb": work()}, "--roster", "canvas.csv")
    assert finals(RESULTS) == {"11": 100, "12": "missing", "13": "missing", "99": "not-on-roster"}


def test_partners_are_found_though_the_groups_file_has_ids_that_the_roster_lacks(lab):
    members = "Red,11,Ann Lee\nRed,12,Bob Ray\nRed,14,Cy Dee\n"
    put(Path(), {"groups.csv": f"group_name,canvas_user_id,name\n{members}"})
    download = {"red_11_91_hw.ipynb": work()}
    grade(lab(), download, "--roster", "roster.csv", "--groups", "groups.csv")
    assert [finals(RESULTS)[each] for each in ("a1", "a2", "14", "a4")] == [
        100,
        100,
        "not-on-roster",
        "missing",
    ]


def test_a_worksheet_gives_a_teams_mark_to_its_members(lab):
    grade(lab(), {"Owls_3_assignsubmission_file/hw.ipynb": work(net=False)}, "--roster", "worksheet.csv")
    assert finals(RESULTS) == {
        "3": 60,
        "al@uni.example": 60,
        "br@uni.example": 60,
        "cd@uni.example": "missing",
    }
    run("accept", RESULTS, "Cy Dee")
    assert uploaded("worksheet.csv", 5) == ["60.00", "60.00", "0.00"]
    assert len(run("term", RESULTS).splitlines()) == 4


def test_gradescopes_export_gives_ids_times_and_groups(lab):
    ann, bob, zoe = (
        ("Ann Lee", "007", "al@uni.example"),
        ("Bob Ray", "", "br@uni.example"),
        ("Zoë M", "9", "zm9@uni.example"),
    )
    export = gradescope(
        [
            ([bob, ann], "2027-03-05 16:30:00.123456000 -08:00", work()),
            ([zoe], "2027-03-05 23:00:00 Z", work(net=False)),
        ]
    )
    export = {
        name: each.replace("\nsubmission_902", "\n...\nsubmission_902") if name.endswith("yml") else each
        for name, each in export.items()
    }
    assert "2 marked" in grade(lab(), export, name="submissions.zip")
    run("deadline", RESULTS, "--due", "2027-03-05", "--zone", "UTC", "--percent", 10)
    assert finals(RESULTS) == {"007": 90, "9": 60, "br@uni.example": 90}
    assert uploaded() == ["18.00", "18.00", "12.00"]


def test_extra_credit_passes_the_maximum_only_when_it_is_meant(lab):
    grade(lab(question=True), {"al.ipynb": work(answer="a"), "br.ipynb": work(net=False, answer="b")})
    with pytest.raises(InputError, match="say that it is extra credit"):
        run("override", RESULTS, "br", 99, "--code", "--reason", "Bonus")
    run("override", RESULTS, "br", 99, "--code", "--reason", "Bonus", "--extra-credit")
    run("reweight", RESULTS, "why", 10, "--extra-credit", "--apply")
    with Gradebook.open(RESULTS) as book:
        book.mark_question("al", "why", 9)
        book.mark_question("br", "why", 0)
    assert uploaded() == ["22.00", "22.00"]
    assert "Moodle skips a grade above" in run(
        "export", RESULTS, "--sheet", "worksheet.csv", "--out", "moodle.csv"
    )


def test_the_summary_leaves_held_zeros_out_and_export_suggests_matching(lab):
    blank = work().replace(b"return", b"raise NotImplementedError()  #")
    blank = blank.replace(b"X @ w[1:] + w[0]", b"").replace(b"sum()", b"")
    summary = grade(lab(), {"al.ipynb": work(), "x.ipynb": work(net=False), "blank.ipynb": blank})
    assert "mean 80, median 80, lowest 60; 1 with full marks. Held and left out: 1." in summary
    assert "add --match STUDENT=ROW" in run("export", RESULTS, "--sheet", "canvas.csv", "--out", "upload.csv")


def test_a_share_still_merges_once_its_work_is_an_earlier_attempt(lab):
    lab, sent = lab(question=True), {"odd.ipynb": work(net=False, answer="x"), "al.ipynb": work(answer="x")}
    grade(lab, sent, "--roster", "roster.csv")
    run("share", RESULTS, "--to", "kim", "--to", "raj", "--out", "shares")
    with Gradebook.open("shares/raj") as share:
        share.mark_question("odd", "why", 6)
    grade(lab, sent, "--match", "odd=a1", "--match", "al=a1")
    assert "kim: nothing new" in run("merge", RESULTS, "shares/kim", "shares/raj")
    assert finals(RESULTS)["a1"] == 96
    assert "answers to them: why." in run("release", lab, "--solution", "--out", "solution")
