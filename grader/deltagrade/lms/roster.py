"""The roster: who is in the class, and which of them the name of a download's file or folder means."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from deltagrade.errors import InputError
from deltagrade.lms.adapters import adapter_for
from deltagrade.lms.people import (
    Person,
    PersonColumns,
    group_key,
    id_key,
    name_keys,
    name_words,
    names_agree,
    without_umlauts,
)
from deltagrade.lms.sheets import Sheet, read_sheet
from deltagrade.lms.tables import Row, Table, heading_key, read_table
from deltagrade.lms.versions import is_about_version, is_about_work

_NOT_AN_ID = re.compile(
    r"(lab|tutorial)?(section|group|team|class|course|programme?|year|role|status|grade|mark|score|note|comment)s?"
)
_PART = re.compile(r"[^\W_]+")
_FOOTER = re.compile(
    r":(\s|$)|^\W*((grand |sub)?totals?|count|sum|average|mean)\W*$|^\d+ (students?|records?|rows?)\b|"
    r"^\W*(total|number of|end of|page \d|(generated|printed|exported|created) (on|at|by|\d))\b",
    re.IGNORECASE,
)
_MOST_PARTS = 12


class Listing(Struct, frozen=True):
    """One student on the roster."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()
    """Their other ids, logins and addresses."""
    group: str = ""
    """On a worksheet, where the work may be filed under the group's name."""

    @property
    def person(self) -> Person:
        return Person((self.id, *self.aliases), (self.name,) if self.name else ())


class Roster(Struct, frozen=True):
    """The class. `lms` is empty unless it was read from that LMS's grade sheet."""

    lms: str
    listings: list[Listing]


class Filing(NamedTuple):
    """How work is known in its download. The first id is the one that it is filed under."""

    ids: tuple[str, ...]
    name: str
    lms: str


def read_roster(path: Path) -> Roster:
    """The roster in a grade sheet, or in a table of ids and names. Raises InputError."""
    table = read_table(path)
    lms, rows = _rows(table)
    listings: dict[str, Listing] = {}
    for row, listing in rows:
        if _is_footer(row):
            continue
        if not listing.id:
            raise table.error(row, f"{listing.name or 'the row'} has no id. Give one, or delete the row.")
        if listings.setdefault(id_key(listing.id), listing) != listing:
            raise table.error(
                row, f"the id {listing.id} is on an earlier row too. Give each student one row."
            )
    if not listings:
        raise InputError(f"{path} lists no students.")
    return Roster(lms, list(listings.values()))


def _is_footer(row: Row) -> bool:
    """A total, a date or a page number, with only figures beside it."""
    first, *others = [cell for cell in row.cells() if cell] or [""]
    if any(letter.isalpha() for cell in others for letter in cell) and not first.endswith(":"):
        return False
    return bool(_FOOTER.search(first))


def _rows(table: Table) -> tuple[str, Iterable[tuple[Row, Listing]]]:
    headed = [(header, rows) for header, rows in table.possible_headers() if PersonColumns(header)]
    for header, rows in headed:
        named = header.column("name", "full name", "student name", "last name", "surname") is not None
        if named and header.column("student") is not None:
            return "", _of_table(table, header, rows)
    with suppress(InputError):
        sheet = read_sheet(table)
        return sheet.lms, _of_sheet(sheet)
    if not headed:
        raise InputError(
            f"{table.name} is no roster. Give the LMS's grade sheet, or a header with `student` and `name`."
        )
    return "", _of_table(table, *max(headed, key=lambda each: sum(map(bool, each[0].cells()))))


def _of_sheet(sheet: Sheet) -> Iterator[tuple[Row, Listing]]:
    for row in sheet.rows:
        ids = [each for each in (row.key, *row.person.ids) if each]
        if adapter_for(sheet.lms).numbers_per_assignment:  # The id has to last for the term.
            ids.sort(key=lambda each: "@" not in each)
        yield row, _listing(ids, row.person.names[0] if row.person.names else "", row.group)


def _of_table(table: Table, header: Row, rows: list[Row]) -> Iterator[tuple[Row, Listing]]:
    people = PersonColumns(header)
    key = header.column("student", "student number", "sid")
    if key is None:
        key = [*people.ids, *people.names, people.last][0]
    people.names = [column for column in people.names if column != key or not people.ids]
    named = {*people.names, people.first, people.last}
    others = [
        place
        for place, heading in enumerate(header.cells())
        if heading and place not in named and not _NOT_AN_ID.fullmatch(heading_key(heading))
    ]
    for row in (row for row in rows if row.cells() != header.cells() and _PART.search("".join(row.raw))):
        if any(row.cells()[len(header.raw) :]):
            raise table.error(
                row, "it has more cells than the header. Put quotes around a name with a comma."
            )
        names = [name for name in people.read(row).names if name != row[key]]
        ids = [row[place].removeprefix("#") for place in (key, *others)]
        yield row, _listing([ids[0], *filter(None, ids[1:])], names[0] if names else "")


def _listing(ids: list[str], name: str, group: str = "") -> Listing:
    id, *aliases = dict.fromkeys(re.sub(r"^(\d+)\.0$", r"\1", each) for each in ids or [""])
    return Listing(id, " ".join(name.split()), tuple(aliases), group)


