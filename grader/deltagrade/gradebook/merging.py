"""Taking assistants' entries into the results. Every one is kept, whoever's mark stands."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from deltagrade.errors import InputError
from deltagrade.gradebook import Entry, Gradebook, Student, conflicts, write_outputs
from deltagrade.gradebook.conflicts import Conflict, Subject
from deltagrade.gradebook.consistency import QuestionMarking, marking_by_question
from deltagrade.gradebook.database import FILE
from deltagrade.gradebook.joining import joined_owners
from deltagrade.gradebook.partners import student_index
from deltagrade.gradebook.records import MARKING_KINDS
from deltagrade.gradebook.review_state import ReviewState, changing, state_of
from deltagrade.gradebook.rostering import filings
from deltagrade.lms.people import Person


class _ReturnedShare(NamedTuple):
    path: Path
    state: ReviewState
    history: list[Entry]
    students: list[Student]


@dataclass
class Merged:
    """What a merge took in, and what needs the instructor."""

    taken: Counter[str] = field(default_factory=Counter)
    """How many new entries each person made."""
    overrides: list[Entry] = field(default_factory=list)
    declined: list[Entry] = field(default_factory=list)
    """Weights, rubrics, times and the like, which are the instructor's to set."""
    stale: list[Entry] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    """All that are open, from this merge or an earlier one."""
    unchanged: list[Path] = field(default_factory=list)
    """The shares that had nothing new."""
    gone: int = 0
    """How many of the shares' students are no longer in the results."""
    consistency: list[QuestionMarking] = field(default_factory=list)


def merge(results: Path, shares: Sequence[Path]) -> Merged:
    """All of the shares, or none if one cannot be used. Merging a share again adds only what is new."""
    merged = Merged()
    with Gradebook.open(results) as book:
        if own := state_of(book).share:
            raise InputError(
                f"{results} is {own.assistant}'s share. Give the class's results first, and the shares after them."
            )
        returned = [_read(path) for path in shares]
        before = {entry.id for entry in book.history()}
        with changing(book) as state:
            disputed = {conflicts.subject_of(each.standing): each for each in conflicts.open_conflicts(book)}
            for share in returned:
                if share.state.identity != state.identity:
                    raise InputError(f"{share.path} is not a share that was made from {results}.")
                _take(book, share, disputed, merged)
                kept = {(remark.question, remark.text) for remark in state.remarks}
                state.remarks += [new for new in share.state.remarks if (new.question, new.text) not in kept]
            conflicts.keep_open(book, disputed.values())
        merged.conflicts = list(disputed.values())
        marks = write_outputs(book)
        merged.consistency = marking_by_question(book)
        merged.stale = list({e.id: e for mark in marks for e in mark.stale if e.id not in before}.values())
    return merged


def _read(path: Path) -> _ReturnedShare:
    """A share's folder, or just its database under whatever name it came back."""
    if not path.exists():
        raise InputError(f"There is no {path}.")
    with TemporaryDirectory() as scratch:
        if path.is_file():
            with path.open("rb") as stream:
                if stream.read(6) != b"SQLite":
                    raise InputError(f"{path} is not a share. Give its folder, unzipped, or its {FILE}.")
            shutil.copyfile(path, Path(scratch, FILE))
        try:
            with Gradebook.open(scratch if path.is_file() else path) as share:
                return _ReturnedShare(path, state_of(share), share.history(), share.students())
        except (InputError, msgspec.DecodeError) as error:
            cause = str(error).replace(str(Path(scratch, FILE)), "it").replace(scratch, "it")
            raise InputError(f"{path} cannot be merged: {cause}") from None


def _present_ids(book: Gradebook, students: list[Student]) -> dict[str, str]:
    """A share's students by the ids that they have now. A roster may have come since, or `forget`."""
    by_work = joined_owners(book) | {(filing.ids[0], filing.name): id for id, filing in filings(book).items()}
    people, index, ids = book.file_stems(), cache(lambda: student_index(book)), {"": ""}
    for student in students:
        id = by_work.get((student.filed_as, student.filed_name)) or (
            student.id if student.id in people else None
        )
        if not id and student.submitter != student.id and not student.listed:
            id = index().find(Person((), (student.id,)))
        if id:
            ids[student.id] = id
    for student in students:  # What was entered for a group stays with the partners of one who is forgotten.
        if student.id in ids and student.submitter not in ids:
            ids[student.submitter] = book.student(ids[student.id]).submitter
    return ids


def _take(book: Gradebook, share: _ReturnedShare, disputed: dict[Subject, Conflict], merged: Merged) -> None:
    history, ids = book.history(), _present_ids(book, share.students)
    returned = [replace(entry, student=ids[entry.student]) for entry in share.history if entry.student in ids]
    merged.gone += sum(student.id not in ids for student in share.students)
    here, standing, current = {e.id for e in history}, conflicts.latest(history), book.rubric().current
    seen = {(entry.student, conflicts.making_of(entry)) for entry in returned}
    new: defaultdict[Subject, list[Entry]] = defaultdict(list)
    for entry in returned:
        if entry.id in here:
            continue
        if entry.kind not in MARKING_KINDS:
            merged.declined.append(entry)
            continue
        if not entry.student or not entry.is_possible:
            raise InputError(f"{share.path} is damaged: it holds an impossible mark for {entry.student}.")
        new[conflicts.subject_of(entry)].append(entry)
        merged.taken[entry.author] += 1
    if not new:
        merged.unchanged.append(share.path)
    for subject, entries in new.items():
        book.add_entries(entries)
        sides = [standing[subject]] if subject in standing else []
        if earlier := disputed.pop(subject, None):
            sides += earlier.rivals
        # What they had in their share, they have corrected.
        unseen = [current(side) for side in sides if (side.student, conflicts.making_of(side)) not in seen]
        theirs = current(entries[-1])
        if not unseen:
            if theirs.kind == "override":
                merged.overrides.append(theirs)
            continue
        # Whoever takes back their side of a conflict leaves the other standing.
        ours, *rivals = unseen if earlier and theirs.withdrawn else [*unseen, theirs]
        book.add_entries([kept := conflicts.restated(ours)])
        if rivals := [rival for rival in rivals if _differ(ours, rival)]:
            disputed[subject] = Conflict(kept, rivals)


def _differ(ours: Entry, theirs: Entry) -> bool:
    if ours.kind == "acceptance":  # One of other work, or for another cause, says nothing against ours.
        return ours.work == theirs.work and ours.withdrawn != theirs.withdrawn
    return len({(conflicts.effect_of(entry), entry.text, entry.rubric) for entry in (ours, theirs)}) > 1
