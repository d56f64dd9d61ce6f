"""Strategies for layers of threshold units, in which rounding can decide neither a vote nor an order."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from deltagrade_reference.madaline_2_3 import Layers, mrii_step, network_output, signals
from deltagrade_reference.units import sign, with_bias
from deltagrade_spec.backprop.networks import BIG_NETWORKS, Lesson, lesson_edges, lesson_of, lessons
from deltagrade_spec.edges import (
    HAIR,
    LARGE,
    MANY,
    SOME,
    Chance,
    Edge,
    any_signs,
    by_chance,
    edge,
    halves,
    mapped,
    reals,
    times,
)
from deltagrade_spec.judging import Array
from deltagrade_spec.strategies import arrays_of, bipolars, decimals, signs


class State(NamedTuple):
    """A network, with one row and its targets."""

    layers: Layers
    x: Array
    t: Array


def with_offsets(W: Array) -> Array:
    """Net inputs were multiples of ¼. Now, whatever the layer is fed, none is zero and no two are as large."""
    return np.column_stack([(W[:, 0] + 0.02 * np.arange(1, len(W) + 1)).round(2), W[:, 1:]])


@st.composite
def states(draw: st.DrawFn, *, tied: bool = False) -> State:
    """Up to three layers. If `tied`, the first unit of one has a net input of exactly zero."""
    depth = draw(st.sampled_from([2, 3, 2, 1]))
    *sizes, outputs = map(int, draw(arrays_of((2, 3, 1, 4), depth + 1)))
    sizes.append(min(outputs, 3))
    layers = [draw(decimals((units, below + 1), 0.5, 1.5)) for below, units in pairwise(sizes)]
    x, t = draw(decimals(sizes[0], 0.5)), draw(bipolars(sizes[-1]))
    if not tied:
        return State(list(map(with_offsets, layers)), x, t)
    layer = draw(st.integers(0, depth - 1))
    layers[layer][0, 0] = 0.0 - layers[layer][0, 1:] @ signals(layers, x, sign)[layer]
    return State(layers, x, t)


@st.composite
def contests(draw: st.DrawFn) -> State:
    """One wrong output, which any of several hidden units could put right alone."""
    units, n, t = draw(st.integers(2, 5)), draw(st.integers(1, 3)), draw(signs)
    hidden, x = with_offsets(draw(decimals((units, n + 1), 0.5))), draw(decimals(n, 0.5))
    heard = draw(arrays_of((1.0, 1.0, 1.0, 0.0), units))
    output = np.concatenate([[t * (heard.sum() - 0.5)], -t * heard * network_output([hidden], x)]) + 0.0
    return State([hidden, output[None]], x, np.array([t]))


def _smooth(lesson: Lesson) -> State:
    return State(lesson.layers, lesson.X[0], np.where(lesson.T[0] > 0, 1.0, -1.0))


def _deep_chain(chance: Chance) -> State:
    """Each unit has a slope near 1, so that the first still matters to the error."""
    layers = [np.array([[0.0, 1.1]]) + reals(chance, (1, 2), 0.01) for _ in range(12)]
    return State([W.round(6) for W in layers], reals(chance, 1, 0.1), any_signs(chance, 1))


smooth_states = lessons((2, 1, 2, 3), (1.0, -1.0)).map(_smooth)
plain_states = by_chance(
    lambda chance: State(
        [reals(chance, (2, 2), 0.1), reals(chance, (1, 3))], reals(chance, 1), any_signs(chance, 1)
    )
)
"""Networks in which no hidden unit is saturated."""
SMOOTH_EDGES = mapped(lesson_edges(2, 2) + BIG_NETWORKS[3:], _smooth)
SMOOTH_EDGES += edge("units", lambda chance: _smooth(lesson_of(chance, 1, 18, 1))) + edge(
    "layers", _deep_chain
)


def _is_clear(state: State) -> bool:
    """Whether rounding decides no vote and no order, before a step of MRII, during it or after it."""
    layers, x, t = state
    for passed in (signals(layers, x, sign), signals(mrii_step(layers, x, t), x, sign)):
        for W, below in zip(layers, passed, strict=False):
            sizes = np.sort(np.append(np.abs(W @ with_bias(below)), 0))
            if np.diff(sizes).min() < 1e-5 * (np.abs(W) @ np.abs(with_bias(below))).max():
                return False
    return True


def state_of(chance: Chance, *sizes: int, w: float = 1.0, x: float = 1.0) -> State:
    """So many inputs, then so many units in each layer, with every output wrong. `w` scales the first layer."""
    layers = [reals(chance, (units, below + 1), places=6) for below, units in pairwise(sizes)]
    layers[0], row = times(layers[0], w), reals(chance, sizes[0], x)
    return State(layers, row, -network_output(layers, row))


def relay(chance: Chance, depth: int, width: int, w: float = 1.0) -> State:
    """Each unit repeats or inverts one unit below it, so every flip shows at the outputs, which are all wrong."""
    x, layers = any_signs(chance, width), []
    for _ in range(depth):
        strengths = (1 + chance.permutation(width) / 4) * any_signs(chance, width)
        layers.append(np.column_stack([np.zeros(width), np.diag(strengths)[chance.permutation(width)]]) + 0.0)
    layers[0] = times(layers[0], w)
    return State(layers, x, -network_output(layers, x))


def _clear(edges: list[Edge]) -> list[Edge]:
    return [Edge(each.kind, each.strategy.filter(_is_clear)) for each in edges]


def _barely_decided(chance: Chance) -> State:
    """Each unit's net input is on its side of zero by a hair."""
    state = relay(chance, 1, 2, HAIR / 2)
    W = np.vstack([state.layers[0], -state.layers[0]]) + 0.0
    return State([W], state.x, np.append(state.t, -state.t))


