"""The user's cache of decks. They hold solutions, so it is private, and an entry is used only if whole."""

import hashlib
import os
import re
import stat
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec
import platformdirs

from deltagrade.assignment.law_inputs import DRAWING_LIBRARIES
from deltagrade.installation import code_digest
from deltagrade.overwriting import replacing

KEEP_SECONDS = 90 * 24 * 3600

_ENTRY_NAME = re.compile(r"(hidden|public|step|master)-.+-[0-9a-f]{12,}\.json")


class Drawn(msgspec.Struct):
    """A deck's JSON, with the state of each path that its laws used when it was drawn."""

    deck: str
    inputs: list[tuple[bytes, str]] = []


class _Entry(msgspec.Struct):
    checksum: str
    drawn: msgspec.Raw


def cache_folder() -> Path:
    """Where decks are kept."""
    return Path(os.environ.get("DELTAGRADE_CACHE") or platformdirs.user_cache_dir("deltagrade"))


def state_of(path: Path) -> str:
    """Changes with a file's content or with the names in a folder. It is empty if there is neither."""
    try:
        content = b"%a" % sorted(os.listdir(path)) if path.is_dir() else path.read_bytes()
    except OSError:
        return ""
    return hashlib.sha256(content).hexdigest()


def read(name: str) -> Drawn | None:
    """The entry of this name, unless it is missing, damaged, out of date or open to other users."""
    path = _path(name)
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError), path.open("rb") as file:
        status = os.fstat(file.fileno())
        if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o077):
            return None
        entry = msgspec.json.decode(file.read(), type=_Entry)
        if entry.checksum == _checksum(path, bytes(entry.drawn)):
            drawn = msgspec.json.decode(entry.drawn, type=Drawn)
            if all(state_of(Path(os.fsdecode(used))) == state for used, state in drawn.inputs):
                return drawn
    return None


def write(name: str, drawn: Drawn) -> None:
    """Keeps an entry if it can, and removes old ones. A cache that fails only costs time."""
    path, body = _path(name), msgspec.json.encode(drawn)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path, durable=False) as file:
            file.write(msgspec.json.encode(_Entry(_checksum(path, body), msgspec.Raw(body))))
        _tidy(path.parent)


def _tidy(folder: Path) -> None:
    names = os.listdir(folder)
    entries = [folder / name for name in names if _ENTRY_NAME.fullmatch(name)]
    for entry in entries:
        if entry.stat().st_mtime < time.time() - KEEP_SECONDS:
            entry.unlink()
        else:
            entry.chmod(0o600)
    # DELTAGRADE_CACHE may name a folder that has other uses, such as /tmp.
    if len(entries) == len(names) and not folder.stat().st_mode & stat.S_ISVTX:
        folder.chmod(0o700)


def _checksum(path: Path, body: bytes) -> str:
    """It covers the name, so that a hidden deck never passes for a public one."""
    return hashlib.sha256(path.name.encode() + body).hexdigest()


def _path(name: str) -> Path:
    return cache_folder() / f"{name}-{_drawing_version()}.json"


def _drawing_version() -> str:
    """Changes with all the code that drawing runs: ours, Python and the libraries."""
    parts = [code_digest(), sys.version]
    for name in DRAWING_LIBRARIES:
        # The folder's name gives the version, without the slow import of importlib.metadata.
        if (spec := find_spec(name)) and spec.origin:
            parts += sorted(found.name for found in Path(spec.origin).parents[1].glob(f"{name}-*-info"))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
