"""Names for students' files that are safe on every disk."""

import os
import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from deltagrade.overwriting import folded

_ORDINARY = re.compile(r"\w(?:[\w .,@+'-]{0,58}\w)?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\..*)?", re.IGNORECASE)


def file_name(student: str, earlier: Iterable[str] = ()) -> str:
    """A file's stem for a student: the id itself, unless it is unsafe or `earlier` has it in another case.

    `Student.file` holds this for everyone in a gradebook.
    """
    safe = _ORDINARY.fullmatch(student) and not _WINDOWS_DEVICE.fullmatch(student)
    if safe and folded(student) not in map(folded, earlier):
        return student
    # No ordinary id has a tilde, so these cannot collide with one.
    readable = re.sub(r"\W+", "_", student)[:40]
    return f"{readable}~{sha256(student.encode(errors='surrogatepass')).hexdigest()[:16]}"


def page_of(results: Path, file: str) -> Path:
    """The feedback page for this `Student.file`. Its name is UTF-8 under any locale, as links to it expect."""
    return results / "feedback" / os.fsdecode(f"{file}.html".encode())
