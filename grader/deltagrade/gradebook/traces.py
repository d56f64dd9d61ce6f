"""Where a student may still be found once they are erased."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

import msgspec

from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.joining import joined_names
from deltagrade.gradebook.records import Student
from deltagrade.gradebook.review_state import state_of
from deltagrade.lms.name_finding import NameFinder
from deltagrade.lms.people import Person

_ENCODED_PICTURE = re.compile(r"[A-Za-z0-9+/=]{200,}")
_WORKS = """SELECT student, notebook, files FROM works JOIN
    (SELECT student, work FROM submissions UNION SELECT student, work FROM arrivals
    UNION SELECT student, work FROM attempts) ON digest = work"""


@dataclass
class Traces:
    """What `forget` cannot erase from some results."""

    partners: list[str]
    """Those whose marks rest on work that the student had a part in. That work stays."""
    shares: list[str]
    waiting: list[str]
    """Work that fits the student on the roster, and that nobody has said is theirs."""


def known_as(book: Gradebook, student: Student) -> Person:
    """Every id and name that the student or any of their work has had."""
    person = student.person
    names = filter(None, (*person.names, student.filed_name))
    return Person((*person.ids, *joined_names(book, student.id)), tuple(names))


def traces_of(book: Gradebook, student: Student) -> Traces:
    """Every share is listed, since each has the names of the class, and comments that are not seen here."""
    partners = [each.id for each in book.students() if each.submitter == student.submitter]
    shares = [f"{each.folder}, made for {each.assistant}" for each in state_of(book).made]
    if book.setting("shared unrecorded", bool):
        shares.append("any share that was made before this version, which kept no list of them")
    return Traces(
        [id for id in partners if id != student.id], shares, book.waiting_work().get(student.id, [])
    )


def works_naming(book: Gradebook, person: Person, but: tuple[str, ...] = ()) -> list[str]:
    """The students with the person's full name or an id of theirs in a notebook, or in a text file beside one."""
    finder = NameFinder([person], parts=False)
    in_line = lru_cache(2**16)(lambda line: bool(finder.spans(_ENCODED_PICTURE.sub(" ", line))))

    @cache
    def in_file(digest: str) -> bool:
        return any(in_line(line) for text in _texts(book.content(digest)) for line in text.splitlines())

    found = set()
    for student, notebook, files in book._sql(_WORKS):
        digests = notebook, *msgspec.json.decode(files, type=dict[str, str]).values()
        if student not in but and any(map(in_file, digests)):
            found.add(student)
    return sorted(found)


def _texts(data: bytes) -> Iterator[str]:
    """A notebook's strings without JSON's escapes, or the whole of another text file."""
    values: list[object] = [] if b"\0" in data else [data.decode(errors="replace")]
    with suppress(ValueError, RecursionError):
        values = [json.loads(data)]
    while values:
        if isinstance(value := values.pop(), str):
            yield value
        elif isinstance(value, list | dict):
            values += value.values() if isinstance(value, dict) else value
