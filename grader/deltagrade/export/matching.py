"""Which row of the sheet belongs to which student. Where that is in doubt, none does."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from deltagrade.errors import InputError
from deltagrade.gradebook import Student
from deltagrade.lms.adapters import adapter_for
from deltagrade.lms.people import Person, names_agree
from deltagrade.lms.sheets import RowIndex, Sheet, StudentRow


@dataclass
class Matching:
    """The rows that have a student, and the students and rows that could not be paired."""

    students: dict[int, str] = field(default_factory=dict)
    """The student of each row, by its line."""
    unmatched: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    in_doubt: set[int] = field(default_factory=set)


def match(sheet: Sheet, students: list[Student], told: Mapping[str, str]) -> Matching:
    """Pairs students with rows. `told` gives, for some students, the id or login of their row."""
    index = RowIndex(sheet, (student.filed_name for student in students))
    claims = {student.id: _by_identity(index, student, told.get(student.id)) for student in students}
    for accents in (True, False):
        # One LMS lists a person once, so a row that its download has settled is no namesake's.
        settled = {(s.lms, claims[s.id][0].line) for s in students if s.lms and len(claims[s.id]) == 1}
        for student in students:
            if not claims[student.id] and _may_go_by_name(sheet, student):
                named = _by_name(index, student, accents=accents)
                free = [row for row in named if (student.lms, row.line) not in settled]
                claims[student.id] = free or named

    matching = Matching()
    claimants: dict[int, list[Student]] = defaultdict(list)
    for student in students:
        for row in claims[student.id]:
            claimants[row.line].append(student)
    for student in students:
        rows = claims[student.id]
        rivals = {
            other.id
            for row in rows
            for other in claimants[row.line]
            if other.submitter != student.submitter and (other.id in told or student.id not in told)
        }
        if not rows:
            matching.unmatched += [] if student.is_stand_in else [student.label]
        elif len(rows) > 1 and not _are_one_group(index, student, rows):
            matching.ambiguous.append(f"{student.label} could be {' or '.join(map(str, rows[:5]))}")
        elif rivals:
            matching.ambiguous.append(f"{student.label} and {min(rivals)} both fit {rows[0]}")
        else:
            for row in rows:  # A partner's own entry goes before the group's.
                if row.line not in matching.students or student.submitter != student.id:
                    matching.students[row.line] = student.id
    matching.in_doubt = claimants.keys() - matching.students.keys()
    return matching


def _by_identity(index: RowIndex, student: Student, told: str | None) -> list[StudentRow]:
    if told is None:
        lms = _lms_of(student)
        filed = adapter_for(lms).rows_of(student.filed_as, student.filed_name, index)
        return (
            (_by_alias(index, student) or filed)
            if student.listed and not lms
            else filed or _by_alias(index, student)
        )
    if not (rows := index.with_id(told.removeprefix("#"))):
        raise InputError(f"No row of {index.sheet.table.name} has the id {told!r}, for {student.id}.")
    return rows


def _by_alias(index: RowIndex, student: Student) -> list[StudentRow]:
    """A number or login from another system may be someone else's here, so the name has to agree."""
    known = Person((student.id, *student.aliases), ())
    for id in known.ids_and_logins() if student.listed or student.aliases else ():
        is_sure = "@" in id or (id == student.id and not id.isdecimal())
        if rows := [
            row for row in index.with_id(id) if is_sure or names_agree(row.person.names, student.name)
        ]:
            return rows
    return []


def _are_one_group(index: RowIndex, student: Student, rows: list[StudentRow]) -> bool:
    may_be_group = adapter_for(student.lms).numbers_per_assignment
    return (
        may_be_group and rows == index.in_group(student.filed_name) and len({row.group for row in rows}) == 1
    )


def _may_go_by_name(sheet: Sheet, student: Student) -> bool:
    """A student whom the LMS's own id does not find is not on the sheet, whoever shares the name."""
    return not adapter_for(sheet.lms).sheet_has_download_ids or _lms_of(student) != sheet.lms


def _by_name(index: RowIndex, student: Student, *, accents: bool) -> list[StudentRow]:
    """A name with accents is first looked for with them. One without may have lost them on the way."""
    name = student.name or student.id
    if name.isdecimal() or (accents and name.isascii()):
        return []
    rows = index.with_name(name, accents=accents)
    if not rows and not accents and "/" in student.id:  # Namesakes kept apart have their ids as names.
        return index.with_id(name)
    return rows


def _lms_of(student: Student) -> str:
    """A partner who sent nothing has the id that the groups file gave, which is no LMS's in particular."""
    return student.lms if student.filed_name or student.submitter == student.id else ""
