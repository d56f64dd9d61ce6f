"""Strategies for layers of threshold units, in which rounding can decide neither a vote nor an order."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from deltagrade_reference.madaline_2_3 import Layers, network_output, signals
from deltagrade_reference.units import sign
from deltagrade_spec.backprop.networks import lessons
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


smooth_states = lessons((2, 1, 2, 3), (1.0, -1.0, 0.5)).map(
    lambda drawn: State(drawn.layers, drawn.X[0], drawn.T[0])
)


@st.composite
def with_a_unit(draw: st.DrawFn, source: st.SearchStrategy[State]) -> tuple[Layers, Array, Array, int, int]:
    """A state, with the layer and the place of one of its units."""
    layers, x, t = draw(source)
    layer = draw(st.integers(0, len(layers) - 1))
    return layers, x, t, layer, draw(st.integers(0, len(layers[layer]) - 1))
