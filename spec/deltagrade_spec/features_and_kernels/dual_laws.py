"""The dual equals the primal: what is due comes from an ordinary perceptron that is given the features."""

from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from deltagrade_reference import features_and_kernels as reference
from deltagrade_reference import perceptron
from deltagrade_reference.units import with_bias
from deltagrade_spec.features_and_kernels.feature_laws import GRID, XOR_T, XOR_X
from deltagrade_spec.features_and_kernels.model import rule
from deltagrade_spec.judging import Array, Case, Miss, as_array, call, show
from deltagrade_spec.strategies import arrays_of, bipolars, decimals, orders


class Counted(NamedTuple):
    """Training rows and targets, with the count of corrections for each."""

    alpha: Array
    X: Array
    t: Array
    new: Array
    """Rows that were not trained on."""


@st.composite
def counted(draw: st.DrawFn) -> Counted:
    """Halves and their products add up exactly, so every right answer meets the same ties."""
    n, rows, new = draw(st.integers(1, 3)), draw(st.integers(1, 5)), draw(st.integers(1, 4))
    alpha = draw(arrays_of((1.0, 2.0, 0.0, 3.0, 5.0), rows))
    return Counted(alpha, draw(decimals((rows, n), 0.5)), draw(bipolars(rows)), draw(decimals((new, n), 0.5)))


def primal_mistakes(features: Array, t: Array, epochs: int) -> Array:
    """How often the ordinary perceptron, from zero, errs on each row."""
    w, mistakes = np.zeros(features.shape[1] + 1), np.zeros(len(t))
    for _ in range(epochs):
        for row, (x, target) in enumerate(zip(features, t, strict=True)):
            before, w = w, perceptron.perceptron_step(w, x, target, 1.0)
            mistakes[row] += w[0] != before[0]
    return mistakes


def separates(reply: Any, *, pulls: Array, strict: Array, X: Array) -> None:
    """`pulls` says how far each count moves each row to its own side. A `strict` row must be past zero."""
    alpha = as_array(reply, (len(X),))
    margins = pulls @ alpha
    wrong = np.flatnonzero((margins < 0) | ((margins == 0) & strict))
    if wrong.size:
        raise Miss(f"returned {show(alpha)}, which still gets the row for {show(X[wrong[0]])} wrong")


@rule.law("primal_weights", counted(), count=50)
def weights_are_the_counted_rows(drawn: Counted) -> Case:
    """The weights are the sum of all the corrections: each row, times its target, once for each mistake."""
    alpha, X, t, _ = drawn
    return call("primal_weights", alpha, X, t).returns(reference.primal_weights(alpha, X, t) + 0.0)


@st.composite
def tied(draw: st.DrawFn) -> Counted:
    """The first new row is as near to one of two equally counted rows as to the other. The second is not."""
    middle, offset = draw(decimals(1, 0.5)), draw(decimals(1, 0.5, zero=False))
    X = np.array([[0.0, *offset], [0.0, *-offset]])
    new = np.array([[*middle, 0.0], X[1]])
    return Counted(np.full(2, draw(st.sampled_from([1.0, 2.0, 3.0]))), X, np.array([1.0, -1.0]), new)


@rule.law("kernel_predict", counted(), examples=[tied()], count=50)
def dual_predicts_as_primal(drawn: Counted) -> Case:
    """The counts and the kernel classify a new point just as the weights that they stand for would."""
    alpha, X, t, new = drawn
    due = perceptron.predict(reference.primal_weights(alpha, X, t), new)
    return call("kernel_predict", alpha, t, with_bias(new) @ with_bias(X).T).returns(due)


# Nothing separates these, so the counts grow for as long as training goes on.
contradictions = decimals((1, 2), 0.5).map(
    lambda row: Counted(np.zeros(2), np.vstack([row, row]), np.array([-1.0, 1.0]), row)
)


@rule.law(
    "kernel_train",
    st.tuples(counted(), st.sampled_from([2, 3, 1, 5, 0])),
    examples=[st.tuples(contradictions, epochs) for epochs in (st.integers(40, 45), st.just(0))],
    count=50,
)
def dual_equals_primal(drawn: tuple[Counted, int]) -> Case:
    """Given dot products of the features, the dual errs on the same rows as a perceptron on the features."""
    (_, X, t, _), epochs = drawn
    features = reference.quadratic_features(X)
    training = call("kernel_train", with_bias(features) @ with_bias(features).T, t, epochs)
    return training.returns(primal_mistakes(features, t, epochs))


NEAR_THE_ORIGIN = GRID[np.abs(GRID).max(axis=1) <= 1]
IN_THE_CIRCLE = np.where(np.sum(NEAR_THE_ORIGIN**2, axis=1) < 1.5, 1.0, -1.0)
circles = orders(len(IN_THE_CIRCLE)).map(lambda order: (NEAR_THE_ORIGIN[order], IN_THE_CIRCLE[order]))
ENOUGH_EPOCHS = 50


@rule.law("kernel_train", examples=[(XOR_X, XOR_T), circles], alone=False)
def kernel_learns_xor_and_a_circle(data: tuple[Array, Array]) -> Case:
    """With the degree-2 kernel, training gets every row of XOR right, and every row around a circle."""
    X, t = data
    K = reference.polynomial_kernel(X, X, 2)
    pulls = np.outer(t, t) * K
    return call("kernel_train", K, t, ENOUGH_EPOCHS).satisfies(separates, pulls=pulls, strict=t < 0, X=X)
