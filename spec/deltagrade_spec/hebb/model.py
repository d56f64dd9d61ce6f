"""The roles of Hebb's rule, answered by the reference under any of the textbook conventions."""

from deltagrade_reference import hebb as reference
from deltagrade_spec.conventions import Choices
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Inputs, Model, Weights, as_method, role
from deltagrade_spec.rules import Rule


def rate_per_row(eta: float, rows: int, conventions: Choices) -> float:
    """η, divided by the number of rows if the conventions take the mean."""
    return eta / rows if conventions["batch"] == "mean" else eta


class Hebb(Model):
    """The right answer to each of the roles of Hebb's rule."""

    learn = as_method(reference.hebb_step)
    """The rule for one row. A mistake made here shows in every role that learns."""

    def passes(self, w: Array, X: Array, t: Array, eta: float, epochs: int) -> Array:
        for _ in range(epochs):
            for x, target in zip(X, t, strict=True):
                w = self.learn(w, x, target, rate_per_row(eta, len(X), self.conventions))
        return w

    @role
    def hebb_step(self, w: Weights, x: Inputs, t: float, eta: float) -> Weights:
        return self.learn(w, x, t, eta)

    @role
    def train(self, w: Weights, X: Inputs, t: Array, eta: float, epochs: int) -> Weights:
        """The weights after `epochs` passes."""
        return self.passes(w, X, t, eta, epochs)

    to_bipolar = role(as_method(reference.to_bipolar))
    associate = role(as_method(reference.associate))
    recall = role(as_method(reference.recall))


# The rule never looks at its own output, so it has no tie, and online and batch come to the same.
rule = Rule(
    "hebb",
    Hebb,
    conventions={"labels": ("bipolar", "binary"), "batch": ("sum", "mean"), "start": ("given", "zero")},
)
