"""A made-up term, from three downloads to one uploaded sheet.

Each student's story is drawn first. The marks that are due are worked out from those stories with plain
arithmetic, at the end of this file, without any of the grader's code.
"""

import csv
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import product
from math import ceil, floor

from deltagrade.gradebook import Gradebook
from support.course import blackboard, gradescope, rows, run, tiny_assignment, work
from support.downloads import put

FIRST = [
    "Ada",
    "Bo",
    "Chloé",
    "Dev",
    "Eun",
    "Femi",
    "Gus",
    "Hana",
    "Ivo",
    "Jun",
    "Kai",
    "Lena",
    "Max",
    "Noor",
    "Will",
]
LAST = ["Abara", "Berg", "Chen", "Díaz", "Eze", "Falk", "Gill", "Haas", "Ito", "O'Neil"]
DUE = {
    "hw1": datetime(2027, 2, 5, 23, 59),
    "hw2": datetime(2027, 2, 19, 23, 59),
    "hw3": datetime(2027, 3, 5, 23, 59),
}
COLUMN_POINTS = {"hw1": 10, "hw2": 25, "hw3": 50}
SLIP_DAYS = 3
# Each answer to the question, with the items of the rubric that it earns.
ANSWERS = {
    "So that errors of either sign count, and it is smooth.": ["Signs do not cancel", "It is smooth"],
    "So that errors of either sign count.": ["Signs do not cancel"],
    "It has a gradient everywhere.": ["It is smooth"],
    "Tradition.": [],
}
RUBRIC_IN_THE_END = {"Signs do not cancel": 6, "It is smooth": 2.5}


@dataclass(frozen=True)
class Sent:
    net: bool
    error: bool
    hours_late: int
    answer: str | None = None

    def time(self, assignment):
        return DUE[assignment] + timedelta(hours=self.hours_late)

    def notebook(self, top=""):
        return work(self.net, self.error, answer=self.answer, top=top)


@dataclass
class Story:
    number: int
    first: str
    last: str
    hw1: list[Sent] = field(default_factory=list)
    hw2: Sent | None = None
    hw3: list[Sent] = field(default_factory=list)

    def __post_init__(self):
        self.id, self.login, self.name = (
            str(5000 + self.number),
            f"u{self.number:03}x",
            f"{self.first} {self.last}",
        )
        self.canvas_name = "".join(filter(str.isalpha, self.last + self.first)).lower()


def draw_stories():
    rng = random.Random(16)

    def sent(hours, answer=None):
        return Sent(*rng.choice([(True, True), (True, True), (True, False), (False, True)]), hours, answer)

    def hours():
        return rng.choice([-30, -30, -5, -5, -1, 3, 27, 50, 100])

    stories = [Story(number, *name) for number, name in enumerate(product(FIRST, LAST))]
    for story in stories:
        if story.number % 25 != 7:
            story.hw1 = [sent(hours(), rng.choice(list(ANSWERS)))]
        if story.hw1 and story.number % 10 == 3:
            story.hw1.append(sent(story.hw1[0].hours_late + 26, story.hw1[0].answer))
        if story.number % 30 != 11:
            story.hw3 = [
                sent(hour) for hour in sorted(rng.sample([-30, -2, 4, 30], 1 + (story.number % 5 == 0)))
            ]
    for start in range(0, 147, 3):  # The last three send nothing.
        shared = sent(hours())
        for story in stories[start : start + 3]:
            story.hw2 = shared
    return stories


STORIES = draw_stories()
EXTENDED, APPEALED, CHOSEN, EXCUSED = STORIES[4], STORIES[8], STORIES[15], STORIES[21]


def grade_first(folder, common):
    """From Canvas, with resubmissions, a rubric, and a question that two assistants mark."""
    lab, results = tiny_assignment(folder, "hw1", question=True), folder / "r1"

    def take_in(turn):
        files, times = {}, "student,time\n"
        for story in (story for story in STORIES if story.hw1):
            sent = story.hw1[place := min(turn, len(story.hw1) - 1)]
            late = "_LATE" if sent.hours_late > 0 else ""
            name = f"{story.canvas_name}{late}_{story.id}_{70000 + 1000 * place + story.number}_hw.ipynb"
            files[name] = sent.notebook(f"Name: {story.name}, version {place}")
            times += f"{story.id},{sent.time('hw1')}\n"
        run(
            "grade",
            lab,
            put(folder / f"submissions{turn}.zip", files),
            "--out",
            results,
            *(() if turn else common),
        )
        put(folder, {"times.csv": times})
        set_deadline(results, "hw1", "--times", folder / "times.csv")

    take_in(0)
    put(folder, {"rubric.csv": "question,item,points\nwhy,Signs do not cancel,6\nwhy,It is smooth,4\n"})
    run("rubric", results, folder / "rubric.csv")
    run("share", results, "--to", "kim", "--to", "raj", "--out", folder / "shares")
    answers = {story.id: story.hw1[0].answer for story in STORIES if story.hw1}
    for assistant in ("kim", "raj"):
        with Gradebook.open(folder / "shares" / assistant) as share, share.transaction():
            items = {item.text: item.item for item in share.rubric().of("why")}
            for student in share.students():
                share.mark_question(
                    student.id,
                    "why",
                    0,
                    rubric=map(items.get, ANSWERS[answers[student.id]]),
                    author=assistant,
                )
    take_in(1)
    merged = run("merge", results, folder / "shares/kim", folder / "shares/raj")
    assert "why, kim: " in merged and "over 72" in merged and "Identical" not in merged
    put(folder, {"rubric.csv": "question,item,points\nwhy,it is smooth,2.5\n"})
    run("rubric", results, folder / "rubric.csv")
    run("override", results, APPEALED.name, 104, "--extra-credit", "--reason", "Found a slip in the handout")
    return results


