"""Commands about a whole term, which take several results folders."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from deltagrade.cli.common import PATH, list_some, several_results_argument, student_argument
from deltagrade.errors import InputError
from deltagrade.terminal import say

if TYPE_CHECKING:
    from deltagrade.gradebook import Gradebook, Student
    from deltagrade.lms.people import Person


@click.command()
@several_results_argument
@click.option("--slip-days", type=int, help="Each student's late days for the term. It is remembered.")
@click.option("--apply", is_flag=True, help="Spend the slip days, not only show how.")
@click.option("--out", type=PATH, help="Write the table to this CSV file, and not to the screen.")
def term_command(folders: tuple[Path, ...], slip_days: int | None, apply: bool, out: Path | None) -> None:
    """Show each student's marks across assignments, and spend slip days on late work."""
    from deltagrade.export.term_table import TermTable
    from deltagrade.gradebook import slip_days as slips
    from deltagrade.gradebook.term import open_term, term_rows, titles

    with open_term(folders) as books:
        if out:
            TermTable.check_destination(out, books)
        days = slips.kept_allowance(books) if slip_days is None else slip_days
        if apply and days is None:
            raise InputError("Give --slip-days, the number of days that each student has.")
        rows, names = term_rows(books), titles(books)
        changes: list[slips.Spending] = []
        warnings: list[str] = []
        if days is not None and (apply or slip_days is not None or not slips.left_out(books)):
            changes, warnings = slips.plan(books, rows, days)
            if apply:
                slips.spend(books, changes, days)
                rows = term_rows(books)
        table = TermTable(books, rows, days)
    if out:
        table.write(out)
        say(f"{len(rows):,} students are in {out}.")
    else:
        say(table.as_text())
    lines = [
        f"{each.row.label}, {names[each.place]}: {each.days}"
        + (f", where it was {each.before}" if each.before else "")
        for each in changes
    ]
    list_some("Slip days spent" if apply else "Slip days that would be spent", lines)
    list_some("Please check", warnings)
    if changes and not apply:
        say("\nThe table does not have these yet. Add --apply to spend them.")


@click.command()
@student_argument
@several_results_argument
@click.option("--yes", is_flag=True, help="Erase, not only show what would be erased.")
def forget_command(student: str, folders: tuple[Path, ...], yes: bool) -> None:
    """Erase one student's work, marks, history and pages. This cannot be undone."""
    from deltagrade.gradebook.forgetting import forget, forget_classmate
    from deltagrade.gradebook.term import open_term
    from deltagrade.gradebook.traces import known_as, traces_of, works_naming
    from deltagrade.reporting.feedback.pages import write_feedback

    with open_term(folders) as books:
        found = _the_student(student, books)
        ids = tuple(record.id for _, record in found[:1])
        classmates = [(book, each) for book in books if (each := _the_classmate(student, ids, book))]
        if not found and not classmates:
            raise InputError(f"There is no student {student!r} in these results. The ids are in grades.csv.")
        shares, rest, waiting = [], [], []
        for book, record in found:
            traces, had_pages = traces_of(book, record), (book.folder / "class.html").exists()
            shares += [f"{book.folder}: {share}" for share in traces.shares]
            waiting += [f"{book.folder}: {id}" for id in traces.waiting]
            if traces.partners:
                rest.append(f"{book.folder}: the work that is shared with {', '.join(traces.partners)}")
            but = (record.id, record.submitter, *traces.waiting)
            if mentions := works_naming(book, known_as(book, record), but):
                rest.append(f"{book.folder}: the notebooks of {', '.join(mentions)}")
            if yes:
                forget(book, record)
                if had_pages:
                    write_feedback(book.folder)
            say(f"{'Erased' if yes else 'Would erase'} {record.label} from {book.folder}.", style="bold")
        for book, person in classmates:
            if mentions := works_naming(book, person):
                rest.append(f"{book.folder}: the notebooks of {', '.join(mentions)}")
            if yes:
                forget_classmate(book, person)
            say(
                f"{'Erased' if yes else 'Would erase'} the name of {person} from {book.folder}.", style="bold"
            )
    list_some("Work that is not matched, and may be theirs; run `forget` on its id too", waiting)
    list_some("Kept, for other students' marks, and may name them", rest)
    list_some("Shares that may still hold them; run `forget` on each, or delete it", shares)
    say(
        "\nDownloads, exports, roster and groups files and backups are yours to erase. Grading an old download or"
    )
    say("giving an old roster again brings the student back.")
    if not yes:
        say("\nThis is a preview. Add --yes to erase.")


def _the_student(text: str, books: list["Gradebook"]) -> list[tuple["Gradebook", "Student"]]:
    """The student in each of the results that has them. Raises InputError unless that is one person."""
    from deltagrade.gradebook.partners import student_index
    from deltagrade.gradebook.term import term_rows
    from deltagrade.lms.people import Person

    ids = [student_index(book).find(Person((), (text,))) for book in books]
    found = [(book, book.student(id)) for book, id in zip(books, ids, strict=True) if id]
    if not found or len(books) == 1:
        return found
    rows = [
        row
        for row in term_rows(books)
        if any(m and m.student.id == id for m, id in zip(row.marks, ids, strict=True))
    ]
    if len(rows) > 1:
        raise InputError(
            f"{text!r} is {' and '.join(row.label for row in rows[:5])}, who may be different people. "
            "Run `forget` on one results folder at a time."
        )
    return [(book, m.student) for row in rows for book, m in zip(books, row.marks, strict=True) if m] or found


def _the_classmate(text: str, ids: tuple[str, ...], share: "Gradebook") -> "Person | None":
    """The student among those whose names a share has, without their work. `ids` has their id, if it is known."""
    from deltagrade.lms.people import Person, StudentIndex

    people = {each.ids[0]: each for each in share.classmates()}
    names = ((id, "".join(each.names[:1])) for id, each in people.items())
    index = StudentIndex(names, aliases={id: each.ids_and_logins() for id, each in people.items()})
    return people.get(ids[0] if ids else index.find(Person((), (text,))) or "")
