"""A step map as the judge is told of it, with the checks on whether it can be trusted."""

import re
from contextlib import suppress
from itertools import product

import numpy as np

from deltagrade.freeform.guest.passes import measure_passes
from deltagrade.freeform.guest.perturbation import STILL
from deltagrade.freeform.guest.replay import Slot
from deltagrade.freeform.guest.snapshots import holds_weights, last_name, written
from deltagrade.freeform.guest.step_map import NotAStep, StepMap, unexplained_slots
from deltagrade.freeform.guest.stepping import Step
from deltagrade.freeform.guest.structure import Loop, Structure
from deltagrade.freeform.protocol import BINARY, BIPOLAR, StepFacts


def described(step_map: StepMap, structure: Structure) -> StepFacts:
    """Measures all that the judge is to know of the step."""
    body, recording = step_map.body, step_map.body.replay.recording
    step = Step(step_map, step_map.labels, step_map.baseline.round)
    weights = [body.entries[i] for unit in step_map.units for i in unit]
    bias = body.entries[step_map.biases[0]] if step_map.biases else step_map.fixed_bias
    column = step.ones is not None and not body.varies(step_map.inputs[step.ones])
    own_labels = step_map.own_labels and not recording.made_up
    baselines, entries = step_map.moving(), np.ravel(step_map.units)
    nets = np.linspace(2, 3, len(step_map.units))
    updated = {name for loop in structure.loops for name in loop.code.updated}
    after = [np.concatenate([t.overrides[Slot(path)] for path in body.paths]) + t.change for t in baselines]
    return StepFacts(
        trainer=recording.calls[-1].qualified_name if recording.calls else "",
        weights=list(dict.fromkeys(written(slot.path) for slot in weights))[:12],
        inputs=list(dict.fromkeys(written(slot.path) for slot in step_map.inputs))[:12],
        target=str(step_map.target),
        rate=str(step_map.rate) if step_map.rate else None,
        own_rate=float(step_map.rate.of(step.saved)[0]) if step_map.rate else 0.0,
        constants=[str(slot) for slot in (*step_map.constants, *_idle_offset(step_map))],
        bias="learned" if step_map.biases else "column" if column else "fixed" if bias else "none",
        layout=step.layout if step_map.biases or column else "none",
        bias_name=str(step_map.inputs[step.ones or 0] if column else bias or ""),
        bias_sign=step_map.bias_sign,
        bias_updated_elsewhere=bool(step_map.fixed_bias and last_name(step_map.fixed_bias.path) in updated),
        bias_is_drawn=bool(bias and _is_drawn(structure, recording.loop, bias)),
        width=len(step.columns),
        units=len(step_map.units),
        feedback=any(not np.allclose(step.at(nets, t), step.at(-nets, t)) for t in (1.0, -1.0)),
        unexplained=[str(slot) for slot in unexplained_slots(step_map)][:12],
        steady=_is_steady(step),
        faithful=_is_faithful(step_map),
        recoded=_recodes(step_map),
        made_up=recording.made_up,
        unit_length=any(
            bool(after) and all(abs(np.linalg.norm(w[part]) - 1) < 1e-6 for w in after)
            for part in (entries, [*entries, *step_map.biases])
        ),
        labels=list(dict.fromkeys([step_map.labels, *([] if own_labels else [BIPOLAR, BINARY])])),
        own_labels=own_labels,
        passes=measure_passes(step_map, structure),
    )


def _idle_offset(step_map: StepMap) -> list[Slot]:
    """A zero that is added to the net input need not be meant as a bias."""
    slot = step_map.fixed_bias
    return [slot] if slot and not (step_map.body.seen(slot).any() or holds_weights(slot.path)) else []


def _is_drawn(structure: Structure, loop: Loop, slot: Slot) -> bool:
    values = structure.values.get(str(slot), [])
    if slot.path == ("local", str(slot)):
        values = [value for value in values if value.function is loop.definition]
    return bool(values) and all(re.search(r"\brandom\.\w+\(", value.source) for value in values)


def _is_steady(step: Step) -> bool:
    nets = np.linspace(2, 3, len(step.step_map.units))
    for saved in step.step_map.body.rounds[1:5]:
        later = Step(step.step_map, step.labels, saved)
        with suppress(NotAStep):
            ours, theirs = (np.ravel([each.at(-t * nets, t) for t in (1.0, -1.0)]) for each in (step, later))
            if not np.allclose(ours * np.abs(theirs).max(), theirs * np.abs(ours).max(), atol=STILL):
                return False
    return True


def _recodes(step_map: StepMap) -> bool:
    """A step from zero shows the row that the body learns from. Is that the one in its net input?"""
    if len(step_map.units) > 1:
        return False
    entries = [*step_map.biases[:1], *step_map.units[0]]
    row = step_map.row if step_map.biases else np.array([1.0, *step_map.row[1:]])
    given = np.array([step_map.bias_sign, *row]) if step_map.biases else row
    moves = [step_map.change(0.0, row, t)[entries] for t in step_map.labels]
    change = max(moves, key=lambda move: abs(move[0]))
    if not change[0] or np.allclose(change / change[0], given / given[0]):
        return False
    weights, plain = np.zeros((2, len(step_map.body.entries)))
    weights[entries[1:]] = np.linspace(1, 2, len(entries) - 1)
    for net, t in product((1e-3, -1e-3), step_map.labels):
        weights[entries[0]], plain[entries[0]] = net - weights[entries[1:]] @ (change[1:] / change[0]), net
        balanced, unweighted = (step_map.change(start, row, t)[entries] for start in (weights, plain))
        if not np.allclose(balanced, unweighted):
            return False
    return True


def _is_faithful(step_map: StepMap) -> bool:
    body, recording = step_map.body, step_map.body.replay.recording
    consecutive = recording.passes[0] > 1 and len(body.rounds) > 1 and body.rounds[:2] == recording.rounds[:2]
    if body.replay.draws or not consecutive:
        return True  # There is nothing to compare.
    first, second = (np.concatenate([Slot(p).of(saved) for p in body.paths]) for saved in body.rounds[:2])
    change = body.change(body.rounds[0], {})
    return change is not None and np.allclose((first + change)[step_map.units[0]], second[step_map.units[0]])
