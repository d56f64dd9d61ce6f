"""Small layered networks: strategies for them, and their gradients as sympy finds them."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import sympy
from hypothesis import strategies as st

from deltagrade_reference.backprop import Layers
from deltagrade_spec.gradients import Expression, differentiate
from deltagrade_spec.judging import Array
from deltagrade_spec.strategies import arrays_of, decimals

WIDEST = {1: (5, 3), 2: (3, 4, 2), 3: (2, 3, 2, 2)}
"""For each depth, the most inputs and the most units in each layer."""


class Lesson(NamedTuple):
    """A network, with rows and their targets."""

    layers: Layers
    X: Array
    T: Array


@st.composite
def lessons(
    draw: st.DrawFn, depths: tuple[int, ...], targets: tuple[float, ...], max_rows: int = 1
) -> Lesson:
    """A network and some rows. No number is above 1.5, so that no unit is too saturated to learn."""
    widest = WIDEST[draw(st.sampled_from(depths))]
    sizes = [1 + int(pick) % most for pick, most in zip(draw(_PICKS), widest, strict=False)]
    grain, rows = draw(st.sampled_from([0.5, 0.1])), draw(st.integers(1, max_rows))
    layers = [draw(decimals((units, below + 1), grain, 1.5)) for below, units in pairwise(sizes)]
    return Lesson(
        layers, draw(decimals((rows, sizes[0]), grain, 1.0)), draw(arrays_of(targets, (rows, sizes[-1])))
    )


_PICKS = arrays_of(tuple(range(60)), 4)


class NetworkLoss:
    """E = ½ Σ (t − y)² for one example, through layers of units whose output is `squash(a)`.

    Differentiating is slow, so it is done once for each depth, on the widest network. A narrower one is
    the same network with its spare units cut off by weights of zero.
    """

    def __init__(self, squash: Callable[[Expression], Expression]) -> None:
        self._squash = squash
        self._gradient = cache(self._differentiate)

    def descend(self, layers: Layers, x: Array, t: Array, eta: float, linear: bool = False) -> Layers:
        """W − η ∂E/∂W for each layer. If `linear`, the last layer does not squash."""
        sizes = WIDEST[len(layers)]
        shapes = [(units, below + 1) for below, units in pairwise(sizes)]
        padded = [*map(_padded, layers, shapes), _padded(x, sizes[:1]), _padded(t, sizes[-1:])]
        slopes = self._gradient(sizes, linear)(*np.concatenate(padded, axis=None).tolist())
        parts = np.split(slopes, np.cumsum([rows * columns for rows, columns in shapes[:-1]], dtype=int))
        return [
            W - eta * part.reshape(shape)[: len(W), : W.shape[1]]
            for W, part, shape in zip(layers, parts, shapes, strict=True)
        ]

    def _differentiate(self, sizes: tuple[int, ...], linear: bool) -> Callable[..., Array]:
        x, t = sympy.symbols(f"x:{sizes[0]}"), sympy.symbols(f"t:{sizes[-1]}")
        y, weights = x, []
        for depth, (below, units) in enumerate(pairwise(sizes), 1):
            W = sympy.symarray(f"w{depth}", (units, below + 1))
            a = W @ np.array([1, *y])
            y = a if linear and depth == len(sizes) - 1 else list(map(self._squash, a))
            weights += list(W.ravel())
        error = sum((target - output) ** 2 for target, output in zip(t, y, strict=True)) / 2
        return differentiate(error, weights, [*x, *t])


def _padded(array: Array, shape: tuple[int, ...]) -> Array:
    padded = np.zeros(shape)
    padded[tuple(map(slice, array.shape))] = array
    return padded
