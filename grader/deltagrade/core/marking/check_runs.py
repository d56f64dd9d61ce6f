"""Running one check's cases against a student's answers."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from deltagrade.core.calling.calls import Invocation
from deltagrade.core.deck import CaseSet, Check, Deck
from deltagrade.core.marking.answers import Answers, Halted, MissingPackage
from deltagrade.core.marking.binding import Binding
from deltagrade.core.marking.explaining import Raised
from deltagrade_spec.judging import Call, Case
from deltagrade_spec.judging.storage import unpack_case
from deltagrade_spec.judging.verdicts import Runner, Verdict, judge_cases, same_trace


@dataclass
class LoadedCases:
    """A case set, unpacked and laid out once for the whole class."""

    case_set: CaseSet
    binding: Binding
    cases: list[Case]
    invocations: dict[Call, Invocation]


class CaseCache:
    """Unpacks each of a deck's case sets when it is first needed, and keeps it."""

    def __init__(self, deck: Deck) -> None:
        self._deck = deck
        self._loaded: dict[tuple[str, int, str], LoadedCases] = {}

    def load(self, check: Check, conventions: dict[str, str]) -> LoadedCases:
        place = next(
            i for i, case_set in enumerate(check.case_sets) if case_set.when.items() <= conventions.items()
        )
        key = check.id, place, conventions["bias"]
        if key not in self._loaded:
            binding = Binding(self._deck.roles, conventions["bias"])
            cases = [unpack_case(case, self._deck.judges) for case in check.case_sets[place].cases]
            invocations = {call: binding.invocation(call) for case in cases for call in case.calls}
            self._loaded[key] = LoadedCases(check.case_sets[place], binding, cases, invocations)
        return self._loaded[key]


@dataclass
class CheckRun:
    """The verdict on each of a check's cases, or why there is none: a missing function or a halt."""

    loaded: LoadedCases
    verdicts: list[Verdict] = field(default_factory=list)
    absence: str | None = None
    halt: Raised | None = None
    varies: bool = False
    """The first case that failed went otherwise when it was tried again."""

    @property
    def passed(self) -> bool:
        return bool(self.verdicts) and not any(verdict.miss for verdict in self.verdicts)


class CheckRunner:
    """Runs checks for one student. A role that halts is not called again, so a hang costs one time limit."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._halts: dict[str, Raised] = {}
        self._check_runs: dict[int, CheckRun] = {}

    def run_check(self, check: Check, loaded: LoadedCases) -> CheckRun:
        if id(loaded) not in self._check_runs:
            self._check_runs[id(loaded)] = self._run_check(check, loaded)
        return self._check_runs[id(loaded)]

    def _run_check(self, check: Check, loaded: LoadedCases) -> CheckRun:
        role = loaded.binding.roles[check.role]
        for name in () if role.is_value else role.names:
            if absence := self._answers.absence(name):
                return CheckRun(loaded, absence=absence)
        if check.role not in self._halts:
            run = partial(self._run, check, loaded)
            try:
                verdicts = judge_cases(loaded.cases, run)
                if role.is_value and _has_no_value(verdicts[0]):
                    return CheckRun(
                        loaded, absence=f"`{check.function}` has no value. Set it, and run its cell."
                    )
                _excuse_deep_recursion(verdicts, loaded.case_set.edges)
                return CheckRun(loaded, verdicts, varies=_varies(verdicts, run))
            except Raised as halt:
                self._halts[check.role] = halt
        return CheckRun(loaded, halt=self._halts[check.role])

    def _run(self, check: Check, loaded: LoadedCases, calls: list[Call]) -> list[Any]:
        binding = loaded.binding
        try:
            replies = self._answers.run(
                [loaded.invocations.get(call) or binding.invocation(call) for call in calls]
            )
        except Halted as halted:
            raise Raised(halted.fault, calls[min(halted.index, len(calls) - 1)]) from None
        for _, fault in replies:
            if fault and fault.package:
                raise MissingPackage(check.function, fault.package[:40])
        return [
            Raised(fault, call) if fault else binding.reply(call, value)
            for call, (value, fault) in zip(calls, replies, strict=True)
        ]


def _excuse_deep_recursion(verdicts: list[Verdict], edges: list[str]) -> None:
    """A loop that is written as recursion is right, though Python cuts it short in a very long run."""
    for kind, verdict in zip(edges[::-1], verdicts[::-1], strict=False):
        if (
            kind in ("epochs", "rows")
            and isinstance(verdict.miss, Raised)
            and verdict.miss.fault.kind == "RecursionError"
        ):
            verdict.miss = None


def _varies(verdicts: list[Verdict], run: Runner) -> bool:
    failed = next((verdict for verdict in verdicts if verdict.miss), None)
    return failed is not None and not same_trace(failed.trace(), judge_cases([failed.case], run)[0].trace())


def _has_no_value(verdict: Verdict) -> bool:
    if isinstance(verdict.miss, Raised):
        return verdict.miss.fault.kind in ("NameError", "no-return")
    return verdict.replies == ["<ellipsis object>"]
