from pathlib import Path

import click

from deltagrade.cli.common import PATH, json_option, print_json
from deltagrade.freeform import inspect
from deltagrade.freeform.rules import RULES
from deltagrade.terminal import say


@click.command()
@click.argument("notebook", type=PATH)
@click.option("--as", "rule", required=True, help=f"One of {', '.join(RULES)}.")
@json_option
@click.option("--no-sandbox", is_flag=True, help="Run it unconfined.")
def command(notebook: Path, rule: str, as_json: bool, no_sandbox: bool) -> None:
    """Find a learning rule in any notebook, and judge it."""
    inspection = inspect(notebook, rule, sandbox=not no_sandbox)
    if as_json:
        print_json(inspection)
    else:
        say("\n".join([str(inspection), *(f"Flag: {flag}" for flag in inspection.flags)]))
    raise SystemExit(int(inspection.verdict != "correct"))
