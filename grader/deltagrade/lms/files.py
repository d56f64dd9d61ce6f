"""Folders and zip archives as one kind of tree. Nothing is extracted, and nothing is read until asked."""

import io
import os
import re
import stat
import time
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from deltagrade.errors import InputError
from deltagrade.lms.adapters import adapters
from deltagrade.notebook.reading import MAX_FILE_BYTES

MAX_DOWNLOAD_FILES = 200_000
MAX_DOWNLOAD_BYTES = 2 * 2**30
MAX_DOWNLOAD_RATIO = 50
"""A download may pass MAX_DOWNLOAD_BYTES as long as it expands by no more than this."""
MAX_UNPACKED_FILES = 20_000
MAX_DEPTH = 40
_ZIP_ENTRY = b"PK\x01\x02"
"""What begins each entry of a zip's directory."""

_CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "venv", "Thumbs.db", "desktop.ini"}
_OTTER_FILES = {"__zip_filename__", ".OTTER_LOG"}
_ESCAPES = re.compile(r"^/|^[A-Za-z]:/|(?:^|/)\.\.(?:/|$)")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError, OverflowError)
_UTF8_NAMES = 0x800

CLUTTER = "a checkpoint, or a hidden or system file"
OUR_OWN = "the results or the assignment"
LMS_RECORD = "a receipt, index or text entry written by the LMS"
OTHER_ASSIGNMENT = "part of the nbgrader course, but not a submission to this assignment"
ROUTINE = CLUTTER, OUR_OWN, LMS_RECORD, OTHER_ASSIGNMENT
"""Reasons for passing over a file that nobody needs to hear about. Gradebooks store these very words."""

Outcome = Literal["graded", "given", "superseded", "ignored"]


class FileOutcome(NamedTuple):
    """What became of one file."""

    path: str
    outcome: Outcome
    reason: str = ""


class Refused(InputError):
    """A file or archive that cannot be read, or may not be."""


