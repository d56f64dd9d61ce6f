"""Known mistakes in a perceptron's classes, distances and score."""

import numpy as np

from deltagrade_reference.units import net_input, sign
from deltagrade_spec.conventions import coded
from deltagrade_spec.perceptron.model import Perceptron, rule

rule.mistake(
    "zero-at-tie",
    "A net input of exactly zero gives you 0, which is not a class. That is what a plain sign function does; "
    "a tie has to go to one side.",
    classify=lambda m, w, X: np.sign(net_input(w, X)),
)
rule.mistake(
    "opposite-tie",
    "You send a net input of exactly zero to the wrong class. Check the assignment's rule for ties against "
    "your comparison.",
    classify=lambda m, w, X: coded(-Perceptron.classify(m.under(labels="bipolar"), -w, X), m.conventions),
    learn=lambda m, w, x, t, eta: -m.corrected(-w, x, -1.0 if t > 0 else 1.0, eta),
)
rule.mistake(
    "binary-classes",
    "You return 0 (or False) for the negative class. Here the classes are −1 and +1.",
    classify=lambda m, w, X: net_input(w, X) >= 0,
)
rule.mistake(
    "prediction-without-bias",
    "Your prediction leaves out the bias, so the boundary is stuck passing through the origin.",
    classify=lambda m, w, X: coded(sign(X @ w[1:]), m.conventions),
)
rule.mistake(
    "bias-in-the-normal",
    "You count the bias in the length of the weights. The bias only shifts the boundary; the direction at "
    "right angles to it is made of the other weights.",
    signed_distance=lambda m, w, X: net_input(w, X) / np.linalg.norm(w),
)
rule.mistake(
    "distance-not-scaled",
    "Your distance changes when all the weights are doubled, though the boundary stays where it is. Check "
    "what you divide the net input by.",
    {"signed_distance": lambda m, w, X: net_input(w, X)},
    {"signed_distance": lambda m, w, X: net_input(w, X) / (w[1:] @ w[1:])},
)
rule.mistake(
    "distance-without-sign",
    "Your distances are never negative. The sign should say on which side of the boundary a row lies.",
    signed_distance=lambda m, w, X: np.abs(Perceptron.signed_distance(m, w, X)),
)
rule.mistake(
    "score-not-a-fraction",
    "Your score is a count or a percentage. It should be a fraction, from 0 to 1.",
    {"score": lambda m, w, X, t: np.sum(m.classify(w, X) == t)},
    {"score": lambda m, w, X, t: 100 * np.mean(m.classify(w, X) == t)},
)
rule.mistake(
    "score-counts-mistakes",
    "Your score is the fraction of the rows that are wrong. It should be the fraction that are right.",
    score=lambda m, w, X, t: np.mean(m.classify(w, X) != t),
)
