"""Strategies that laws share. Values are short decimals, so that a failing case can be worked by hand."""

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from deltagrade_spec.judging import Array

Shape = int | tuple[int, ...]

input_counts = st.sampled_from([1, 2, 3, 4, 5, 6, 7, 8, 2, 3])
signs = st.sampled_from([1.0, -1.0])
grains = st.sampled_from([0.5, 0.1, 0.01])
"""How fine a case's numbers are. Coarse ones read easily; fine ones expose rounding."""
rates = st.sampled_from([0.5, 0.1, 0.2, 0.25, 0.9, 0.05, 0.01, 0.3, 0.03, 0.75, 0.125, 0.002])
"""Fractions, which suit any handout."""


@cache
def arrays_of(values: tuple[float, ...], shape: Shape) -> st.SearchStrategy[Array]:
    """Float arrays of `values`, shrinking towards the first."""
    table = np.array(values, dtype=float)
    size = 2 * (shape if isinstance(shape, int) else math.prod(shape))
    # One draw for the whole array is tens of times quicker than one for each element.
    return st.binary(min_size=size, max_size=size).map(
        lambda raw: table[np.frombuffer(raw, ">u2") % len(table)].reshape(shape)
    )


@cache
def decimals(
    shape: Shape, grain: float = 0.1, limit: float = 2.0, *, zero: bool = True
) -> st.SearchStrategy[Array]:
    """Arrays of multiples of `grain` within ±`limit`."""
    steps = round(limit / grain)
    values = {round(step * grain, 6) for step in range(-steps, steps + 1) if step or zero}
    return arrays_of(
        tuple(sorted(values, key=lambda v: (len(repr(abs(v))), v % 1 != 0, abs(v), v < 0))), shape
    )


def near(values: ArrayLike, spread: float = 0.1, grain: float = 0.01) -> st.SearchStrategy[Array]:
    """The values, each moved by a multiple of `grain` within ±`spread`."""
    centre = np.array(values, dtype=float)
    return decimals(centre.shape, grain, spread).map(lambda shift: (centre + shift).round(6) + 0.0)


def orders(size: int) -> st.SearchStrategy[Array]:
    """The indices below `size`, shuffled. Sorting random keys does that in one draw."""
    return decimals(size, 0.01).map(lambda keys: np.argsort(keys, kind="stable"))


def bipolars(shape: Shape) -> st.SearchStrategy[Array]:
    """Arrays of +1 and −1."""
    return arrays_of((1.0, -1.0), shape)


def inputs(draw: st.DrawFn, shape: Shape, grain: float) -> Array:
    """Real values three times in four, else bipolar ones."""
    return draw(bipolars(shape) if draw(st.integers(0, 3)) == 3 else decimals(shape, grain))


def truth_table(inputs: int) -> Array:
    """Every row of so many inputs, each +1 or −1."""
    return np.array(list(product([-1.0, 1.0], repeat=inputs)))


class Sample(NamedTuple):
    """Weights with the bias first, input rows, and their targets."""

    w: Array
    X: Array
    t: Array


def samples_near(w: ArrayLike, X: ArrayLike, t: ArrayLike) -> st.SearchStrategy[Sample]:
    """These targets, with each weight and input moved by up to 0.1."""
    return st.builds(Sample, near(w), near(X), st.just(np.array(t, dtype=float)))


def reordered(sample: Sample) -> st.SearchStrategy[Sample]:
    """The sample with its rows in any order."""
    return orders(len(sample.X)).map(lambda order: Sample(sample.w, sample.X[order], sample.t[order]))


@st.composite
def units_with_net_inputs(draw: st.DrawFn, a: tuple[float, ...], n: int) -> tuple[Array, Array]:
    """A row of weights for each net input in `a`, and the n bipolar inputs. Quarters add up exactly."""
    weights, x = draw(decimals((len(a), n), 0.25, zero=False)), draw(bipolars(n))
    return np.column_stack([(np.array(a) - weights @ x).round(6) + 0.0, weights]), x


@st.composite
def samples(draw: st.DrawFn, max_rows: int = 6) -> Sample:
    """Weights for one unit, some rows, and a bipolar target for each."""
    if draw(st.integers(0, 4)) == 0:  # Small enough to work in one's head.
        n, rows = draw(st.integers(1, 2)), draw(st.integers(1, min(2, max_rows)))
        w, X = draw(decimals(n + 1, 0.5, 1.0)), draw(decimals((rows, n), 1.0, zero=False))
        return Sample(w, X, draw(bipolars(rows)))
    n, rows, grain = draw(input_counts), draw(st.integers(1, max_rows)), draw(grains)
    return Sample(draw(decimals(n + 1, grain)), inputs(draw, (rows, n), grain), draw(bipolars(rows)))


@st.composite
def separable_samples(draw: st.DrawFn, max_inputs: int = 4, max_rows: int = 6) -> Sample:
    """Distinct bipolar rows, labelled by `w`, which leaves every row at least ½ from its boundary."""
    n = draw(st.integers(1, max_inputs))
    table = truth_table(n)
    rows = st.lists(
        st.integers(0, len(table) - 1), min_size=2, max_size=min(max_rows, len(table)), unique=True
    )
    X = table[draw(rows)]
    w = draw(decimals(n + 1, 1.0, 2.0, zero=False))
    w[0] -= 0.5 * np.sign(w[0])
    return Sample(w, X, np.sign(w[0] + X @ w[1:]))
