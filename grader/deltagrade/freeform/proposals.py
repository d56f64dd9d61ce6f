"""Marks for a free-form assignment: each verdict is a proposal, and no verdict is no mark."""

from deltagrade.assignment.loading import SETTINGS_FILE, Assignment
from deltagrade.core.deck import Deck
from deltagrade.core.results import CheckResult, Submission
from deltagrade.errors import InputError
from deltagrade.freeform.results import Inspection
from deltagrade.freeform.rules import RULES


def refuse_unknown_rule(assignment: Assignment) -> None:
    """Raises InputError unless the assignment's rule can be inspected."""
    if assignment.settings.rule not in RULES:
        path = assignment.folder / SETTINGS_FILE
        raise InputError(f"{path}: with `free_form`, `rule` must be one of {', '.join(RULES)}.")


def as_submission(student: str, inspection: Inspection, deck: Deck) -> Submission:
    """The proposed mark: all the points if the verdict is `correct`, and none if it is `wrong`."""
    (check,) = deck.checks
    submission = Submission(
        student, "graded", 0, check.points, notes=inspection.notes, flags=inspection.flags
    )
    submission.evidence, submission.conventions = str(inspection), inspection.conventions
    submission.entry_point = inspection.entry_point or ""
    if inspection.verdict == "undecided":
        # Held without a score, so that confirming all proposals at once cannot make it a zero.
        submission.status, submission.score = "grader-fault", None
        submission.message = f"Undecided, so mark it by hand. {inspection.reason}"
        return submission
    result = CheckResult(check.id, check.function, check.claim, "passed", check.points, check.points)
    result.cases = inspection.cases
    if inspection.verdict == "wrong":
        result.status, result.score, result.mistake = "failed", 0, inspection.mistake
        result.message = result.hint = f"{inspection.reason}\n{inspection.counterexample}"
    submission.score, submission.checks, submission.proposal = result.score, [result], True
    return submission
