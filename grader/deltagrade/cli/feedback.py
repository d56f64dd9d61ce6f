from pathlib import Path

import click

from deltagrade.cli.common import results_argument
from deltagrade.terminal import say


@click.command()
@results_argument
def command(results: Path) -> None:
    """Write a page of feedback for each student, and one about the class."""
    from deltagrade.reporting.feedback.pages import write_feedback

    overview = write_feedback(results)
    say(f"Each student's page is in {results / 'feedback'}.")
    say(f"The page about the class, for instructors only, is {overview}.")
