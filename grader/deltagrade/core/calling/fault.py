"""Why a call gave no value."""

from dataclasses import dataclass


@dataclass
class Fault:
    """An exception, a timeout or another reason why a call gave no value."""

    kind: str
    """An exception's class, or one of the kinds that `marking.explaining` knows."""
    detail: str = ""
    function: str = ""
    line: str = ""
    """The student's line on which it happened."""
    place: str = ""
    """Where that line is, as in `cell 7, line 3`."""
    shapes: str = ""
    """Those of the arrays on that line, in words."""
    package: str = ""
    """A package that the call needed and that this machine lacks."""
    obstacle: str = ""
    """`version` or `machine`, if the call failed for the grader's versions or for trouble on its machine."""


def text(words: str, limit: int = 300) -> str:
    """The start of a string, with anything that UTF-8 cannot encode replaced."""
    return words[:limit].encode(errors="replace").decode()
