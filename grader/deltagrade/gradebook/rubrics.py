"""Changing a question's rubric. Marks use its items by id, so a change reaches every one of them."""

import math
import os
import re
from collections.abc import Iterator

from deltagrade.errors import InputError
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.review_state import state_of
from deltagrade.lms.tables import Table, heading_key

_POINTS = re.compile(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)")
_COLUMNS = (
    ("question", "question id"),
    ("item", "rubric item", "description", "criterion", "text"),
    ("points", "point", "marks", "mark", "score"),
)


def typed_points(text: str) -> float:
    """Points as people type them, such as `2,5` or `−1`."""
    plain = re.sub("[−–]", "-", "".join(text.split()))
    if not _POINTS.fullmatch(plain):
        raise InputError(f"{text[:40]!r} is not a number. Type the points as a number, such as 3 or 2.5.")
    return float(plain.replace(",", "."))


def set_item(
    book: Gradebook, question: str, text: str, points: float, *, id: str = "", author: str | None = None
) -> str:
    """Changes the item with this `id`, or else with these words, or else adds one. Returns its id."""
    _refuse_in_share(book)
    book.outline().require_question(question)
    worth, items, text = book.worth()[question], book.rubric().ever_of(question), " ".join(text.split())
    if not text:
        raise InputError("An item of a rubric needs words, which the student sees.")
    if not math.isfinite(points) or abs(points) > worth:
        raise InputError(f"{text!r} cannot be worth {points:g}, since {question} is out of {worth:g}.")
    alike = next((item for item in items if item.text.casefold() == text.casefold()), None)
    if id and alike and alike.item != id and not alike.withdrawn:
        raise InputError(f"The rubric of {question} already has the item {text!r}.")
    id = id or (alike.item if alike else os.urandom(8).hex())
    if not any(
        (item.item, item.text, item.points_of(worth)) == (id, text, points)
        for item in book.rubric().of(question)
    ):
        book.enter("", "rubric", id, points, worth, text=text, grounds=question, author=author)
    return id


def remove_item(book: Gradebook, id: str, *, author: str | None = None) -> None:
    """Takes an item out of every mark that used it. Adding the same words again puts it back."""
    _refuse_in_share(book)
    if not (item := book.rubric().items.get(id)):
        raise InputError("The rubric has no such item.")
    book.enter("", "rubric", id, text=item.text, grounds=item.grounds, author=author, withdrawn=True)


def set_items(book: Gradebook, table: Table) -> None:
    """Adds or changes the item on each row of a table, or none if a row is wrong."""
    questions = {heading_key(question.id): question.id for question in book.outline().questions}
    given, question = set(), ""
    with book.transaction():
        for line, named, text, points in _rows(table):
            # A spreadsheet often names the question only on its first row.
            question = questions.get(heading_key(named), named) or question
            try:
                if (id := set_item(book, question, text, typed_points(points))) in given:
                    raise InputError(f"{text!r} is there twice for {question}.")
            except InputError as error:
                raise InputError(f"{table.name}, line {line}: {error}") from None
            given.add(id)
    if not given:
        raise InputError(f"{table.name} has no items.")


def _rows(table: Table) -> Iterator[tuple[int, str, str, str]]:
    for header, rows in table.possible_headers():
        question, text, points = (header.column(*headings) for headings in _COLUMNS)
        if None not in (question, text, points):
            for row in rows:
                is_sum = not row[text] and heading_key(row[question]) in ("total", "sum", "")
                if is_sum or row.cells() == header.cells():
                    continue
                if any(row.cells()[len(header.raw) :]):
                    raise table.error(row, "it has more cells than the header. Put quotes around a comma.")
                yield row.line, row[question], row[text], row[points]
            return
    raise InputError(f"{table.name} needs a header with the columns `question`, `item` and `points`.")


def _refuse_in_share(book: Gradebook) -> None:
    if state_of(book).share:
        raise InputError(
            "This is a share. The rubric is changed in the class's results, so that it is one for all."
        )
