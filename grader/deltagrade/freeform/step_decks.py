"""The decks that a watched step is judged on: a rule's step laws, narrowed to the notebook's sizes."""

import json
import threading
from functools import cache

from deltagrade.assignment.deck_cache import Drawn
from deltagrade.assignment.decks import cached_deck
from deltagrade.core.marking.scorer import Scorer
from deltagrade.freeform.rules import RULES

MAX_WIDTH = 2

_drawing = threading.Lock()


def step_scorer(rule: str, width: int, gate: str = "", units: int = 1) -> Scorer:
    """The scorer for a step with so many inputs and units."""
    with _drawing:  # Workers that need one deck draw it once.
        return _scorer(rule, min(width, MAX_WIDTH), gate, units)


@cache
def _scorer(*shape: str | int) -> Scorer:
    name = "step-" + "_".join(map(str, [*shape, *RULES[str(shape[0])].step_laws]))
    return Scorer(cached_deck(name, _draw, json.dumps(shape), ""))


def _draw(shape: str, kind: str) -> Drawn:
    from deltagrade.assignment.drawing import draw_laws
    from deltagrade.assignment.settings import RoleSettings
    from deltagrade_spec.fixed_shapes import narrowed
    from deltagrade_spec.rules import shipped_rule

    name, width, gate, units = json.loads(shape)
    role, laws = RULES[name].role, list(RULES[name].step_laws)
    call = "step(W, x, t, eta, gate)" if RULES[name].layered else "step(w, x, t, eta)"
    rule = narrowed(shipped_rule(name), laws, width, gate, units)
    deck = draw_laws(rule, {role: RoleSettings(dict.fromkeys(laws, 1), call)}, {}, "inspect")
    return Drawn(deck.to_json())
