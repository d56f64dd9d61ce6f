"""The usual ways of getting gradient descent wrong, and other ways of getting it right.

A "mistake" that is right for the loss at hand breaks no law, so it is never named.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from deltagrade_reference.units import with_bias
from deltagrade_spec.gradient_curves import Curve, Curves
from deltagrade_spec.gradient_unit import GradientUnit
from deltagrade_spec.judging import Array
from deltagrade_spec.rules import Methods, Rule


def declare_mistakes(rule: Rule, curves: Curves, labels: tuple[float, float]) -> None:
    """Adds each mistake that can be made with these curves. `labels` are the least and greatest target."""
    _declare_sum_mistakes(rule, curves)
    _declare_chain_rule_mistakes(rule, curves, labels)
    _declare_step_mistakes(rule)
    _declare_hessian_mistakes(rule, curves, labels)
    if curves.penalised:
        _declare_penalty_mistakes(rule)
    if curves.outputs:
        _declare_layer_mistakes(rule, curves)


def declare_variants(rule: Rule, curves: Curves) -> None:
    """Adds the fair variants that every gradient unit has."""

    def differences(model: GradientUnit, a: Array, t: Array) -> Array:
        nudges = 1e-6 * np.eye(a[0].size).reshape(-1, *a.shape[1:])
        slopes = [(curves.loss(a + nudge, t) - curves.loss(a - nudge, t)) / 2e-6 for nudge in nudges]
        return np.transpose(slopes).reshape(a.shape)

    rule.variant("finite-differences", blame=differences)
    rule.variant("single-precision", **_altered(lambda a: a.astype(np.float32).astype(float), "net"))


def _altered(change: Callable[[Any], Any], *names: str) -> Methods:
    """These methods, each with `change` made to its result."""

    def method(name: str) -> Callable[..., Any]:
        return lambda model, *args: change(getattr(GradientUnit, name)(model, *args))

    return {name: method(name) for name in names}


def _scaled(factor: float, *names: str) -> Methods:
    return _altered(lambda value: factor * value, *names)


def _blaming(formula: Curve) -> Methods:
    return {"blame": lambda m, a, t: formula(a, t)}


def _off_by_two(curves: Curves, blame: Curve, target: float) -> bool:
    """Whether this blame is twice or half the right one. Two names for one behaviour would leave it unnamed."""
    a = np.linspace(-1.3, 1.7, 3 * max(curves.outputs[:1], default=1)).reshape(3, *curves.outputs[:1])
    t = np.full_like(a, target)
    return any(np.allclose(blame(a, t), factor * curves.loss_slope(a, t)) for factor in (2, 0.5))


def _declare_sum_mistakes(rule: Rule, curves: Curves) -> None:
    def other_total(model: GradientUnit, parts: Array) -> Any:
        return parts.sum(axis=0) if model.conventions["batch"] == "mean" else parts.mean(axis=0)

    wholes = ("loss", "slope", "curvature")
    rule.mistake(
        "wrong-sign",
        "The size is right but the sign is not. The gradient points uphill, and a step goes against it. "
        "Check each minus sign, and which of the output and the target you subtract from the other.",
        _scaled(-1, "cost", "blame"),
        _scaled(-1, "bend"),
        *([_scaled(-1, "loss", "slope"), _scaled(-1, "curvature")] if curves.penalised else []),
    )
    rule.mistake(
        "factor-of-two",
        "You are out by a factor of 2. Check whether the loss has a ½ in front: differentiating a square "
        "brings down a 2, which cancels it.",
        *(_scaled(factor, "cost", "blame", "bend") for factor in (2, 0.5)),
        *(_scaled(factor, *wholes) for factor in (2, 0.5) if curves.penalised),
    )
    rule.mistake(
        "sum-or-mean",
        "You are out by a factor of the number of rows. Check whether this loss adds the rows up or "
        "averages them; its gradient does the same.",
        {"total": other_total},
        {"total": other_total, "strength": _other_strength} if curves.penalised else {},
    )
    rule.mistake(
        "last-row-only",
        "Only the last row counts. Each row's share should be added to the total, not replace it.",
        {"total": lambda m, parts: parts[-1]},
        {"total": lambda m, parts: parts[-1] / len(parts)},
    )


def _declare_chain_rule_mistakes(rule: Rule, curves: Curves, labels: tuple[float, float]) -> None:
    rule.mistake(
        "bias-left-out",
        "Your net input leaves out the bias, so the boundary is stuck passing through the origin.",
        net=lambda m, w, X: X @ w[..., 1:].T,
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
        _blaming(lambda a, t: np.where(a >= 0, labels[1], labels[0]) - t),
        _blaming(lambda a, t: np.where(a > 0, labels[1], labels[0]) - t),
    )

    def blame_mistake(name: str, explanation: str, blame: Curve) -> None:
        if not _off_by_two(curves, blame, labels[1]):
            rule.mistake(name, explanation, _blaming(blame))

    blame_mistake(
        "delta-rule-instead",
        "You compare the target with the net input, which is the slope of the squared error of a linear "
        "unit. This loss has a different slope.",
        np.subtract,
    )
    if curves.linear:
        return  # The rest would be the last mistake under another name.
    rule.mistake(
        "activation-left-out",
        "You return the net input itself. The activation function is still to be applied.",
        output=lambda m, w, X: m.net(w, X),
    )
    blame_mistake(
        "activation-slope-extra",
        "You multiply the gap by the slope of the activation function, which suits the squared error. "
        "Differentiate this loss through the activation, and see what cancels.",
        lambda a, t: (curves.output(a) - t) * curves.output_slope(a),
    )
    blame_mistake(
        "activation-slope-missing",
        "You use the gap between the output and the target alone. The chain rule also passes through "
        "the activation function, whose slope is a further factor.",
        lambda a, t: curves.output(a) - t,
    )


def _declare_step_mistakes(rule: Rule) -> None:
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
        train=lambda m, w, *rest: GradientUnit.train(m, 0 * w, *rest),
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


def _declare_hessian_mistakes(rule: Rule, curves: Curves, labels: tuple[float, float]) -> None:
    def diagonal(entries: Array) -> Array:
        """Each row's entries, down the diagonal of a matrix."""
        entries = entries.reshape(len(entries), -1)
        return np.asarray(entries[:, None] * np.eye(entries.shape[1]))

    def squared_blame(model: GradientUnit, a: Array, t: Array) -> Array:
        blame = model.blame(a, t).reshape(len(a), -1)
        return np.asarray(blame[:, None] * blame[..., None])

    def without_bias(model: GradientUnit, w: Array, *rest: Any) -> Array:
        kept = np.arange(w.size) % w.shape[-1] > 0
        return np.asarray(model.curvature(w, *rest)[np.ix_(kept, kept)])

    if not _off_by_two(curves, np.subtract, labels[1]):
        rule.mistake(
            "hessian-rows-unweighted",
            "Your Hessian is made of the inputs alone, as it is for the squared error. Each row's products "
            "of inputs are weighted by the second derivative of that row's loss.",
            bend=lambda m, a, t: diagonal(np.ones_like(a)),
        )
    rule.mistake(
        "hessian-from-first-derivative",
        "You weight each row by the slope of its loss, or by the square of that. The Hessian needs the "
        "second derivative: differentiate the slope again.",
        {"bend": squared_blame},
        {"bend": lambda m, a, t: diagonal(m.blame(a, t))},
    )
    rule.mistake(
        "hessian-diagonal-only",
        "You use only the diagonal of the Hessian. It has an entry for every pair of weights.",
        _altered(lambda matrix: np.diag(np.diag(matrix)), "curvature"),
        _altered(np.diag, "hessian"),
    )
    rule.mistake(
        "hessian-without-bias",
        "Your Hessian has no row or column for the bias. It is a weight too, on an input that is always 1.",
        hessian=without_bias,
    )
    rule.mistake(
        "hessian-not-inverted",
        "Newton's step applies the inverse of the whole Hessian to the gradient. You multiply by the Hessian "
        "itself, or invert each entry on its own.",
        {"solved": lambda m, curvature, slope: curvature @ slope},
        {"solved": lambda m, curvature, slope: (1 / curvature) @ slope},
    )
    if curves.outputs:
        rule.mistake(
            "hessian-outputs-apart",
            "Your Hessian is zero between the weights of different outputs. In this loss, one output's net "
            "input changes the slope of another.",
            _altered(lambda bend: bend * np.eye(bend.shape[-1]), "bend"),
        )


