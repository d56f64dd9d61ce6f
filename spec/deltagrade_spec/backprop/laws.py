"""Laws of backpropagation. What is due comes from differentiating the whole network at once."""

import numpy as np
import sympy
from hypothesis import strategies as st

from deltagrade_reference import backprop as reference
from deltagrade_reference.adaline import delta_step
from deltagrade_spec.backprop.model import rule
from deltagrade_spec.backprop.networks import Lesson, NetworkLoss, lessons
from deltagrade_spec.gradients import Expression, UnitLoss
from deltagrade_spec.judging import Array, Case, call
from deltagrade_spec.strategies import decimals, near


def _logistic(a: Expression) -> Expression:
    return 1 / (1 + sympy.exp(-a))


unit_loss = UnitLoss(lambda a, t: (t - _logistic(a)) ** 2 / 2)
network_loss = NetworkLoss(_logistic)

TARGETS = (1.0, 0.0, 0.5, 0.9, 0.1)
rates = st.sampled_from([1.0, 0.5, 2.0, 0.1, 0.25])

WORKED_EXAMPLE = Lesson([np.array([[-1.0, 1.0]]), np.array([[-1.0, 2.0]])], np.ones((1, 1)), np.ones((1, 1)))
# Descent can stall on XOR, so "from any start" is false. From here, every output ends within 0.19.
XOR = Lesson(
    [np.array([[-1.0, 1, -1], [-1, -1, 1]]), np.array([[0.0, 1, 1]])],
    np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]),
    np.array([[0.0], [1], [1], [0]]),
)
XOR_TOLERANCE = 0.05
"""Any weights this near to the end of that run still solve XOR."""


@st.composite
def runs_near(draw: st.DrawFn, lesson: Lesson, eta: float, epochs: int) -> tuple[Lesson, float, int, bool]:
    """The lesson from another start, with sigmoid outputs."""
    return lesson._replace(layers=[draw(near(W, 0.3, 0.1)) for W in lesson.layers]), eta, epochs, False


# Still moving at the end, which exposes a cap on the epochs.
SLOW = Lesson([np.array([[0.5, -1.0]])], np.array([[0.5]]), np.array([[1.0]]))
long_runs = st.integers(60, 65).flatmap(lambda epochs: runs_near(SLOW, 0.25, epochs))


def _one_step(lesson: Lesson, eta: float, linear: bool) -> Case:
    arguments = lesson.layers, lesson.X[0], lesson.T[0], eta, linear
    return call("backprop_step", *arguments).returns(network_loss.descend(*arguments))


@rule.law(
    "sigmoid",
    st.one_of(decimals(1, 0.5), decimals(3, 0.1, 4.0), decimals(5, 0.5, 30.0)),
    examples=[near([-27, 27], 3, 0.5)],
    count=19,
)
def sigmoid_is_logistic(a: Array) -> Case:
    """The sigmoid takes each net input a to 1 / (1 + e⁻ᵃ)."""
    return call("sigmoid", a).returns(reference.sigmoid(a))


@rule.law("sigmoid_step", st.tuples(lessons((1,), TARGETS), rates), count=40)
def sigmoid_rule_is_gradient(drawn: tuple[Lesson, float]) -> Case:
    """One update of a sigmoid unit moves its weights by −η ∂E/∂w, which includes the factor f′(a)."""
    (layers, X, T), eta = drawn
    w, x, t = layers[0][0], X[0], float(T[0, 0])
    return call("sigmoid_step", w, x, t, eta).returns(w - eta * unit_loss.gradient(w, x, t))


@rule.law("forward", st.tuples(lessons((2, 1, 3), TARGETS), st.booleans()), count=40)
def each_layer_feeds_the_next(drawn: tuple[Lesson, bool]) -> Case:
    """Each layer's outputs are the sigmoids of its net inputs, except in a linear last layer."""
    (layers, X, _), linear = drawn
    return call("forward", layers, X[0], linear).returns(reference.forward(layers, X[0], linear))


@rule.law(
    "backprop_step", st.tuples(lessons((2, 1, 3), TARGETS), rates), examples=[(WORKED_EXAMPLE, 1.0)], count=50
)
def every_layer_follows_the_gradient(drawn: tuple[Lesson, float]) -> Case:
    """One update moves the weights of every layer by −η ∂E/∂w."""
    return _one_step(*drawn, linear=False)


@rule.law("backprop_step", st.tuples(lessons((2,), (1.0, -1.0, 0.5, 2.0)), rates), count=20)
def linear_outputs_follow_the_gradient(drawn: tuple[Lesson, float]) -> Case:
    """With a linear last layer too, every layer moves by −η ∂E/∂w."""
    return _one_step(*drawn, linear=True)


@rule.law("backprop_step", st.tuples(lessons((1,), (1.0, -1.0)), rates), count=15, alone=False)
def one_linear_layer_is_adaline(drawn: tuple[Lesson, float]) -> Case:
    """For a single layer of linear units, backpropagation is the delta rule."""
    (layers, X, T), eta = drawn
    due = np.array([delta_step(w, X[0], t, eta) for w, t in zip(layers[0], T[0], strict=True)])
    return call("backprop_step", layers, X[0], T[0], eta, True).returns([due])


@rule.law(
    "train",
    # Rates this low keep a linear output stable, so rounding cannot grow.
    st.tuples(
        lessons((2, 1), TARGETS, max_rows=3),
        st.sampled_from([0.25, 0.1, 0.2]),
        st.sampled_from([1, 2, 0, 3]),
        st.booleans(),
    ),
    examples=[long_runs, runs_near(XOR, 1.0, 0), runs_near(XOR, 1.0, 2)],
    count=25,
)
def backprop_training_equals_its_steps(drawn: tuple[Lesson, float, int, bool]) -> Case:
    """Training takes one step for each row, in order, for exactly the given number of epochs."""
    lesson, eta, epochs, linear = drawn
    due = reference.train(*lesson, eta, epochs, linear, step=network_loss.descend)
    return call("train", *lesson, eta, epochs, linear).returns(due)


@rule.law("train", examples=[XOR], alone=False)
def backprop_learns_xor(lesson: Lesson) -> Case:
    """From the named start, 50 epochs at η = 4 end at weights that solve XOR."""
    solved = reference.train(*lesson, 4.0, 50, False, step=network_loss.descend)
    return call("train", *lesson, 4.0, 50, False).returns(solved, tolerance=XOR_TOLERANCE)
