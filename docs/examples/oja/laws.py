"""Oja's rule from scratch: a model, its laws, its known mistakes and its fair variants."""

import numpy as np
from hypothesis import strategies as st

from deltagrade_spec import Model, Rule, as_array, call, require, role, show
from deltagrade_spec.strategies import decimals


# The model is a right answer. The unit has no bias, so no argument needs an annotation.
class Oja(Model):
    def decay(self, w, y):
        return y**2 * w

    def passes(self, epochs):
        return epochs

    @role
    def output(self, w, x):
        return w @ x

    @role
    def step(self, w, x, eta):
        y = self.output(w, x)
        return w + eta * (y * x - self.decay(w, y))

    @role
    def train(self, w, X, eta, epochs):
        for _ in range(self.passes(epochs)):
            for x in X:
                w = self.step(w, x, eta)
        return w


rule = Rule("oja", Oja)
right = Oja({})

# Cases are made of short decimals, so that a student can work a failing one by hand.
sizes = st.integers(1, 5)
pairs = sizes.flatmap(lambda n: st.tuples(decimals(n, limit=1.0), decimals(n)))
tables = st.tuples(st.integers(1, 4), sizes).flatmap(
    lambda shape: st.tuples(decimals(shape[1], limit=0.5), decimals(shape, limit=1.0))
)
rates = st.sampled_from([0.1, 0.2, 0.05, 0.01])


@st.composite
def unit_vectors(draw):
    direction = draw(decimals(draw(st.integers(2, 5)), zero=False))
    return direction / np.linalg.norm(direction)


@rule.law("output", pairs)
def output_is_the_dot_product(drawn):
    """The output is the weighted sum of the inputs."""
    w, x = drawn
    return call("output", w, x).returns(right.output(w, x))


@rule.law("step", st.tuples(pairs, rates))
def step_is_hebb_with_decay(drawn):
    """One step adds η·y·x to the weights, and takes away η·y²·w."""
    (w, x), eta = drawn
    return call("step", w, x, eta).returns(right.step(w, x, eta))


def turns_sideways(reply, *, w):
    along = (as_array(reply, w.shape) - w) @ w
    require(abs(along) < 1e-5, f"moved the weights by {show(along)} along their own direction")


# A step that does nothing obeys this law too, so it does not earn points alone.
@rule.law("step", st.tuples(unit_vectors(), decimals(5), rates), alone=False)
def unit_weights_only_turn(drawn):
    """Weights of length 1 change only at right angles to themselves."""
    w, x, eta = drawn
    return call("step", w, x[: len(w)], eta).satisfies(turns_sideways, w=w)


# Each deck also gets a long, slow run of its own, which exposes a cap on the epochs or an early stop.
long_runs = st.tuples(
    st.tuples(decimals(2, limit=0.5, zero=False), decimals((3, 2), limit=1.0, zero=False)),
    st.just(0.001),
    st.integers(120, 150),
)


@rule.law("train", st.tuples(tables, rates, st.integers(0, 4)), examples=[long_runs])
def training_equals_its_steps(drawn):
    """Training takes one step for each row, in order, for exactly the given number of epochs."""
    (w, X), eta, epochs = drawn
    return call("train", w, X, eta, epochs).returns(right.train(w, X, eta, epochs))


def points_along(reply, *, axis):
    w = as_array(reply, axis.shape)
    gap = min(np.linalg.norm(w - axis), np.linalg.norm(w + axis))
    require(gap < 0.05, f"ended at {show(w)}, which is not near ±{show(axis)}")


@rule.law("train", unit_vectors(), count=10)
def training_finds_the_principal_axis(axis):
    """Training ends near the vector of length 1 along which the rows spread most."""
    # The rows are built around the axis, so the answer is known without running the model.
    across = np.eye(len(axis))[0] - axis[0] * axis
    X = np.array([2 * axis, across / 2, -2 * axis, -across / 2])
    return call("train", (axis / 4 + across / 2).round(2), X, 0.05, 30).satisfies(points_along, axis=axis)


# A mistake replaces some of the model's methods. A student whose code behaves the same gets the explanation.
rule.mistake(
    "plain-hebb",
    "This is Hebb's rule alone, under which the weights grow without limit. Oja's rule also takes "
    "something away from them.",
    decay=lambda m, w, y: 0,
)
rule.mistake(
    "decay-lacks-a-factor",
    "Your decay is not in proportion to the square of the output. Multiply out the bracket in the rule, "
    "and count the factors of y.",
    {"decay": lambda m, w, y: y * w},
    {"decay": lambda m, w, y: w},
)
rule.mistake(
    "decay-added",
    "You add the decay, so it makes the weights grow faster. It is what holds them back.",
    decay=lambda m, w, y: -(y**2) * w,
)


def rescaled_hebb(model, w, x, eta):
    grown = w + eta * model.output(w, x) * x
    return grown / np.linalg.norm(grown)


rule.mistake(
    "rescaled-instead",
    "You take a Hebbian step and rescale the weights to length 1. Oja's rule only approximates that, and "
    "never divides by the length.",
    step=rescaled_hebb,
)
rule.mistake(
    "epochs-miscounted",
    "You make one pass more or fewer than asked for. Check where your count of epochs starts and stops.",
    {"passes": lambda m, epochs: epochs - 1},
    {"passes": lambda m, epochs: epochs + 1},
)

# The audit requires every law to accept these.
rule.variant("shrink-then-add", step=lambda m, w, x, eta: (1 - eta * (w @ x) ** 2) * w + eta * (w @ x) * x)
rule.variant("single-precision", output=lambda m, w, x: np.float32(w @ x))
