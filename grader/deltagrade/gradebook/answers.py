"""Whether two pieces of work answer a question alike."""

import mimetypes
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from deltagrade.gradebook.book import Gradebook, as_grounds
from deltagrade.gradebook.locating import answer_cells, asking_cell
from deltagrade.gradebook.records import Entry, Outline, Student
from deltagrade.notebook.reading import Unreadable, read_cells

SETTING = "answer digests"
_METHOD = 1
"""Raise it when `_read` changes, so that digests that were kept are worked out again."""
_LONGEST_TITLE = 8
"""In words."""


class _Digests(NamedTuple):
    answers: dict[str, str]
    """By question, for those that are found."""
    rest: str
    """Of the student's other prose and pictures, where an answer may also be."""


class _Kept(NamedTuple):
    method: int
    fingerprint: str
    by_work: dict[str, _Digests]


# By deck and work. Review asks again for every page.
_DIGESTS: dict[tuple[str, str], _Digests] = {}


class Answers:
    """Compares the answers in a gradebook's kept work."""

    def __init__(self, book: Gradebook, outline: Outline) -> None:
        self.book, self.outline = book, outline
        self._new: dict[str, _Digests] = {}

    def unchanged(self, earlier: str, present: str) -> set[str]:
        """The questions whose answer is found in both works, with the same text and saved outputs."""
        if not self.book._sql("SELECT 1 FROM works WHERE digest = ?", earlier):  # A share has no past work.
            return set()
        before, now = self._digests(earlier).answers, self._digests(present).answers
        return {question for question in now if before.get(question) == now[question]}

    def identity(self, student: Student, question: str) -> str:
        """Equal for two students whose answers can be marked as one. Empty if the answer is not found."""
        answers, rest = self._digests(student.work)
        if question not in answers:
            return ""
        return " ".join(
            [answers[question], rest, as_grounds(self._documents[student.submitter, student.work])]
        )

    def keep(self) -> None:
        """Stores what has been read, so that later commands need not read those notebooks again."""
        if self._new:
            kept = _Kept(_METHOD, self.outline.fingerprint, self._kept | self._new)
            with self.book.transaction():
                self.book.set_setting(SETTING, kept)

    @cached_property
    def _kept(self) -> dict[str, _Digests]:
        kept = self.book.setting(SETTING, _Kept)
        return kept.by_work if kept and kept[:2] == (_METHOD, self.outline.fingerprint) else {}

    @cached_property
    def _handout(self) -> list[str]:
        return self.book.deck().handout

    def has_other_documents(self, student: Student, mark: Entry) -> bool:
        """Whether a PDF has come, gone or changed since a manual mark was given. Format 1 kept none."""
        return mark.base is not None and mark.grounds != as_grounds(
            self._documents[student.submitter, student.work]
        )

    @cached_property
    def _documents(self) -> Mapping[tuple[str, str], dict[str, str]]:
        return self.book.documents()

    def _digests(self, work: str) -> _Digests:
        if (key := (self.outline.fingerprint, work)) not in _DIGESTS:
            if work not in self._kept:
                self._new[work] = self._read(work)
            _DIGESTS[key] = self._new.get(work) or self._kept[work]
        return _DIGESTS[key]

    def _read(self, digest: str) -> _Digests:
        work, questions = self.book.work_by_digest(digest), self.outline.questions
        try:
            cells = read_cells(work.notebook, work.name)
            saved = work.saved_cells()
        except Unreadable:
            return _Digests({}, "")
        starts = {each: start for each in questions if (start := asking_cell(cells, each)) is not None}
        answers = {}
        for question, start in starts.items():
            near = answer_cells(cells, question, questions, self._handout)
            # An answer may run on under headings of its own, so all prose up to the next question counts.
            end = min((other for other in starts.values() if other > start), default=len(cells))
            places = [place for place in range(start, end) if place in near or cells[place].kind != "code"]
            shown = [(cells[at].source.strip(), _shown(saved[at]) if saved else None) for at in places]
            answers[question.id] = _digest(shown)
        # A name or a title at the top is no answer, but a longer passage may be one.
        prose = [cell.source for cell in cells[: min(starts.values(), default=0)] if cell.kind != "code"]
        long = [line for text in prose for line in text.split("\n") if len(line.split()) > _LONGEST_TITLE]
        own = [line for line in long if not any(line in source for source in self._handout)]
        pictures = [sha256(data).digest() for name, data in work.files.items() if is_picture(name)]
        return _Digests(answers, _digest([own, sorted(pictures)]))


def is_picture(name: str) -> bool:
    """Whether a file's name is that of a picture that browsers show."""
    return mimetypes.guess_type(name)[0] in (
        "image/png",
        "image/jpeg",
        "image/gif",
        "image/webp",
        "image/svg+xml",
    )


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:32]


def _shown(cell: dict[str, object]) -> list[object]:
    """A cell's pictures and outputs, without the counts and metadata that every run changes."""
    outputs = cell.get("outputs")
    parts = [each for each in outputs if isinstance(each, dict)] if isinstance(outputs, list) else []
    return [cell.get("attachments") or None, *((each.get("text"), each.get("data")) for each in parts)]
