"""Files that are whole or absent, under names that are safe everywhere."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial"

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


def on_disk(name: str) -> str:
    """The name by which a file is written in UTF-8 under any locale, as the pages' links expect."""
    return os.fsdecode(name.encode())


def page_of(results: Path, file: str) -> Path:
    """The feedback page of the student with this `Student.file`."""
    return results / "feedback" / on_disk(f"{file}.html")


def folded(name: str) -> str:
    """Equal for two names that some disk takes for the same."""
    return unicodedata.normalize("NFKD", name.upper()).casefold()


def owner_only(path: str, flags: int) -> int:
    """An opener for `open`, by which nobody else can read a new file."""
    return os.open(path, flags, 0o600)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` only once all of it is on the disk."""
    partial = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}{PARTIAL}")
    try:
        with open(partial, "xb", buffering=2**20, opener=owner_only) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
