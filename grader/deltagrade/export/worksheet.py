"""The dates on a grade sheet. Where the download has none, lateness is known only from here."""

from collections.abc import Mapping
from datetime import datetime

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, Student
from deltagrade.gradebook.adjusting import late_policy
from deltagrade.gradebook.lateness import LatePolicy
from deltagrade.gradebook.partners import student_index, times_of_groups
from deltagrade.lms.adapters import adapter_for, adapters
from deltagrade.lms.sheets import Sheet, StudentRow
from deltagrade.lms.tables import Table
from deltagrade.lms.times import parse_moment


def grant_extensions(book: Gradebook, table: Table) -> list[str]:
    """Enters the later deadlines that a worksheet shows for some students. Returns a line for each."""
    if not (policy := late_policy(book)):
        return []
    deadlines = [each for adapter in adapters() for each in adapter.deadlines_in(table, policy.zone)]
    students = student_index(book).find_all([person for person, _ in deadlines])
    granted = []
    with book.transaction():
        for person, due in deadlines:
            if not (student := students[person]):
                continue
            # One that was entered and then withdrawn or shortened stays so.
            own = [each for each in book.history(student) if (each.kind, each.item) == ("extension", "")]
            entered = [each.text for each in own if each.text]
            known = [policy.due, *map(datetime.fromisoformat, entered)]
            if policy.instant(due) > max(map(policy.instant, known)):
                book.enter(student, "extension", text=due.isoformat())
                granted.append(f"{person} has until {policy.shown(due)}, as the worksheet says.")
    return granted


def use_dates(book: Gradebook, sheet: Sheet, matched: Mapping[int, str]) -> tuple[list[str], dict[str, str]]:
    """Once lateness costs marks, enters the time of all work that has none. `matched` has each line's student.

    Returns cautions, and by submitter, why a mark cannot be exported until a time is given.
    """
    policy = late_policy(book)
    if not adapter_for(sheet.lms).time_heading or not policy or not policy.percent:
        return [], {}
    cautions, unknown = grant_extensions(book, sheet.table), {}
    students = {student.id: student for student in book.students()}
    times: dict[str, datetime] = {}
    for row in sheet.rows:
        if (student := students.get(matched.get(row.line, ""))) and row.submitted not in ("", "-"):
            try:
                moment = _moment(row, policy)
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
    """Of the latest work, which is what a sheet dates."""
    if (entry := book.standing(student.id).get(("time", ""))) and entry.work == student.latest_work:
        return datetime.fromisoformat(entry.text)
    return student.submitted if student.work == student.latest_work else None


def _moment(row: StudentRow, policy: LatePolicy) -> datetime:
    moment = parse_moment(row.submitted, policy.zone)
    if row.has_unread_dates and policy.periods_late(moment, policy.due):
        raise InputError("the work looks late, but its row has other dates, which may be an extension.")
    return moment
