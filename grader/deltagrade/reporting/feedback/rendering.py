"""Jinja, set up so that whatever people wrote stays text."""

import re
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from pathlib import Path
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from deltagrade.gradebook.marks import Line, Mark, number, rounded
from deltagrade.overwriting import replacing
from deltagrade.terminal import printable

_LONGEST_COLOURED = 6000
_LEXER, _FORMATTER = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


def environment(*packages: str) -> Environment:
    """A Jinja environment with the templates of `packages` and of this one."""
    loaders = [PackageLoader(package) for package in (*packages, "deltagrade.reporting.feedback")]
    jinja = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    segment = partial(quote, safe="")
    jinja.filters |= {
        "ledger": ledger,
        "number": number,
        "prose": prose,
        "python": python,
        "segment": segment,
    }
    return jinja


def encoded(page: str) -> bytes:
    """A page as UTF-8, without control characters."""
    return printable(page.replace("\r\n", "\n")).encode()


def save_page(path: Path, page: str) -> None:
    """Writes a page whole or not at all. It can be made again, so this does not wait for the disk."""
    with replacing(path, durable=False) as stream:
        stream.write(encoded(page))


def ledger(mark: Mark) -> list[Line]:
    """The lines of a mark, rounded so that what is printed adds up to the total that is printed."""
    lines = [line for line in mark.lines if line.kind != "scale"]
    sums = map(rounded, accumulate((line.points for line in lines), initial=0.0))
    return [
        line._replace(points=after - before)
        for line, (before, after) in zip(lines, pairwise(sums), strict=True)
    ]


def prose(text: str) -> Markup:
    """Text in which backticks mark code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def python(code: str) -> Markup:
    """Code as coloured HTML, or as plain text if it is very long."""
    return _coloured(code) if len(code) <= _LONGEST_COLOURED else escape(code)


@lru_cache(maxsize=256)  # A class shares its counterexamples and the handout's cells.
def _coloured(code: str) -> Markup:
    return Markup(highlight(code, _LEXER, _FORMATTER).rstrip("\n"))
