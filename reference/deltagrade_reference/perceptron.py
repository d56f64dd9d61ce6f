"""Rosenblatt's perceptron: one threshold unit that learns from its mistakes alone."""

import numpy as np

from deltagrade_reference.units import Array, Step, net_input, sign, with_bias


def predict(w: Array, X: Array) -> Array:
    """The sign of each row's net input."""
    return sign(net_input(w, X))


def score(w: Array, X: Array, t: Array) -> float:
    """The fraction of rows classified correctly."""
    return float(np.mean(predict(w, X) == t))


def signed_distance(w: Array, X: Array) -> Array:
    """a / ‖(w₁ … wₙ)‖: how far each row lies from the boundary, on the side that w points to."""
    return np.asarray(net_input(w, X) / np.linalg.norm(w[1:]))


def perceptron_step(w: Array, x: Array, t: float, eta: float) -> Array:
    """w + η t x if the row is misclassified, for t = ±1."""
    return w if predict(w, x) == t else w + eta * t * with_bias(x)


def binary_step(w: Array, x: Array, t: float, eta: float) -> Array:
    """w + η (t − y) x, for t and y of 0 or 1."""
    y = float(net_input(w, x) >= 0)
    return w + eta * (t - y) * with_bias(x)


def dead_zone_step(w: Array, x: Array, t: float, eta: float, theta: float) -> Array:
    """w + η t x unless t a > θ: a row must clear the threshold to count as right."""
    return w if t * net_input(w, x) > theta else w + eta * t * with_bias(x)


def normalised_step(w: Array, x: Array, t: float, eta: float, *, step: Step = perceptron_step) -> Array:
    """w + η t x / ‖x‖ if the row is misclassified. The bias input counts towards ‖x‖."""
    return step(w, x, t, eta / float(np.linalg.norm(with_bias(x))))


def layer_step(W: Array, x: Array, t: Array, eta: float, *, step: Step = perceptron_step) -> Array:
    """Each row of W is a perceptron of its own, with its own target."""
    return np.array([step(w, x, target, eta) for w, target in zip(W, t, strict=True)])


def one_pass(w: Array, X: Array, t: Array, eta: float, *, step: Step = perceptron_step) -> tuple[Array, int]:
    """The weights after each row has had its turn, and the number of corrections."""
    corrections = 0
    for x, target in zip(X, t.tolist(), strict=True):
        before, w = w.tolist(), step(w, x, target, eta)
        corrections += w.tolist() != before
    return w, corrections


def train(
    w: Array, X: Array, t: Array, eta: float, epochs: int, *, step: Step = perceptron_step
) -> tuple[Array, list[int]]:
    """Passes until one is clean, or `epochs` are used up. Gives the weights and each pass's corrections."""
    corrections: list[int] = []
    while len(corrections) < epochs and corrections[-1:] != [0]:
        w, count = one_pass(w, X, t, eta, step=step)
        corrections.append(count)
    return w, corrections


def train_on_mistakes(
    w: Array, X: Array, t: Array, eta: float, updates: int, rng: np.random.Generator
) -> Array:
    """Corrects one misclassified row after another, each chosen at random, at most `updates` times."""
    for _ in range(updates):
        wrong = np.flatnonzero(predict(w, X) != t)
        if not wrong.size:
            break
        row = wrong[rng.integers(wrong.size)]
        w = perceptron_step(w, X[row], t[row], eta)
    return w


def novikoff_bound(X: Array, t: Array, separator: Array, *, start: float = 0.0, theta: float = 0.0) -> float:
    """(R² + 2θ + 2γ‖w₀‖) / γ²: the most corrections in any order, which from zero is (R/γ)².

    R is the longest row and γ the margin of `separator`. `start` is ‖w₀‖; it and θ are in units of η.
    After k corrections, w reaches at least kγ − ‖w₀‖ along the separator, yet ‖w‖² ≤ ‖w₀‖² + k(R² + 2θ).
    """
    rows = with_bias(X)
    gamma = np.min(t * (rows @ separator)) / np.linalg.norm(separator)
    return float((np.max(np.sum(rows**2, axis=1)) + 2 * theta + 2 * gamma * start) / gamma**2)
