"""Known mistakes in Hebb's rule and in the memory built on it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deltagrade_reference import hebb as reference
from deltagrade_reference.units import Array, net_input, sign, with_bias
from deltagrade_spec.hebb.model import Hebb, rule
from deltagrade_spec.loop_mistakes import EPOCH_SLIPS, ROW_SLIPS, add_loop_mistakes
from deltagrade_spec.rules import Methods


def adding(factor: Callable[[float, Array], Any]) -> Methods:
    """A change of η × `factor(t, a)` × the row."""
    # Rounded, so that a tie is one however the student's sum is ordered.
    return {"learn": lambda m, w, x, t, eta: w + eta * factor(t, net_input(w, x).round(12)) * with_bias(x)}


rule.mistake(
    "own-output-for-target",
    "You strengthen whatever the unit already does, so the target plays no part. While it learns, the "
    "unit's output is held at the target.",
    adding(lambda t, a: sign(a)),
    adding(lambda t, a: np.sign(a)),
    adding(lambda t, a: a),
)
rule.mistake(
    "learns-from-mistakes-only",
    "Your weights move only when the unit is wrong; that is the perceptron's rule. Hebb's rule never looks "
    "at the unit's own answer, and learns from every row.",
    adding(lambda t, a: t * (sign(a) != t)),
    adding(lambda t, a: t * (t * a <= 0)),
    adding(lambda t, a: t - sign(a)),
)
rule.mistake(
    "bias-never-learns",
    "Your bias never changes. It is a weight like the others, with an input that is always 1.",
    learn=lambda m, w, x, t, eta: w + eta * t * np.array([0.0, *x]),
)
rule.mistake(
    "bias-last",
    "You put the bias's input, 1, at the end of the row. Here the bias is the first weight, so the 1 goes first.",
    learn=lambda m, w, x, t, eta: w + eta * t * np.array([*x, 1.0]),
)
rule.mistake(
    "linear-error",
    "Your step depends on how far the net input is from the target; that is Adaline's rule. Hebb's rule "
    "has no error in it, only the input and the target.",
    adding(lambda t, a: t - a),
)
rule.mistake(
    "never-weakens",
    "You learn only from rows with a positive target. A target of −1 teaches just as much, in the opposite "
    "direction.",
    adding(lambda t, a: max(t, 0)),
)
rule.mistake(
    "targets-recoded",
    "You turn a target of 0 into −1. Use each target just as it is given, even though a 0 teaches nothing.",
    adding(lambda t, a: t or -1),
)
rule.mistake(
    "rate-ignored",
    "Your steps are the same size whatever η is. The learning rate scales the whole step.",
    learn=lambda m, w, x, t, eta: reference.hebb_step(w, x, t, 1.0),
)
rule.mistake(
    "overwrites-the-weights",
    "Each step replaces the weights, so only the latest row is remembered. A step adds to what is there.",
    learn=lambda m, w, x, t, eta: eta * t * with_bias(x),
)
rule.mistake(
    "start-ignored",
    "You always start from zero. Training should carry on from the weights that it is given.",
    train=lambda m, w, X, t, eta, epochs: m.passes(np.zeros_like(w), X, t, eta, epochs),
)
rule.mistake(
    "single-pass",
    "You make one pass, however many are asked for. Each pass adds the same amount again.",
    {"train": lambda m, w, X, t, eta, epochs: m.passes(w, X, t, eta, 1)},
    {"train": lambda m, w, X, t, eta, epochs: m.passes(w, X, t, eta, min(epochs, 1))},
    {"train": lambda m, w, X, t, eta, epochs: m.passes(w, X, t, eta, 1) if epochs else None},
)
rule.mistake(
    "averages-the-rows",
    "You divide by the number of rows. That gives the same boundary, but here the steps simply add up.",
    train=lambda m, w, X, t, eta, epochs: m.passes(w, X, t, eta / len(X), epochs),
    associate=lambda m, S, T: Hebb.associate(m, S, T) / len(S),
)
rule.mistake(
    "zero-stays-zero",
    "Your zeros are still zeros, as they are after a plain sign function. In bipolar coding, off is −1.",
    to_bipolar=lambda m, X: np.sign(X),
)
rule.mistake(
    "memory-transposed",
    "Your matrix has a row for each input. It should have a row for each output, so that W times a pattern "
    "gives the outputs.",
    associate=lambda m, S, T: S.T @ T,
)
rule.mistake(
    "diagonal-zeroed",
    "You set the diagonal of a square memory to zero, as Hopfield does. Here every weight is a sum of products.",
    associate=lambda m, S, T: (W := T.T @ S) * (1 - np.eye(*W.shape) * (len(W) == W.shape[1])),
)
rule.mistake(
    "remembers-last-pair-only",
    "Your matrix holds only the last pair. Each pair's products are added to those of the pairs before it.",
    associate=lambda m, S, T: np.outer(T[-1], S[-1]),
)
rule.mistake(
    "recall-without-threshold",
    "You return the weighted sums themselves. Each output is a threshold unit, which gives −1 or +1.",
    recall=lambda m, W, s: W @ s,
)
rule.mistake(
    "tie-not-positive",
    "A weighted sum of exactly zero should give +1. A plain sign function gives 0 there, and a strict "
    "comparison gives −1.",
    {"recall": lambda m, W, s: np.sign(W @ s)},
    {"recall": lambda m, W, s: -sign(-W @ s)},
)
# Here the order of the steps makes no difference.
add_loop_mistakes(
    rule,
    "train",
    [name for name in EPOCH_SLIPS + ROW_SLIPS if name not in ("rows-reordered", "loops-swapped")],
)
