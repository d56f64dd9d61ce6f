"""The roles of a sigmoid unit and of a network of them, answered by the reference."""

from deltagrade_reference import backprop as reference
from deltagrade_reference.backprop import Layers
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Model, as_method, role
from deltagrade_spec.rules import Rule


class Backprop(Model):
    """The right answer to each of backpropagation's roles."""

    sigmoid = role(as_method(reference.sigmoid))
    sigmoid_step = role(as_method(reference.sigmoid_step))
    forward = role(as_method(reference.forward))
    backprop_step = role(as_method(reference.backprop_step))

    @role
    def train(self, layers: Layers, X: Array, T: Array, eta: float, epochs: int, linear: bool) -> Layers:
        return reference.train(layers, X, T, eta, epochs, linear, step=self.backprop_step)


rule = Rule("backprop", Backprop)
