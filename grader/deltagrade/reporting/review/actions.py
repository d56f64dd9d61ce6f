"""What the review site's forms do. Each answers with where to go next, or raises InputError."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from flask import Blueprint, abort, request, url_for
from msgspec.structs import replace

from deltagrade.errors import InputError
from deltagrade.gradebook import Entry, Student, accepting, final_marks
from deltagrade.gradebook.book import as_grounds
from deltagrade.gradebook.conflicts import open_conflicts, renewed, settle
from deltagrade.gradebook.holds import held_for
from deltagrade.gradebook.records import MARKING_KINDS, Kind
from deltagrade.gradebook.review_state import Remark, changing
from deltagrade.gradebook.rubrics import remove_item, set_item, typed_points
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
                message += (
                    f" Last: {last.author}, {topic(last)}, {session.blotter(student).text(decision(last))}."
                )
            if any(each.standing.student == student.id for each in open_conflicts(session.book)):
                raise Outdated(f"{message} There is a conflict. Copy your text, and reload to see it.")
            raise Outdated(f"{message} Save again to go ahead.", version)
        yield student


@actions.post("/questions/<int:number>/<handle>")
def mark(number: int, handle: str) -> dict[str, str]:
    """Saves the mark for one answer, and for those identical to it, and goes on to the next."""
    question, ticked = question_numbered(number), request.form.getlist("item")
    points = typed_points(request.form["base" if ticked else "points"])
    with _deciding_on(handle) as student:
        book, shown = session.book, request.form.getlist("identical")
        text = _comment(student, book.entries_for(student).get(("manual", question.id)))
        # A comment that names someone goes to nobody else.
        is_personal = bool(text and session.names_of(student).spans(text))
        others = session.identical(student, question.id) if shown and "alike" in request.form else []
        for each in (*(other for other in others if session.handle(other.id) in shown), student):
            entry = book.mark_question(
                each.id,
                question.id,
                points,
                comment="" if is_personal and each is not student else text,
                rubric=ticked,
                extra_credit="extra" in request.form,
                author=session.author,
            )
        if text and "keep" in request.form and not is_personal:
            _set_remark(Remark(question.id, text, entry.points or 0, entry.out_of or 0))
    if student.submitter != student.id or not student.has_notebook:  # These are in no queue.
        return {"go": url_for("views.student", handle=handle)}
    return {"go": next_due(number, after=student)}


@actions.post("/questions/<int:number>/forget")
def forget_remark(number: int) -> dict[str, str]:
    """Stops offering a reusable comment."""
    _set_remark(Remark(question_numbered(number).id, _text("text"), 0, 0, removed=True))
    return RELOAD


@actions.post("/questions/<int:number>/rubric")
def change_rubric(number: int) -> dict[str, str]:
    """Adds, changes or removes an item of a question's rubric."""
    question, id = question_numbered(number), request.form["id"]
    with session.deciding():
        if "remove" in request.form:
            remove_item(session.book, id, author=session.author)
        else:
            points = typed_points(request.form["points"])
            set_item(session.book, question.id, _text("text"), points, id=id, author=session.author)
    return RELOAD


@actions.post("/students/<handle>/override")
def override(handle: str) -> dict[str, str]:
    """Sets the total, or the points for the code or for one check."""
    points, check, extra = (
        typed_points(request.form["points"]),
        request.form["check"],
        "extra" in request.form,
    )
    with _deciding_on(handle) as student:
        session.book.override(
            student.id, points, reason=_text("reason"), check=check, extra_credit=extra, author=session.author
        )
    return RELOAD


@actions.post("/students/<handle>/comment")
def comment(handle: str) -> dict[str, str]:
    """Saves the comment on the whole work, or withdraws it if it is empty."""
    with _deciding_on(handle) as student:
        if text := _comment(student, session.book.standing(student.id).get(("comment", ""))):
            session.book.comment(student.id, text, author=session.author)
        elif ("comment", "") in session.book.standing(student.id):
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
            read = as_grounds(book.documents_of(student)) if kind == "manual" else ""
            book.add_entries([replace(renewed(old, session.author), work=student.work, grounds=read)])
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


def _set_remark(remark: Remark) -> None:
    """Adds a reusable comment, removes it or brings it back. It keeps its place, and so its key."""
    with changing(session.book) as state:
        known = [(each.question, each.text) for each in state.remarks]
        if (remark.question, remark.text) not in known:
            state.remarks.append(remark)
        elif state.remarks[place := known.index((remark.question, remark.text))].removed != remark.removed:
            state.remarks[place] = remark


def _comment(student: Student, before: Entry | None) -> str:
    """What was typed, with the names that were blotted out of the earlier comment put back."""
    text = _text("comment")
    return session.names_of(student).restored(text, before.text) if before and "▒" in text else text


def _text(name: str) -> str:
    text = request.form[name].replace("\r\n", "\n").strip()
    if len(text) > LONGEST_COMMENT:
        raise InputError(f"That is longer than the limit of {LONGEST_COMMENT:,} characters.")
    return text
