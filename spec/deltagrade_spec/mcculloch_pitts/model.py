"""The roles of running and designing McCulloch-Pitts units, answered by the reference."""

from deltagrade_reference import mcculloch_pitts as reference
from deltagrade_spec.models import Model, as_method, role
from deltagrade_spec.rules import Rule


class McCullochPitts(Model):
    """The right answer to each of the roles of McCulloch-Pitts units."""

    fire = role(as_method(reference.fire))
    fire_with_veto = role(as_method(reference.fire_with_veto))
    network_output = role(as_method(reference.network_output))
    and_unit = role(as_method(reference.and_unit))
    or_unit = role(as_method(reference.or_unit))
    not_unit = role(as_method(reference.not_unit))
    pattern_unit = role(as_method(reference.pattern_unit))
    xor_network = role(as_method(reference.xor_network))
    network_for = role(as_method(reference.network_for))


rule = Rule("mcculloch-pitts", McCullochPitts)
