"""What a gradebook holds, as plain values."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from deltagrade.core.results import Hold, SubmissionStatus
from deltagrade.errors import InputError, suggestion
from deltagrade.notebook.reading import raw_cells


class Check(Struct, frozen=True):
    """An automatic check, without its cases."""

    id: str
    function: str
    claim: str
    points: float


class Question(Struct, frozen=True):
    """A question that a person marks."""

    id: str
    prompt: str
    points: float


class Outline(Struct, frozen=True):
    """The part of the deck that marks depend on. It is quick to read, which the deck is not."""

    assignment: str
    fingerprint: str
    checks: list[Check]
    questions: list[Question]

    @property
    def points(self) -> dict[str, float]:
        return {item.id: item.points for item in self.checks} | {q.id: q.points for q in self.questions}

    @property
    def max_score(self) -> float:
        """The most that the automatic checks can give, before any reweighting."""
        return sum(check.points for check in self.checks)

    def require_question(self, question: str) -> None:
        if question not in (known := [each.id for each in self.questions]):
            hint = suggestion(question, known) if known else "This assignment has none."
            raise InputError(f"There is no manually marked question {question!r}. {hint}")


class Work(Struct, frozen=True):
    """A notebook and the files that came with it, as they were graded."""

    name: str
    notebook: bytes
    files: dict[str, bytes]
    digest: str

    def saved_cells(self) -> list[dict[str, Any]]:
        """The cells as they were saved, with their outputs. A script has none. Raises Unreadable."""
        return [] if self.name.lower().endswith(".py") else raw_cells(self.notebook, self.name)


class Student(Struct, frozen=True):
    """A student, the work that counts for them, and its automatic marks in brief."""

    id: str
    name: str
    """As the LMS gave it; may be empty."""
    file: str
    """The stem of this student's files, such as the feedback page."""
    lms: str
    submitter: str
    """Whose work the rest describes: this student's own id, or a partner's."""
    source: str
    """Where the notebook was in the download."""
    work: str
    """The digest of the work."""
    submitted: datetime | None
    """Without a zone unless the LMS stated one."""
    flagged_late: bool
    status: SubmissionStatus
    score: float | None
    scores: dict[str, float]
    """By check."""
    message: str
    proposal: str
    """Empty, unless the marks need confirming. Then it identifies what was proposed."""
    confined: bool
    holds: list[Hold]
    """From how the work arrived, then from how it was marked."""

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id


Kind = Literal["manual", "override", "comment", "confirmation", "acceptance", "extension", "time", "weight"]
MARKING_KINDS = ("manual", "override", "comment", "confirmation", "acceptance")


class Entry(Struct, frozen=True):
    """One decision by a person. Entries are only ever added; the last of a student, kind and item stands."""

    id: str
    """Unique across machines."""
    student: str
    """Empty for a weight, which concerns everyone."""
    kind: Kind
    item: str
    """A question's or check's id, or empty for the submission as a whole. For an acceptance, a kind of hold."""
    points: float | None
    out_of: float | None
    """What the item was worth at the time. If that changes, the points keep their proportion."""
    text: str
    """The comment or reason; for an extension or a time, the moment in ISO form; for an acceptance, the cause."""
    author: str
    at: datetime
    work: str
    """The digest of the work that it was about."""
    withdrawn: bool
    grounds: str = ""
    """For an acceptance, what identifies the cause. See `Mark.grounds`."""


Standing = dict[tuple[Kind, str], Entry]
"""One student's entries in force, by kind and item."""


class Scale(Struct, frozen=True):
    """The LMS column that was last exported to."""

    column: str
    points: float
