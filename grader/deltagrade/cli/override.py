from pathlib import Path

import click

from deltagrade.cli.common import results_argument, student_argument
from deltagrade.errors import InputError


@click.command()
@results_argument
@student_argument
@click.argument("points", type=float, required=False)
@click.option("--reason", default="", help="Why. The student sees this.")
@click.option("--check", default="", help="The id of the check to override.")
@click.option("--withdraw", is_flag=True, help="Take the override back.")
def command(
    results: Path, student: str, points: float | None, reason: str, check: str, withdraw: bool
) -> None:
    """Set a student's total, or the points for one check. This survives regrading.

    POINTS is the total before lateness, or with --check, that check's.
    """
    from deltagrade.cli.summary import show_mark
    from deltagrade.gradebook import Gradebook, final_mark, write_outputs
    from deltagrade.gradebook.adjusting import student_meant

    if (points is not None) == withdraw:
        raise InputError("Give either the points or --withdraw.")
    with Gradebook.open(results) as book:
        student = student_meant(book, student)
        if points is None:
            book.withdraw(student, "override", check)
        else:
            book.override(student, points, reason=reason, check=check)
        write_outputs(book)
        show_mark(final_mark(book, student))
