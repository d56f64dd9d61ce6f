"""McCulloch-Pitts units: inputs and outputs of 0 or 1, a threshold, and weights that are set by hand."""

import numpy as np

from deltagrade_reference.units import Array

Unit = tuple[Array, float]
"""Weights and a threshold."""
Network = tuple[Array, Array, Array, float]
"""Hidden units' weights, one row each, and their thresholds; then the output unit that they feed."""


def fire(w: Array, theta: float, X: Array) -> Array:
    """1 where Σ wᵢxᵢ ≥ θ, else 0."""
    return np.where(X @ w >= theta, 1.0, 0.0)


def fire_with_veto(links: Array, theta: float, X: Array) -> Array:
    """The unit of 1943: at least θ active inputs with a link of +1, and none with a link of −1."""
    return np.asarray(fire(links > 0, theta, X) * (1 - fire(links < 0, 1, X)))


def network_output(W: Array, thetas: Array, v: Array, theta: float, X: Array) -> Array:
    """Whether the top unit fires on the hidden units' outputs, for each row."""
    hidden = np.column_stack([fire(w, level, X) for w, level in zip(W, thetas, strict=True)])
    return fire(v, theta, hidden)


def and_unit(n: int) -> Unit:
    """Fires when all n inputs do."""
    return np.ones(n), n


def or_unit(n: int) -> Unit:
    """Fires when any of n inputs does."""
    return np.ones(n), 1


def not_unit() -> Unit:
    """Fires when its one input does not."""
    return -np.ones(1), 0


def pattern_unit(pattern: Array) -> Unit:
    """Excited by the pattern's ones and inhibited by its zeros, so only the pattern reaches θ."""
    return 2 * pattern - 1, float(pattern.sum())


def network_for(X: Array, t: Array) -> Network:
    """A detector for each row whose target is 1, under an OR."""
    weights, thetas = zip(*map(pattern_unit, X[t == 1]), strict=True)
    return np.array(weights), np.array(thetas), *or_unit(len(thetas))


def xor_network() -> Network:
    """(x₁ and not x₂) or (x₂ and not x₁)."""
    return network_for(np.eye(2), np.ones(2))
