"""What `grade` prints when it has finished."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from deltagrade.cli.common import MOST_LISTED, list_some
from deltagrade.terminal import say

if TYPE_CHECKING:
    from deltagrade.gradebook import Mark
    from deltagrade.grading.run import Report

_MOST_NAMED = 5


def summarise(report: "Report") -> None:
    """Prints how the class did, and all that needs the instructor."""
    from deltagrade.gradebook import Gradebook
    from deltagrade.gradebook.lateness import Lateness
    from deltagrade.gradebook.marks import number

    with Gradebook.open(report.results) as book:
        checks, flagged = book.outline().checks, book.flagged()
        ignored = book.ignored_files()
    marks = report.marks
    students = [mark.student for mark in marks]
    scores = sorted(student.score for student in students if student.score is not None)
    full = sum(check.points for check in checks)
    say(f"{len(scores):,} of {len(marks):,} graded; {report.marked:,} marked in this run.", style="bold")
    if scores:
        perfect = sum(score >= full for score in scores)
        median = (scores[len(scores) // 2] + scores[~(len(scores) // 2)]) / 2
        say(
            f"Automatic marks out of {number(full)}: mean {number(sum(scores) / len(scores))}, median "
            f"{number(median)}, lowest {number(scores[0])}; {perfect:,} with full marks.\n"
        )
        width = max((len(check.id) for check in checks), default=0)
        passes = {c.id: sum(each.scores.get(c.id, -1) >= c.points for each in students) for c in checks}
        say("\n".join(f"  {id:<{width}}  {count / len(scores):4.0%} passed" for id, count in passes.items()))

    grades = "grades.csv"
    list_some(
        "Flagged", [f"{each}: {' '.join(flags)}" for each, flags in flagged.items()], rest="results.json"
    )
    late = [mark.student.label for mark in marks if mark.late is Lateness.TIME_UNKNOWN and not mark.holds]
    list_some("Late at an unknown time, with nothing deducted", late, rest=grades)
    stale = [mark.student.label for mark in marks if mark.stale and not mark.holds]
    list_some("Work that changed after it was marked by hand", stale, rest=grades)
    list_some("Files not graded", ignored, rest="files.csv")
    list_some("Please check", report.warnings)
    list_holds(marks, report.results)
    if not all(student.confined for student in students):
        say("\nGraded without the sandbox, as the results record.", style="yellow")
    say(f"\nThe marks are in {report.results / grades} and {report.results / 'results.json'}.")


def list_holds(marks: Sequence["Mark"], results: Path) -> None:
    """Each kind of hold with its causes and its remedy, in a few lines however large the class."""
    from deltagrade.gradebook.holds import by_kind, common_remedy

    kinds = by_kind(marks)
    for kind, group in kinds.items():
        remedy, alike = common_remedy(group), defaultdict(list)
        for held in group:
            alike[held.cause, "" if remedy else held.remedy].append(held.mark.student.label)
        say(f"\nHeld: {kind} ({len(group):,})", style="yellow")
        for (cause, own_remedy), labels in list(alike.items())[:MOST_LISTED]:
            more = f" and {len(labels) - _MOST_NAMED:,} more" if len(labels) > _MOST_NAMED else ""
            line = f"{', '.join(labels[:_MOST_NAMED])}{more}: {cause[:400]} {own_remedy}"
            say(f"  {' '.join(line.split())}")
        if rest := sum(map(len, list(alike.values())[MOST_LISTED:])):
            say(f"  and {rest:,} more, in grades.csv")
        if remedy:
            say(f"  {remedy}")
    if any(held.acceptable for group in kinds.values() for held in group):
        command = shlex.join(["deltagrade", "accept", str(results)])
        say(f"\nTo accept marks as they stand, use review, or `{command}` with students, --kind or --all.")
