"""Running a version of the solution in the sandbox, and trying it on a deck as briefly as will do."""

import base64
from collections.abc import Collection
from dataclasses import dataclass, replace

from deltagrade.core.deck import Check, Deck
from deltagrade.core.marking.answers import MissingPackage
from deltagrade.core.marking.check_runs import CaseCache, CheckRunner
from deltagrade.notebook.reading import Cell
from deltagrade.sandbox.fork_server import ForkServer
from deltagrade.sandbox.notebook import NeedsRealPlots, SandboxedNotebook
from deltagrade.sandbox.protocol import Load

Choices = dict[str, str]
"""One choice for each convention."""

# Many mutants never end. These limits are used only if the solution itself keeps within half of them.
HANG_SECONDS = 0.2


class ProgramLoader:
    """Starts programs as the hidden deck's notebooks are started."""

    def __init__(self, deck: Deck) -> None:
        self._load = Load([], deck.functions, deck.prelude, tuple(deck.forbidden))
        self._files = {name: base64.b64decode(content) for name, content in deck.files.items()}
        self._helpers = deck.helpers
        self._full = self.limits = deck.limits

    def limit_calls(self, seconds: float | None) -> None:
        """Allow each call so long, or as long as the assignment does."""
        self.limits = replace(self._full, call_seconds=seconds or self._full.call_seconds)

    def load(self, fork_server: ForkServer, source: str) -> SandboxedNotebook:
        return SandboxedNotebook(
            fork_server, [Cell("code", source)], self._files, self.limits, self._load, self._helpers
        )

    def start(self, fork_server: ForkServer, source: str) -> CheckRunner:
        return CheckRunner(self.load(fork_server, source))


@dataclass(frozen=True)
class Outcome:
    """Whether a program passed some checks, and under which conventions."""

    choices: Choices
    broken: Check | None = None
    """A check that fails under the first choice of conventions, if none passes."""
    halted: bool = False


class DeckRunner:
    """Runs a deck's checks only as far as the first failure, under each allowed choice of conventions."""

    def __init__(self, deck: Deck) -> None:
        self.deck, self.case_cache = deck, CaseCache(deck)

    def checks(self, functions: Collection[str]) -> list[Check]:
        return [check for check in self.deck.checks if check.function in functions]

    def outcome(self, runner: CheckRunner, checks: list[Check], first: Choices | None = None) -> Outcome:
        failures = []
        for choices in [*filter(None, [first]), *self.deck.convention_choices()]:
            outcome = self._under(choices, runner, checks)
            if not outcome.broken:
                return outcome
            failures.append(outcome)
        return failures[0]

    def _under(self, choices: Choices, runner: CheckRunner, checks: list[Check]) -> Outcome:
        for check in checks:
            try:
                run = runner.run_check(check, self.case_cache.load(check, choices))
            except (MissingPackage, NeedsRealPlots):  # Both come of a call that raised.
                return Outcome(choices, check)
            if not run.passed:
                return Outcome(choices, check, halted=run.halt is not None)
        return Outcome(choices)
