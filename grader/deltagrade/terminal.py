"""Printing that keeps users' text as text: no markup, and no control characters."""

import re
import sys
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

# Escapes move the cursor, bidirectional marks reorder a line, and surrogates cannot be encoded.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with its control characters replaced."""
    return _UNSAFE.sub("\ufffd", text)


@cache
def console(*, stderr: bool = False) -> "Console":
    """The shared rich console, with markup turned off."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str = "", *, style: str | None = None, stderr: bool = False) -> None:
    """Prints a line. `style` is a rich style, used only on a terminal."""
    stream = sys.stderr if stderr else sys.stdout
    if style and stream.isatty():
        console(stderr=stderr).print(printable(text), style=style, soft_wrap=True)
    else:  # Importing rich takes a tenth of a short run.
        print(printable(text), file=stream, flush=True)
