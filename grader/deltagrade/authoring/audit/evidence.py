"""Deciding whether a surviving mutant is right after all, on fresh cases of every law that can be run."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from deltagrade.assignment.all_laws import draw_all
from deltagrade.assignment.loading import Assignment
from deltagrade.authoring.audit.report import Judgement
from deltagrade.authoring.audit.trials import Reading, Runner, Trial
from deltagrade.core.deck import Check
from deltagrade.core.marking.check_runs import CheckRun, CheckRunner
from deltagrade.sandbox.fork_server import ForkServer
from deltagrade_spec.judging import Miss, close
from deltagrade_spec.rules import Rule

# As many times the cases that a deck holds.
MORE = 3

Finding = tuple[Judgement, str, str | None]
"""A judgement, its evidence, and a law that catches the mutant."""


class Evidence:
    """About the roles of these functions. Only laws that the solution itself keeps are counted."""

    def __init__(
        self,
        assignment: Assignment,
        rule: Rule,
        roles: Collection[str],
        reading: Reading,
        runner: Runner,
        fork_server: ForkServer,
        solution: str,
    ) -> None:
        settings = assignment.settings
        laws = [law for law in rule.laws.values() if law.role in roles]
        deck, _ = draw_all(rule, laws, settings.roles, settings.conventions, f"audit {settings.seed}", MORE)
        self._listed = {
            law for role in settings.roles.values() for law, points in role.laws.items() if points
        }
        self._trial, self._reading, self._rule = Trial(deck), reading, rule
        self._runner, self._fork_server = runner, fork_server
        check_runner = runner.start(fork_server, solution)
        check_runs = {check.id: self._run_check(check_runner, check) for check in deck.checks}
        self._solved = {law: check_run for law, check_run in check_runs.items() if check_run.passed}
        self.broken = [check for check in deck.checks if check.id in self._listed - self._solved.keys()]
        """Laws of the assignment that its own solution breaks on these cases."""

    def judge(self, source: str, functions: Collection[str], reading: Reading) -> Finding:
        """`reading` is the one under which the mutant kept its marks."""
        checks = [check for check in self._trial.checks(functions) if check.id in self._solved]
        check_runner = self._runner.start(self._fork_server, source)
        if broken := self._trial.outcome(check_runner, checks, reading).broken:
            if broken.id in self._listed:
                advice = "but only on cases that the deck lacks. Give the law more cases, or change `seed`"
            else:
                advice = f"which the assignment does not mark. Add it under [roles.{broken.role}.laws]"
            return "weakness", f"It breaks the law {broken.id}, {advice}.", broken.id
        cases = sum(len(self._solved[check.id].verdicts) for check in checks)
        tried = f"{cases} case{'s' * (cases != 1)} of {len(checks)} law{'s' * (len(checks) != 1)}"
        if other := [
            f"{name} = {choice}" for name, choice in reading.items() if choice != self._reading[name]
        ]:
            return "lawful", f"It is right under {', '.join(other)}, which is allowed, on {tried}.", None
        differing = [
            check
            for check in checks
            if not _same(_replies(self._run_check(check_runner, check)), _replies(self._solved[check.id]))
        ]
        if cases and not differing:
            return "equivalent", f"It gives the solution's results on {tried}.", None
        if cases and all(self._leaves_a_choice(check.role) for check in differing):
            return "lawful", f"Its results differ where right answers do, and it passes {tried}.", None
        advice = "no law notices. Write one that does, or declare it a fair variant in laws.py"
        return "weakness", f"Its results are not the solution's, yet {advice}.", None

    def _run_check(self, check_runner: CheckRunner, check: Check) -> CheckRun:
        return check_runner.run_check(check, self._trial.case_cache.load(check, self._reading))

    def _leaves_a_choice(self, role: str) -> bool:
        """Whether the solution, the rule's own model and its fair variants are seen to disagree."""
        for check in self._trial.deck.checks:
            if check.role == role and (check_run := self._solved.get(check.id)):
                calls = [call for verdict in check_run.verdicts for call in verdict.case.calls]
                for model in (self._rule.model, *self._rule.variants.values()):
                    theirs = model(self._reading).run(calls)
                    if not any(isinstance(reply, Miss) for reply in theirs) and not _same(
                        theirs, _replies(check_run)
                    ):
                        return True
        return False


def _replies(check_run: CheckRun) -> list[Any]:
    return [reply for verdict in check_run.verdicts for reply in verdict.replies]


def _same(ours: Sequence[Any], theirs: Sequence[Any]) -> bool:
    """By value, as judges read them."""

    def agree(one: list[Any], other: list[Any]) -> bool:
        if len(one) != len(other):
            return False
        return (
            close(one, other) if all(isinstance(part, int | float) for part in one + other) else one == other
        )

    return len(ours) == len(theirs) and all(map(agree, map(_leaves, ours), map(_leaves, theirs)))


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return [leaf for part in value for leaf in _leaves(part)] if isinstance(value, list | tuple) else [value]
