from pathlib import Path

import click

from deltagrade.cli.common import PATH
from deltagrade.terminal import say

_SOURCES = "A shipped name, an example (adaline-class, fausett, logistic), a folder or a master notebook."


@click.command()
@click.argument("folder", type=PATH)
@click.option("--from", "source", required=True, help=_SOURCES)
@click.option(
    "--vary", is_flag=True, help="Pick other names and conventions, so that the public solution fails."
)
@click.option("--like", help="With a notebook: the assignment whose laws and points to start from.")
def command(folder: Path, source: str, vary: bool, like: str | None) -> None:
    """Start your own assignment.

    FOLDER must be new or empty.
    """
    import shlex

    from deltagrade.authoring.new.starting import new

    started = new(folder, source, vary=vary, like=like)
    for remark in started.remarks:
        say(remark)
    say(f"Wrote {folder}. Keep it private: it holds the solution and the seed of the hidden cases.")
    say(f"Edit {started.assignment.master.name} and assignment.toml, then run:")
    say(f"  deltagrade audit {shlex.quote(str(folder))}")
