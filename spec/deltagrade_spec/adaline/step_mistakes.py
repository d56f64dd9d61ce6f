"""Known mistakes in a single step, online or batch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deltagrade_reference import adaline as reference
from deltagrade_reference.units import Array, net_input, sign, with_bias
from deltagrade_spec.adaline.model import Adaline, rule
from deltagrade_spec.rules import Methods

Change = Callable[[Array, Array, Any, Any, float], Any]
"""A step's change, from the weights, the row with its bias input, the target, the net input and η."""


def changing(change: Change) -> Methods:
    """The same slip in the online step and in the batch step."""

    def learn(model: Adaline, w: Array, x: Array, t: float, eta: float) -> Any:
        row = with_bias(x)
        return w + change(w, row, t, row @ w, eta)

    def learn_batch(model: Adaline, w: Array, X: Array, t: Array, eta: float) -> Any:
        return w + sum(
            change(w, row, target, row @ w, eta) for row, target in zip(with_bias(X), t, strict=True)
        )

    return {"learn": learn, "learn_batch": learn_batch}


def afterwards(spoil: Callable[[Array, Array], Any]) -> Methods:
    """The right step, with `spoil(old, new)` returned in place of the new weights."""
    return {
        "learn": lambda m, w, x, t, eta: spoil(w, reference.delta_step(w, x, t, eta)),
        "learn_batch": lambda m, w, X, t, eta: spoil(w, reference.batch_step(w, X, t, eta)),
    }


def _bias_times(factor: float, values: Array) -> Array:
    return np.concatenate([values[:1] * factor, values[1:]])


def _broadcasting(step: Callable[[Array, Array, Array], Any]) -> Methods:
    """A batch step from the weights, ηXᵀ, and the table of every target less every net input."""
    return {
        "learn_batch": lambda m, w, X, t, eta: step(w, eta * with_bias(X).T, t[:, None] - net_input(w, X))
    }


def _one_weight_at_a_time(order: Callable[[int], list[int]]) -> Methods:
    def learn(model: Adaline, w: Array, x: Array, t: float, eta: float) -> Array:
        row = with_bias(x)
        for index in order(len(w)):
            w[index] += eta * (t - row @ w) * row[index]
        return w

    return {"learn": learn}


