"""Like-named plain files from different places, which may or may not be one person's."""

import os
from collections.abc import Mapping
from pathlib import PurePath

from msgspec import Struct, field

from deltagrade.core.results import Hold
from deltagrade.gradebook.arrivals import Received, arrivals_of, place_of, same_work
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.file_names import page_of
from deltagrade.gradebook.receiving import received
from deltagrade.gradebook.superseding import misfit_of
from deltagrade.lms.choosing import Choice
from deltagrade.lms.definitions import stem_of
from deltagrade.lms.recognising import Handout
from deltagrade.lms.senders import Sender


class _Namesakes(Struct):
    owners: dict[str, str] = field(default_factory=dict)
    """Whose work lies at a place, where the file's name does not tell."""
    originals: dict[str, str] = field(default_factory=dict)
    """For each id that was kept apart, the student whom it may be."""


def identify(
    book: Gradebook, sender: Sender, choice: Choice, handout: Handout, *, same_person: bool
) -> list[Hold]:
    """Changes the sender's id so that nothing is replaced on a guess, and returns the holds that follow."""
    if sender.lms or not choice.path:
        return []
    state, place = book.setting("namesakes", _Namesakes) or _Namesakes(), place_of(choice.path)
    student = sender.student = state.owners.get(place, sender.student)
    if same_person:
        original = state.originals.get(student) or _named_as(book, sender, choice)
        if original and original != student:
            _join(book, state, student, original, place)
            sender.student, sender.name = original, ""
        return []
    before = received(book, student).get(student)
    if before and _may_be_another(book, sender, choice, before, handout):
        wanted = f"{PurePath(place_of(sender.origin)).name.removesuffix('.zip')}/{student}"
        sender.student, sender.name, number = wanted, student, 1
        while book._sql("SELECT 1 FROM people WHERE id = ?", sender.student):
            number += 1
            sender.student = f"{wanted} ({number})"
        state.owners[place] = sender.student
        state.originals[sender.student] = state.originals.get(student, student)
        book.set_setting("namesakes", state)
    if not (original := state.originals.get(sender.student, "")):
        return []
    sender.filed_as = ""  # The file's own name is the other's.
    cause = f"{choice.path} is named like the earlier work of {original}, but lies in another place."
    remedy = (
        "If they are one person, grade that path again with --same-person. If they are two, accept the mark."
    )
    return [Hold("namesake", cause, remedy)]


def rename_namesakes(book: Gradebook, ids: Mapping[str, str | None]) -> None:
    """Follows students to their new `ids`. None is for one who is gone."""
    if state := book.setting("namesakes", _Namesakes):
        owners = {place: new for place, id in state.owners.items() if (new := ids.get(id, id))}
        pairs = ((ids.get(id, id), ids.get(original, original)) for id, original in state.originals.items())
        book.set_setting("namesakes", _Namesakes(owners, {id: other for id, other in pairs if id and other}))


def _may_be_another(
    book: Gradebook, sender: Sender, choice: Choice, before: Received, handout: Handout
) -> bool:
    """Whether real work from one place would take the place of other real work from another."""
    if before.lms or not before.source or choice.misfit:
        return False
    arrivals = arrivals_of(book, sender.student)
    places = {each.place for each in arrivals if each.place}
    if before.source == choice.path and not any(map(os.path.exists, places)):  # The whole course was moved.
        return False
    if any(not each.signature for each in arrivals):
        places.add(place_of(before.source))
    here, own = (
        place_of(choice.path),
        os.path.join(place_of(sender.origin), sender.filed_as or sender.student),
    )
    homes = (own + os.sep, f"{own}.zip{os.sep}")
    if any(os.path.dirname(place) == os.path.dirname(here) or place.startswith(homes) for place in places):
        return False
    if same_work(book, arrivals, choice.signature) or book.student(sender.student).status == "unreadable":
        return False
    return not misfit_of(book, before.work, handout)


def _named_as(book: Gradebook, sender: Sender, choice: Choice) -> str:
    """The earlier student whose id this sender would have had, were the two not given in one run."""
    names = (sender.name, stem_of(choice.path))
    return next((name for name in names if (known := received(book, name)) and not known[name].lms), "")


def _join(book: Gradebook, state: _Namesakes, student: str, original: str, place: str) -> None:
    """Takes away the row that was kept apart. Its work and markings stay in the history."""
    places = [each.place for name in (student, original) for each in arrivals_of(book, name) if each.place]
    state.owners |= dict.fromkeys([place, *places], original)
    state.originals.pop(student, None)
    book.set_setting("namesakes", state)
    for table in ("submissions", "arrivals", "candidates", "attempts", "counted"):
        book._sql(f"DELETE FROM {table} WHERE student = ?", student)
    for (file,) in book._sql("SELECT file FROM people WHERE id = ?", student):
        page_of(book.folder, file).unlink(missing_ok=True)
    book._sql("DELETE FROM people WHERE id = ? AND listing IS NULL", student)
    book._sql("UPDATE people SET submitter = NULL WHERE submitter = ?", student)
    book._sql("UPDATE files SET student = ? WHERE student = ?", original, student)
