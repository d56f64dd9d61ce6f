"""Known mistakes in a sigmoid, in the passes forwards and backwards, and in the loop around them."""

from collections.abc import Callable

import numpy as np

from deltagrade_reference import backprop as reference
from deltagrade_reference.backprop import Layers, sigmoid, slope
from deltagrade_reference.madaline_2_3 import signals
from deltagrade_reference.units import Array, with_bias
from deltagrade_spec.backprop.model import rule
from deltagrade_spec.loop_mistakes import add_loop_mistakes
from deltagrade_spec.models import as_method
from deltagrade_spec.rules import Methods


def backward(
    *,
    at_output: Callable[[Array], Array] = slope,
    at_hidden: Callable[[Array], Array] = slope,
    through: Callable[[Array, Array], Array] = lambda old, new: old[:, 1:],
    row: Callable[[Array], Array] = with_bias,
) -> Methods:
    """The backward pass with other slopes, other weights to pass δ through, or another row to move along."""

    def backprop_step(layers: Layers, x: Array, t: Array, eta: float, linear: bool) -> Layers:
        *inputs, y = x, *reference.forward(layers, x, linear)
        delta = (t - y) * (1 if linear else at_output(y))
        for depth, below in reversed(list(enumerate(inputs))):
            old, layers[depth] = layers[depth], layers[depth] + eta * np.outer(delta, row(below))
            delta = (through(old, layers[depth]).T @ delta) * at_hidden(below)
        return layers

    return {"backprop_step": as_method(backprop_step)}


def and_one_unit(methods: Methods) -> Methods:
    """The same mistake in `sigmoid_step`, which is the case of one layer of one unit."""
    step = methods["backprop_step"]
    return {**methods, "sigmoid_step": lambda m, w, x, t, eta: step(m, [w[None]], x, t, eta, False)[0][0]}


def _scaled_by(factor: float) -> Methods:
    step = reference.backprop_step
    return and_one_unit(
        {"backprop_step": lambda m, W, x, t, eta, linear: step(W, x, t, factor * eta, linear)}
    )


def _with_layers(change: Callable[[Array], Array]) -> Methods:
    return {"forward": lambda m, layers, x, linear: reference.forward(list(map(change, layers)), x, linear)}


def _in_batches(layers: Layers, X: Array, T: Array, eta: float, epochs: int, linear: bool) -> Layers:
    for _ in range(epochs):
        moved = [reference.backprop_step(layers, x, t, eta, linear) for x, t in zip(X, T, strict=True)]
        layers = [W + sum(new[depth] - W for new in moved) for depth, W in enumerate(layers)]
    return layers


def _slope_even_if_linear(layers: Layers, x: Array, t: Array, eta: float, linear: bool) -> Layers:
    y = reference.forward(layers, x, linear)[-1]
    return reference.backprop_step(layers, x, y + (t - y) * slope(y) if linear else t, eta, linear)


def _slope_of_output(y: Array) -> Array:
    return slope(sigmoid(y))


