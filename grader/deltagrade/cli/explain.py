from pathlib import Path
from typing import TYPE_CHECKING

import click

from deltagrade.cli.common import list_some, results_argument, student_argument
from deltagrade.terminal import say

if TYPE_CHECKING:
    from deltagrade.core.results import Submission
    from deltagrade.gradebook import Entry


@click.command()
@results_argument
@student_argument
@click.option("--replay", is_flag=True, help="Run the kept work on the kept deck.")
@click.option("--no-sandbox", is_flag=True, help="Replay it unconfined.")
def command(results: Path, student: str, replay: bool, no_sandbox: bool) -> None:
    """Show how one student's mark came about, and replay it for an appeal."""
    from deltagrade.cli.summary import show_mark
    from deltagrade.gradebook import Gradebook, final_mark
    from deltagrade.gradebook.adjusting import student_meant

    with Gradebook.open(results) as book:
        student = student_meant(book, student)
        mark, kept = final_mark(book, student), book.submission(student)
        history = book.decisions(mark.student)
    show_mark(mark)
    failed = [f"{check.id}: {check.status}" for check in kept.checks if check.status != "passed"]
    list_some("Checks not passed", failed)
    list_some("History", [_in_words(entry) for entry in history])
    if replay:
        from deltagrade.grading import run

        _compare(kept, run.replay(results, student, sandbox=not no_sandbox))


def _in_words(entry: "Entry") -> str:
    what = "withdrawn" if entry.withdrawn else "" if entry.points is None else f"{entry.points:g}"
    return f"{entry.at:%Y-%m-%d %H:%M} UTC, {entry.author}: {entry.kind} {entry.item} {what} {entry.text}"


def _compare(kept: "Submission", again: "Submission") -> None:
    for check in again.checks:
        if check.status != "passed":
            say(f"\n{check.id}: {check.claim}\n{check.message}")
    before = {check.id: check.score for check in kept.checks}
    differences = [
        f"{check.id}: was {before.get(check.id)}, now {check.score}"
        for check in again.checks
        if before.get(check.id) != check.score
    ]
    if again.status != kept.status:
        differences.insert(0, f"was {kept.status}, now {again.status}. {again.message}")
    list_some("The replay differs, and the kept marks stand", differences)
    if not differences:
        say("\nThe replay gives the same marks, check for check.", style="green")
