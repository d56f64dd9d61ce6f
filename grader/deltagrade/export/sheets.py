"""The grade sheets of Canvas, Moodle, Blackboard and Brightspace: who is on which row, and the columns."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from deltagrade.errors import InputError
from deltagrade.lms.people import Person, PersonColumns
from deltagrade.lms.tables import HEADER_WITHIN, Row, Table, heading_key

NUMBER = re.compile(r"-?\d+(?:[.,\s']\d+)*")

_CANVAS_TITLE = re.compile(r"(.*?)\s*\((\d+)\)", re.DOTALL)
_CANVAS_TOTAL = re.compile(r"(current|final|override) (score|points|grade)", re.IGNORECASE)
_MOODLE_IDENTIFIER = re.compile(r"(\D+?)\s*(\d+)")
_BLACKBOARD_TITLE = re.compile(r"(.*?)\s*(?:\[([^\[\]]*)\])?\s*\|(\d+)", re.DOTALL)
_BLACKBOARD_DISPLAY = re.compile(r"(percentage|letter|text|complete/incomplete)$", re.IGNORECASE)
_BRIGHTSPACE_TITLE = re.compile(r"(.*?)[\s_]+Points[\s_]Grade\s*(<.*>)?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Column:
    place: int
    title: str
    id: str = ""
    points: str = ""
    """As written in the sheet; empty if it does not say."""
    unfit: str = ""
    """Why it takes no points, if it does not."""


@dataclass(frozen=True)
class StudentRow:
    """One student's row."""

    row: Row
    key: str
    """The id that this LMS also puts in its download; empty for Brightspace, which shares none."""
    person: Person
    group: str = ""
    locked: bool = False
    submitted: str = ""
    """When the work was last changed, as Moodle's worksheet writes it."""

    def __str__(self) -> str:
        return f"{self.person}, line {self.row.line}".lstrip(", ")


@dataclass
class Sheet:
    table: Table
    lms: str
    head: list[Row]
    """The header, and the rows about columns that follow it."""
    seats: list[StudentRow]
    columns: list[Column]
    identity: list[int] = field(default_factory=list)
    """The columns that go back beside the one that is filled in."""

    @cached_property
    def decimal_mark(self) -> str | None:
        """The one that the sheet's numbers show, if any does."""
        places = [column.place for column in self.columns]
        cells = [column.points for column in self.columns]
        cells += [seat.row[place] for seat in self.seats[:500] for place in places]
        found = (re.fullmatch(r"-?[\d.,\s']*\d([.,])(?:\d\d?|\d{4,})", cell[:40]) for cell in cells)
        marks = Counter(match[1] for match in found if match)
        return marks.most_common(1)[0][0] if marks else None

    def number(self, text: str) -> float | None:
        """None for anything but a number, and for `1,000` where nothing tells which it is."""
        if len(text) > 40 or not NUMBER.fullmatch(text):
            return None
        whole, mark, fraction = re.sub(r"[\s']", "", text).replace(",", ".").rpartition(".")
        if not mark:
            return float(fraction)
        if len(fraction) == 3 and len(whole) <= 3 and whole != "0":
            if (decimal := self.decimal_mark) is None:
                return None
            if decimal not in text:
                return float(whole + fraction)
        return float(f"{whole.replace('.', '')}.{fraction}")


def read_sheet(table: Table) -> Sheet:
    readers: tuple[Callable[[Table, Row, list[Row]], Sheet | None], ...]
    readers = _brightspace, _blackboard, _canvas, _moodle
    for position, header in enumerate(table.rows[:HEADER_WITHIN]):
        for reader in readers:
            rows = [row for row in table.rows[position + 1 :] if row.raw != header.raw]
            if sheet := reader(table, header, rows):
                for seat in sheet.seats:
                    if any(seat.row.cells()[len(header.raw) :]):
                        raise table.error(seat.row, "it has more cells than the header. Download it again.")
                return sheet
    raise InputError(
        f"{table.name} is not a grade sheet that deltagrade knows. Give Canvas's gradebook export, Moodle's "
        "grading worksheet, or the grades downloaded from Blackboard or Brightspace, with their own headings."
    )


