"""The dates on Moodle's grading worksheet. Its download has none, so lateness is known only from here."""

import re
from collections.abc import Mapping
from datetime import datetime

from deltagrade.errors import InputError
from deltagrade.export.sheets import Sheet, StudentRow
from deltagrade.gradebook import Gradebook, Student
from deltagrade.gradebook.adjusting import late_policy, roster
from deltagrade.gradebook.lateness import LatePolicy
from deltagrade.gradebook.partners import times_of_groups
from deltagrade.lms.tables import Table
from deltagrade.lms.times import moodle_deadlines_in, parse_moment

_DATE = re.compile(r"\b20\d\d\b.*\d:\d\d")


def grant_extensions(book: Gradebook, table: Table) -> list[str]:
    """Enters the later deadlines that a worksheet shows for some students. Returns a line for each."""
    if not (policy := late_policy(book)):
        return []
    deadlines = moodle_deadlines_in(table, policy.zone)
    students = roster(book).find_all([person for person, _ in deadlines])
    granted = []
    with book.transaction():
        for person, due in deadlines:
            if not (student := students[person]):
                continue
            # One that was entered and then withdrawn or shortened stays so.
            entered = [each.text for each in book.history(student) if each.kind == "extension" and each.text]
            known = [policy.due, *map(datetime.fromisoformat, entered)]
            if policy.instant(due) > max(map(policy.instant, known)):
                book.enter(student, "extension", text=due.isoformat())
                granted.append(f"{person} has until {policy.shown(due)}, as the worksheet says.")
    return granted


def use_dates(book: Gradebook, sheet: Sheet, seated: Mapping[int, str]) -> tuple[list[str], dict[str, str]]:
    """Once lateness costs marks, enters the time of all work that has none. `seated` has each line's student.

    Returns cautions, and by submitter, why a mark cannot be exported until a time is given.
    """
    policy = late_policy(book)
    if sheet.lms != "moodle" or not policy or not policy.percent:
        return [], {}
    cautions, unknown = grant_extensions(book, sheet.table), {}
    students = {student.id: student for student in book.students()}
    times: dict[str, datetime] = {}
    for seat in sheet.seats:
        if (student := students.get(seated.get(seat.row.line, ""))) and seat.submitted not in ("", "-"):
            try:
                moment = _moment(sheet, seat, policy)
                times[student.id] = max(moment, times.get(student.id, moment), key=policy.instant)
            except InputError as error:
                if not _time_of(book, students[student.submitter]):
                    unknown[student.submitter] = f"{error} Give the time with `deltagrade deadline --times`."
    with book.transaction():
        for id, moment in times_of_groups(book, times, policy).items():
            student, before = students[id], book.standing(id).get(("time", ""))
            if known := _time_of(book, student):
                if policy.periods_late(moment, policy.due) > policy.periods_late(known, policy.due):
                    cautions.append(
                        f"{student.label}: {policy.shown(known)} stands, but the worksheet says "
                        f"{policy.shown(moment)}. If newer work was sent, download and grade it."
                    )
            elif before and before.text == moment.isoformat():
                unknown[id] = (
                    "the worksheet is older than this work. Download it again, or give the time with "
                    "`deltagrade deadline --times`."
                )
            else:
                book.enter(id, "time", text=moment.isoformat())
    return cautions, unknown


def _time_of(book: Gradebook, student: Student) -> datetime | None:
    entry = book.standing(student.id).get(("time", ""))
    return datetime.fromisoformat(entry.text) if entry and entry.work == student.work else student.submitted


def _moment(sheet: Sheet, seat: StudentRow, policy: LatePolicy) -> datetime:
    moment = parse_moment(seat.submitted, policy.zone)
    in_english = sheet.head[0].column("Identifier") is not None
    other_dates = any(_DATE.search(cell[:300]) for cell in seat.row.cells()[: sheet.columns[0].place])
    if not in_english and other_dates and policy.periods_late(moment, policy.due):
        raise InputError("the work looks late, but its row has other dates, which may be an extension.")
    return moment
