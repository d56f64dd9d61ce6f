"""Filling in the instructor's own sheet, so that uploading it changes nothing else."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from deltagrade.errors import InputError
from deltagrade.export.destinations import check_sheet_destination, remember_input
from deltagrade.export.matching import Matching, match
from deltagrade.export.worksheet import use_dates
from deltagrade.gradebook import Gradebook, Mark, write_outputs
from deltagrade.gradebook.adjusting import student_meant
from deltagrade.gradebook.lateness import Lateness
from deltagrade.gradebook.marks import number
from deltagrade.gradebook.partners import filed_as_groups
from deltagrade.gradebook.records import Scale
from deltagrade.lms.adapters import adapter_for
from deltagrade.lms.people import name_words
from deltagrade.lms.sheets import NUMBER, Column, Sheet, StudentRow, find_column, read_sheet
from deltagrade.lms.tables import Row, read_table
from deltagrade.overwriting import replacing

# Any other word in a grade's cell (EX, Exempt, N/A, a letter) is someone's decision, and stays.
_NO_GRADE = re.compile(r"-?|(needs (grading|marking)|in progress)\s*(\(.*\))?", re.IGNORECASE)


@dataclass
class ExportReport:
    """What `export_sheet` wrote, and whom it left out and why."""

    lms: str
    column: str
    points: float
    written: dict[str, float] = field(default_factory=dict)
    """The marks in the new sheet, by student."""
    unchanged: int = 0
    replaced: list[str] = field(default_factory=list)
    """Written over a different grade."""
    held: list[str] = field(default_factory=list)
    """Have a row, but no mark yet."""
    protected: list[str] = field(default_factory=list)
    """Excused or locked in the LMS."""
    ambiguous: list[str] = field(default_factory=list)
    not_in_sheet: list[str] = field(default_factory=list)
    no_submission: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def export_sheet(
    results: str | Path,
    sheet: str | Path,
    out: str | Path,
    *,
    column: str | None = None,
    points: float | None = None,
    rows: Mapping[str, str] | None = None,
) -> ExportReport:
    """Writes `sheet` to `out` with one column, and only the rows whose grade is new or different.

    `points` is the column's maximum, for a sheet that does not state it. `rows` settles namesakes: it maps a
    student to the id or login on their row.
    """
    sheet, out = Path(sheet), Path(out)
    parsed = read_sheet(read_table(sheet))
    with Gradebook.open(results) as book:
        check_sheet_destination(out, book, parsed)
        target = find_column(parsed, column, book.outline().assignment)
        report = ExportReport(parsed.lms, target.title, _maximum(parsed, target, points))
        told = {student_meant(book, student): row for student, row in (rows or {}).items()}
        matching = match(parsed, book.students(), told)
        report.ambiguous, report.not_in_sheet = matching.ambiguous, matching.unmatched
        remember_input(book, sheet)
        report.cautions, untimed = use_dates(book, parsed, matching.students)
        marks = {mark.student.id: mark for mark in write_outputs(book)}

        places = sorted({*parsed.identity, target.place})
        decimal = parsed.decimal_mark or ("," if parsed.table.separator == ";" else ".")
        lines = [_cells(row, places) for row in parsed.head]
        for row in parsed.rows:
            if (student := matching.students.get(row.line)) is None:
                if row.line not in matching.in_doubt:
                    report.no_submission.append(str(row))
            elif reason := untimed.get(marks[student].student.submitter):
                report.held.append(f"{marks[student].student.label}: {reason}")
            elif (grade := _grade(parsed, row, target, marks[student], report)) is not None:
                report.written[student] = grade
                lines.append(_cells(row, places))
                lines[-1][places.index(target.place)] = f"{grade:.2f}".replace(".", decimal)
        with replacing(out) as stream:
            stream.write(parsed.table.render(lines))
        book.set_setting("scale", Scale(target.title, report.points))
        adapter = adapter_for(parsed.lms)
        if adapter.feedback_setting:
            matched = [
                (row, id, marks[id].student.name)
                for row in parsed.rows
                if (id := matching.students.get(row.line))
            ]
            book.set_setting(adapter.feedback_setting, adapter.feedback_keys(parsed, matched))
        if adapter.groups_under_member:
            report.cautions += _unlisted_groups(parsed, matching, marks, filed_as_groups(book))
    return report


def _unlisted_groups(
    sheet: Sheet, matching: Matching, marks: Mapping[str, Mark], groups: set[str]
) -> list[str]:
    """The download does not say who is in a group, so without a groups file one member has the mark."""
    cautions = []
    for row in sheet.rows:
        mark = marks.get(matching.students.get(row.line, ""))
        if mark and mark.student.lms == sheet.lms and mark.student.name and mark.student.id not in groups:
            words = [word for name in row.person.names for word in name_words(name)]
            if words and not any(word in "".join(name_words(mark.student.name)) for word in words):
                cautions.append(
                    f"{mark.student.label} is on the row of {row.person}. If that is a group's work, the other "
                    "members have no mark until you give `deltagrade grade --groups`."
                )
    return cautions


def _maximum(sheet: Sheet, column: Column, given: float | None) -> float:
    stated = sheet.number(column.points)
    if given is not None and stated and given != stated:
        raise InputError(f"The column {column.title!r} is out of {number(stated)}, not {given:g}.")
    points = stated if given is None else given
    if points is None or not math.isfinite(points) or not 0 < points < 1e9:
        says = f"is out of {column.points!r}" if column.points else "does not say what it is out of"
        raise InputError(f"The column {column.title!r} {says}. Give its maximum with --points.")
    return points


def _grade(sheet: Sheet, row: StudentRow, column: Column, mark: Mark, report: ExportReport) -> float | None:
    """What to write on this row, if anything. The report is told why not."""
    cell, label = row[column.place], mark.student.label
    if row.locked or not (NUMBER.fullmatch(cell[:40]) or _NO_GRADE.fullmatch(cell)):
        report.protected.append(f"{label}: {'locked' if row.locked else cell}")
        return None
    if (grade := mark.scaled(report.points)) is None:
        report.held.append(f"{label}: {mark.held}")
        return None
    if mark.stale:
        report.cautions.append(f"{label}: the work changed after it was marked by hand")
    if mark.late is Lateness.TIME_UNKNOWN:
        report.cautions.append(f"{label}: late, but no time is known, so nothing is deducted")
    if sheet.number(cell) == grade:
        report.unchanged += 1
        return None
    if NUMBER.fullmatch(cell):
        report.replaced.append(f"{label}: {cell} becomes {number(grade)}")
    return grade


def _cells(row: Row, places: list[int]) -> list[str]:
    return [row.raw[place] if place < len(row.raw) else "" for place in places]
