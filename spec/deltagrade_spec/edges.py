"""Edge cases: the few cases of a law that lie far from the small, tidy ones, each in one respect.

Each is built so that a fault of its kind must show, whatever the seed. Its kind also names that fault.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from deltagrade_spec.judging import Array, Case, Miss, as_parts, expect
from deltagrade_spec.judging.values import TOLERANCE

Kind = Literal[
    "large", "small", "rows", "inputs", "units", "layers", "epochs",
    "setting", "repeats", "zeros", "ties", "order", "fractions", "same", "again",
]  # fmt: skip
Chance = np.random.Generator
Source = st.SearchStrategy[Any] | Callable[[Chance], Any]

LARGE, SMALL = 1e7, 1e-7
GUARD = 1e-9
"""Where two computed values are compared, a tolerance up to this only guards against rounding."""
HAIR = 5e-11
"""The scale of a net input that is only just on one side of zero. A guard of 10⁻¹² does not reach it."""

# Each is just past a round number at which code may stop: 32, 100 and 128, 256, 1,000 and 1,024.
SOME, MANY, VERY_MANY, MOST = 40, 135, 265, 1035
LONG = 105
"""So many epochs, where each is too slow for more."""


# The tolerance, as a share of the largest value due. Single precision drifts in long sums.
_SHARES = {
    "large": 1e-5,
    "small": 1e-5,
    **dict.fromkeys(("rows", "inputs", "units", "layers", "epochs"), 1e-4),
}


@dataclass(frozen=True)
class Edge:
    """An item of a law's `examples`, which gives each deck one case of this kind."""

    kind: Kind
    strategy: st.SearchStrategy[Any]


def by_chance(make: Callable[[Chance], Any]) -> st.SearchStrategy[Any]:
    """What `make` builds with a numpy generator. Hypothesis's own draws are too short and too often zero."""
    return st.binary(min_size=8, max_size=8).map(lambda seed: make(np.random.default_rng(list(seed))))


def edge(kind: Kind, *sources: Source) -> list[Edge]:
    """An edge for each source, which is a strategy or a function of a numpy generator."""
    return [Edge(kind, each if isinstance(each, st.SearchStrategy) else by_chance(each)) for each in sources]


def twice(source: Source) -> list[Edge]:
    """Two cases from a source that varies only one argument, which shows a cache that overlooks that one."""
    return edge("again", source, source)


def mapped(edges: Iterable[Edge], change: Callable[[Any], Any]) -> list[Edge]:
    """The same edges, with `change` applied to each value."""
    return [Edge(each.kind, each.strategy.map(change)) for each in edges]


def beside(edges: Iterable[Edge], *others: Any) -> list[Edge]:
    """The same edges, with each value at the front of a tuple of these others."""
    return mapped(edges, lambda value: (value, *others))


def with_rates(edges: Iterable[Edge]) -> list[Edge]:
    """Each value with a rate. A small value gets a small rate, or the step would swamp it."""
    return [paired for each in edges for paired in beside([each], SMALL if each.kind == "small" else 0.25)]


def times(values: Any, scale: float) -> Array:
    """The values multiplied by a power of ten, and still short to write."""
    scaled = [float(f"{value * scale:.12g}") for value in np.ravel(values).tolist()]
    return np.reshape(scaled, np.shape(values))


def any_signs(chance: Chance, shape: int | tuple[int, ...]) -> Array:
    """An array of +1 and −1."""
    return np.asarray(chance.choice([-1.0, 1.0], shape))


def reals(chance: Chance, shape: int | tuple[int, ...], scale: float = 1.0, places: int = 3) -> Array:
    """Numbers of either sign from ½ to 2 times `scale`. They have digits enough that sums do not cancel."""
    return times(chance.uniform(0.5, 2, shape).round(places) * any_signs(chance, shape), scale)


def halves(chance: Chance, shape: int | tuple[int, ...]) -> Array:
    """Halves up to ±2, without zero. They add up exactly, and keep a long case short to write."""
    return np.asarray(chance.integers(1, 5, shape) / 2 * any_signs(chance, shape))


def at_edge(case: Case, kind: Kind) -> Case:
    """The case as an edge case. Where it has the default tolerance, that becomes one that suits its kind."""
    if case.judge is expect and "tolerance" not in case.data and kind in _SHARES:
        least = GUARD / 10 if kind in ("large", "small") else TOLERANCE
        case = replace(case, judge=to_scale, data=case.data | {"share": _SHARES[kind], "least": least})
    return replace(case, edge=kind)


def to_scale(reply: Any, *, due: Any, share: float, least: float) -> None:
    """Judges each array of reals to within a `share` of its own largest value, however small that is."""
    if not isinstance(due, tuple | list):
        size = float(np.abs(due).max())
        # A limit on huge values shows grossly, and a slope measured by differences keeps few digits there.
        tolerance = least + (0.01 if size > 1e5 else share) * size
        expect(reply, due, tolerance if np.asarray(due).dtype.kind == "f" else None)
        return
    try:
        for part, ours in zip(as_parts(reply, len(due)), due, strict=True):
            to_scale(part, due=ours, share=share, least=least)
    except Miss:
        expect(reply, due, 0.0)  # To show the whole reply.
        raise
