"""Commands that write pages and sheets from the results."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from deltagrade.cli.common import (
    PATH,
    json_option,
    list_some,
    pairs,
    print_json,
    results_argument,
    several_results_argument,
)
from deltagrade.errors import InputError
from deltagrade.terminal import say

if TYPE_CHECKING:
    from deltagrade.export import ExportReport


@click.command()
@results_argument
def feedback_command(results: Path) -> None:
    """Write a page of feedback for each student, and one about the class."""
    from deltagrade.reporting.feedback.pages import write_feedback

    overview = write_feedback(results)
    say(f"Each student's page is in {results / 'feedback'}.")
    say(f"The page about the class, for instructors only, is {overview}.")


@click.command()
@several_results_argument
@click.option("--sheet", type=PATH, help="The grade sheet downloaded from the LMS.")
@click.option("--out", type=PATH, help="Where to write the sheet to upload.")
@click.option("--column", multiple=True, help="The title or id of the column to fill in, for each RESULTS.")
@click.option("--points", type=float, multiple=True, help="Its maximum, if the sheet does not say.")
@click.option("--match", multiple=True, metavar="STUDENT=ROW", help="The id or login on a student's row.")
@click.option("--feedback", type=PATH, metavar="ZIP", help="Zip the feedback pages for upload to the LMS.")
def export_command(
    folders: tuple[Path, ...],
    sheet: Path | None,
    out: Path | None,
    column: tuple[str, ...],
    points: tuple[float, ...],
    match: tuple[str, ...],
    feedback: Path | None,
) -> None:
    """Fill in the LMS's own grade sheet, ready to upload. Each RESULTS fills one column."""
    from deltagrade.export import export_sheets, zip_feedback
    from deltagrade.export.destinations import check_feedback_destination
    from deltagrade.gradebook import Gradebook

    if bool(sheet) != bool(out) or not (sheet or feedback):
        raise InputError("Give --sheet, the LMS's grade sheet, and --out, the file to write.")
    results, rows = folders[0], pairs(match, "STUDENT=ROW")
    if feedback:  # Before anything is written.
        if len(folders) > 1:
            raise InputError(
                "An LMS takes feedback for one assignment at a time. Give --feedback one RESULTS."
            )
        with Gradebook.open(results) as book:
            check_feedback_destination(feedback, book, *filter(None, (sheet, out)))
    if sheet and out:
        for place, report in enumerate(
            export_sheets(folders, sheet, out, columns=column, points=points, rows=rows)
        ):
            if place:
                say()
            _show_export(report, out)
    if feedback:
        from deltagrade.reporting.feedback.pages import write_feedback

        write_feedback(results)  # Afresh, so that each page explains the mark just exported.
        count, left_out = zip_feedback(results, feedback)
        say(f"\n{count:,} feedback pages are in {feedback}.", style="bold")
        list_some("Left out", left_out)


def _show_export(report: "ExportReport", out: Path) -> None:
    from deltagrade.gradebook.marks import number

    say(
        f"{len(report.written):,} marks for {report.column!r}, out of {number(report.points)}, are in "
        f"{out} for {report.lms.title()}. {report.unchanged:,} were right already.",
        style="bold",
    )
    list_some("Replacing a different grade", report.replaced)
    list_some("Not written: ambiguous; settle each with --match STUDENT=ROW", report.ambiguous)
    list_some("Not written: held, with no mark yet", report.held)
    list_some("Not written: excused, locked or not taken by the LMS", report.protected)
    list_some("Unmatched: graded, but not in the sheet", report.not_in_sheet)
    list_some("Unmatched: in the sheet, with no submission", report.no_submission)
    if report.not_in_sheet and report.no_submission:
        say("\nIf any of these are one person, add --match STUDENT=ROW, with an id or login from their row.")
    list_some("Please check", report.cautions)


@click.command()
@results_argument
@click.argument("more", type=PATH, nargs=-1, metavar="")
@click.option(
    "--earlier",
    type=PATH,
    multiple=True,
    metavar="RESULTS...",
    help="Earlier terms' results to compare with.",
)
@click.option(
    "--show",
    "in_full",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="How many pairs to print side by side.",
)
@json_option
def similar_command(
    results: Path, more: tuple[Path, ...], earlier: tuple[Path, ...], in_full: int, as_json: bool
) -> None:
    """List unusually similar pairs, with evidence. No mark changes."""
    from deltagrade.reporting.similarity.comparing import similar
    from deltagrade.reporting.similarity.display import show, write_page

    # An option takes one value, so in `--earlier A B` the rest arrive as arguments.
    if more and not earlier:
        raise InputError("Give one results folder, and put earlier terms' after --earlier.")
    comparison = similar(results, [*earlier, *more])
    page = write_page(comparison, results)
    if as_json:
        print_json(comparison)
    else:
        show(comparison, in_full)
        say(f"The evidence is in {page}.")
