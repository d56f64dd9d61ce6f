"""All that is particular to an LMS, with one file for each.

To add an LMS, put a file in this folder that defines a subclass of `Adapter`. No list names it. Give it a
`name`, and override only what the LMS has. This one reads downloads with files such as `ann@@hw.ipynb`:

    class Acme(Adapter):
        name = "acme"

        def label_of(self, name: str) -> Label | None:
            student, found, file = name.partition("@@")
            return Label(self.name, student, file=file) if found else None

`read_sheet` then adds its grade sheet, and `feedback_name` its upload of feedback.
"""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datetime import datetime

    from deltagrade.lms.files import File, Folder
    from deltagrade.lms.names import Label
    from deltagrade.lms.people import Person
    from deltagrade.lms.senders import Intake
    from deltagrade.lms.sheets import RowIndex, Sheet, StudentRow
    from deltagrade.lms.tables import Row, Table


class Adapter:
    """How one LMS says who sent what and when, lays out its grade sheet, and takes feedback."""

    name = ""  # Stored with each submission, so it must never change. Plain files have none.
    download_rank = sheet_rank = 0  # The lowest is asked first, so a loose format needs a high rank.

    # Who sent what and when.
    zip_prefixes: tuple[str, ...] = ()  # How the name of a download begins.
    class_folder = ""  # The sub-folder of a course that holds the students' work.
    course_files: tuple[str, ...] = ()  # What normally lies beside that sub-folder.
    ids_can_clash = False  # One id with two names in a download means two senders.
    numbers_per_assignment = False  # Ids hold for one assignment, and a group has one of its own.
    groups_under_member = False  # A group's work has the group's name, run together, and one member's id.
    flags_late = False  # The download says which work is late, though not when it came.
    localised_dates = False  # Attempts are dated in the instructor's language, which may be unreadable.

    def label_of(self, name: str) -> Label | None:
        """What the name of a file or folder says, if this LMS could have written it."""
        return None

    def wrote(self, labels: list[Label]) -> bool:
        """Whether this LMS's labels in one folder are real, and not ordinary names that look like them."""
        return True

    def refine(
        self, intake: Intake, labels: dict[str, Label], folder: Folder, origin: str
    ) -> dict[str, Label]:
        """Its labels in `folder`, corrected from the files themselves, without any that `intake` ignores."""
        return labels

    def take_folders(
        self, intake: Intake, folders: dict[str, Folder], loose: dict[str, File], origin: str
    ) -> None:
        """Moves into `intake` the unlabelled `folders` and `loose` files that are laid out in its way."""

    def is_class(self, folder: Folder) -> bool:
        """Whether an unlabelled folder is its download of a class."""
        return False

    def is_class_zip(self, entries: list[str]) -> bool:
        """Whether a zip with these unlabelled entries is its download of a class."""
        return False

    def is_student(self, folder: Folder) -> bool:
        """Whether a folder is certainly one student's, however many notebooks it has."""
        return False

    def is_visible(self, name: str) -> bool:
        """Whether a name that looks like a hidden file's is one that this LMS gave to a student's work."""
        return False

    # The grade sheet.
    sheet_title = ""  # What messages call it.
    id_headings: tuple[str, ...] = ()  # Its own headings for a student's id, in any table.
    time_heading = ""  # The heading of its column that says when work was sent.
    over_maximum = ""  # What it does with a grade above the column's maximum, if it does not take it.
    skips_over_maximum = False
    sheet_has_download_ids = True  # If so, a student whom the id does not find is not looked for by name.

    def read_sheet(self, table: Table, header: Row, rows: list[Row]) -> Sheet | None:
        """The grade sheet in `table`, if `header` is this LMS's. `rows` are those below it."""
        return None

    def rows_of(self, student: str, name: str, index: RowIndex) -> list[StudentRow]:
        """The rows that an id and name from this LMS's download point to. The sheet may be another LMS's."""
        return index.with_id(student)

    def deadlines_in(self, table: Table, zone: str | None) -> list[tuple[Person, datetime]]:
        """The deadlines of single students, if `table` is this LMS's sheet and shows any."""
        return []

    # The feedback upload.
    no_feedback_reason = ""  # Why a student may get no page. Empty if the LMS takes no zip of feedback.
    feedback_setting = ""  # The gradebook's setting that keeps `feedback_keys`, if the LMS has any.

    def feedback_name(self, name: str, label: Label) -> str | None:
        """The entry of a zip that reaches the student whose work was downloaded as `name`."""
        return None

    def feedback_keys(self, sheet: Sheet, matched: list[tuple[StudentRow, str, str]]) -> dict[str, str]:
        """Students' ids by the keys of rows that feedback can be sent to, given each row, id and name."""
        return {}

    def feedback_name_for_key(self, key: str) -> str:
        """The entry of a zip that reaches the student with one of `feedback_keys`."""
        raise NotImplementedError


@cache
def adapters() -> tuple[Adapter, ...]:
    """The adapter in each file of this folder, in the order in which they are asked about a download."""
    found = [
        value()
        for file in pkgutil.iter_modules(__path__, f"{__name__}.")
        for value in vars(import_module(file.name)).values()
        if isinstance(value, type) and issubclass(value, Adapter) and value.__module__ == file.name
    ]
    return tuple(sorted(found, key=lambda adapter: adapter.download_rank))


@cache
def adapter_for(lms: str) -> Adapter:
    """The adapter with this name. Results from an LMS whose file is gone get the defaults."""
    return next((adapter for adapter in adapters() if adapter.name == lms), Adapter())
