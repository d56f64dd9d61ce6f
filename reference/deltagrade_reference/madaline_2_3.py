"""Madaline Rules II and III, which train every layer by disturbing one unit at a time.

A network is a list of layers, first to last. A layer has one row of weights per unit, bias first.
"""

from collections.abc import Callable

import numpy as np

from deltagrade_reference.adaline import delta_step
from deltagrade_reference.units import Array, net_input, sign, with_bias

Layers = list[Array]


def signals(layers: Layers, x: Array, squash: Callable[[Array], Array]) -> list[Array]:
    """The input, and then every layer's outputs."""
    passed = [x]
    for W in layers:
        passed.append(squash(W @ with_bias(passed[-1])))
    return passed


def network_output(layers: Layers, x: Array) -> Array:
    """The last layer's outputs, when every unit gives its sign."""
    return signals(layers, x, sign)[-1]


def errors(layers: Layers, x: Array, t: Array) -> int:
    """The number of outputs that are wrong."""
    return int(np.sum(network_output(layers, x) != t))


def trial_errors(layers: Layers, x: Array, t: Array, layer: int, unit: int) -> int:
    """The number that would be wrong if one unit's output were inverted."""
    votes = network_output(layers[: layer + 1], x)
    votes[unit] = -votes[unit]
    return errors(layers[layer + 1 :], votes, t)


def reverse(w: Array, x: Array, margin: float = 1.0) -> Array:
    """The smallest change that takes the net input to `margin` on the other side of zero."""
    target = -margin * float(sign(net_input(w, x)))
    return delta_step(w, x, target, 1 / float(1 + x @ x))


def mrii_step(
    layers: Layers, x: Array, t: Array, *, move: Callable[[Array, Array], Array] = reverse
) -> Layers:
    """Layer by layer, least confident unit first: keep a flip only if fewer outputs are then wrong."""
    layers = [W.copy() for W in layers]
    for layer, W in enumerate(layers):
        below = network_output(layers[:layer], x)
        for unit in np.argsort(np.abs(W @ with_bias(below)), kind="stable"):
            if trial_errors(layers, x, t, layer, unit) < errors(layers, x, t):
                W[unit] = move(W[unit], below)
    return layers


def nudged_error(layers: Layers, x: Array, t: Array, layer: int, unit: int, nudge: float) -> float:
    """E = ½ Σ (t − y)² for tanh units, with `nudge` added to one unit's net input."""
    a = layers[layer] @ with_bias(signals(layers[:layer], x, np.tanh)[-1])
    a[unit] += nudge
    y = signals(layers[layer + 1 :], np.tanh(a), np.tanh)[-1]
    return float(np.sum((t - y) ** 2) / 2)


def mriii_step(layers: Layers, x: Array, t: Array, eta: float, nudge: float) -> Layers:
    """w − η (ΔE / Δa) x for every unit, all measured on the same weights."""
    inputs, error = signals(layers, x, np.tanh), nudged_error(layers, x, t, 0, 0, 0.0)
    updated = []
    for layer, W in enumerate(layers):
        nudged = np.array([nudged_error(layers, x, t, layer, unit, nudge) for unit in range(len(W))])
        updated.append(W - eta * np.outer((nudged - error) / nudge, with_bias(inputs[layer])))
    return updated