rule.mistake(
    "thresholded-error",
    "Your weights stop moving once the sign is right; that is the perceptron's rule. Adaline compares the "
    "target with the net input, before the threshold, so it keeps learning from rows that it gets right.",
    changing(lambda w, x, t, a, eta: eta * (t - sign(a)) * x),
    changing(lambda w, x, t, a, eta: eta * (t - np.sign(a)) * x),
    changing(lambda w, x, t, a, eta: eta * (t + sign(-a)) * x),
    changing(lambda w, x, t, a, eta: eta * t * x * (sign(a) != t)),
    changing(lambda w, x, t, a, eta: eta * (t - (a >= 0)) * x),
)
rule.mistake(
    "reversed-error",
    "Your step has the right size but goes uphill, so the error grows. Check which of the target and the "
    "net input you subtract from the other, and whether you then add or subtract.",
    changing(lambda w, x, t, a, eta: eta * (a - t) * x),
)
rule.mistake(
    "updates-only-mistakes",
    "You skip rows that are already classified correctly. Adaline learns from every row, because the net "
    "input can have the right sign and still be far from the target.",
    changing(lambda w, x, t, a, eta: eta * (t - a) * x * (sign(a) != t)),
    changing(lambda w, x, t, a, eta: eta * (t - a) * x * (t * a <= 0)),
    changing(lambda w, x, t, a, eta: eta * (t - a) * x * (t * a < 0)),
)
rule.mistake(
    "squared-error-in-update",
    "Your step grows with the square of the gap. The square belongs to E; the step follows E's slope, "
    "which is linear in the gap and keeps its sign.",
    changing(lambda w, x, t, a, eta: eta * (t - a) ** 2 * x),
    changing(lambda w, x, t, a, eta: eta * (t - a) ** 2 / 2 * x),
)
rule.mistake(
    "absolute-error-in-update",
    "You move the same way whether the net input is too high or too low. The gap's sign says which way to go.",
    changing(lambda w, x, t, a, eta: eta * abs(t - a) * x),
)
rule.mistake(
    "sign-of-error",
    "Your step is the same size however large the gap is. A bigger miss should make a bigger correction.",
    changing(lambda w, x, t, a, eta: eta * np.sign(t - a) * x),
    changing(lambda w, x, t, a, eta: eta * sign(t - a) * x),
)
rule.mistake(
    "squashed-output",
    "You squash the net input before comparing it with the target. While it learns, Adaline is purely linear.",
    changing(lambda w, x, t, a, eta: eta * (t - np.tanh(a)) * x),
    changing(lambda w, x, t, a, eta: eta * (t - 1 / (1 + np.exp(-a))) * x),
)
rule.mistake(
    "doubled-step",
    "Your step is exactly twice as large as it should be. Some books write 2η because their error has no ½ "
    "in front; here the ½ cancels the 2 that comes from differentiating.",
    changing(lambda w, x, t, a, eta: 2 * eta * (t - a) * x),
)
rule.mistake(
    "normalised-step",
    "You divide the step by the squared length of the input. That is normalised LMS, a cousin of the plain "
    "delta rule that is asked for here.",
    changing(lambda w, x, t, a, eta: eta * (t - a) * x / (x @ x)),
    changing(lambda w, x, t, a, eta: eta * (t - a) * x / (x[1:] @ x[1:])),
)
rule.mistake(
    "hebbian-step",
    "Your step ignores what the unit outputs; that is Hebb's rule. The delta rule learns from the gap "
    "between the target and the net input, so it slows down as the gap closes.",
    changing(lambda w, x, t, a, eta: eta * t * x),
)
rule.mistake(
    "clipped-error",
    "Your step is right for small gaps but stops growing beyond 1. The delta rule does not limit the gap.",
    changing(lambda w, x, t, a, eta: eta * np.clip(t - a, -1, 1) * x),
)
rule.mistake(
    "targets-recoded",
    "You turn the target −1 into 0. With a threshold at zero, the targets must stay −1 and +1.",
    changing(lambda w, x, t, a, eta: eta * ((t + 1) / 2 - a) * x),
)
rule.mistake(
    "output-recomputed",
    "You work out the net input again after some of the weights have moved. All the weights must move "
    "together, from one measurement of the gap.",
    _one_weight_at_a_time(lambda size: list(range(size))),
    _one_weight_at_a_time(lambda size: [*range(1, size), 0]),
    changing(lambda w, x, t, a, eta: eta * (t - a) * np.concatenate([[1], (1 - eta) * x[1:]])),
    changing(lambda w, x, t, a, eta: eta * (t - a) * _bias_times(1 - eta * float(x[1:] @ x[1:]), x)),
)
rule.mistake(
    "input-factor-missing",
    "All your weights move by the same amount. Each should move in proportion to its own input, since that "
    "is its share of the blame.",
    changing(lambda w, x, t, a, eta: eta * (t - a) * np.ones_like(x)),
)
rule.mistake(
    "weights-for-inputs",
    "Each weight's step is in proportion to the weight itself. It should be in proportion to the input that "
    "the weight multiplies.",
    changing(lambda w, x, t, a, eta: eta * (t - a) * w),
    changing(lambda w, x, t, a, eta: eta * (t - a) * np.concatenate([[1], w[1:]])),
)
rule.mistake(
    "sign-of-input",
    "You use only the sign of each input. That happens to work on ±1 data, but inputs can be any real number.",
    changing(lambda w, x, t, a, eta: eta * (t - a) * np.sign(x)),
    changing(lambda w, x, t, a, eta: eta * (t - a) * sign(x)),
)
rule.mistake(
    "bias-not-updated",
    "Your bias never changes. It is a weight like the others, on an input that is always 1.",
    changing(lambda w, x, t, a, eta: eta * (t - a) * _bias_times(0, x)),
)
rule.mistake(
    "bias-without-rate",
    "Your bias moves by the whole gap. The learning rate applies to the bias as it does to the other weights.",
    changing(lambda w, x, t, a, eta: eta * (t - a) * _bias_times(1 / eta, x)),
)
rule.mistake(
    "bias-wrong-sign",
    "Your bias moves the wrong way. It is added to the net input, unlike a threshold, which is subtracted.",
    changing(lambda w, x, t, a, eta: eta * (t - a) * _bias_times(-1, x)),
)
rule.mistake(
    "bias-left-out",
    "Your net input leaves out the bias, so the boundary is stuck passing through the origin.",
    {**changing(lambda w, x, t, a, eta: eta * (t - a + w[0]) * x), "net_input": lambda m, w, X: X @ w[1:]},
    {"error": lambda m, w, X, t: Adaline.error(m, _bias_times(0, w), X, t)},
)
rule.mistake(
    "bias-subtracted",
    "You subtract the bias, as if it were a threshold. A bias is added to the weighted sum.",
    net_input=lambda m, w, X: net_input(_bias_times(-1, w), X),
    predict=lambda m, w, X: Adaline.predict(m, _bias_times(-1, w), X),
    error=lambda m, w, X, t: Adaline.error(m, _bias_times(-1, w), X, t),
)
rule.mistake(
    "bias-taken-last",
    "You treat the last weight as the bias. Here the bias comes first.",
    net_input=lambda m, w, X: net_input(np.roll(w, 1), X),
    predict=lambda m, w, X: Adaline.predict(m, np.roll(w, 1), X),
    error=lambda m, w, X, t: Adaline.error(m, np.roll(w, 1), X, t),
    learn=lambda m, w, x, t, eta: np.roll(reference.delta_step(np.roll(w, 1), x, t, eta), -1),
    learn_batch=lambda m, w, X, t, eta: np.roll(reference.batch_step(np.roll(w, 1), X, t, eta), -1),
)
rule.mistake(
    "rate-hard-coded",
    "Your step is right only when the learning rate is 0.1. Use the rate that you are given, not a fixed "
    "number or a variable from elsewhere in the notebook.",
    changing(lambda w, x, t, a, eta: 0.1 * (t - a) * x),
)
rule.mistake(
    "rate-left-out",
    "Your step ignores the learning rate, as if it were always 1.",
    changing(lambda w, x, t, a, eta: (t - a) * x),
)
rule.mistake(
    "two-inputs-only",
    "Your code is right for two inputs only. Let the length of the weights or of the row decide how many "
    "there are.",
    changing(lambda w, x, t, a, eta: eta * (t - w[:3] @ x[[0, 1, 2]]) * x * (np.arange(len(x)) < 3)),
)
rule.mistake(
    "change-replaces-weights",
    "You return the change alone, so all that was learned before is lost. The change is added to the weights.",
    afterwards(lambda old, new: new - old),
)
rule.mistake(
    "rounded-weights",
    "You round the weights, and the small steps that learning depends on are lost. Round only for printing.",
    afterwards(lambda old, new: new.round(3)),
    afterwards(lambda old, new: new.round(2)),
    afterwards(lambda old, new: new.round(4)),
)
rule.mistake(
    "integer-weights",
    "Your weights are held as whole numbers, so the fractional part of each step is cut off. An array made "
    "from integers stays integer when you assign to it.",
    afterwards(lambda old, new: np.trunc(new)),
    changing(lambda w, x, t, a, eta: np.trunc(np.trunc(w) + eta * (t - np.trunc(w) @ x) * x) - w),
    changing(lambda w, x, t, a, eta: np.trunc(eta * (t - a) * x)),
)

