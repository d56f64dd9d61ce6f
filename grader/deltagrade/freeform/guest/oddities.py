"""Measurements of a loop that cannot be wired as a step, which may still show what it is not."""

import numpy as np

from deltagrade.freeform.guest.hints import role_of
from deltagrade.freeform.guest.perturbation import Perturbation
from deltagrade.freeform.guest.replay import Slot
from deltagrade.freeform.guest.snapshots import last_name, written
from deltagrade.freeform.guest.wiring import find_target, steering
from deltagrade.freeform.protocol import Bend

_SQUASHING = {"exp", "tanh", "expit"}
STRIDE = 0.01


def measure_bend(bench: Perturbation) -> Bend | None:
    """Whether the step bends with the weights."""
    weights = [path for path in bench.paths if role_of(last_name(path)) == "weights"]
    if not (weights and bench.rounds) or _SQUASHING.isdisjoint(bench.replay.take.reach.names):
        return None
    centre, direction = bench.noise(0.3), bench.noise(1.0)
    place = [cell.path for cell in bench.cells].index(weights[0])
    changes = [
        bench.change(bench.rounds[0], bench.weights(centre + stride * STRIDE * direction))
        for stride in range(5)
    ]
    steps = [float(change[place : place + 4].sum()) for change in changes if change is not None]
    return Bend([written(path) for path in weights[:4]], steps) if len(steps) == 5 else None


def measure_steering(bench: Perturbation) -> dict[str, list[str]]:
    """The weights that each input steers, for every input that bears on a step of one row."""
    trials = bench.trials() if bench.cells and bench.rounds else []
    steered = steering(bench, trials) if trials else {}
    steered = {slot: cells for slot, cells in steered.items() if bench.varies(slot)}
    cells = sorted(cell for some in steered.values() for cell in some)
    if not cells or any(role_of(last_name(bench.cells[i].path)) != "weights" for i in cells):
        return {}
    target, labels, _ = find_target(bench, trials[0], list(steered), [cells])

    def sways(slot: Slot) -> bool:
        for t in labels * 8:
            settings = bench.weights(bench.noise(1.0)) | dict.fromkeys(steered, 0.7) | {target: t}
            low, high = (bench.change(trials[0].round, settings | {slot: value}) for value in (-3.0, 3.0))
            if low is not None and high is not None and not np.allclose(low, high):
                return True
        return False

    paths = {slot.path for slot in steered}
    paths |= {
        path for path in bench.others if role_of(last_name(path)) == "rows" or last_name(path)[0] in "xX"
    }
    for path in filter(paths.__contains__, bench.others):
        families = bench.families(path)
        family = next((slots for slots in families if not steered.keys().isdisjoint(slots)), families[0])
        idle = [slot for slot in family if slot not in steered and slot != target and bench.varies(slot)]
        steered |= {s: set() for s in idle if not any(bench.effect(t, s) for t in trials) and sways(s)}
    return {str(slot): [str(bench.cells[i]) for i in sorted(some)] for slot, some in steered.items()}
