"""The decks that a watched step is judged on: a rule's step laws, narrowed to the notebook's sizes."""

import json
import threading
from functools import cache
from typing import NamedTuple

from deltagrade.assignment.deck_cache import Drawn
from deltagrade.assignment.decks import cached_deck
from deltagrade.core.marking.scorer import Scorer


class StepLaws(NamedTuple):
    role: str
    call: str
    laws: list[str]


STEP_LAWS = {
    "adaline": StepLaws(
        "delta_step", "step(w, x, t, eta)", ["delta-rule-is-gradient", "learns-from-correct-rows"]
    ),
    "perceptron": StepLaws(
        "perceptron_step", "step(w, x, t, eta)", ["mistake-adds-the-row", "correct-row-changes-nothing"]
    ),
    "hebb": StepLaws("hebb_step", "step(w, x, t, eta)", ["step-adds-input-times-target"]),
    "madaline": StepLaws(
        "mri_step",
        "step(W, x, t, eta, gate)",
        ["mri-flips-least-confident", "mri-chooses-among-wrong-voters", "mri-rests-when-right"],
    ),
}
WIDEST = 2

_drawing = threading.Lock()


def step_marker(rule: str, width: int, gate: str = "", units: int = 1) -> Scorer:
    with _drawing:  # Workers that need one deck draw it once.
        return _scorer(rule, min(width, WIDEST), gate, units)


@cache
def _scorer(*shape: str | int) -> Scorer:
    name = "step-" + "_".join(map(str, [*shape, *STEP_LAWS[str(shape[0])].laws]))
    return Scorer(cached_deck(name, _draw, json.dumps(shape), ""))


def _draw(shape: str, kind: str) -> Drawn:
    from deltagrade.assignment.drawing import draw_laws
    from deltagrade.assignment.settings import RoleSettings
    from deltagrade_spec.fixed_shapes import narrowed
    from deltagrade_spec.rules import shipped_rule

    name, width, gate, units = json.loads(shape)
    role, call, laws = STEP_LAWS[name]
    rule = narrowed(shipped_rule(name), laws, width, gate, units)
    deck = draw_laws(rule, {role: RoleSettings(dict.fromkeys(laws, 1), call)}, {}, "inspect")
    return Drawn(deck.to_json())
