"""Measuring the loops around a step: which rows reach it, and what becomes of the weights between passes."""

import numpy as np

from deltagrade.freeform.guest.outline import Outline
from deltagrade.freeform.guest.perturbation import STILL
from deltagrade.freeform.guest.replay import Slot
from deltagrade.freeform.guest.snapshots import Array, Snapshot, identifier
from deltagrade.freeform.guest.switches import find_reset
from deltagrade.freeform.guest.wiring import Wiring
from deltagrade.freeform.protocol import Passes


def measure_passes(wiring: Wiring, outline: Outline) -> Passes:
    take = wiring.bench.replay.take
    passes = Passes(steps_in_pass=max(take.passes), truncated=_truncated(wiring), start=_start(wiring))
    passes.holds_pass = take.loop.has_loops and not wiring.bench.replay.draws and _same_rows(wiring)
    passes.regular = len(take.passes) > 2 and min(take.passes[:-1]) == max(take.passes) > 2
    _measure_rows(wiring, passes)
    batch = passes.rows_in_step == passes.rows
    epochs = take if batch or not take.within else take.within[-1]
    if take.cut_short or take.loop.exits or not take.loop.header.startswith("for"):
        passes.steps_in_pass = 0
    passes.returns_early = epochs.loop.returns or take.loop.returns
    before = outline.loops[take.loop.id - 1]
    if (
        not batch
        and not take.within
        and before.idles
        and (before.cell, before.owner) == (take.loop.cell, take.loop.owner)
    ):
        passes.idle_epochs = before.header if before.id < take.loop.id else ""
    if passes.start == "zero":
        changes = [
            wiring.bench.change(wiring.trial.round, wiring.settings(0.0, wiring.row, t))
            for t in wiring.labels
        ]
        passes.never_starts = all(
            change is not None and not change[_bound(wiring)].any() for change in changes
        )
    passes.restarts = not batch and _restarts(wiring)
    weights = {identifier(wiring.bench.cells[unit[0]].path) for unit in wiring.units}
    passes.reset = find_reset(outline, take.loop, weights)
    passes.shuffles = wiring.bench.replay.draws or bool({"shuffle", "permutation"} & epochs.reach.names)
    passes.stop = ", or when ".join(f"`{text}`" for text in (epochs.loop.header, *epochs.loop.exits))
    tested = bool(epochs.loop.exits) or epochs.loop.header.startswith("while")
    passes.abrupt = tested and epochs.finished and epochs.passes[0] == 1 and not take.made_up
    passes.endless = epochs.cut_short and epochs.loop.header.startswith("while")
    return passes


def _own(wiring: Wiring, saved: Snapshot) -> Array:
    """The wired weights as the notebook had them."""
    return np.concatenate([wiring.bench.cells[i].of(saved) for i in _bound(wiring)])


def _bound(wiring: Wiring) -> list[int]:
    return [*wiring.biases, *np.ravel(wiring.units).tolist()]


def _start(wiring: Wiring) -> str:
    start = _own(wiring, wiring.bench.rounds[0])
    if not start.any():
        return "zero"
    return "random" if (start.round(6) != start).any() else "constant"


