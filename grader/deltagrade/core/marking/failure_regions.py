"""Naming a fault from where it shows: only at one kind of edge, past some size, or after other calls."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from deltagrade.core.deck import Role
from deltagrade_spec.judging.verdicts import Verdict

Diagnosis = tuple[str, str]
"""A name and an explanation."""

KEEPS_STATE = (
    "shared-state",
    "Your result depends on the calls that came before. Look for a global, a cache, a default argument or a "
    "class attribute that keeps something from one use to the next.",
)

_FIXED = "Look for a fixed size, a slice or a loop that stops short, or a count in a type that overflows."

# For each kind of edge: the other kinds at which the same fault may show, its name and its explanation.
_EDGE_FAULTS = {
    "again": ("", *KEEPS_STATE),
    "same": (
        "",
        "same-array-twice",
        "Your code goes wrong when two arguments are equal, or are the very same array. That is no special "
        "case: the formula is the same, on the diagonal too.",
    ),
    "order": (
        "fractions large small repeats inputs",
        "assumes-the-layout",
        "Your code is right only when the rows have their usual values, in their usual order. Read them from "
        "the argument on every call, and not from a row's number or from an earlier call.",
    ),
    "ties": (
        "zeros",
        "ties-mishandled",
        "Your code is right except where two values are exactly equal. Check which one it then chooses, and "
        "that it chooses only one. Looking a value up again can find its twin.",
    ),
    "repeats": (
        "rows zeros",
        "repeats-mishandled",
        "Your code goes wrong when a row or a value occurs more than once. Each occurrence counts, so do not "
        "drop repeats, or look a row up by its value.",
    ),
    "epochs": (
        "small again",
        "stops-early",
        "Your training is right in short runs, but stops before it should. Look for a cap on the passes, or "
        "a test that stops or skips once the error or the change is small, or no longer falls. A count that "
        "is capped, or that overflows its type, does the same, and so does keeping an earlier pass's weights.",
    ),
    "large": (
        "rows inputs units layers epochs setting",
        "large-values-limited",
        "Your code is right for ordinary numbers, but not for large ones. Look for a clip, a cap, a search "
        "that starts from a fixed “best so far”, or a type that overflows. No such limit is asked for.",
    ),
    "small": (
        "rows inputs units layers epochs setting zeros fractions",
        "small-values-lost",
        "Your code is right for ordinary numbers, but loses small values or small differences. Look for "
        "rounding or a conversion to whole numbers, a tolerance, an added constant, or a test that skips or stops "
        "when something is small.",
    ),
    "rows": ("", "fixed-size", f"Your code is right for a few rows, but not for many. {_FIXED}"),
    "layers": ("", "fixed-size", f"Your code is right for a few layers, but not for many. {_FIXED}"),
    "units": ("setting", "fixed-size", f"Your code is right for a few units, but not for many. {_FIXED}"),
    "inputs": (
        "rows units layers",
        "fixed-size",
        "Your code is right for small sizes, but not for large ones. Look for a fixed size, a loop that stops "
        "short, or a number that suits only a few inputs.",
    ),
    "setting": (
        "",
        "setting-limited",
        "Your code is right for the usual settings, but not for an unusually large or small one. Use each "
        "number as it is given, with no cap or floor.",
    ),
    "fractions": (
        "",
        "fractions-lost",
        "Your code is right for round numbers, but not for those between. Look for rounding, or a conversion "
        "to whole numbers.",
    ),
    "zeros": (
        "",
        "zero-mishandled",
        "Your code goes wrong when a row, a weight or a value is exactly zero. Zero is a number like any "
        "other here: do not skip it, replace it or divide by it.",
    ),
}

LUCK = 0.001
"""A pattern is believed only if it is less likely than this to arise by chance."""


def by_edges(ordinary: Sequence[Verdict], edges: Sequence[tuple[str, Verdict]]) -> Diagnosis | None:
    """The fault that goes with the kind of edge at which a function fails, if it is otherwise right."""
    failed = [kind for kind, verdict in edges if verdict.miss]
    # An ordinary case may stray to large or small values, so a few failures there are allowed beside several at edges.
    strays = sum(bool(verdict.miss) for verdict in ordinary)
    may_stray = len(failed) > 1 and {"large", "small", "epochs"}.intersection(failed)
    if strays > (len(ordinary) / 10 if may_stray else 0):
        return None
    for kind, (others, name, explanation) in _EDGE_FAULTS.items():
        if kind in failed and set(failed) <= {kind, *others.split()}:
            return name, explanation
    return None


def by_size(role: Role, verdicts: Sequence[Verdict]) -> Diagnosis | None:
    """The fault of a function that is right up to some size of an argument, and wrong beyond it."""
    measured = [
        (
            dict(
                pair
                for each in zip(role.parameters, verdict.case.calls[0].args, strict=False)
                for pair in _sizes(*each)
            ),
            verdict.miss is None,
        )
        for verdict in verdicts
    ]
    found = []
    for words in {words for sizes, _ in measured for words in sizes}:
        cases = [(sizes[words], passed, min(sizes.values())) for sizes, passed in measured if words in sizes]
        least = min((size for size, passed, _ in cases if not passed), default=0)
        # With a size of one anywhere, or a single pass, many unrelated faults do not show.
        below = [size for size, _, smallest in cases if size < least and smallest >= 2]
        rate = float(np.mean([passed for size, passed, _ in cases if size >= least]))
        if len(below) >= 4 and rate <= 0.4 and max(rate, 0.1) ** len(below) < LUCK:
            found.append((rate, -len(below), words.format(max(below))))
    if not found:
        return None
    return "small-sizes-only", (
        f"Your code is right while {min(found)[2]}, and wrong beyond that. Look for a cap, a fixed size, or a "
        "step that works only for so few."
    )


def _sizes(name: str, value: Any) -> Iterator[tuple[str, int]]:
    if isinstance(value, np.ndarray) and value.ndim == 2:
        yield f"`{name}` has at most {{}} rows", len(value)
        yield f"`{name}` has at most {{}} columns", value.shape[1]
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 1):
        yield f"`{name}` has at most {{}} entries", len(value)
    elif type(value) is int:
        yield f"`{name}` is at most {{}}", value


_CONDITIONS = {
    "zero-mishandled": (
        "is or holds a zero",
        "Zero is a number like any other: do not skip it or replace it.",
    ),
    "negatives-mishandled": ("is or holds a negative number", "Check what becomes of its sign."),
    "assumes-order": ("is not in order", "Use its entries in the order in which they are given."),
    "repeats-mishandled": ("has the same entry twice", "Each occurrence counts."),
    "square-mishandled": (
        "is square",
        "Its shape cannot tell which way round it is, and is no special case.",
    ),
    "same-shape-mishandled": ("has the shape of `{other}`", "That does not make the two the same."),
    "more-rows-than-columns": ("has more rows than columns", "Neither of the two limits the other."),
    "bits-mishandled": ("holds only 0s and 1s", "Use the values just as they are given."),
    "setting-limited": ("is greater than 1", "Use it as it is given, with no cap."),
    "exceeds-another": ("is greater than `{other}`", "Neither of the two limits the other."),
}


def by_condition(role: Role, verdicts: Sequence[Verdict]) -> Diagnosis | None:
    """The fault of a function that goes wrong when, and only when, an argument has some plain property."""
    met: dict[tuple[str, str, str], list[Verdict]] = {}
    for verdict in verdicts:
        for condition in _conditions(dict(zip(role.parameters, verdict.case.calls[0].args, strict=False))):
            met.setdefault(condition, []).append(verdict)
    failures, found = sum(bool(verdict.miss) for verdict in verdicts), []
    for condition, some in met.items():
        explains_all = sum(bool(verdict.miss) for verdict in some) == failures
        luck = len(met) * math.comb(len(some), failures) / math.comb(len(verdicts), failures)
        if explains_all and failures >= 0.75 * len(some) and luck < LUCK:
            found.append((len(some), condition))
    if not found:
        return None
    _, (name, argument, other) = min(found)
    words, advice = _CONDITIONS[name]
    return name, f"Your code goes wrong only when `{argument}` {words.format(other=other)}. {advice}"


def _conditions(arguments: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Those that the arguments meet, each with the argument and any other that it is compared with."""
    for name, value in arguments.items():
        if type(value) is int:
            others = [other for other, bound in arguments.items() if type(bound) is int and value > bound]
            yield from (("exceeds-another", name, other) for other in others)
        if isinstance(value, np.ndarray) and value.ndim == 2:
            others = [
                other
                for other, twin in arguments.items()
                if other < name and getattr(twin, "shape", ()) == value.shape
            ]
            yield from (("same-shape-mishandled", name, other) for other in others)
        if not isinstance(value, int | float | np.ndarray) or np.asarray(value).dtype.kind not in "fi":
            continue
        entries = np.atleast_1d(value).tolist()
        holds = {
            "zero-mishandled": np.any(value == 0),
            "negatives-mishandled": np.any(value < 0),
            "assumes-order": entries != sorted(entries) and entries != sorted(entries, reverse=True),
            "repeats-mishandled": len(set(map(str, entries))) < len(entries),
            "more-rows-than-columns": np.ndim(value) == 2 and np.shape(value)[0] > np.shape(value)[-1],
            "bits-mishandled": np.ndim(value) > 0 and np.isin(value, (0, 1)).all(),
            "setting-limited": isinstance(value, float) and value > 1,
            "square-mishandled": np.ndim(value) == 2
            and len(entries) == len(entries[0] if entries else ()) > 1,
        }
        yield from ((condition, name, "") for condition, is_met in holds.items() if is_met)


def by_history(verdicts: Sequence[Verdict]) -> Diagnosis | None:
    """The fault of a cache: the first call with each shape or setting is right, and later ones are not."""
    described = [
        [
            getattr(arg, "shape", None) if isinstance(arg, np.ndarray | list) else repr(arg)
            for arg in verdict.case.calls[0].args
        ]
        for verdict in verdicts
    ]
    for keys in [list(map(tuple, described)), *zip(*described, strict=False)]:
        firsts: dict[Any, Verdict] = {}
        later = [
            verdict
            for key, verdict in zip(keys, verdicts, strict=True)
            if firsts.setdefault(key, verdict) is not verdict
        ]
        # The notebook's own cells may have filled one entry.
        right = sum(verdict.miss is None for verdict in firsts.values())
        if len(later) >= 10 and right >= max(len(firsts) - 1, 5):
            rate = sum(verdict.miss is None for verdict in later) / len(later)
            if len(firsts) * max(rate, 0.1) ** right < LUCK:
                return KEEPS_STATE
    return None
