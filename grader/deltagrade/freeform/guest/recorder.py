"""Saving some rounds of each loop as the notebook runs, and cutting long loops short."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from deltagrade.freeform.guest.snapshots import Snapshot
from deltagrade.freeform.guest.structure import Code, Loop, Structure

# Spread out, so that sorted data shows both of its classes.
SAVED_ROUNDS = frozenset({0, 1, 2, 3, 4, 7, 18, 53, 110, 275})
MAX_RECORDINGS = 3
# Counted in rounds rather than seconds, so that a verdict does not depend on the machine.
NEST_ROUNDS, REPEAT_ROUNDS, GATHERING_ROUNDS, REPLAY_ROUNDS = 3000, 300, 100_000, 20_000
OUTERMOST_ROUNDS = 300


class TooLong(BaseException):
    """A replayed round does not end."""


@dataclass
class Called:
    """A call of one of the notebook's functions."""

    qualified_name: str
    arguments: dict[str, Any]


@dataclass(eq=False)
class Recording:
    """One loop, during one run of the outermost loop around it."""

    loop: Loop
    reach: Code
    within: list["Recording"] = field(default_factory=list)
    calls: list[Called] = field(default_factory=list)
    """The notebook's functions that were running, outermost first."""
    made_up: bool = False
    rounds: list[Snapshot] = field(default_factory=list)
    first_pass: list[Snapshot] = field(default_factory=list)
    """As the first pass ended, and as the second began."""
    passes: list[int] = field(default_factory=list)
    """The number of rounds, each time that the loop was entered."""
    count: int = 0
    cut_short: bool = False
    finished: bool = False


class Recorder:
    """Instrumented loops report here as they begin, go round and end."""

    def __init__(self, structure: Structure, namespace: dict[str, Any]) -> None:
        self._structure, self.namespace = structure, namespace
        self.recordings: dict[int, list[Recording]] = {}
        self.within: dict[int, set[int]] = {}
        """The loops inside which each has ever run."""
        self.running: list[Recording] = []
        self.constructions: dict[int, Called] = {}
        self.made_up: dict[str, None] = {}
        self.replaying = self.short_budget = False
        self.budget = 0
        self._current: dict[int, Recording] = {}

    @property
    def in_loop(self) -> bool:
        return self.replaying or bool(self.running)

    def constructing(self) -> None:
        """Notes the arguments of an `__init__`, for writing the call of a trainer."""
        if not self.replaying and len(self.constructions) < 1000:
            called = _called(sys._getframe(1))
            self.constructions.setdefault(id(next(iter(called.arguments.values()), None)), called)

    def enter(self, number: int) -> None:
        if self.replaying:
            return
        loop = self._structure.loops[number]
        if not self.running:
            self._current = {}
            earlier = self.recordings.get(number, [])
            was_cut_short = any(each.cut_short for each in earlier)
            repeated = self.short_budget or len(earlier) >= MAX_RECORDINGS or was_cut_short
            usual = REPEAT_ROUNDS if repeated else NEST_ROUNDS
            self.budget = GATHERING_ROUNDS if loop.gathers else usual
        if number not in self._current:
            self._current[number] = self._new_recording(loop, sys._getframe(1))
        self.within.setdefault(number, set()).update(recording.loop.id for recording in self.running)
        self.running.append(self._current[number])
        self._current[number].passes.append(0)

    def round(self, number: int) -> bool:
        """Whether the loop should be cut short."""
        self.budget -= 1
        if self.replaying:
            if self.budget < 0:
                raise TooLong
            return False
        recording = self.running[-1]
        long = len(self.running) == 1 and recording.reach.updates and recording.count >= OUTERMOST_ROUNDS
        # A short inner loop is let finish, or the last step would be left half made.
        if long or (self.budget < 0 and (len(self.running) == 1 or self.budget < -REPEAT_ROUNDS)):
            recording.cut_short = True
            return True
        if recording.reach.updated:
            if recording.count in SAVED_ROUNDS:
                self._save(recording, recording.rounds)
            if recording.passes[1:] == [0]:
                self._save(recording, recording.first_pass)
        recording.count += 1
        recording.passes[-1] += 1
        return False

    def leave(self) -> None:
        if not self.replaying:
            recording = self.running.pop()
            recording.finished |= sys.exception() is None
            if recording.reach.updated and len(recording.passes) == 1 and recording.within:
                self._save(recording, recording.first_pass)

    def _new_recording(self, loop: Loop, frame: FrameType | None) -> Recording:
        if loop.is_single and self.running:  # The loop that calls it shows more.
            return Recording(loop, Code())
        recordings = self.recordings.setdefault(loop.id, [])
        if len(recordings) >= MAX_RECORDINGS:
            return Recording(loop, Code(updates=recordings[0].reach.updates))
        calls: list[Called] = []
        while frame:
            if frame.f_globals is self.namespace and not frame.f_code.co_name.startswith("<"):
                calls.insert(0, _called(frame))
            frame = frame.f_back
        reach = self._structure.reach(loop.code)
        recordings.append(Recording(loop, reach, list(self.running), calls, bool(self.made_up)))
        return recordings[-1]

    def _save(self, recording: Recording, into: list[Snapshot]) -> None:
        names = recording.reach.names
        local = sys._getframe(2).f_locals if recording.loop.function else {}
        # An object with two names is known by the first, which must be the same in every round.
        ordered = sorted(names, key=lambda name: (name in recording.loop.scratch, name))
        mentioned = {
            scope: {name: values[name] for name in ordered if name in values}
            for scope, values in (("local", local), ("global", self.namespace))
        }
        with suppress(Exception):  # Whatever cannot be copied cannot be replayed either.
            into.append(Snapshot(mentioned, names))


def _called(frame: FrameType) -> Called:
    code, values = frame.f_code, frame.f_locals
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return Called(code.co_qualname, {name: values.get(name) for name in names})
