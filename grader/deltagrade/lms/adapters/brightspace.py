"""Brightspace: files or folders named `USER-ASSIGNMENT - NAME - TIME`, and the export of its grades."""

import re
from datetime import datetime

from deltagrade.lms.adapters import Adapter
from deltagrade.lms.names import Label, valid_time
from deltagrade.lms.people import PersonColumns, name_keys
from deltagrade.lms.sheets import NUMBER, Column, RowIndex, Sheet, StudentRow
from deltagrade.lms.tables import Row, Table

# In any language, a date and time has a year and then another number.
_ANY_TIME = r"(?=\w)(?:(?! - ).){0,30}\b[0-9]{4}\b(?:(?! - ).){1,30}[0-9](?:(?! - ).){0,10}"
_LABEL = re.compile(rf"([0-9]+)-([0-9]+) - (.+?) - ({_ANY_TIME})(?: - (.+))?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# The hour is unpadded and has no colon after it, so the minutes are the last two digits.
_TIME = re.compile(
    r"(?:(?P<month>[a-z]{3})[a-z]*\.? (?P<day>\d\d?)|(?P<day2>\d\d?) (?P<month2>[a-z]{3})[a-z]*\.?),? "
    r"(?P<year>\d{4}),? (?P<hour>\d\d?)[:_.]?(?P<minute>\d\d)\s?(?:(?P<half>[ap])\.?m\.?)?"
)
_TITLE = re.compile(r"(.*?)[\s_]+Points[\s_]Grade\s*(<.*>)?", re.IGNORECASE | re.DOTALL)


class Brightspace(Adapter):
    """Its download and its sheet share no id."""

    name = "brightspace"
    download_rank, sheet_rank = 2, 1
    localised_dates = True
    sheet_title = "Brightspace's exported grades"
    over_maximum = "Brightspace caps a grade at the maximum, unless the item is set to Can Exceed"
    sheet_has_download_ids = False

    def label_of(self, name: str) -> Label | None:
        if not (match := _LABEL.fullmatch(name)):
            return None
        student, assignment, person, when, file = match.groups("")
        return Label(self.name, student, person, file, when, _time(when), assignment=assignment)

    def read_sheet(self, table: Table, header: Row, rows: list[Row]) -> Sheet | None:
        people = PersonColumns(header)
        end = header.column("End-of-Line Indicator")
        columns = []
        for place, heading in enumerate(header.cells()):
            if match := _TITLE.fullmatch(heading[:500]):
                points = re.search(rf"MaxPoints:\s*({NUMBER.pattern})", match[2] or "", re.IGNORECASE)
                columns.append(Column(place, match[1], "", points[1] if points else ""))
        if header.column("OrgDefinedId", "Username") is None or (end is None and not columns):
            return None
        students = [
            StudentRow(row.line, row.raw, "", person) for row in rows if (person := people.read(row)).ids
        ]
        places = {*people.ids, *people.names, people.first, people.last, end}
        identity = sorted(place for place in places if place is not None)
        return Sheet(table, self.name, [header], students, columns, identity)

    def rows_of(self, student: str, name: str, index: RowIndex) -> list[StudentRow]:
        login, _, rest = name.partition(" ")  # Some sites put the login before the name.
        return [
            row for row in index.with_id(login) if row.name_keys() & name_keys(rest) or not row.person.names
        ]


def _time(text: str) -> datetime | None:
    match = _TIME.fullmatch(text.lower().strip())
    if not match or (month := match["month"] or match["month2"]) not in _MONTHS:
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    day = int(match["day"] or match["day2"])
    return valid_time(int(match["year"]), _MONTHS.index(month) + 1, day, hour, int(match["minute"]), 0)
