"""The state behind the review site: who is marking, whose work is left, and how students are named."""

import hmac
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from markupsafe import Markup

from deltagrade.core.deck import Deck, Question
from deltagrade.errors import InputError
from deltagrade.gradebook import Entry, Gradebook, Student, write_outputs
from deltagrade.gradebook.book import as_text, in_force, login
from deltagrade.gradebook.conflicts import latest
from deltagrade.gradebook.database import explained
from deltagrade.gradebook.holds import Held
from deltagrade.gradebook.review_state import ReviewState, changing, state_of
from deltagrade.terminal import say

_IDLE_SECONDS = 5
_TAG = re.compile("(<[^>]*>)")


class QueuedAnswer(NamedTuple):
    """One student's answer to a question, with the mark that it has so far."""

    student: Student
    entry: Entry | None

    @property
    def due(self) -> bool:
        """Whether it has no mark, or one that was given to other work."""
        return self.entry is None or self.entry.work != self.student.work


class ReviewSession:
    """One person's use of the review site, shared by all of its requests."""

    def __init__(self, book: Gradebook, author: str | None = None) -> None:
        self.book = book
        book.outline()
        with changing(book) as state:
            self.share, key = state.share, state.identity.encode()
        self.author = as_text((author or "").strip()) or (self.share.assistant if self.share else login())
        self.changed = False
        self.handle = cache(lambda student: hmac.digest(key, student.encode(), "sha256").hex()[:16])
        """Stands for a student in addresses, and for their name when names are hidden."""
        self._deck = book.deck()
        self._timer: threading.Timer | None = None

    @property
    def deck(self) -> Deck:
        if self._deck.fingerprint != self.book.outline().fingerprint:  # Graded again since we started.
            self._deck = self.book.deck()
        return self._deck

    @property
    def questions(self) -> list[Question]:
        only = self.share.questions if self.share else []
        return [question for question in self.deck.questions if not only or question.id in only]

    @property
    def state(self) -> ReviewState:
        return state_of(self.book)

    def student(self, handle: str) -> Student:
        for student in self.book.file_stems():
            if self.handle(student) == handle:
                return self.book.student(student)
        raise InputError("There is no such student in these results.")

    def alias(self, student: str) -> str:
        """What a student is called while names are hidden."""
        return f"Student {self.handle(student)[:8]}"

    def in_order(self, students: list[Student]) -> list[Student]:
        """By id, or by handle while names are hidden, since the order of ids would give them away."""
        return sorted(students, key=lambda each: self.handle(each.id)) if self.state.hide_names else students

    def queues(self) -> list[list[QueuedAnswer]]:
        """For each question, everyone to mark. A group is marked once, through whoever handed in."""
        if not self.questions:
            return []
        standing = in_force(self.book.history())
        everyone = self.in_order(self.book.students())
        students = [each for each in everyone if each.submitter == each.id and each.status != "unreadable"]
        return [
            [QueuedAnswer(student, standing[student.id].get(("manual", question.id))) for student in students]
            for question in self.questions
        ]

    def version(self, student: Student) -> str:
        """A digest of the work, its marks and its entries, by which an outdated form is refused."""
        entries = latest(self.book.history(student.id)).values()
        facts = (student.work, student.proposal, student.scores, [entry.id for entry in entries])
        return hmac.digest(b"", repr(facts).encode(), "sha256").hex()[:16]

    def proposal_key(self, student: Student) -> str:
        return f"{self.handle(student.id)} {student.work} {student.proposal}"

    def hold_key(self, held: Held) -> str:
        """Names a hold in a form. It changes with the work, cause or mark, so none is accepted unseen."""
        student = held.mark.student
        facts = (student.id, student.work, held.kind, held.mark.grounds.get(held.kind), held.mark.so_far)
        return self.handle(repr(facts))

    @contextmanager
    def deciding(self) -> Iterator[None]:
        """A transaction for a decision. grades.csv is brought up to date at the next pause."""
        with explained(self.book.folder), self.book.transaction():
            yield
            self.changed = True
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_SECONDS, self.refresh_outputs)
            self._timer.daemon = True
            self._timer.start()

    def refresh_outputs(self) -> None:
        """Brings grades.csv up to date, if a decision has been made since it was written."""
        try:
            with explained(self.book.folder), self.book.transaction():
                if self._timer:
                    self._timer.cancel()
                    if not self.share:
                        write_outputs(self.book)
                    self._timer = None
        except (InputError, OSError) as error:  # A spreadsheet may have the file open.
            say(f"The marks are saved, but grades.csv is not up to date: {error}", stderr=True)


def without_names(html: str, students: Sequence[Student]) -> Markup:
    """Blots the students' ids and names out of the text of a piece of HTML, leaving its tags alone."""
    names = {word for student in students for word in re.findall(r"[^\W\d_]{2,}", student.name)}
    # Not in lower case, where a name may be an ordinary word of the answer.
    forms = {form for word in names for form in (word.title(), word.upper())}
    forms |= {word for word in names if not word.islower() or len(word) > 7}
    forms |= {each.id for each in students if re.fullmatch(r"[\w.@ -]{3,}", each.id)}
    if not forms:
        return Markup(html)
    either = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\W_])(?<![&#])(?:{either})(?![^\W_])")
    parts = _TAG.split(html)
    parts[::2] = [pattern.sub("▒▒▒", text) for text in parts[::2]]
    return Markup("".join(parts))
