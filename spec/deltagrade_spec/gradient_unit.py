"""A unit, or a layer of them, that learns by gradient descent on any loss."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from deltagrade_reference.units import with_bias
from deltagrade_spec.gradient_curves import Curves
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Inputs, Model, Signature, WeightPairs, Weights, role


def batches(conventions: Mapping[str, str], rows: int) -> list[slice]:
    """The rows of each step of one epoch."""
    return [slice(None)] if conventions["update"] == "batch" else [slice(n, n + 1) for n in range(rows)]


class GradientUnit(Model):
    """A subclass supplies the `curves`. Each other method is one idea, which a mistake can replace.

    With several outputs, `w` has a row for each. `lam` holds the penalty's strength, and is empty if the
    loss has no penalty.
    """

    curves: ClassVar[Curves]

    @classmethod
    def roles(cls) -> dict[str, Signature]:
        def kind(declared: str) -> str:
            return "weight-rows" if declared == "weights" and cls.curves.outputs else declared

        return {
            name: Signature(
                {
                    key: kind(each)
                    for key, each in role.parameters.items()
                    if key != "lam" or cls.curves.penalised
                },
                list(map(kind, role.result)),
            )
            for name, role in super().roles().items()
        }

    def net(self, w: Array, X: Array) -> Array:
        return np.asarray(w[..., 0] + X @ w[..., 1:].T)

    def cost(self, a: Array, t: Array) -> Array:
        """The loss of each row."""
        return self.curves.loss(a, t)

    def blame(self, a: Array, t: Array) -> Array:
        """∂loss/∂a for each row."""
        return self.curves.loss_slope(a, t)

    def bend(self, a: Array, t: Array) -> Array:
        """∂²loss/∂a² for each row."""
        return self.curves.loss_bend(a, t)

    def share(self, rows: int) -> float:
        """What one row counts for in the loss."""
        return 1 / rows if rows > 1 and self.conventions["batch"] == "mean" else 1.0

    def total(self, parts: Array) -> Any:
        return parts.sum(axis=0) * self.share(len(parts))

    def carried(self, X: Array) -> Array:
        """∂a/∂w for each row."""
        return with_bias(X)

    def strength(self, lam: float, rows: int) -> float:
        """What the penalty counts for in the loss."""
        return lam / rows if rows > 1 and self.conventions["strength"] == "per-row" else lam

    def penalises_bias(self) -> bool:
        return self.conventions["penalised"] == "all"

    def penalties(self, parts: Array, rows: int, lam: float) -> Array:
        """What each weight adds, from its penalty or a derivative of that."""
        added = self.strength(lam, rows) * parts
        if not self.penalises_bias():
            added[..., 0] = 0
        return added

    def slope(self, w: Array, X: Array, t: Array, *lam: float) -> Array:
        slope = self.total(np.einsum("r...,ri->r...i", self.blame(self.net(w, X), t), self.carried(X)))
        if lam:
            slope = slope + self.penalties(self.curves.penalty_slope(w), len(X), *lam)
        return np.asarray(slope)

    def penalty_matrix(self, bends: Array) -> Array:
        return np.diag(bends.ravel())

    def curvature(self, w: Array, X: Array, t: Array, *lam: float) -> Array:
        """The second derivatives, with one output's weights after another's."""
        carried, outputs = self.carried(X), len(np.atleast_2d(w))
        bend = self.bend(self.net(w, X), t).reshape(-1, outputs, outputs)
        matrix = self.total(np.einsum("rkl,ri,rj->rkilj", bend, carried, carried)).reshape(w.size, w.size)
        if lam:
            matrix = matrix + self.penalty_matrix(self.penalties(self.curves.penalty_bend(w), len(X), *lam))
        return np.asarray(matrix)

    def solved(self, curvature: Array, slope: Array) -> Array:
        return np.linalg.solve(curvature, slope)

    def moved(self, w: Array, slope: Array, eta: float) -> Array:
        return w - eta * slope

    def passes(self, epochs: int) -> int:
        return epochs

    @role
    def output(self, w: Weights, X: Inputs) -> Array:
        return self.curves.output(self.net(w, X))

    @role
    def loss(self, w: Weights, X: Inputs, t: Array, *lam: float) -> float:
        loss = self.total(self.cost(self.net(w, X), t))
        if lam:
            loss += self.penalties(self.curves.penalty(w), len(X), *lam).sum()
        return float(loss)

    @role
    def gradient(self, w: Weights, X: Inputs, t: Array, *lam: float) -> Weights:
        return self.slope(w, X, t, *lam)

    @role
    def hessian(self, w: Weights, X: Inputs, t: Array, *lam: float) -> WeightPairs:
        return self.curvature(w, X, t, *lam)

    @role
    def step(self, w: Weights, X: Inputs, t: Array, eta: float, *lam: float) -> Weights:
        return self.moved(w, self.slope(w, X, t, *lam), eta)

    @role
    def newton_step(self, w: Weights, X: Inputs, t: Array, *lam: float) -> Weights:
        direction = self.solved(self.curvature(w, X, t, *lam), self.slope(w, X, t, *lam).ravel())
        return self.moved(w, direction.reshape(w.shape), 1.0)

    @role
    def online_step(self, w: Weights, x: Inputs, t: Array | float, eta: float, *lam: float) -> Weights:
        return self.step(w, x[None], np.array([t]), eta, *lam)

    @role
    def train(self, w: Weights, X: Inputs, t: Array, eta: float, epochs: int, *lam: float) -> Weights:
        for _ in range(self.passes(epochs)):
            for rows in batches(self.conventions, len(X)):
                w = self.step(w, X[rows], t[rows], eta, *lam)
        return w
