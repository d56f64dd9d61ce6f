"""Importing the modules in a notebook's home by the notebook's own rules."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

RunModule = Callable[[Path, dict[str, Any]], None]


class _Loader(SourceFileLoader):
    run: RunModule

    def exec_module(self, module: ModuleType) -> None:
        self.run(Path(self.path), vars(module))


class _Finder:
    def __init__(self, home: Path, run: RunModule) -> None:
        self._home, self._run = home, run

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader):
            file = spec.loader.path
            if Path(file).is_relative_to(self._home):
                spec.loader = loader = _Loader(name, file)
                loader.run = self._run
        return spec


def import_with(run: RunModule, home: Path) -> None:
    """From now on, `run` executes every module that is imported from under `home`."""
    finders: list[Any] = sys.meta_path
    finders.insert(finders.index(PathFinder), _Finder(home, run))
