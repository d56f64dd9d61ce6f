"""What only review needs to remember. It is kept among the gradebook's settings."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook

FORMAT = 1
_KEY = "review"


class Remark(Struct, frozen=True):
    """A reusable comment, and the points that went with it."""

    question: str
    text: str
    points: float
    out_of: float


class Share(Struct):
    assistant: str
    questions: list[str]


class State(Struct):
    identity: str = ""
    """Random, and the same in a class's results and in every share of them."""
    hide_names: bool = False
    remarks: list[Remark] = []
    share: Share | None = None
    format: int = FORMAT


def state_of(book: Gradebook) -> State:
    state = book.setting(_KEY, State) or State()
    if state.format > FORMAT:
        raise InputError(f"{book.folder} was reviewed with a newer deltagrade. Upgrade to open it.")
    return state


@contextmanager
def changing(book: Gradebook) -> Iterator[State]:
    """The state, saved in one transaction with whatever else is written meanwhile."""
    with book.transaction():
        state = state_of(book)
        state.identity = state.identity or secrets.token_hex(16)
        yield state
        book.set_setting(_KEY, state)
