"""Commands about the deadline, extensions and attempts."""

from pathlib import Path

import click

from deltagrade.cli.common import PATH, list_some, results_argument, student_argument
from deltagrade.errors import InputError
from deltagrade.terminal import say


@click.command()
@results_argument
@click.option("--due", help="Such as '2027-03-05 23:59'.")
@click.option("--zone", help="Such as Europe/London.")
@click.option("--percent", type=float, help="Deducted for each day or hour begun.")
@click.option("--per", type=click.Choice(["day", "hour"]), help="Default: day.")
@click.option("--of", type=click.Choice(["maximum", "earned"]), help="Default: maximum.")
@click.option("--cap", type=float, help="The most that is deducted, in percent.")
@click.option("--grace", "grace_minutes", type=float, help="Minutes late that cost nothing.")
@click.option("--times", type=PATH, help="A CSV file of when students submitted.")
@click.option("--extensions", type=PATH, help="A CSV file of students' own deadlines.")
@click.option("--clear", is_flag=True, help="Remove the deadline.")
def deadline_command(
    results: Path,
    due: str | None,
    zone: str | None,
    times: Path | None,
    extensions: Path | None,
    clear: bool,
    **penalty: float | str | None,
) -> None:
    """Show or change the deadline and the late policy. Nothing is graded again."""
    from msgspec.structs import asdict

    from deltagrade.cli.summary import list_holds
    from deltagrade.export.destinations import remember_input
    from deltagrade.export.worksheet import grant_extensions
    from deltagrade.gradebook import Gradebook, adjusting, final_marks, write_outputs
    from deltagrade.gradebook.lateness import Lateness, LatePolicy
    from deltagrade.lms.adapters import adapter_for
    from deltagrade.lms.tables import read_table
    from deltagrade.lms.times import parse_moment, times_in, zone_named

    warnings = []
    with Gradebook.open(results) as book:
        with book.transaction():
            before = list(final_marks(book))
            policy = None if clear else adjusting.late_policy(book)
            terms = asdict(policy) if policy else {}
            terms |= {name: value for name, value in penalty.items() if value is not None}
            if zone:
                terms["zone"] = zone_named(zone)
            if due:
                terms["due"] = parse_moment(due, terms.get("zone"))
            if terms and not {"due", "zone"} <= terms.keys():
                raise InputError("A deadline needs --due and --zone, such as --zone Europe/London.")
            policy = LatePolicy(**terms) if terms else None
            adjusting.set_late_policy(book, policy)
            if times:
                table = read_table(times)
                warnings += adjusting.enter_moments(book, "time", times_in(table, terms.get("zone")))
                warnings += grant_extensions(book, table)
                remember_input(book, times)
            if extensions:
                deadlines = times_in(read_table(extensions), terms.get("zone"), "extension")
                warnings += adjusting.enter_moments(book, "extension", deadlines)
                remember_input(book, extensions)
        marks = write_outputs(book)
    say(policy.in_words() if policy else "There is no deadline.", style="bold")
    list_some("Marks that change", adjusting.describe_changes(before, marks))
    late = [f"{m.student.label}: {line.label}" for m in marks for line in m.lines if line.kind == "lateness"]
    list_some("Late", late)
    unknown = [mark.student.label for mark in marks if mark.late_without_penalty]
    list_some("Late at an unknown time, with nothing deducted", unknown)
    list_holds([mark for mark in marks if mark.late is Lateness.TIME_UNKNOWN], results)
    untimed = sum(
        bool(mark.student.work) and not mark.submitted and not adapter_for(mark.student.lms).flags_late
        for mark in marks
        if mark.student.submitter == mark.student.id
    )
    if policy and untimed:
        warnings.append(
            f"{untimed:,} {'submission' if untimed == 1 else 'submissions'} came without a time. "
            "Nothing is deducted until --times, or exporting a worksheet with times, gives one."
        )
    list_some("Please check", warnings)


@click.command()
@results_argument
@student_argument
@click.option("--until", help="The student's own deadline.")
@click.option("--withdraw", is_flag=True, help="Take the extension back.")
def extend_command(results: Path, student: str, until: str | None, withdraw: bool) -> None:
    """Give one student a later deadline."""
    from deltagrade.gradebook import Gradebook, adjusting, final_marks, write_outputs
    from deltagrade.gradebook.partners import student_index
    from deltagrade.lms.people import Person
    from deltagrade.lms.times import parse_moment

    if bool(until) == withdraw:
        raise InputError("Give either --until or --withdraw.")
    person, warnings = Person((), (student,)), []
    with Gradebook.open(results) as book:
        before, policy = list(final_marks(book)), adjusting.late_policy(book)
        if until:
            moment = parse_moment(until, policy.zone if policy else None)
            warnings = adjusting.enter_moments(book, "extension", [(person, moment)])
            say(f"{student} is due {policy and policy.shown(moment)}.", style="bold")
        else:
            book.withdraw(student_index(book).find(person) or student, "extension")
            say(f"{student} has no extension now.", style="bold")
        list_some("Marks that change", adjusting.describe_changes(before, write_outputs(book)))
    list_some("Please check", warnings)


@click.command()
@results_argument
@student_argument
@click.option("--use", type=int, metavar="N", help="Make this attempt count, whatever the rule.")
@click.option("--withdraw", is_flag=True, help="Go back to the rule.")
@click.option("--no-sandbox", is_flag=True, help="Mark earlier attempts unconfined.")
def attempts_command(results: Path, student: str, use: int | None, withdraw: bool, no_sandbox: bool) -> None:
    """List a student's attempts with their marks, and choose the one that counts."""
    from deltagrade.cli.summary import show_mark
    from deltagrade.gradebook import Gradebook, adjusting, counting, final_mark, write_outputs
    from deltagrade.gradebook.marks import number
    from deltagrade.grading.run import mark_attempts

    if use is not None and withdraw:
        raise InputError("Give either --use or --withdraw.")
    with Gradebook.open(results) as book:
        student = adjusting.student_meant(book, student)
        mark_attempts(results, student, sandbox=not no_sandbox)
        if use is not None or withdraw:
            counting.choose_attempt(book, student, use)
        write_outputs(book)
        rated, mark = counting.rated_attempts(book, student), final_mark(book, student)
    for place, attempt, _, own in rated:
        when = own.submitted.isoformat(" ", "minutes") if own.submitted else "no time"
        score = own.student.status if own.student.score is None else f"{number(own.student.score)} automatic"
        penalty = own.points_for("lateness")
        late = f", {number(-penalty)} off for lateness" if penalty else f", {own.late}" if own.late else ""
        say(
            f"{'*' if attempt.work == mark.student.work else ' '} {place}. {when}: {score}{late}. {attempt.source}"
        )
    say("" if rated else "There is no other attempt.\n")
    show_mark(mark)
