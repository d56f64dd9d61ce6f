"""An assignment's fingerprint, which changes with anything of the instructor's that can affect a mark."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deltagrade.assignment.loading import Assignment


def has_own_laws(assignment: "Assignment") -> bool:
    """Whether drawing its deck runs the instructor's code."""
    return assignment.settings.rule.endswith(".py")


def listed_fingerprint(assignment: "Assignment") -> str:
    """Covers the files that are known without running anything. Stored results hold it, so it is fixed."""
    # assignment.toml covers the names that it lists. A file in a folder could be renamed unnoticed.
    found = assignment.data_files.keys() - {Path(name).as_posix() for name in assignment.settings.files}
    return _digest(
        "\n".join([assignment.name, *sorted(found)]), map(_content_digest, assignment.listed_files)
    )


def whole_fingerprint(assignment: "Assignment", used: Iterable[Path]) -> str:
    """Also covers the files that its laws used, wherever they lie. With no others, it is the listed one."""
    others = {path.resolve() for path in used if path.is_file()}
    others -= {path.resolve() for path in assignment.listed_files}
    listed = listed_fingerprint(assignment)
    if not others:
        return listed
    # Folders are left out, so that a course can be moved.
    return _digest(listed, sorted(b"%a%b" % (path.name, _content_digest(path)) for path in others))


def _content_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def _digest(start: str, parts: Iterable[bytes]) -> str:
    return hashlib.sha256(start.encode() + b"".join(parts)).hexdigest()[:32]
