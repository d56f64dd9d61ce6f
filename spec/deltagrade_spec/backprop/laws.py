"""Laws of backpropagation. What is due comes from differentiating the whole network at once."""

import numpy as np
import sympy
from hypothesis import strategies as st

from deltagrade_reference import backprop as reference
from deltagrade_reference.adaline import delta_step
from deltagrade_reference.backprop import Layers
from deltagrade_spec.backprop.model import rule
from deltagrade_spec.backprop.networks import (
    BIG_NETWORKS,
    Lesson,
    NetworkLoss,
    is_narrow,
    lesson_edges,
    lesson_of,
    lessons,
)
from deltagrade_spec.edges import (
    LARGE,
    MANY,
    SMALL,
    VERY_MANY,
    Chance,
    beside,
    by_chance,
    edge,
    halves,
    reals,
    times,
    twice,
    with_rates,
)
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
def runs_near(
    draw: st.DrawFn, lesson: Lesson, eta: float, epochs: int, *, linear: bool = False
) -> tuple[Lesson, float, int, bool]:
    """The lesson from another start."""
    return lesson._replace(layers=[draw(near(W, 0.3, 0.1)) for W in lesson.layers]), eta, epochs, linear


def _linear_at(scale: float) -> st.SearchStrategy[Lesson]:
    """A network whose last layer and targets have this scale, which only linear outputs can have."""

    def make(chance: Chance) -> Lesson:
        (hidden, last), X, _ = lesson_of(chance, 2, 2, 2)
        return Lesson([hidden, times(last, scale)], X, reals(chance, (1, 2), scale))

    return by_chance(make)


def _one_layer_at(chance: Chance, scale: float) -> Lesson:
    return Lesson([reals(chance, (2, 3), scale)], reals(chance, (2, 2)), reals(chance, (2, 2), scale))


def _with_repeats(chance: Chance) -> Lesson:
    layers, X, T = lesson_of(chance, 2, 1, rows=2)
    return Lesson(layers, X[[0, 0, 1, 0]], T[[0, 0, 1, 0]])


NETWORKS = lesson_edges(2, 2) + BIG_NETWORKS
LINEAR_EDGES = edge("large", _linear_at(1e4), lambda c: _one_layer_at(c, LARGE)) + edge(
    "small", lambda c: _one_layer_at(c, SMALL)
)
ONE_UNIT = Lesson([np.array([[0.5, -1.0]])], np.array([[0.5]]), np.array([[1.0]]))
TRAININGS = [
    *beside(edge("large", lambda chance: _one_layer_at(chance, LARGE)), 0.05, 2, True),
    *beside(edge("small", lambda chance: _one_layer_at(chance, SMALL)), 0.05, 4, True),
    *beside([each for each in NETWORKS if each.kind == "zeros"], 0.5, 2, False),
    *twice(runs_near(XOR, 0.5, 1)),
    *beside(BIG_NETWORKS[::2], 0.25, 1, False),
    *beside(edge("rows", lambda chance: lesson_of(chance, 1, 1, rows=MANY)), 0.1, 1, False),
    *beside(edge("repeats", _with_repeats), 0.5, 1, False),
    # These expose a cap on the epochs, a stop at a small change or a small error, and one at a rise in the error.
    *edge("epochs", runs_near(ONE_UNIT, 0.002, VERY_MANY), runs_near(ONE_UNIT, 0.2, 20, linear=True)),
    *edge("epochs", runs_near(ONE_UNIT._replace(T=np.array([[2.0]])), 1.7, 4, linear=True)),
]


def _descend(layers: Layers, x: Array, t: Array, eta: float, linear: bool) -> Layers:
    """The reference stands in for sympy on networks that are too large to differentiate."""
    return (network_loss.descend if is_narrow(layers) else reference.backprop_step)(layers, x, t, eta, linear)


def _one_step(lesson: Lesson, eta: float, linear: bool) -> Case:
    arguments = lesson.layers, lesson.X[0], lesson.T[0], eta, linear
    return call("backprop_step", *arguments).returns(_descend(*arguments))


