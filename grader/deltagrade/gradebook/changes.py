"""What a grading run did to the marks that were there before it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.marks import Mark, final_marks, number

_SETTING = "marks before the run"
_Marks = dict[str, tuple[float | None, float | None]]


class Change(NamedTuple):
    """Final marks where there was one before and is one now, and else automatic scores."""

    student: str
    before: float
    after: float | None
    """None if the work now has no score."""


@dataclass
class Changes:
    """The marks that rose and fell in a grading run."""

    rose: list[Change] = field(default_factory=list)
    fell: list[Change] = field(default_factory=list)

    def warnings(self) -> list[str]:
        """The counts with every mark that fell, or nothing if no mark changed."""
        if not self.rose and not self.fell:
            return []
        falls = (
            f"{each.student} fell from {number(each.before)} to {number(each.after) or 'no mark'}."
            for each in self.fell
        )
        return [f"Marks changed in this run: {len(self.rose):,} rose and {len(self.fell):,} fell.", *falls]


def note_marks(book: Gradebook) -> None:
    """Keeps the present marks until a run ends, so that an interrupted run's changes are reported too."""
    if book.setting(_SETTING, _Marks) is None:
        book.set_setting(_SETTING, {m.student.id: (m.total, m.student.score) for m in final_marks(book)})


def take_changes(book: Gradebook, marks: Iterable[Mark]) -> Changes:
    """Compares `marks` with those that were noted, and forgets those."""
    changes, noted = Changes(), book.setting(_SETTING, _Marks) or {}
    for mark in marks:
        total, score = noted.get(mark.student.id, (None, None))
        both_final = total is not None and mark.total is not None
        before, after = (total, mark.total) if both_final else (score, mark.student.score)
        if before is not None and number(before) != number(after):
            side = changes.fell if after is None or after < before else changes.rose
            side.append(Change(mark.student.id, before, after))
    book.set_setting(_SETTING, None)
    return changes
