"""Competitive learning: winner-take-all, and Kohonen's self-organising map. There are no targets.

`W` has one row per unit, which is a point among the inputs and so has no bias.
"""

from collections.abc import Callable

import numpy as np

from deltagrade_reference.units import Array

Step = Callable[[Array, Array, Array, float, float], Array]


def distances(points: Array, x: Array) -> Array:
    """‖p − x‖ for each point p."""
    return np.asarray(np.linalg.norm(points - x, axis=1))


def winner(W: Array, x: Array) -> int:
    """The unit nearest to `x`; of equals, the first."""
    return int(np.argmin(distances(W, x)))


def pull(W: Array, chosen: Array, x: Array, eta: float) -> Array:
    """w + η (x − w) for each chosen unit."""
    return np.asarray(W + eta * chosen[:, None] * (x - W))


def winner_step(W: Array, x: Array, eta: float) -> Array:
    """Moves only the nearest unit towards x."""
    return pull(W, np.arange(len(W)) == winner(W, x), x, eta)


def neighbourhood(grid: Array, unit: int, radius: float) -> Array:
    """Which units lie within `radius` of `unit` on the grid, which has a row for each unit's place."""
    return distances(grid, grid[unit]) <= radius


def som_step(W: Array, grid: Array, x: Array, eta: float, radius: float) -> Array:
    """Moves the winner, and its neighbours on the grid, towards x."""
    return pull(W, neighbourhood(grid, winner(W, x), radius), x, eta)


def som_train(W: Array, grid: Array, X: Array, etas: Array, radii: Array, *, step: Step = som_step) -> Array:
    """One epoch for each rate and radius, with one step per row, rows in order."""
    for eta, radius in zip(etas, radii, strict=True):
        for x in X:
            W = step(W, grid, x, eta, radius)
    return W
