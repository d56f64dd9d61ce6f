"""Verdicts on a loop that cannot be called as a step, from properties that every right step has."""

import numpy as np

from deltagrade.freeform.findings import TITLES, Finding, place_of
from deltagrade.freeform.protocol import LoopSeen
from deltagrade.freeform.watched import WatchedNotebook
from deltagrade_spec.judging import show


def judge_oddities(notebook: WatchedNotebook, loop: LoopSeen, rule: str) -> Finding | None:
    return _bend(notebook, loop, rule) or (_crossed_inputs(notebook, loop) if rule == "madaline" else None)


def _bend(notebook: WatchedNotebook, loop: LoopSeen, rule: str) -> Finding | None:
    """Between its decisions, the step of each of these rules is a straight line in the weights."""
    bend = notebook.bend(loop.id)
    if not bend or len(bend.steps) != 5:
        return None
    slopes, curves = np.abs(np.diff(bend.steps)), np.diff(bend.steps, 2)
    if not (np.abs(curves).min() > max(1e-5 * slopes.max(), 1e-13) and np.ptp(curves) < np.abs(curves).min()):
        return None
    reason = (
        f"This is not {TITLES[rule]}: {place_of(loop)} learns through a smooth squashing function, as "
        "backpropagation does."
    )
    example = (
        f"From five evenly spaced values of {', '.join(f'`{name}`' for name in bend.weights)}, one round adds "
        f"{show(bend.steps)} to the first weights. Under {TITLES[rule]}, these would be evenly spaced too."
    )
    return Finding(loop, "wrong", reason, "squashed-output", example, "backprop")


def _crossed_inputs(notebook: WatchedNotebook, loop: LoopSeen) -> Finding | None:
    """A unit moves along the row, so each input steers as many weights as any other: one in each unit."""
    steered = notebook.steering(loop.id)
    if len(set(map(len, steered.values()))) < 2:
        return None
    example = "; ".join(f"`{name}` steers {', '.join(some) or 'no weight'}" for name, some in steered.items())
    reason = (
        f"In {place_of(loop)}, a weight moves with another weight's input. Check the indices of the update."
    )
    return Finding(loop, "wrong", reason, None, f"From weights of zero, {example}.")
