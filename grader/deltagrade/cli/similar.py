from pathlib import Path

import click

from deltagrade.cli.common import PATH, results_argument
from deltagrade.errors import InputError
from deltagrade.terminal import say


@click.command()
@results_argument
@click.argument("more", type=PATH, nargs=-1, metavar="")
@click.option(
    "--earlier",
    type=PATH,
    multiple=True,
    metavar="RESULTS...",
    help="Earlier terms' results to compare with.",
)
@click.option(
    "--show",
    "in_full",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="How many pairs to print side by side.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    results: Path, more: tuple[Path, ...], earlier: tuple[Path, ...], in_full: int, as_json: bool
) -> None:
    """List unusually similar pairs, with evidence. No mark changes."""
    import json
    from dataclasses import asdict

    from deltagrade.reporting.similarity.comparing import similar
    from deltagrade.reporting.similarity.display import show, write_page

    # An option takes one value, so in `--earlier A B` the rest arrive as arguments.
    if more and not earlier:
        raise InputError("Give one results folder, and put earlier terms' after --earlier.")
    comparison = similar(results, [*earlier, *more])
    page = write_page(comparison, results)
    if as_json:
        print(json.dumps(asdict(comparison)))
    else:
        show(comparison, in_full)
        say(f"The evidence is in {page}.")
