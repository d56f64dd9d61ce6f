"""A wiring as the judge is told of it, with the checks on whether it can be trusted."""

import re
from contextlib import suppress
from itertools import product

import numpy as np

from deltagrade.freeform.guest.outline import Loop, Outline
from deltagrade.freeform.guest.passes import measure_passes
from deltagrade.freeform.guest.perturbation import STILL, holds_weights
from deltagrade.freeform.guest.replay import Slot
from deltagrade.freeform.guest.snapshots import last_name, written
from deltagrade.freeform.guest.stepping import Step
from deltagrade.freeform.guest.wiring import (
    BINARY,
    BIPOLAR,
    Unwired,
    Wiring,
    loose_ends,
)
from deltagrade.freeform.protocol import Wired


def described(wiring: Wiring, outline: Outline) -> Wired:
    bench, take = wiring.bench, wiring.bench.replay.take
    step = Step(wiring, wiring.labels, wiring.trial.round)
    weights = [bench.cells[i] for unit in wiring.units for i in unit]
    bias = bench.cells[wiring.biases[0]] if wiring.biases else wiring.fixed_bias
    column = step.ones is not None and not bench.varies(wiring.inputs[step.ones])
    own_labels = wiring.own_labels and not take.made_up
    trials, cells = wiring.moving(), np.ravel(wiring.units)
    nets = np.linspace(2, 3, len(wiring.units))
    updated = {name for loop in outline.loops for name in loop.code.updated}
    after = [np.concatenate([t.settings[Slot(path)] for path in bench.paths]) + t.change for t in trials]
    return Wired(
        entry=take.calls[-1].function.co_qualname if take.calls else "",
        weights=list(dict.fromkeys(written(slot.path) for slot in weights))[:12],
        inputs=list(dict.fromkeys(written(slot.path) for slot in wiring.inputs))[:12],
        target=str(wiring.target),
        rate=str(wiring.rate) if wiring.rate else None,
        own_rate=float(wiring.rate.of(step.saved)[0]) if wiring.rate else 0.0,
        constants=[str(slot) for slot in (*wiring.constants, *_idle_offset(wiring))],
        bias="learned" if wiring.biases else "column" if column else "fixed" if bias else "none",
        layout=step.layout if wiring.biases or column else "none",
        bias_name=str(wiring.inputs[step.ones or 0] if column else bias or ""),
        bias_sign=wiring.bias_sign,
        bias_updated_elsewhere=bool(wiring.fixed_bias and last_name(wiring.fixed_bias.path) in updated),
        bias_is_drawn=bool(bias and _is_drawn(outline, take.loop, bias)),
        width=len(step.columns),
        units=len(wiring.units),
        feedback=any(not np.allclose(step.at(nets, t), step.at(-nets, t)) for t in (1.0, -1.0)),
        aligned=wiring.aligned,
        loose=[str(slot) for slot in loose_ends(wiring)][:12],
        steady=_is_steady(step),
        faithful=_is_faithful(wiring),
        recoded=_recodes(wiring),
        made_up=take.made_up,
        unit_length=any(
            bool(after) and all(abs(np.linalg.norm(w[part]) - 1) < 1e-6 for w in after)
            for part in (cells, [*cells, *wiring.biases])
        ),
        labels=list(dict.fromkeys([wiring.labels, *([] if own_labels else [BIPOLAR, BINARY])])),
        own_labels=own_labels,
        passes=measure_passes(wiring, outline),
    )


def _idle_offset(wiring: Wiring) -> list[Slot]:
    """A zero that is added to the net input need not be meant as a bias."""
    slot = wiring.fixed_bias
    return [slot] if slot and not (wiring.bench.seen(slot).any() or holds_weights(slot.path)) else []


def _is_drawn(outline: Outline, loop: Loop, slot: Slot) -> bool:
    values = outline.values.get(str(slot), [])
    if slot.path == ("local", str(slot)):
        values = [value for value in values if value.function is loop.definition]
    return bool(values) and all(re.search(r"\brandom\.\w+\(", value.source) for value in values)


def _is_steady(step: Step) -> bool:
    nets = np.linspace(2, 3, len(step.wiring.units))
    for saved in step.wiring.bench.rounds[1:5]:
        later = Step(step.wiring, step.labels, saved)
        with suppress(Unwired):
            ours, theirs = (np.ravel([each.at(-t * nets, t) for t in (1.0, -1.0)]) for each in (step, later))
            if not np.allclose(ours * np.abs(theirs).max(), theirs * np.abs(ours).max(), atol=STILL):
                return False
    return True


def _recodes(wiring: Wiring) -> bool:
    """A step from zero shows the row that the body learns from. Is that the one in its net input?"""
    if len(wiring.units) > 1:
        return False
    cells = [*wiring.biases[:1], *wiring.units[0]]
    row = wiring.row if wiring.biases else np.array([1.0, *wiring.row[1:]])
    given = np.array([wiring.bias_sign, *row]) if wiring.biases else row
    change = max((wiring.change(0.0, row, t)[cells] for t in wiring.labels), key=lambda moved: abs(moved[0]))
    if not change[0] or np.allclose(used := change / change[0], given / given[0]):
        return False
    weights, plain = np.zeros((2, len(wiring.bench.cells)))
    weights[cells[1:]] = np.linspace(1, 2, len(cells) - 1)
    for net, t in product((1e-3, -1e-3), wiring.labels):
        weights[cells[0]], plain[cells[0]] = net - weights[cells[1:]] @ used[1:], net
        if not np.allclose(wiring.change(weights, row, t)[cells], wiring.change(plain, row, t)[cells]):
            return False
    return True


def _is_faithful(wiring: Wiring) -> bool:
    bench, take = wiring.bench, wiring.bench.replay.take
    if (
        bench.replay.draws
        or take.passes[0] < 2
        or bench.rounds[:2] != take.rounds[:2]
        or len(bench.rounds) < 2
    ):
        return True  # There is nothing to compare.
    first, second = (
        np.concatenate([saved.variables[p].values for p in bench.paths]) for saved in bench.rounds[:2]
    )
    change = bench.change(bench.rounds[0], {})
    return change is not None and np.allclose((first + change)[wiring.units[0]], second[wiring.units[0]])
