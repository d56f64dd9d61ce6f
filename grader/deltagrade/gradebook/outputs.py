"""The plain files beside the database: results.json, grades.csv and files.csv."""

import codecs
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.counting import count_attempts
from deltagrade.gradebook.holds import held_for
from deltagrade.gradebook.marks import Mark, final_marks, number
from deltagrade.gradebook.records import Outline
from deltagrade.gradebook.stale_pages import warn_on_stale_pages
from deltagrade.overwriting import PARTIAL, replacing

FORMAT = 1

_COLUMNS = ("student", "name", "status", "score", "max_score", "manual", "adjustments", "late_penalty")
_MORE_COLUMNS = ("final", "out_of", "submitted", "late", "note")


def write_outputs(book: Gradebook) -> list[Mark]:
    """Brings the files up to date with the database, and returns the marks that they show."""
    with book.transaction():  # Nothing changes meanwhile, and nobody else is writing these files.
        for name in ("results.json", "grades.csv", "files.csv"):
            for left_by_a_kill in book.folder.glob(f".{name}.*{PARTIAL}"):
                left_by_a_kill.unlink()
        marks = write_grades(book)
        _write_results(book, confined=all(mark.student.confined for mark in marks))
        files = book._connection.execute("SELECT path, student, outcome, reason FROM files ORDER BY path")
        rows = ([as_cell(cell) for cell in row] for row in files)
        write_csv(book.folder / "files.csv", ["file", "student", "outcome", "reason"], rows)
    return marks


def write_grades(book: Gradebook) -> list[Mark]:
    """Brings grades.csv alone up to date, which is all that a decision about a mark changes."""
    with book.transaction():
        count_attempts(book)
        marks, outline = list(final_marks(book)), book.outline()
        header = [*_COLUMNS, *_MORE_COLUMNS, *map(as_cell, outline.points)]
        write_csv(book.folder / "grades.csv", header, (_row(mark, outline) for mark in marks))
        warn_on_stale_pages(book.folder, marks)
    return marks


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r") else text


def _write_results(book: Gradebook, *, confined: bool) -> None:
    head = {"format": FORMAT, "assignment": book.outline().assignment, "sandbox": confined}
    with replacing(book.folder / "results.json") as stream:
        stream.write(msgspec.json.encode(head)[:-1] + b',"submissions":[')
        for position, submission in enumerate(book.submissions_as_json()):
            stream.write(b",\n" if position else b"\n")
            stream.write(submission)
        stream.write(b"\n]}\n")


def _row(mark: Mark, outline: Outline) -> list[str]:
    student, max_score = mark.student, number(outline.max_score)
    manual = {line.item: line.points for line in mark.lines if line.kind == "manual"}
    notes = []
    if mark.accepted:
        notes.append(f"accepted: {', '.join(dict.fromkeys(hold.kind for hold in mark.accepted))}")
    if student.submitter != student.id:
        notes.append(f"submitted by {student.submitter}")
    if student.work != student.latest_work:
        notes.append(student.attempt)
    if mark.stale and not mark.holds:
        notes.append("the work changed after it was marked by hand")
    if not student.confined:
        notes.append("graded without the sandbox")
    if mark.holds:
        notes.append(" ".join(f"{held.kind}: {held.cause} {held.remedy}" for held in held_for(mark)))
    return [
        *(as_cell(student.id), as_cell(student.name), student.status, number(student.score), max_score),
        *(number(mark.points_for("manual")), number(mark.points_for("weight", "override"))),
        *(number(-mark.points_for("lateness")), number(mark.total), number(mark.out_of)),
        *(mark.submitted.isoformat(" ", "seconds") if mark.submitted else "", mark.late),
        as_cell("; ".join(notes)),
        *(number(student.scores.get(check.id)) for check in outline.checks),
        *(number(manual.get(question.id)) for question in outline.questions),
    ]


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Writes a table in UTF-8, whole or not at all."""
    with replacing(path) as stream:
        writer = csv.writer(codecs.getwriter("utf-8")(stream))
        writer.writerow(header)
        writer.writerows(rows)
