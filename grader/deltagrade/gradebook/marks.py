"""The final mark, line by line. Pages, grades.csv and exports all take it from here."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from deltagrade.core.results import Hold
from deltagrade.gradebook import holds
from deltagrade.gradebook.answers import Answers
from deltagrade.gradebook.book import Gradebook, in_force
from deltagrade.gradebook.conflicts import open_conflicts
from deltagrade.gradebook.lateness import Lateness, LatePolicy
from deltagrade.gradebook.records import Entry, Scale, Standing, Student


class Line(NamedTuple):
    """One step in the sum that leads to a final mark."""

    kind: Literal["automatic", "weight", "override", "manual", "lateness", "scale"]
    label: str
    points: float
    """What the line adds, so that the lines sum to the total. For `scale`, the exported mark itself."""
    note: str = ""
    """The comment or reason that was entered with it."""
    item: str = ""
    """For `manual`, the question."""


@dataclass
class Mark:
    """A student's final mark, the lines that add up to it, and whatever holds it back."""

    student: Student
    out_of: float
    total: float | None = None
    """None while the mark is held."""
    holds: list[Hold] = field(default_factory=list)
    """Every reason why there is no mark to give out yet."""
    accepted: list[Hold] = field(default_factory=list)
    """What would hold the mark, had nobody accepted it."""
    grounds: dict[str, str] = field(default_factory=dict)
    """For each kind of hold that can be accepted, what identifies its cause. An acceptance must match it."""
    unconfirmed: bool = False
    """The automatic marks are a proposal that nobody has confirmed, even if the total is overridden."""
    exported: float | None = None
    """The total in the points of the column last exported to."""
    lines: list[Line] = field(default_factory=list)
    comments: list[Entry] = field(default_factory=list)
    stale: list[Entry] = field(default_factory=list)
    """Manual marks, overrides and comments that were made on other work."""
    submitted: datetime | None = None
    late: Lateness = Lateness.NOT_LATE

    @property
    def held(self) -> str:
        """The holds' kinds and causes in words. Empty if the mark is final."""
        return " ".join(f"{hold.kind}: {hold.cause}" for hold in self.holds)

    @property
    def so_far(self) -> float:
        """The total that the lines come to, held or not."""
        return rounded(max(0, sum(line.points for line in self.lines if line.kind != "scale")))

    @property
    def late_without_penalty(self) -> bool:
        """Whether the mark is final with nothing deducted, because the late work's time is unknown."""
        return self.late is Lateness.TIME_UNKNOWN and not self.holds

    def scaled(self, points: float) -> float | None:
        """The total if the maximum were `points`, or None while it is held."""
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
    """Points as they are printed: at most two decimals, and empty for None."""
    return "" if points is None else f"{rounded(points) + 0.0:.2f}".rstrip("0").rstrip(".")


def final_mark(book: Gradebook, student: str) -> Mark:
    """One student's mark, from the automatic score and the entries in force."""
    record = book.student(student)
    return _MarkCalculator(book).mark(record, book.standing(record.submitter), book.standing(student))


def final_marks(book: Gradebook, *, weights: Mapping[str, float] | None = None) -> Iterator[Mark]:
    """Everyone's, in order of id. `weights` tries out other points for some checks without keeping them."""
    calculate = _MarkCalculator(book, weights).mark
    standing = in_force(book.history())
    return (calculate(each, standing[each.submitter], standing[each.id]) for each in book.students())


