"""Moodle: folders named `NAME_NUMBER_assignsubmission_file`, the grading worksheet, and feedback likewise."""

import re
from datetime import datetime

from deltagrade.errors import InputError
from deltagrade.lms.adapters import Adapter
from deltagrade.lms.names import Label
from deltagrade.lms.people import Person, PersonColumns, group_key, name_words
from deltagrade.lms.sheets import NUMBER, Column, RowIndex, Sheet, StudentRow
from deltagrade.lms.tables import Row, Table

_LABEL = re.compile(r"(.*?)(?:_([0-9]+|))?_assignsubmission_([a-z]+)(?:_(.*))?", re.DOTALL)
_FOLDER = re.compile(r".*?_[0-9]+_assignsubmission_", re.DOTALL)
_IDENTIFIER = re.compile(r"(\D+?)\s*(\d+)")
_EXTENSION = re.compile(r"Extension granted until:?\s*(.+?)(?: - |$)", re.IGNORECASE)
_DATE = re.compile(r"\b20\d\d\b.*\d:\d\d")


class Moodle(Adapter):
    """Its download has no dates, and its worksheet is in the teacher's language."""

    name = "moodle"
    download_rank, sheet_rank = 1, 4
    ids_can_clash = numbers_per_assignment = True
    sheet_title = "Moodle's grading worksheet"
    over_maximum, skips_over_maximum = (
        "Moodle skips a grade above the maximum, so enter it in the gradebook",
        True,
    )
    time_heading = "Last modified (submission)"
    no_feedback_reason = "has no numbered folder in the download, and is on no exported grading worksheet"
    feedback_setting = "individual participants"

    def label_of(self, name: str) -> Label | None:
        if "_assignsubmission_" in name and (match := _LABEL.fullmatch(name)):
            person, participant, plugin, file = match.groups("")
            if participant or person:
                return Label(self.name, participant or person, person, file if plugin == "file" else "")
        return None

    def is_visible(self, name: str) -> bool:
        """Someone with a single name may have "." for the other."""
        return "_assignsubmission_" in name and (not name.startswith("._") or name[2:3].isdecimal())

    def read_sheet(self, table: Table, header: Row, rows: list[Row]) -> Sheet | None:
        """The headings are in the teacher's language, so where they are not English the layout decides."""
        key = header.column("Identifier")
        english = key is not None
        if key is None:
            key = next(place for place, cell in enumerate(header.raw) if cell.strip())
            words = {match[1] if (match := _IDENTIFIER.fullmatch(row[key][:60])) else "" for row in rows}
            if len(header.raw) < 6 or len(words) != 1 or words == {""} or re.search(r"\d", header[key]):
                return None
        rows = [row for row in rows if _IDENTIFIER.fullmatch(row[key][:60])]
        grade, most = header.column("Grade"), header.column("Maximum Grade")
        if most is None and header.column("Scale") is not None:
            raise InputError(f"{table.name} is graded on a scale. Set the assignment's grade type to Point.")
        if most is None:  # The last column that has the same number on every row.
            values = [{row[place] for row in rows} for place in range(len(header.raw))]
            constant = [
                at for at, each in enumerate(values) if len(each) == 1 and NUMBER.fullmatch(min(each))
            ]
            most = constant[-1] if constant and constant[-1] > key + 1 else None
        if most is None or not rows:
            return None
        grade = most - 1 if grade is None else grade
        maxima = {row[most] for row in rows if NUMBER.fullmatch(row[most][:40])}
        column = Column(grade, header[grade], "", min(maxima) if len(maxima) == 1 else "")
        people = PersonColumns(header)
        group, changeable = header.column("Group"), header.column("Grade can be changed")
        if not english and grade > key + 2:
            people.names = [key + 1]
            emails = [at for at in range(key + 2, grade) if any("@" in row[at] for row in rows[:20])]
            people.ids = [key, *emails]
            group = grade - 1
        submitted = header.column(self.time_heading)
        if not english and len(header.raw) > most + 3:
            submitted = most + 2  # After "Grade can be changed", and before the grade's date.
        students = []
        for row in rows:
            number, locked = re.sub(r"\D", "", row[key]), row[changeable].lower() == "no"
            dated = not english and any(_DATE.search(cell[:300]) for cell in row.cells()[:grade])
            person, sent = people.read(row), row[submitted]
            students.append(StudentRow(row.line, row.raw, number, person, row[group], locked, sent, dated))
        # The worksheet is about one assignment, and Moodle wants its other columns back.
        identity = [place for place in range(len(header.raw)) if header[place] and place != grade]
        return Sheet(table, self.name, [header], students, [column], identity)

    def rows_of(self, student: str, name: str, index: RowIndex) -> list[StudentRow]:
        """The number may be a group's, or from another assignment, so the name has to agree."""
        if index.sheet.lms != self.name:
            return []
        words = {word for word in name_words(name) if not word.isdecimal()}
        blind = len(words) == 1 and index.name_counts[name] > 1

        def agrees(row: StudentRow) -> bool:
            identifiers = [each for each in row.person.ids if each.endswith(row.key)]
            on_row = {word for text in (*row.person.names, *identifiers) for word in name_words(text)}
            return blind or not row.person.names or not words.isdisjoint(on_row)

        return index.in_group(name) or list(filter(agrees, index.with_key(student)))

    def deadlines_in(self, table: Table, zone: str | None) -> list[tuple[Person, datetime]]:
        """They come from overrides and from extensions."""
        from deltagrade.lms.times import parse_moment, times_in_columns  # Grading does not wait for it.

        headed = (each for each in table.possible_headers() if each[0].column(self.time_heading) is not None)
        header, rows = next(headed, (None, []))
        if header is None:
            return []
        people = PersonColumns(header)
        deadlines = []
        if (due := header.column("Due date")) is not None:
            deadlines = times_in_columns(table, people, rows, [due], zone)
            dates = {moment for _, moment in deadlines}
            if len(dates) > 1:  # The earliest is the class's own, for which the deadline here stands.
                of_the_class = min(dates, key=datetime.timestamp)
                deadlines = [(person, moment) for person, moment in deadlines if moment != of_the_class]
        status = header.column("Status")
        for row in rows:
            if extension := _EXTENSION.search(row[status]):
                deadlines.append((people.read(row), parse_moment(extension[1], zone)))
        return deadlines

    def feedback_name(self, name: str, label: Label) -> str | None:
        # Moodle reads the number as a participant's or a team's, just as it wrote it.
        if not (folder := _FOLDER.match(name)):
            return None
        return f"{folder[0]}{'file' if name.endswith('_assignsubmission_file') else 'file_'}/feedback.html"

    def feedback_keys(self, sheet: Sheet, matched: list[tuple[StudentRow, str, str]]) -> dict[str, str]:
        """The participants' numbers, unless Moodle would read them as teams'."""
        in_teams = any(row.group and group_key(row.group) == group_key(name) for row, _, name in matched)
        if in_teams or sheet.head[0].column("Group") is not None:
            return {}
        return {row.key: student for row, student, _ in matched}

    def feedback_name_for_key(self, key: str) -> str:
        return f"Participant_{key}_assignsubmission_file_/feedback.html"
