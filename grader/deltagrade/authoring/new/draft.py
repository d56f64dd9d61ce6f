"""An assignment in memory, until it is whole enough to be written."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from deltagrade.assignment.loading import SETTINGS_FILE, Assignment
from deltagrade.errors import InputError
from deltagrade.notebook.reading import Cell, cell_of, raw_cells


@dataclass
class Draft:
    """The files of an assignment that is about to be written."""

    settings: tomlkit.TOMLDocument
    """With its comments and layout."""
    notebook: bytes
    files: dict[str, Path] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    """What the instructor should be told."""

    @classmethod
    def of(cls, assignment: Assignment) -> "Draft":
        text = (assignment.folder / SETTINGS_FILE).read_text(encoding="utf-8-sig")
        settings = tomlkit.parse(f"{text.rstrip()}\n")  # A key that is added needs a line of its own.
        modules = {path.name: path for path in assignment.folder.glob("*.py")}
        return cls(
            settings,
            assignment.master.read_bytes(),
            modules | assignment.files.for_the_master | assignment.files.shown,
        )

    @property
    def cells(self) -> list[Cell]:
        return [cell_of(raw) for raw in raw_cells(self.notebook, "the master")]

    def rewrite(self, change: Callable[[Cell], str]) -> None:
        """Saved outputs go, since they no longer belong to the code."""
        notebook = json.loads(self.notebook)
        for raw in notebook["cells"]:
            raw["source"] = change(cell_of(raw)).splitlines(keepends=True)
            if "outputs" in raw:
                raw.update(outputs=[], execution_count=None)
        self.notebook = f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()

    def table(self, *keys: str) -> Any:
        table: Any = self.settings
        for key in keys:
            table = table.setdefault(key, tomlkit.table(is_super_table=key != keys[-1]))
        return table

    def write(self, folder: Path, name: str) -> None:
        """Into an empty folder, for its owner's eyes alone."""
        own = {f"{name}.ipynb": self.notebook, SETTINGS_FILE: tomlkit.dumps(self.settings).encode()}
        if taken := own.keys() & self.files.keys():
            raise InputError(f"The master needs a file named {min(taken)}. Give the folder another name.")
        contents = {relative: source.read_bytes() for relative, source in self.files.items()} | own
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        for relative, content in contents.items():
            for parent in reversed(Path(relative).parents):
                (folder / parent).mkdir(0o700, exist_ok=True)
            (folder / relative).touch(0o600, exist_ok=False)
            (folder / relative).write_bytes(content)
