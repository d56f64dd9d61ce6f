"""Hebb's rule: a weight grows by the product of the activities at its two ends."""

import numpy as np

from deltagrade_reference.units import Array, sign, with_bias


def hebb_step(w: Array, x: Array, t: float, eta: float) -> Array:
    """w + η t x, whatever the unit's own output."""
    return w + eta * t * with_bias(x)


def train(w: Array, X: Array, t: Array, eta: float, epochs: int) -> Array:
    """w + η Xᵀt for each pass. No step depends on the weights, so the steps simply add up."""
    return np.asarray(w + epochs * eta * with_bias(X).T @ t)


def to_bipolar(X: Array) -> Array:
    """0 becomes −1, and 1 stays."""
    return np.asarray(2 * X - 1)


def associate(S: Array, T: Array) -> Array:
    """W = Σ t sᵀ over the pairs of rows, with one row of W for each output and no bias."""
    return np.asarray(T.T @ S)


def recall(W: Array, s: Array) -> Array:
    """sign(W s)."""
    return sign(W @ s)
