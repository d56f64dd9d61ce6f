from collections.abc import Iterable
from pathlib import Path

import click

from deltagrade.cli.common import PATH
from deltagrade.terminal import say


@click.command()
@click.argument("assignment")
@click.option("--out", type=PATH, required=True, help="The folder for the handout.")
def command(assignment: str, out: Path) -> None:
    """Run the quick audit, and write the handout that students get."""
    from deltagrade.assignment.loading import load_assignment
    from deltagrade.authoring.release import release, taken_out_by_label

    loaded = load_assignment(assignment)
    say(f"Wrote {release(loaded, out)}")
    if handed_out := loaded.files.handed_out:
        say(f"Hand these out with it: {_top_level_names(handed_out)}.")
    if private := loaded.files.private:
        say(f"Kept back, as only the solution or hidden tests use them: {', '.join(private)}.")
    if passages := taken_out_by_label(loaded):
        say(
            "Taken out as answers, by their labels alone. To keep one, end its label's line with <!-- keep -->."
        )
        for passage in passages:
            say(f"  {passage}")
    if loaded.settings.public_solution:
        say(
            "This assignment's solution is public: it ships with deltagrade. For marks that count, make "
            f"your own with `deltagrade new DIR --from {assignment} --vary`.",
            style="yellow",
        )


def _top_level_names(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys("".join(name.partition("/")[:2]) for name in names))
