import pytest

from deltagrade.core.results import CheckResult, Submission
from deltagrade.grading import run
from support.course import SQUARES, SUM, tiny_assignment


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """The tiny assignment, in the working folder. Its notebooks are marked by their text, with no sandbox."""

    def marks(marking, deck, jobs, count):
        for job in jobs:
            checks = [
                CheckResult(
                    check.id,
                    check.function,
                    "",
                    "passed",
                    check.points * (line in job.notebook),
                    check.points,
                )
                for check, line in zip(deck.checks, (SUM.encode(), SQUARES.encode()), strict=True)
            ]
            yield Submission(
                job.student, "graded", sum(each.score for each in checks), deck.max_score, checks
            )

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run.Marking, "run", marks)
    monkeypatch.setattr("deltagrade.grading.master_check.refuse_failed_key", lambda *_: None)
    return lambda **options: tiny_assignment(tmp_path, **options)
