"""Sakai's Download All: a folder `Surname, Name(login)` for each student, in one named after the assignment."""

import re
from collections.abc import Container
from contextlib import suppress
from datetime import UTC, datetime

from deltagrade.lms.adapters import Adapter
from deltagrade.lms.files import LMS_RECORD, File, Folder
from deltagrade.lms.names import parse_timestamp
from deltagrade.lms.senders import Attempt, Intake, Sender

_STUDENT = re.compile(r"(.+?)\s*\(([^()]+)\)\Z", re.DOTALL)
_ATTACHMENTS = "Submission attachment(s)"
_FEEDBACK = "Feedback Attachment(s)"


class Sakai(Adapter):
    """Only the download is read."""

    name = "sakai"

    def is_class(self, folder: Folder) -> bool:
        """Going by most of the class, so that no one student's files change how the others' are read."""
        students = {name: node for name, node in folder.items() if isinstance(node, dict)}
        return sum(_is_student(name, node) for name, node in students.items()) * 2 > len(students)

    def is_class_zip(self, entries: list[str]) -> bool:
        paths = (entry.split("/") for entry in entries)
        return any(len(path) > 2 and _is_student(path[1], {path[2]}) for path in paths)

    def take_folders(
        self, intake: Intake, folders: dict[str, Folder], loose: dict[str, File], origin: str
    ) -> None:
        if self.is_class(dict(folders)):
            for name in [name for name, inner in folders.items() if _is_student(name, inner)]:
                _add_student(intake, name, folders.pop(name), origin)
            intake.ignore(loose.pop("grades.csv", {}), LMS_RECORD)


def _is_student(name: str, folder: Container[str]) -> bool:
    """Whether Sakai made this folder. It translates the sub-folders' names, but not these files'."""
    if not (match := _STUDENT.fullmatch(name)):
        return False
    if _ATTACHMENTS in folder:
        return True
    return "," in match[1] and ("timestamp.txt" in folder or "comments.txt" in folder)


def _add_student(intake: Intake, name: str, folder: Folder, origin: str) -> None:
    """Adds what is in a folder that `_is_student` accepts. Sakai makes one for those who sent nothing, too."""
    person, login = _STUDENT.findall(name)[0]
    if _ATTACHMENTS in folder:
        sent = [_ATTACHMENTS]
    else:
        sent = [part for part, node in folder.items() if isinstance(node, dict) and part != _FEEDBACK]
    intake.ignore({part: node for part, node in folder.items() if part not in sent}, LMS_RECORD)
    timestamp = folder.get("timestamp.txt")
    if not sent and not timestamp:
        return
    attempt = Attempt()
    if isinstance(timestamp, File):
        attempt.time = _time(timestamp.text())
    for part in sent:
        attempt.add_all(folder[part])
    sender = intake.senders.setdefault((Sakai.name, login, ""), Sender(login, person, Sakai.name, origin))
    sender.attempts[f"{origin}/{name}"] = attempt


def _time(text: str) -> datetime | None:
    """In UTC, as `20270305200000123` or in ISO form."""
    if digits := re.match(r"\s*(20[0-9]{12})", text):
        with suppress(ValueError):
            return datetime.strptime(digits[1], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    return parse_timestamp(text)
