"""Known mistakes in measuring a slope by a nudge, and in MRIII."""

from collections.abc import Callable

import numpy as np

from deltagrade_reference.madaline_2_3 import Layers, mriii_step, nudged_error, signals
from deltagrade_reference.units import Array, with_bias
from deltagrade_spec.madaline_2_3.model import rule, two_sided
from deltagrade_spec.models import as_method
from deltagrade_spec.rules import Methods


def disturbed(outputs: Callable[[Array, Array, float], Array]) -> Methods:
    """The nudged layer gives `outputs(a, chosen, nudge)`, where `chosen` marks the unit."""

    def error(layers: Layers, x: Array, t: Array, layer: int, unit: int, nudge: float) -> float:
        a = layers[layer] @ with_bias(signals(layers[:layer], x, np.tanh)[-1])
        y = signals(layers[layer + 1 :], outputs(a, np.arange(len(a)) == unit, nudge), np.tanh)[-1]
        return float(np.sum((t - y) ** 2) / 2)

    return {"nudged_error": as_method(error)}


def in_turn(groups: Callable[[int], list[slice]]) -> Methods:
    """Each group of a layer's units is measured on the weights that the group before it left."""

    def step(layers: Layers, x: Array, t: Array, eta: float, nudge: float) -> Layers:
        for layer, W in enumerate(layers):
            for group in groups(len(W)):
                W[group] = mriii_step(layers, x, t, eta, nudge)[layer][group]
        return layers

    return {"mriii_step": as_method(step)}


def _along_new_inputs(layers: Layers, x: Array, t: Array, eta: float, nudge: float) -> Layers:
    updated: Layers = []
    for old, new in zip(layers, mriii_step(layers, x, t, eta, nudge), strict=True):
        updated.append(old + np.outer((new - old)[:, 0], with_bias(signals(updated, x, np.tanh)[-1])))
    return updated


def _biases_kept(layers: Layers, x: Array, t: Array, eta: float, nudge: float) -> Layers:
    pairs = zip(layers, mriii_step(layers, x, t, eta, nudge), strict=True)
    return [np.column_stack([old[:, 0], new[:, 1:]]) for old, new in pairs]


rule.mistake(
    "nudges-the-output",
    "You add the nudge after the tanh, so the unit's own slope is never measured. It belongs in the net "
    "input, which is what the weights change.",
    disturbed(lambda a, chosen, nudge: np.tanh(a) + nudge * chosen),
)
rule.mistake(
    "nudges-the-whole-layer",
    "You nudge every unit of the layer at once, so you cannot tell which one changed the error.",
    disturbed(lambda a, chosen, nudge: np.tanh(a + nudge)),
)
rule.mistake(
    "half-left-out",
    "Your error is twice what it should be. Here it has a half in front.",
    nudged_error=lambda m, *trial: 2 * nudged_error(*trial),
)
rule.mistake(
    "change-not-divided",
    "You use the change in the error itself, so your steps vanish with the nudge. A slope is that change "
    "divided by the nudge.",
    mriii_step=lambda m, layers, x, t, eta, nudge: mriii_step(layers, x, t, eta * nudge, nudge),
)
rule.mistake(
    "climbs-the-error",
    "You move each unit the way that made the error grow. Step against the slope.",
    mriii_step=lambda m, layers, x, t, eta, nudge: mriii_step(layers, x, t, -eta, nudge),
)
rule.mistake(
    "updates-while-measuring",
    "You change some weights before the other units have been measured. Every slope and input belongs to the old "
    "network, so measure them all first.",
    in_turn(lambda units: [slice(unit, unit + 1) for unit in range(units)]),
    in_turn(lambda units: [slice(units)]),
    {"mriii_step": as_method(_along_new_inputs)},
)
rule.mistake(
    "nudge-ignored",
    "You find the exact slope, whatever nudge is given: by calculus, or with a tiny nudge of your own. "
    "MRIII measures with the nudge that it is given.",
    mriii_step=lambda m, layers, x, t, eta, nudge: two_sided(layers, x, t, eta, 1e-5),
)
rule.mistake(
    "bias-never-updated",
    "Your biases never change. Each is a weight like the others, on an input that is always 1.",
    mriii_step=as_method(_biases_kept),
)
