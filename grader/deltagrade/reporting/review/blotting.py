"""Blotting names out of what a page shows."""

import re
from collections.abc import Sequence
from html import unescape

from markupsafe import Markup, escape

from deltagrade.lms.name_finding import NameFinder, Span, merged_spans, replace_spans

BLOT = "▒▒▒"

_TAG = re.compile(r"""(<(?:[^>"]|"[^"]*")*>)""")
_INLINE = re.compile(r"</?(?:span|b|i|u|s|em|strong|code|sub|sup|ins|del|kbd|m[inor]|mrow|mtext|mstyle)\b")
_DESCRIPTION = re.compile(r' alt="[^"]*"')
_NUMBERED = re.compile(r"▒(\d{1,4})▒")


class Blotter:
    """Hides what any of the finders finds. With none, it leaves everything as it is."""

    def __init__(self, finders: Sequence[NameFinder] = ()) -> None:
        self.finders = finders

    def spans(self, text: str) -> list[Span]:
        return merged_spans(text, (span for finder in self.finders for span in finder.spans(text)))

    def text(self, text: str, *, numbered: bool = False) -> str:
        """Plain text. In a box that will be saved, the blots are `numbered`, so that they can be restored."""
        return replace_spans(text, self.spans(text), lambda number: f"▒{number}▒" if numbered else BLOT)

    def restored(self, edited: str, original: str) -> str:
        """An edit of `original` in its numbered form, with the names put back."""
        names = {
            str(number): original[start:end] for number, (start, end) in enumerate(self.spans(original), 1)
        }
        return _NUMBERED.sub(lambda blot: names.get(blot[1], blot[0]), edited)

    def html(self, html: str) -> Markup:
        """The text of a piece of HTML. A name may run across tags, as it does in coloured code."""
        if not self.finders:
            return Markup(html)
        parts = _TAG.split(html)
        texts = [
            ("" if _INLINE.match(part) else "\n") if place % 2 else unescape(part)
            for place, part in enumerate(parts)
        ]
        letters = list("".join(texts))
        for start, end in self.spans("".join(letters)):
            letters[start:end] = [BLOT, *[""] * (end - start - 1)]
        position = 0
        for place, text in enumerate(texts):
            own, position = letters[position : position + len(text)], position + len(text)
            parts[place] = (
                _DESCRIPTION.sub(' alt="A picture"', parts[place]) if place % 2 else escape("".join(own))
            )
        return Markup("".join(parts))
