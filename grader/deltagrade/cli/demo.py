import textwrap
from pathlib import Path

import click

from deltagrade.cli.common import PATH
from deltagrade.errors import InputError
from deltagrade.terminal import say

CLASS_SIZE = 24
SIGN = ".deltagrade-demo"


@click.command()
@click.option(
    "--out",
    type=PATH,
    default=Path("deltagrade-demo"),
    show_default=True,
    help="The folder for the sample class and its results.",
)
def command(out: Path) -> None:
    """Make a sample class, grade it for real and show the outcome."""
    from deltagrade.cli.grade import progress_bar
    from deltagrade.cli.summary import summarise
    from deltagrade.core.marking.function_reports import function_as_text, function_reports
    from deltagrade.demo.sample_class import ASSIGNMENT, write_class
    from deltagrade.grading.run import grade
    from deltagrade.reporting.feedback.pages import write_feedback
    from deltagrade.sandbox.probe import NotConfined

    if out.exists() and any(out.iterdir()) and not (out / SIGN).exists():
        raise InputError(f"{out} holds other files. Give --out a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    (out / SIGN).touch()
    folder = out / "submissions"
    say(f"Writing {CLASS_SIZE} made-up {ASSIGNMENT.name.title()} notebooks to {folder}, and grading them.\n")
    written = write_class(folder, CLASS_SIZE)
    # Only the demo's own notebooks are run, which is why it can do without confinement where there is none.
    notebooks = [folder / f"{student.id}.ipynb" for student in written]
    with progress_bar() as progress:
        try:
            report = grade(ASSIGNMENT, notebooks, out / "results", progress=progress)
        except NotConfined as refusal:
            say(f"A real class would be refused here. {refusal}\n", style="yellow")
            report = grade(ASSIGNMENT, notebooks, out / "results", sandbox=False, progress=progress)
    summarise(report)
    example = next(each for each in report.submissions() if each.score != each.max_score)
    say(f"\nWhat {example.student} is told:\n", style="bold")
    say(textwrap.indent(function_as_text(function_reports(example)[0]), "  "))
    overview = write_feedback(report.results)
    page = overview.parent / "feedback" / f"{example.student}.html"
    say(f"Open {overview} for the class, and {page} for that student.", style="bold")