rule.mistake(
    "batch-broadcast",
    "A column of targets met a row of outputs, so numpy compared every target with every row. Print the "
    "shape of the gaps: there should be one for each row.",
    _broadcasting(lambda w, steps, gaps: w + steps @ gaps.sum(axis=0)),
    _broadcasting(lambda w, steps, gaps: w + steps @ gaps.sum(axis=1)),
    _broadcasting(lambda w, steps, gaps: w + steps @ gaps),
    _broadcasting(lambda w, steps, gaps: w[:, None] + steps @ gaps),
)
rule.mistake(
    "batch-bias-averaged",
    "You average the bias's step over the rows but add up the others. All the weights follow the same error.",
    learn_batch=lambda m, w, X, t, eta: w + _bias_times(1 / len(X), reference.batch_step(w, X, t, eta) - w),
)
rule.mistake(
    "batch-keeps-last-row",
    "Only the last row affects your step. Each row's share should be added to the total, not replace it.",
    learn_batch=lambda m, w, X, t, eta: reference.delta_step(w, X[-1], t[-1], eta),
)
rule.mistake(
    "batch-moves-during-pass",
    "Your weights move after each row, which is online learning. In a batch step, every row is measured "
    "with the same weights, and they move once.",
    learn_batch=lambda m, w, X, t, eta: reference.train(w, X, t, eta, 1),
)
rule.mistake(
    "batch-divided-by-weights",
    "You divide the step by the number of weights or inputs. Look again at what the error adds up over.",
    {"learn_batch": lambda m, w, X, t, eta: reference.batch_step(w, X, t, eta / len(w))},
    {"learn_batch": lambda m, w, X, t, eta: reference.batch_step(w, X, t, eta / X.shape[1])},
)
rule.mistake(
    "batch-averaged",
    "You average over the rows. This error is a sum, so its gradient is a sum too.",
    learn_batch=lambda m, w, X, t, eta: reference.batch_step(w, X, t, eta / len(X)),
)
