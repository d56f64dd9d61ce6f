"""What the review site's forms do. Each answers with where to go next, or raises InputError."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from flask import Blueprint, abort, request

from deltagrade.errors import InputError
from deltagrade.gradebook import Student, accepting, final_marks
from deltagrade.gradebook.conflicts import settle
from deltagrade.gradebook.holds import held_for
from deltagrade.gradebook.records import MARKING_KINDS, Kind
from deltagrade.gradebook.review_state import Remark, changing
from deltagrade.reporting.review.views import next_due, question_numbered, session
from deltagrade.reporting.review.wording import decision, topic

LONGEST_COMMENT = 20_000
RELOAD: dict[str, str] = {}

actions = Blueprint("actions", __name__)


class Outdated(InputError):
    """The form was filled in from a page that no longer shows how things stand."""

    def __init__(self, message: str, version: str = "") -> None:
        super().__init__(message)
        self.version = version
        """With this, the same form goes through. Empty if the page has to be read again first."""


@contextmanager
def _deciding_on(handle: str) -> Iterator[Student]:
    with session.deciding():
        student = session.student(handle)
        if request.form["work"] != student.work:
            raise Outdated("Not saved: this student has handed in other work. Copy your text, and reload.")
        if request.form["version"] != (version := session.version(student)):
            message = "Not saved: this student's marks changed since you opened the page."
            for last in session.book.history(student.id)[-1:]:
                message += f" Last: {last.author}, {topic(last)}, {decision(last)}."
            raise Outdated(f"{message} Save again to go ahead.", version)
        yield student


@actions.post("/questions/<int:number>/<handle>")
def mark(number: int, handle: str) -> dict[str, str]:
    """Saves the points and comment for one answer, and goes on to the next."""
    question, points, text = question_numbered(number), _points(), _text("comment")
    with _deciding_on(handle) as student:
        entry = session.book.mark_question(
            student.id, question.id, points, comment=text, author=session.author
        )
        if text and "keep" in request.form:
            with changing(session.book) as state:
                if not any((each.question, each.text) == (question.id, text) for each in state.remarks):
                    state.remarks.append(Remark(question.id, text, points, entry.out_of or 0))
    return {"go": next_due(number, after=student)}


@actions.post("/questions/<int:number>/forget")
def forget_remark(number: int) -> dict[str, str]:
    """Stops offering a reusable comment."""
    unwanted = question_numbered(number).id, _text("text")
    with changing(session.book) as state:
        state.remarks = [each for each in state.remarks if (each.question, each.text) != unwanted]
    return RELOAD


@actions.post("/students/<handle>/override")
def override(handle: str) -> dict[str, str]:
    """Sets the total, or the points for one check."""
    points = _points()
    with _deciding_on(handle) as student:
        check = request.form["check"]
        session.book.override(student.id, points, reason=_text("reason"), check=check, author=session.author)
    return RELOAD


@actions.post("/students/<handle>/comment")
def comment(handle: str) -> dict[str, str]:
    """Saves the comment on the whole work, or withdraws it if it is empty."""
    with _deciding_on(handle) as student:
        if text := _text("comment"):
            session.book.comment(student.id, text, author=session.author)
        else:
            session.book.withdraw(student.id, "comment", author=session.author)
    return RELOAD


@actions.post("/students/<handle>/<any(withdraw, uphold):verb>")
def revisit(handle: str, verb: str) -> dict[str, str]:
    """Takes an entry back, or says that it holds for the present work too."""
    kind, item = cast(Kind, request.form["kind"]), request.form["item"]
    if kind not in MARKING_KINDS:
        abort(400)
    with _deciding_on(handle) as student:
        book = session.book
        old = book.standing(student.id).get((kind, item))
        if verb == "withdraw":
            book.withdraw(student.id, kind, item, author=session.author)
        elif old and kind not in ("confirmation", "acceptance"):
            book.enter(student.id, kind, item, old.points, old.out_of, text=old.text, author=session.author)
    return RELOAD


@actions.post("/proposals")
def confirm() -> dict[str, str]:
    """Confirms the ticked proposals, or none if any has changed since the page was shown."""
    chosen = set(request.form.getlist("proposal"))
    if not chosen:
        raise InputError("Tick the proposals to confirm.")
    with session.deciding():
        own = (each for each in session.book.students() if each.submitter == each.id)
        present = {session.proposal_key(each): each.id for each in own}
        if not chosen <= present.keys():
            raise Outdated("Nothing was confirmed: some of this work has been graded again. Reload the page.")
        for key in chosen:
            session.book.confirm(present[key], author=session.author)
    return RELOAD


@actions.post("/holds")
def accept() -> dict[str, str]:
    """Accepts the ticked holds, or none if any has changed since the page was shown."""
    chosen = set(request.form.getlist("hold"))
    if not chosen:
        raise InputError("Tick the holds to accept.")
    with session.deciding():
        holds = (held for mark in final_marks(session.book) for held in held_for(mark))
        present = {session.hold_key(held): held for held in holds}
        if not chosen <= present.keys():
            raise Outdated("Nothing was accepted: some of these marks have changed. Reload the page.")
        ticked = [held for key, held in present.items() if key in chosen]
        accepting.accept(session.book, ticked, author=session.author)
    return RELOAD


@actions.post("/conflicts")
def settle_conflict() -> dict[str, str]:
    """Puts the chosen side of a conflict in force."""
    with session.deciding():
        settle(session.book, request.form["entry"], session.author)
    return RELOAD


@actions.post("/names")
def hide_names() -> dict[str, str]:
    """Turns the hiding of students' names on or off."""
    with changing(session.book) as state:
        state.hide_names = request.form["hide"] == "yes"
    return RELOAD


def _points() -> float:
    typed = request.form["points"].strip()
    if not re.fullmatch(r"\d{1,10}([.,]\d*)?|[.,]\d+", typed):
        raise InputError("Type the points as a number, such as 3 or 2.5.")
    return float(typed.replace(",", "."))


def _text(name: str) -> str:
    text = request.form[name].replace("\r\n", "\n").strip()
    if len(text) > LONGEST_COMMENT:
        raise InputError(f"That is longer than the limit of {LONGEST_COMMENT:,} characters.")
    return text
