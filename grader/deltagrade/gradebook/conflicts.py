"""Entries on one subject that were made without sight of each other, and that disagree."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from deltagrade.errors import InputError
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.records import Entry, Kind

Subject = tuple[str, Kind, str]
"""A student, a kind of entry and an item."""


class Conflict(NamedTuple):
    """The entry in force on a subject, and those that disagree with it."""

    standing: Entry
    rivals: list[Entry]

    @property
    def bears_on_the_mark(self) -> bool:
        """Whether the points differ, and not only the comments."""
        sides = {effect_of(entry) for entry in (self.standing, *self.rivals)}
        return self.standing.kind != "comment" and len(sides) > 1


class _Kept(Struct):
    """Open for as long as `standing` is the last entry on its subject."""

    student: str
    standing: str
    rivals: list[str]


def effect_of(entry: Entry) -> tuple[bool, float]:
    """What an entry does to the mark: whether it is a withdrawal, and its share of the points."""
    return entry.withdrawn, entry.share


def making_of(entry: Entry) -> tuple[datetime, str, Kind, str]:
    """The same for an entry and for its repeats, which have ids of their own."""
    return entry.at, entry.author, entry.kind, entry.item


def subject_of(entry: Entry) -> Subject:
    """What an entry is about. A later entry on the same subject replaces it."""
    return entry.student, entry.kind, entry.item


def latest(history: Iterable[Entry]) -> dict[Subject, Entry]:
    """The last entry on each subject, even if it is a withdrawal."""
    return {subject_of(entry): entry for entry in history}


def restated(entry: Entry) -> Entry:
    """A history is only ever added to, so an entry is put back in force by repeating it."""
    return replace(entry, id=os.urandom(16).hex())


def renewed(entry: Entry, author: str) -> Entry:
    """The same decision, made again now by `author`."""
    return replace(restated(entry), author=author, at=datetime.now(UTC))


def open_conflicts(book: Gradebook) -> list[Conflict]:
    """The conflicts that no later entry has settled."""
    conflicts, current = [], book.rubric().current
    for dispute in book.setting("conflicts", list[_Kept]) or []:
        entries = {entry.id: current(entry) for entry in book.history(dispute.student)}
        if (standing := entries[dispute.standing]) in latest(entries.values()).values():
            conflicts.append(Conflict(standing, [entries[rival] for rival in dispute.rivals]))
    return conflicts


def keep_open(book: Gradebook, conflicts: Iterable[Conflict]) -> None:
    """Stores these as the open conflicts."""
    kept = [_Kept(ours.student, ours.id, [rival.id for rival in rivals]) for ours, rivals in conflicts]
    book.set_setting("conflicts", kept)


def rename_in_conflicts(book: Gradebook) -> None:
    """Follows entries that have gone to another id, and drops the conflicts of those that are gone."""
    kept = []
    for dispute in book.setting("conflicts", list[_Kept]) or []:
        for (student,) in book._sql("SELECT student FROM entries WHERE id = ?", dispute.standing):
            kept.append(replace(dispute, student=student))
    book.set_setting("conflicts", kept or None)


def settle(book: Gradebook, chosen: str, author: str) -> None:
    """Puts one side of a conflict in force, in the name of whoever chose it."""
    with book.transaction():
        for standing, rivals in open_conflicts(book):
            for entry in (standing, *rivals):
                if entry.id == chosen:
                    book.add_entries([renewed(entry, author)])
                    return
    raise InputError("This conflict has been settled meanwhile. Reload the page.")
