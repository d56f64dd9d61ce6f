"""Finding an assignment by name or folder. Nothing here is slow to import."""

from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from deltagrade.assignment.call_names import called_names
from deltagrade.assignment.exercises.settings import marked_name
from deltagrade.assignment.fingerprint import has_own_laws, listed_fingerprint
from deltagrade.assignment.settings import AssignmentSettings, read_settings
from deltagrade.errors import InputError, suggestion

if TYPE_CHECKING:
    from deltagrade.assignment.files import Files

SETTINGS_FILE = "assignment.toml"
VARIATIONS_FILE = "vary.toml"


@dataclass(frozen=True)
class Assignment:
    """An assignment's folder and settings, and the files that they lead to."""

    folder: Path
    settings: AssignmentSettings

    @property
    def name(self) -> str:
        return self.settings.name or self.folder.name

    @property
    def title(self) -> str:
        return self.settings.title or self.name

    @property
    def functions(self) -> tuple[str, ...]:
        """What students must define."""
        calls = [role.call or f"{name}()" for name, role in self.settings.roles.items()]
        own = (
            marked_name(name) for name, each in self.settings.exercises.items() if each.answer == "function"
        )
        return tuple(dict.fromkeys([*(name for code in calls for name in called_names(code)), *own]))

    @cached_property
    def master(self) -> Path:
        if self.settings.free_form:
            raise InputError(f"{self.name} is free-form, so it has no master notebook and no handout.")
        if self.settings.notebook:
            return self._file("notebook", self.settings.notebook)
        notebooks = sorted(self.folder.glob("*.ipynb"))
        if len(notebooks) != 1:
            raise InputError(
                f"{self.folder} holds {len(notebooks)} notebooks. Name the master in {SETTINGS_FILE}, "
                'as in notebook = "master.ipynb".'
            )
        return notebooks[0]

    @cached_property
    def files(self) -> "Files":
        """The files that are listed or that the master names, by who may see them."""
        from deltagrade.assignment.files import find_files

        secret = [self.folder / name for name in (SETTINGS_FILE, VARIATIONS_FILE, self.settings.rule)]
        return find_files(None if self.settings.free_form else self.master, self._listed, secret)

    @property
    def data_files(self) -> dict[str, Path]:
        """What lies beside each notebook as it is graded, by the relative path under which it finds each."""
        known = {SETTINGS_FILE, VARIATIONS_FILE, self.settings.rule, "__pycache__", *self._listed}
        others = (path for path in self.folder.iterdir() if path.name not in known)
        # Most folders hold nothing else, and then no run need read the master to find that out.
        if all(map(Path.is_file, self._listed.values())) and all(
            not self.settings.free_form and path == self.master for path in others
        ):
            return self._listed
        return self.files.data

    @cached_property
    def _listed(self) -> dict[str, Path]:
        return {Path(name).as_posix(): self._file("files", name) for name in self.settings.files}

    @property
    def listed_files(self) -> list[Path]:
        """The files that are known to affect a mark without running the laws."""
        return [
            self.folder / SETTINGS_FILE,
            *([] if self.settings.free_form else [self.master]),
            *self.data_files.values(),
            *(self.files.private.values() if self.settings.exercises or self.settings.tests else ()),
            *sorted(self.folder.glob("*.py")),
        ]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything of the instructor's that can affect a mark."""
        if not has_own_laws(self):
            return listed_fingerprint(self)
        from deltagrade.assignment.decks import hidden_deck

        return hidden_deck(self).fingerprint  # Only drawing shows what the laws import and read.

    def _file(self, key: str, name: str) -> Path:
        path = self.folder / name
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(
                f"{SETTINGS_FILE}: `{key}` names {name!r}, which is outside the assignment's folder."
            )
        if not (path.is_file() or (key == "files" and path.is_dir())):
            beside = path.parent if path.parent.is_dir() else self.folder
            there = {entry.relative_to(self.folder).as_posix() for entry in beside.iterdir()} - {name}
            raise InputError(
                f"{SETTINGS_FILE}: `{key}` names {name!r}, which is not a file in {self.folder}. "
                + suggestion(name, sorted(there))
            )
        return path


def shipped_folder() -> Path:
    """The folder of the assignments that come with deltagrade."""
    checkout = Path(__file__).parents[3] / "assignments"
    if Path(__file__).parents[2].name == "grader" and checkout.is_dir():
        return checkout  # An editable install holds only a copy, which goes stale.
    spec = find_spec("deltagrade_assignments")
    assert spec and spec.submodule_search_locations
    return Path(next(iter(spec.submodule_search_locations)))


def shipped_names() -> list[str]:
    """The names of the assignments that come with deltagrade."""
    return sorted(path.parent.name for path in shipped_folder().glob(f"*/{SETTINGS_FILE}"))


def load_assignment(name_or_folder: str | Path | Assignment) -> Assignment:
    """A folder that holds an assignment.toml, else a shipped assignment of that name."""
    if isinstance(name_or_folder, Assignment):
        return name_or_folder
    folder = Path(name_or_folder)
    if folder.name == SETTINGS_FILE:
        folder = folder.parent
    if not (folder / SETTINGS_FILE).is_file():
        name = str(name_or_folder).lower()
        if name not in shipped_names():
            raise InputError(
                f"{str(name_or_folder)!r} is neither a shipped assignment nor a folder with an {SETTINGS_FILE}. "
                + suggestion(name, shipped_names())
            )
        folder = shipped_folder() / name
    return Assignment(folder.resolve(), read_settings(folder / SETTINGS_FILE))
