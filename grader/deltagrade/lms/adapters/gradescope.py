"""Gradescope's Export Submissions: a folder `submission_NUMBER` for each, and one file that says whose it is."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from deltagrade.errors import InputError
from deltagrade.lms.adapters import Adapter
from deltagrade.lms.files import LMS_RECORD, File, Folder
from deltagrade.lms.people import Person
from deltagrade.lms.senders import Attempt, Intake, Sender

_METADATA = "submission_metadata.yml"


class Gradescope(Adapter):
    """Only the export is read. It holds each student's active submission, and none before it."""

    name = "gradescope"
    download_rank = -1

    def is_class(self, folder: Folder) -> bool:
        return isinstance(folder.get(_METADATA), File)

    def is_class_zip(self, entries: list[str]) -> bool:
        return any(entry.count("/") < 2 and entry.rpartition("/")[2] == _METADATA for entry in entries)

    def take_folders(
        self, intake: Intake, folders: dict[str, Folder], loose: dict[str, File], origin: str
    ) -> None:
        if not (metadata := loose.pop(_METADATA, None)):
            return
        intake.ignore(metadata, LMS_RECORD)
        for name, about in _submissions(metadata).items():
            if name not in folders or not (people := _submitters(about)):
                continue
            first = min(people, key=lambda person: person.ids)  # The order of a group can change.
            (id, *aliases), known_as = first.ids, "".join(first.names)
            sender = intake.senders.setdefault((self.name, id, ""), Sender(id, known_as, self.name, origin))
            sender.aliases, sender.group = tuple(aliases), people
            attempt = sender.attempts[name] = Attempt(time=_time(about, f"{metadata.path}, {name}"))
            attempt.add_all(folders.pop(name))


def _submissions(metadata: File) -> dict[str, Any]:
    """Every value is read as text, so that an id keeps its leading zeros."""
    import yaml

    # Some exports end a YAML document between two submissions.
    text = re.sub(rb"(?m)^(\.\.\.|---)[ \t]*\r?$", b"", metadata.read())
    try:
        found = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(
            f"{metadata.path} is damaged ({' '.join(str(error).split())}). Export again."
        ) from None
    if not isinstance(found, dict):
        raise InputError(f"{metadata.path} lists no submissions. Export again.")
    return found


def _submitters(about: Any) -> list[Person]:
    people = []
    match about:
        case {":submitters": list(submitters)}:
            for each in (each for each in submitters if isinstance(each, dict)):
                sid, email, name = (str(each.get(key, "")).strip() for key in (":sid", ":email", ":name"))
                if ids := tuple(id for id in (sid, email) if id not in ("", "~", "null")):
                    people.append(Person(ids, (name,) if name else ()))
    return people


def _time(about: dict[str, Any], place: str) -> datetime:
    """Written like `2027-03-05 20:00:00.123456000 Z`."""
    with suppress(ValueError):
        return datetime.fromisoformat(re.sub(r" (?=Z$|[+-]\d\d:?\d\d$)", "", str(about.get(":created_at"))))
    raise InputError(f"{place}: `:created_at` is missing or is no time. Export again.")
