"""Other ways of being right, which differ from the reference in route, rounding or the form of the result."""

import numpy as np

from deltagrade_reference import backprop as reference
from deltagrade_reference.backprop import Layers
from deltagrade_spec.backprop.model import Backprop, rule
from deltagrade_spec.judging import Array


def _in_place(model: Backprop, layers: Layers, x: Array, t: Array, eta: float, linear: bool) -> Layers:
    for W, new in zip(layers, reference.backprop_step(layers, x, t, eta, linear), strict=True):
        W[:] = new
    return layers


def _by_finite_differences(model: Backprop, w: Array, x: Array, t: float, eta: float) -> Array:
    nudges = 1e-5 / np.abs(np.append(1, x)).clip(1e-9)  # Each changes the net input alike.

    def errors(side: float) -> Array:
        return (t - reference.forward([w + side * np.diag(nudges)], x, False)[0]) ** 2 / 2

    return np.asarray(w - eta * (errors(1) - errors(-1)) / (2 * nudges))


rule.variant("in-place", backprop_step=_in_place, sigmoid=lambda m, a: (1 + np.tanh(a / 2)) / 2)
rule.variant("finite-differences", sigmoid_step=_by_finite_differences)
rule.variant(
    "single-precision",
    sigmoid=lambda m, a: reference.sigmoid(a.astype(np.float32)),
    backprop_step=lambda m, *args: tuple(W.astype(np.float32) for W in reference.backprop_step(*args)),
)
rule.variant(
    "lists-and-columns",
    forward=lambda m, *args: [y[:, None] for y in reference.forward(*args)],
    train=lambda m, *args: [W.tolist() for W in reference.train(*args)],
)
