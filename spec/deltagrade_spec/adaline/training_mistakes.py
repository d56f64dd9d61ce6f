"""Known mistakes in the loops around a right step."""

import numpy as np

from deltagrade_reference import adaline as reference
from deltagrade_reference.units import Array
from deltagrade_spec.adaline.model import Adaline, rule
from deltagrade_spec.loop_mistakes import add_loop_mistakes
from deltagrade_spec.rules import Methods


def _until_all_correct(*, looks_first: bool) -> Methods:
    def train(model: Adaline, w: Array, X: Array, t: Array, eta: float, epochs: int) -> Array:
        for done in range(epochs):
            if (done or looks_first) and np.array_equal(model.predict(w, X), t):
                break
            w = model.epochs(w, X, t, eta, 1)
        return w

    return {"train": train}


rule.mistake(
    "start-overwritten",
    "Training changes the caller's array, so the starting weights are gone afterwards. Work on a copy.",
    start_afterwards=Adaline.epochs,
)
rule.mistake(
    "start-ignored",
    "You always start from zero. Training should carry on from the weights that it is given.",
    train=lambda m, w, X, t, eta, epochs: m.epochs(np.zeros_like(w), X, t, eta, epochs),
)
rule.mistake(
    "solves-instead-of-learning",
    "You jump straight to the least-squares solution. The exercise is the route there, one small step at a "
    "time, which depends on the start, the rate and the number of epochs.",
    train=lambda m, w, X, t, eta, epochs: reference.least_squares(X, t),
)
rule.mistake(
    "constant-answer",
    "You return the weights for AND whatever the data. They have to be learned from the rows that you are given.",
    train=lambda m, w, X, t, eta, epochs: np.array([-0.5, 0.5, 0.5]),
)
rule.mistake(
    "second-fit-continues",
    "A second training run carries on from the first. Each run should begin from the start again.",
    retrain=lambda m, w, X, t, eta, epochs: m.epochs(w, X, t, eta, 2 * epochs),
)
rule.mistake(
    "reset-each-epoch",
    "Each epoch throws away what the one before it learned. The weights are set once, before the first epoch.",
    train=lambda m, w, X, t, eta, epochs: m.epochs(w * (epochs == 0), X, t, eta, min(epochs, 1)),
)
rule.mistake(
    "targets-out-of-step",
    "Your rows are paired with other rows' targets. Each row must meet its own.",
    {"train": lambda m, w, X, t, eta, epochs: m.epochs(w, X, np.roll(t, 1), eta, epochs)},
    {"train": lambda m, w, X, t, eta, epochs: m.epochs(w, X, np.roll(t, -1), eta, epochs)},
    {"train": lambda m, w, X, t, eta, epochs: m.epochs(w, X, t[::-1], eta, epochs)},
)
rule.mistake(
    "batch-for-online",
    "You update once for each epoch, from all the rows together. Here the weights move after every row, so "
    "each row meets the weights that the row before it left.",
    train=lambda m, *run: Adaline({**m.conventions, "update": "batch"}).train(*run),
)
rule.mistake(
    "history-shares-one-array",
    "Every entry of your history is the final weights. You stored the same array each time and went on "
    "changing it; store a copy.",
    history=lambda m, w, X, t, eta, epochs: [m.epochs(w, X, t, eta, epochs)] * epochs,
)
rule.mistake(
    "stops-when-all-correct",
    "You stop as soon as every row is classified correctly, as a perceptron would. Adaline goes on reducing "
    "its error, so make every pass that is asked for.",
    _until_all_correct(looks_first=False),
    _until_all_correct(looks_first=True),
)
rule.mistake(
    "one-epoch-only",
    "You get one epoch's worth of learning, however many are asked for. Either you return from inside the "
    "loop over the epochs, or each epoch begins again from the starting weights.",
    {"train": lambda m, w, X, t, eta, epochs: m.epochs(w, X, t, eta, min(epochs, 1))},
    {"train": lambda m, w, X, t, eta, epochs: m.epochs(w, X, t, eta, 1) if epochs else None},
    {"train": lambda m, w, X, t, eta, epochs: m.epochs(w, X, t, eta, 1)},
)
add_loop_mistakes(rule, "train")
