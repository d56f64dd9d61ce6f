"""Strategies for Madalines. Each state is built around the votes that its law needs."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from deltagrade_reference.madaline import GATES, net_inputs, quorum
from deltagrade_spec.judging import Array
from deltagrade_spec.strategies import (
    arrays_of,
    bipolars,
    decimals,
    input_counts,
    inputs,
    orders,
    signs,
    units_with_net_inputs,
)

CONFIDENCES = (0.5, 1.0, 1.5, 2.0, 0.2, 0.7, 0.1, 0.8, 0.9, 1.2, 0.6, 4.0, 0.05, 1.1)


class State(NamedTuple):
    """The arguments of one MRI step."""

    W: Array
    x: Array
    t: float
    eta: float
    gate: str


class Network(NamedTuple):
    """The arguments of one prediction."""

    W: Array
    X: Array
    gate: str


def gate_and_units(draw: st.DrawFn, fewest: int = 1) -> tuple[str, int]:
    """A gate, and a number of units that suits it."""
    gate = draw(st.sampled_from(GATES))
    sizes = [3, 5, 1] if gate == "majority" else [2, 3, 4, 5, 1]
    return gate, draw(st.sampled_from([size for size in sizes if size >= fewest]))


def reversing_rate(draw: st.DrawFn, squared_length: float) -> float:
    """A short η with 1 < η‖x‖² < 2, so that one delta step reverses a unit and ends nearer the target."""
    eta = draw(st.sampled_from([1.5, 1.2, 1.8])) / squared_length
    return next(short for places in (1, 2, 3) if 1.1 <= (short := round(eta, places)) * squared_length <= 1.9)


@st.composite
def states(draw: st.DrawFn, kind: str, shape: tuple[str, int, int] | None = None) -> State:
    """`correct` needs no reversal. `agreed` needs one, of the least confident unit of all. `any` needs some."""
    gate, units = gate_and_units(draw, fewest=2 if kind == "any" else draw(st.sampled_from([2, 1, 3])))
    t, n, grain = draw(signs), draw(input_counts), draw(st.sampled_from([0.5, 0.1]))
    gate, units, n = shape or (gate, units, n)
    enough = quorum(gate, units, t)
    agreeing_range = {"correct": (enough, units), "agreed": (enough - 1, enough - 1), "any": (0, enough - 1)}
    agreeing = draw(st.integers(*agreeing_range[kind]))
    sizes = np.array(CONFIDENCES)[draw(orders(len(CONFIDENCES)))[:units]]
    least = int(sizes.argmin())
    if kind == "agreed":
        sizes[[least, -1]] = sizes[[-1, least]]
    elif agreeing and draw(st.booleans()):
        sizes[[least, 0]] = sizes[[0, least]]  # The least confident of all votes rightly.
    a = t * sizes * np.where(np.arange(units) < agreeing, 1, -1)
    a = a[draw(orders(units))]
    # Units of very different lengths tell confidence from distance to the boundary.
    lengths = draw(arrays_of((1.0, 10.0), (units, 1)))
    # Without zeros, no wrong move coincides with another, so each can be named.
    x = draw(bipolars(n) | decimals(n, grain, zero=False))
    weights = (draw(decimals((units, n), grain, zero=False)) * lengths).round(6)
    W = np.column_stack([(a - weights @ x).round(6) + 0.0, weights])
    return State(W, x, t, reversing_rate(draw, float(1 + x @ x)), gate)


def exact_states(a: tuple[float, ...], n: int, t: float, gate: str) -> st.SearchStrategy[State]:
    """States with n inputs and exactly the net inputs `a`, at the rate for which η‖x‖² is 1.5."""
    return units_with_net_inputs(a, n).map(lambda drawn: State(*drawn, t, 1.5 / (n + 1), gate))


@st.composite
def networks(draw: st.DrawFn, *, tied: bool = False) -> Network:
    """No unit is near zero on any row; or, if `tied`, one is exactly zero where its vote decides."""
    (gate, units), n, rows = gate_and_units(draw), draw(input_counts), draw(st.integers(1, 6))
    W, X = draw(decimals((units, n + 1), 0.5)), inputs(draw, (rows, n), 0.5)
    # Net inputs are multiples of ¼, so 0.1 keeps them all clear of zero.
    W[:, 0] += 0.1 * (net_inputs(W, X) == 0).any(axis=0)
    if tied:
        a = np.where(np.arange(units) < quorum(gate, units), 1.0, -1.0)
        a[0] = 0.0
        W[:, 0] = np.roll(a, draw(st.integers(0, units - 1))) - W[:, 1:] @ X[0]
    return Network(W, X, gate)


@st.composite
def runs(draw: st.DrawFn) -> tuple[Array, Array, Array, float, str, int]:
    """Bipolar rows, since they share one length and so one reversing rate."""
    (gate, units), n, rows = gate_and_units(draw), draw(st.integers(1, 4)), draw(st.integers(1, 4))
    # The offsets differ, so no two units are equally confident and none starts on zero.
    W = draw(decimals((units, n + 1), 0.1, 1.0))
    W[:, 0] = (W[:, 0] + 0.01 * np.array([1, 2, 3, 4, 5])[:units]).round(2)
    X, t = draw(bipolars((rows, n))), draw(bipolars(rows))
    return W, X, t, reversing_rate(draw, n + 1), gate, draw(st.sampled_from([1, 2, 0, 3]))
