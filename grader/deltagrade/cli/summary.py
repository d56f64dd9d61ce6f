"""What `grade` prints when it has finished."""

from collections import Counter
from typing import TYPE_CHECKING

from deltagrade.cli.common import list_some
from deltagrade.terminal import say

if TYPE_CHECKING:
    from deltagrade.grading import Report


def summarise(report: "Report") -> None:
    from deltagrade.gradebook import Gradebook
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
    for status, heading in (("unreadable", "Unreadable"), ("grader-fault", "Held for you, with no mark")):
        lines = [f"{each.label}: {each.message}" for each in students if each.status == status]
        list_some(heading, lines, rest=grades)
    list_some(
        "Flagged", [f"{each}: {' '.join(flags)}" for each, flags in flagged.items()], rest="results.json"
    )
    late = [mark.student.label for mark in marks if mark.late == "late, time unknown"]
    list_some("Late, with nothing deducted until `deltagrade deadline --times` says when", late, rest=grades)
    stale = [mark.student.label for mark in marks if mark.stale]
    list_some("Work that changed after it was marked by hand", stale, rest=grades)
    list_some("Files not graded", ignored, rest="files.csv")
    list_some("Please check", report.warnings)
    waiting = Counter(mark.held.partition(" (")[0] for mark in marks if mark.student.score is not None)
    for reason, count in waiting.items():
        if reason:
            say(f"\n{count:,} wait for `deltagrade review`: {reason}.", style="yellow")
    if not all(student.confined for student in students):
        say("\nGraded without the sandbox, as the results record.", style="yellow")
    say(f"\nThe marks are in {report.results / grades} and {report.results / 'results.json'}.")
