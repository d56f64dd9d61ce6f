"""The judging half of every law. It needs numpy alone, so handouts and decks can carry it."""

from deltagrade_spec.judging.cases import Call, Case, Rounds, call, together
from deltagrade_spec.judging.comparing import expect
from deltagrade_spec.judging.values import (
    KNOCK_ON,
    Array,
    Miss,
    Table,
    as_array,
    as_parts,
    close,
    require,
    show,
)

__all__ = [
    "KNOCK_ON",
    "Array",
    "Call",
    "Case",
    "Miss",
    "Rounds",
    "Table",
    "as_array",
    "as_parts",
    "call",
    "close",
    "expect",
    "require",
    "show",
    "together",
]
