from pathlib import Path

import click

from deltagrade.cli.common import as_typed, list_some, results_argument
from deltagrade.errors import InputError, suggestion
from deltagrade.terminal import say


@click.command()
@results_argument
@click.argument("students", nargs=-1, metavar="[STUDENT]...")
@click.option("--kind", default="", help="Only holds of this kind: everyone's, if no student is named.")
@click.option("--all", "everyone", is_flag=True, help="Everyone's holds.")
@click.option("--withdraw", is_flag=True, help="Take the acceptances back.")
def command(results: Path, students: tuple[str, ...], kind: str, everyone: bool, withdraw: bool) -> None:
    """Let held marks count as they stand. With RESULTS alone, list what is held.

    An acceptance is for the present work and cause. New work or a new cause is held again.
    """
    from deltagrade.cli.summary import list_holds
    from deltagrade.gradebook import Gradebook, accepting, final_marks, write_outputs
    from deltagrade.gradebook.adjusting import student_meant
    from deltagrade.gradebook.holds import by_kind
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
