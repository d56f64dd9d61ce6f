from pathlib import Path

import click

from deltagrade.cli.common import PATH, results_argument
from deltagrade.terminal import say


@click.command()
@results_argument
@click.option("--to", required=True, multiple=True, help="An assistant's name. Repeat it for each.")
@click.option("--out", type=PATH, required=True, help="Where to put a folder for each assistant.")
@click.option("--question", multiple=True, help="Only this question. Can be repeated.")
@click.option("--hide-names", is_flag=True, help="Open with names hidden.")
def command(
    results: Path, to: tuple[str, ...], out: Path, question: tuple[str, ...], hide_names: bool
) -> None:
    """Divide the class among assistants, who mark on their own machines."""
    from deltagrade.gradebook.sharing import write_shares

    sizes = write_shares(results, out, to, questions=question, hide_names=hide_names)
    for folder, size in sizes.items():
        say(f"{folder}: {size:,} to mark")
    say("Each assistant runs `deltagrade review` on their folder and sends it back for `deltagrade merge`.")
