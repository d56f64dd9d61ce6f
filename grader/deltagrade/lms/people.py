"""Telling which student a row of a table means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from deltagrade.errors import InputError
from deltagrade.lms.adapters import adapters
from deltagrade.lms.tables import Row

# In the order in which they are trusted, after those of the adapters.
ID_HEADINGS = (
    *("id", "identifier", "student id", "user id", "username", "user name"),
    *("login id", "sis login id", "sis user id", "org defined id", "id number"),
    *("login", "user", "email", "email address"),
)
NAME_HEADINGS = ("student", "student name", "full name", "name", "member", "sortable name")
_TRANSLITERATED = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})


@dataclass(frozen=True)
class Person:
    """Whom a row of a table is about, with the most trusted id first."""

    ids: tuple[str, ...]
    names: tuple[str, ...]
    """These may be ids too, under a heading such as `student`."""
    group: str = ""
    """On a worksheet, where the work may be filed under the group's name."""

    def ids_and_logins(self) -> list[str]:
        """The ids, and then the same without the domain of any email address."""
        return [*self.ids, *(each.partition("@")[0] for each in self.ids)]

    def __str__(self) -> str:
        return " ".join([*self.names[:1], *(f"({each})" if self.names else each for each in self.ids[:1])])


class PersonColumns:
    """The columns of a table that say who a row is about. False if it has none."""

    def __init__(self, header: Row) -> None:
        headings = [*(each for adapter in adapters() for each in adapter.id_headings), *ID_HEADINGS]
        self.ids = [column for heading in headings if (column := header.column(heading)) is not None]
        self.names = [column for heading in NAME_HEADINGS if (column := header.column(heading)) is not None]
        self.identifier = header.column("identifier")
        self.group = None if self.identifier is None else header.column("group")
        self.first = header.column("first name", "given name")
        self.last = header.column("last name", "surname", "family name")

    def __bool__(self) -> bool:
        return bool(self.ids or self.names or self.last is not None)

    def read(self, row: Row) -> Person:
        names = [*(row[column] for column in self.names), f"{row[self.first]} {row[self.last]}".strip()]
        ids = [row[column].removeprefix("#") for column in self.ids]
        # `Participant 12`, in any language.
        if participant := re.fullmatch(r"\D+(\d+)", row[self.identifier]):
            ids.insert(0, participant[1])
        return Person(tuple(filter(None, ids)), tuple(filter(None, names)), row[self.group])


def id_key(student: str) -> str:
    """Spreadsheets drop leading zeros and add `.0`, and logins are typed in any case."""
    key = unicodedata.normalize("NFKC", student).casefold()
    digits = key.removesuffix(".0")
    return (digits.lstrip("0") or "0") if digits.isdecimal() else key


def name_keys(name: str, *, accents: bool = False) -> set[str]:
    """Two spellings of a name share a key, whatever the case, accents, punctuation and order of words.

    Canvas runs the words together, surname first, so each rotation is given run together as well.
    """
    words = name_words(name, accents=accents)
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))}


def name_words(name: str, *, accents: bool = False) -> list[str]:
    """In folded case. Only accents are ever dropped: in other scripts a mark is a vowel or another letter."""
    letters = unicodedata.normalize("NFKC" if accents else "NFKD", name).casefold()
    letters = re.sub("['’]" if accents else "['’\u0300-\u036f]", "", letters)
    spaced = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in letters)
    return spaced.split()[:12]


def without_umlauts(name: str) -> str:
    """As it is typed where the keyboard lacks them: Mueller for Müller."""
    return unicodedata.normalize("NFC", name).casefold().translate(_TRANSLITERATED)


def names_agree(names: Iterable[str], name: str) -> bool:
    """Whether `name`, which may be run together or unknown, has a word of one of `names`."""
    spelled = "".join(name_words(name))
    words = [word for each in names for word in name_words(each) if len(word) > 1 or not word.isascii()]
    return not spelled or not words or any(word in spelled for word in words)


