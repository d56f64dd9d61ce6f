"""An LMS's grade sheet: who is on which row, and the columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from deltagrade.errors import InputError
from deltagrade.lms.adapters import adapters
from deltagrade.lms.people import Person, group_key, groups_meant, id_key, name_keys
from deltagrade.lms.tables import Row, Table, heading_key

NUMBER = re.compile(r"-?\d+(?:[.,\s']\d+)*")


@dataclass(frozen=True)
class Column:
    """A column of grades."""

    place: int
    title: str
    id: str = ""
    points: str = ""
    """As written in the sheet; empty if it does not say."""
    unfit: str = ""
    """Why it takes no points, if it does not."""


@dataclass(frozen=True)
class StudentRow(Row):
    """One student's row."""

    key: str
    """The id that this LMS also puts in its download; empty if it shares none."""
    person: Person
    group: str = ""
    locked: bool = False
    submitted: str = ""
    """When the work was last changed, as the sheet writes it."""
    has_unread_dates: bool = False
    """Whether it has dates under headings that are not understood, which may be an extension."""

    def name_keys(self, *, accents: bool = False) -> set[str]:
        """The keys by which spellings of this student's name are compared."""
        return {key for name in self.person.names for key in name_keys(name, accents=accents)}

    def __str__(self) -> str:
        return f"{self.person}, line {self.line}".lstrip(", ")


@dataclass
class Sheet:
    """A grade sheet, as its LMS's adapter has read it."""

    table: Table
    lms: str
    head: list[Row]
    """The header, and the rows about columns that follow it."""
    rows: list[StudentRow]
    columns: list[Column]
    identity: list[int]
    """The columns that go back beside the one that is filled in."""

    @cached_property
    def decimal_mark(self) -> str | None:
        """The point or comma that the sheet's numbers use, if any shows it."""
        places = [column.place for column in self.columns]
        cells = [column.points for column in self.columns]
        cells += [row[place] for row in self.rows[:500] for place in places]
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


class RowIndex:
    """Finds a sheet's rows. `names` are those of all the students in the gradebook."""

    def __init__(self, sheet: Sheet, names: Iterable[str]) -> None:
        self.sheet, self.name_counts = sheet, Counter(names)
        self._keys = self._index(lambda row: [id_key(row.key)])
        self._ids = self._index(lambda row: map(id_key, [row.key, *row.person.ids_and_logins()]))
        self._groups = self._index(lambda row: [group_key(row.group)])
        self._names = self._index(StudentRow.name_keys)
        self._accented = self._index(lambda row: row.name_keys(accents=True))

    def _index(self, keys_of: Callable[[StudentRow], Iterable[str]]) -> dict[str, list[StudentRow]]:
        rows = defaultdict(list)
        for row in self.sheet.rows:
            for key in set(keys_of(row)) - {""}:
                rows[key].append(row)
        return rows

    def with_id(self, id: str) -> list[StudentRow]:
        """The rows that have this id or login in any column."""
        return self._ids.get(id_key(id), [])

    def with_key(self, student: str, *, prefer_exact: bool = False) -> list[StudentRow]:
        """The rows with the LMS's own id for a student, who may have been kept apart as NAME/ID."""
        rows = self._keys.get(id_key(student.rpartition("/")[2]), [])
        return [row for row in rows if prefer_exact and row.key == student] or rows

    def with_name(self, name: str, *, accents: bool) -> list[StudentRow]:
        """The rows with any spelling of this name."""
        names = self._accented if accents else self._names
        found = {row.line: row for key in name_keys(name, accents=accents) for row in names.get(key, [])}
        return [found[line] for line in sorted(found)]

    def in_group(self, filed_as: str) -> list[StudentRow]:
        """The rows of the groups that a name in the download may stand for."""
        rows = self._groups.get(group_key(filed_as), [])
        meant = groups_meant(filed_as, {row.group for row in rows})
        return [row for row in rows if row.group in meant]


def read_sheet(table: Table) -> Sheet:
    """The table as the grade sheet of whichever LMS knows its header."""
    readers = sorted(adapters(), key=lambda adapter: adapter.sheet_rank)
    for header, below in table.possible_headers():
        rows = [row for row in below if row.raw != header.raw]
        for reader in readers:
            if sheet := reader.read_sheet(table, header, rows):
                for row in sheet.rows:
                    if any(row.cells()[len(header.raw) :]):
                        raise table.error(row, "it has more cells than the header. Download it again.")
                return sheet
    known = ", ".join(sorted(reader.sheet_title for reader in readers if reader.sheet_title))
    raise InputError(
        f"{table.name} is not a grade sheet that deltagrade knows. Give one of these, with its own headings: {known}."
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
    """By whole words, for `lab 1` is not `Lab 12`."""

    def spaced(title: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", title.casefold()), ""])

    return [column for column in columns if spaced(text) in spaced(column.title)]
