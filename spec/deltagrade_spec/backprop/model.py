"""The roles of a sigmoid unit and of a network of them, answered by the reference."""

from deltagrade_reference import backprop as reference
from deltagrade_reference.backprop import Layers
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Model, role
from deltagrade_spec.rules import Rule


class Backprop(Model):
    """The right answer to each of backpropagation's roles."""

    @role
    def sigmoid(self, a: Array) -> Array:
        return reference.sigmoid(a)

    @role
    def sigmoid_step(self, w: Array, x: Array, t: float, eta: float) -> Array:
        return reference.sigmoid_step(w, x, t, eta)

    @role
    def forward(self, layers: Layers, x: Array, linear: bool) -> list[Array]:
        return reference.forward(layers, x, linear)

    @role
    def backprop_step(self, layers: Layers, x: Array, t: Array, eta: float, linear: bool) -> Layers:
        return reference.backprop_step(layers, x, t, eta, linear)

    @role
    def train(self, layers: Layers, X: Array, T: Array, eta: float, epochs: int, linear: bool) -> Layers:
        return reference.train(layers, X, T, eta, epochs, linear, step=self.backprop_step)


rule = Rule("backprop", Backprop)
