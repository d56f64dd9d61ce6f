"""Taking assistants' entries into the results. Every one is kept, whoever's mark stands."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from deltagrade.errors import InputError
from deltagrade.gradebook import Entry, Gradebook, conflicts, write_outputs
from deltagrade.gradebook.conflicts import Conflict, Subject
from deltagrade.gradebook.database import FILE
from deltagrade.gradebook.records import MARKING_KINDS
from deltagrade.gradebook.review_state import ReviewState, changing, state_of


class _ReturnedShare(NamedTuple):
    path: Path
    state: ReviewState
    history: list[Entry]


@dataclass
class Merged:
    """What a merge took in, and what needs the instructor."""

    taken: Counter[str] = field(default_factory=Counter)
    """How many new entries each person made."""
    overrides: list[Entry] = field(default_factory=list)
    declined: list[Entry] = field(default_factory=list)
    """Weights, times and extensions, which are the instructor's to set."""
    stale: list[Entry] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    """All that are open, from this merge or an earlier one."""


def merge(results: Path, shares: Sequence[Path]) -> Merged:
    """All of the shares, or none if one cannot be used. Merging a share again adds only what is new."""
    merged = Merged()
    with Gradebook.open(results) as book:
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
                return _ReturnedShare(path, state_of(share), share.history())
        except (InputError, msgspec.DecodeError) as error:
            cause = str(error).replace(str(Path(scratch, FILE)), "it").replace(scratch, "it")
            raise InputError(f"{path} cannot be merged: {cause}") from None


def _take(book: Gradebook, share: _ReturnedShare, disputed: dict[Subject, Conflict], merged: Merged) -> None:
    history = book.history()
    here, there, standing = {e.id for e in history}, {e.id for e in share.history}, conflicts.latest(history)
    people = book.file_stems()
    new: defaultdict[Subject, list[Entry]] = defaultdict(list)
    for entry in share.history:
        if entry.id in here:
            continue
        if entry.kind not in MARKING_KINDS:
            merged.declined.append(entry)
            continue
        if entry.student not in people or not 0 <= (entry.points or 0) <= (entry.out_of or 0) + 1e-9:
            raise InputError(f"{share.path} is damaged: it holds an impossible mark for {entry.student}.")
        new[conflicts.subject_of(entry)].append(entry)
        merged.taken[entry.author] += 1
    for subject, entries in new.items():
        book.add_entries(entries)
        ours, theirs = standing.get(subject), entries[-1]
        earlier = disputed.pop(subject, None)
        if ours is None or ours.id in there:  # They saw what stands here, so theirs is a correction.
            if theirs.kind == "override":
                merged.overrides.append(theirs)
            continue
        rivals = [rival for rival in earlier.rivals if rival.id not in there] if earlier else []
        if _differ(ours, theirs):
            rivals.append(theirs)
        book.add_entries([kept := conflicts.restated(ours)])
        if rivals:
            disputed[subject] = Conflict(kept, rivals)


def _differ(ours: Entry, theirs: Entry) -> bool:
    if ours.kind == "acceptance":  # One of other work, or for another cause, says nothing against ours.
        return ours.work == theirs.work and ours.withdrawn != theirs.withdrawn
    return (conflicts.effect_of(theirs), theirs.text) != (conflicts.effect_of(ours), ours.text)
