from pathlib import Path
from typing import get_args

import click

from deltagrade.cli.common import PATH
from deltagrade.grading.gradescope.settings import Visibility
from deltagrade.terminal import say


@click.command()
@click.argument("assignment")
@click.option("--out", type=PATH, required=True, help="The zip to write.")
@click.option(
    "--visibility",
    type=click.Choice(get_args(Visibility)),
    default="visible",
    show_default=True,
    help="When students see their checks.",
)
@click.option(
    "--minutes", type=float, default=10, show_default=True, help="The timeout that is set in Gradescope."
)
def command(assignment: str, out: Path, visibility: Visibility, minutes: float) -> None:
    """Write a Gradescope autograder."""
    from deltagrade.grading.gradescope.bundle import write_autograder

    deck = write_autograder(assignment, out, visibility=visibility, minutes=minutes)
    say(f"Wrote {out}. Upload it to Gradescope, and set the autograder's points to {deck.max_score:g}.")
    if deck.questions:
        say(f"Mark these by hand in Gradescope: {', '.join(question.id for question in deck.questions)}.")
    say("It holds the solution, so keep it from students.", style="yellow")
