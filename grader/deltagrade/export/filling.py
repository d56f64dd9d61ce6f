"""Filling in the instructor's own sheet, so that uploading it changes nothing else."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from deltagrade.errors import InputError
from deltagrade.export.destinations import check_sheet_destination, remember_input, remember_output
from deltagrade.export.matching import Matching, match
from deltagrade.export.worksheet import use_dates
from deltagrade.gradebook import Gradebook, Mark, write_outputs
from deltagrade.gradebook.lateness import Lateness
from deltagrade.gradebook.marks import number
from deltagrade.gradebook.partners import filed_as_groups, student_index
from deltagrade.gradebook.records import Scale
from deltagrade.lms.adapters import adapter_for
from deltagrade.lms.people import Person, name_words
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
    """Excused or locked in the LMS, or above a maximum that it does not let a sheet pass."""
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
    columns, maxima = [column] if column else [], [] if points is None else [points]
    return export_sheets([results], sheet, out, columns=columns, points=maxima, rows=rows)[0]


def export_sheets(
    results: Sequence[str | Path],
    sheet: str | Path,
    out: str | Path,
    *,
    columns: Sequence[str] = (),
    points: Sequence[float] = (),
    rows: Mapping[str, str] | None = None,
) -> list[ExportReport]:
    """As `export_sheet`, with a column for each of `results`. Give `columns` and `points` for all or for none.

    On a row that is written, a grade that does not change stays as it was, since a blank would erase it.
    """
    for option, values in {"--column": columns, "--points": points}.items():
        if values and len(values) != len(results):
            raise InputError(f"Give {option} once for each results folder, in their order, or not at all.")
    sheet, out = Path(sheet), Path(out)
    parsed = read_sheet(read_table(sheet))
    with ExitStack() as stack:
        books = [stack.enter_context(Gradebook.open(folder)) for folder in results]
        targets: dict[Column, tuple[Gradebook, ExportReport]] = {}
        for book, column, most in zip_longest(books, columns, points):
            check_sheet_destination(out, book, parsed, books)
            target = find_column(parsed, column, book.outline().assignment)
            if target in targets:
                raise InputError(
                    f"{targets[target][0].folder} and {book.folder} would both fill {target.title!r}. Give --column "
                    "for each, or export them apart."
                )
            targets[target] = book, ExportReport(parsed.lms, target.title, _maximum(parsed, target, most))
        grades = {
            target: _grades(book, parsed, target, report, told)
            for (target, (book, report)), told in zip(targets.items(), _told(books, rows or {}), strict=True)
        }
        with replacing(out) as stream:
            stream.write(_filled(parsed, grades))
        for target, (book, report) in targets.items():
            book.set_setting("scale", Scale(target.title, report.points))
            remember_output(book, out)
    return [report for _, report in targets.values()]


def _told(books: list[Gradebook], rows: Mapping[str, str]) -> list[dict[str, str]]:
    """For each gradebook, the row of each student who was matched by hand."""
    told: list[dict[str, str]] = [{} for _ in books]
    indexes = [student_index(book) for book in books] if rows else []
    for student, row in rows.items():
        ids = [index.find(Person((), (student,))) for index in indexes]
        if not any(ids):
            raise InputError(
                f"There is no student {student!r} in {books[0].folder}. The ids are in grades.csv."
            )
        for own, id in zip(told, ids, strict=True):
            own |= {id: row} if id else {}
    return told


def _grades(
    book: Gradebook, sheet: Sheet, column: Column, report: ExportReport, told: Mapping[str, str]
) -> dict[int, float]:
    """The grades to write in one column, by line. The report is told of all the others."""
    # Until something is decided about them, those who sent nothing claim no row.
    students = [each for each in book.students() if each.status != "missing" or book.standing(each.id)]
    matching = match(sheet, students, told)
    report.ambiguous, report.not_in_sheet = matching.ambiguous, matching.unmatched
    remember_input(book, Path(sheet.table.name))
    report.cautions, untimed = use_dates(book, sheet, matching.students)
    marks, grades = {mark.student.id: mark for mark in write_outputs(book)}, {}
    for row in sheet.rows:
        if (student := matching.students.get(row.line)) is None:
            if row.line not in matching.in_doubt:
                report.no_submission.append(str(row))
        elif reason := untimed.get(marks[student].student.submitter):
            report.held.append(f"{marks[student].student.label}: {reason}")
        elif (grade := _grade(sheet, row, column, marks[student], report)) is not None:
            report.written[student] = grades[row.line] = grade
    adapter = adapter_for(sheet.lms)
    if adapter.feedback_setting:
        matched = [
            (row, id, marks[id].student.filed_name)
            for row in sheet.rows
            if (id := matching.students.get(row.line))
        ]
        book.set_setting(adapter.feedback_setting, adapter.feedback_keys(sheet, matched))
    if adapter.groups_under_member:
        report.cautions += _unlisted_groups(sheet, matching, marks, filed_as_groups(book))
    return grades


def _filled(sheet: Sheet, grades: Mapping[Column, Mapping[int, float]]) -> bytes:
    places = sorted({*sheet.identity, *(column.place for column in grades)})
    decimal = sheet.decimal_mark or ("," if sheet.table.separator == ";" else ".")
    lines = [_cells(row, places) for row in sheet.head]
    for row in sheet.rows:
        if new := {column.place: given[row.line] for column, given in grades.items() if row.line in given}:
            lines.append(_cells(row, places))
            for place, grade in new.items():
                lines[-1][places.index(place)] = f"{grade:.2f}".replace(".", decimal)
    return sheet.table.render(lines)


def _unlisted_groups(
    sheet: Sheet, matching: Matching, marks: Mapping[str, Mark], groups: set[str]
) -> list[str]:
    """The download does not say who is in a group, so without a groups file one member has the mark."""
    cautions = []
    for row in sheet.rows:
        mark = marks.get(matching.students.get(row.line, ""))
        if (
            mark
            and mark.student.lms == sheet.lms
            and mark.student.filed_name
            and mark.student.id not in groups
        ):
            words = [word for name in row.person.names for word in name_words(name)]
            if words and not any(word in "".join(name_words(mark.student.filed_name)) for word in words):
                cautions.append(
                    f"{mark.student.filed_as} ({mark.student.filed_name}) is on the row of {row.person}. If that is "
                    "a group's work, the other members have no mark until you give `deltagrade grade --groups`."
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
    if grade > report.points and (adapter := adapter_for(sheet.lms)).over_maximum:
        left_out = report.protected if adapter.skips_over_maximum else report.cautions
        left_out.append(f"{label}: {number(grade)}. {adapter.over_maximum}")
        if adapter.skips_over_maximum:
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