def _other_strength(model: GradientUnit, lam: float, rows: int) -> float:
    """Divided by the rows if it should not be, and whole if it should."""
    return lam if model.conventions["strength"] == "per-row" else lam / rows


def _declare_penalty_mistakes(rule: Rule) -> None:
    rule.mistake(
        "penalty-left-out",
        "The rows' share is right, but the penalty on the weights is missing. It is part of the loss, so "
        "it is part of each derivative too.",
        _scaled(0, "strength"),
    )
    rule.mistake(
        "bias-penalised",
        "Your penalty includes the bias. In this loss, it covers only the weights on the inputs.",
        penalises_bias=lambda m: True,
    )
    rule.mistake(
        "bias-not-penalised",
        "Your penalty leaves out the bias. In this loss, it covers the bias too.",
        penalises_bias=lambda m: False,
    )
    rule.mistake(
        "penalty-factor-of-two",
        "Your penalty is out by a factor of 2. Check whether it has a ½ in front: differentiating a square "
        "brings down a 2, which cancels it.",
        _scaled(2, "strength"),
        _scaled(0.5, "strength"),
    )
    rule.mistake(
        "penalty-and-rows",
        "Your penalty is out by a factor of the number of rows. Check whether this loss divides it by that "
        "number, and that you add it once and not for each row.",
        {"strength": _other_strength},
        {"strength": lambda m, lam, rows: lam * rows},
    )
    rule.mistake(
        "penalty-wrong-sign",
        "Your penalty has the wrong sign, so it rewards large weights. It is added to the loss, and a step "
        "goes against its slope.",
        _scaled(-1, "strength"),
    )
    rule.mistake(
        "strength-left-out",
        "Your penalty ignores its strength, as if that were always 1.",
        strength=lambda m, lam, rows: GradientUnit.strength(m, 1.0, rows),
    )
    rule.mistake(
        "penalty-outside-the-rate",
        "The learning rate scales the rows' share of your step, but not the penalty's. It multiplies the "
        "whole gradient.",
        step=lambda m, w, X, t, eta, lam: GradientUnit.step(m, w, X, t, eta, lam / eta),
    )
    rule.mistake(
        "penalty-off-the-diagonal",
        "You add the penalty to entries of the Hessian that are off its diagonal. Each weight's penalty "
        "depends on that weight alone.",
        {"penalty_matrix": lambda m, bends: bends.max()},
        {"penalty_matrix": lambda m, bends: bends.ravel()},
        {"penalty_matrix": lambda m, bends: np.minimum.outer(bends.ravel(), bends.ravel())},
    )


