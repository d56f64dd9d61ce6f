from pathlib import Path

import click

from deltagrade.cli.common import PATH
from deltagrade.terminal import say


@click.command()
@click.argument("assignment")
@click.argument("notebook", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(assignment: str, notebook: Path, as_json: bool) -> None:
    """Check your own notebook.

    ASSIGNMENT is a shipped name, a folder or a handout.
    """
    import dataclasses
    import json

    from deltagrade.core.marking.function_reports import as_text
    from deltagrade.grading.check import check

    submission = check(assignment, notebook)
    if as_json:
        print(json.dumps(dataclasses.asdict(submission)))
    else:
        say(as_text(submission), stderr=submission.status != "graded")
    failed = any(result.status != "passed" for result in submission.checks)
    raise SystemExit({"graded": int(failed), "unreadable": 2, "grader-fault": 3}[submission.status])
