"""What a class did, gathered one submission at a time so that none has to be kept."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import mean, median
from typing import NamedTuple

from deltagrade.core.marking.function_reports import function_reports
from deltagrade.core.results import Submission
from deltagrade.gradebook import Mark, Student
from deltagrade.gradebook.holds import by_kind, common_remedy

BANDS = 10
_MOST_GROUPS = 20


class _Link(NamedTuple):
    label: str
    file: str
    id: str
    note: str = ""


@dataclass
class _Misconception:
    name: str
    explanations: Counter[str] = field(default_factory=Counter)
    """They vary where they quote a value, such as a constant factor."""
    functions: set[str] = field(default_factory=set)
    students: dict[str, _Link] = field(default_factory=dict)


class FailingAlike(NamedTuple):
    """Students whose function gives the same wrong values, for a reason that the catalogue lacks."""

    function: str
    students: list[_Link]


@dataclass
class Overview:
    """The figures and lists that the class page shows."""

    everyone: list[_Link] = field(default_factory=list)
    graded: int = 0
    left_out: int = 0
    """How many of those are in no figure, because a hold puts their automatic marks in doubt."""
    provisional: int = 0
    """How many of `totals` are of marks that are still held."""
    totals: list[float] = field(default_factory=list)
    out_of: float = 0
    passes: Counter[str] = field(default_factory=Counter)
    waiting: Counter[str] = field(default_factory=Counter)
    """By check, the failures that may be a helper's."""
    flagged: list[_Link] = field(default_factory=list)
    held: list[Mark] = field(default_factory=list)
    stale: list[_Link] = field(default_factory=list)
    late: list[_Link] = field(default_factory=list)
    unconfined: int = 0
    _named: dict[str, _Misconception] = field(default_factory=dict)
    _alike: defaultdict[tuple[str, str], list[_Link]] = field(default_factory=lambda: defaultdict(list))

    def add(self, mark: Mark, submission: Submission, outcome: str) -> None:
        """Counts one student in. `outcome` is what stands beside their name."""
        student = mark.student
        link = _link(student, outcome)
        self.everyone.append(link)
        self.out_of = mark.out_of
        self.unconfined += not student.confined
        if submission.flags:
            self.flagged.append(_link(student, " ".join(submission.flags)))
        if mark.holds:
            self.held.append(mark)
        elif mark.stale:
            self.stale.append(_link(student, ", ".join(entry.item or entry.kind for entry in mark.stale)))
        if mark.late_without_penalty:
            self.late.append(_link(student, ""))
        is_in_doubt = bool(set(mark.holds) & set(student.holds))
        if mark.total is not None:
            self.totals.append(mark.total)
        elif student.score is not None and not is_in_doubt:
            self.totals.append(mark.so_far)
            self.provisional += 1
        if submission.status == "graded":
            self.graded += 1
            self.left_out += is_in_doubt
            for check in () if is_in_doubt else submission.checks:
                holds = check.status == "passed" or check.holds_unearned
                self.passes[check.id] += holds
                self.waiting[check.id] += not holds and bool(check.fix_first)
            self._add_failures(link, submission, own=student.submitter == student.id)

    def _add_failures(self, link: _Link, submission: Submission, *, own: bool) -> None:
        for report in function_reports(submission):
            # What fails only for a helper, or is not started, shows no misunderstanding of its own.
            failures = report.failures if report.state == "failed" else []
            for check in failures:
                if check.mistake:
                    named = self._named.setdefault(check.mistake, _Misconception(check.mistake))
                    named.explanations[check.hint.partition("\n")[0]] += 1
                    named.functions.add(check.function)
                    named.students[link.id] = link
            behaviour = " ".join(f"{check.id}:{check.behaviour}" for check in failures if check.behaviour)
            # Partners share one notebook, so that they fail alike says nothing.
            if behaviour and own and not any(check.mistake for check in failures):
                self._alike[report.function, behaviour].append(link)

    @property
    def holds(self) -> list[tuple[str, str, list[_Link]]]:
        """Each kind of hold, its remedy and its students. Remedies that differ go in the students' notes."""
        kinds = []
        for kind, group in by_kind(self.held).items():
            remedy = common_remedy(group)
            links = [_link(h.mark.student, h.cause if remedy else f"{h.cause} {h.remedy}") for h in group]
            kinds.append((kind, remedy, links))
        return kinds

    @property
    def misconceptions(self) -> list[_Misconception]:
        return sorted(self._named.values(), key=lambda named: (-len(named.students), named.name))

    @property
    def groups(self) -> list[FailingAlike]:
        """The largest groups of students who fail alike."""
        alike = [FailingAlike(name, links) for (name, _), links in self._alike.items() if len(links) > 1]
        return sorted(alike, key=lambda group: -len(group.students))[:_MOST_GROUPS]

    @property
    def spread(self) -> list[int]:
        """How many marks fall in each tenth of the maximum, and then how many are full marks."""
        bands = Counter(min(BANDS, int(total / (self.out_of or 1) * BANDS + 1e-9)) for total in self.totals)
        return [bands[band] for band in range(BANDS + 1)]

    @property
    def averages(self) -> dict[str, float]:
        return {"mean": mean(self.totals), "median": median(self.totals), "lowest": min(self.totals)}


def _link(student: Student, note: str) -> _Link:
    return _Link(student.label, student.file, student.id, note)
