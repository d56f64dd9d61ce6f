from pathlib import Path

import click

from deltagrade.cli.common import PATH
from deltagrade.terminal import say

_SOURCES = "A solved notebook (or several, in order), a shipped assignment, an example or a folder."


@click.command()
@click.argument("folder", type=PATH)
@click.option("--from", "source", required=True, multiple=True, help=_SOURCES)
@click.option(
    "--handout", type=PATH, multiple=True, help="The blank copy of a solved notebook that has no markers."
)
@click.option(
    "--vary", is_flag=True, help="Pick other names and conventions, so that the public solution fails."
)
@click.option("--like", help="With a notebook: the assignment whose laws and points to start from.")
def command(
    folder: Path, source: tuple[str, ...], handout: tuple[Path, ...], vary: bool, like: str | None
) -> None:
    """Start your own assignment.

    FOLDER must be new or empty.
    """
    import shlex

    from deltagrade.authoring.new.starting import new

    started = new(folder, source, handout=handout, vary=vary, like=like)
    for remark in started.remarks:
        say(remark)
    say(f"Wrote {folder}. Keep it private: it holds the solution and the seed of the hidden cases.")
    say(f"To change anything, edit {started.assignment.master.name} or assignment.toml there. Next:")
    say(f"  deltagrade release {shlex.quote(str(folder))} --out handout")
