"""Canvas: files named `NAME_USER_UPLOAD_FILE`, the gradebook's export, and feedback under the same names."""

import re
from collections import Counter, defaultdict

from deltagrade.lms.adapters import Adapter
from deltagrade.lms.definitions import stem_of, without_copy_number
from deltagrade.lms.names import Label
from deltagrade.lms.people import PersonColumns
from deltagrade.lms.sheets import Column, RowIndex, Sheet, StudentRow
from deltagrade.lms.tables import Row, Table, heading_key
from deltagrade.lms.versions import could_be_several_people, is_about_work

_END = r"_(?:(?P<upload>[1-9][0-9]{0,17})_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<late>(?i:late)_)?(?P<id>anon_[A-Za-z0-9]+){_END}", re.DOTALL)
_LABEL = re.compile(rf"(?P<name>[^\s.]*?)(?P<late>_(?i:late))?_(?P<id>[1-9][0-9]*){_END}", re.DOTALL)
_TITLE = re.compile(r"(.*?)\s*\((\d+)\)", re.DOTALL)
_TOTAL = re.compile(r"(current|final|override) (score|points|grade)", re.IGNORECASE)


class Canvas(Adapter):
    """Ordinary names can pass for its labels, so it is asked after the other LMSs."""

    name = "canvas"
    download_rank, sheet_rank = 5, 3
    zip_prefixes = ("submissions",)
    ids_can_clash = groups_under_member = flags_late = True
    sheet_title = "Canvas's gradebook export"
    id_headings = ("canvas user id",)
    no_feedback_reason = (
        "Canvas takes feedback only for a student who uploaded a notebook, a .py file or a zip"
    )

    def label_of(self, name: str) -> Label | None:
        if not (match := _ANONYMOUS.fullmatch(name) or _LABEL.fullmatch(name)):
            return None
        person, upload = match.groupdict().get("name", ""), int(match["upload"] or 0)
        a_date = len(match["id"]) == 4 and match["id"].startswith("20") and 0 < upload <= 12
        if person != person.lower() or (a_date and match["file"][0].isdigit()):
            return None
        return Label(
            self.name, match["id"], person, match["file"] or "", late=bool(match["late"]), upload=upload
        )

    def wrote(self, labels: list[Label]) -> bool:
        """Names such as `hw_1_2_ann.ipynb` give themselves away by sharing an id between two names or an
        attachment id between two files, or by a word for work in front of different people's notebooks.
        """
        people, notebooks = defaultdict(set), defaultdict(list)
        for label in labels:
            people[label.student].add(label.name)
            if label.file.endswith(".ipynb") and (is_about_work(label.name) or re.search(r"\d", label.name)):
                # As in `hw_1_<number>_final`.
                number = f"_{label.upload}" if is_about_work(label.name) else ""
                notebooks[label.student].append(stem_of(without_copy_number(label.file)) + number)
        if len(people) == 1 and sum(label.file.endswith(".ipynb") for label in labels) > 2:
            return False  # As with `hw_1_<student number>_final.ipynb`.
        uploads = Counter((label.student, label.upload) for label in labels if label.upload)
        false = {student for student, known_as in people.items() if len(known_as) > 1}
        false |= {student for (student, _), count in uploads.items() if count > 1}
        false |= {student for student, stems in notebooks.items() if could_be_several_people(stems)}
        return len(false) * 2 <= len(people)  # The rest vouch for them.

    def read_sheet(self, table: Table, header: Row, rows: list[Row]) -> Sheet | None:
        name = header.column("Student", "LastName")
        key, section = header.column("ID"), header.column("Section")
        if name is None or key is None or section is None:
            return None
        if not name < key < section or any(_TITLE.fullmatch(cell) for cell in header.cells()[:section]):
            raise table.error(
                header, "Canvas needs Student, ID and Section first, in that order. Export it again."
            )
        about_columns = [
            row for row in rows[:3] if not row[key] and heading_key(row[name]) in ("", "pointspossible")
        ]
        points = next((row for row in about_columns if row[name]), Row(0, []))
        columns = []
        for place, heading in enumerate(header.cells()):
            titled = _TITLE.fullmatch(heading)
            if place <= section or _TOTAL.search(heading) or "read only" in points[place].lower():
                continue
            if titled:
                columns.append(Column(place, titled[1], titled[2], points[place]))
            elif heading and points[place]:
                columns.append(Column(place, heading, "", points[place]))
        people = PersonColumns(header)
        students = [
            StudentRow(row.line, row.raw, row[key], people.read(row))
            for row in rows
            if any(row.cells()[key : section + 1])
            and row not in about_columns
            and heading_key(row[name]) != "studenttest"
        ]
        identity = [place for place in range(max(section, key) + 1) if header[place]]
        return Sheet(table, self.name, [header, *about_columns], students, columns, identity)

    def rows_of(self, student: str, name: str, index: RowIndex) -> list[StudentRow]:
        return index.with_key(student, prefer_exact=True) if index.sheet.lms == self.name else []

    def feedback_name(self, name: str, label: Label) -> str | None:
        from deltagrade.lms.attachments import suffix_for  # Grading does not wait for this to load.

        if not label.student.isdecimal() or not (suffix := suffix_for(label.file)):
            return None
        # Canvas takes the first two numbers for the ids, and a group may be called `3`.
        person = label.name.replace("_", "")
        person = f"group{person}" if person.isdecimal() else person
        return f"{person}_{label.student}_{label.upload}_feedback{suffix}"