def _canvas(table: Table, header: Row, rows: list[Row]) -> Sheet | None:
    key, section = header.column("ID"), header.column("Section")
    if key is None or section is None or header.column("Student", "LastName") is None:
        return None
    name = header.column("Student", "LastName") or 0
    if not name < key < section or any(_CANVAS_TITLE.fullmatch(cell) for cell in header.cells()[:section]):
        raise table.error(
            header, "Canvas needs Student, ID and Section first, in that order. Export it again."
        )
    about_columns = [
        row for row in rows[:3] if not row[key] and heading_key(row[name]) in ("", "pointspossible")
    ]
    points = next((row for row in about_columns if row[name]), Row(0, []))
    columns = []
    for place, heading in enumerate(header.cells()):
        titled = _CANVAS_TITLE.fullmatch(heading)
        if place <= section or _CANVAS_TOTAL.search(heading) or "read only" in points[place].lower():
            continue
        if titled:
            columns.append(Column(place, titled[1], titled[2], points[place]))
        elif heading and points[place]:
            columns.append(Column(place, heading, "", points[place]))
    people = PersonColumns(header)
    seats = [
        StudentRow(row, row[key], people.read(row))
        for row in rows
        if any(row.cells()[key : section + 1])
        and row not in about_columns
        and heading_key(row[name]) != "studenttest"
    ]
    identity = [place for place in range(max(section, key) + 1) if header[place]]
    return Sheet(table, "canvas", [header, *about_columns], seats, columns, identity)


def _moodle(table: Table, header: Row, rows: list[Row]) -> Sheet | None:
    """The headings are in the teacher's language, so where they are not English the layout decides."""
    key = header.column("Identifier")
    if key is None:
        key = next(place for place, cell in enumerate(header.raw) if cell.strip())
        words = {match[1] if (match := _MOODLE_IDENTIFIER.fullmatch(row[key][:60])) else "" for row in rows}
        if len(header.raw) < 6 or len(words) != 1 or words == {""} or re.search(r"\d", header[key]):
            return None
    rows = [row for row in rows if _MOODLE_IDENTIFIER.fullmatch(row[key][:60])]
    grade, most = header.column("Grade"), header.column("Maximum Grade")
    if most is None and header.column("Scale") is not None:
        raise InputError(f"{table.name} is graded on a scale. Set the assignment's grade type to Point.")
    if most is None:  # The last column that has the same number on every row.
        values = [{row[place] for row in rows} for place in range(len(header.raw))]
        constant = [at for at, each in enumerate(values) if len(each) == 1 and NUMBER.fullmatch(min(each))]
        most = constant[-1] if constant and constant[-1] > key + 1 else None
    if most is None or not rows:
        return None
    grade = most - 1 if grade is None else grade
    maxima = {row[most] for row in rows if NUMBER.fullmatch(row[most][:40])}
    column = Column(grade, header[grade], "", min(maxima) if len(maxima) == 1 else "")
    people, group, open_ = (
        PersonColumns(header),
        header.column("Group"),
        header.column("Grade can be changed"),
    )
    english = header.column("Identifier") is not None
    if not english and grade > key + 2:
        people.names = [key + 1]
        people.ids = [key, *(at for at in range(key + 2, grade) if any("@" in row[at] for row in rows[:20]))]
        group = grade - 1
    submitted = header.column("Last modified (submission)")
    if (
        not english and len(header.raw) > most + 3
    ):  # After "Grade can be changed", and before the grade's date.
        submitted = most + 2
    seats = [
        StudentRow(
            row,
            re.sub(r"\D", "", row[key]),
            people.read(row),
            row[group],
            row[open_].lower() == "no",
            row[submitted],
        )
        for row in rows
    ]
    # The worksheet is about one assignment, and Moodle wants its other columns back.
    identity = [place for place in range(len(header.raw)) if header[place] and place != grade]
    return Sheet(table, "moodle", [header], seats, [column], identity)


