"""Holding decoded replies to the limits that an honest guest keeps, since a notebook can forge them.

Without this, two megabytes of reply could make numpy allocate terabytes in the judge.
"""

from typing import Any

from deltagrade.core.calling.replies import CHARACTERS_PER_NUMBER, MAX_DEPTH, MAX_NUMBERS

MAX_VALUES_PER_BATCH = 250_000

_SCALARS = frozenset((float, int, bool, type(None)))
_TOO_MANY = MAX_VALUES_PER_BATCH + 1


def are_plain(values: list[Any]) -> bool:
    """Whether the values are only numbers, text, lists and dicts, within the limits on size."""
    sizes = [_size(value, 0) for value in values]
    # A column has a list around each of its numbers.
    return sum(sizes) <= MAX_VALUES_PER_BATCH and max(sizes, default=0) <= 3 * MAX_NUMBERS


def _size(value: Any, depth: int) -> int:
    kind = type(value)
    if kind in _SCALARS:
        return 1
    if kind is str:
        return 1 + len(value) // CHARACTERS_PER_NUMBER
    if kind is dict:
        value = [*value, *value.values()]
    elif kind is not list:
        return _TOO_MANY
    if _SCALARS.issuperset(map(type, value)):
        return 1 + len(value)
    if depth > 3 * (MAX_DEPTH + 2) or len(value) > 2 * MAX_NUMBERS:
        return _TOO_MANY
    return 1 + sum([_size(part, depth + 1) for part in value])
