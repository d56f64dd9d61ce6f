"""The roles of a Madaline whose every layer adapts, answered by the reference."""

from collections.abc import Callable

from deltagrade_reference import madaline_2_3 as reference
from deltagrade_reference.madaline_2_3 import Layers
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Model, as_method, role
from deltagrade_spec.rules import Methods, Rule


class LayeredMadaline(Model):
    """The right answer to each of the roles of MRII and MRIII."""

    network_output = role(as_method(reference.network_output))
    trial_errors = role(as_method(reference.trial_errors))

    @role
    def mrii_step(self, layers: Layers, x: Array, t: Array) -> Layers:
        return reference.mrii_step(layers, x, t)

    nudged_error = role(as_method(reference.nudged_error))
    mriii_step = role(as_method(reference.mriii_step))


def moving(move: Callable[[Array, Array], Array]) -> Methods:
    """MRII with another way of reversing a unit, right or wrong."""
    return {"mrii_step": lambda m, layers, x, t: reference.mrii_step(layers, x, t, move=move)}


def two_sided(layers: Layers, x: Array, t: Array, eta: float, nudge: float) -> Layers:
    """MRIII with a nudge each way, which is the mean of the two one-sided steps."""
    up, down = (reference.mriii_step(layers, x, t, eta, side * nudge) for side in (1, -1))
    return [(one + other) / 2 for one, other in zip(up, down, strict=True)]


rule = Rule("madaline-2-3", LayeredMadaline)
