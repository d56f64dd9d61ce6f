"""A notebook that runs under watch, and what the judge can ask about it afterwards."""

import ast
import builtins
from contextlib import suppress
from typing import Any

import msgspec

from deltagrade.freeform.guest.describing import described
from deltagrade.freeform.guest.fake_inputs import FakeInputs, modernised
from deltagrade.freeform.guest.instrumenting import RECORDER, STAGEHAND, Instrumenter
from deltagrade.freeform.guest.oddities import measure_bend, measure_steering
from deltagrade.freeform.guest.outline import Loop, Outline
from deltagrade.freeform.guest.perturbation import Perturbation
from deltagrade.freeform.guest.prompting import attempts
from deltagrade.freeform.guest.recorder import Recorder, Take
from deltagrade.freeform.guest.replay import Replay
from deltagrade.freeform.guest.snapshots import identifier
from deltagrade.freeform.guest.stepping import Step
from deltagrade.freeform.guest.switches import find_switch
from deltagrade.freeform.guest.usage import usage
from deltagrade.freeform.guest.wiring import (
    Labels,
    Unwired,
    Wiring,
    wire,
)
from deltagrade.freeform.protocol import WATCHER, LoopSeen, Pace, Survey
from deltagrade.sandbox.guest.loading import Notebook
from deltagrade.sandbox.guest.progress import Progress
from deltagrade.sandbox.protocol import Load, Loaded

MAX_LOOPS = 150


class Watcher(Notebook):
    def __init__(self, request: Load, progress: Progress, width: int) -> None:
        request.cells = [(number, modernised(source)) for number, source in request.cells]
        super().__init__(request, progress)
        self._outline = Outline()
        self._recorder = Recorder(self._outline, self.namespace)
        source = "\n".join(source for _, source in request.cells)
        self._stagehand = FakeInputs(self.namespace, source, width)
        self._recorder.made_up = self._stagehand.made_up
        self._wirings: dict[tuple[int, bool], Wiring] = {}
        self._obstacles: dict[int, str] = {}
        self._steps: dict[tuple[Any, ...], Step] = {}

    def load(self) -> Loaded:
        vars(builtins).update({WATCHER: self, RECORDER: self._recorder, STAGEHAND: self._stagehand})
        self._stagehand.prepare()
        loaded = super().load()
        loaded.notes += [f"A statement failed with {problem}." for problem in self._stagehand.problems][:5]
        del loaded.notes[10:]
        return loaded

    def _run(self, statement: ast.stmt) -> None:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            if not hasattr(statement, "instrumented"):
                module = Instrumenter(self._outline, self._cell).visit(ast.Module([statement], []))
                vars(statement)["instrumented"] = module.body
            block = ast.If(ast.Constant(True), vars(statement)["instrumented"], [])
            statement = ast.fix_missing_locations(ast.copy_location(block, statement))
        super()._run(statement)

    def prompt(self) -> int:
        """Calls each trainer that has not completed a round, with made-up arguments."""
        self._recorder.hurried = True
        for loop in sorted(self._outline.loops[:MAX_LOOPS], key=lambda loop: loop.is_single):
            called = self._has_run(loop) or (loop.is_single and self._recorder.within.get(loop.id))
            if loop.function and self._outline.reach(loop).updates and not called:
                self._stagehand.made_up[f"the arguments of `{loop.owner}`"] = None
                for attempt in attempts(self.namespace, loop, self._stagehand):
                    self._recorder.takes = {
                        number: takes for number, takes in self._recorder.takes.items() if _ran(takes)
                    }
                    with suppress(Exception):
                        attempt()
                    if self._has_run(loop):
                        break
        return 0

    def survey(self) -> Any:
        loops = []
        for loop in self._outline.loops:
            reach, takes = self._outline.reach(loop), self._recorder.takes.get(loop.id, [])
            if reach.updated and not (loop.is_single and not takes and self._recorder.within.get(loop.id)):
                within = sorted(self._recorder.within.get(loop.id, set()) - {loop.id})
                updates = list(dict.fromkeys(reach.updates))[:20]
                loops.append(
                    LoopSeen(loop.id, loop.cell, loop.line, loop.owner, within, updates, bool(takes))
                )
        return msgspec.to_builtins(
            Survey(
                loops[:MAX_LOOPS], list(self._outline.learners)[:MAX_LOOPS], list(self._stagehand.made_up)[:6]
            )
        )

    def describe(self, number: int, layered: bool) -> Any:
        """The loop as a step, or False."""
        wiring = self._wiring(number, layered)
        try:
            return wiring is not None and msgspec.to_builtins(described(wiring, self._outline))
        except Unwired:
            return False

    def bend(self, number: int) -> Any:
        return msgspec.to_builtins(measure_bend(self._bench(number))) or False

    def steering(self, number: int) -> Any:
        return measure_steering(self._bench(number))

    def switch(self, number: int) -> str:
        wirings = [wiring for (loop, _), wiring in self._wirings.items() if loop == number]
        data = {identifier(slot.path) for wiring in wirings for slot in (*wiring.inputs, wiring.target)}
        return find_switch(self._outline, self._outline.loops[number], data)

    def obstacle(self, number: int) -> str:
        return self._obstacles.get(number, "")

    def _bench(self, number: int) -> Perturbation:
        take = max(self._recorder.takes[number], key=lambda take: take.count > 1)
        return Perturbation(Replay(take, self._recorder, self.namespace))

    def step(self, number: int, layered: bool, labels: Labels, fixed_is_bias: bool, pace: Pace) -> Step:
        key = number, layered, labels, fixed_is_bias, pace
        if key not in self._steps:
            wiring = self._wiring(number, layered)
            assert wiring
            self._steps[key] = Step(wiring, labels, wiring.trial.round, fixed_is_bias, pace)
        return self._steps[key]

    def gauge(self, step: Step) -> Any:
        return msgspec.to_builtins(step.gauge())

    def usage(self, step: Step) -> Any:
        return msgspec.to_builtins(usage(step, self._recorder, self.namespace)) or False

    def _has_run(self, loop: Loop) -> bool:
        return _ran(self._recorder.takes.get(loop.id, []))

    def _wiring(self, number: int, layered: bool) -> Wiring | None:
        for take in self._recorder.takes.get(number, []):
            if (number, layered) not in self._wirings:
                try:
                    bench = Perturbation(Replay(take, self._recorder, self.namespace))
                    self._wirings[number, layered] = wire(bench, layered=layered)
                except Unwired as obstacle:
                    self._obstacles[number] = str(obstacle)
        return self._wirings.get((number, layered))


def _ran(takes: list[Take]) -> bool:
    return any(take.count > 1 or (take.count and take.finished) for take in takes)
