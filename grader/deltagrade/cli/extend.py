from pathlib import Path

import click

from deltagrade.cli.common import list_some, results_argument, student_argument
from deltagrade.errors import InputError
from deltagrade.terminal import say


@click.command()
@results_argument
@student_argument
@click.option("--until", help="The student's own deadline.")
@click.option("--withdraw", is_flag=True, help="Take the extension back.")
def command(results: Path, student: str, until: str | None, withdraw: bool) -> None:
    """Give one student a later deadline."""
    from deltagrade.gradebook import Gradebook, adjusting, final_marks, write_outputs
    from deltagrade.lms.people import Person
    from deltagrade.lms.times import parse_moment

    if bool(until) == withdraw:
        raise InputError("Give either --until or --withdraw.")
    person, warnings = Person((), (student,)), []
    with Gradebook.open(results) as book:
        before, policy = list(final_marks(book)), adjusting.late_policy(book)
        if until:
            moment = parse_moment(until, policy.zone if policy else None)
            warnings = adjusting.enter_moments(book, "extension", [(person, moment)])
            say(f"{student} is due {policy and policy.shown(moment)}.", style="bold")
        else:
            book.withdraw(adjusting.roster(book).find(person) or student, "extension")
            say(f"{student} has no extension now.", style="bold")
        list_some("Marks that change", adjusting.describe_changes(before, write_outputs(book)))
    list_some("Please check", warnings)
