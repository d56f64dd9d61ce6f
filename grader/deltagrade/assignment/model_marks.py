"""Marking a model of the spec, such as a fair variant or a known mistake, in this process."""

from dataclasses import replace

import numpy as np

from deltagrade.core.deck import Deck
from deltagrade.core.marking.scorer import Scorer
from deltagrade.core.results import Submission
from deltagrade.core.self_check.live import LiveAnswers
from deltagrade_spec.models import Model


class ModelScorer:
    """Models speak in roles, so the deck's own calls and bias layout are set aside."""

    def __init__(self, deck: Deck) -> None:
        roles = {
            name: replace(role, code=f"{name}({', '.join(role.parameters)})", names=[name])
            for name, role in deck.roles.items()
        }
        self._conventions = {name: choices[0] for name, choices in deck.conventions.items()}
        self._scorer = Scorer(replace(deck, roles=roles, conventions=deck.conventions | {"bias": ["first"]}))

    def mark(self, model: type[Model]) -> Submission:
        instance = model(self._conventions)
        namespace = {role: getattr(instance, role) for role in self._scorer.deck.roles}
        with np.errstate(all="ignore"):
            return self._scorer.mark(model.__name__, LiveAnswers(namespace))