def grade_second(folder, common):
    """From Gradescope, in threes. It knows students by their addresses."""
    groups = [STORIES[start : start + 3] for start in range(0, 147, 3)]
    export = gradescope(
        (
            [(story.name, "", f"{story.login}@uni.example") for story in group],
            f"{group[0].hw2.time('hw2')}.000000000 Z",
            group[0].hw2.notebook(f"Group {group[0].number}"),
        )
        for group in groups
    )
    run(
        "grade",
        tiny_assignment(folder, "hw2"),
        put(folder / "export.zip", export),
        "--out",
        folder / "r2",
        *common,
    )
    set_deadline(folder / "r2", "hw2")
    run("extend", folder / "r2", EXTENDED.login, "--until", DUE["hw2"] + timedelta(days=2))
    return folder / "r2"


def grade_third(folder, common):
    """From Blackboard, where the best attempt counts."""
    files = {
        blackboard(story.login, f"{sent.time('hw3'):%d-%H%M}"): sent.notebook(
            f"{story.login} {sent.hours_late}"
        )
        for story in STORIES
        for sent in story.hw3
    }
    download = put(folder / "gradebook_Lab.zip", files)
    run(
        "grade",
        tiny_assignment(folder, "hw3"),
        download,
        "--out",
        folder / "r3",
        "--attempt",
        "best",
        *common,
    )
    set_deadline(folder / "r3", "hw3")
    run("attempts", folder / "r3", CHOSEN.id, "--use", 2)
    return folder / "r3"


def set_deadline(results, assignment, *more):
    run("deadline", results, "--due", DUE[assignment], "--zone", "UTC", "--percent", 10, "--cap", 40, *more)


def test_every_final_mark_reaches_the_sheet(tmp_path):
    sheet = "Student,ID,SIS User ID,SIS Login ID,Section,HW1 (71),Quiz (72),HW2 (73),HW3 (74)\n"
    sheet += "    Points Possible,,,,,10,5,25,50\n"
    for story in STORIES:
        excused = "EX" if story is EXCUSED else ""
        sheet += f'"{story.last}, {story.first}",{story.id},,{story.login},A,,4,{excused},\n'
    put(tmp_path, {"canvas.csv": sheet})
    common = ("--roster", tmp_path / "canvas.csv", "--jobs", 2)
    term = [grade(tmp_path, common) for grade in (grade_first, grade_second, grade_third)]
    for results in term:
        run("accept", results, "--kind", "missing")
    run("term", *term, "--slip-days", SLIP_DAYS, "--apply", "--out", tmp_path / "term.csv")
    run("export", *term, "--sheet", tmp_path / "canvas.csv", "--out", tmp_path / "upload.csv")

    due = {story.id: marks_due(story) for story in STORIES}
    table = rows(tmp_path / "term.csv")
    assert {
        id: ({name: Fraction(row[name]) for name in DUE}, int(row["slip_days_used"]))
        for id, row in table.items()
    } == due
    assert [row["name"] for row in table.values()] == [f"{story.last}, {story.first}" for story in STORIES]
    header, _, *uploaded = csv.reader((tmp_path / "upload.csv").read_text(encoding="utf-8").splitlines())
    assert header[5:] == ["HW1 (71)", "HW2 (73)", "HW3 (74)"]
    cells = {id: [scaled(marks[name], name) for name in DUE] for id, (marks, _) in due.items()}
    cells[EXCUSED.id][1] = "EX"
    assert {row[1]: row[5:] for row in uploaded} == cells
    assert {days for _, days in due.values()} == {0, 1, 2, 3}
    assert "Slip days" not in run("term", *term, "--apply")


def marks_due(story):
    """A student's three final marks, and the slip days that they spend."""
    marks, left = {}, SLIP_DAYS
    for name, (points, days) in {"hw1": first(story), "hw2": second(story), "hw3": third(story)}.items():
        spent = min(left, days)
        if penalty(days - spent) == penalty(days):  # The cap would swallow them.
            spent = 0
        marks[name], left = max(0, points - penalty(days - spent)), left - spent
    return marks, SLIP_DAYS - left


def first(story):
    if not story.hw1:
        return 0, 0
    sent = story.hw1[-1]
    points = (
        40 * sent.net
        + 50 * sent.error
        + sum(Fraction(RUBRIC_IN_THE_END[item]) for item in ANSWERS[sent.answer])
    )
    return 104 if story is APPEALED else points, days_late(sent)


def second(story):
    if not story.hw2:
        return 0, 0
    extension = 2 if story is EXTENDED else 0  # The work is filed under a partner, who has none.
    return 40 * story.hw2.net + 60 * story.hw2.error, max(0, days_late(story.hw2) - extension)


def third(story):
    attempts = [(40 * sent.net + 60 * sent.error, days_late(sent)) for sent in story.hw3] or [(0, 0)]
    return (
        attempts[1]
        if story is CHOSEN
        else max(reversed(attempts), key=lambda each: each[0] - penalty(each[1]))
    )


def days_late(sent):
    return max(0, ceil(sent.hours_late / 24))


def penalty(days):
    return min(40, 10 * days)


def scaled(mark, assignment):
    hundredths = floor(Fraction(mark) * COLUMN_POINTS[assignment] + Fraction(1, 2))
    return f"{hundredths // 100}.{hundredths % 100:02}"
