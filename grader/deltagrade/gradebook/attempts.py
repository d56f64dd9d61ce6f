"""Keeping the real work that each student sent before their latest, so that any of it can be made to count."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from deltagrade.core.results import Hold
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.receiving import keep_documents, keep_work
from deltagrade.lms.choosing import Choice
from deltagrade.lms.definitions import signature
from deltagrade.lms.recognising import KINDS

# Sent again, work keeps its first time and takes its last place.
_KEEP = """INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    submitted = coalesce(min(submitted, excluded.submitted), submitted), late = min(late, excluded.late),
    attempt_order = max(attempt_order, excluded.attempt_order)"""
_LATEST = "SELECT student, work, source, submitted, flagged_late, attempt_order, holds FROM submissions"


class KeptAttempt(NamedTuple):
    """One piece of work, and the partner who sent it."""

    student: str
    work: str
    source: str
    submitted: str | None
    late: bool
    order: float | None


def real_latest(book: Gradebook, student: str) -> list[KeptAttempt]:
    """A student's latest work, unless it is no attempt at the assignment."""
    return _real(book._sql(f"{_LATEST} WHERE student = ?", student))


def keep_latest(book: Gradebook, student: str) -> None:
    """Keeps a student's latest work as an attempt, before other work may take its place."""
    for attempt in real_latest(book, student):
        book._sql(_KEEP, student, _signature(book, attempt.work), *attempt[1:])


def keep_attempts(book: Gradebook, student: str, choice: Choice) -> None:
    """Keeps each attempt in what was sent, but for the work that is now the student's latest."""
    [(latest,)] = book._sql("SELECT work FROM submissions WHERE student = ?", student)
    tied = [work for (work,) in book._sql("SELECT work FROM candidates WHERE student = ?", student)]
    present = {_signature(book, work) for work in (latest, *tied)}
    for sent in (*reversed(choice.earlier), choice):
        for each in (sent, *sent.rivals) if sent.path and not (sent.misfit or sent.problem) else ():
            if (key := signature(each.name, each.notebook, each.files)) not in present:
                work, time = keep_work(book, each, each.files), sent.time and sent.time.isoformat()
                book._sql(_KEEP, student, key, work, each.path, time, sent.late, sent.order)
                keep_documents(book, student, work, sent.documents)
    for key in present:
        book._sql("DELETE FROM attempts WHERE student = ? AND signature = ?", student, key)


def attempts_by_submitter(book: Gradebook) -> dict[str, list[KeptAttempt]]:
    """The attempts of each student or group that has several, in order. The last is the latest work."""
    submitters = dict(book._sql("SELECT id, coalesce(submitter, id) FROM people"))
    columns = "student, work, source, submitted, late, attempt_order"
    others = [KeptAttempt(*row) for row in book._sql(f"SELECT {columns} FROM attempts ORDER BY rowid")]
    rows = book._sql(_LATEST)
    latest = {row[0]: KeptAttempt(*row[:-1]) for row in rows}
    others += [attempt for attempt in _real(rows) if submitters[attempt.student] != attempt.student]
    earlier: defaultdict[str, dict[str, KeptAttempt]] = defaultdict(dict)
    for attempt in sorted(others, key=lambda attempt: attempt.order or 0):
        if attempt.work != latest[submitter := submitters[attempt.student]].work:
            earlier[submitter].setdefault(attempt.work, attempt)
    return {submitter: [*works.values(), latest[submitter]] for submitter, works in earlier.items()}


def _real(rows: Iterable[Any]) -> list[KeptAttempt]:
    return [
        KeptAttempt(*row)
        for *row, holds in rows
        if row[2] and not any(hold.kind in KINDS for hold in msgspec.json.decode(holds, type=list[Hold]))
    ]


def _signature(book: Gradebook, digest: str) -> str:
    work = book.work_by_digest(digest)
    return signature(work.name, work.notebook, work.files)
