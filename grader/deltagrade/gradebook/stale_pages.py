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


def stamp(marks: Sequence[Mark]) -> str:
    """Identifies what a page shows of these marks. An export, which only rescales them, leaves it the same."""
    unscaled = (
        replace(mark, exported=None, lines=[line for line in mark.lines if line.kind != "scale"])
        for mark in marks
    )
    return sha256(ascii(list(unscaled)).encode()).hexdigest()[:20]


def warn_on_stale_pages(results: Path, marks: Sequence[Mark]) -> None:
    """Puts a warning at the top of each written page whose marks are no longer these."""
    if (results / "feedback").is_dir():
        for mark in marks:
            _warn(page_of(results, mark.student.file), [mark])
        _warn(results / "class.html", marks)


def _warn(path: Path, marks: Sequence[Mark]) -> None:
    if path.is_file():
        page = path.read_bytes()
        fresh = page.replace(_WARNING, b"")
        is_current = stamp(marks).encode() in page[:_STAMP_WITHIN]
        wanted = fresh if is_current else fresh.replace(_MAIN, _MAIN + _WARNING, 1)
        if wanted != page:
            with replacing(path, durable=False) as stream:
                stream.write(wanted)
