"""The final mark, line by line. Pages, grades.csv and exports all take it from here."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from deltagrade.gradebook.book import Gradebook, in_force
from deltagrade.gradebook.conflicts import open_conflicts
from deltagrade.gradebook.lateness import LatePolicy
from deltagrade.gradebook.records import Entry, Scale, Standing, Student


class Line(NamedTuple):
    kind: Literal["automatic", "weight", "override", "manual", "lateness", "scale"]
    label: str
    points: float
    """What the line adds, so that the lines sum to the total. For `scale`, the exported mark itself."""
    note: str = ""
    """The marker's comment or reason."""


@dataclass
class Mark:
    student: Student
    out_of: float
    total: float | None = None
    """None while the mark is held."""
    held: str = ""
    """Why there is no mark to give out yet."""
    unconfirmed: bool = False
    """The automatic marks are a proposal that nobody has confirmed, even if the total is overridden."""
    exported: float | None = None
    """The total in the points of the column last exported to."""
    lines: list[Line] = field(default_factory=list)
    comments: list[Entry] = field(default_factory=list)
    stale: list[Entry] = field(default_factory=list)
    """Manual marks, overrides and comments that were made on other work. They still count."""
    submitted: datetime | None = None
    late: Literal["", "late", "late, time unknown"] = ""

    def scaled(self, points: float) -> float | None:
        if self.total is None:
            return None
        return rounded(self.total * points / self.out_of) if self.out_of else 0.0

    def points_for(self, *kinds: str) -> float:
        return sum(line.points for line in self.lines if line.kind in kinds)


def rounded(points: float) -> float:
    """To two decimals, with halves going up as they do by hand."""
    if points == int(points):
        return float(points)
    return float(Decimal(f"{points:.9f}").quantize(Decimal("0.01"), ROUND_HALF_UP))


@lru_cache(maxsize=4096)  # A class has few distinct marks, and each is printed many times.
def number(points: float | None) -> str:
    return "" if points is None else f"{rounded(points) + 0.0:.2f}".rstrip("0").rstrip(".")


def final_mark(book: Gradebook, student: str) -> Mark:
    record = book.student(student)
    return _Rules(book).mark(record, book.standing(record.submitter), book.standing(student))


def final_marks(book: Gradebook, *, weights: Mapping[str, float] | None = None) -> Iterator[Mark]:
    """Everyone's, in order of id. `weights` tries out other points for some checks without keeping them."""
    rules = _Rules(book, weights)
    standing = in_force(book.history())
    return (rules.mark(each, standing[each.submitter], standing[each.id]) for each in book.students())


