"""Other ways of being right, which differ from the reference in route, rounding or the form of the result."""

import numpy as np

from deltagrade_reference import competitive as reference
from deltagrade_spec.competitive.model import Competitive, rule
from deltagrade_spec.judging import Array


def _as_a_blend(model: Competitive, W: Array, chosen: Array, x: Array, eta: float) -> Array:
    W[chosen] = (1 - eta) * W[chosen] + eta * x
    return W


rule.variant("blend-in-place", pull=_as_a_blend)
rule.variant("net-input-with-a-bias", winner=lambda m, W, x: np.argmax(W @ x - np.sum(W**2, axis=1) / 2))
rule.variant(
    "squared-distances",
    neighbourhood=lambda m, grid, unit, radius: 1 * (np.sum((grid - grid[unit]) ** 2, axis=1) <= radius**2),
)
rule.variant("single-precision", pull=lambda m, *args: reference.pull(*args).astype(np.float32))