def _blackboard(table: Table, header: Row, rows: list[Row]) -> Sheet | None:
    titled = {
        at: m for at, cell in enumerate(header.cells()) if (m := _BLACKBOARD_TITLE.fullmatch(cell[:500]))
    }
    people, key = PersonColumns(header), header.column("Username")
    if not titled:
        if key is not None and any("total pts" in cell.lower() for cell in header.cells()):
            raise table.error(header, "no column ends in its id, such as |664617. Download the sheet again.")
        return None
    if key is None:  # In any language: last name, first name, username.
        if min(titled) < 3:
            return None
        people.last, people.first, key, people.ids = 0, 1, 2, [2]
    columns = []
    for place, match in titled.items():
        about = match[2] or ""
        if "up to" not in about.lower():  # That is a calculated total.
            points, display = NUMBER.search(about), _BLACKBOARD_DISPLAY.search(about)
            unfit = f"it is displayed as {display[0]}; set its primary display to Score" if display else ""
            columns.append(Column(place, match[1], match[3], points[0] if points else "", unfit))
    seats = [StudentRow(row, row[key], people.read(row)) for row in rows if row[key]]
    identity = [place for place in range(len(header.raw)) if header[place] and place < min(titled)]
    return Sheet(table, "blackboard", [header], seats, columns, sorted({key, *identity}))


def _brightspace(table: Table, header: Row, rows: list[Row]) -> Sheet | None:
    people = PersonColumns(header)
    end = header.column("End-of-Line Indicator")
    columns = []
    for place, heading in enumerate(header.cells()):
        if match := _BRIGHTSPACE_TITLE.fullmatch(heading[:500]):
            points = re.search(rf"MaxPoints:\s*({NUMBER.pattern})", match[2] or "", re.IGNORECASE)
            columns.append(Column(place, match[1], "", points[1] if points else ""))
    if header.column("OrgDefinedId", "Username") is None or (end is None and not columns):
        return None
    seats = [StudentRow(row, "", person) for row in rows if (person := people.read(row)).ids]
    identity = {*people.ids, *people.names, people.first, people.last, end}
    return Sheet(
        table, "brightspace", [header], seats, columns, sorted(at for at in identity if at is not None)
    )


def find_column(sheet: Sheet, wanted: str | None, assignment: str) -> Column:
    """The column asked for; else the only one, or the only one with the assignment's name in its title."""
    header, columns, name = sheet.head[0], sheet.columns, sheet.table.name
    if not columns:
        raise InputError(f"{name} has no column that takes points. Create it in the LMS, and download again.")
    if wanted is None:
        found = columns if len(columns) == 1 else _mentioning(columns, assignment)
    else:
        key = heading_key(wanted)
        found = (
            [each for each in columns if wanted.strip() in (header[each.place], each.id)]
            or [each for each in columns if each.title == wanted.strip()]
            or [each for each in columns if heading_key(each.title) == key]
            or _mentioning(columns, wanted)
        )
    if len(found) != 1:
        problem = "More than one column" if found else "No column"
        choices = "; ".join(header[each.place] for each in (found or columns)[:40])
        raise InputError(
            f"{problem} of {name} fits {wanted or assignment!r}. Give --column one of these: {choices}"
        )
    if found[0].unfit:
        raise InputError(f"The column {found[0].title!r} takes no points: {found[0].unfit}.")
    return found[0]


def _mentioning(columns: list[Column], text: str) -> list[Column]:
    """By whole words, for `adaline` is not `Madaline`."""

    def spaced(title: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", title.casefold()), ""])

    return [column for column in columns if spaced(text) in spaced(column.title)]
