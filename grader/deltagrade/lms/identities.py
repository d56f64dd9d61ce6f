"""Ids for work that no LMS has numbered: never one for two people, and the same one in every run."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache

from deltagrade.lms.adapters.plain import is_section
from deltagrade.lms.definitions import stem_of
from deltagrade.lms.senders import Sender

_NUMBERED = re.compile(r"(.*) \(\d+\)", re.DOTALL)


def settle_ids(senders: list[Sender], earlier: Mapping[str, str]) -> list[str]:
    """Makes ids unique in place, and returns warnings. `earlier` has each plain id's path in earlier runs.

    Afterwards two senders share an id only if one came through an LMS and the other is a file that replaces it.
    """
    for sender in senders:
        sender.student = unicodedata.normalize("NFC", sender.student)
        sender.name = unicodedata.normalize("NFC", sender.name)
    per_origin = Counter(sender.origin for sender in senders)
    alone = {origin for origin, count in per_origin.items() if count == 1}
    settled = _recognise(senders, alone, earlier) if earlier else set()
    return _keep_apart(senders, alone, settled, earlier)


def _recognise(senders: list[Sender], alone: set[str], earlier: Mapping[str, str]) -> set[int]:
    """Gives senders the ids that they had in earlier runs. Returns the `id()` of each that had one."""
    settled: set[int] = set()
    patterns = cache(lambda: _patterns(earlier))
    numbered = defaultdict(list)
    for each in earlier:
        if match := _NUMBERED.fullmatch(each):
            numbered[match[1]].append(each)
    for sender in senders:
        if sender.lms:
            continue
        stem, folder = sender.student, _folder(sender)
        paths = tuple(
            f"{file.path}/" for attempt in sender.attempts.values() for file in attempt.files.values()
        )
        own_folder = sender.origin in alone and not is_section(folder)
        options = [stem, f"{folder}/{stem}", *numbered[f"{folder}/{stem}"]]
        if own_folder:
            options += [folder, *numbered[folder]]
        student = next((each for each in options if f"{earlier.get(each, '')}/".startswith(paths)), None)
        parent = os.path.dirname(sender.origin)
        if (
            not student
            and own_folder
            and stem not in earlier
            and (os.path.abspath(parent), stem) in patterns()
        ):
            student = folder  # A late arrival, laid out as its classmates were.
        if student:
            sender.student, sender.name = student, stem if student.startswith(f"{folder}/{stem}") else ""
            settled.add(id(sender))
    return settled


def _patterns(earlier: Mapping[str, str]) -> set[tuple[str, str]]:
    """Each PARENT and STEM for which some student's work was at PARENT/ID/STEM.ipynb."""
    homes = (
        (student, *os.path.split(os.path.dirname(source)), source) for student, source in earlier.items()
    )
    return {
        (os.path.abspath(parent), stem_of(source)) for id, parent, folder, source in homes if folder == id
    }


def _keep_apart(
    senders: list[Sender], alone: set[str], settled: set[int], earlier: Mapping[str, str]
) -> list[str]:
    by_id = defaultdict(list)
    for sender in senders:
        by_id[sender.student].append(sender)
    taken, warnings = set(by_id), []
    for student, namesakes in by_id.items():
        if len(namesakes) == 1 or _is_replacement(namesakes):
            continue
        keeper = next((sender for sender in namesakes if id(sender) in settled), None)
        for sender in namesakes:
            if sender is keeper:
                continue
            if not sender.lms and sender.origin in alone:  # As with ann/hw.ipynb and bob/hw.ipynb.
                sender.student = _folder(sender) or student
            else:
                sender.student = f"{sender.name or _folder(sender)}/{student}"
                sender.name = sender.name or student
            wanted, number = sender.student, 1
            while sender.student in taken or (number > 1 and sender.student in earlier):
                number += 1
                sender.student = f"{wanted} ({number})"
            taken.add(sender.student)
        ids = ", ".join(sender.student for sender in namesakes[:5]) + (", …" if len(namesakes) > 5 else "")
        warnings.append(f"{len(namesakes)} submissions have the id {student}, and are kept apart as {ids}.")
    return warnings


def _is_replacement(namesakes: list[Sender]) -> bool:
    return sorted(bool(sender.lms) for sender in namesakes) == [False, True]


def _folder(sender: Sender) -> str:
    return unicodedata.normalize("NFC", os.path.basename(sender.origin).removesuffix(".zip"))
