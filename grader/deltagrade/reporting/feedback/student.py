"""What there is to show about one submission."""

from dataclasses import dataclass
from typing import NamedTuple

from deltagrade.core.deck import Deck, Question
from deltagrade.core.marking.function_reports import FunctionReport, function_reports
from deltagrade.core.results import CheckResult, Submission
from deltagrade.gradebook import Gradebook, Line, Mark
from deltagrade.reporting.feedback.excerpts import definition, loop_cell, sources_of
from deltagrade.reporting.feedback.pictures import Picture, picture


@dataclass
class Card:
    """One function's part of a page."""

    report: FunctionReport
    shown: CheckResult | None = None
    """The failure to explain. None if there is none, or if it may be another function's fault."""
    code: str = ""
    picture: Picture | None = None

    @property
    def state(self) -> str:
        if not self.report.failures:
            return "carried" if self.report.fix_first else "passed"
        return "failed" if self.shown else "waiting"


def cards(book: Gradebook, deck: Deck, mark: Mark, submission: Submission) -> list[Card]:
    """A card for each function, with those that fail in themselves first."""
    found = [Card(report) for report in function_reports(mark.as_counted(submission))]
    failed = [card for card in found if card.report.failures]
    if not failed:
        return found
    work = book.work_by_digest(mark.student.work)
    sources, judged = sources_of(work), submission.entry_point
    for card in failed:
        card.code = loop_cell(work, judged) or definition(sources, judged or card.report.function)
        if not card.report.fix_first:
            card.shown = card.report.failures[0]
            if (example := card.shown.example) and example.role in deck.roles:
                card.picture = picture(example, deck.roles[example.role])
    return found


class Answer(NamedTuple):
    """A manually marked question, as a student's page shows it."""

    question: Question
    worth: float
    line: Line | None
    """None until it is marked."""


def answers(book: Gradebook, deck: Deck, mark: Mark) -> list[Answer]:
    """Every question, with this student's points and comment where there are any."""
    worth = book.worth() if deck.questions else {}
    lines = {line.item: line for line in mark.lines if line.kind == "manual"}
    return [Answer(question, worth[question.id], lines.get(question.id)) for question in deck.questions]
