"""Judges of a design. The weights are the student's choice, so only its truth table counts.

Running a unit on given rows is an exercise, and judges travel in the handout. So these take no rows. They
list every total that the weights can make, which is out of reach for the wide cases of those exercises.
"""

import math
import zlib
from typing import Any

import numpy as np

from deltagrade_spec.judging import Array, Miss, as_array, as_parts, show

# So that ten weights of 0.1 reach a threshold of 1, as they do on paper.
ROUNDING = 1e-14


def totals(weights: Array) -> Array:
    """The total of each subset of the weights, in the order of a truth table."""
    found = np.zeros(1)
    for weight in weights[::-1]:
        found = np.concatenate([found, found + weight])
    return found


def breaches(
    hidden: list[tuple[Array, float]] | None, top: tuple[Array, float], table: Array, reading: str
) -> Array:
    """The lines of the table that the design breaks. Without a hidden layer, `top` sees the inputs."""
    sign = -1 if reading == "as-bias" else 1

    def short(total: Array, size: Array, level: float) -> Array:
        gap, doubt = sign * level - total, ROUNDING * size
        return np.asarray(gap >= -doubt if reading == "strictly" else gap > doubt)

    v, theta = top
    if hidden is not None:
        shares = np.array(
            [
                np.where(short(totals(w), totals(np.abs(w)), level), 0.0, share)
                for (w, level), share in zip(hidden, v, strict=True)
            ]
        ).reshape(len(hidden), len(table))
        total, size = shares.sum(axis=0), np.abs(shares).sum(axis=0)
    else:
        total, size = totals(v), totals(np.abs(v))
    return np.flatnonzero(short(total, size, theta) == (table > 0))


def compare(
    reply: Any, hidden: list[tuple[Array, float]] | None, top: tuple[Array, float], table: Array
) -> None:
    """Raises a Miss at the first row on which the design differs from the truth table."""
    wrong = breaches(hidden, top, table, "as-stated")
    if wrong.size:
        # Two designs fail alike if one misreading makes both right, or else if their tables agree.
        readings = [how for how in ("strictly", "as-bias") if not breaches(hidden, top, table, how).size]
        row, due = [int(bit) for bit in np.binary_repr(wrong[0], inputs_of(table))], table[wrong[0]]
        raise Miss(
            f"returned {show(tuple(reply))}, which gives {show(1 - due)} for the inputs {show(row)}; "
            f"it should give {show(due)}",
            trait=readings[0] if readings else f"{zlib.crc32(str(wrong.tolist()).encode()):x}",
        )


def inputs_of(table: Array) -> int:
    """How many inputs a truth table has."""
    return len(table).bit_length() - 1


def unit_has_table(reply: Any, *, table: Array) -> None:
    """Judges that a unit's weights and threshold give the truth table."""
    w, theta = as_parts(reply, 2)
    compare(reply, None, (as_array(w, (inputs_of(table),)), float(as_array(theta, ()))), table)


def network_has_table(reply: Any, *, table: Array) -> None:
    """Judges that a network of two layers gives the truth table."""
    W, thetas, v, theta = as_parts(reply, 4)
    units = as_array(thetas).size
    hidden = list(zip(as_array(W, (units, inputs_of(table))), as_array(thetas, (units,)), strict=True))
    compare(reply, hidden, (as_array(v, (units,)), float(as_array(theta, ()))), table)


def unit_singles_out(reply: Any, *, pattern: Array, fires: bool) -> None:
    """Judges that a unit treats the pattern in one way and every other row in the other, without a table."""
    parts = as_parts(reply, 2)
    w, theta = as_array(parts[0], pattern.shape), float(as_array(parts[1], ()))
    # The hardest other row differs in each input that takes the sum towards the pattern's side, or in one.
    gains = np.where(pattern > 0, -w, w) * (1 if fires else -1)
    changed = gains > 0 if gains.max() > 0 else np.arange(len(w)) == gains.argmax()
    for row, due in ((pattern > 0, fires), ((pattern > 0) != changed, not fires)):
        if (theta - math.fsum(w[row]) <= ROUNDING * math.fsum(np.abs(w[row]))) != due:
            raise Miss(
                f"returned {show(tuple(reply))}, which gives {int(not due)} for the inputs {show(1 * row)}, "
                f"of which {row.sum()} are 1; it should give {int(due)}"
            )
