"""Known mistakes in running and in designing McCulloch-Pitts units."""

from functools import partial
from typing import Any

import numpy as np

from deltagrade_reference import mcculloch_pitts as reference
from deltagrade_reference.units import Array
from deltagrade_spec.mcculloch_pitts.model import McCullochPitts, rule
from deltagrade_spec.models import as_method
from deltagrade_spec.rules import Methods

DESIGNS = ("and_unit", "or_unit", "not_unit", "pattern_unit", "xor_network", "network_for")


def moving_thresholds(scale: float, shift: float) -> Methods:
    """Every design, with `scale` × (θ + `shift`) for each threshold θ."""

    def moved(design: Any, *args: Any) -> list[Any]:
        return [scale * (part + shift) if place % 2 else part for place, part in enumerate(design(*args))]

    return {name: as_method(partial(moved, getattr(reference, name))) for name in DESIGNS}


def _and_on_top(model: McCullochPitts, X: Array, t: Array) -> Any:
    W, thetas, v, _ = reference.network_for(X, t)
    return W, thetas, v, len(v)


rule.mistake(
    "must-exceed-threshold",
    "Your unit stays silent when its sum is exactly at the threshold. Reaching the threshold is enough.",
    fire=lambda m, w, theta, X: X @ w > theta,
    fire_with_veto=lambda m, links, theta, X: reference.fire_with_veto(links, theta + 1, X),
    network_output=lambda m, W, thetas, v, theta, X: (thetas < X @ W.T) @ v > theta,
)
rule.mistake(
    "bipolar-output",
    "Your silent unit gives −1. Here a unit gives 1 when it fires and 0 when it does not.",
    fire=lambda m, w, theta, X: 2 * reference.fire(w, theta, X) - 1,
)
rule.mistake(
    "threshold-as-bias",
    "You add the threshold to the sum, as if it were a bias. A threshold is the level that the sum has to "
    "reach, so it has the opposite sign.",
    {"fire": lambda m, w, theta, X: reference.fire(w, -theta, X)},
    moving_thresholds(-1, -0.5),
    moving_thresholds(-1, 0),
)
rule.mistake(
    "threshold-too-low",
    "Your design would work if a sum had to exceed the threshold. Here a sum that only equals it fires the "
    "unit too.",
    moving_thresholds(1, -1),
)
rule.mistake(
    "inhibition-outvoted",
    "You treat an inhibitory link as a weight of −1, which enough excitation can outvote. In this unit, one "
    "active inhibitory input silences it whatever the others do.",
    fire_with_veto=lambda m, links, theta, X: reference.fire(links, theta, X),
)
rule.mistake(
    "missing-link-vetoes",
    "An input with a link of 0 silences your unit. It is not connected, so it should make no difference.",
    fire_with_veto=lambda m, links, theta, X: reference.fire_with_veto(np.where(links > 0, 1, -1), theta, X),
)
rule.mistake(
    "veto-needs-all",
    "Your unit is silenced only when every inhibitory input is on. One is enough.",
    fire_with_veto=lambda m, links, theta, X: (
        reference.fire(links > 0, theta, X) * ~(X[:, links < 0].all(axis=1) & (links < 0).any())
    ),
)
rule.mistake(
    "and-or-swapped",
    "You have AND and OR the wrong way round. AND needs every input, so it has the higher threshold.",
    {"and_unit": lambda m, n: reference.or_unit(n), "or_unit": lambda m, n: reference.and_unit(n)},
    {"and_unit": lambda m, n: (np.ones(n), 0.5), "or_unit": lambda m, n: (np.ones(n), n - 0.5)},
)
rule.mistake(
    "threshold-for-two-inputs",
    "Your threshold suits two inputs only. With more, two active inputs are not yet all of them.",
    {"and_unit": lambda m, n: (np.ones(n), 2)},
    {"and_unit": lambda m, n: (np.ones(n), 1.5)},
)
rule.mistake(
    "detector-without-inhibition",
    "Your detector also fires when further inputs are on. The inputs that are 0 in the pattern have to "
    "count against firing.",
    pattern_unit=lambda m, pattern: (pattern, pattern.sum()),
)
rule.mistake(
    "hidden-units-not-thresholded",
    "Your output unit sees the hidden units' sums. It should see whether they fired: without that "
    "threshold, two layers can do no more than one.",
    {"network_output": lambda m, W, thetas, v, theta, X: reference.fire(v, theta, X @ W.T)},
    {"network_output": lambda m, W, thetas, v, theta, X: reference.fire(v, theta, X @ W.T - thetas)},
)
rule.mistake(
    "bipolar-hidden-units",
    "Your hidden units pass on −1 when they are silent. Every unit here gives 0 or 1.",
    network_output=lambda m, W, thetas, v, theta, X: reference.fire(v, theta, 2.0 * (thetas <= X @ W.T) - 1),
)
rule.mistake(
    "or-for-xor",
    "Your network fires when both inputs are on, so it computes OR. Something has to inhibit it there.",
    xor_network=lambda m: (np.eye(2), np.ones(2), np.ones(2), 1),
)
rule.mistake(
    "detects-every-row",
    "Your network fires on every row. Only the rows whose target is 1 should be able to fire the output.",
    network_for=lambda m, X, t: reference.network_for(X, np.ones_like(t)),
)
rule.mistake(
    "detectors-under-and",
    "Your output waits for all the detectors, but no two of them ever fire together. One should be enough.",
    network_for=_and_on_top,
)
rule.mistake(
    "assumes-row-order",
    "You take the rows of the table to come in counting order. They may come in any, so read each from `X`.",
    {"network_for": lambda m, X, t: reference.network_for(X[np.lexsort(X.T[::-1])], t)},
    {"network_for": lambda m, X, t: reference.network_for(X[np.lexsort(X.T)], t)},
)
