"""What every threshold unit shares. Weights are bias first, and inputs come without the bias input."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Step = Callable[[Array, Array, float, float], Array]
"""One unit's new weights, from its old ones, a row, its target and η."""


def with_bias(X: Array) -> Array:
    """One row, or each row, with the bias input 1 in front."""
    return np.concatenate([np.ones((*X.shape[:-1], 1)), X], axis=-1)


def net_input(w: Array, X: Array) -> Array:
    """a = w₀ + Σ wᵢxᵢ for each row."""
    return np.asarray(w[0] + X @ w[1:])


def sign(a: Array | float) -> Array:
    """+1 where a ≥ 0, else −1."""
    return np.where(a >= 0, 1.0, -1.0)
