from pathlib import Path

import click

from deltagrade.cli.common import PATH, list_some, results_argument
from deltagrade.terminal import say


@click.command()
@results_argument
@click.argument("shares", type=PATH, nargs=-1, required=True)
def command(results: Path, shares: tuple[Path, ...]) -> None:
    """Take in the marks that assistants made on their shares.

    SHARES are the folders, or gradebook files, that came back.
    """
    from deltagrade.gradebook.merging import merge
    from deltagrade.reporting.review.wording import decision, topic

    merged = merge(results, shares)
    for author, count in merged.taken.items():
        say(f"{author}: {count:,} new {'entry' if count == 1 else 'entries'}")
    if not merged.taken:
        say("There is nothing new to take in.")
    for heading, entries in {
        "Overrides that now count": merged.overrides,
        "Marked on work that has changed since": merged.stale,
        "Not taken in, because they are set in the results themselves": merged.declined,
    }.items():
        lines = [f"{e.student or 'Everyone'}, {topic(e)}: {decision(e)} by {e.author}" for e in entries]
        list_some(heading, lines)
    conflicts = [
        f"{standing.student}, {topic(standing)}: "
        + " against ".join(f"{decision(entry)} by {entry.author}" for entry in (standing, *rivals))
        for standing, rivals in merged.conflicts
    ]
    heading = "Conflicts. Where the points differ, the mark is held until you choose in `deltagrade review`"
    list_some(heading, conflicts)
