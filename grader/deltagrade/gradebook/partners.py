"""Giving each member of a group the mark of the group's work."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import msgspec

from deltagrade.core.results import Hold
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.lateness import LatePolicy
from deltagrade.gradebook.receiving import enrol
from deltagrade.gradebook.rostering import filings, kept_roster, listings_of
from deltagrade.gradebook.zeros import EARLIER_WORK
from deltagrade.lms.groups import Group
from deltagrade.lms.membership import Filed, membership
from deltagrade.lms.people import Person, StudentIndex
from deltagrade.lms.recognising import KINDS
from deltagrade.lms.roster import RosterIndex
from deltagrade.lms.senders import Sender

HANDED_IN_TOGETHER = "groups in downloads"

_SENT = """SELECT student,
    coalesce((SELECT nullif(max(signature), '') FROM arrivals WHERE student = s.student AND work = s.work), work),
    coalesce(attempt_order, 0), holds, flagged_late, coalesce(submitted, '') FROM submissions s WHERE source != ''"""
# Without work from schema 1, which has no signature, since an upgrade changes no mark.
_ZEROS = """SELECT s.student, m.holds FROM submissions s JOIN markings m ON m.id = s.marking AND m.work = s.work
    WHERE m.score = 0 AND s.work IN (SELECT work FROM arrivals WHERE student = s.student AND signature != '')"""


class _Sent(NamedTuple):
    signature: str
    order: float
    holds: bytes
    late: bool
    submitted: str


def share_marks(book: Gradebook, groups: list[Group] | None) -> list[str]:
    """Applies `groups`, or else the ones kept from before, to the work now here. Returns warnings."""
    given = book.setting("groups", list[Group]) if groups is None else groups
    groups = [*(given or ()), *_groups_in_downloads(book)]
    if given is None and not groups and not book.groups():
        return []
    with book.transaction():
        sent = {id: _Sent(*rest) for id, *rest in book._sql(_SENT)}
        filed = {id: Filed(*known) for id, *known in book._sql("SELECT student, name, lms FROM submissions")}
        zeros = {id for id, holds in book._sql(_ZEROS) if EARLIER_WORK not in _kinds(holds)}
        members = membership(_under_roster_ids(book, groups), filed)
        distinct = list({frozenset(team): team for team in members.teams}.values())
        places = Counter(member for team in distinct for member in team)
        warnings = members.warnings + [
            f"{each} is in several groups, and shares no mark." for each in places if places[each] > 1
        ]
        teams = [[member for member in team if places[member] == 1] for team in distinct]
        book._sql("UPDATE people SET submitter = NULL WHERE submitter IS NOT NULL")
        for team in teams:
            works = {member: sent[member] for member in team if member in sent}
            works = {
                member: work for member, work in works.items() if _kinds(work.holds).isdisjoint(KINDS)
            } or works
            if (passed_over := sorted(zeros & works.keys())) and len(passed_over) < len(works):
                warnings.append(f"The work of {', '.join(passed_over)} earns nothing, so a partner's stands.")
                works = {member: work for member, work in works.items() if member not in zeros}
            if not works:
                if len(team) > 1:
                    warnings.append(f"No work was found for the partners {', '.join(team)}.")
                continue
            if len({work.signature for work in works.values()}) == 1:
                submitter = min(works, key=lambda m: (works[m].late, works[m].submitted, works[m].order))
            elif all(work.order for work in works.values()):
                submitter = max(works, key=lambda member: works[member].order)
            else:
                warnings.append(
                    f"The partners {', '.join(works)} sent different work, and nothing tells which is the "
                    "latest. Each keeps their own mark, and the rest of the group has none."
                )
                continue
            for member in team:
                if member != submitter:
                    enrol(book, member)
                    book._sql("UPDATE people SET submitter = ? WHERE id = ?", submitter, member)
        book.set_setting("groups", given)
        book.set_setting("partners", teams)
        book.set_setting("partner names", members.names)
        book.set_setting("filed as groups", members.filed_as_groups)
    return warnings


def note_groups(book: Gradebook, senders: Iterable[Sender]) -> None:
    """Keeps who handed in together, where a download says. A later download replaces what an earlier said."""
    if not (said := [sender.group for sender in senders if sender.group]):
        return
    again = {person.ids[0] for people in said for person in people}
    kept = book.setting(HANDED_IN_TOGETHER, list[Group]) or []
    groups = [Group("", [person for person in group.members if person.ids[0] not in again]) for group in kept]
    groups += [Group("", people) for people in said]
    book.set_setting(HANDED_IN_TOGETHER, [group for group in groups if len(group.members) > 1])


def _groups_in_downloads(book: Gradebook) -> list[Group]:
    """Those that a download lists, and those of a roster's worksheet whose work is filed under their name."""
    groups = book.setting(HANDED_IN_TOGETHER, list[Group]) or []
    if (roster := kept_roster(book)) and any(listing.group for listing in roster.listings):
        teams = filter(None, map(RosterIndex(roster).team, filings(book).values()))
        groups += [Group(team[0].group, [listing.person for listing in team]) for team in teams]
    return groups


def _under_roster_ids(book: Gradebook, groups: list[Group]) -> list[Group]:
    """With each member who is on the roster given by their id there."""
    listed = listings_of(book, [person for group in groups for person in group.members])
    known = {person: Person((each.id,), each.person.names) for person, each in listed.items()}
    return [Group(group.name, [known.get(person, person) for person in group.members]) for group in groups]


def student_index(book: Gradebook) -> StudentIndex:
    """The class, for finding a student by any id or name."""
    students = book.students()
    names = book.partner_names() | {each.id: each.name for each in students if each.listed}
    aliases = {each.id: each.person.ids_and_logins() for each in students if each.listed or each.aliases}
    return StudentIndex(((each.id, each.filed_name) for each in students), names, aliases)


def _kinds(holds: bytes) -> set[str]:
    return {hold.kind for hold in msgspec.json.decode(holds, type=list[Hold])}


def filed_as_groups(book: Gradebook) -> set[str]:
    """The ids under which the LMS filed a whole group's work."""
    return set(book.setting("filed as groups", list[str]) or ())


def times_of_groups(
    book: Gradebook, times: Mapping[str, datetime], policy: LatePolicy
) -> dict[str, datetime]:
    """Students' times as the time of their group's work, by its submitter, so that partners share a penalty."""
    own_work = dict(book._sql("SELECT student, work FROM submissions"))
    submitters = dict(book._sql("SELECT id, submitter FROM people WHERE submitter IS NOT NULL"))
    of_senders, of_others = defaultdict(list), defaultdict(list)
    for student, moment in times.items():
        submitter = submitters.get(student, student)
        if student not in own_work:
            of_others[submitter].append(moment)
        elif own_work[student] == own_work[submitter]:
            of_senders[submitter].append(moment)
    # The same work, sent again by a partner, keeps its first time.
    first = {student: min(moments, key=policy.instant) for student, moments in of_senders.items()}
    return {student: max(moments, key=policy.instant) for student, moments in of_others.items()} | first