class _MarkCalculator:
    def __init__(self, book: Gradebook, weights: Mapping[str, float] | None = None) -> None:
        self.outline = book.outline()
        self.answers = Answers(book, self.outline)
        self.worth = book.worth() | dict(weights or {})
        self.out_of = sum(self.worth.values())
        self.automatic = f"Automatic checks, out of {number(self.outline.max_score)}"
        self.reweighted = [check for check in self.outline.checks if self.worth[check.id] != check.points]
        self.reasons = {item: entry.text for (_, item), entry in book.standing("").items()}
        self.policy = book.setting("deadline", LatePolicy)
        self.scale = book.setting("scale", Scale)
        self.disputed: defaultdict[str, list[str]] = defaultdict(list)
        for conflict in open_conflicts(book):
            # What is dropped cannot change a mark.
            if conflict.bears_on_the_mark and self.worth.get(conflict.standing.item, 1):
                self.disputed[conflict.standing.student].append(conflict.standing.item)

    def mark(self, student: Student, of_submitter: Standing, own: Standing) -> Mark:
        entries = own if student.submitter == student.id else _with_partner(student, of_submitter, own)
        mark = Mark(student, self.out_of, submitted=student.submitted)
        if student.score is not None:
            self.add_automatic(mark, student.score, entries)
        self.add_manual(mark, entries)
        if override := entries.get(("override", "")):
            points = _in_proportion(override, self.out_of)
            change = points - sum(line.points for line in mark.lines)
            mark.lines.append(Line("override", f"Total set to {number(points)}", change, override.text))
        self.add_lateness(mark, entries, [of_submitter, own])
        for entry in entries.values():
            if entry.kind == "comment":
                mark.comments.append(entry)
            if entry.kind in ("manual", "override", "comment") and entry.work != student.work:
                mark.stale.append(entry)
        if student.score is None and not override:
            mark.holds = [holds.no_score(student), *student.holds]
        else:
            self.add_holds(mark, override)
            if mark.grounds:
                _set_aside_accepted(mark, [of_submitter, own])
        if not mark.holds:
            mark.total = mark.so_far
        if self.scale and (exported := mark.scaled(self.scale.points)) is not None:
            mark.exported = exported
            total = f"{number(mark.total)} out of {number(self.out_of)}"
            label = f"{total}, scaled to {number(self.scale.points)}"
            mark.lines.append(Line("scale", label, exported, self.scale.column))
        return mark

    def add_holds(self, mark: Mark, override: Entry | None) -> None:
        """An override of the total stands in for every other part of the mark but lateness."""
        student = mark.student
        disputed = {*self.disputed.get(student.submitter, ()), *self.disputed.get(student.id, ())}
        if override:
            disputed &= {"", holds.LATE, holds.OLD_OVERRIDE}
            overrides = [override] if override.work != student.work else []
        else:
            counted = [entry for entry in mark.stale if self.worth.get(entry.item)]
            overrides = [entry for entry in counted if entry.kind == "override"]
            for hold in student.holds:
                causes = sorted({each.cause for each in student.holds if each.kind == hold.kind})
                _hold(mark, hold, "\n".join(causes))
            if mark.unconfirmed:
                _hold(mark, holds.UNCONFIRMED, student.proposal)
            self.hold_for_questions(mark, [entry for entry in counted if entry.kind == "manual"])
        if overrides:
            settings = [
                f"{each.item or 'the total'} set to {number(each.points)}/{number(each.out_of)}"
                for each in overrides
            ]
            _hold(mark, holds.old_override(settings, number(student.score)), _identity(overrides))
        if disputed:
            mark.holds.append(holds.conflict(disputed))
        if mark.late is Lateness.TIME_UNKNOWN and self.policy and self.policy.deducts:
            _hold(mark, holds.UNTIMED, "")

    def hold_for_questions(self, mark: Mark, on_earlier_work: list[Entry]) -> None:
        marked = {line.item for line in mark.lines if line.kind == "manual"}
        if unmarked := [q.id for q in self.outline.questions if self.worth[q.id] and q.id not in marked]:
            mark.holds.append(holds.unmarked(unmarked))
        work = mark.student.work
        if changed := [e for e in on_earlier_work if e.item not in self.answers.unchanged(e.work, work)]:
            _hold(mark, holds.changed_answer([entry.item for entry in changed]), _identity(changed))

    def add_automatic(self, mark: Mark, score: float, entries: Standing) -> None:
        student = mark.student
        mark.lines.append(Line("automatic", self.automatic, score))
        earned = dict(student.scores)
        for check in self.reweighted:
            worth, before = self.worth[check.id], earned.get(check.id, 0)
            earned[check.id] = before * worth / check.points if check.points else 0
            label = f"{check.id} now counts {number(worth)}, not {number(check.points)}"
            label = label if worth else f"{check.id} is dropped"
            reason = self.reasons.get(check.id, "")
            mark.lines.append(Line("weight", label, earned[check.id] - before, reason))
        for (kind, item), entry in entries.items():
            if kind == "override" and item in self.worth:
                points = _in_proportion(entry, self.worth[item])
                label = f"{item} set to {number(points)} out of {number(self.worth[item])}"
                mark.lines.append(Line("override", label, points - earned.get(item, 0), entry.text))
        last = entries.get(("confirmation", ""))
        confirmed = last and last.work == student.work and last.text == student.proposal
        mark.unconfirmed = bool(student.proposal) and not confirmed

    def add_manual(self, mark: Mark, entries: Standing) -> None:
        for question in self.outline.questions:
            worth, entry = self.worth[question.id], entries.get(("manual", question.id))
            if entry and entry.points is not None:
                label, points = f"{question.id}, out of {number(worth)}", _in_proportion(entry, worth)
                mark.lines.append(Line("manual", label, points, entry.text, question.id))

    def add_lateness(self, mark: Mark, entries: Standing, partners: list[Standing]) -> None:
        student, policy = mark.student, self.policy
        earlier = None
        if (time := entries.get(("time", ""))) and time.work == student.work:
            mark.submitted = datetime.fromisoformat(time.text)
        elif time:  # Of work since replaced, which this cannot have come before.
            earlier = datetime.fromisoformat(time.text)
        if student.flagged_late and not mark.submitted:
            mark.late = Lateness.TIME_UNKNOWN
            return
        if not policy or not (submitted := mark.submitted or earlier):
            mark.late = Lateness.LATE if student.flagged_late else Lateness.NOT_LATE
            return
        granted = [each["extension", ""] for each in partners if ("extension", "") in each]
        due = max(map(policy.instant, [policy.due, *(datetime.fromisoformat(e.text) for e in granted)]))
        periods = policy.periods_late(submitted, due)
        if periods and not mark.submitted:
            mark.late = Lateness.TIME_UNKNOWN
        elif periods:
            mark.late = Lateness.LATE
            earned = sum(line.points for line in mark.lines)
            percent = min(policy.cap, periods * policy.percent)
            penalty = min(earned, percent / 100 * (self.out_of if policy.of == "maximum" else earned))
            unit = f"{policy.per}s" if periods > 1 else policy.per
            label = f"{periods} {unit} late: {policy.penalty_in_words(percent)}"
            note = f"Submitted {policy.shown(submitted)}; due {policy.shown(due)}."
            mark.lines.append(Line("lateness", label, 0.0 - penalty, note))


def _hold(mark: Mark, hold: Hold, grounds: str) -> None:
    """Adds a hold that can be accepted."""
    mark.holds.append(hold)
    mark.grounds[hold.kind] = grounds


def _identity(entries: list[Entry]) -> str:
    """Not by id, which changes when merging repeats an entry."""
    return "\n".join(sorted(f"{entry.item} {entry.at.isoformat()}" for entry in entries))


def _set_aside_accepted(mark: Mark, partners: list[Standing]) -> None:
    accepted = {
        kind
        for kind, grounds in mark.grounds.items()
        for standing in partners
        if (entry := standing.get(("acceptance", kind)))
        and (entry.work, entry.grounds) == (mark.student.work, grounds)
    }
    mark.accepted = [hold for hold in mark.holds if hold.kind in accepted]
    mark.holds = [hold for hold in mark.holds if hold.kind not in accepted]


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
