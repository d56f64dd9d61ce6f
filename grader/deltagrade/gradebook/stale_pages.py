"""Keeping feedback pages from going out of date in silence."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from deltagrade.gradebook.file_names import page_of
from deltagrade.gradebook.marks import Mark
from deltagrade.overwriting import replacing

_MAIN = b'<main class="page">'
_WARNING = (
    b'<p class="callout failed" id="out-of-date"><b>This page is out of date.</b> Marks have changed since it '
    b"was written. The instructor can write it anew with <code>deltagrade feedback</code>.</p>"
)
_STAMP_WITHIN = 300


def stamp(mark: Mark) -> str:
    """Identifies what a page shows of a mark. An export, which only rescales it, leaves this the same."""
    lines = [line for line in mark.lines if line.kind != "scale"]
    return _digest(ascii(replace(mark, exported=None, lines=lines)))


def class_stamp(stamps: Sequence[str]) -> str:
    """The same for the class's page, from every student's."""
    return _digest("".join(stamps))


def warn_on_stale_pages(results: Path, marks: Sequence[Mark]) -> None:
    """Puts a warning at the top of each written page whose marks are no longer these."""
    if (results / "feedback").is_dir():
        stamps = list(map(stamp, marks))
        for mark, current in zip(marks, stamps, strict=True):
            _warn(page_of(results, mark.student.file), current)
        _warn(results / "class.html", class_stamp(stamps))


def _warn(path: Path, current: str) -> None:
    if not path.is_file():
        return
    with path.open("rb") as file:
        if current.encode() in (head := file.read(_STAMP_WITHIN)):
            return
        page = head + file.read()
    if _WARNING not in page:
        with replacing(path, durable=False) as stream:
            stream.write(page.replace(_MAIN, _MAIN + _WARNING, 1))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:20]
