import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from deltagrade.cli.common import PATH
from deltagrade.terminal import console


@click.command()
@click.argument("assignment")
@click.argument("paths", type=PATH, nargs=-1, required=True)
@click.option(
    "--out", type=PATH, required=True, help="The results folder: new, empty, or from an earlier run."
)
@click.option("--jobs", type=int, help="Notebooks marked at once. Default: all cores.")
@click.option("--groups", type=PATH, help="A CSV file of partners, who share a mark.")
@click.option("--cluster", help="The address of a Dask scheduler to mark on.")
@click.option("--python", type=PATH, help="The interpreter that runs notebooks, to match the students' own.")
@click.option("--redraw", is_flag=True, help="Replace the kept deck with this version's, and regrade.")
@click.option(
    "--same-person", is_flag=True, help="Let these files replace like-named ones from other places."
)
@click.option("--no-sandbox", is_flag=True, help="Run students' code unconfined, with all your rights.")
def command(no_sandbox: bool, **arguments: Any) -> None:
    """Grade a class. Run it again to add late or changed work.

    PATHS are LMS downloads, folders, zips or notebooks.
    """
    from deltagrade.cli.summary import summarise
    from deltagrade.grading.run import grade

    with progress_bar() as progress:
        report = grade(**arguments, sandbox=not no_sandbox, progress=progress)
    summarise(report)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yields a function that shows progress, or None if there is no terminal to show it on."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task("Preparing", total=None)
        yield lambda done, total: bar.update(task, description="Marking", completed=done, total=total)