@dataclass(frozen=True, slots=True)
class File:
    """A file on the disk or inside an archive."""

    path: str
    """Where the instructor will find it."""
    size: int
    stamp: str
    """Changes whenever the content does. Empty if that cannot be told without reading."""
    load: Callable[[], bytes]
    location: str = ""
    """Its place on the disk, unless it is inside an archive."""

    def read(self) -> bytes:
        """The content. Raises Refused if it is too large or damaged."""
        if self.size > MAX_FILE_BYTES:
            raise Refused(f"{self.path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
        try:
            return self.load()
        except _ZIP_ERRORS as error:
            raise Refused(f"{self.path} cannot be read: {error}.") from None

    def text(self) -> str:
        """The content of a record that an LMS wrote, or nothing if it cannot be read."""
        try:
            return self.read().decode("utf-8-sig", errors="replace")
        except Refused:
            return ""


Folder: TypeAlias = dict[str, "File | Folder"]


def is_zip(name: str) -> bool:
    """Whether the name is a zip archive's."""
    return name.lower().endswith(".zip")


def files_in(node: File | Folder, name: str = "") -> Iterator[tuple[str, File]]:
    """Every file at or under `node`, with its POSIX path from `name` down."""
    if isinstance(node, File):
        yield name, node
    else:
        for child_name, child in node.items():
            yield from files_in(child, f"{name}/{child_name}" if name else child_name)


def readable_name(name: str) -> str:
    """A name from the disk, whatever the locale, with undecodable bytes kept apart as escapes."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def disk_file(location: str, path: str) -> File:
    """The file at `location`, which messages call `path`."""
    info = os.stat(location)
    # A file changed again within one tick of the disk's clock would keep its stamp.
    tick = 2 * 10**7 if info.st_ctime_ns % 10**7 else 2 * 10**9
    settled = abs(time.time_ns() - max(info.st_mtime_ns, info.st_ctime_ns)) > tick
    stamp = f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {info.st_ino}" if settled else ""
    return File(path, info.st_size, stamp, lambda: Path(location).read_bytes(), location)


def disk_folder(
    location: str,
    path: str,
    outcomes: list[FileOutcome],
    skip: Collection[str],
    depth: int = 0,
    apart: Collection[str] = (),
) -> Folder:
    """The tree under `location`, a resolved path, without what is in `skip` or is read `apart` from it."""
    folder: Folder = {}
    with os.scandir(location) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    for entry in entries:
        if entry.path in apart:
            continue
        name = readable_name(entry.name)
        while name in folder:  # The escape for an undecodable byte can also be typed.
            name = f"_{name}"
        shown = f"{path}/{name}"
        try:
            if _is_clutter(name):
                reason = CLUTTER
            elif entry.path in skip:
                reason = OUR_OWN
            elif entry.is_symlink() and depth:  # Links at the top are the instructor's own.
                reason = "a link, which could lead to someone else's work"
            elif entry.is_file():
                folder[name] = disk_file(entry.path, shown)
                continue
            elif not entry.is_dir():
                reason = "not an ordinary file"
            elif depth >= MAX_DEPTH:
                reason = f"more than {MAX_DEPTH} folders deep"
            elif inner := disk_folder(entry.path, shown, outcomes, skip, depth + 1, apart):
                folder[name] = inner
                continue
            else:
                reason = "a folder with nothing to grade"
        except OSError as error:
            reason = f"cannot be read: {error.strerror}"
        outcomes.append(FileOutcome(shown, "ignored", reason))
    return folder


@dataclass
class Allowance:
    """How much more may come out of archives. Those inside one another draw on the same allowance."""

    bytes: int
    files: int

    def __post_init__(self) -> None:
        self.stated = f"{self.bytes >> 20:,} MB or {self.files:,} files"

    @classmethod
    def for_download(cls, size: int) -> "Allowance":
        """The allowance for a class's zip of `size` bytes."""
        return cls(max(MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_RATIO * size), MAX_DOWNLOAD_FILES)


def open_zip(source: str | Path | io.BytesIO, path: str) -> zipfile.ZipFile:
    """Opens an archive, which messages call `path`. Raises Refused if it is none."""
    try:
        return zipfile.ZipFile(source)
    except _ZIP_ERRORS as error:
        raise Refused(f"{path} is damaged, cut short or not a zip archive ({error}).") from None


def unzip(file: File, outcomes: list[FileOutcome], allowance: Allowance) -> Folder:
    """The tree in a zip that a student may have made."""
    data = file.read()
    if data.count(_ZIP_ENTRY) > MAX_UNPACKED_FILES:  # Merely opening it would take long.
        raise Refused(f"{file.path} is refused: it expands past the limit of {allowance.stated}.")
    return zip_folder(open_zip(io.BytesIO(data), file.path), file.path, outcomes, allowance)


def is_otter_export(archive: zipfile.ZipFile) -> bool:
    """Whether this is one student's work as otter exports it."""
    return not _OTTER_FILES.isdisjoint(archive.namelist())


def zip_folder(
    archive: zipfile.ZipFile, path: str, outcomes: list[FileOutcome], allowance: Allowance
) -> Folder:
    """The archive's tree. Entries that are passed over are added to `outcomes`."""
    root: Folder = {}
    for member in archive.infolist():
        name = _member_name(member)
        if _ESCAPES.search(name):
            raise Refused(f"{path} is refused: its entry {name!r} would escape its folder.")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.endswith("/") or not parts:
            continue
        allowance.bytes -= member.file_size
        allowance.files -= 1
        if allowance.bytes < 0 or allowance.files < 0:
            raise Refused(f"{path} is refused: it expands past the limit of {allowance.stated}.")
        shown = f"{path}/{name}"
        if any(map(_is_clutter, parts)):
            outcomes.append(FileOutcome(shown, "ignored", CLUTTER))
        elif stat.S_ISLNK(member.external_attr >> 16):
            outcomes.append(FileOutcome(shown, "ignored", "a link, which could lead to someone else's work"))
        elif len(parts) > MAX_DEPTH:
            outcomes.append(FileOutcome(shown, "ignored", f"more than {MAX_DEPTH} folders deep"))
        else:
            stamp = f"{member.file_size} {member.CRC}"
            _place(root, parts, File(shown, member.file_size, stamp, partial(_unpack, archive, member)))
    return root


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & _UTF8_NAMES and not name.isascii():
        with suppress(UnicodeError):  # macOS writes UTF-8 names without saying so.
            return name.encode("cp437").decode()
    return name


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # zipfile can stop at the declared size only with these two methods.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is not compressed with ordinary zip (deflate)")
    if member.flag_bits & 1:
        raise ValueError("it is protected by a password")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _place(folder: Folder, parts: list[str], file: File) -> None:
    """An archive can hold one name twice. Both are kept, for they may be two students'."""
    for part in parts[:-1]:
        while isinstance(inner := folder.setdefault(part, {}), File):
            part += "_"
        folder = inner
    name = parts[-1]
    while name in folder:
        stem, suffix = os.path.splitext(name)
        name = f"{stem} ({len(folder) + 1}){suffix}"
        file = File(f"{file.path.rpartition('/')[0]}/{name}", file.size, file.stamp, file.load)
    folder[name] = file


def _is_clutter(name: str) -> bool:
    if name.startswith((".", "~$")):
        return not any(adapter.is_visible(name) for adapter in adapters())
    return name in _CLUTTER or name in _OTTER_FILES
