"""Commands for marking by hand, alone or with assistants."""

from contextlib import suppress
from pathlib import Path

import click

from deltagrade.cli.common import PATH, list_some, results_argument
from deltagrade.terminal import say


@click.command()
@results_argument
@click.option("--port", type=int, default=0, help="The port on 127.0.0.1. Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--marker", "author", help="Your name in the history. Default: your login.")
def review_command(results: Path, port: int, no_browser: bool, author: str | None) -> None:
    """Open a local page for manual marks, overrides and appeals."""
    import signal
    import threading
    import time
    import webbrowser

    from deltagrade.gradebook.database import FILE
    from deltagrade.reporting.review.server import serving

    for ending in {
        signal.SIGTERM,
        getattr(signal, "SIGHUP", signal.SIGTERM),
    }:  # A closed terminal sends the second.
        signal.signal(ending, signal.default_int_handler)
    with serving(results, port=port, author=author) as site, suppress(KeyboardInterrupt):
        say(f"Review at {site.url}")
        say("Keep that address to yourself. Marks are saved as you go; Ctrl-C stops.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[site.launch_url], daemon=True).start()
        while True:
            time.sleep(1)
    if site.session.share:
        say(f"\nWhen you have finished, send back {results / FILE}.")
    elif site.session.changed:
        say("\nThe marks are saved. Run `deltagrade feedback` to put them on the students' pages.")


@click.command()
@results_argument
@click.option("--to", required=True, multiple=True, help="An assistant's name. Repeat it for each.")
@click.option("--out", type=PATH, required=True, help="Where to put a folder for each assistant.")
@click.option("--question", multiple=True, help="Only this question. Can be repeated.")
@click.option("--hide-names", is_flag=True, help="Open with names hidden.")
def share_command(
    results: Path, to: tuple[str, ...], out: Path, question: tuple[str, ...], hide_names: bool
) -> None:
    """Divide the class among assistants, who mark on their own machines."""
    from deltagrade.gradebook.sharing import write_shares

    sizes = write_shares(results, out, to, questions=question, hide_names=hide_names)
    for folder, size in sizes.items():
        say(f"{folder}: {size:,} to mark")
    say("Each assistant runs `deltagrade review` on their folder and sends it back for `deltagrade merge`.")


@click.command()
@results_argument
@click.argument("shares", type=PATH, nargs=-1, required=True)
def merge_command(results: Path, shares: tuple[Path, ...]) -> None:
    """Take in the marks that assistants made on their shares.

    SHARES are the folders, or gradebook files, that came back.
    """
    from deltagrade.gradebook.marks import number
    from deltagrade.gradebook.merging import merge
    from deltagrade.reporting.review.wording import decision, topic

    merged = merge(results, shares)
    for author, count in merged.taken.items():
        say(f"{author}: {count:,} new {'entry' if count == 1 else 'entries'}")
    if not merged.taken:
        say("There is nothing new to take in.")
    else:
        for path in merged.unchanged:
            say(f"{path}: nothing new")
    if merged.gone:
        say(f"Left out: the entries of {merged.gone:,} who are no longer in the results.")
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
    means, uneven = [], []
    for question, worth, by_author, sets in merged.consistency:
        means += [
            f"{question}, {each.author}: {number(each.mean)}/{number(worth)} over {each.answers:,}"
            for each in by_author
        ]
        for marks in sets:
            sides = (
                f"{number(points)} for {len(group):,}, such as {group[0].id}"
                for points, group in marks.items()
            )
            uneven.append(f"{question}: {'; '.join(sides)}")
    list_some("Each person's mean mark", means, style="bold")
    list_some("Identical answers with different marks", uneven, rest="`deltagrade review`")


@click.command()
@results_argument
@click.argument("file", type=PATH, required=False)
def rubric_command(results: Path, file: Path | None) -> None:
    """Show the questions' rubrics, or add and change items from a file.

    FILE is a CSV file with the columns question, item and points. Marks that use a changed item change too.
    """
    from deltagrade.gradebook import Gradebook, final_marks, write_outputs
    from deltagrade.gradebook.adjusting import describe_changes
    from deltagrade.gradebook.marks import number, signed
    from deltagrade.gradebook.rubrics import set_items
    from deltagrade.lms.tables import read_table

    changed = []
    with Gradebook.open(results) as book:
        if file:
            before = list(final_marks(book))
            set_items(book, read_table(file))
            changed = describe_changes(before, write_outputs(book))
        questions, worth, rubric = book.outline().questions, book.worth(), book.rubric()
    for question in (each.id for each in questions):
        say(f"{question}, out of {number(worth[question])}", style="bold")
        items = [
            f"  {signed(item.points_of(worth[question])):>6}  {item.text}" for item in rubric.of(question)
        ]
        say("\n".join(items) or "  No items.")
    if not questions:
        say("This assignment has no question that a person marks.")
    list_some("Marks that changed", changed)
