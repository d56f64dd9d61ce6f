import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from deltagrade.cli.common import PATH, list_some
from deltagrade.terminal import console, say

if TYPE_CHECKING:
    from deltagrade.grading import Report


@click.command()
@click.argument("assignment")
@click.argument("paths", type=PATH, nargs=-1, required=True)
@click.option(
    "--out", type=PATH, required=True, help="The results folder: new, empty, or from an earlier run."
)
@click.option("--jobs", type=int, help="Notebooks marked at once. Default: all cores.")
@click.option("--groups", type=PATH, help="A CSV file of partners, who share a mark.")
@click.option("--cluster", help="The address of a Dask scheduler to mark on.")
@click.option("--python", type=PATH, help="The interpreter that runs notebooks, to match the students' own.")
@click.option("--redraw", is_flag=True, help="Replace the kept deck with this version's, and regrade.")
@click.option("--no-sandbox", is_flag=True, help="Run students' code unconfined, with all your rights.")
def command(
    assignment: str,
    paths: tuple[Path, ...],
    out: Path,
    jobs: int | None,
    groups: Path | None,
    cluster: str | None,
    python: Path | None,
    redraw: bool,
    no_sandbox: bool,
) -> None:
    """Grade a class. Run it again to add late or changed work.

    PATHS are LMS downloads, folders, zips or notebooks.
    """
    from deltagrade.grading import grade

    with progress_bar() as progress:
        report = grade(
            assignment,
            paths,
            out,
            jobs=jobs,
            sandbox=not no_sandbox,
            cluster=cluster,
            groups=groups,
            python=python,
            redraw=redraw,
            progress=progress,
        )
    summarise(report)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task("Preparing", total=None)
        yield lambda done, total: bar.update(task, description="Marking", completed=done, total=total)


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