# Many flips in several layers, where a fault in the order or the count of trials is sure to show.
BUSY_STATES = [by_chance(lambda chance: state_of(chance, 2, 5, 5, 6)).filter(_is_clear) for _ in range(5)]
# Net inputs stay below a thousand, since a fair step may creep across zero in small increments.
STEP_EDGES = _clear(
    edge("large", lambda c: relay(c, 2, 3, 600), lambda c: state_of(c, 2, 3, 3, x=100))
    + edge("small", lambda chance: relay(chance, 2, 3, 1e-3))
    + edge("layers", lambda c: state_of(c, 2, 2, 2, 2, 2, 3), lambda c: relay(c, 12, 2))
    + edge("units", lambda c: relay(c, 2, 12), lambda c: state_of(c, 1, 1, 18))
    + edge("inputs", lambda chance: state_of(chance, SOME, 4, 3))
)
VOTING_EDGES = (
    STEP_EDGES
    + edge("small", _barely_decided)
    + _clear(
        edge("large", lambda c: state_of(c, 3, 18, w=LARGE), lambda c: state_of(c, 3, 18, x=LARGE))
        + edge("inputs", lambda chance: state_of(chance, MANY, 8))
    )
    + edge(
        "units",
        lambda chance: State(
            [halves(chance, (MANY, 2)) + np.array([0.25, 0])], np.ones(1), any_signs(chance, MANY)
        ),
    )
)


def with_the_last_unit(state: State) -> tuple[Layers, Array, Array, int, int]:
    """The state, with the place of the last unit of its last hidden layer, if it has one."""
    layer = max(len(state.layers) - 2, 0)
    return *state, layer, len(state.layers[layer]) - 1


@st.composite
def with_a_unit(draw: st.DrawFn, source: st.SearchStrategy[State]) -> tuple[Layers, Array, Array, int, int]:
    """A state, with the layer and the place of one of its units."""
    layers, x, t = draw(source)
    layer = draw(st.integers(0, len(layers) - 1))
    return layers, x, t, layer, draw(st.integers(0, len(layers[layer]) - 1))
