"""The marks of a course's own tests, which are judged beside the laws."""

from collections.abc import Callable, Mapping

from deltagrade.core.deck import Check, Deck
from deltagrade.core.marking.answers import MissingPackage
from deltagrade.core.marking.function_reports import advice_on
from deltagrade.core.results import CheckResult, Hold, Submission
from deltagrade.sandbox.course_tests import UNFINISHED

HARD_CODED_SHARE = 0.1
"""A function that passes a test, but fewer of its generated cases than this, is fitted to the test."""

Problems = Mapping[str, str]
"""Why each test fails, by id. It is empty for one that passes."""


def add_test_results(
    submission: Submission, deck: Deck, problems: Problems, with_helpers: Callable[[list[str]], Problems]
) -> None:
    """Adds a result for each test. `with_helpers` runs them again with correct versions of some functions."""
    laws = {result.id: result for result in submission.checks}
    checks = [check for check in deck.checks if check.id in deck.tests]
    failed = {result.function for result in laws.values() if result.status != "passed"}
    failed |= {check.function for check in checks if problems[check.id]} - {
        each.function for each in laws.values()
    }
    retries: dict[tuple[str, ...], Problems] = {}
    for check in checks:
        problem, test = problems[check.id], deck.tests[check.id]
        if problem.startswith("ModuleNotFoundError") and "'" in problem:
            raise MissingPackage(check.function, problem.split("'")[1][:40])
        not_started = bool(problem) and _is_not_started(check, problem, laws, failed & set(test.upstream))
        helpers = [name for name in test.upstream if name in failed] if problem and not not_started else []
        if helpers and deck.helpers and problem != UNFINISHED:
            key = tuple(helpers)
            retries[key] = retries.get(key) or with_helpers(helpers)
            # Beside a correct helper, only the verdict is kept.
            problem = problem if retries[key][check.id] else ""
            helpers = [] if problem else helpers  # It fails whatever they are, so it does not wait for them.
        result = _result(check, problem, test.is_hidden, laws)
        result.fix_first, result.not_started = helpers, not_started
        result.message = "\n".join(
            [advice_on(check.function, helpers, passed=not problem), result.hint]
        ).strip()
        submission.checks.append(result)
    hidden = {check.function for check in checks if deck.tests[check.id].is_hidden}
    passing = hidden - {check.function for check in checks if problems[check.id]}
    submission.holds += [
        _disagreement(name) for name in sorted(passing) if _is_nearly_always_wrong(name, laws)
    ]
    submission.score = round(sum(result.score for result in submission.checks), 6)
    submission.max_score = deck.max_score


def _is_nearly_always_wrong(function: str, laws: Mapping[str, CheckResult]) -> bool:
    own = [law for law in laws.values() if law.function == function]
    return bool(own) and all(law.cases_passed < HARD_CODED_SHARE * law.cases for law in own)


def _disagreement(function: str) -> Hold:
    """Nobody can fit an answer to a hidden test, so the fault may be the solution's, or in its inputs."""
    cause = f"`{function}` passes all your tests, hidden ones too, but almost none of its generated cases."
    remedy = (
        "Read the failing call. If the answer is right, mend your solution or the exercise's `inputs`, "
        "and grade with `--redraw`. If it is wrong, accept."
    )
    return Hold("tests-disagree", cause, remedy)


def _is_not_started(check: Check, problem: str, laws: Mapping[str, CheckResult], helpers: set[str]) -> bool:
    if own := [law for law in laws.values() if law.function == check.function]:
        return all(law.not_started for law in own)
    is_stub = problem.startswith("NotImplementedError") and not helpers
    return is_stub or problem.startswith(f"NameError: name '{check.function}'")


def _result(check: Check, problem: str, is_hidden: bool, laws: Mapping[str, CheckResult]) -> CheckResult:
    result = CheckResult(check.id, check.function, check.claim, "failed", 0, check.points, cases=1)
    unmet = [laws[name] for name in check.needs if laws[name].status != "passed"]
    if problem:
        result.status = "timeout" if problem == UNFINISHED else "failed"
        result.hint = "It fails this hidden test." if is_hidden else f"The test gave {problem.rstrip('.')}."
        if result.status == "timeout":
            result.hint = "The test did not finish."
    elif _is_nearly_always_wrong(check.function, laws):
        result.hint = f"It passes this test, but `{check.function}` is right on almost no other input."
    elif unmet:
        result.hint = (
            f"It passes this test, which pays once `{unmet[0].function}` is right on all its inputs."
        )
    else:
        result.status, result.score, result.cases_passed = "passed", check.points, 1
    if result.status != "passed" and not problem:  # A page must not say that the test itself failed.
        result.claim = f"{check.claim.rstrip('.')}, and is right on its generated cases too."
    return result
