"""Running a version of the solution in the sandbox, and trying it on a deck as briefly as will do."""

import base64
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import product

from deltagrade.marking.answers import MissingPackage
from deltagrade.marking.deck import Check, Deck
from deltagrade.marking.playing import Dealer, Player
from deltagrade.notebook.reading import Cell
from deltagrade.sandbox.messages import Load
from deltagrade.sandbox.notebook import NeedsRealPlots, SandboxedNotebook
from deltagrade.sandbox.nursery import Nursery

Reading = dict[str, str]
"""One choice for each convention."""

# Many mutants never end. These limits are used only if the solution itself keeps within half of them.
HANG_SECONDS = 0.2


class Runner:
    """Starts programs as the hidden deck's notebooks are started."""

    def __init__(self, deck: Deck) -> None:
        self._load = Load([], deck.functions, deck.prelude, tuple(deck.forbidden))
        self._files = {name: base64.b64decode(content) for name, content in deck.files.items()}
        self._helpers = deck.helpers
        self._full = self.limits = deck.limits

    def hurry(self, seconds: float | None) -> None:
        """Allow each call so long, or as long as the assignment does."""
        self.limits = replace(self._full, call_seconds=seconds or self._full.call_seconds)

    def load(self, nursery: Nursery, source: str) -> SandboxedNotebook:
        return SandboxedNotebook(
            nursery, [Cell("code", source)], self._files, self.limits, self._load, self._helpers
        )

    def start(self, nursery: Nursery, source: str) -> Player:
        return Player(self.load(nursery, source))


@dataclass(frozen=True)
class Outcome:
    reading: Reading
    broken: Check | None = None
    """A check that fails under the first reading, if no reading passes."""
    halted: bool = False


class Trial:
    def __init__(self, deck: Deck) -> None:
        self.deck, self.dealer = deck, Dealer(deck)

    def checks(self, functions: Collection[str]) -> list[Check]:
        return [check for check in self.deck.checks if check.function in functions]

    def readings(self) -> Iterator[Reading]:
        for choices in product(*self.deck.conventions.values()):
            yield dict(zip(self.deck.conventions, choices, strict=True))

    def outcome(self, player: Player, checks: list[Check], first: Reading | None = None) -> Outcome:
        failures = []
        for reading in [*filter(None, [first]), *self.readings()]:
            outcome = self._under(reading, player, checks)
            if not outcome.broken:
                return outcome
            failures.append(outcome)
        return failures[0]

    def _under(self, reading: Reading, player: Player, checks: list[Check]) -> Outcome:
        for check in checks:
            try:
                play = player.play(check, self.dealer.deal(check, reading))
            except (MissingPackage, NeedsRealPlots):  # Both come of a call that raised.
                return Outcome(reading, check)
            if not play.passed:
                return Outcome(reading, check, halted=play.halt is not None)
        return Outcome(reading)
