"""The pages of the review site. None of these changes anything."""

from collections.abc import Callable, Sequence
from functools import partial
from string import ascii_lowercase
from typing import Any, NamedTuple

from flask import Blueprint, Response, abort, current_app, redirect, request, url_for
from markupsafe import Markup
from werkzeug.wrappers import Response as AnyResponse

from deltagrade.core.deck import Question
from deltagrade.gradebook import Mark, Student, final_mark, final_marks
from deltagrade.gradebook.conflicts import open_conflicts
from deltagrade.gradebook.holds import NAMING_NOBODY, PROPOSAL, by_kind, common_remedy, held_for
from deltagrade.gradebook.locating import answer_cells
from deltagrade.notebook.reading import Unreadable
from deltagrade.overwriting import folded
from deltagrade.reporting.feedback.rendering import encoded
from deltagrade.reporting.feedback.student import cards
from deltagrade.reporting.review.desk import ReviewSession, Turn, without_names
from deltagrade.reporting.review.notebooks import ShownCell, drawing, shown_cells

ROWS_PER_PAGE = 200
REMARK_KEYS = [letter for letter in ascii_lowercase if letter not in "jk"]

views = Blueprint("views", __name__)


class Page(NamedTuple):
    rows: Sequence[Any]
    number: int
    last: int
    total: int


def current_desk() -> ReviewSession:
    desk: ReviewSession = current_app.extensions["desk"]
    return desk


def question_numbered(number: int) -> Question:
    questions = current_desk().questions
    return questions[number - 1] if 1 <= number <= len(questions) else abort(404)


def next_due(number: int, after: Student | None = None) -> str:
    """The address of the next answer to mark for a question, going round; the class's if there is none."""
    desk = current_desk()
    queue = desk.queues()[number - 1]
    start = next((place + 1 for place, turn in enumerate(queue) if after and turn.student.id == after.id), 0)
    for turn in queue[start:] + queue[:start]:
        if turn.due:
            return url_for("views.answer", number=number, handle=desk.handle(turn.student.id))
    return url_for("views.roll")


def render(template: str, **values: object) -> bytes:
    desk = current_desk()
    hidden = desk.state.hide_names
    page = current_app.extensions["templates"].get_template(template)
    return encoded(
        page.render(
            desk=desk,
            hidden=hidden,
            url=url_for,
            held_for=held_for,
            NAMING_NOBODY=NAMING_NOBODY,
            args=request.args,
            name=lambda student: desk.alias(student.id) if hidden else student.label,
            veil=lambda *students, caller: without_names(caller(), students) if hidden else Markup(caller()),
            **values,
        )
    )


@views.get("/")
def roll() -> bytes:
    desk = current_desk()
    marks = {mark.student.id: mark for mark in final_marks(desk.book)}
    flagged = desk.book.flagged()
    disputed = {conflict.standing.student for conflict in open_conflicts(desk.book)}
    tests: dict[str, Callable[[Mark], object]] = {
        "everyone": lambda mark: True,
        "held": lambda mark: mark.holds,
        "accepted": lambda mark: mark.accepted,
        "to confirm": _to_confirm,
        "changed since marking": lambda mark: mark.stale,
        "in conflict": lambda mark: mark.student.id in disputed,
        "flagged": lambda mark: mark.student.id in flagged,
        "unreadable": lambda mark: mark.student.status == "unreadable",
        "late": lambda mark: mark.late,
    }
    ordered = [marks[each.id] for each in desk.in_order([mark.student for mark in marks.values()])]
    groups = {name: list(filter(test, ordered)) for name, test in tests.items()}
    rows = groups.get(request.args.get("show", ""), ordered)
    if wanted := _searchable(request.args.get("find", "")).split():
        hidden = desk.state.hide_names
        labels = (desk.alias(mark.student.id) if hidden else mark.student.label for mark in rows)
        found = zip(rows, map(_searchable, labels), strict=True)
        rows = [mark for mark, label in found if all(word in label for word in wanted)]
    progress = [(sum(not turn.due for turn in queue), len(queue)) for queue in desk.queues()]
    counts = {name: len(group) for name, group in groups.items()}
    return render("roll.html", page=_page(rows), counts=counts, tests=tests, progress=progress)


@views.get("/students/<handle>")
def student(handle: str) -> bytes:
    desk = current_desk()
    book, record = desk.book, desk.student(handle)
    version = desk.version(record)
    mark, submission = final_mark(book, record.id), book.submission(record.id)
    everyone = desk.in_order(book.students())
    return render(
        "student.html",
        student=record,
        version=version,
        group=[each for each in everyone if each.submitter == record.submitter],
        mark=mark,
        submission=submission,
        unconfirmed=_to_confirm(mark),
        cards=cards(book, desk.deck, mark, submission),
        own=book.standing(record.id),
        shared=book.standing(record.submitter),
        worth=book.worth(),
        history=book.decisions(record)[::-1],
        conflicts=[each for each in open_conflicts(book) if each.standing.student == record.id],
        neighbours=_neighbours(everyone, record, partial(url_for, ".student")),
        **_notebook(record),
    )


