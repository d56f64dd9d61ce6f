"""A groups file: a row for each student with a group's name, or a row for each group with its members."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from deltagrade.errors import InputError
from deltagrade.lms.people import Person, PersonColumns
from deltagrade.lms.tables import Row, Table, heading_key, read_table

MAX_GROUP_SIZE = 20

_MEMBER_HEADING = re.compile(r"(member|partner|student)s?(id|name)?\d*|members")


@dataclass(frozen=True)
class Group:
    """Students who hand in one piece of work."""

    name: str
    members: list[Person]


def read_groups(path: Path) -> list[Group]:
    """The groups in a file. Raises InputError if it has none, or one that is too large."""
    groups = groups_in(read_table(path))
    if not groups:
        raise InputError(f"{path} names no groups. Give the columns `group` and `student`.")
    for group in groups:
        if len(group.members) > MAX_GROUP_SIZE:
            raise InputError(f"{path}: the group of {group.members[0]} has over {MAX_GROUP_SIZE} members.")
    return groups


def groups_in(table: Table) -> list[Group]:
    """The groups in a table of either layout, with or without a header."""
    for header, rows in table.possible_headers():
        name = header.column("group name", "group", "team name", "team", "group id")
        members = [
            at for at, cell in enumerate(header.cells()) if _MEMBER_HEADING.fullmatch(heading_key(cell))
        ]
        listed = [at for at in members if re.search(r"\d$|s$|^partner", heading_key(header[at]))]
        if listed and len(header.raw) > 1 and (name is not None or len(members) > 1):
            # Partners may each have a row that names the other.
            once: dict[frozenset[Person], Group] = {}
            for row in rows:
                if people := _listed(row, members):
                    once.setdefault(frozenset(people), Group(row[name], people))
            return list(once.values())
        if name is not None and (columns := PersonColumns(header)):
            named: dict[str, tuple[str, list[Person]]] = defaultdict(lambda: ("", []))
            for row in rows:
                if row[name] and str(person := columns.read(row)):
                    key = _name_key(row[name])
                    named[key] = row[name], [*named[key][1][: MAX_GROUP_SIZE + 1], person]
            return [Group(*group) for group in named.values()]
    if PersonColumns(table.rows[0]):
        raise table.error(table.rows[0], "no column names the group. Give it the heading `group`.")
    groups = [Group("", _listed(row, list(range(len(row.raw))))) for row in table.rows]
    firsts = [group.members[0] for group in groups if group.members]
    lasts = [group.members[-1] for group in groups if group.members]
    if len(set(firsts)) < len(firsts) or len(set(lasts)) < len(lasts):
        raise InputError(
            f"{table.name} has no header, and names something twice. List one group's members on each row, "
            "or give the columns the headings `group` and `student`."
        )
    return [group for group in groups if len(group.members) > 1]


def _name_key(name: str) -> str:
    """Equal for `Team 1`, `team-1` and `Team 1.`, as one name is typed, but not for `C` and `C++`."""
    plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
    return re.sub(r"(?<=\S)[\s_-]+(?=\w)", " ", plain)


def _listed(row: Row, columns: list[int]) -> list[Person]:
    names = (name.strip() for column in columns for name in row[column].split(";"))
    return [Person((), (name,)) for name in names if name]
