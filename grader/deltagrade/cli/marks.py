"""Commands that explain or change marks, without grading again."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from deltagrade.cli.common import as_typed, list_some, results_argument, student_argument
from deltagrade.errors import InputError, suggestion
from deltagrade.terminal import say

if TYPE_CHECKING:
    from deltagrade.core.results import Submission
    from deltagrade.gradebook import Entry


@click.command()
@results_argument
@click.argument("students", nargs=-1, metavar="[STUDENT]...")
@click.option("--kind", default="", help="Only holds of this kind: everyone's, if no student is named.")
@click.option("--all", "everyone", is_flag=True, help="Everyone's holds, but for missing work.")
@click.option("--withdraw", is_flag=True, help="Take the acceptances back.")
def accept_command(
    results: Path, students: tuple[str, ...], kind: str, everyone: bool, withdraw: bool
) -> None:
    """Let held marks count as they stand. With RESULTS alone, list what is held.

    An acceptance is for the present work and cause. New work or a new cause is held again.
    """
    from deltagrade.cli.summary import list_holds
    from deltagrade.gradebook import Gradebook, accepting, final_marks, write_outputs
    from deltagrade.gradebook.adjusting import student_meant
    from deltagrade.gradebook.holds import MISSING, by_kind
    from deltagrade.gradebook.marks import number

    if students and everyone:
        raise InputError("Give either students or --all.")
    if withdraw and not (students or kind or everyone):
        raise InputError("Say whose acceptances to withdraw: give students, --kind or --all.")
    kind = kind.strip().lower()
    with Gradebook.open(results) as book:
        with book.transaction():
            before = list(final_marks(book))
            if not (students or kind or everyone):
                say(f"{sum(bool(mark.holds) for mark in before):,} of {len(before):,} marks are held.")
                list_holds(before, results)
                return
            named = {student_meant(book, as_typed(student)) for student in students}
            chosen = [mark for mark in before if not named or mark.student.id in named]
            if withdraw:
                count = len(accepting.withdraw(book, [mark.student for mark in chosen], kind))
                if not count:
                    raise InputError("There is no such acceptance to withdraw.")
            else:
                kinds = by_kind(chosen)
                if kind and kinds and kind not in kinds:
                    raise InputError(f"None of these marks is held as {kind!r}. {suggestion(kind, kinds)}")
                if not (kind or named):  # Nobody is given 0 in passing.
                    kinds.pop(MISSING, None)
                wanted = [held for name, group in kinds.items() if kind in ("", name) for held in group]
                acceptable = [held for held in wanted if held.acceptable]
                if wanted and not acceptable:
                    advice = dict.fromkeys(f"{held.kind}: {held.remedy}" for held in wanted)
                    raise InputError("\n  ".join(["Nothing here can be accepted.", *list(advice)[:10]]))
                accepting.accept(book, acceptable)
                count = len(acceptable)
        after = write_outputs(book)
    done = "Acceptances withdrawn" if withdraw else "Holds accepted"
    say(f"{done}: {count:,}." if count else "None of these marks is held.", style="bold")
    were_held = {mark.student.id for mark in before if mark.holds}
    released = [mark for mark in after if mark.student.id in were_held and not mark.holds]
    lines = [f"{mark.student.label}: {number(mark.total)}/{number(mark.out_of)}" for mark in released]
    list_some("Now final", lines, rest="grades.csv", style="green")
    list_holds([mark for mark in after if not named or mark.student.id in named], results)


@click.command()
@results_argument
@student_argument
@click.argument("points", type=float, required=False)
@click.option("--reason", default="", help="Why. The student sees this.")
@click.option("--check", default="", help="The id of the check to override.")
@click.option(
    "--code", is_flag=True, help="Set the points of all the checks together. Questions still count."
)
@click.option("--extra-credit", is_flag=True, help="The points are meant to pass the maximum.")
@click.option("--withdraw", is_flag=True, help="Take the override back.")
def override_command(
    results: Path,
    student: str,
    points: float | None,
    reason: str,
    check: str,
    code: bool,
    extra_credit: bool,
    withdraw: bool,
) -> None:
    """Set a student's total, or the points for the code or one check. This survives regrading.

    POINTS is the total before lateness, or with --code or --check, the points for that.
    """
    from deltagrade.cli.summary import show_mark
    from deltagrade.gradebook import Gradebook, final_mark, write_outputs
    from deltagrade.gradebook.adjusting import student_meant
    from deltagrade.gradebook.records import CODE

    if (points is not None) == withdraw:
        raise InputError("Give either the points or --withdraw.")
    if code and check:
        raise InputError("Give either --code or --check.")
    check = CODE if code else check
    with Gradebook.open(results) as book:
        student = student_meant(book, student)
        if points is None:
            book.withdraw(student, "override", check)
        else:
            book.override(student, points, reason=reason, check=check, extra_credit=extra_credit)
        write_outputs(book)
        show_mark(final_mark(book, student))


@click.command()
@results_argument
@click.argument("check")
@click.argument("points", type=float)
@click.option("--reason", default="", help="Why. Students see this.")
@click.option("--extra-credit", is_flag=True, help="Leave its points out of the maximum.")
@click.option("--apply", is_flag=True, help="Make the change, not only show it.")
def reweight_command(
    results: Path, check: str, points: float, reason: str, extra_credit: bool, apply: bool
) -> None:
    """Drop a check or change its points, after a preview of whose marks change.

    CHECK is the id of a check or question. POINTS is what it should be worth; 0 drops it.
    """
    from deltagrade.gradebook import Gradebook, write_outputs
    from deltagrade.gradebook.adjusting import reweight

    with Gradebook.open(results) as book:
        changed = reweight(book, check, points, reason=reason, extra_credit=extra_credit, apply=apply)
        if apply:
            write_outputs(book)
    list_some("Marks that changed" if apply else "Marks that would change", changed)
    if not changed:
        say("Nobody's share of the maximum changes.")
    if apply:
        say(f"\n{check} is now worth {points:g}{', as extra credit' if extra_credit else ''}.")
    else:
        say("\nThis is a preview. Add --apply to make the change.")


@click.command()
@results_argument
@student_argument
@click.option("--replay", is_flag=True, help="Run the kept work on the kept deck.")
@click.option("--no-sandbox", is_flag=True, help="Replay it unconfined.")
def explain_command(results: Path, student: str, replay: bool, no_sandbox: bool) -> None:
    """Show how one student's mark came about, and replay it for an appeal."""
    from deltagrade.cli.summary import show_mark
    from deltagrade.gradebook import Gradebook, final_mark
    from deltagrade.gradebook.adjusting import student_meant

    with Gradebook.open(results) as book:
        student = student_meant(book, student)
        mark, kept = final_mark(book, student), book.submission(student)
        history, rubric = book.decisions(mark.student), book.rubric()
    show_mark(mark)
    failed = [
        f"{check.id}: {check.status}" for check in mark.as_counted(kept).checks if check.status != "passed"
    ]
    list_some("Checks not passed", failed)
    list_some("History", [_in_words(entry, rubric.current(entry)) for entry in history])
    if replay:
        from deltagrade.grading import run

        _compare(kept, run.replay(results, student, sandbox=not no_sandbox))


def _in_words(entry: "Entry", now: "Entry") -> str:
    what = "withdrawn" if entry.withdrawn else "" if entry.points is None else f"{entry.points:g}"
    if now.points != entry.points:
        what += f" ({now.points:g} since the rubric changed)"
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
