"""Which row of the sheet belongs to which student. Where that is in doubt, none does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from deltagrade.errors import InputError
from deltagrade.export.sheets import Sheet, StudentRow
from deltagrade.gradebook import Student
from deltagrade.lms.people import group_key, groups_meant, id_key, name_keys, name_words


@dataclass
class Matching:
    students: dict[int, str] = field(default_factory=dict)
    """The student of each row, by its line."""
    unmatched: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    in_doubt: set[int] = field(default_factory=set)


def match(sheet: Sheet, students: list[Student], told: Mapping[str, str]) -> Matching:
    """`told` gives, for some students, the id or login of their row."""
    rows = _Rows(sheet, students)
    claims = {student.id: rows.by_identity(student, told.get(student.id)) for student in students}
    for accents in (True, False):
        # One LMS lists a person once, so a row that its download has settled is no namesake's.
        settled = {(s.lms, claims[s.id][0].row.line) for s in students if s.lms and len(claims[s.id]) == 1}
        for student in students:
            if not claims[student.id] and rows.may_go_by_name(student):
                named = rows.by_name(student, accents=accents)
                free = [seat for seat in named if (student.lms, seat.row.line) not in settled]
                claims[student.id] = free or named

    matching = Matching()
    claimants: dict[int, list[Student]] = defaultdict(list)
    for student in students:
        for seat in claims[student.id]:
            claimants[seat.row.line].append(student)
    for student in students:
        seats = claims[student.id]
        rivals = {
            other.id
            for seat in seats
            for other in claimants[seat.row.line]
            if other.submitter != student.submitter and (other.id in told or student.id not in told)
        }
        if not seats:
            matching.unmatched.append(student.label)
        elif len(seats) > 1 and not rows.are_one_group(student, seats):
            matching.ambiguous.append(f"{student.label} could be {' or '.join(map(str, seats[:5]))}")
        elif rivals:
            matching.ambiguous.append(f"{student.label} and {min(rivals)} both fit {seats[0]}")
        else:
            for seat in seats:  # A partner's own entry goes before the group's.
                if seat.row.line not in matching.students or student.submitter != student.id:
                    matching.students[seat.row.line] = student.id
    matching.in_doubt = claimants.keys() - matching.students.keys()
    return matching


class _Rows:
    def __init__(self, sheet: Sheet, students: list[Student]) -> None:
        self.sheet = sheet
        self.keys = self.index(lambda seat: [id_key(seat.key)])
        self.ids = self.index(lambda seat: map(id_key, _ids(seat)))
        self.groups = self.index(lambda seat: [group_key(seat.group)])
        self.names = {True: self.index(lambda seat: _keys(seat, accents=True)), False: self.index(_keys)}
        self.name_counts = Counter(student.name for student in students)

    def index(self, keys_of: Callable[[StudentRow], Iterable[str]]) -> dict[str, list[StudentRow]]:
        seats = defaultdict(list)
        for seat in self.sheet.seats:
            for key in set(keys_of(seat)) - {""}:
                seats[key].append(seat)
        return seats

    def by_identity(self, student: Student, told: str | None) -> list[StudentRow]:
        if told is not None:
            if not (seats := self.ids.get(id_key(told.removeprefix("#")), [])):
                raise InputError(f"No row of {self.sheet.table.name} has the id {told!r}, for {student.id}.")
            return seats
        lms = _lms_of(student)
        if lms == "brightspace":  # Its ids are not the sheet's, but some sites put the login before the name.
            login, _, name = student.name.partition(" ")
            seats = self.ids.get(id_key(login), [])
            return [seat for seat in seats if _keys(seat) & name_keys(name) or not seat.person.names]
        if lms not in ("canvas", "moodle", "blackboard") or lms == "blackboard" != self.sheet.lms:
            return self.ids.get(id_key(student.id), [])
        if lms != self.sheet.lms:
            return []
        seats = self.keys.get(id_key(student.id.rpartition("/")[2]), [])
        if lms != "moodle":
            return [seat for seat in seats if seat.key == student.id] or seats
        # Moodle's number may be a group's, or from another assignment, so the name has to agree.
        return self.group_of(student) or [seat for seat in seats if self.may_be(student, seat)]

    def group_of(self, student: Student) -> list[StudentRow]:
        seats = self.groups.get(group_key(student.name), []) if student.lms == "moodle" else []
        meant = groups_meant(student.name, {seat.group for seat in seats})
        return [seat for seat in seats if seat.group in meant]

    def are_one_group(self, student: Student, seats: list[StudentRow]) -> bool:
        return seats == self.group_of(student) and len({seat.group for seat in seats}) == 1

    def may_be(self, student: Student, seat: StudentRow) -> bool:
        words = {word for word in name_words(student.name) if not word.isdecimal()}
        blind = len(words) == 1 and self.name_counts[student.name] > 1
        identifiers = [each for each in seat.person.ids if each.endswith(seat.key)]
        on_row = {word for text in (*seat.person.names, *identifiers) for word in name_words(text)}
        return blind or not seat.person.names or not words.isdisjoint(on_row)

    def may_go_by_name(self, student: Student) -> bool:
        """A student whom the LMS's own id does not find is not on the sheet, whoever shares the name."""
        return self.sheet.lms == "brightspace" or _lms_of(student) != self.sheet.lms

    def by_name(self, student: Student, *, accents: bool) -> list[StudentRow]:
        """A name with accents is first looked for with them. One without may have lost them on the way."""
        name = student.name or student.id
        if name.isdecimal() or (accents and name.isascii()):
            return []
        keys = name_keys(name, accents=accents)
        found = {seat.row.line: seat for key in keys for seat in self.names[accents].get(key, [])}
        if not found and not accents:  # The ids of namesakes that were kept apart are in their names.
            return self.ids.get(id_key(name), []) if "/" in student.id else []
        return [found[line] for line in sorted(found)]


def _lms_of(student: Student) -> str:
    """A partner who sent nothing has the id that the groups file gave, which is no LMS's in particular."""
    return student.lms if student.name or student.submitter == student.id else ""


def _ids(seat: StudentRow) -> list[str]:
    return [seat.key, *seat.person.ids, *(each.partition("@")[0] for each in seat.person.ids)]


def _keys(seat: StudentRow, *, accents: bool = False) -> set[str]:
    return {key for name in seat.person.names for key in name_keys(name, accents=accents)}
