"""Placing a notebook and its files in a home, so that paths such as `../src` stay inside it."""

import posixpath
import re
from collections.abc import Iterable, Mapping

MAX_LEVELS_UP = 8

_LEVELS_UP = re.compile(r"((?:\.\./)+)")
_WRITTEN_ABOVE = re.compile(r"\s*%%(?:writefile|file)\b[^\n]*?((?:\.\./)+)")


def lay_out(files: Mapping[str, bytes], sources: Iterable[str]) -> tuple[str, Mapping[str, bytes]]:
    """The notebook's folder within its home, and the files by their paths from that home."""
    starts = [*map(_LEVELS_UP.match, files), *map(_WRITTEN_ABOVE.match, sources)]
    counts = (start[1].count("/") for start in starts if start)
    levels = max((count for count in counts if count <= MAX_LEVELS_UP), default=0)
    folder = "/".join(["notebook"] * levels)
    return folder, {posixpath.normpath(posixpath.join(folder, name)): data for name, data in files.items()}
