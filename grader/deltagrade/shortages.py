"""Telling a machine that has run short of something from a fault in anyone's code."""

import errno
import os
import sys
from pathlib import Path

from deltagrade.errors import GraderFault

# Not zero, since another worker may have just cleared its folder.
_FULL_BYTES = 64 * 2**10
_MEMORY = "memory (see `ulimit -v`)"
_PROCESSES = "processes or memory (see `ulimit -u` and `ulimit -v`)"
_BY_ERRNO = {
    errno.ENOSPC: "disk space",
    errno.EDQUOT: "disk quota",
    errno.EFBIG: "room in a file (see `ulimit -f`)",
    errno.EMFILE: "open files (see `ulimit -n`)",
    errno.ENFILE: "open files",
    errno.ENOMEM: _MEMORY,
    errno.EAGAIN: _PROCESSES,
}
# Threads, the dynamic loader, Python's own allocator and SQLite give no errno.
_BY_WORDS = {
    "can't start new thread": _PROCESSES,
    "failed to map segment": _MEMORY,
    "without exception set": _MEMORY,
    "without setting an exception": _MEMORY,
    os.strerror(errno.ENOMEM): _MEMORY,
    os.strerror(errno.EMFILE): _BY_ERRNO[errno.EMFILE],
    "database or disk is full": "disk space",
    "disk I/O error": "disk space or room in a file (see `ulimit -f`), or its disk failed",
}


def shortage_behind(error: BaseException | None) -> str | None:
    """A message that says what the machine ran out of, if that caused the error."""
    while error:
        lacking = next((what for words, what in _BY_WORDS.items() if words in str(error)), None)
        if isinstance(error, MemoryError):
            lacking = _MEMORY
        elif isinstance(error, OSError) and error.errno in _BY_ERRNO:
            lacking = _BY_ERRNO[error.errno] + (f" at {error.filename}" if error.filename else "")
        if lacking:
            return f"This machine ran out of {lacking}. Put that right, and run the command again."
        error = error.__cause__ or error.__context__
    return None


def require_free_space(folder: Path) -> None:
    """Raises GraderFault if nothing more can be written in a temporary folder."""
    if sys.platform == "win32":
        return
    disk = os.statvfs(folder)
    blocks = disk.f_bavail if os.geteuid() else disk.f_bfree
    if (disk.f_blocks and blocks * disk.f_frsize < _FULL_BYTES) or (disk.f_files and not disk.f_ffree):
        raise GraderFault(
            "The disk of the temporary folder is full. Free some space, or set TMPDIR to a folder on "
            "another disk, and grade again."
        )