@views.get("/questions/<int:number>")
def question(number: int) -> AnyResponse:
    question_numbered(number)
    address = next_due(number)
    desk = current_desk()
    if "again" in request.args and (queue := desk.queues()[number - 1]):
        address = url_for(".answer", number=number, handle=desk.handle(queue[0].student.id))
    return redirect(address)


@views.get("/questions/<int:number>/<handle>")
def answer(number: int, handle: str) -> bytes:
    desk = current_desk()
    asked, record = question_numbered(number), desk.student(handle)
    version = desk.version(record)
    queue, notebook = desk.queues()[number - 1], _notebook(record)
    cells = [shown.cell for shown in notebook["cells"]]
    questions = {each.id: each for each in desk.book.outline().questions}
    remarks = [remark for remark in desk.state.remarks if remark.question == asked.id]
    return render(
        "answer.html",
        number=number,
        question=asked,
        worth=desk.book.worth()[asked.id],
        student=record,
        version=version,
        turn=Turn(record, desk.book.standing(record.id).get(("manual", asked.id))),
        done=sum(not turn.due for turn in queue),
        total=len(queue),
        remarks=zip(remarks, [*REMARK_KEYS, *[""] * len(remarks)], strict=False),
        answer=answer_cells(cells, questions[asked.id], list(questions.values()), desk.deck.handout),
        neighbours=_neighbours(
            [turn.student for turn in queue], record, partial(url_for, ".answer", number=number)
        ),
        **notebook,
    )


@views.get("/proposals")
def proposals() -> bytes:
    desk = current_desk()
    waiting = [mark.student for mark in final_marks(desk.book) if _to_confirm(mark)]
    page = _page(desk.in_order([each for each in waiting if each.submitter == each.id]))
    return render("proposals.html", page=page, submissions=[desk.book.submission(e.id) for e in page.rows])


@views.get("/holds")
def held() -> bytes:
    desk = current_desk()
    marks = {mark.student.id: mark for mark in final_marks(desk.book) if mark.holds}
    kinds = by_kind(marks[each.id] for each in desk.in_order([mark.student for mark in marks.values()]))
    rows = kinds.get(request.args.get("show", "")) or [each for group in kinds.values() for each in group]
    return render("holds.html", page=_page(rows), kinds=kinds, common_remedy=common_remedy)


@views.get("/conflicts")
def conflicts() -> bytes:
    return render("conflicts.html", page=_page(open_conflicts(current_desk().book)))


@views.get("/students/<handle>/drawings/<int:cell>/<int:output>")
def saved_drawing(handle: str, cell: int, output: int) -> Response:
    """An SVG can hold script, so it is served where a policy binds it even if it is opened by itself."""
    desk = current_desk()
    try:
        svg = drawing(desk.book.work_by_digest(desk.student(handle).work), cell, output)
    except IndexError:
        abort(404)
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    return Response(svg, mimetype="image/svg+xml", headers={"Content-Security-Policy": policy})


def _to_confirm(mark: Mark) -> bool:
    """An override of the total settles a proposal too."""
    return any(hold.kind == PROPOSAL for hold in mark.holds)


def _notebook(student: Student) -> dict[str, Any]:
    desk = current_desk()
    work = desk.book.work_by_digest(student.work)
    modules = {
        name: data.decode(errors="replace") for name, data in work.files.items() if name.endswith(".py")
    }

    def drawing_url(cell: int, output: int) -> str:
        return url_for(".saved_drawing", handle=desk.handle(student.id), cell=cell, output=output)

    cells: list[ShownCell]
    try:
        cells = shown_cells(work, drawing_url)
    except Unreadable:
        cells = []
    return {"cells": cells, "modules": modules}


def _neighbours(students: list[Student], student: Student, address: Callable[..., str]) -> dict[str, str]:
    """The addresses before and after, by the key that leads there."""
    ids = [each.id for each in students]
    if student.id not in ids:
        return {}
    places = {"k": ids.index(student.id) - 1, "j": ids.index(student.id) + 1}
    handle = current_desk().handle
    return {key: address(handle=handle(ids[place])) for key, place in places.items() if 0 <= place < len(ids)}


def _page(rows: Sequence[Any]) -> Page:
    last = max(1, -(-len(rows) // ROWS_PER_PAGE))
    number = min(max(1, request.args.get("page", 1, type=int)), last)
    return Page(rows[(number - 1) * ROWS_PER_PAGE : number * ROWS_PER_PAGE], number, last, len(rows))


def _searchable(text: str) -> str:
    return "".join(letter for letter in folded(text) if letter.isalnum() or letter.isspace())
