"""Whether what a student sends now takes the place of the work that is here."""

import os
from contextlib import suppress

from deltagrade.core.results import Hold
from deltagrade.gradebook.arrivals import Arrival, Received, arrivals_of, place_of
from deltagrade.gradebook.book import Gradebook
from deltagrade.lms.choosing import Choice
from deltagrade.lms.files import Refused
from deltagrade.lms.recognising import Handout
from deltagrade.lms.senders import Sender


def reason_to_keep(
    book: Gradebook,
    sender: Sender,
    choice: Choice,
    before: Received,
    same: list[Arrival],
    handout: Handout | None,
) -> str:
    """Why the work that is here stands against `choice`, or nothing. `same` has its earlier arrivals."""
    if not choice.path:
        return "what was sent now has no notebook, so the work graded before stands"
    was_misfit = handout and misfit_of(book, before.work, handout)
    if choice.misfit and not was_misfit:
        return f"{choice.misfit.cause} The work graded before stands"
    if was_misfit and not choice.misfit:
        return ""
    if sender.lms == before.lms and choice.order and before.order and choice.order != before.order:
        return "a later attempt was graded before, and stands" if choice.order < before.order else ""
    # Without dates, work seen before is an older download, unless it was put in the present file's place.
    if sender.lms:
        older = bool(same)
    else:
        place = place_of(choice.path)
        present = {each.place for each in arrivals_of(book, sender.student) if each.work == before.work}
        in_place = os.path.dirname(place) in map(os.path.dirname, present) or choice.path == before.source
        older = not in_place and any(each.place == place or not before.lms for each in same)
    if not older:
        return ""
    remedy = f"; to go back to it, grade it on its own as {sender.student}.ipynb" if sender.lms else ""
    return f"this was graded before and then replaced, so the later work stands{remedy}"


def is_present(book: Gradebook, student: str, choice: Choice, same: list[Arrival], before: Received) -> bool:
    """Whether the choice is the work that stands, or the very tie that it won."""
    tied = {work for (work,) in book._sql("SELECT work FROM candidates WHERE student = ?", student)}
    if not tied or not choice.rivals:
        return not choice.rivals and not tied and any(each.work == before.work for each in same)
    signatures = [each.signature for each in arrivals_of(book, student) if each.work in tied]
    return choice.signature == signatures[-1]


def outputs_matter(book: Gradebook, student: str, choice: Choice, before: Received) -> bool:
    """Whether a person has yet to read this work, and should then see it as it was last saved."""
    if choice.rivals or (choice.order or 0) < (before.order or 0) or not book.outline().questions:
        return False
    decided = "SELECT 1 FROM entries WHERE student IN (SELECT id FROM people WHERE ?1 IN (id, submitter))"
    return not book._sql(decided, student)


def is_as_before_upgrade(
    book: Gradebook, student: str, choice: Choice, before: Received, handout: Handout
) -> bool:
    """Whether results of schema 1 were graded from just these files, so that newer rules must not apply."""
    if not before.source or any(each.signature for each in arrivals_of(book, student)):
        return False
    if (choice.order or 0) > (before.order or 0):
        return False
    if len(choice.sent) > book._sql("SELECT count(*) FROM files WHERE student = ?", student)[0][0]:
        return False
    kept = book.work_by_digest(before.work)
    in_the_running = [*(each.notebook for each in (choice, *choice.rivals)), *choice.files.values()]
    if kept.notebook not in in_the_running and not misfit_of(book, before.work, handout):
        return False  # Another of the notebooks has been worked on since.
    missing = {kept.notebook, *kept.files.values()}
    sizes = set(map(len, missing))
    with suppress(Refused):
        missing.difference_update(file.read() for file in choice.sent if file.size in sizes)
    return not missing - set(choice.files.values())


def misfit_of(book: Gradebook, work: str, handout: Handout) -> Hold | None:
    """Why kept work is no attempt at the assignment, if it is none."""
    kept = book.work_by_digest(work)
    return handout.misfit(kept.name, kept.notebook, kept.files)