class _Rules:
    def __init__(self, book: Gradebook, weights: Mapping[str, float] | None = None) -> None:
        self.outline = book.outline()
        self.worth = book.worth() | dict(weights or {})
        self.out_of = sum(self.worth.values())
        self.automatic = f"Automatic checks, out of {number(sum(c.points for c in self.outline.checks))}"
        self.reweighted = [check for check in self.outline.checks if self.worth[check.id] != check.points]
        self.reasons = {item: entry.text for (_, item), entry in book.standing("").items()}
        self.policy = book.setting("deadline", LatePolicy)
        self.scale = book.setting("scale", Scale)
        self.disputed: defaultdict[str, list[str]] = defaultdict(list)
        for conflict in open_conflicts(book):
            # What is dropped cannot change a mark.
            if conflict.bears_on_the_mark and self.worth.get(conflict.standing.item, 1):
                self.disputed[conflict.standing.student].append(conflict.standing.item or "the total")

    def mark(self, student: Student, of_submitter: Standing, own: Standing) -> Mark:
        entries = own if student.submitter == student.id else _with_partner(student, of_submitter, own)
        mark = Mark(student, self.out_of, submitted=student.submitted)
        if student.score is None:
            mark.held = f"{student.status}: {student.message}"
        else:
            self.add_automatic(mark, student.score, entries)
        if student.holds and not mark.held:
            mark.held = " ".join(f"{hold.cause} {hold.remedy}" for hold in student.holds)
        self.add_manual(mark, entries)
        if entry := entries.get(("override", "")):
            points = _in_proportion(entry, self.out_of)
            change = points - sum(line.points for line in mark.lines)
            mark.lines.append(Line("override", f"Total set to {number(points)}", change, entry.text))
            mark.held = ""
        if self.disputed:
            self.hold_if_disputed(mark, overridden=bool(entry))
        self.add_lateness(mark, entries, [of_submitter, own])
        for entry in entries.values():
            if entry.kind == "comment":
                mark.comments.append(entry)
            if entry.kind in ("manual", "override", "comment") and entry.work != student.work:
                mark.stale.append(entry)
        if not mark.held:
            mark.total = rounded(max(0, sum(line.points for line in mark.lines)))
        if self.scale and (exported := mark.scaled(self.scale.points)) is not None:
            mark.exported = exported
            label = (
                f"{number(mark.total)} out of {number(self.out_of)}, scaled to {number(self.scale.points)}"
            )
            mark.lines.append(Line("scale", label, exported, self.scale.column))
        return mark

    def hold_if_disputed(self, mark: Mark, *, overridden: bool) -> None:
        items = {*self.disputed[mark.student.submitter], *self.disputed[mark.student.id]}
        if items := items & {"the total"} if overridden else items:
            mark.held = mark.held or f"markers disagree, and it is not settled ({', '.join(sorted(items))})"

    def add_automatic(self, mark: Mark, score: float, entries: Standing) -> None:
        student = mark.student
        mark.lines.append(Line("automatic", self.automatic, score))
        earned = dict(student.scores)
        for check in self.reweighted:
            worth, before = self.worth[check.id], earned.get(check.id, 0)
            earned[check.id] = before * worth / check.points if check.points else 0
            label = f"{check.id} now counts {number(worth)}, not {number(check.points)}"
            label = label if worth else f"{check.id} is dropped"
            mark.lines.append(
                Line("weight", label, earned[check.id] - before, self.reasons.get(check.id, ""))
            )
        for (kind, item), entry in entries.items():
            if kind == "override" and item in self.worth:
                points = _in_proportion(entry, self.worth[item])
                label = f"{item} set to {number(points)} out of {number(self.worth[item])}"
                mark.lines.append(Line("override", label, points - earned.get(item, 0), entry.text))
        confirmation = entries.get(("confirmation", ""))
        confirmed = confirmation and (confirmation.work, confirmation.text) == (
            student.work,
            student.proposal,
        )
        if student.proposal and not confirmed:
            mark.held, mark.unconfirmed = "the proposed marks are not confirmed", True

    def add_manual(self, mark: Mark, entries: Standing) -> None:
        unmarked = []
        for question in self.outline.questions:
            worth, entry = self.worth[question.id], entries.get(("manual", question.id))
            if entry and entry.points is not None:
                label = f"{question.id}, out of {number(worth)}"
                mark.lines.append(Line("manual", label, _in_proportion(entry, worth), entry.text))
            elif worth:
                unmarked.append(question.id)
        if unmarked and not mark.held:
            mark.held = f"manual marking is unfinished ({', '.join(unmarked)})"

    def add_lateness(self, mark: Mark, entries: Standing, partners: list[Standing]) -> None:
        student, policy = mark.student, self.policy
        earlier = None
        if (time := entries.get(("time", ""))) and time.work == student.work:
            mark.submitted = datetime.fromisoformat(time.text)
        elif time:  # Of work since replaced, which this cannot have come before.
            earlier = datetime.fromisoformat(time.text)
        if student.flagged_late and not mark.submitted:
            mark.late = "late, time unknown"
            return
        if not policy or not (submitted := mark.submitted or earlier):
            mark.late = "late" if student.flagged_late else ""
            return
        granted = [each["extension", ""] for each in partners if ("extension", "") in each]
        due = max(map(policy.instant, [policy.due, *(datetime.fromisoformat(e.text) for e in granted)]))
        periods = policy.periods_late(submitted, due)
        if periods and not mark.submitted:
            mark.late = "late, time unknown"
        elif periods:
            mark.late = "late"
            earned, percent = sum(line.points for line in mark.lines), policy.percent_off(periods)
            penalty = min(earned, percent / 100 * (self.out_of if policy.of == "maximum" else earned))
            label = f"{periods} {policy.per}{'s' if periods > 1 else ''} late: {percent:g}% of the "
            label += "maximum" if policy.of == "maximum" else "mark"
            note = f"Submitted {policy.shown(submitted)}; due {policy.shown(due)}."
            mark.lines.append(Line("lateness", label, 0.0 - penalty, note))


def _with_partner(student: Student, of_submitter: Standing, own: Standing) -> Standing:
    """A partner's own entries go first, but not those left from when theirs was the group's work."""
    current = {
        key: entry
        for key, entry in of_submitter.items()
        if entry.kind in ("manual", "time", "confirmation") and key in own and own[key].work != student.work
    }
    return of_submitter | own | current


def _in_proportion(entry: Entry, worth: float) -> float:
    points = entry.points or 0
    return points if entry.out_of == worth or not entry.out_of else points * worth / entry.out_of
