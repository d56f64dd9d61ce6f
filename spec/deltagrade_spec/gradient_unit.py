"""One unit that learns by gradient descent on any loss, and the usual ways of getting it wrong."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from deltagrade_reference.units import net_input, with_bias
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Inputs, Model, Weights, role
from deltagrade_spec.rules import Methods, Rule

Curve = Callable[..., Array]
"""A formula in the net input, and perhaps the target, applied to each row."""


def share(conventions: Mapping[str, str], rows: int) -> float:
    """What one row counts for in the loss."""
    return 1 / rows if rows > 1 and conventions["batch"] == "mean" else 1.0


class GradientUnit(Model):
    """A subclass supplies the curves `loss`, `loss_slope`, `output` and `output_slope`."""

    curves: ClassVar[Mapping[str, Curve]]

    def net(self, w: Array, X: Array) -> Array:
        return net_input(w, X)

    def blame(self, a: Array, t: Array) -> Array:
        """∂loss/∂a for each row."""
        return self.curves["loss_slope"](a, t)

    def total(self, parts: Array) -> Any:
        return parts.sum(axis=0) * share(self.conventions, len(parts))

    def carried(self, X: Array) -> Array:
        """∂a/∂w for each row."""
        return with_bias(X)

    def moved(self, w: Array, slope: Array, eta: float) -> Array:
        return w - eta * slope

    def slope(self, w: Array, X: Array, t: Array) -> Array:
        return np.asarray(self.total(self.blame(self.net(w, X), t)[:, None] * self.carried(X)))

    def passes(self, epochs: int) -> int:
        return epochs

    @role
    def output(self, w: Weights, X: Inputs) -> Array:
        return self.curves["output"](self.net(w, X))

    @role
    def loss(self, w: Weights, X: Inputs, t: Array) -> float:
        return float(self.total(self.curves["loss"](self.net(w, X), t)))

    @role
    def gradient(self, w: Weights, X: Inputs, t: Array) -> Weights:
        return self.slope(w, X, t)

    @role
    def step(self, w: Weights, X: Inputs, t: Array, eta: float) -> Weights:
        return self.moved(w, self.slope(w, X, t), eta)

    @role
    def online_step(self, w: Weights, x: Inputs, t: float, eta: float) -> Weights:
        return self.step(w, x[None], np.array([t]), eta)

    @role
    def train(self, w: Weights, X: Inputs, t: Array, eta: float, epochs: int) -> Weights:
        for _ in range(self.passes(epochs)):
            for rows in batches(self.conventions, len(X)):
                w = self.step(w, X[rows], t[rows], eta)
        return w


def batches(conventions: Mapping[str, str], rows: int) -> list[slice]:
    """The rows of each step of one epoch."""
    return [slice(None)] if conventions["update"] == "batch" else [slice(n, n + 1) for n in range(rows)]


def declare_mistakes(rule: Rule, curves: Mapping[str, Curve], labels: tuple[float, float]) -> None:
    """A "mistake" that is right for this loss breaks no law, so it is never named."""
    output, output_slope = curves["output"], curves["output_slope"]

    def blaming(formula: Curve) -> Methods:
        return {"blame": lambda m, a, t: formula(a, t)}

    def other_total(model: GradientUnit, parts: Array) -> Any:
        return parts.sum(axis=0) if model.conventions["batch"] == "mean" else parts.mean(axis=0)

    rule.mistake(
        "wrong-sign",
        "The size is right but the sign is not. The gradient points uphill, and a step goes against it. "
        "Check each minus sign, and which of the output and the target you subtract from the other.",
        blaming(lambda a, t: -curves["loss_slope"](a, t)),
        loss=lambda m, w, X, t: -GradientUnit.loss(m, w, X, t),
    )
    rule.mistake(
        "sum-or-mean",
        "You are out by a factor of the number of rows. Check whether this loss adds the rows up or "
        "averages them; its gradient does the same.",
        total=other_total,
    )
    rule.mistake(
        "last-row-only",
        "Only the last row counts. Each row's share should be added to the total, not replace it.",
        {"total": lambda m, parts: parts[-1]},
        {"total": lambda m, parts: parts[-1] / len(parts)},
    )
    rule.mistake(
        "bias-left-out",
        "Your net input leaves out the bias, so the boundary is stuck passing through the origin.",
        net=lambda m, w, X: X @ w[1:],
    )
    rule.mistake(
        "bias-not-updated",
        "Your bias gets no share of the gradient. It is a weight too, on an input that is always 1.",
        carried=lambda m, X: np.insert(X, 0, 0.0, axis=1),
    )
    rule.mistake(
        "input-factor-missing",
        "All your weights get the same slope. By the chain rule, each is in proportion to its own input.",
        carried=lambda m, X: np.ones_like(with_bias(X)),
    )
    rule.mistake(
        "thresholded-error",
        "You compare the target with the predicted class, as the perceptron does. A threshold has no slope; "
        "differentiate the loss itself.",
        blaming(lambda a, t: np.where(a >= 0, labels[1], labels[0]) - t),
        blaming(lambda a, t: np.where(a > 0, labels[1], labels[0]) - t),
    )
    rule.mistake(
        "delta-rule-instead",
        "You compare the target with the net input, which is the slope of the squared error of a linear "
        "unit. This loss has a different slope.",
        blaming(lambda a, t: a - t),
    )
    # For a linear unit, these would be the last mistake under another name.
    if not np.allclose(output(np.arange(3.0)), np.arange(3.0)):
        rule.mistake(
            "activation-left-out",
            "You return the net input itself. The activation function is still to be applied.",
            output=lambda m, w, X: m.net(w, X),
        )
        rule.mistake(
            "activation-slope-extra",
            "You multiply the gap by the slope of the activation function, which suits the squared error. "
            "Differentiate this loss through the activation, and see what cancels.",
            blaming(lambda a, t: (output(a) - t) * output_slope(a)),
        )
        rule.mistake(
            "activation-slope-missing",
            "You use the gap between the output and the target alone. The chain rule also passes through "
            "the activation function, whose slope is a further factor.",
            blaming(lambda a, t: output(a) - t),
        )
    rule.mistake(
        "rate-left-out",
        "Your step ignores the learning rate, as if it were always 1.",
        moved=lambda m, w, slope, eta: w - slope,
    )
    rule.mistake(
        "change-replaces-weights",
        "You return the change alone, so all that was learned is lost. The change is added to the weights.",
        moved=lambda m, w, slope, eta: -eta * slope,
    )
    rule.mistake(
        "start-ignored",
        "You always start from zero. Training should carry on from the weights that it is given.",
        train=lambda m, w, X, t, eta, epochs: GradientUnit.train(m, 0 * w, X, t, eta, epochs),
    )
    rule.mistake(
        "epochs-miscounted",
        "You make one pass more or fewer than asked for. Check where your count of epochs starts and stops.",
        {"passes": lambda m, epochs: epochs - 1},
        {"passes": lambda m, epochs: epochs + 1},
    )
    rule.mistake(
        "one-epoch-only",
        "You get one epoch's worth of learning, however many are asked for. Either you return from inside "
        "the loop, or each epoch begins again from the starting weights.",
        passes=lambda m, epochs: min(epochs, 1),
    )


def declare_variants(rule: Rule, curves: Mapping[str, Curve]) -> None:
    """Adds the fair variants that every gradient unit has."""
    loss = curves["loss"]
    rule.variant("finite-differences", blame=lambda m, a, t: (loss(a + 1e-6, t) - loss(a - 1e-6, t)) / 2e-6)
    rule.variant("single-precision", net=lambda m, w, X: net_input(w, X).astype(np.float32).astype(float))
