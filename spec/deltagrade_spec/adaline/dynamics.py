"""Where training goes. An epoch is an affine map, so its limit can be worked out without running it."""

from dataclasses import dataclass

import numpy as np

from deltagrade_reference.adaline import least_squares
from deltagrade_reference.units import with_bias
from deltagrade_spec.adaline.laws import step_from
from deltagrade_spec.adaline.model import step_scale
from deltagrade_spec.conventions import Choices
from deltagrade_spec.judging import Array

ROUND_RATES = (0.5, 0.25, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


def epoch_from(w: Array, X: Array, t: Array, eta: float, conventions: Choices) -> Array:
    """The weights after one epoch, row by row or in one batch as the conventions say."""
    if conventions["update"] == "batch":
        return step_from(w, X, t, eta, conventions)
    for row in range(len(X)):
        w = step_from(w, X[row : row + 1], t[row : row + 1], eta, conventions)
    return w


def stable_rates(X: Array, conventions: Choices) -> list[float]:
    """Round rates, largest first, at which no step overshoots."""
    rows = with_bias(X)
    if conventions["update"] == "batch":
        stiffness = np.linalg.eigvalsh(rows.T @ rows)[-1] * step_scale(conventions, len(X))
    else:
        stiffness = (rows**2).sum(axis=1).max() * step_scale(conventions)
    return [eta for eta in ROUND_RATES if eta * stiffness <= 1.0001]


@dataclass(frozen=True)
class Epoch:
    """One epoch takes w to Mw + c."""

    M: Array
    c: Array

    @classmethod
    def of(cls, X: Array, t: Array, eta: float, conventions: Choices) -> "Epoch":
        size = X.shape[1] + 1
        c = epoch_from(np.zeros(size), X, t, eta, conventions)
        return cls(np.array([epoch_from(unit, X, t, eta, conventions) - c for unit in np.eye(size)]).T, c)

    def limit(self, X: Array, start: Array) -> Array:
        """(I − M)⁺c + (I − X⁺X) w₀: no step changes the part of the start that no row sees."""
        unseen = least_squares(X, np.zeros(len(X)), start)
        return np.asarray(np.linalg.pinv(np.eye(len(start)) - self.M, rtol=1e-9) @ self.c + unseen)

    def needed(self, gap: Array, distance: float, most: int) -> int | None:
        """The epochs after which a start that is `gap` from the limit is within `distance`, if few enough."""
        for epochs in range(1, most + 1):
            gap = self.M @ gap
            if np.linalg.norm(gap) <= distance:
                return epochs
        return None
