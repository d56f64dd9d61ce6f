"""Making work that was filed under several names into one student's attempts, and taking that back."""

from collections.abc import Collection, Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from deltagrade.gradebook.arrivals import arrivals_of
from deltagrade.gradebook.attempts import keep_latest, real_latest
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.conflicts import rename_in_conflicts
from deltagrade.gradebook.database import TABLES_BY_STUDENT
from deltagrade.gradebook.file_names import page_of
from deltagrade.gradebook.namesakes import rename_namesakes
from deltagrade.gradebook.receiving import enrol

_SETTING = "joined"
_COLUMNS = """name, lms, stamp, source, work, submitted, flagged_late, attempt_order, marking,
    CAST(holds AS TEXT), filed_as, CAST(aliases AS TEXT)"""


class _Row(Struct, array_like=True):
    """A row of `submissions`, without its student."""

    name: str
    lms: str
    stamp: str
    source: str
    work: str
    submitted: str | None
    flagged_late: int
    attempt_order: float | None
    marking: int | None
    holds: str
    filed_as: str
    aliases: str


class _Joined(Struct):
    """What was filed under one name, and is now among a student's earlier attempts."""

    student: str
    row: _Row
    works: list[str]


def join(book: Gradebook, owners: Mapping[str, str]) -> None:
    """Makes the work under each id in `owners` an earlier attempt of its owner, with its marks and history.

    Work that has changed since it was last joined is the newest, so it becomes the latest.
    """
    with book.transaction():
        joined = _joined(book)
        for other, student in owners.items():
            if not (row := _row(book, other)) or not _row(book, student):
                continue
            seen = {each.signature for each in arrivals_of(book, student)}
            is_new = row.filed_as in joined and any(
                each.signature not in seen for each in arrivals_of(book, other)
            )
            earlier = student if is_new and real_latest(book, other) else other
            _retire(book, joined, earlier, student)
            if earlier == student:
                del joined[row.filed_as]
            _move_all(book, other, student)
        for each in (each for each in joined.values() if each.row.lms):
            # As with a repair, a file put in by hand keeps the lateness of what came through the LMS.
            book._sql(
                "UPDATE submissions SET submitted = ?, flagged_late = ? WHERE student = ? AND lms = ''",
                *(each.row.submitted, each.row.flagged_late, each.student),
            )
        book.set_setting(_SETTING, joined or None)


def separate(book: Gradebook, filings: Collection[str]) -> None:
    """Gives a row of its own again to all that is joined with any of `filings`, so that it can be matched afresh."""
    if not (joined := _joined(book)):
        return
    latest = dict(book._sql("SELECT student, filed_as FROM submissions"))
    students = {
        each.student for name, each in joined.items() if name in filings or latest[each.student] in filings
    }
    for name, each in joined.items():
        if each.student in students:
            _restore(book, each, f"{name} (of {each.student})")
    book.set_setting(_SETTING, {name: each for name, each in joined.items() if each.student not in students})
    rename_in_conflicts(book)


def joined_owners(book: Gradebook) -> dict[tuple[str, str], str]:
    """Whose each joined piece of work is, by the id and name that it had in its download."""
    return {(filed_as, each.row.name): each.student for filed_as, each in _joined(book).items()}


def joined_names(book: Gradebook, student: str) -> list[str]:
    """The ids that a student's earlier attempts had in their downloads, where those differ from the latest's."""
    return [name for name, each in _joined(book).items() if each.student == student]


def rename_joined(book: Gradebook, ids: Mapping[str, str | None]) -> None:
    """Follows students to their new `ids`. None is for one who is gone."""
    moved = ((name, each, ids.get(each.student, each.student)) for name, each in _joined(book).items())
    book.set_setting(_SETTING, {name: replace(each, student=new) for name, each, new in moved if new} or None)


def _joined(book: Gradebook) -> dict[str, _Joined]:
    return book.setting(_SETTING, dict[str, _Joined]) or {}


def _row(book: Gradebook, student: str) -> _Row | None:
    rows = book._sql(f"SELECT {_COLUMNS} FROM submissions WHERE student = ?", student)
    return _Row(*rows[0]) if rows else None


def _retire(book: Gradebook, joined: dict[str, _Joined], earlier: str, student: str) -> None:
    row = _row(book, earlier)
    assert row
    works = {each.work for each in arrivals_of(book, earlier)}
    works |= {work for (work,) in book._sql("SELECT work FROM attempts WHERE student = ?", earlier)}
    works -= {work for each in joined.values() if each.student == earlier for work in each.works}
    before = joined[row.filed_as].works if row.filed_as in joined else []
    joined[row.filed_as] = _Joined(student, row, sorted({row.work, *works, *before}))
    keep_latest(book, earlier)
    for table in ("submissions", "candidates", "counted"):
        book._sql(f"DELETE FROM {table} WHERE student = ?", earlier)
    book._sql(
        """UPDATE files SET outcome = 'superseded', reason = 'other work of this student is the latest'
        WHERE student = ? AND outcome IN ('graded', 'given')""",
        earlier,
    )


def _move_all(book: Gradebook, other: str, student: str) -> None:
    for table in TABLES_BY_STUDENT:
        book._sql(f"UPDATE OR IGNORE {table} SET student = ? WHERE student = ?", student, other)
        book._sql(f"DELETE FROM {table} WHERE student = ?", other)
    book._sql(
        """DELETE FROM arrivals WHERE student = ?1 AND rowid NOT IN (SELECT min(rowid) FROM arrivals
        WHERE student = ?1 GROUP BY work, signature, place, submitted, late)""",
        student,
    )
    book.give_entries(book.history(other), student)
    for (file,) in book._sql("SELECT file FROM people WHERE id = ?", other):
        page_of(book.folder, file).unlink(missing_ok=True)
    book._sql("DELETE FROM people WHERE id = ?", other)
    book._sql("UPDATE people SET submitter = NULL WHERE submitter = ?", other)
    rename_namesakes(book, {other: None})
    rename_in_conflicts(book)


def _restore(book: Gradebook, joined: _Joined, id: str) -> None:
    """What both names had stays with the latest."""
    row, latest = joined.row, _row(book, joined.student)
    works = set(joined.works) - {latest.work if latest else ""}
    enrol(book, id)
    values = [*msgspec.structs.astuple(row)[:-3], row.holds.encode(), row.filed_as, row.aliases.encode()]
    book._sql(f"INSERT INTO submissions VALUES (?{', ?' * len(values)})", id, *values)
    for work in works:
        for table in ("markings", "arrivals", "attempts", "documents"):
            book._sql(
                f"UPDATE {table} SET student = ? WHERE student = ? AND work = ?", id, joined.student, work
            )
    book._sql("DELETE FROM attempts WHERE student = ? AND work = ?", id, row.work)
    book._sql("UPDATE files SET student = ?, outcome = 'graded', reason = '' WHERE path = ?", id, row.source)
    book.give_entries([entry for entry in book.history(joined.student) if entry.work in works], id)
