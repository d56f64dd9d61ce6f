"""Adaline: one linear unit, trained by the delta rule of Widrow and Hoff."""

import numpy as np

from deltagrade_reference.units import Array, Step, net_input, sign, with_bias


def predict(w: Array, X: Array) -> Array:
    """The sign of each row's net input."""
    return sign(net_input(w, X))


def error(w: Array, X: Array, t: Array) -> float:
    """E = ½ Σ (t − a)²."""
    return float(np.sum((t - net_input(w, X)) ** 2) / 2)


def delta_step(w: Array, x: Array, t: float, eta: float) -> Array:
    """w + η (t − a) x."""
    # Measured before the threshold, so a row that is classified correctly still teaches.
    residual = t - float(net_input(w, x))
    return w + eta * residual * with_bias(x)


def batch_step(w: Array, X: Array, t: Array, eta: float) -> Array:
    """w + η Xᵀ(t − a)."""
    return np.asarray(w + eta * with_bias(X).T @ (t - net_input(w, X)))


def train(w: Array, X: Array, t: Array, eta: float, epochs: int, *, step: Step = delta_step) -> Array:
    """One step per row, rows in order, for `epochs` full passes."""
    for _ in range(epochs):
        for x, target in zip(X, t, strict=True):
            w = step(w, x, target, eta)
    return w


def least_squares(X: Array, t: Array, start: Array | None = None) -> Array:
    """X⁺t + (I − X⁺X) w₀: of all the weights with the least error, those nearest to the start."""
    rows = with_bias(X)
    w = np.zeros(rows.shape[1]) if start is None else start
    return np.asarray(w + np.linalg.pinv(rows, rtol=1e-10) @ (t - rows @ w))
