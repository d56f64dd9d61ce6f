"""What only review needs to remember. It is kept among the gradebook's settings."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from deltagrade.errors import InputError
from deltagrade.gradebook.book import Gradebook

FORMAT = 1
SETTING = "review"


class Remark(Struct, frozen=True):
    """A reusable comment, and the points that went with it."""

    question: str
    text: str
    points: float
    out_of: float
    removed: bool = False
    """It keeps its place, so that the others keep their keys."""


class Share(Struct):
    """Whose share this is, and the questions that it is limited to, if any."""

    assistant: str
    questions: list[str]


class MadeShare(Struct):
    """A share that was written: for whom, where, and with which work, by its id in the download."""

    assistant: str
    folder: str
    work: list[str]


class ReviewState(Struct):
    """The review site's settings and reusable comments."""

    identity: str = ""
    """Random, and the same in a class's results and in every share of them."""
    hide_names: bool = False
    remarks: list[Remark] = []
    share: Share | None = None
    format: int = FORMAT
    made: list[MadeShare] = []


def state_of(book: Gradebook) -> ReviewState:
    """The stored state, or raises InputError if a newer release wrote it."""
    state = book.setting(SETTING, ReviewState) or ReviewState()
    if state.format > FORMAT:
        raise InputError(f"{book.folder} was reviewed with a newer deltagrade. Upgrade to open it.")
    return state


@contextmanager
def changing(book: Gradebook) -> Iterator[ReviewState]:
    """The state, saved in one transaction with whatever else is written meanwhile."""
    with book.transaction():
        state = state_of(book)
        state.identity = state.identity or secrets.token_hex(16)
        yield state
        book.set_setting(SETTING, state)
