"""Commands for the author of an assignment."""

from pathlib import Path
from typing import get_args

import click

from deltagrade.cli.common import PATH, json_option, print_json
from deltagrade.grading.gradescope import Visibility
from deltagrade.terminal import say


@click.command()
@json_option
def list_command(as_json: bool) -> None:
    """List the shipped assignments."""
    from deltagrade.assignment.loading import load_assignment, shipped_folder, shipped_names

    shipped = [load_assignment(shipped_folder() / name) for name in shipped_names()]
    if as_json:
        print_json([{"name": a.name, "title": a.title, "summary": a.settings.summary} for a in shipped])
    else:
        for assignment in shipped:
            say(f"{assignment.name:22}{assignment.settings.summary}")


@click.command()
@click.argument("assignment")
@click.option("--quick", is_flag=True, help="Only the solution, the blank and leaks.")
@json_option
def audit_command(assignment: str, quick: bool, as_json: bool) -> None:
    """Show that the solution passes and wrong answers do not."""
    from deltagrade.authoring.audit.auditing import audit_assignment
    from deltagrade.authoring.audit.report import as_text

    report = audit_assignment(assignment, quick=quick)
    if as_json:
        print_json({"passed": report.passed, **vars(report)})
    else:
        say(as_text(report))
    raise SystemExit(int(not report.passed))


@click.command()
@click.argument("assignment")
@click.option("--out", type=PATH, required=True, help="The folder for the handout.")
@click.option(
    "--solution", is_flag=True, help="Write the worked solution, without hidden tests or mark schemes."
)
def release_command(assignment: str, out: Path, solution: bool) -> None:
    """Run the quick audit, and write the handout that students get."""
    from deltagrade.assignment.loading import load_assignment
    from deltagrade.authoring.release import questions_left_out, release, taken_out_by_label

    loaded = load_assignment(assignment)
    say(f"Wrote {release(loaded, out, solution=solution)}")
    if solution:
        say("It gives every answer away. Hand it out only once the last extension has ended.", style="yellow")
        if absent := questions_left_out(loaded):
            say(
                f"The master does not ask these questions, so it has no answers to them: {', '.join(absent)}."
            )
        return
    if handed_out := loaded.files.handed_out:
        top_level = dict.fromkeys("".join(name.partition("/")[:2]) for name in handed_out)
        say(f"Hand these out with it: {', '.join(top_level)}.")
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


@click.command()
@click.argument("assignment")
@click.option("--out", type=PATH, required=True, help="The zip to write.")
@click.option(
    "--visibility",
    type=click.Choice(get_args(Visibility)),
    default="visible",
    show_default=True,
    help="When students see their checks.",
)
@click.option(
    "--minutes", type=float, default=10, show_default=True, help="The timeout that is set in Gradescope."
)
def gradescope_command(assignment: str, out: Path, visibility: Visibility, minutes: float) -> None:
    """Write a Gradescope autograder."""
    from deltagrade.grading.gradescope.bundle import write_autograder

    deck = write_autograder(assignment, out, visibility=visibility, minutes=minutes)
    say(f"Wrote {out}. Upload it to Gradescope, and set the autograder's points to {deck.max_score:g}.")
    if deck.questions:
        say(f"Mark these by hand in Gradescope: {', '.join(question.id for question in deck.questions)}.")
    say("It holds the solution, so keep it from students.", style="yellow")
