"""Overwriting safely: an output never takes the place of an input, and is never left half written."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from deltagrade.errors import InputError

PARTIAL = ".partial"


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` whole or not at all. Only its owner can read the new file.

    Without `durable` it does not wait for the disk, which suits a file that can be made again.
    """
    temporary = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}{PARTIAL}")
    try:
        with open(temporary, "xb", buffering=2**20, opener=partial(os.open, mode=0o600)) as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def folded(name: str) -> str:
    """A form of a name that is equal for any two names that some disk takes for the same."""
    return unicodedata.normalize("NFKD", name.upper()).casefold()


def refuse_to_overwrite(out: Path, inputs: Iterable[Path]) -> None:
    """Raises InputError if `out` is one of `inputs`, by whatever link or spelling it is reached."""
    for path in inputs:
        if is_same_place(out, path):
            raise InputError(f"Writing {out} would destroy {path}. Give the output a new name.")


def is_same_place(first: Path, second: Path) -> bool:
    """Whether two paths, which need not exist yet, lead to one file or folder.

    Names that differ only in case or Unicode form count as one, as they do on Windows, macOS and shared drives.
    """
    if first.exists() and second.exists() and first.samefile(second):
        return True
    return folded(str(first.resolve())) == folded(str(second.resolve()))
