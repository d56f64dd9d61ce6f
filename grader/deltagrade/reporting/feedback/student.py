"""What there is to show about one submission."""

from dataclasses import dataclass, field
from typing import NamedTuple

from deltagrade.core.deck import Deck, Question
from deltagrade.core.marking.function_reports import FunctionReport, function_reports
from deltagrade.core.results import CheckResult, Submission
from deltagrade.gradebook import Gradebook, Line, Mark
from deltagrade.reporting.feedback.excerpts import found_by_text
from deltagrade.reporting.feedback.listings import Listing, listing
from deltagrade.reporting.feedback.pictures import Picture, picture

_SECTIONS = {"not-started": "Not started", "excused": "Settled by your instructor"}


@dataclass
class Card:
    """One function's part of a page. Its checks have the points that count towards the total."""

    report: FunctionReport
    adjusted: set[str]
    """The ids of the checks whose points a person has changed."""
    shows_marks: bool
    """False if a person has set the points of all the functions together."""
    shown: list[tuple[CheckResult, Picture | None]] = field(default_factory=list)
    """The failures to explain. There are none if they may be another function's fault."""
    code: list[Listing] = field(default_factory=list)

    @property
    def state(self) -> str:
        """That of the report, or `excused` if a person has seen to it that no failure costs marks."""
        failures = self.report.failures
        is_excused = all(check.score >= check.max_score for check in failures)
        if is_excused and any(check.id in self.adjusted for check in failures):
            return "excused"
        return self.report.state

    @property
    def section(self) -> str:
        """The heading that it stands under."""
        if not self.report.failures:
            return "What is right"
        return _SECTIONS.get(
            self.state, "What to fix" if self.shows_marks else "What the automatic checks found"
        )


def cards(book: Gradebook, deck: Deck, mark: Mark, submission: Submission) -> list[Card]:
    """A card for each function, with those that fail in themselves first."""
    counted = mark.as_counted(submission)
    for_code = mark.points_for("automatic", "weight", "override")
    shows_marks = abs(sum(check.score for check in counted.checks) - for_code) <= 0.005 * len(
        counted.checks
    )  # Each is rounded.
    found = [Card(report, set(mark.changed_checks), shows_marks) for report in function_reports(counted)]
    for card in found:
        report = card.report
        if report.state not in ("failed", "waiting"):
            continue
        if report.state == "failed":
            card.shown = [(check, _picture(check, deck)) for check in report.explained]
        code = submission.code.get(report.function)
        if code is None and report.failures[0].status != "missing":
            code = found_by_text(
                book.work_by_digest(mark.student.work), submission.entry_point or report.function
            )
        card.code = [listing(excerpt, [check.line for check, _ in card.shown]) for excerpt in code or ()]
    return sorted(found, key=lambda card: (not card.report.failures, card.state == "excused"))


def _picture(check: CheckResult, deck: Deck) -> Picture | None:
    example = check.example
    return picture(example, deck.roles[example.role]) if example and example.role in deck.roles else None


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
