import click

from deltagrade.terminal import say


@click.command()
@click.argument("assignment")
@click.option("--quick", is_flag=True, help="Only the solution, the blank and leaks.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(assignment: str, quick: bool, as_json: bool) -> None:
    """Show that the solution passes and wrong answers do not."""
    import dataclasses
    import json

    from deltagrade.authoring.audit.auditing import audit_assignment
    from deltagrade.authoring.audit.report import as_text

    report = audit_assignment(assignment, quick=quick)
    if as_json:
        print(json.dumps({"passed": report.passed, **dataclasses.asdict(report)}))
    else:
        say(as_text(report))
    raise SystemExit(int(not report.passed))
