"""Edge cases for one unit with its rows, which most rules share."""

import numpy as np

from deltagrade_reference.units import net_input, with_bias
from deltagrade_spec.edges import (
    GUARD,
    HAIR,
    LARGE,
    MANY,
    MOST,
    SMALL,
    SOME,
    Chance,
    Edge,
    any_signs,
    edge,
    halves,
    mapped,
    reals,
    times,
    twice,
)
from deltagrade_spec.judging import Array
from deltagrade_spec.strategies import Sample


def sample_of(chance: Chance, rows: int, n: int = 2, *, w: float = 1.0, X: float = 1.0) -> Sample:
    """So many rows of `n` inputs. `w` and `X` are the scales of the weights and the inputs."""
    return Sample(reals(chance, n + 1, w), reals(chance, (rows, n), X), any_signs(chance, rows))


def _with_small_weights(chance: Chance, rows: int) -> Sample:
    """The last weight is far smaller still, and no step changes it."""
    sample = sample_of(chance, rows, 3, w=SMALL)
    sample.w[-1], sample.X[:, -1] = times(sample.w[-1], 0.01), 0
    return sample


def _with_small_inputs(chance: Chance, rows: int) -> Sample:
    sample = sample_of(chance, rows, X=SMALL)
    sample.w[0] = times(sample.w[0], SMALL)
    return sample


def _with_a_zero_row(chance: Chance, rows: int) -> Sample:
    sample = sample_of(chance, rows)
    sample.X[rows // 2] = 0
    return sample


def _in_halves(chance: Chance, rows: int, n: int) -> Sample:
    """The 0.1 keeps every net input clear of zero."""
    w = halves(chance, n + 1)
    w[0] = round(w[0] + 0.1, 1)
    return Sample(w, halves(chance, (rows, n)), any_signs(chance, rows))


def _with_repeats(chance: Chance) -> Sample:
    w, X, t = sample_of(chance, 2)
    return Sample(w, X[[0, 0, 1, 0, 1]], np.append(t[[0, 0, 1, 0]], -t[1]))


def sample_edges(rows: int = 3, most_rows: int = MOST, *, small_inputs: bool = True) -> list[Edge]:
    """Samples of so many rows, apart from those that have up to `most_rows`. One row stays one row."""
    edges = [
        *edge("large", lambda c: sample_of(c, rows, w=LARGE), lambda c: sample_of(c, rows, X=LARGE)),
        *edge("small", lambda c: _with_small_weights(c, rows)),
        *(edge("small", lambda c: _with_small_inputs(c, rows)) if small_inputs else []),
        *edge(
            "inputs", lambda c: sample_of(c, min(rows, 2), 12), lambda c: _in_halves(c, min(rows, 5), MANY)
        ),
        *edge("zeros", lambda c: _with_a_zero_row(c, rows)),
    ]
    if rows == 1:
        return edges
    longest = edge("rows", lambda c: _in_halves(c, SOME, 1), lambda c: _in_halves(c, most_rows, 1))
    return edges + longest + edge("repeats", _with_repeats)


ZERO_WEIGHTS = edge("zeros", lambda chance: sample_of(chance, 1)._replace(w=np.zeros(3)))


def is_clear(w: Array, X: Array) -> Array:
    """For each row, whether neither single precision nor a guard can change the sign of its net input."""
    return np.asarray(np.abs(net_input(w, X)) > 2 * GUARD + 1e-5 * (np.abs(with_bias(X)) @ np.abs(w)))


def _clear_rows(sample: Sample) -> Sample:
    clear = is_clear(sample.w, sample.X)
    return Sample(sample.w, sample.X[clear], sample.t[clear])


def close_call(chance: Chance, side: float) -> Sample:
    """One row whose net input is on this side of zero, by a hair."""
    w, X = halves(chance, 3), halves(chance, (1, 2))
    w[0] = side / 2 - X[0] @ w[1:]
    return Sample(times(w, HAIR), X, np.array([side]))


def class_edges(rows: int = 24, most_rows: int = MOST) -> list[Edge]:
    """Samples whose rows all have a clear class. A fault changes few classes, so there are many rows."""
    edges = mapped(sample_edges(rows, most_rows), _clear_rows)
    edges += edge("small", lambda c: close_call(c, 1.0), lambda c: close_call(c, -1.0))
    return [Edge(each.kind, each.strategy.filter(lambda sample: len(sample.X) > 0)) for each in edges]


def _stable_run(sample: Sample) -> tuple[Sample, float, int]:
    longest = float(np.sum(with_bias(sample.X) ** 2, axis=1).max())
    # Small weights get a small rate. So do many rows, or the last would wipe out what the first taught.
    eta = min(0.5, 10 / len(sample.X), float(np.abs(sample.w).max())) / longest
    return sample, float(f"{eta:.1g}"), 1 if len(sample.X) >= SOME else 3


def training_edges(most_rows: int) -> list[Edge]:
    """Samples, each with a rate at which no step overshoots, and a few epochs."""
    from_any_start = twice(
        lambda chance: Sample(reals(chance, 2), np.array([[1.0], [-0.5]]), np.array([-1.0, 1.0]))
    )
    return mapped(sample_edges(3, most_rows, small_inputs=False) + from_any_start, _stable_run)
