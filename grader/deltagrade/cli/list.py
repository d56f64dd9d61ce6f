import json

import click

from deltagrade.terminal import say


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool) -> None:
    """List the shipped assignments."""
    from deltagrade.assignment.loading import load_assignment, shipped_folder, shipped_names

    shipped = [load_assignment(shipped_folder() / name) for name in shipped_names()]
    if as_json:
        rows = [{"name": a.name, "title": a.title, "summary": a.settings.summary} for a in shipped]
        print(json.dumps(rows))
    else:
        for assignment in shipped:
            say(f"{assignment.name:22}{assignment.settings.summary}")
