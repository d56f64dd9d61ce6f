"""Known mistakes in an Adaline's error and its predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deltagrade_reference.units import Array, net_input, sign
from deltagrade_spec.adaline.model import Adaline, error_scale, rule
from deltagrade_spec.rules import Methods

OTHER_TIE = {"positive": "negative", "negative": "positive"}


def erring(formula: Callable[[Array, Array], Any]) -> Methods:
    """An error of `formula(t, a)` in place of the sum of squares, scaled as usual."""
    return {"error": lambda m, w, X, t: formula(t, net_input(w, X)) / 2 * error_scale(m.conventions, len(X))}


rule.mistake(
    "error-squares-the-sum",
    "You add the gaps and then square, so misses in opposite directions cancel. Square each gap first.",
    erring(lambda t, a: np.sum(t - a) ** 2),
)
rule.mistake(
    "error-of-absolute-gaps",
    "You add up the sizes of the gaps. This error squares them, which is what gives it a smooth slope.",
    erring(lambda t, a: np.abs(t - a).sum()),
    erring(lambda t, a: 2 * np.abs(t - a).sum()),
)
rule.mistake(
    "error-of-classes",
    "Your error compares the targets with the predicted classes, so it only counts mistakes. It should "
    "compare them with the net inputs, before the threshold.",
    erring(lambda t, a: np.sum((t - sign(a)) ** 2)),
    erring(lambda t, a: np.sum((t - np.sign(a)) ** 2)),
)
rule.mistake(
    "error-of-last-row",
    "Only the last row counts in your error. Each row's share should be added to the total, not replace it.",
    erring(lambda t, a: (t - a)[-1] ** 2),
)
rule.mistake(
    "error-square-root",
    "You take a square root, which gives a distance. This error stays squared.",
    erring(lambda t, a: np.linalg.norm(t - a)),
    erring(lambda t, a: 2 * np.linalg.norm(t - a)),
    erring(lambda t, a: np.sqrt(2) * np.linalg.norm(t - a)),
    erring(lambda t, a: 2 * np.sqrt(np.mean((t - a) ** 2))),
)
rule.mistake(
    "error-averaged",
    "You average the squared gaps over the rows. This error adds them up.",
    erring(lambda t, a: np.mean((t - a) ** 2)),
    erring(lambda t, a: 2 * np.mean((t - a) ** 2)),
)
rule.mistake(
    "error-without-half",
    "Your error is exactly twice what it should be. The ½ in front is there to cancel the 2 in its slope.",
    erring(lambda t, a: 2 * np.sum((t - a) ** 2)),
)

rule.mistake(
    "zero-at-tie",
    "A net input of exactly zero gives you 0, which is not a class. That is what a plain sign function does; "
    "a tie has to go to one side.",
    predict=lambda m, w, X: np.sign(net_input(w, X)),
)
rule.mistake(
    "opposite-tie",
    "You send a net input that is exactly on the threshold to the wrong class. Check the assignment's rule "
    "for ties against your comparison.",
    predict=lambda m, w, X: Adaline({**m.conventions, "tie": OTHER_TIE[m.conventions["tie"]]}).predict(w, X),
)
rule.mistake(
    "binary-classes",
    "You return 0 (or False) for the negative class. Here the classes are −1 and +1.",
    {"predict": lambda m, w, X: net_input(w, X) >= 0},
    {"predict": lambda m, w, X: net_input(w, X) > 0},
)
rule.mistake(
    "threshold-at-half",
    "Your threshold is at 0.5, which suits targets of 0 and 1. For −1 and +1, half-way is zero.",
    {"predict": lambda m, w, X: sign(net_input(w, X) - 0.5)},
    {"predict": lambda m, w, X: -sign(0.5 - net_input(w, X))},
)
rule.mistake(
    "no-threshold",
    "You return the net input itself. A prediction is a class, so the threshold is still to be applied.",
    predict=lambda m, w, X: net_input(w, X),
)
rule.mistake(
    "prediction-without-bias",
    "Your prediction leaves out the bias, so the boundary is stuck passing through the origin.",
    predict=lambda m, w, X: m.classify(X @ w[1:]),
)