class RosterIndex:
    """Finds the students whom work may belong to."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self._own_ids = self._index(lambda each: [id_key(each.id)])
        self._ids = self._index(lambda each: map(id_key, each.person.ids_and_logins()))
        self._accented = self._index(lambda each: name_keys(each.name, accents=True))
        self._names = self._index(lambda each: name_keys(each.name or each.id))
        self._respelled = self._index(lambda each: name_keys(without_umlauts(each.name)))
        self._groups = self._index(lambda each: [group_key(each.group)])

    def _index(self, keys_of: Callable[[Listing], Iterable[str]]) -> dict[str, list[Listing]]:
        index = defaultdict(list)
        for listing in self.roster.listings:
            for key in set(keys_of(listing)) - {""}:
                index[key].append(listing)
        return index

    def with_id(self, id: str) -> list[Listing]:
        """Those with this id, login or address. A student's own id goes before anyone's other ids."""
        return self._own_ids.get(id_key(id)) or self._ids.get(id_key(id), [])

    def named(self, name: str) -> list[Listing]:
        """Those with any spelling of this name. One with accents is first looked for with them."""
        for index, accents in ((self._accented, True), (self._names, False), (self._respelled, False)):
            found = {each for key in name_keys(name, accents=accents) for each in index.get(key, [])}
            if found and not (accents and name.isascii()):
                return sorted(found, key=lambda each: each.id)
        return []

    def like(self, person: Person) -> list[Listing]:
        """Those whom a row of another table may mean: by an id, or else by name."""
        for id in person.ids_and_logins():
            found = self._ids.get(id_key(id), []) if id.isdecimal() and person.names else self.with_id(id)
            if found := [
                each for each in found if not id.isdecimal() or names_agree(person.names, each.name)
            ]:
                return found
        tries = (self.with_id(name) or self.named(name) for name in person.names)
        return next(filter(None, tries), [])

    def team(self, filing: Filing) -> list[Listing]:
        """The members of the worksheet's group under whose name the work is filed."""
        return (
            self._groups.get(group_key(filing.name), [])
            if adapter_for(filing.lms).numbers_per_assignment
            else []
        )

    def meant(self, filings: Mapping[str, Filing], assignment: str) -> dict[str, list[Listing]]:
        """For each of a class's filings, whom it may belong to."""
        found = {key: self._by_id(filing) for key, filing in filings.items()}
        everyone = Counter(filing.lms for filing in filings.values())
        by_id = Counter(filing.lms for key, filing in filings.items() if found[key])
        plain = [{*name_words(filing.ids[0])} for filing in filings.values() if not filing.lms]
        uses = Counter(word for words in plain for word in words)
        common = {word for word, count in uses.items() if count > 1 and count * 2 > len(plain)}
        common.update(name_words(assignment))
        for key, filing in filings.items():
            # Where the roster has an LMS's ids, whoever they do not find is not on it, despite any namesake.
            by_id_alone = self._has_ids_of(filing.lms) or (
                filing.lms and by_id[filing.lms] * 2 > everyone[filing.lms]
            )
            if not (found[key] or by_id_alone or self.team(filing)):
                found[key] = self._by_name(filing) if filing.lms else self._within(filing.ids[0], common)
        return found

    def _has_ids_of(self, lms: str) -> bool:
        adapter = adapter_for(lms)
        is_own_sheet = bool(lms) and lms == self.roster.lms
        return is_own_sheet and adapter.sheet_has_download_ids and not adapter.numbers_per_assignment

    def _by_id(self, filing: Filing) -> list[Listing]:
        adapter, same_lms = adapter_for(filing.lms), filing.lms == self.roster.lms
        if not filing.lms:
            return self.with_id(filing.ids[0]) or self.with_id(filing.ids[0].partition("@")[0])
        if self.team(filing):
            return []
        ids = Person(filing.ids, ()).ids_and_logins()
        ids[0] = ids[0].rpartition("/")[2]  # Two who share a number are kept apart as NAME/NUMBER.
        if self._has_ids_of(filing.lms):
            return self._own_ids.get(id_key(ids[0]), [])
        # A group's work, or work that is marked blind, does not have its student's name.
        unnamed = adapter.groups_under_member or (same_lms and len(name_words(filing.name)) == 1)
        for id in ids:
            found = self._ids.get(id_key(id), []) if id.isdecimal() else self.with_id(id)
            if id.isdecimal():  # Different systems give one number to different people.
                agreeing = [each for each in found if names_agree([each.name], filing.name)]
                found = agreeing or (found if unnamed and not self.named(filing.name) else [])
            if found:
                return found
        return []

    def _by_name(self, filing: Filing) -> list[Listing]:
        login, _, rest = filing.name.partition(" ")  # Some sites put the login before the name.
        return self.named(filing.name) or [each for each in self.named(rest) if each in self.with_id(login)]

    def _within(self, text: str, common: set[str]) -> list[Listing]:
        """Whom a name such as `hw1-annlee` means: all of it but the id or name must be about the work."""
        parts = list(_PART.finditer(text))[:_MOST_PARTS]

        def is_filler(place: int) -> bool:
            word = parts[place][0]
            is_number = (
                word.isdecimal() and len(word) < 3 and place > 0 and is_about_work(parts[place - 1][0])
            )
            return (
                is_number
                or is_about_work(word)
                or is_about_version(word)
                or common.issuperset(name_words(word))
            )

        own = [place for place in range(len(parts)) if not is_filler(place)]
        first, last = (own[0], own[-1]) if own else (len(parts) - 1, 0)
        spans = [(start, end) for start in range(first + 1) for end in range(max(start, last), len(parts))]
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            middle = text[parts[start].start() : parts[end].end()]
            if found := self.with_id(middle) or ([] if middle.isdecimal() else self.named(middle)):
                return found
        return []
