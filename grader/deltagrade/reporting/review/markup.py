"""Students' Markdown, HTML and mathematics, reduced to elements that can neither act nor fetch."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

_HTML = (
    "b blockquote br caption code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins kbd li ol p pre s span "
    "strong sub sup table tbody td tfoot th thead tr u ul"
)
_MATHML = (
    "math mfrac mi mn mo mover mpadded mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr "
    "munder munderover"
)
_TAGS = {*_HTML.split(), *_MATHML.split()}
# No links, classes, ids or styles: nothing may lead elsewhere, or pass for a part of the page itself.
_ATTRIBUTES = {
    "img": {"src", "alt"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
    "math": {"display"},
    "mi": {"mathvariant"},
    "mo": {"stretchy"},
    "mtable": {"displaystyle"},
    "mtd": {"columnalign"},
    "mfrac": {"linethickness"},
}
_EMBEDDED = re.compile(r"data:image/(png|jpeg|gif|webp);base64,")
_MACRO = re.compile(r"\\(?:\w*def|\w*command|\w*environment|let|Declare\w*)\b")  # These expand without limit.
_LONGEST_FORMULA = 3000
_ALIGNED = re.compile(r"\\(begin|end)\{(?:aligned|gathered|gather|eqnarray|multline|flalign)\*?\}")
_BARE_ALIGNED = re.compile(
    r"```.*?```|`[^`\n]*`|\$\$.*?\$\$|\$[^$]*\$|\\begin\{(equation\*?)\}.{0,3000}?\\end\{\1\}"
    r"|(?P<bare>\\begin\{(?P<name>aligned|align\*?|gathered|cases|split|array)\}.{0,3000}?\\end\{(?P=name)\})",
    re.DOTALL,
)
_TEXT = re.compile(r"(<mtext[^>]*>)(.*?)</mtext>", re.DOTALL)
# A real tag has a name that we know, and a value for each attribute. The last names lose only their looks.
_NAMES = "|".join([*sorted(_TAGS), "a", "big", "center", "details", "font", "mark", "small", "summary"])
_TAG_OR_SIGN = re.compile(
    rf"""</?(?:{_NAMES})(?:\s+[\w-]{{3,}}\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+))*\s*/?>|<""", re.IGNORECASE
)


def markdown(source: str, image: Callable[[str], str | None] = lambda address: None) -> Markup:
    """Markdown as HTML that is safe to show. `image` is as for `sanitised`."""
    return sanitised(_as_html(source), image)


def sanitised(html: str, image: Callable[[str], str | None] = lambda address: None) -> Markup:
    """Safe HTML. `image` gives the data of a picture that was handed in; any other is left unloaded."""

    def checked(element: str, attribute: str, value: str) -> str | None:
        return image(value) if attribute == "src" and not _EMBEDDED.match(value) else value

    schemes = {"data", "attachment"}
    clean = nh3.clean(html, tags=_TAGS, attributes=_ATTRIBUTES, attribute_filter=checked, url_schemes=schemes)
    return Markup(clean)


def _formula(latex: str, options: dict[str, Any]) -> str:
    """MathML, or the source wherever converting would lose a part of it."""
    if len(latex) <= _LONGEST_FORMULA and not _MACRO.search(latex):
        with suppress(Exception):  # The converter has a dozen errors with no common base.
            mathml = convert(_convertible(latex), display="block" if options["display_mode"] else "inline")
            if "<mi>&</mi>" not in mathml:  # A table that it did not know.
                return _TEXT.sub(lambda text: f"{text[1]}{text[2].replace('<', '&lt;')}</mtext>", mathml)
    return f"<code>{escape(latex)}</code>"


def _convertible(latex: str) -> str:
    """The converter knows only one of the ways to align lines, and takes a percentage for a comment."""
    latex = _ALIGNED.sub(r"\\\1{align*}", re.sub(r"(?<!\\)%", r"\\%", latex))
    return rf"\begin{{align*}}{latex}\end{{align*}}" if r"\\" in latex and r"\begin" not in latex else latex


def _html(renderer: object, tokens: Sequence[Token], place: int, *_: object) -> str:
    """Whatever only looks like a tag, as `eta<lambda and eta>0` does, is text."""
    return _TAG_OR_SIGN.sub(lambda match: "&lt;" if match[0] == "<" else match[0], tokens[place].content)


_PARSER = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .disable("reference")  # Each use repeats the address, so a small cell could fill the memory.
    .use(dollarmath_plugin, renderer=_formula, double_inline=True, allow_labels=False)
    .use(amsmath_plugin, renderer=lambda latex: _formula(latex, {"display_mode": True}))
)
_PARSER.add_render_rule("html_inline", _html)
_PARSER.add_render_rule("html_block", _html)


@lru_cache(maxsize=128)  # Every notebook repeats the handout's cells.
def _as_html(source: str) -> str:
    return str(_PARSER.render(_BARE_ALIGNED.sub(_displayed, source)))


def _displayed(match: re.Match[str]) -> str:
    """Jupyter takes any environment for mathematics, with or without dollars around it."""
    return f"$${match['bare']}$$" if match["bare"] else match[0]