def _declare_layer_mistakes(rule: Rule, curves: Curves) -> None:
    def over_outputs(curve: Curve) -> Callable[..., Array]:
        return lambda m, a, t: curve(a, t) / a.shape[1]

    rule.mistake(
        "gradient-transposed",
        "Your gradient is transposed. It has the shape of the weights, with each slope in the place of its "
        "own weight. Check the order of the two factors in your matrix product.",
        *(_altered(change, "gradient") for change in (np.transpose, _transposed_last, _transposed_separate)),
    )
    rule.mistake(
        "mean-over-outputs",
        "You are out by a factor of the number of outputs. A mean over a whole table divides by its columns "
        "as well as its rows.",
        cost=over_outputs(curves.loss),
        blame=over_outputs(curves.loss_slope),
    )
    rule.mistake(
        "activation-across-rows",
        "Your activation works down each column, and so mixes the rows. It should work along each row, "
        "over that row's outputs. Check the `axis`.",
        output=lambda m, w, X: curves.output(m.net(w, X).T).T,
    )


def _transposed_last(gradient: Array) -> Array:
    """How a transposed gradient is read where the student keeps the bias last."""
    return np.roll(np.roll(gradient, -1, axis=1).T, 1, axis=1)


def _transposed_separate(gradient: Array) -> Array:
    """The same where the bias is separate. A table of the wrong shape is not read at all, so this raises."""
    weights = gradient[:, 1:]
    return gradient if 1 in weights.shape else np.column_stack([gradient[:, 0], weights.T])
