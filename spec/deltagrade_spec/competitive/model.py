"""The roles of winner-take-all and of a self-organising map, answered by the reference."""

import numpy as np

from deltagrade_reference import competitive as reference
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Model, as_method, role
from deltagrade_spec.rules import Rule


class Competitive(Model):
    """The right answer to each of competitive learning's roles."""

    pull = as_method(reference.pull)
    """The move itself. A mistake made here shows in every role that learns."""
    winner = role(as_method(reference.winner))

    @role
    def winner_step(self, W: Array, x: Array, eta: float) -> Array:
        return self.pull(W, np.arange(len(W)) == self.winner(W, x), x, eta)

    neighbourhood = role(as_method(reference.neighbourhood))

    @role
    def som_step(self, W: Array, grid: Array, x: Array, eta: float, radius: float) -> Array:
        return self.pull(W, self.neighbourhood(grid, self.winner(W, x), radius), x, eta)

    @role
    def som_train(self, W: Array, grid: Array, X: Array, etas: Array, radii: Array) -> Array:
        return reference.som_train(W, grid, X, etas, radii, step=self.som_step)


rule = Rule("competitive", Competitive)