@rule.law(
    "sigmoid",
    st.one_of(decimals(1, 0.5), decimals(3, 0.1, 4.0), decimals(5, 0.5, 30.0)),
    examples=[
        near([0, -1, 1], 0.5, 0.1).map(lambda a: a * [0, 1, 1]),
        *edge("large", near([-27, 27, -8, 8], 1, 0.1), near([-600, 800], 40, 1)),
        *edge("small", near([-12, -13], 0.4, 0.1)),
        *edge("inputs", lambda chance: halves(chance, MANY)),
    ],
    count=12,
)
def sigmoid_is_logistic(a: Array) -> Case:
    """The sigmoid takes each net input a to 1 / (1 + e⁻ᵃ)."""
    return call("sigmoid", a).returns(reference.sigmoid(a))


@rule.law(
    "sigmoid_step",
    st.tuples(lessons((1,), TARGETS), rates),
    examples=[*with_rates(lesson_edges(1)), *beside(edge("setting", lambda c: lesson_of(c, 2, 1)), 25.0)],
    count=25,
)
def sigmoid_rule_is_gradient(drawn: tuple[Lesson, float]) -> Case:
    """One update of a sigmoid unit moves its weights by −η ∂E/∂w, which includes the factor f′(a)."""
    (layers, X, T), eta = drawn
    w, x, t = layers[0][0], X[0], float(T[0, 0])
    return call("sigmoid_step", w, x, t, eta).returns(w - eta * unit_loss.gradient(w, x, t))


@rule.law(
    "forward",
    st.tuples(lessons((2, 1, 3), TARGETS), st.booleans()),
    examples=[*beside(NETWORKS, False), *beside(LINEAR_EDGES + BIG_NETWORKS[:1], True)],
    count=25,
)
def each_layer_feeds_the_next(drawn: tuple[Lesson, bool]) -> Case:
    """Each layer's outputs are the sigmoids of its net inputs, except in a linear last layer."""
    (layers, X, _), linear = drawn
    return call("forward", layers, X[0], linear).returns(reference.forward(layers, X[0], linear))


@rule.law(
    "backprop_step",
    st.tuples(lessons((2, 1, 3), TARGETS), rates),
    examples=[
        (WORKED_EXAMPLE, 1.0),
        *with_rates(NETWORKS),
        *beside([each for each in NETWORKS if each.kind == "small"], 0.25),
        *beside(edge("setting", lambda c: lesson_of(c, 2, 2, 1)), 25.0),
    ],
    count=28,
)
def every_layer_follows_the_gradient(drawn: tuple[Lesson, float]) -> Case:
    """One update moves the weights of every layer by −η ∂E/∂w."""
    return _one_step(*drawn, linear=False)


@rule.law(
    "backprop_step",
    st.tuples(lessons((2,), (1.0, -1.0, 0.5, 2.0)), rates),
    examples=beside(LINEAR_EDGES + BIG_NETWORKS[:1], 0.25),
    count=12,
)
def linear_outputs_follow_the_gradient(drawn: tuple[Lesson, float]) -> Case:
    """With a linear last layer too, every layer moves by −η ∂E/∂w."""
    return _one_step(*drawn, linear=True)


@rule.law(
    "backprop_step",
    st.tuples(lessons((1,), (1.0, -1.0)), rates),
    examples=beside(LINEAR_EDGES[1:], 0.25),
    count=8,
    alone=False,
)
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
    examples=[runs_near(XOR, 1.0, 0), runs_near(XOR, 1.0, 2), *TRAININGS],
    count=15,
)
def backprop_training_equals_its_steps(drawn: tuple[Lesson, float, int, bool]) -> Case:
    """Training takes one step for each row, in order, for exactly the given number of epochs."""
    lesson, eta, epochs, linear = drawn
    due = reference.train(*lesson, eta, epochs, linear, step=_descend)
    return call("train", *lesson, eta, epochs, linear).returns(due)


@rule.law("train", examples=[XOR], alone=False)
def backprop_learns_xor(lesson: Lesson) -> Case:
    """From the named start, 50 epochs at η = 4 end at weights that solve XOR."""
    solved = reference.train(*lesson, 4.0, 50, False, step=network_loss.descend)
    return call("train", *lesson, 4.0, 50, False).returns(solved, tolerance=XOR_TOLERANCE)
