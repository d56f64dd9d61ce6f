"""A notebook that runs under watch, and what the judge can ask about it afterwards."""

import ast
import builtins
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from deltagrade.freeform.guest.describing import described
from deltagrade.freeform.guest.fake_inputs import FakeInputs, modernised
from deltagrade.freeform.guest.instrumenting import FAKES, RECORDER, Instrumenter
from deltagrade.freeform.guest.made_up_calls import attempts
from deltagrade.freeform.guest.perturbation import Perturbation
from deltagrade.freeform.guest.recorder import Recorder, Recording
from deltagrade.freeform.guest.replay import Replay
from deltagrade.freeform.guest.snapshots import identifier
from deltagrade.freeform.guest.step_map import NotAStep, StepMap, map_step
from deltagrade.freeform.guest.stepping import Step
from deltagrade.freeform.guest.structure import Loop, Structure
from deltagrade.freeform.guest.switches import find_switch
from deltagrade.freeform.guest.unmapped import measure_curvature, measure_steering
from deltagrade.freeform.guest.usage import usage
from deltagrade.freeform.protocol import WATCHER, Curvature, Labels, LoopSeen, Pace, StepFacts, Survey, Usage
from deltagrade.sandbox.guest.loading import Notebook
from deltagrade.sandbox.guest.progress import Progress
from deltagrade.sandbox.protocol import Load, Loaded

MAX_LOOPS = 150


class Watcher(Notebook):
    """Runs a notebook with its loops recorded. With `layered`, a step is taken to have several units."""

    def __init__(self, request: Load, progress: Progress, width: int, layered: bool) -> None:
        request.cells = [(number, modernised(source)) for number, source in request.cells]
        super().__init__(request, progress)
        self._structure, self._layered = Structure(), layered
        self._recorder = Recorder(self._structure, self.namespace)
        source = "\n".join(source for _, source in request.cells)
        self._fakes = FakeInputs(self.namespace, source, width)
        self._recorder.made_up = self._fakes.made_up
        self._step_maps: dict[int, StepMap] = {}
        self.why_unmapped: dict[int, str] = {}
        self.step = cache(self._new_step)

    def load(self) -> Loaded:
        vars(builtins).update({WATCHER: self, RECORDER: self._recorder, FAKES: self._fakes})
        loaded = super().load()
        loaded.notes += [f"A statement failed with {problem}." for problem in self._fakes.problems][:5]
        del loaded.notes[10:]
        return loaded

    def _run(self, statement: ast.stmt) -> None:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            if not hasattr(statement, "instrumented"):
                module = Instrumenter(self._structure, self._cell).visit(ast.Module([statement], []))
                vars(statement)["instrumented"] = module.body
            block = ast.If(ast.Constant(True), vars(statement)["instrumented"], [])
            statement = ast.fix_missing_locations(ast.copy_location(block, statement))
        super()._run(statement)

    def call_trainers(self) -> None:
        """Calls each trainer that has not completed a round, with made-up arguments."""
        self._recorder.short_budget = True
        for loop in sorted(self._structure.loops[:MAX_LOOPS], key=lambda loop: loop.is_single):
            called = self._has_run(loop) or (loop.is_single and self._recorder.within.get(loop.id))
            if loop.function and self._structure.reach(loop.code).updates and not called:
                self._fakes.made_up[f"the arguments of `{loop.owner}`"] = None
                for attempt in attempts(self.namespace, loop, self._fakes):
                    recordings = self._recorder.recordings
                    self._recorder.recordings = {n: each for n, each in recordings.items() if _ran(each)}
                    with suppress(Exception):
                        attempt()
                    if self._has_run(loop):
                        break

    def reply(self, answer: object) -> Any:
        """An answer as plain data, with False for none."""
        return msgspec.to_builtins(answer) or False

    def survey(self) -> Survey:
        """The loops that update something."""
        loops = []
        for loop in self._structure.loops:
            reach, ran = self._structure.reach(loop.code), bool(self._recorder.recordings.get(loop.id))
            if reach.updated and not (loop.is_single and not ran and self._recorder.within.get(loop.id)):
                within = sorted(self._recorder.within.get(loop.id, set()) - {loop.id})
                updates = list(dict.fromkeys(reach.updates))[:20]
                loops.append(LoopSeen(loop.id, loop.cell, loop.line, loop.owner, within, updates, ran))
        learners = list(self._structure.learners)
        return Survey(loops[:MAX_LOOPS], learners[:MAX_LOOPS], list(self._fakes.made_up)[:6])

    def describe(self, number: int) -> StepFacts | None:
        """The loop as a step, if it is one."""
        step_map = self._step_map(number)
        with suppress(NotAStep):
            return described(step_map, self._structure) if step_map else None
        return None

    def curvature(self, number: int) -> Curvature | None:
        return measure_curvature(self._body(number))

    def steering(self, number: int) -> dict[str, list[str]]:
        return measure_steering(self._body(number))

    def switch(self, number: int) -> str:
        """A setting that may turn the loop into another rule."""
        step_map = self._step_maps.get(number)
        data = {identifier(slot.path) for slot in (*step_map.inputs, step_map.target)} if step_map else set()
        return find_switch(self._structure, self._structure.loops[number], data)

    def _new_step(self, number: int, labels: Labels, fixed_is_bias: bool, pace: Pace) -> Step:
        step_map = self._step_map(number)
        assert step_map
        return Step(step_map, labels, step_map.baseline.round, fixed_is_bias, pace)

    def usage(self, step: Step) -> Usage | None:
        return usage(step, self._recorder)

    def _body(self, number: int) -> Perturbation:
        recording = max(self._recorder.recordings[number], key=lambda each: each.count > 1)
        return Perturbation(Replay(recording, self._recorder))

    def _has_run(self, loop: Loop) -> bool:
        return _ran(self._recorder.recordings.get(loop.id, []))

    def _step_map(self, number: int) -> StepMap | None:
        for recording in self._recorder.recordings.get(number, []):
            if number not in self._step_maps:
                try:
                    body = Perturbation(Replay(recording, self._recorder))
                    self._step_maps[number] = map_step(body, layered=self._layered)
                except NotAStep as reason:
                    self.why_unmapped[number] = str(reason)
        return self._step_maps.get(number)


def _ran(recordings: list[Recording]) -> bool:
    return any(each.count > 1 or (each.count and each.finished) for each in recordings)
