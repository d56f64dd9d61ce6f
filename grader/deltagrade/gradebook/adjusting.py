"""Decisions about a whole class: the deadline, times and extensions, and the weight of a check."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from deltagrade.errors import InputError, suggestion
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.lateness import LatePolicy
from deltagrade.gradebook.marks import Mark, final_marks, number
from deltagrade.gradebook.partners import student_index, times_of_groups
from deltagrade.gradebook.records import MOST_POINTS
from deltagrade.lms.people import Person, name_words


def late_policy(book: Gradebook) -> LatePolicy | None:
    """The deadline and its penalty, if one is set."""
    return book.setting("deadline", LatePolicy)


def set_late_policy(book: Gradebook, policy: LatePolicy | None) -> None:
    """Checks and keeps the policy. None removes the deadline."""
    if policy and not (0 <= policy.percent <= 100 and 0 <= policy.cap <= 100):
        raise InputError("--percent and --cap must be between 0 and 100.")
    if policy and not 0 <= policy.grace_minutes <= 10**6:
        raise InputError("--grace must be between 0 and 1,000,000 minutes.")
    book.set_setting("deadline", policy)


def student_meant(book: Gradebook, text: str) -> str:
    """The id of the one student with this id or name."""
    if student := student_index(book).find(Person((), (text,))):
        return student
    words = set(name_words(text))
    alike = [each.label for each in book.students() if words and words <= set(name_words(each.name))]
    hint = f"Do you mean {' or '.join(alike[:5])}?" if alike else "The ids are in grades.csv."
    raise InputError(f"There is no student {text!r} in {book.folder}. {hint}")


def enter_moments(
    book: Gradebook, kind: Literal["time", "extension"], moments: Sequence[tuple[Person, datetime]]
) -> list[str]:
    """Records when each student submitted, or is due; the latest, if there are several. Returns warnings."""
    policy = late_policy(book)
    if not policy:
        raise InputError("Set the deadline first: deltagrade deadline RESULTS --due WHEN --zone ZONE")
    students, warnings = student_index(book).find_all([person for person, _ in moments]), []
    latest: dict[str, datetime] = {}
    in_groups = {
        id for each in book.students() if each.submitter != each.id for id in (each.id, each.submitter)
    }
    for person, moment in moments:
        if (student := students[person]) is None:
            student = person.group or (person.ids or person.names)[0]
            if kind == "time":
                warnings.append(f"{person} has no submission, so the time is not used.")
                continue
            warnings.append(f"{person} has no submission. The extension waits for one with the id {student}.")
        if kind == "extension" and policy.instant(moment) < policy.instant(policy.due):
            warnings.append(f"The extension for {person} is before the deadline, which stands.")
        if kind == "extension" and student in in_groups:
            reach = "them all" if book.student(student).submitter == student else "this partner alone"
            warnings.append(f"{person} is in a group, and the extension is for {reach}.")
        latest[student] = max(moment, latest.get(student, moment), key=policy.instant)
    if kind == "time":
        latest = times_of_groups(book, latest, policy)
    with book.transaction():
        for student, moment in latest.items():
            before = book.standing(student).get((kind, ""))
            if kind == "time" or not before or before.text != moment.isoformat():
                book.enter(student, kind, text=moment.isoformat())
    return warnings


def describe_changes(before: Iterable[Mark], after: Iterable[Mark]) -> list[str]:
    """Whose share of the maximum differs, and how. A held mark is compared as far as it has got."""

    def points(mark: Mark) -> float:
        return mark.points_for("automatic", "weight", "override", "manual", "lateness")

    return [
        f"{old.student.label}: {number(points(old))}/{number(old.out_of)} "
        f"({points(old) / old.out_of:.1%}) becomes {number(points(new))}/{number(new.out_of)} "
        f"({points(new) / new.out_of:.1%})"
        for old, new in zip(before, after, strict=False)
        if old.out_of and new.out_of and abs(points(old) / old.out_of - points(new) / new.out_of) > 1e-9
    ]


def reweight(
    book: Gradebook,
    item: str,
    points: float,
    *,
    reason: str = "",
    extra_credit: bool = False,
    apply: bool = False,
) -> list[str]:
    """Whose marks change if a check or question is worth `points`; 0 drops it. Kept only with `apply`."""
    worth = book.worth()
    if item not in worth:
        raise InputError(f"There is no check or question {item!r}. {suggestion(item, worth)}")
    if not math.isfinite(points) or not 0 <= points <= MOST_POINTS:
        raise InputError(f"A check cannot be worth {points:g} points.")
    if points and not book.outline().points[item]:
        raise InputError(f"{item} was marked out of 0. Give it points in assignment.toml, and grade again.")
    extra = book.extra_credit() | {item} if extra_credit else book.extra_credit() - {item}
    if not sum(value for each, value in (worth | {item: points}).items() if each not in extra):
        raise InputError(f"Without {item}, the assignment would be worth nothing.")
    changed = describe_changes(final_marks(book), final_marks(book, weights={item: points}, extra=extra))
    if apply:  # Once restored, it follows assignment.toml again.
        restored = points == book.outline().points[item] and not extra_credit
        book.enter("", "weight", item, points, text=reason, withdrawn=restored, extra=extra_credit)
    return changed
