"""Calls far beyond those that the laws make, to learn whether a mutant that looks equivalent really is."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from deltagrade_spec.edges import SMALL, SOME
from deltagrade_spec.judging import Call

CALLS_PER_LAW = 4

_PROMISE = re.compile(r"\bany\W+(real|number|size|shape|length|n\b)", re.IGNORECASE)


def promises_any(handout: str) -> bool:
    """Whether the handout says that there may be any number of something, or any real number."""
    return bool(_PROMISE.search(handout))


def stretched(calls: Sequence[Call]) -> Iterator[tuple[str, Call]]:
    """Some of one role's calls, each made extreme in one respect, with words for that respect."""
    # An argument that is always whole is a label or a code, whose scale is fixed.
    real = [
        any((_numbers(call.args[place]) % 1).any() for call in calls) for place in range(len(calls[0].args))
    ]

    def changed(call: Call, change: Callable[[int, Any], Any]) -> Call:
        return Call(call.role, tuple(change(*pair) for pair in enumerate(call.args)))

    for call in calls[len(calls) // 2 :][:CALLS_PER_LAW]:
        yield "small numbers", changed(call, lambda place, arg: _scaled(arg, SMALL) if real[place] else arg)
        for chosen, value in enumerate(call.args):
            if real[chosen] and not isinstance(value, float):
                yield "large numbers", _with(call, chosen, _scaled(value, 1e4))
            elif type(value) is int:
                yield "a large count", _with(call, chosen, SOME)
        for length in {len(arg) for arg in call.args if isinstance(arg, np.ndarray) and arg.ndim}:
            yield "many rows", Call(call.role, tuple(_repeated(arg, length) for arg in call.args))


def _with(call: Call, place: int, value: Any) -> Call:
    return Call(call.role, (*call.args[:place], value, *call.args[place + 1 :]))


def _numbers(value: Any) -> Any:
    if isinstance(value, list):
        return np.concatenate([np.zeros(0), *map(_numbers, value)])
    is_real = isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
    return np.ravel(value) if is_real else np.zeros(0)


def _scaled(value: Any, scale: float) -> Any:
    if isinstance(value, list):
        return [_scaled(part, scale) for part in value]
    return value * scale if _numbers(value).size else value


def _repeated(value: Any, length: int) -> Any:
    """The array with its rows repeated, if it has so many."""
    is_chosen = isinstance(value, np.ndarray) and value.ndim and len(value) == length > 0
    return value[np.arange(SOME) % length] if is_chosen else value
