"""Every piece of work that a student has sent, so that it is known when it comes again."""

import os
from datetime import UTC, datetime
from typing import NamedTuple

from deltagrade.gradebook.book import Gradebook
from deltagrade.lms.definitions import signature
from deltagrade.lms.files import readable_name


class Arrival(NamedTuple):
    """One sending of a piece of work."""

    work: str
    signature: str
    """Empty in results of schema 1, which kept none."""
    place: str
    """The file's absolute path, unless it came through an LMS."""
    submitted: str | None
    late: bool


class Received(NamedTuple):
    """What is known of a student from earlier runs."""

    name: str
    lms: str
    stamp: str
    order: float | None
    work: str
    source: str
    """Empty if there was no notebook."""


def place_of(path: str) -> str:
    """Where a file of the download lies, whichever folder the command was run from."""
    return os.path.normpath(os.path.join(readable_name(os.getcwd()), path))


def arrivals_of(book: Gradebook, student: str) -> list[Arrival]:
    """All that a student has sent, oldest first."""
    query = "SELECT work, signature, place, submitted, late FROM arrivals WHERE student = ? ORDER BY rowid"
    return [Arrival(*row) for row in book._sql(query, student)]


def add_arrival(book: Gradebook, student: str, arrival: Arrival) -> None:
    """Adds to the record of what a student has sent."""
    book._sql("INSERT INTO arrivals VALUES (?, ?, ?, ?, ?, ?)", student, *arrival)


def same_work(book: Gradebook, arrivals: list[Arrival], wanted: str) -> list[Arrival]:
    """Those of `arrivals` whose work has the signature `wanted`."""

    def signature_of(arrival: Arrival) -> str:
        work = book.work_by_digest(arrival.work)
        return signature(work.name, work.notebook, work.files)

    return [each for each in arrivals if (each.signature or signature_of(each)) == wanted]


def first_time(arrivals: list[Arrival]) -> tuple[str | None, bool]:
    """The earliest time that is known, and whether the work was flagged as late every time."""

    def instant(text: str) -> datetime:
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or UTC)

    times = [each.submitted for each in arrivals if each.submitted]
    return min(times, key=instant, default=None), all(each.late for each in arrivals)
