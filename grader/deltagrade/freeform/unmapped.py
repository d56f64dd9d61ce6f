"""Verdicts on a loop that cannot be called as a step, from properties that every right step has."""

import numpy as np

from deltagrade.freeform.judgements import Judgement
from deltagrade.freeform.protocol import Curvature, LoopSeen
from deltagrade.freeform.rules import RuleTraits
from deltagrade.freeform.watched import WatchedNotebook
from deltagrade_spec.judging import show


def judge_unmapped(notebook: WatchedNotebook, loop: LoopSeen, rule: RuleTraits) -> Judgement | None:
    """`wrong` if the loop lacks one of those properties, else None."""
    return _curved_step(notebook, loop, rule) or (_crossed_inputs(notebook, loop) if rule.layered else None)


def _curved_step(notebook: WatchedNotebook, loop: LoopSeen, rule: RuleTraits) -> Judgement | None:
    """Between its decisions, the step of each of these rules is a straight line in the weights."""
    curvature = notebook.ask(f"curvature({loop.id})", Curvature)
    if not curvature or len(curvature.steps) != 5:
        return None
    slopes, curves = np.abs(np.diff(curvature.steps)), np.diff(curvature.steps, 2)
    if not (np.abs(curves).min() > max(1e-5 * slopes.max(), 1e-13) and np.ptp(curves) < np.abs(curves).min()):
        return None
    reason = (
        f"This is not {rule.title}: {loop.place} learns through a smooth squashing function, as "
        "backpropagation does."
    )
    names = ", ".join(f"`{name}`" for name in curvature.weights)
    example = (
        f"From five evenly spaced values of {names}, one round adds {show(curvature.steps)} to the first "
        f"weights. Under {rule.title}, these would be evenly spaced too."
    )
    return Judgement(loop, "wrong", reason, "squashed-output", example, "backprop")


def _crossed_inputs(notebook: WatchedNotebook, loop: LoopSeen) -> Judgement | None:
    """A unit moves along the row, so each input steers as many weights as any other: one in each unit."""
    steered = notebook.ask(f"steering({loop.id})", dict[str, list[str]]) or {}
    if len(set(map(len, steered.values()))) < 2:
        return None
    example = "; ".join(f"`{name}` steers {', '.join(some) or 'no weight'}" for name, some in steered.items())
    reason = f"In {loop.place}, a weight moves with another weight's input. Check the indices of the update."
    return Judgement(loop, "wrong", reason, None, f"From weights of zero, {example}.")
