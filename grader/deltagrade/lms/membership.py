"""Which students a groups file means, where work may be filed under a group's name and not a member's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from deltagrade.lms.adapters import adapter_for
from deltagrade.lms.groups import Group
from deltagrade.lms.people import Person, StudentIndex, group_key, id_key, name_keys, name_words


class Filed(NamedTuple):
    """How a submission is known in its download."""

    name: str
    lms: str


@dataclass
class Membership:
    """Who is in which group, by the ids of the gradebook."""

    teams: list[list[str]] = field(default_factory=list)
    """The ids in each group. Those who sent nothing have the id that the file gave."""
    names: dict[str, str] = field(default_factory=dict)
    """From the file, for those whose own name is not in the download."""
    filed_as_groups: list[str] = field(default_factory=list)
    """The ids under which the LMS filed a whole group's work."""
    warnings: list[str] = field(default_factory=list)


def membership(groups: Sequence[Group], sent: Mapping[str, Filed]) -> Membership:
    """Matches the members of `groups` with the submissions in `sent`, which are given by id."""
    people = [member for group in groups for member in group.members]
    by_member = _under_a_members_id(groups, sent)
    result = Membership(filed_as_groups=sorted(by_member))
    by_name = _under_a_groups_name(groups, {id: each for id, each in sent.items() if id not in by_member})
    # A team's own number is no member's. The rows of a worksheet say so themselves.
    teams = {
        id
        for id in by_name
        if adapter_for(sent[id].lms).numbers_per_assignment and not any(each.group for each in people)
    }
    index = StudentIndex(
        (id, "" if id in by_member else each.name) for id, each in sent.items() if id not in teams
    )
    found = index.find_all(people)
    listed = set(found.values())
    named: dict[int, list[str]] = defaultdict(list)
    for student, places in by_name.items():
        if student in listed:
            continue
        has_own_work = any(found[member] for member in groups[places[0]].members)
        if len(places) == 1 and (student in teams or not has_own_work):
            named[places[0]].append(student)
        else:
            result.warnings.append(
                f"{student} is named like the group {groups[places[0]].name}, but may be someone else, and "
                "shares no mark. If it is a group's work, list that id among the group's members."
            )
    for place, group in enumerate(groups):
        ids = [found[member] or _unused_id(member, sent) for member in group.members]
        for student, member in zip(ids, group.members, strict=True):
            if member.ids and member.names and (student in by_member or student not in sent):
                result.names[student] = member.names[0]
        result.teams.append(list(dict.fromkeys([*ids, *named[place]])))
        result.filed_as_groups += [student for student in named[place] if sent[student].lms]
    return result


def _under_a_members_id(groups: Sequence[Group], sent: Mapping[str, Filed]) -> set[str]:
    """The submissions filed under a group's name and one member's id."""
    by_key = {id_key(id): id for id, each in sent.items() if adapter_for(each.lms).groups_under_member}
    people = {
        key for group in groups for each in group.members for name in each.names for key in name_keys(name)
    }
    certain, renamed = set(), set()
    for group in groups:
        for member in group.members:
            if student := by_key.get(id_key((member.ids or member.names)[0])):
                filed_as = _run_together(sent[student].name)
                if group.name and filed_as == _run_together(group.name):
                    certain.add(student)
                elif member.ids and member.names and people.isdisjoint(name_keys(filed_as)):
                    renamed.add(student)
    # The file may call the groups otherwise than the LMS does. One such number alone could be a coincidence.
    if certain or (len(renamed) > 1 and len(renamed) * 2 > len(groups)):
        return certain | renamed
    return certain


def _under_a_groups_name(groups: Sequence[Group], sent: Mapping[str, Filed]) -> dict[str, list[int]]:
    """For each submission that is named like some groups, their places in `groups`."""
    spelled, run_together = defaultdict(list), defaultdict(list)
    for place, group in enumerate(groups):
        spelled[group_key(group.name)].append(place)
        run_together[_run_together(group.name)].append(place)
    found = {}
    for student, (name, lms) in sent.items():
        name = name or ("" if student.isdecimal() else student)
        places = run_together.get(_run_together(name)) if _run_together(name) else None
        if not adapter_for(lms).groups_under_member and group_key(name) in spelled:
            places = spelled[group_key(name)]
        if name and places:
            found[student] = places
    return found


def _run_together(name: str) -> str:
    return "".join(name_words(name, accents=True))


def _unused_id(member: Person, sent: Mapping[str, Filed]) -> str:
    """The file's number for someone who sent nothing may be another student's in the LMS."""
    return next((each for each in (*member.ids[:1], *member.names) if each not in sent), f"{member} ?")
