"""A submission's checks gathered by function, root failures first, for anything that shows them."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from deltagrade.core.results import CheckResult, Submission


@dataclass
class FunctionReport:
    """The results of all the checks of one function."""

    function: str
    checks: list[CheckResult]

    @property
    def failures(self) -> list[CheckResult]:
        """The one with most to say comes first."""
        failed = [check for check in self.checks if check.status != "passed"]
        return sorted(failed, key=lambda check: check.example is None)

    @property
    def fix_first(self) -> list[str]:
        checks = self.failures or self.checks
        return list(dict.fromkeys(name for check in checks for name in check.fix_first))

    @property
    def marks(self) -> str:
        return f"{sum(c.score for c in self.checks):g}/{sum(c.max_score for c in self.checks):g}"

    @property
    def advice(self) -> str:
        """What to say in place of the details, when the fault lies in another function."""
        return advice_on(self.function, self.fix_first, passed=not self.failures)


def listed(names: Sequence[str]) -> str:
    """Names as code, joined by "and"."""
    return " and ".join(f"`{name}`" for name in names)


def advice_on(function: str, helpers: Sequence[str], *, passed: bool) -> str:
    """What to tell a student whose function calls failed helpers. It is empty if there are none."""
    if not helpers:
        return ""
    if passed:
        return f"Right, given a correct {listed(helpers)}, so it keeps its marks."
    return f"Fix {listed(helpers)} first: `{function}` builds on it."


def function_reports(submission: Submission) -> list[FunctionReport]:
    """One report for each function. Failures come first, and among them those that rest on no other."""
    by_function: dict[str, FunctionReport] = {}
    for check in submission.checks:
        by_function.setdefault(check.function, FunctionReport(check.function, [])).checks.append(check)
    return sorted(by_function.values(), key=lambda report: (not report.failures, bool(report.fix_first)))


def as_text(submission: Submission) -> str:
    """A submission's feedback and total as plain text."""
    if submission.status != "graded":
        return submission.message
    blocks = [function_as_text(report) for report in function_reports(submission)]
    blocks += [f"Note: {note}" for note in submission.notes]
    return "\n".join([*blocks, f"Total: {submission.score:g}/{submission.max_score:g}"])


def function_as_text(report: FunctionReport) -> str:
    """One function's marks as plain text, with an example and a hint for its first failure."""
    if not report.failures and report.checks[0].form_only:
        return f"FORM OK {report.checks[0].claim}"
    if not report.failures:
        return f"PASSED  {report.function}  {report.marks}  {report.advice}".rstrip()
    first, *others = report.failures
    parts = [report.advice or first.claim]
    if not report.advice:
        if first.example:
            parts += [textwrap.indent(first.example.call, "    "), f"{first.example.problem}."]
        if first.hint:
            parts.append(textwrap.fill(first.hint, 96))
        if others:
            parts.append("\n".join(f"Also not earned: {check.claim}" for check in others))
    return f"FAILED  {report.function}  {report.marks}\n" + textwrap.indent("\n\n".join(parts), "  ") + "\n"
