"""A submission's marks as Gradescope's results.json."""

from typing import Any

from deltagrade.core.marking.function_reports import FunctionReport, function_reports
from deltagrade.core.results import CheckResult, Submission
from deltagrade.grading.gradescope import Visibility
from deltagrade.terminal import printable


def as_results(submission: Submission, visibility: Visibility) -> dict[str, Any]:
    """The content of results.json. A fault or a hold gets no score, so that it is never taken for a mark."""
    results: dict[str, Any] = {"output_format": "text", "stdout_visibility": "hidden"}
    if submission.status == "grader-fault":
        # Any score would be posted as a mark. Without one, Gradescope reports a failed autograder.
        # The cause is printed for the instructor. It may be the notebook's own words.
        advice = (
            "If your notebook imports a module of your own, submit that too. If not, tell your instructor."
        )
        return results | _output(["The grader could not mark this submission. This is not a mark.", advice])
    if submission.holds:
        # Gradescope would add up the tests' scores, so those are left out too.
        advice = (
            "Check that you submitted your own work for this assignment, with every module that it imports, "
            "and that the self-check warns of nothing. If all is in order, tell your instructor."
        )
        return results | _output(["This submission is held for your instructor. This is not a mark.", advice])
    if submission.status == "unreadable":
        advice = "Nothing could be marked. Submit your notebook, as a .ipynb file, again."
        return results | {"score": 0} | _output([submission.message, advice])
    tests = [_test(check, report) for report in function_reports(submission) for check in report.checks]
    shown = [test | {"visibility": visibility} for test in tests]
    return results | _output(submission.notes) | {"score": submission.score, "tests": shown}


def _test(check: CheckResult, report: FunctionReport) -> dict[str, Any]:
    message = report.advice if check.fix_first else check.message
    return {
        "name": printable(f"{check.function}: {check.claim}"),
        "name_format": "text",
        "status": "passed" if check.status == "passed" else "failed",
        "score": check.score,
        "max_score": check.max_score,
        "output_format": "text",
        **_output([message or f"Passed on all {check.cases} cases."]),
    }


def _output(paragraphs: list[str]) -> dict[str, str]:
    return {"output": printable("\n\n".join(paragraphs))}
