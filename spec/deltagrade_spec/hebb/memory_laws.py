"""Laws of recoding patterns, storing pairs of them and recalling one from the other."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from deltagrade_reference import hebb as reference
from deltagrade_spec.hebb.model import rule
from deltagrade_spec.judging import Array, Case, Miss, as_array, call, close, show
from deltagrade_spec.strategies import arrays_of, bipolars, decimals, orders

sizes = st.integers(1, 5)


class Pairs(NamedTuple):
    """Stimuli and the responses that go with them, one pair to a row."""

    S: Array
    T: Array


@st.composite
def _pairs(draw: st.DrawFn) -> Pairs:
    count = draw(sizes)
    return Pairs(draw(bipolars((count, draw(sizes) + 1))), draw(bipolars((count, draw(sizes)))))


@st.composite
def orthogonal_pairs(draw: st.DrawFn) -> Pairs:
    """Rows of a Hadamard matrix, which stay orthogonal when columns change sign."""
    hadamard = reduce(np.kron, [np.array([[1.0, 1.0], [1.0, -1.0]])] * draw(st.integers(1, 3)))
    count = draw(st.integers(2, min(4, len(hadamard))))
    S = np.roll(hadamard, draw(st.integers(0, len(hadamard) - 1)), axis=0)[:count]
    return Pairs(S * draw(bipolars(len(hadamard))), draw(bipolars((count, draw(sizes)))))


@st.composite
def cues(draw: st.DrawFn) -> tuple[Array, Array]:
    """Whole weights, so that ties are common and exact."""
    n = draw(sizes)
    return draw(decimals((draw(sizes), n), 1.0, 3.0)), draw(bipolars(n))


@st.composite
def tied_cues(draw: st.DrawFn) -> tuple[Array, Array]:
    """The first output's sum is exactly zero, and the second's is below zero."""
    s, (a, b, c) = draw(bipolars(2)), draw(arrays_of((1.0, 2.0, 3.0), 3))
    return np.array([[a, -a], [-b, -c]]) * s, s


def echoes(reply: Any, *, S: Array, due: Array) -> None:
    """Judges that the weights turn each stimulus into its row of `due`."""
    W = as_array(reply, (due.shape[1], S.shape[1]))
    for s, echo in zip(S, due, strict=True):
        if not close(W @ s, echo):
            raise Miss(f"returned {show(W)}, which turns {show(s)} into {show(W @ s)}, not {show(echo)}")


bits = st.one_of(sizes, st.tuples(sizes, sizes)).flatmap(lambda shape: arrays_of((0.0, 1.0), shape))


@rule.law("to_bipolar", bits, examples=[orders(6).map(lambda order: order % 2.0)], count=20)
def zero_becomes_minus_one(X: Array) -> Case:
    """Recoding turns each 0 into −1 and keeps each 1."""
    return call("to_bipolar", X).returns(reference.to_bipolar(X))


@rule.law("associate", _pairs(), count=50)
def memory_sums_outer_products(drawn: Pairs) -> Case:
    """The weight from an input to an output adds up their products over all the pairs."""
    return call("associate", *drawn).returns(reference.associate(*drawn))


@rule.law("associate", orthogonal_pairs(), count=20)
def orthogonal_patterns_do_not_interfere(drawn: Pairs) -> Case:
    """For orthogonal bipolar patterns of length n, W turns each into exactly n times its partner."""
    return call("associate", *drawn).satisfies(echoes, S=drawn.S, due=drawn.S.shape[1] * drawn.T)


@rule.law("recall", cues(), examples=[tied_cues()], count=50)
def recall_thresholds_each_output(drawn: tuple[Array, Array]) -> Case:
    """Each output is +1 where its weighted sum is zero or more, and −1 elsewhere."""
    return call("recall", *drawn).returns(reference.recall(*drawn))


@rule.law("recall", orthogonal_pairs(), count=20)
def orthogonal_patterns_are_recalled(drawn: Pairs) -> Case:
    """A memory of orthogonal patterns gives back a stored pattern's partner exactly."""
    return call("recall", reference.associate(*drawn), drawn.S[-1]).returns(drawn.T[-1])
