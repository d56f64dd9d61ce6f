"""Fair readings: MRII with any reversal along the input, and MRIII with a nudge each way."""

import numpy as np

from deltagrade_reference import madaline_2_3 as reference
from deltagrade_reference.units import Array, net_input, with_bias
from deltagrade_spec.madaline_2_3.model import moving, rule, two_sided


def _creep(w: Array, x: Array) -> Array:
    side = np.sign(net_input(w, x))
    while side * net_input(w, x) > -1e-9:
        w = w - 0.3 * side * with_bias(x)
    return w


rule.variant("just-across", **moving(lambda w, x: reference.reverse(w, x, 1e-6)))
rule.variant("reflection", **moving(lambda w, x: reference.reverse(w, x, abs(float(net_input(w, x))))))
rule.variant("small-steps", **moving(_creep))
rule.variant("single-precision", **moving(lambda w, x: reference.reverse(w, x).astype(np.float32)))
rule.variant("two-sided-nudge", mriii_step=lambda m, *args: two_sided(*args))
