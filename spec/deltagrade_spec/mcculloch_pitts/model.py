"""The roles of running and designing McCulloch-Pitts units, answered by the reference."""

from deltagrade_reference import mcculloch_pitts as reference
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Model, role
from deltagrade_spec.rules import Rule

Unit = tuple[Array, float]
Network = tuple[Array, Array, Array, float]


class McCullochPitts(Model):
    """The right answer to each of the roles of McCulloch-Pitts units."""

    @role
    def fire(self, w: Array, theta: float, X: Array) -> Array:
        return reference.fire(w, theta, X)

    @role
    def fire_with_veto(self, links: Array, theta: float, X: Array) -> Array:
        return reference.fire_with_veto(links, theta, X)

    @role
    def network_output(self, W: Array, thetas: Array, v: Array, theta: float, X: Array) -> Array:
        return reference.network_output(W, thetas, v, theta, X)

    @role
    def and_unit(self, n: int) -> Unit:
        return reference.and_unit(n)

    @role
    def or_unit(self, n: int) -> Unit:
        return reference.or_unit(n)

    @role
    def not_unit(self) -> Unit:
        return reference.not_unit()

    @role
    def pattern_unit(self, pattern: Array) -> Unit:
        return reference.pattern_unit(pattern)

    @role
    def xor_network(self) -> Network:
        return reference.xor_network()

    @role
    def network_for(self, X: Array, t: Array) -> Network:
        return reference.network_for(X, t)


rule = Rule("mcculloch-pitts", McCullochPitts)
