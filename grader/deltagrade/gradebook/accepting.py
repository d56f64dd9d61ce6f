"""Letting held marks count as they stand, and taking that back."""

from collections.abc import Iterable
from hashlib import sha256

from deltagrade.errors import InputError
from deltagrade.gradebook import holds
from deltagrade.gradebook.book import PREDATES_HOLDS, Gradebook
from deltagrade.gradebook.holds import Held, held_for
from deltagrade.gradebook.marks import final_mark, final_marks
from deltagrade.gradebook.records import Entry, Student

UPGRADE = "deltagrade (upgrade)"


def accept(book: Gradebook, chosen: Iterable[Held], *, author: str | None = None) -> None:
    """Accepts each hold for its present work and cause, or none if one cannot be accepted."""
    entered = set()
    with book.transaction():
        for held in chosen:
            if not held.acceptable:
                raise InputError(f"{held.kind} cannot be accepted. {held.remedy}")
            owner, grounds = _owner(book, held), held.mark.grounds[held.kind]
            if (owner, held.kind) in entered:
                continue
            entered.add((owner, held.kind))
            if held.kind == holds.PROPOSAL:
                book.confirm(owner, author=author)
            else:
                book.enter(owner, "acceptance", held.kind, text=held.cause, grounds=grounds, author=author)
        if any(kind == holds.MISSING for _, kind in entered):
            _refuse_while_work_is_unmatched(book)


def _refuse_while_work_is_unmatched(book: Gradebook) -> None:
    if count := sum(holds.UNLISTED in mark.holds for mark in final_marks(book)):
        raise InputError(
            f"Nothing was accepted: the work held as {holds.NOT_ON_ROSTER} ({count:,}) may belong to those who "
            "seem to have sent nothing. Match it or accept it first."
        )


def withdraw(
    book: Gradebook, students: Iterable[Student], kind: str = "", *, author: str | None = None
) -> list[Entry]:
    """Takes back what was accepted of these students' present work, and returns those acceptances."""
    withdrawn = []
    with book.transaction():
        for student in students:
            for owner in sorted({student.id, student.submitter}):
                for entry in book.standing(owner).values():
                    accepted = {"acceptance": entry.item, "confirmation": holds.PROPOSAL}.get(entry.kind)
                    if accepted and kind in ("", accepted) and entry.work == student.work:
                        book.withdraw(owner, entry.kind, entry.item, author=author)
                        withdrawn.append(entry)
    return withdrawn


def keep_earlier_marks(book: Gradebook) -> None:
    """Accepts what holds a mark that schema 1 gave out, so that an upgrade alone changes none."""
    new_kinds = {holds.LATE, holds.OLD_OVERRIDE, holds.CHANGED_ANSWER}
    with book.transaction():
        if not book.setting(PREDATES_HOLDS, bool):  # Another process was first.
            return
        given = [mark for mark in final_marks(book) if {hold.kind for hold in mark.holds} <= new_kinds]
        for held in (held for mark in given for held in held_for(mark)):
            owner, kind, grounds = _owner(book, held), held.kind, held.mark.grounds[held.kind]
            # The same in the results and in their shares, so that merging finds nothing new.
            id = sha256(repr((owner, kind, held.mark.student.work, grounds)).encode()).hexdigest()[:32]
            book.enter(owner, "acceptance", kind, text=held.cause, grounds=grounds, author=UPGRADE, id=id)
        book.set_setting(PREDATES_HOLDS, None)


def _owner(book: Gradebook, held: Held) -> str:
    """Whoever handed in, so that partners keep one mark, unless the cause is this partner's alone."""
    student = held.mark.student
    if student.submitter == student.id:
        return student.id
    shared = final_mark(book, student.submitter).grounds.get(held.kind) == held.mark.grounds[held.kind]
    return student.submitter if shared else student.id
