"""A term: the same students' marks in several results folders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from deltagrade.errors import InputError
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.counting import count_attempts
from deltagrade.gradebook.marks import Mark, final_marks, rounded
from deltagrade.gradebook.records import Student
from deltagrade.lms.adapters import adapter_for
from deltagrade.lms.people import id_key, name_words, names_agree


@dataclass
class TermRow:
    """One student's marks, in the order of the assignments. None is for results that do not have them."""

    id: str
    name: str
    marks: list[Mark | None]

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id

    @property
    def total(self) -> float | None:
        """None unless every mark is there, and final."""
        totals = [mark.total for mark in self.marks if mark and mark.total is not None]
        return rounded(sum(totals)) if len(totals) == len(self.marks) else None


@contextmanager
def open_term(results: Sequence[str | Path]) -> Iterator[list[Gradebook]]:
    """Opens each results folder. Raises InputError if one is given twice."""
    folders = [Path(each).resolve() for each in results]
    if twice := next(
        (each for each, folder in zip(results, folders, strict=True) if folders.count(folder) > 1), None
    ):
        raise InputError(f"{twice} is given twice.")
    with ExitStack() as stack:
        yield [stack.enter_context(Gradebook.open(each)) for each in results]


def titles(books: Sequence[Gradebook]) -> list[str]:
    """Each assignment's name or, where two share one, its folder's."""
    names = [book.outline().assignment for book in books]
    return [
        name if names.count(name) == 1 else str(book.folder) for name, book in zip(names, books, strict=True)
    ]


def term_rows(books: Sequence[Gradebook]) -> list[TermRow]:
    """A row for each student, in order of id. Raises InputError if one id is two people's."""
    rows: list[TermRow] = []
    known: dict[str, TermRow] = {}
    everyone = [(place, mark) for place, book in enumerate(books) for mark in _of_people(book)]
    uses = Counter((place, key) for place, mark in everyone for key in _keys(mark.student))
    ids = {(place, mark.student.id) for place, mark in everyone}
    for place, mark in sorted(everyone, key=lambda pair: not pair[1].student.listed):  # Rosters know most.
        student = mark.student
        keys = [key for key in _keys(student) if uses[place, key] == 1]
        # Two ids that stand apart in one folder are two people, even if they differ only in case.
        found = (known[key] for key in keys if key in known)
        row = next((each for each in found if each.id == student.id or (place, each.id) not in ids), None)
        if row and student.id.isdecimal() and not _may_be_one(row, student):
            raise InputError(
                f"{student.id} is {student.name} in {books[place].folder}, but {row.name} in other results. "
                "Grade each with the same --roster."
            )
        if not row or row.marks[place]:
            rows.append(row := TermRow(student.id, student.name, [None] * len(books)))
        row.marks[place], row.name = mark, row.name or student.name
        for key in keys:
            known.setdefault(key, row)
    return sorted(rows, key=lambda row: row.id)


def _of_people(book: Gradebook) -> list[Mark]:
    """Without the rows that only stand for a group whose members are on the roster."""
    with book.transaction():
        count_attempts(book)
        marks = list(final_marks(book))
    groups = {mark.student.submitter for mark in marks if mark.student.listed}
    return [mark for mark in marks if mark.student.listed or mark.student.id not in groups]


def _keys(student: Student) -> list[str]:
    """What is the same for a student in all of a term's results, with the surest first."""
    if adapter_for(student.lms).numbers_per_assignment and not student.listed and student.filed_name:
        return [" ".join(["named", *sorted(name_words(student.name))])]
    others = [each for each in student.aliases if "@" in each or not each.isdecimal()]
    filed = [f"{student.lms} {student.filed_as}"] if student.filed_name else []
    return list(dict.fromkeys([f"id {student.id}", id_key(student.id), *filed, *map(id_key, others)]))


def _may_be_one(row: TermRow, student: Student) -> bool:
    """One LMS, or a roster, gives a number to one person. Work may still be filed under a group's name."""
    others = [mark.student for mark in row.marks if mark]
    same_source = any(each.lms == student.lms or (each.listed and student.listed) for each in others)
    return same_source or names_agree([row.name], student.name) or names_agree([student.name], row.name)
