"""Strategies for maps. A winner is either clear, or tied exactly in any arithmetic."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from deltagrade_reference.competitive import distances
from deltagrade_spec.judging import Array
from deltagrade_spec.strategies import decimals

CLEARANCE = 1e-3

GRIDS = [
    np.array(list(np.ndindex(shape)), dtype=float)
    for shape in [(3,), (2,), (2, 2), (5,), (2, 3), (3, 3), (4, 2)]
]
# Places are whole numbers, so a distance either equals one of these exactly or is far from it.
radii = st.sampled_from([1.0, 0.0, 2.0, 1.5, 0.5, 2.5])
rates = st.sampled_from([0.5, 0.1, 0.25, 0.2, 0.8])


class Map(NamedTuple):
    """The units' weights, their places on the grid, and input rows."""

    W: Array
    grid: Array
    X: Array


def has_a_clear_winner(W: Array, x: Array) -> bool:
    """Whether rounding cannot change which unit is nearest."""
    nearest, second = np.sort(distances(W, x))[:2]
    return bool(second - nearest > CLEARANCE)


@st.composite
def maps(draw: st.DrawFn, max_rows: int = 1) -> Map:
    """Small maps, with up to `max_rows` input rows."""
    grid, n = draw(st.sampled_from(GRIDS)), draw(st.sampled_from([2, 1, 3, 5]))
    grain, rows = draw(st.sampled_from([0.5, 0.1])), draw(st.integers(1, max_rows))
    W = draw(decimals((len(grid), n), grain))
    # Sets equal units apart, so that few maps have to be thrown away for a tie.
    W[:, 0] = (W[:, 0] + 0.01 * np.arange(len(W))).round(2)
    return Map(W, grid, draw(decimals((rows, n), grain)))


clear_maps = maps().filter(lambda drawn: has_a_clear_winner(drawn.W, drawn.X[0]))


@st.composite
def ties(draw: st.DrawFn) -> tuple[Array, Array]:
    """Two units are mirror images about the input, and the others are further off. Halves are exact."""
    n, units = draw(st.integers(1, 3)), draw(st.integers(2, 4))
    x, offset = draw(decimals(n, 0.5)), draw(decimals(n, 0.5, 1.0))
    W = np.array([x + offset, x - offset, x + 2, x - 3])[:units]
    return np.roll(W, draw(st.integers(0, units - 1)), axis=0), x
