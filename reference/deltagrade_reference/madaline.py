"""Madaline: a layer of Adalines under a fixed gate, trained by Madaline Rule I."""

from collections.abc import Callable

import numpy as np

from deltagrade_reference.adaline import delta_step
from deltagrade_reference.units import Array, sign, with_bias

Step = Callable[[Array, Array, float, float, str], Array]

GATES = ("and", "or", "majority")


def net_inputs(W: Array, X: Array) -> Array:
    """Each unit's linear output, for one row or for each row. `W` has one row per unit."""
    return np.asarray(with_bias(X) @ W.T)


def quorum(gate: str, units: int, t: float = 1.0) -> int:
    """How many units must vote `t` for the gate to output `t`."""
    for_plus = {"and": units, "or": 1, "majority": units // 2 + 1}[gate]
    return for_plus if t > 0 else units - for_plus + 1


def gate_output(votes: Array, gate: str) -> Array:
    """+1 where the votes in favour reach the gate's quorum, else −1."""
    return sign(np.sum(votes > 0, axis=-1) - quorum(gate, votes.shape[-1]))


def madaline_predict(W: Array, X: Array, gate: str) -> Array:
    """The gate's output on the units' votes, for each row."""
    return gate_output(sign(net_inputs(W, X)), gate)


def dissenters(a: Array, t: float) -> list[int]:
    """The units that vote against `t`, least confident first."""
    votes = sign(a)
    return [int(unit) for unit in np.argsort(np.abs(a), kind="stable") if votes[unit] != t]


def reversals_needed(a: Array, t: float, gate: str) -> int:
    """How many units must change their vote for the gate to give t."""
    return max(0, quorum(gate, len(a), t) - int(np.sum(sign(a) == t)))


def mri_step(W: Array, x: Array, t: float, eta: float, gate: str) -> Array:
    """Minimum disturbance: adapt as few dissenters as will correct the gate, least confident first."""
    a = net_inputs(W, x)
    W = W.copy()
    for unit in dissenters(a, t)[: reversals_needed(a, t, gate)]:
        W[unit] = delta_step(W[unit], x, t, eta)
    return W


def mri_train(
    W: Array, X: Array, t: Array, eta: float, gate: str, epochs: int, *, step: Step = mri_step
) -> Array:
    """Passes of MRI steps over the rows, until one changes nothing or the epochs run out."""
    for _ in range(epochs):
        before = W.copy()
        for x, target in zip(X, t, strict=True):
            W = step(W, x, target, eta, gate)
        if np.array_equal(W, before):
            break
    return W
