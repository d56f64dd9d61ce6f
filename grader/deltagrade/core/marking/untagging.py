"""Turning a reply's tagged parts back into the sets, dicts, tables and numbers that they stand for."""

from typing import Any

from deltagrade.core.calling.replies import TAG
from deltagrade_spec.judging import Miss, Table


def untagged(reply: Any) -> Any:
    """The reply as judges read it, or a Miss if its tags are forged."""
    if type(reply) is not dict or TAG not in reply:
        return reply
    try:
        return _restored(reply)
    except (TypeError, ValueError):
        return Miss("returned something that is not a result", symptom="not-numbers")


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return [_restored(part) for part in value]
    if not isinstance(value, dict):
        return value
    if TAG not in value:
        return {key: _restored(part) for key, part in value.items()}
    match _restored(value[TAG]):
        case ["reply", whole]:
            return whole
        case ["int", str(digits)]:
            return int(digits, 16)
        case ["complex", float(real), float(imaginary)]:
            return complex(real, imaginary)
        case ["set", *members]:
            return set(map(_hashable, members))
        case ["dict", *pairs]:
            return {_hashable(key): part for key, part in pairs}
        case ["table", list(values), list(rows), *columns] if all(isinstance(each, list) for each in columns):
            return Table(values, rows, *columns)
    raise ValueError


def _hashable(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return frozenset(value) if isinstance(value, set) else value
