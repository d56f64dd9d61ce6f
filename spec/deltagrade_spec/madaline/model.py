"""Madaline's roles, answered by the reference."""

from collections.abc import Callable, Iterable

from deltagrade_reference import madaline as reference
from deltagrade_reference.adaline import delta_step
from deltagrade_reference.units import Array, Step, with_bias
from deltagrade_spec.models import Inputs, Model, WeightRows, role
from deltagrade_spec.rules import Methods, Rule

Choice = Callable[[Array, Array, float, int], Iterable[int]]
"""The units to adapt, from the weights, their net inputs, the target and the reversals needed."""


class Madaline(Model):
    """The right answer to each of Madaline's roles."""

    @role
    def madaline_predict(self, W: WeightRows, X: Inputs, gate: str) -> Array:
        return reference.madaline_predict(W, X, gate)

    @role
    def mri_step(self, W: WeightRows, x: Inputs, t: float, eta: float, gate: str) -> WeightRows:
        return reference.mri_step(W, x, t, eta, gate)

    @role
    def mri_train(self, W: WeightRows, X: Inputs, t: Array, eta: float, gate: str, epochs: int) -> WeightRows:
        return reference.mri_train(W, X, t, eta, gate, epochs, step=self.mri_step)


def as_many_as_needed(W: Array, a: Array, t: float, needed: int) -> list[int]:
    """The first `needed` units that vote against the target, least confident first."""
    return reference.dissenters(a, t)[:needed]


def to_output(level: float) -> Step:
    """The move along the input that makes the net input `level` times the target."""
    return lambda w, x, t, eta: delta_step(w, x, level * t, 1 / (with_bias(x) @ with_bias(x)))


def mri(choose: Choice = as_many_as_needed, move: Step = delta_step, *, rests: bool = True) -> Methods:
    """MRI with another choice of units or another move, right or wrong."""

    def mri_step(model: Madaline, W: Array, x: Array, t: float, eta: float, gate: str) -> Array:
        a = reference.net_inputs(W, x)
        needed = reference.reversals_needed(a, t, gate)
        if needed or not rests:
            for unit in choose(W, a, t, needed):
                W[unit] = move(W[unit], x, t, eta)
        return W

    return {"mri_step": mri_step}


rule = Rule("madaline", Madaline)
