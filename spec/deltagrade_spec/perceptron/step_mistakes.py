"""Known mistakes in a single step, in each of its forms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deltagrade_reference.units import Array, net_input, sign, with_bias
from deltagrade_spec.conventions import coded
from deltagrade_spec.perceptron.model import Perceptron, rule, side_of, step_size
from deltagrade_spec.rules import Methods


def spoiling(spoil: Callable[[Array, float], Any]) -> Methods:
    """A change of `spoil(the right change, the target)`."""
    return {"learn": lambda m, w, x, t, eta: w + spoil(m.corrected(w, x, t, eta) - w, t)}


def adding(factor: Callable[[float, Array], Any]) -> Methods:
    """A change of η × `factor(t, a)` × the row."""
    return {"learn": lambda m, w, x, t, eta: w + eta * factor(t, net_input(w, x)) * with_bias(x)}


def with_binary_output(factor: Callable[[float, Array], Any]) -> Methods:
    """A change of η × `factor(t, y)` × the row for a 0/1 output, which is a mistake only beside ±1 targets."""
    mixed = adding(lambda t, a: factor(t, a >= 0))["learn"]

    def learn(model: Perceptron, w: Array, x: Array, t: float, eta: float) -> Any:
        step = mixed if model.conventions["labels"] == "bipolar" else Perceptron.corrected
        return step(model, w, x, t, eta)

    return {"learn": learn}


def correcting_if(condition: Callable[[Array], Any]) -> Methods:
    """A full correction whenever `condition(t·a)` holds."""
    step = in_the_zone(lambda t, a, theta: condition(t * a))["dead_zone_step"]
    # The dead zone has its own test for a mistake, and its own ways of getting that wrong.
    return {"learn": lambda m, *row: step(m, *row, 0.0), **in_the_zone(lambda t, a, theta: t * a <= theta)}


def _adds_the_output(model: Perceptron, w: Array, x: Array, t: float, eta: float) -> Array:
    output = coded(-side_of(t), model.conventions)
    return np.asarray(w + (model.corrected(w, x, t, eta) - w) * side_of(t) * output)


def in_the_zone(condition: Callable[[float, Array, float], Any]) -> Methods:
    """A dead-zone step that corrects whenever `condition(±1, a, θ)` holds."""

    def step(model: Perceptron, w: Array, x: Array, t: float, eta: float, theta: float) -> Array:
        wrong = bool(condition(side_of(t), net_input(w, x), theta))
        return w + wrong * step_size(eta, model.conventions) * side_of(t) * with_bias(x)

    return {"dead_zone_step": step}


def pooling(pool: Callable[[Array, Array], Any]) -> Methods:
    """A layer whose units move by η × `pool(t, y)` × the row."""

    def step(model: Perceptron, W: Array, x: Array, t: Array, eta: float) -> Any:
        row = with_bias(x)
        factors = np.broadcast_to(pool(sign(t - 0.5), sign(W @ row)), t.shape)
        return W + step_size(eta, model.conventions) * np.outer(factors, row)

    return {"layer_step": step}


rule.mistake(
    "learns-when-right",
    "Your weights move even when the row is classified correctly; that is Hebb's rule. A perceptron looks "
    "at its own output first, and learns only from a mistake.",
    correcting_if(lambda margin: True),
)
rule.mistake(
    "linear-error",
    "The size of your step depends on how far the net input is from the target; that is Adaline's rule. A "
    "perceptron knows only its class, after the threshold, so all its corrections are equally strong.",
    adding(lambda t, a: t - a),
    adding(lambda t, a: (t - a) / 2),
    adding(lambda t, a: (t - a) * (sign(a) != side_of(t))),
)
rule.mistake(
    "follows-own-output",
    "On a mistake you move towards the class that you predicted, which makes the mistake worse. The "
    "direction comes from the target.",
    {"learn": _adds_the_output},
    spoiling(lambda change, t: -change),
    spoiling(lambda change, t: -2 * change),
)
rule.mistake(
    "tie-never-teaches",
    "You treat a net input of exactly zero as correct for both classes. Starting from zero weights, every "
    "row is such a tie, so learning never begins.",
    correcting_if(lambda margin: margin < 0),
)
rule.mistake(
    "corrects-positives-only",
    "You correct a positive row that was missed, but not a negative row that was let in. Both are mistakes, "
    "and they pull in opposite directions.",
    spoiling(lambda change, t: change * (t != -1)),
)
rule.mistake(
    "codings-mixed",
    "Your unit outputs 0 or 1, while the targets are −1 or +1. An output of 0 never equals −1, so negative "
    "rows count as mistakes for ever.",
    with_binary_output(lambda t, y: t - y),
    with_binary_output(lambda t, y: (t - y) / 2),
    with_binary_output(lambda t, y: t * (t != y)),
)
rule.mistake(
    "zero-target-teaches-nothing",
    "A row whose target is 0 never changes your weights, as happens if you multiply the row by the target. "
    "With 0/1 labels, the direction has to come from the difference between the target and the output.",
    spoiling(lambda change, t: change * (t != 0)),
)
rule.mistake(
    "bias-never-learns",
    "Your bias never changes, so the boundary can turn but not shift. The bias is a weight like the others, "
    "with an input that is always 1.",
    spoiling(lambda change, t: np.array([0.0, *change[1:]])),
)
rule.mistake(
    "step-doubled",
    "Your corrections are twice the size asked for. With ±1 labels, t − y is ±2 on a mistake, where t alone "
    "is ±1.",
    spoiling(lambda change, t: 2 * change),
)
rule.mistake(
    "rate-ignored",
    "Your corrections are the same size whatever η is. The learning rate scales the whole step.",
    learn=lambda m, w, x, t, eta: m.corrected(w, x, t, 1.0),
)
rule.mistake(
    "tie-always-teaches",
    "You count a net input of exactly zero as a mistake for both classes. Some books do, but here a tie "
    "belongs to one class, and a row of that class is then already right.",
    correcting_if(lambda margin: margin <= 0),
)
rule.mistake(
    "threshold-ignored",
    "You correct only rows on the wrong side of zero. With a threshold, a row on the right side still "
    "teaches until it is clear of the dead zone.",
    in_the_zone(lambda t, a, theta: t * a <= 0),
    in_the_zone(lambda t, a, theta: sign(a) != t),
)
rule.mistake(
    "threshold-on-one-side",
    "You have moved the boundary to θ, so negative rows inside the dead zone count as right. The zone "
    "reaches from −θ to θ, and no row inside it is right.",
    in_the_zone(lambda t, a, theta: sign(a - theta) != t),
    in_the_zone(lambda t, a, theta: -sign(theta - a) != t),
)
rule.mistake(
    "edge-of-zone-passes",
    "A row exactly on the edge of the dead zone is still inside it. Check whether your comparison is strict.",
    in_the_zone(lambda t, a, theta: t * a < theta),
)
rule.mistake(
    "pooled-error",
    "One unit's mistake moves the others too. The units of a layer share the input and nothing else: each "
    "has its own output, its own target and its own correction.",
    pooling(lambda t, y: t * (t != y).any()),
    pooling(lambda t, y: np.sum(t - y) / 2),
    pooling(lambda t, y: np.sum(t - y)),
    pooling(lambda t, y: np.mean(t - y) / 2),
)
rule.mistake(
    "divides-by-squared-length",
    "You divide by the squared length of the row, so long rows now count for less than short ones. Dividing "
    "by the length itself makes every correction equally long.",
    normalised_step=lambda m, w, x, t, eta: m.learn(w, x, t, eta / (1 + x @ x)),
)
rule.mistake(
    "length-without-bias-input",
    "Your length leaves out the bias input. The row that is added has a 1 in front, which counts towards "
    "its length and keeps that from ever being zero.",
    normalised_step=lambda m, w, x, t, eta: m.learn(w, x, t, eta / np.linalg.norm(x)),
)
