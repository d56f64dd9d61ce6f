"""Fair readings of MRI: one dissenter or as many as needed, with any step that reverses it."""

from deltagrade_reference.adaline import delta_step
from deltagrade_reference.madaline import dissenters
from deltagrade_reference.units import Array, Step, net_input, sign, with_bias
from deltagrade_spec.madaline.model import Choice, as_many_as_needed, mri, rule, to_output


def reflect(w: Array, x: Array, t: float, eta: float) -> Array:
    """Moves a unit along its input until its net input has the opposite sign and the same size."""
    return delta_step(w, x, 0.0, 2 / float(1 + x @ x))


def _creep(w: Array, x: Array, t: float, eta: float) -> Array:
    while sign(net_input(w, x)) != t or abs(net_input(w, x)) < 1e-9:
        w = delta_step(w, x, t, eta / 4)
    return w


def _by_increments(w: Array, x: Array, t: float, eta: float) -> Array:
    while t * net_input(w, x) < 1e-9:
        w = w + 0.5 * t * with_bias(x) * eta
    return w


CHOICES: dict[str, Choice] = {
    "one": lambda W, a, t, needed: dissenters(a, t)[:1],
    "needed": as_many_as_needed,
}
MOVES: dict[str, Step] = {
    "delta-step": delta_step,
    "just-across": to_output(1e-6),
    "small-margin": to_output(0.1),
    "to-the-target": to_output(1.0),
    "reflection": reflect,
    "small-steps": _creep,
    "fixed-increments": _by_increments,
}

for how_many, choose in CHOICES.items():
    for how_far, move in MOVES.items():
        if (choose, move) != (as_many_as_needed, delta_step):
            rule.variant(f"{how_many}-{how_far}", **mri(choose, move))