def group_key(name: str) -> str:
    """A group's name in folded case, without what an LMS changes to make a file's name of it."""
    return unicodedata.normalize("NFKC", _as_file_name(name)).casefold().rstrip(".")


def groups_meant(filed_as: str, alike: Collection[str]) -> list[str]:
    """Of the groups whose `group_key` is that of a folder's name, the ones that the folder may belong to."""
    return [group for group in alike if _as_file_name(group) == _as_file_name(filed_as)] or list(alike)


def _as_file_name(name: str) -> str:
    kept = re.sub(r"""[&<>"`|':/\\*?]""", "", unicodedata.normalize("NFC", name))
    return " ".join(kept.replace("_", " ").split())


class StudentIndex:
    """Students by id and by name.

    `own_names` has the names of students who are filed under another, or none. `aliases` has their other ids.
    """

    def __init__(
        self,
        students: Iterable[tuple[str, str]],
        own_names: Mapping[str, str] | None = None,
        aliases: Mapping[str, Iterable[str]] | None = None,
    ) -> None:
        self._filed_as = dict(students)
        self._names = {id: (own_names or {}).get(id, name) for id, name in self._filed_as.items()}
        self._by_id: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for student, name in self._names.items():
            for key in {id_key(id) for id in (student, *(aliases or {}).get(student, ()))}:
                self._by_id[key].append(student)
            for spelling in {name or ("" if student.isdecimal() else student), self._filed_as[student]}:
                for key in name_keys(spelling):
                    self._by_name[key].append(student)

    def __contains__(self, student: str) -> bool:
        return student in self._names

    def named(self, name: str) -> list[str]:
        """The students with any spelling of this name."""
        if name.isdecimal():
            return []
        return sorted({student for key in name_keys(name) for student in self._by_name.get(key, [])})

    def find(self, person: Person) -> str | None:
        """The student that one row means, as in `find_all`."""
        return self.find_all([person])[person]

    def find_all(self, people: Sequence[Person]) -> dict[Person, str | None]:
        """The student that each row of one table means, or None if there is none. Namesakes are an error.

        If the table's first ids are the students' own, they decide alone: whoever they do not find has
        sent nothing, and must not be taken for a namesake, or for someone with that number elsewhere.
        """
        groups = {person.group for person in people} - {""}
        if groups and (teams := self._teams(groups)):
            # The students' ids are then groups' numbers.
            return {person: teams.get(person.group) for person in people}
        known = [person for person in people if person.ids and self._with_id(person.ids[0], person)]
        return {person: self._find(person, by_first_id=bool(known and person.ids)) for person in people}

    def _teams(self, groups: set[str]) -> dict[str, str]:
        """The student under whose id each of a worksheet's groups is filed."""
        alike = defaultdict(list)
        for group in groups:
            alike[group_key(group)].append(group)
        teams: dict[str, str] = {}
        for student, name in self._filed_as.items():
            meant = groups_meant(name, alike[group_key(name)])
            if len(meant) > 1 or (meant and meant[0] in teams):
                raise InputError(
                    f"More than one group is called like {name!r} in the download. Give a file with the "
                    "columns `student` and `time`, and the ids from grades.csv."
                )
            teams |= dict.fromkeys(meant, student)
        return teams

    def _find(self, person: Person, *, by_first_id: bool) -> str | None:
        if by_first_id:
            found = self._with_id(person.ids[0], person) or self._with_id(person.ids[0])
        else:
            ids = person.ids_and_logins()
            tries = [*(self._with_id(each, person) for each in ids), *map(self._with_id, person.names)]
            found = next(filter(None, tries), [])
            found = found or sorted({student for name in person.names for student in self.named(name)})
        if len(found) > 1:
            raise InputError(f"{person} could be any of {', '.join(found[:5])}. Give the id instead.")
        return found[0] if found else None

    def _with_id(self, id: str, person: Person | None = None) -> list[str]:
        """With `person`, a number counts only if the names, where both are known, have a word in common."""
        found = self._by_id.get(id_key(id), [])
        if person and person.names and id.isdecimal():
            found = [each for each in found if names_agree(person.names, self._names[each])]
        return [id] if id in found else found