def _measure_rows(wiring: Wiring, passes: Passes) -> None:
    """A step is linear in an input, so ramps down its column give the mean and spread of the rows used."""
    saved, column, cells = wiring.trial.round, wiring.inputs[-1], np.ravel(wiring.units)
    tables = [slot for slot in (*wiring.inputs, wiring.target) if slot.of(saved).size > 1]
    if column not in tables or len({slot.of(saved).size for slot in tables}) > 1 or not wiring.aligned:
        return
    rows, row = column.of(saved).size, wiring.row
    tiny = wiring.bench.noise(1e-12) * (len(wiring.units) > 1)
    t = max(wiring.labels, key=lambda t: np.abs(wiring.change(tiny, row, t)[cells]).max())
    steered = [unit[-1] for unit in wiring.units]

    def share(ramp: Array) -> float:
        moved, whole = (wiring.change(tiny, row, t, {column: value})[steered] for value in (ramp, 1.0))
        return float(moved.sum() / whole.sum()) if whole.sum() else 0.0

    places = np.arange(rows, dtype=float)
    if len(wiring.units) > 1 or abs(share(np.full(rows, 2.0)) - 2) > 1e-6:
        return
    mean = share(places)
    spread = max(share(places**2) - mean**2, 0.0)
    count = (12 * spread + 1) ** 0.5  # Exact for consecutive rows.
    passes.rows, passes.rows_in_step = rows, rows if abs(count - rows) < 1e-3 else min(round(count), rows - 1)
    passes.only_last_row = passes.holds_pass and abs(mean - rows + 1) < 1e-6 and len(wiring.bench.rounds) > 1
    if wiring.target in tables:
        kinds = 1.0 * (places == round(mean) if passes.rows_in_step == 1 else 0.618 * places % 1 < 0.3)
        _mix(wiring, passes, kinds, share(kinds))


def _same_rows(wiring: Wiring) -> bool:
    """Whether the first rounds all read the same rows of a table."""
    bench, column = wiring.bench, wiring.inputs[-1]
    ramp = 1 + np.arange(column.of(wiring.trial.round).size) / 7
    for t in wiring.labels:
        settings = wiring.settings(bench.noise(1e-6), wiring.row, t) | {column: ramp}
        first, *later = (bench.change(saved, settings) for saved in bench.rounds[:3])
        if first is None or not all(other is not None and np.allclose(first, other) for other in later):
            return False
    return ramp.size > 1


def _mix(wiring: Wiring, passes: Passes, kinds: Array, share: float) -> None:
    """Rows of two kinds, each on the wrong side, must teach together what they teach apart."""
    column, weights, bound = wiring.inputs[-1], np.zeros(len(wiring.bench.cells)), _bound(wiring)
    weights[wiring.units[0][-1]] = 1.0
    low, high = wiring.labels

    def change(kind: Array | float) -> Array:
        settings = {column: 5.0 - 12.0 * kind, wiring.target: low + (high - low) * kind}
        return wiring.change(weights, wiring.row, low, settings)[bound]

    first, second = change(1.0), change(0.0)
    if first.any() and second.any():
        passes.mixed = change(kinds).tolist()
        passes.mixed_due = (share * first + (1 - share) * second).tolist()


def _truncated(wiring: Wiring) -> list[list[float]]:
    bench, bound = wiring.bench, _bound(wiring)
    for saved in bench.rounds:
        whole = {
            Slot(path): saved.variables[path].values for path in bench.paths if saved.variables[path].whole
        }
        held, exact = (bench.change(saved, settings) if whole else None for settings in ({}, whole))
        if held is not None and exact is not None and np.abs(held - exact)[bound].max() > STILL:
            own = _own(wiring, saved)
            return [own.tolist(), (own + held[bound]).tolist(), (own + exact[bound]).tolist()]
    return []


def _restarts(wiring: Wiring) -> bool:
    """Whether the second pass, on the same data, begins where the first began rather than where it ended."""
    take = wiring.bench.replay.take
    if len(take.first_pass) < 2 or wiring.bench.rounds[0] is not take.rounds[0]:
        return False
    start, end, second = take.rounds[0], *take.first_pass[:2]
    slots = [*wiring.inputs, wiring.target, *filter(None, [wiring.rate])]
    try:
        same_data = all(np.array_equal(slot.of(start), slot.of(second)) for slot in slots)
        began, ended, resumed = (_own(wiring, saved) for saved in (start, end, second))
    except KeyError:
        return False
    counts = "range" in take.within[-1].loop.header or take.within[-1].loop.header.startswith("while")
    return same_data and counts and np.array_equal(began, resumed) and not np.array_equal(began, ended)
