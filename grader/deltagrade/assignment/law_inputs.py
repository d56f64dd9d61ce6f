"""Watching a deck being drawn, to learn which modules and data an instructor's laws use."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from deltagrade.installation import own_folders
from deltagrade.sandbox.library_paths import library_path

# deltagrade's own laws use these. Like a new deltagrade, a new version of one regrades nothing unasked.
DRAWING_LIBRARIES = ("numpy", "sympy", "mpmath", "hypothesis")
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/")


class LawInputs:
    """Records from when it is made until the process ends, since an audit hook cannot be removed."""

    def __init__(self, scratch: str) -> None:
        folders = [*library_path(), *map(str, own_folders()), scratch]
        forms = (os.path.abspath, os.path.realpath)
        self._not_theirs = tuple(form(folder) + os.sep for folder in folders for form in forms)
        self._their_packages: set[str] = set()
        self._earlier_modules = set(sys.modules)
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._audit)

    def paths(self) -> list[Path]:
        """The laws' modules, and the files and folders that they read or tried to."""
        modules = {
            file
            for name, module in list(sys.modules.items())
            if name not in self._earlier_modules
            and isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
            and self._is_theirs(file, name)
        }
        archives = {str(parent) for file in modules for parent in Path(file).parents if parent.is_file()}
        return [Path(path) for path in sorted(modules | archives | (self._read - self._written))]

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Notes an installed package that the laws import, and leaves the finding to others."""
        if path is None and name not in (*DRAWING_LIBRARIES, *sys.stdlib_module_names):
            importers = (frame for frame in _callers() if not _module(frame).startswith("importlib"))
            if (importer := next(importers, None)) and self._runs_their_code(importer):
                self._their_packages.add(name)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir", "sqlite3.connect"):
            return
        if not isinstance(args[0], str | bytes | os.PathLike):
            return
        path = os.fsdecode(args[0])
        if os.path.abspath(path).startswith(self._not_theirs + _SYSTEM):
            return
        for frame in _callers():
            if _module(frame).startswith("importlib._bootstrap"):
                return  # An import, or a library that reads its own settings as it loads.
            if self._runs_their_code(frame):
                replaced = event == "open" and args[2] & (os.O_WRONLY | os.O_TRUNC)
                (self._written if replaced else self._read).add(path)
                return

    def _runs_their_code(self, frame: FrameType) -> bool:
        file = frame.f_globals.get("__file__")
        return isinstance(file, str) and self._is_theirs(file, _module(frame))

    def _is_theirs(self, file: str, module: str) -> bool:
        return module.partition(".")[0] in self._their_packages or not file.startswith(self._not_theirs)


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        if _module(frame) != __name__:
            yield frame
        frame = frame.f_back


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
