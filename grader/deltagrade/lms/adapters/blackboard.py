"""Blackboard: files named `TITLE_USERNAME_attempt_TIME_FILE` with a receipt, and the Grade Center's sheet."""

import os
import re
from itertools import pairwise

from deltagrade.lms.adapters import Adapter
from deltagrade.lms.files import File, Folder
from deltagrade.lms.names import Label, valid_time
from deltagrade.lms.people import PersonColumns
from deltagrade.lms.senders import Intake
from deltagrade.lms.sheets import NUMBER, Column, RowIndex, Sheet, StudentRow
from deltagrade.lms.tables import Row, Table

_LABEL = re.compile(r"(.+?_.+?)_attempt_([0-9]{4}(?:-[0-9]{2}){5})(?:\.txt|_(.+))?", re.DOTALL)
_TITLE = re.compile(r"(.*?)\s*(?:\[([^\[\]]*)\])?\s*\|(\d+)", re.DOTALL)
_DISPLAY = re.compile(r"(percentage|letter|text|complete/incomplete)$", re.IGNORECASE)
# The receipt's words are localised, so only its shape is relied on.
_PERSON = re.compile(r"[^:\n]*:\s*(.*?)\s*\(([^()\n]+)\)\s*$", re.MULTILINE)


class Blackboard(Adapter):
    """It joins the assignment's title to the username with an underscore, which both may contain."""

    name = "blackboard"
    download_rank, sheet_rank = 3, 2
    zip_prefixes = ("gradebook_",)
    sheet_title = "Blackboard's downloaded grades"

    def label_of(self, name: str) -> Label | None:
        """The title stays in front of the username until `refine` parts the two."""
        if "_attempt_" not in name or not (match := _LABEL.fullmatch(name)):
            return None
        student, when, file = match.groups("")
        return Label(self.name, student, "", file, when, valid_time(*map(int, when.split("-"))))

    def refine(
        self, intake: Intake, labels: dict[str, Label], folder: Folder, origin: str
    ) -> dict[str, Label]:
        """Takes usernames, full names and the files' original names from the receipts."""
        people: dict[str, tuple[str, str]] = {}
        originals: dict[str, str] = {}
        for name, label in labels.items():
            if not label.file and isinstance(receipt := folder[name], File):
                text = receipt.text()
                person = _PERSON.match(text[:300])
                if person and label.student.endswith(f"_{person[2]}"):
                    people[label.student] = person[2], person[1]
                originals |= _renamed(text, name.removesuffix(".txt"))
        titles = {joined.removesuffix(username) for joined, (username, _) in people.items()}
        title = _title(sorted({label.student for label in labels.values()}), titles, origin)
        for name, label in labels.items():
            student, person_name = people.get(label.student, (label.student.removeprefix(title), ""))
            file = label.file and (originals.get(name) or label.file)
            labels[name] = label._replace(student=student, name=person_name, file=file)
        return labels

    def read_sheet(self, table: Table, header: Row, rows: list[Row]) -> Sheet | None:
        titled = {at: m for at, cell in enumerate(header.cells()) if (m := _TITLE.fullmatch(cell[:500]))}
        people, key = PersonColumns(header), header.column("Username")
        if not titled:
            if key is not None and any("total pts" in cell.lower() for cell in header.cells()):
                raise table.error(
                    header, "no column ends in its id, such as |664617. Download the sheet again."
                )
            return None
        if key is None:  # In any language: last name, first name, username.
            if min(titled) < 3:
                return None
            people.last, people.first, key, people.ids = 0, 1, 2, [2]
        columns = []
        for place, match in titled.items():
            about = match[2] or ""
            if "up to" not in about.lower():  # That is a calculated total.
                points, display = NUMBER.search(about), _DISPLAY.search(about)
                unfit = (
                    f"it is displayed as {display[0]}; set its primary display to Score" if display else ""
                )
                columns.append(Column(place, match[1], match[3], points[0] if points else "", unfit))
        students = [StudentRow(row.line, row.raw, row[key], people.read(row)) for row in rows if row[key]]
        identity = [place for place in range(len(header.raw)) if header[place] and place < min(titled)]
        return Sheet(table, self.name, [header], students, columns, sorted({key, *identity}))

    def rows_of(self, student: str, name: str, index: RowIndex) -> list[StudentRow]:
        if index.sheet.lms == self.name:
            return index.with_key(student, prefer_exact=True)
        return index.with_id(student)


def _renamed(receipt: str, attempt: str) -> dict[str, str]:
    """A receipt quotes the student's comment, so it is believed only about the files of its own attempt."""
    values = [line.partition(":")[2].strip() for line in receipt.splitlines()]
    return {
        saved: given
        for given, saved in pairwise(values)
        if saved.startswith(f"{attempt}_") and re.fullmatch(r"[^./\\][^/\\]{0,200}", given)
    }


def _title(joined: list[str], from_receipts: set[str], origin: str) -> str:
    """The title with its underscore: from a receipt, else the zip's name, else all that is in common."""
    if len(from_receipts) == 1:
        return min(from_receipts)
    common = os.path.commonprefix([text[:-1] for text in joined])  # noqa: RUF071 - not paths
    options = [common[: match.end()] for match in re.finditer("_", common)]
    in_zip_name = [title for title in options if re.search(rf"_{re.escape(title)}\d{{4}}-", origin)]
    return (in_zip_name or options or [""])[-1]
