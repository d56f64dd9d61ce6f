"""Placing a notebook and its files in a home, so that paths such as `../src` stay inside it."""

import posixpath
import re
from collections.abc import Iterable, Mapping

MAX_LEVELS_UP = 8

_LEVELS_UP = re.compile(r"(?:\.\./)*")
_WRITTEN_ABOVE = re.compile(r"\s*%%(?:writefile|file)\b[^\n]*?((?:\.\./)+)")


def lay_out(files: Mapping[str, bytes], sources: Iterable[str]) -> tuple[str, Mapping[str, bytes]]:
    """The notebook's folder within its home, and the files by their paths from that home."""
    written = (found[1] for found in map(_WRITTEN_ABOVE.match, sources) if found)
    starts = (_LEVELS_UP.match(name) for name in (*files, *written))
    counts = (start[0].count("/") for start in starts if start)
    levels = max((count for count in counts if count <= MAX_LEVELS_UP), default=0)
    folder = "/".join(["notebook"] * levels)
    if not folder:
        return folder, files
    return folder, {posixpath.normpath(posixpath.join(folder, name)): data for name, data in files.items()}
