"""A student's code as numbered lines."""

import re
import textwrap
from collections.abc import Collection
from typing import NamedTuple

from markupsafe import Markup

from deltagrade.core.calling.excerpts import Excerpt, line_in
from deltagrade.reporting.feedback.rendering import python

MOST_LINES = 80
_LONGEST_LINE = 400


class Row(NamedTuple):
    """One line of a listing."""

    number: int
    indent: str
    """Kept apart, so that a line that wraps goes on under its own start."""
    html: Markup
    is_faulty: bool


class Listing(NamedTuple):
    """An excerpt, ready for a page."""

    name: str
    source: str
    rows: list[Row]
    is_cut: bool


def listing(excerpt: Excerpt, faulty: Collection[str]) -> Listing:
    """`faulty` names the lines to point out. A long excerpt is cut so that the first of them stays in view."""
    lines = [
        line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
        for line in textwrap.dedent(excerpt.text).split("\n")
    ]
    rows = []
    for number, html in enumerate(python("\n".join(lines)).split("\n"), excerpt.first_line):
        tag, indent, rest = re.split(r"^(<[^>]*>|)(\s*)", html, maxsplit=1)[1:]
        is_faulty = number == excerpt.broken_line or line_in(excerpt.source, number) in faulty
        rows.append(Row(number, indent, Markup(tag + rest), is_faulty))
    at_fault = next((place for place, row in enumerate(rows) if row.is_faulty), 0)
    start = max(0, min(at_fault - MOST_LINES // 2, len(rows) - MOST_LINES))
    return Listing(excerpt.name, excerpt.source, rows[start : start + MOST_LINES], len(rows) > MOST_LINES)
