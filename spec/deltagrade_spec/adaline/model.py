"""Adaline's roles, answered by the reference under any of the textbook conventions."""

import numpy as np

from deltagrade_reference import adaline as reference
from deltagrade_reference import units
from deltagrade_spec.conventions import Choices, coded
from deltagrade_spec.gradients import UnitLoss
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Inputs, Model, WeightRows, Weights, as_method, role
from deltagrade_spec.rules import Rule

squared_error = UnitLoss(lambda a, t: (t - a) ** 2 / 2)


def threshold(conventions: Choices) -> float:
    """Half-way between the two labels."""
    return 0.5 if conventions["labels"] == "binary" else 0.0


def step_scale(conventions: Choices, rows: int = 1) -> float:
    """How far a step over `rows` rows goes, as a multiple of −η ∂E/∂w."""
    scale = 2.0 if conventions["step"] == "2eta" else 1.0
    return scale / rows if rows > 1 and conventions["batch"] == "mean" else scale


def error_scale(conventions: Choices, rows: int) -> float:
    """The conventions' error as a multiple of half the sum of squares."""
    return {"half-sum": 1, "sum": 2, "half-mean": 1 / rows, "mean": 2 / rows}[conventions["error"]]


class Adaline(Model):
    """The right answer to each of Adaline's roles."""

    learn = as_method(reference.delta_step)
    """The rule for one row. A mistake made here shows in every role that learns."""
    learn_batch = as_method(reference.batch_step)

    def classify(self, a: Array) -> Array:
        a = a - threshold(self.conventions)
        classes = units.sign(a) if self.conventions["tie"] == "positive" else -units.sign(-a)
        return np.asarray(coded(classes, self.conventions))

    @role
    def net_input(self, w: Weights, X: Inputs) -> Array:
        return units.net_input(w, X)

    @role
    def predict(self, w: Weights, X: Inputs) -> Array:
        return self.classify(units.net_input(w, X))

    @role
    def error(self, w: Weights, X: Inputs, t: Array) -> float:
        return reference.error(w, X, t) * error_scale(self.conventions, len(X))

    @role
    def delta_step(self, w: Weights, x: Inputs, t: float, eta: float) -> Weights:
        return self.learn(w, x, t, eta * step_scale(self.conventions))

    @role
    def batch_step(self, w: Weights, X: Inputs, t: Array, eta: float) -> Weights:
        return self.learn_batch(w, X, t, eta * step_scale(self.conventions, len(X)))

    def epochs(self, w: Array, X: Array, t: Array, eta: float, epochs: int) -> Array:
        if self.conventions["update"] == "online":
            return reference.train(w, X, t, eta, epochs, step=self.delta_step)
        for _ in range(epochs):
            w = self.batch_step(w, X, t, eta)
        return w

    @role
    def train(self, w: Weights, X: Inputs, t: Array, eta: float, epochs: int) -> Weights:
        return self.epochs(w, X, t, eta, epochs)

    @role
    def history(self, w: Weights, X: Inputs, t: Array, eta: float, epochs: int) -> WeightRows:
        """The weights after each epoch."""
        return np.array([self.epochs(w.copy(), X, t, eta, done + 1) for done in range(epochs)])

    @role
    def retrain(self, w: Weights, X: Inputs, t: Array, eta: float, epochs: int) -> Weights:
        """The weights after training the same object a second time."""
        return self.epochs(w, X, t, eta, epochs)

    @role
    def start_afterwards(self, w: Weights, X: Inputs, t: Array, eta: float, epochs: int) -> Weights:
        """The caller's starting weights, looked at after training."""
        return w


rule = Rule(
    "adaline",
    Adaline,
    conventions={
        "labels": ("bipolar", "binary"),
        "tie": ("positive", "negative"),
        "error": ("half-sum", "sum", "half-mean", "mean"),
        "step": ("eta", "2eta"),
        "batch": ("sum", "mean"),
        "update": ("online", "batch"),
        "start": ("given", "zero"),
    },
)
