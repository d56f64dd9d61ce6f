"""Fair readings: MRII with any reversal along the input, and MRIII with a nudge each way."""

from collections.abc import Callable

import numpy as np

from deltagrade_reference import madaline_2_3 as reference
from deltagrade_reference.units import Array, net_input, with_bias
from deltagrade_spec.madaline_2_3.model import moving, rule, two_sided


def _creep(w: Array, x: Array) -> Array:
    side = np.sign(net_input(w, x))
    while side * net_input(w, x) > -1e-9:
        w = w - 0.3 * side * with_bias(x)
    return w


MOVES: dict[str, Callable[[Array, Array], Array]] = {
    "just-across": lambda w, x: reference.reverse(w, x, 1e-6),
    "reflection": lambda w, x: reference.reverse(w, x, abs(float(net_input(w, x)))),
    "small-steps": _creep,
    "single-precision": lambda w, x: reference.reverse(w, x).astype(np.float32),
}

for name, move in MOVES.items():
    rule.variant(name, **moving(move))
rule.variant("two-sided-nudge", mriii_step=lambda m, *args: two_sided(*args))