rule.mistake(
    "sigmoid-mirrored",
    "Your sigmoid falls where it should rise. A large net input should give nearly 1; check the exponent's "
    "sign.",
    sigmoid=lambda m, a: sigmoid(-a),
)
rule.mistake(
    "sigmoid-without-brackets",
    "You divide by the 1 alone, and add the exponential afterwards. The whole sum belongs below the line.",
    sigmoid=lambda m, a: 1 + np.exp(-a),
)
rule.mistake(
    "bipolar-sigmoid",
    "Your sigmoid runs from −1 to +1. The one in this assignment runs from 0 to 1.",
    {"sigmoid": lambda m, a: np.tanh(a)},
    {"sigmoid": lambda m, a: np.tanh(a / 2)},
)
rule.mistake(
    "sigmoid-too-steep",
    "Your sigmoid rises twice as fast as it should. Written with tanh, it needs half the net input.",
    sigmoid=lambda m, a: sigmoid(2 * a),
)
rule.mistake(
    "input-among-the-outputs",
    "Your list begins with x itself. It should hold one array for each layer, and nothing else.",
    forward=lambda m, layers, x, linear: [x, *reference.forward(layers, x, linear)],
)
rule.mistake(
    "bias-left-out",
    "Your units leave out their bias, which is the first weight in each row.",
    _with_layers(lambda W: W * (np.arange(W.shape[1]) > 0)),
)
rule.mistake(
    "bias-last",
    "You treat the last weight in each row as the bias. Here it is the first.",
    _with_layers(lambda W: np.roll(W, 1, axis=1)),
)
rule.mistake(
    "every-layer-linear",
    "When `linear` is true, you drop the sigmoid from every layer, and linear layers add up to just one. "
    "Only the last layer loses its sigmoid.",
    forward=lambda m, layers, x, linear: (
        signals(layers, x, np.positive)[1:] if linear else reference.forward(layers, x, False)
    ),
)
rule.mistake(
    "linear-ignored",
    "You treat the last layer as sigmoid even when `linear` is true. Then its output is its net input, and "
    "its slope is 1.",
    {"forward": lambda m, layers, x, linear: reference.forward(layers, x, False)},
    {"backprop_step": lambda m, layers, x, t, eta, linear: reference.backprop_step(layers, x, t, eta, False)},
    {"backprop_step": as_method(_slope_even_if_linear)},
    {"train": lambda m, layers, X, T, eta, epochs, linear: reference.train(layers, X, T, eta, epochs, False)},
)
rule.mistake(
    "output-slope-missing",
    "Your output's δ is the bare gap t − y, as for Adaline. A change in the net input reaches the output "
    "through the sigmoid, so the squared error's gradient also has the factor f′(a).",
    and_one_unit(backward(at_output=np.ones_like)),
    backward(at_output=np.ones_like, at_hidden=np.ones_like),
)
rule.mistake(
    "hidden-slope-missing",
    "Your hidden units take their δ straight from the layer above. Each has a sigmoid of its own, whose "
    "slope scales what it receives.",
    backward(at_hidden=np.ones_like),
)
rule.mistake(
    "sigmoid-applied-twice",
    "You take the slope at the unit's output, as if that were its net input, so the sigmoid is applied "
    "twice. The output is already f(a).",
    and_one_unit(backward(at_output=_slope_of_output, at_hidden=_slope_of_output)),
    backward(at_hidden=_slope_of_output),
)
rule.mistake(
    "passes-back-through-new-weights",
    "You update a layer and then pass δ back through its new weights. The gradient belongs to the network "
    "that made the output, so every δ needs the old ones.",
    backward(through=lambda old, new: new[:, 1:]),
)
rule.mistake(
    "passes-back-through-the-bias",
    "Your hidden units get their neighbours' share of the error. The first column holds the biases, which "
    "lead back to no unit, so that is the column to leave out.",
    backward(through=lambda old, new: old[:, :-1]),
)
rule.mistake(
    "hidden-layers-frozen",
    "Only your last layer learns. The point of backpropagation is that the error reaches the layers before "
    "it.",
    backward(at_hidden=np.zeros_like),
)
rule.mistake(
    "bias-never-updated",
    "Your biases never change. Each is a weight like the others, on an input that is always 1.",
    and_one_unit(backward(row=lambda below: np.concatenate([[0.0], below]))),
)
rule.mistake(
    "climbs-the-error",
    "You go up the gradient, so the error grows. With δ made from t − y, the step is added.",
    _scaled_by(-1),
)
rule.mistake(
    "step-doubled",
    "Your steps are twice too long. The error has a half in front, which cancels the 2 from the square.",
    _scaled_by(2),
)
rule.mistake(
    "batch-for-online",
    "You update once for each epoch. Here the weights move after every row, so each row meets the weights "
    "that the row before it left.",
    train=as_method(_in_batches),
)
rule.mistake(
    "one-epoch-only",
    "You get one epoch's worth of learning, however many are asked for. Do you return from inside the loop?",
    {"train": lambda m, layers, X, T, eta, n, linear: reference.train(layers, X, T, eta, min(n, 1), linear)},
    {
        "train": lambda m, layers, X, T, eta, n, linear: (
            reference.train(layers, X, T, eta, 1, linear) if n else None
        )
    },
)
add_loop_mistakes(rule, "train")
