"""Laws of a perceptron's output and of a single step, in each of its forms."""

import numpy as np
from hypothesis import strategies as st

from deltagrade_spec.conventions import Choices, coded
from deltagrade_spec.judging import Case, call
from deltagrade_spec.perceptron.model import Perceptron, rule
from deltagrade_spec.perceptron.states import (
    EITHER,
    RIGHT,
    WRONG,
    Row,
    clear_samples,
    placed,
    rows,
    tied_samples,
)
from deltagrade_spec.strategies import Sample, bipolars, decimals, rates, samples, samples_near

# Training from zero begins with such a tie.
TIES = [
    st.builds(Row, st.just(np.zeros(2)), decimals(1, 0.25, zero=False), st.just(t), rates)
    for t in (1.0, -1.0)
]


def _stepping(role: str, row: Row, conventions: Choices, *extra: float) -> Case:
    args = (row.w, row.x, coded(row.t, conventions), row.eta, *extra)
    return call(role, *args).returns(getattr(Perceptron(conventions), role)(*args) + 0.0)


def _predicting(role: str, sample: Sample, conventions: Choices) -> Case:
    return call(role, sample.w, sample.X).returns(Perceptron(conventions).classify(sample.w, sample.X))


@rule.law("predict", clear_samples, count=25)
def class_is_the_side(sample: Sample, conventions: Choices) -> Case:
    """A row's class says on which side of the boundary it lies."""
    return _predicting("predict", sample, conventions)


@rule.law("predict", tied_samples, count=10, alone=False)
def tie_follows_the_convention(sample: Sample, conventions: Choices) -> Case:
    """A row exactly on the boundary gets the class that the assignment gives to ties."""
    return _predicting("predict", sample, conventions)


@rule.law("signed_distance", samples(max_rows=4), count=25)
def weights_are_normal_to_the_boundary(sample: Sample) -> Case:
    """Only movement along w changes a row's distance from the boundary, and it does so one for one."""
    w, X = sample.w, sample.X
    normal = w[1:] if w[1:].any() else np.ones(len(w) - 1)
    # The first row is put on the boundary, and all are measured from it along the unit normal.
    w = np.array([round(-X[0] @ normal, 6) + 0.0, *normal])
    points = np.vstack([X[0] + sample.t[0] * normal, X[1:]]).round(6)
    return call("signed_distance", w, points).returns((points - X[0]) @ normal / np.linalg.norm(normal))


@rule.law("perceptron_step", rows(WRONG), count=40)
def mistake_adds_the_row(row: Row, conventions: Choices) -> Case:
    """A misclassified row moves the weights along itself, towards its target."""
    return _stepping("perceptron_step", row, conventions)


@rule.law("perceptron_step", rows(RIGHT), count=20, alone=False)
def correct_row_changes_nothing(row: Row, conventions: Choices) -> Case:
    """A row that is classified correctly leaves the weights as they are."""
    return _stepping("perceptron_step", row, conventions)


@rule.law("perceptron_step", rows((0.0,)), examples=TIES, count=10, alone=False)
def tie_teaches_as_it_is_classed(row: Row, conventions: Choices) -> Case:
    """A row exactly on the boundary is a mistake or not as the assignment's rule for ties says."""
    return _stepping("perceptron_step", row, conventions)


@rule.law("binary_step", rows(EITHER), examples=TIES, count=30)
def binary_rule_uses_the_difference(row: Row, conventions: Choices) -> Case:
    """With 0/1 targets, a step adds η(t − y) times the row: plus, minus or nothing."""
    args = (row.w, row.x, (row.t + 1) / 2, row.eta)
    return call("binary_step", *args).returns(Perceptron(conventions).binary_step(*args) + 0.0)


@st.composite
def zones(draw: st.DrawFn) -> tuple[Row, float]:
    """A row inside the dead zone, on its edge, beyond it or on the wrong side."""
    theta = draw(st.sampled_from([1.0, 0.5, 0.25, 2.0, 0.0]))
    margin = draw(st.sampled_from([theta / 2, theta, theta + 0.1, -theta - 0.3, -theta / 2, theta - 0.01]))
    w, X, t = placed(draw(samples(max_rows=1)), margin)
    return Row(w, X[0], float(t[0]), draw(rates)), theta


@st.composite
def zone_at(draw: st.DrawFn, t: float, share: float) -> tuple[Row, float]:
    """A row with the target `t`, for which t·a is exactly this share of θ."""
    theta = draw(st.sampled_from([1.0, 0.5, 2.0]))
    w, X, _ = placed(draw(samples(max_rows=1))._replace(t=np.array([t])), share * theta)
    return Row(w, X[0], t, draw(rates)), theta


ZONES = [zone_at(t, share) for t in (1.0, -1.0) for share in (0.5, 1.0, 1.5, -1.5)]


@rule.law("dead_zone_step", zones(), examples=ZONES, count=20)
def row_must_clear_the_threshold(drawn: tuple[Row, float], conventions: Choices) -> Case:
    """With a threshold θ, a row teaches unless its net input is beyond θ on the target's side."""
    return _stepping("dead_zone_step", drawn[0], conventions, drawn[1])


@rule.law("normalised_step", rows(EITHER), examples=TIES, count=25)
def normalised_correction_has_fixed_length(row: Row, conventions: Choices) -> Case:
    """A normalised correction points along the row, and its length is η however long the row is."""
    return _stepping("normalised_step", row, conventions)


@st.composite
def _layers(draw: st.DrawFn) -> tuple[Sample, float]:
    n, units = draw(st.integers(1, 5)), draw(st.sampled_from([2, 3, 4, 1]))
    W, x = draw(decimals((units, n + 1), 0.5)), draw(decimals(n, 0.5))
    return Sample(W, x, draw(bipolars(units))), draw(rates)


@rule.law("layer_step", _layers(), count=30)
def layer_is_separate_perceptrons(drawn: tuple[Sample, float], conventions: Choices) -> Case:
    """Each unit of a layer learns from its own target, exactly as it would alone."""
    (W, x, t), eta = drawn
    args = (W, x, coded(t, conventions), eta)
    return call("layer_step", *args).returns(Perceptron(conventions).layer_step(*args) + 0.0)


@rule.law("fitted_predict", clear_samples, examples=[tied_samples], count=10)
def estimator_predicts_with_its_weights(sample: Sample, conventions: Choices) -> Case:
    """The estimator's `predict` classifies with the weights that it holds."""
    return _predicting("fitted_predict", sample, conventions)


three_of_four = samples_near([0, 1], [[1], [2], [-1], [-2]], [1, 1, 1, -1])


@rule.law("score", clear_samples, examples=[three_of_four], count=12)
def score_is_the_fraction_right(sample: Sample, conventions: Choices) -> Case:
    """The score is the fraction of the rows that are classified correctly."""
    args = (sample.w, sample.X, coded(sample.t, conventions))
    return call("score", *args).returns(Perceptron(conventions).score(*args))
