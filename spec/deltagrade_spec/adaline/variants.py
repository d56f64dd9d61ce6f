"""Other ways of being right, which differ from the reference in rounding or in the form of the result."""

import numpy as np

from deltagrade_reference import adaline as reference
from deltagrade_reference.units import Array, with_bias
from deltagrade_spec.adaline.model import Adaline, rule


def _in_place(model: Adaline, w: Array, x: Array, t: float, eta: float) -> Array:
    w += eta * (t - with_bias(x) @ w) * with_bias(x)
    return w


def _by_finite_differences(model: Adaline, w: Array, X: Array, t: Array, eta: float) -> Array:
    nudges = np.eye(len(w)) * 0.01
    slope = [(reference.error(w + h, X, t) - reference.error(w - h, X, t)) / 0.02 for h in nudges]
    return np.asarray(w - eta * np.array(slope))


rule.variant("in-place", learn=_in_place)
rule.variant("finite-differences", learn_batch=_by_finite_differences)
rule.variant(
    "single-precision",
    net_input=lambda m, w, X: with_bias(X).astype(np.float32) @ w.astype(np.float32),
    learn=lambda m, w, x, t, eta: reference.delta_step(w, x, t, eta).astype(np.float32),
)
rule.variant(
    "lists-and-columns",
    net_input=lambda m, w, X: with_bias(X) @ w[:, None],
    predict=lambda m, w, X: Adaline.predict(m, w, X).astype(int).tolist(),
    error=lambda m, w, X, t: np.array([[Adaline.error(m, w, X, t)]]),
    train=lambda m, w, X, t, eta, epochs: tuple(m.epochs(w, X, t, eta, epochs)),
)
rule.variant(
    "batch-as-a-sum-of-steps",
    learn_batch=lambda m, w, X, t, eta: w + sum(m.learn(w, x, y, eta) - w for x, y in zip(X, t, strict=True)),
)
