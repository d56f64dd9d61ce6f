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
from deltagrade.gradebook.records import Kind
from deltagrade.gradebook.review_state import Remark, changing
from deltagrade.reporting.review.views import current_desk, next_due, question_numbered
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
    desk = current_desk()
    with desk.deciding():
        student = desk.student(handle)
        if request.form["work"] != student.work:
            raise Outdated("Not saved: this student has handed in other work. Copy your text, and reload.")
        if request.form["version"] != (version := desk.version(student)):
            last = [
                f" Last: {e.author}, {topic(e)}, {decision(e)}." for e in desk.book.history(student.id)[-1:]
            ]
            message = f"Not saved: this student's marks changed since you opened the page.{''.join(last)}"
            raise Outdated(f"{message} Save again to go ahead.", version)
        yield student


@actions.post("/questions/<int:number>/<handle>")
def mark(number: int, handle: str) -> dict[str, str]:
    desk, question, points, text = current_desk(), question_numbered(number), _points(), _text("comment")
    with _deciding_on(handle) as student:
        entry = desk.book.mark_question(student.id, question.id, points, comment=text, author=desk.author)
        if text and "keep" in request.form:
            with changing(desk.book) as state:
                if not any((each.question, each.text) == (question.id, text) for each in state.remarks):
                    state.remarks.append(Remark(question.id, text, points, entry.out_of or 0))
    return {"go": next_due(number, after=student)}


@actions.post("/questions/<int:number>/forget")
def forget_remark(number: int) -> dict[str, str]:
    unwanted = question_numbered(number).id, _text("text")
    with changing(current_desk().book) as state:
        state.remarks = [each for each in state.remarks if (each.question, each.text) != unwanted]
    return RELOAD


@actions.post("/students/<handle>/override")
def override(handle: str) -> dict[str, str]:
    desk, points = current_desk(), _points()
    with _deciding_on(handle) as student:
        check = request.form["check"]
        desk.book.override(student.id, points, reason=_text("reason"), check=check, author=desk.author)
    return RELOAD


@actions.post("/students/<handle>/comment")
def comment(handle: str) -> dict[str, str]:
    desk = current_desk()
    with _deciding_on(handle) as student:
        if text := _text("comment"):
            desk.book.comment(student.id, text, author=desk.author)
        else:
            desk.book.withdraw(student.id, "comment", author=desk.author)
    return RELOAD


@actions.post("/students/<handle>/<any(withdraw, uphold):verb>")
def revisit(handle: str, verb: str) -> dict[str, str]:
    """Takes an entry back, or says that it holds for the present work too."""
    desk, kind, item = current_desk(), cast(Kind, request.form["kind"]), request.form["item"]
    if kind not in ("manual", "override", "comment", "confirmation", "acceptance"):
        abort(400)
    with _deciding_on(handle) as student:
        if verb == "withdraw":
            desk.book.withdraw(student.id, kind, item, author=desk.author)
        elif kind not in ("confirmation", "acceptance") and (
            old := desk.book.standing(student.id).get((kind, item))
        ):
            desk.book.enter(student.id, kind, item, old.points, old.out_of, text=old.text, author=desk.author)
    return RELOAD


@actions.post("/proposals")
def confirm() -> dict[str, str]:
    """All that were chosen, or none if any is not what the page showed."""
    desk, chosen = current_desk(), set(request.form.getlist("proposal"))
    if not chosen:
        raise InputError("Tick the proposals to confirm.")
    with desk.deciding():
        own = (each for each in desk.book.students() if each.submitter == each.id)
        present = {desk.proposal_key(each): each.id for each in own}
        if not chosen <= present.keys():
            raise Outdated("Nothing was confirmed: some of this work has been graded again. Reload the page.")
        for key in chosen:
            desk.book.confirm(present[key], author=desk.author)
    return RELOAD


@actions.post("/holds")
def accept() -> dict[str, str]:
    """All that were chosen, or none if any is not what the page showed."""
    desk, chosen = current_desk(), set(request.form.getlist("hold"))
    if not chosen:
        raise InputError("Tick the holds to accept.")
    with desk.deciding():
        present = {desk.hold_key(held): held for mark in final_marks(desk.book) for held in held_for(mark)}
        if not chosen <= present.keys():
            raise Outdated("Nothing was accepted: some of these marks have changed. Reload the page.")
        accepting.accept(desk.book, [present[key] for key in present if key in chosen], author=desk.author)
    return RELOAD


@actions.post("/conflicts")
def settle_conflict() -> dict[str, str]:
    desk = current_desk()
    with desk.deciding():
        settle(desk.book, request.form["entry"], desk.author)
    return RELOAD


@actions.post("/names")
def hide_names() -> dict[str, str]:
    with changing(current_desk().book) as state:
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
