"""Saving some rounds of each loop as the notebook runs, and cutting long loops short."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from deltagrade.freeform.guest.outline import Code, Loop, Outline
from deltagrade.freeform.guest.snapshots import Snapshot

# Spread out, so that sorted data shows both of its classes.
SAVED_ROUNDS = frozenset({0, 1, 2, 3, 4, 7, 18, 53, 110, 275})
MAX_TAKES = 3
# Counted in rounds rather than seconds, so that a verdict does not depend on the machine.
NEST_ROUNDS, REPEAT_ROUNDS, GATHERING_ROUNDS, REPLAY_ROUNDS = 3000, 300, 100_000, 20_000
OUTERMOST_ROUNDS = 300


class TooLong(BaseException):
    """A replayed round does not end."""


@dataclass
class Called:
    function: Any
    """Its code object."""
    arguments: dict[str, Any]


@dataclass(eq=False)
class Take:
    """One loop, during one run of the outermost loop around it."""

    loop: Loop
    reach: Code
    within: list["Take"]
    calls: list[Called]
    """The notebook's functions that were running, outermost first."""
    made_up: bool
    rounds: list[Snapshot] = field(default_factory=list)
    first_pass: list[Snapshot] = field(default_factory=list)
    """As the first pass ended, and as the second began."""
    passes: list[int] = field(default_factory=list)
    """The number of rounds, each time that the loop was entered."""
    count: int = 0
    cut_short: bool = False
    finished: bool = False


class Recorder:
    def __init__(self, outline: Outline, namespace: dict[str, Any]) -> None:
        self._outline, self._namespace = outline, namespace
        self.takes: dict[int, list[Take]] = {}
        self.within: dict[int, set[int]] = {}
        """The loops inside which each has ever run."""
        self.running: list[Take] = []
        self.constructions: dict[int, Called] = {}
        self.made_up: dict[str, None] = {}
        self.replaying = self.hurried = False
        self.budget = 0
        self._current: dict[int, Take] = {}

    @property
    def in_loop(self) -> bool:
        return self.replaying or bool(self.running)

    def constructing(self) -> None:
        if not self.replaying and len(self.constructions) < 1000:
            called = _called(sys._getframe(1))
            self.constructions.setdefault(id(next(iter(called.arguments.values()), None)), called)

    def enter(self, number: int) -> None:
        if self.replaying:
            return
        loop = self._outline.loops[number]
        if not self.running:
            self._current = {}
            takes = self.takes.get(number, [])
            repeated = self.hurried or len(takes) >= MAX_TAKES or any(take.cut_short for take in takes)
            self.budget = GATHERING_ROUNDS if loop.gathers else REPEAT_ROUNDS if repeated else NEST_ROUNDS
        if number not in self._current:
            self._current[number] = self._new_take(loop, sys._getframe(1))
        self.within.setdefault(number, set()).update(take.loop.id for take in self.running)
        self.running.append(take := self._current[number])
        take.passes.append(0)

    def round(self, number: int) -> bool:
        """Whether the loop should be cut short."""
        self.budget -= 1
        if self.replaying:
            if self.budget < 0:
                raise TooLong
            return False
        take = self.running[-1]
        long = len(self.running) == 1 and take.reach.updates and take.count >= OUTERMOST_ROUNDS
        # A short inner loop is let finish, or the last step would be left half made.
        if long or (self.budget < 0 and (len(self.running) == 1 or self.budget < -REPEAT_ROUNDS)):
            take.cut_short = True
            return True
        if take.reach.updated:
            if take.count in SAVED_ROUNDS:
                self._save(take, take.rounds)
            if take.passes[1:] == [0]:
                self._save(take, take.first_pass)
        take.count += 1
        take.passes[-1] += 1
        return False

    def leave(self) -> None:
        if not self.replaying:
            take = self.running.pop()
            take.finished |= sys.exception() is None
            if take.reach.updated and len(take.passes) == 1 and take.within:
                self._save(take, take.first_pass)

    def _new_take(self, loop: Loop, frame: FrameType | None) -> Take:
        if loop.is_single and self.running:  # The loop that calls it shows more.
            return Take(loop, Code(set(), set(), []), [], [], made_up=False)
        takes = self.takes.setdefault(loop.id, [])
        if len(takes) >= MAX_TAKES:
            return Take(loop, Code(set(), set(), takes[0].reach.updates), [], [], made_up=False)
        calls: list[Called] = []
        while frame:
            if frame.f_globals is self._namespace and not frame.f_code.co_name.startswith("<"):
                calls.insert(0, _called(frame))
            frame = frame.f_back
        takes.append(Take(loop, self._outline.reach(loop), list(self.running), calls, bool(self.made_up)))
        return takes[-1]

    def _save(self, take: Take, into: list[Snapshot]) -> None:
        names = take.reach.names
        scopes = {"local": sys._getframe(2).f_locals if take.loop.function else {}, "global": self._namespace}
        # An object with two names is known by the first, which must be the same in every round.
        ordered = sorted(names, key=lambda name: (name in take.loop.scratch, name))
        mentioned = {
            scope: {name: values[name] for name in ordered if name in values}
            for scope, values in scopes.items()
        }
        with suppress(Exception):  # Whatever cannot be copied cannot be replayed either.
            into.append(Snapshot(mentioned, names))


def _called(frame: FrameType) -> Called:
    code, values = frame.f_code, frame.f_locals
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return Called(code, {name: values.get(name) for name in names})
