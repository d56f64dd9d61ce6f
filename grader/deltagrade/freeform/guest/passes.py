"""Measuring the loops around a step: which rows reach it, and what becomes of the weights between passes."""

import numpy as np

from deltagrade.freeform.guest.perturbation import STILL
from deltagrade.freeform.guest.replay import Slot
from deltagrade.freeform.guest.snapshots import Array, Snapshot, identifier
from deltagrade.freeform.guest.step_map import StepMap
from deltagrade.freeform.guest.structure import Structure
from deltagrade.freeform.guest.switches import find_reset
from deltagrade.freeform.protocol import Passes


def measure_passes(step_map: StepMap, structure: Structure) -> Passes:
    """How the loops around the step feed it rows, start it and stop it."""
    body, recording = step_map.body, step_map.body.replay.recording
    loop = recording.loop
    passes = Passes(steps_in_pass=max(recording.passes), truncated=_truncated(step_map))
    start = _own(step_map, body.rounds[0])
    if start.any():
        passes.start = "random" if (start.round(6) != start).any() else "constant"
    passes.holds_pass = loop.has_loops and not body.replay.draws and _same_rows(step_map)
    passes.regular = len(recording.passes) > 2 and min(recording.passes[:-1]) == max(recording.passes) > 2
    _measure_rows(step_map, passes)
    batch = passes.rows_in_step == passes.rows
    epochs = recording if batch or not recording.within else recording.within[-1]
    if recording.cut_short or loop.exits or not loop.header.startswith("for"):
        passes.steps_in_pass = 0
    passes.returns_early = epochs.loop.returns or loop.returns
    before = structure.loops[loop.id - 1]
    beside = (before.cell, before.owner) == (loop.cell, loop.owner) and before.id < loop.id
    if not batch and not recording.within and before.idles and beside:
        passes.idle_epochs = before.header
    if passes.start == "zero":
        from_zero = [step_map.overrides(0.0, step_map.row, t) for t in step_map.labels]
        moves = [body.change(step_map.baseline.round, overrides) for overrides in from_zero]
        passes.never_starts = all(move is not None and not move[step_map.bound].any() for move in moves)
    passes.restarts = not batch and _restarts(step_map)
    weights = {identifier(body.entries[unit[0]].path) for unit in step_map.units}
    passes.reset = find_reset(structure, loop, weights)
    passes.shuffles = body.replay.draws or bool({"shuffle", "permutation"} & epochs.reach.names)
    passes.stop = ", or when ".join(f"`{text}`" for text in (epochs.loop.header, *epochs.loop.exits))
    tested = bool(epochs.loop.exits) or epochs.loop.header.startswith("while")
    passes.abrupt = tested and epochs.finished and epochs.passes[0] == 1 and not recording.made_up
    passes.endless = epochs.cut_short and epochs.loop.header.startswith("while")
    return passes


def _own(step_map: StepMap, saved: Snapshot) -> Array:
    """The mapped weights as the notebook had them."""
    return np.concatenate([step_map.body.entries[i].of(saved) for i in step_map.bound])


def _measure_rows(step_map: StepMap, passes: Passes) -> None:
    """A step is linear in an input, so ramps down its column give the mean and spread of the rows used."""
    saved, column, entries = step_map.baseline.round, step_map.inputs[-1], np.ravel(step_map.units)
    tables = [slot for slot in (*step_map.inputs, step_map.target) if slot.of(saved).size > 1]
    if column not in tables or len({slot.of(saved).size for slot in tables}) > 1 or not step_map.aligned:
        return
    rows, row = column.of(saved).size, step_map.row
    tiny = step_map.tie_breaker(1e-12)
    t = max(step_map.labels, key=lambda t: np.abs(step_map.change(tiny, row, t)[entries]).max())
    steered = [unit[-1] for unit in step_map.units]

    def share(ramp: Array) -> float:
        moved, whole = (step_map.change(tiny, row, t, {column: value})[steered] for value in (ramp, 1.0))
        return float(moved.sum() / whole.sum()) if whole.sum() else 0.0

    places = np.arange(rows, dtype=float)
    if len(step_map.units) > 1 or abs(share(np.full(rows, 2.0)) - 2) > 1e-6:
        return
    mean = share(places)
    spread = max(share(places**2) - mean**2, 0.0)
    count = (12 * spread + 1) ** 0.5  # Exact for consecutive rows.
    passes.rows, passes.rows_in_step = rows, rows if abs(count - rows) < 1e-3 else min(round(count), rows - 1)
    passes.only_last_row = passes.holds_pass and abs(mean - rows + 1) < 1e-6 and len(step_map.body.rounds) > 1
    if step_map.target in tables:
        chosen = places == round(mean) if passes.rows_in_step == 1 else 0.618 * places % 1 < 0.3
        kinds = chosen.astype(float)
        _mix(step_map, passes, kinds, share(kinds))


def _same_rows(step_map: StepMap) -> bool:
    """Whether the first rounds all read the same rows of a table."""
    body, column = step_map.body, step_map.inputs[-1]
    ramp = 1 + np.arange(column.of(step_map.baseline.round).size) / 7
    for t in step_map.labels:
        overrides = step_map.overrides(body.noise(1e-6), step_map.row, t) | {column: ramp}
        first, *later = (body.change(saved, overrides) for saved in body.rounds[:3])
        if first is None or not all(other is not None and np.allclose(first, other) for other in later):
            return False
    return ramp.size > 1


def _mix(step_map: StepMap, passes: Passes, kinds: Array, share: float) -> None:
    """Rows of two kinds, each on the wrong side, must teach together what they teach apart."""
    column, weights, bound = step_map.inputs[-1], np.zeros(len(step_map.body.entries)), step_map.bound
    weights[step_map.units[0][-1]] = 1.0
    low, high = step_map.labels

    def change(kind: Array | float) -> Array:
        overrides = {column: 5.0 - 12.0 * kind, step_map.target: low + (high - low) * kind}
        return step_map.change(weights, step_map.row, low, overrides)[bound]

    first, second = change(1.0), change(0.0)
    if first.any() and second.any():
        passes.mixed = change(kinds).tolist()
        passes.mixed_due = (share * first + (1 - share) * second).tolist()


def _truncated(step_map: StepMap) -> list[list[float]]:
    body, bound = step_map.body, step_map.bound
    for saved in body.rounds:
        whole = {Slot(path): Slot(path).of(saved) for path in body.paths if saved.variables[path].whole}
        held, exact = (body.change(saved, overrides) if whole else None for overrides in ({}, whole))
        if held is not None and exact is not None and np.abs(held - exact)[bound].max() > STILL:
            own = _own(step_map, saved)
            return [own.tolist(), (own + held[bound]).tolist(), (own + exact[bound]).tolist()]
    return []


def _restarts(step_map: StepMap) -> bool:
    """Whether the second pass, on the same data, begins where the first began rather than where it ended."""
    recording = step_map.body.replay.recording
    if len(recording.first_pass) < 2 or step_map.body.rounds[0] is not recording.rounds[0]:
        return False
    start, end, second = recording.rounds[0], *recording.first_pass[:2]
    slots = [*step_map.inputs, step_map.target, *filter(None, [step_map.rate])]
    try:
        same_data = all(np.array_equal(slot.of(start), slot.of(second)) for slot in slots)
        began, ended, resumed = (_own(step_map, saved) for saved in (start, end, second))
    except KeyError:
        return False
    header = recording.within[-1].loop.header
    counts = "range" in header or header.startswith("while")
    return same_data and counts and np.array_equal(began, resumed) and not np.array_equal(began, ended)
