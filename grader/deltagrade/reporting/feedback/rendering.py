"""Jinja, set up so that whatever people wrote stays text."""

import re
from functools import lru_cache
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from deltagrade.gradebook.marks import number
from deltagrade.terminal import printable

_LONGEST_COLOURED = 6000
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


def environment(*packages: str) -> Environment:
    """With the templates of `packages`, and the ones here."""
    jinja = Environment(
        loader=ChoiceLoader(
            [PackageLoader(package) for package in (*packages, "deltagrade.reporting.feedback")]
        ),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters |= {"number": number, "prose": prose, "python": python, "segment": segment}
    return jinja


def encoded(page: str) -> bytes:
    return printable(page.replace("\r\n", "\n")).encode()


def prose(text: str) -> Markup:
    """Text in which backticks mark code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def python(code: str) -> Markup:
    return _coloured(code) if len(code) <= _LONGEST_COLOURED else escape(code)


def segment(text: str) -> str:
    return quote(text, safe="")


@lru_cache(maxsize=256)  # A class shares its counterexamples and the handout's cells.
def _coloured(code: str) -> Markup:
    return Markup(highlight(code, _LEXER, _FORMATTER).rstrip("\n"))
