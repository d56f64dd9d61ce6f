"""Measurements of a loop that cannot be mapped as a step, which may still show what it is not."""

import numpy as np

from deltagrade.freeform.guest.hints import hint_for
from deltagrade.freeform.guest.perturbation import Perturbation
from deltagrade.freeform.guest.replay import Slot
from deltagrade.freeform.guest.snapshots import last_name, written
from deltagrade.freeform.guest.step_map import find_target, steering
from deltagrade.freeform.protocol import Curvature

_SQUASHING = {"exp", "tanh", "expit"}
STRIDE = 0.01


def measure_curvature(body: Perturbation) -> Curvature | None:
    """Whether the step bends with the weights."""
    weights = [path for path in body.paths if hint_for(last_name(path)) == "weights"]
    if not (weights and body.rounds) or _SQUASHING.isdisjoint(body.replay.recording.reach.names):
        return None
    centre, direction = body.noise(0.3), body.noise(1.0)
    place = [entry.path for entry in body.entries].index(weights[0])
    changes = [
        body.change(body.rounds[0], body.weights(centre + stride * STRIDE * direction)) for stride in range(5)
    ]
    steps = [float(change[place : place + 4].sum()) for change in changes if change is not None]
    return Curvature([written(path) for path in weights[:4]], steps) if len(steps) == 5 else None


def measure_steering(body: Perturbation) -> dict[str, list[str]]:
    """The weights that each input steers, for every input that bears on a step of one row."""
    baselines = body.baselines() if body.entries and body.rounds else []
    steered = steering(body, baselines) if baselines else {}
    steered = {slot: entries for slot, entries in steered.items() if body.varies(slot)}
    entries = sorted(entry for some in steered.values() for entry in some)
    if not entries or any(hint_for(last_name(body.entries[i].path)) != "weights" for i in entries):
        return {}
    target, labels, _ = find_target(body, baselines[0], list(steered), [entries])

    def sways(slot: Slot) -> bool:
        for t in labels * 8:
            overrides = body.weights(body.noise(1.0)) | dict.fromkeys(steered, 0.7) | {target: t}
            low, high = (body.change(baselines[0].round, overrides | {slot: value}) for value in (-3.0, 3.0))
            if low is not None and high is not None and not np.allclose(low, high):
                return True
        return False

    paths = {slot.path for slot in steered}
    paths |= {p for p in body.others if hint_for(last_name(p)) == "rows" or last_name(p)[0] in "xX"}
    for path in filter(paths.__contains__, body.others):
        families = body.families(path)
        family = next((slots for slots in families if not steered.keys().isdisjoint(slots)), families[0])
        idle = [slot for slot in family if slot not in steered and slot != target and body.varies(slot)]
        steered |= {s: set() for s in idle if not any(body.effect(t, s) for t in baselines) and sways(s)}
    return {str(slot): [str(body.entries[i]) for i in sorted(some)] for slot, some in steered.items()}
