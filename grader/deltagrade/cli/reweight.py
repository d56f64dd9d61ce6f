from pathlib import Path

import click

from deltagrade.cli.common import list_some, results_argument
from deltagrade.terminal import say


@click.command()
@results_argument
@click.argument("check")
@click.argument("points", type=float)
@click.option("--reason", default="", help="Why. Students see this.")
@click.option("--apply", is_flag=True, help="Make the change, not only show it.")
def command(results: Path, check: str, points: float, reason: str, apply: bool) -> None:
    """Drop a check or change its points, after a preview of whose marks change.

    CHECK is the id of a check or question. POINTS is what it should be worth; 0 drops it.
    """
    from deltagrade.gradebook import Gradebook, write_outputs
    from deltagrade.gradebook.adjusting import reweight

    with Gradebook.open(results) as book:
        changed = reweight(book, check, points, reason=reason, apply=apply)
        if apply:
            write_outputs(book)
    list_some("Marks that changed" if apply else "Marks that would change", changed)
    if not changed:
        say("Nobody's share of the maximum changes.")
    if apply:
        say(f"\n{check} is now worth {points:g}.")
    else:
        say("\nThis is a preview. Add --apply to make the change.")
