"""The guard that keeps an output from taking the place of an input."""

from collections.abc import Iterable
from pathlib import Path

from deltagrade.errors import InputError
from deltagrade.gradebook.disk import folded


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
