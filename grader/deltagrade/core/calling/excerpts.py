"""The source of the code that a name really runs, found from its functions and never by its text."""

import linecache
import os
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from types import CodeType
from typing import Any

from deltagrade.core.calling.fault import text
from deltagrade.core.calling.names import own_functions

MAX_EXCERPTS = 12
MAX_CHARACTERS = 6000

_NEXT_DEFINITION = ("def ", "async def ", "class ", "@")


@dataclass(frozen=True)
class Excerpt:
    """Some consecutive lines of a student's code."""

    name: str
    """The function that they define, as in `Perceptron.fit`."""
    source: str
    """Such as `cell 7` or `helpers.py`."""
    first_line: int
    text: str
    broken_line: int = 0
    """The line that kept the function from being defined, if one did."""
    remark: str = ""
    """Why this is the version that counts, if the notebook has another."""

    @property
    def owner(self) -> str:
        """The function, or the class of a method."""
        return self.name.partition(".")[0]


def excerpts_of(name: str, namespace: dict[str, Any], marked: Iterable[str] = ()) -> list[Excerpt]:
    """The function or methods behind a name, then their helpers, apart from those that are `marked`."""
    apart = set(marked) - {name}
    found: dict[CodeType, Excerpt] = {}
    for function in own_functions(name, namespace, apart):
        code = function.__code__
        if code not in found and (lines := linecache.getlines(code.co_filename)):
            block = "".join(lines[code.co_firstlineno - 1 : _last_line(code, lines)]).rstrip()
            found[code] = Excerpt(
                text(function.__qualname__), source_of(code), code.co_firstlineno, text(block, MAX_CHARACTERS)
            )
    return list(found.values())[:MAX_EXCERPTS]


def source_of(code: CodeType) -> str:
    """The cell or file that this code is from."""
    return text(os.path.basename(code.co_filename).strip("<>"))


def line_in(source: str, number: int) -> str:
    """How results name a line."""
    return f"{source}, line {number}"


def definition_key(source: str) -> int:
    """Equal for two copies of a definition, whatever their comments and spacing."""
    return zlib.crc32(re.sub(r"#.*|\s", "", source).encode(errors="replace"))


def indent_of(line: str) -> int:
    """How many characters of space a line begins with."""
    return len(line) - len(line.lstrip())


def _last_line(code: CodeType, lines: list[str]) -> int:
    """Takes in what is never reached, and a `return` that has lost its indentation."""
    last, is_inside = max(_lines_run(code)), True
    depth = indent_of("".join(lines[code.co_firstlineno - 1 : code.co_firstlineno]))
    for number, line in enumerate(lines[last:], last + 1):
        words = line.lstrip()
        if not words or words[0] == "#":
            continue
        if indent_of(line) <= depth and words[0] not in ")]}":
            if depth or words.startswith((*_NEXT_DEFINITION, '"""', "'''")):
                break
            if re.match(r"return\b", words):
                return number
            is_inside = False
        if is_inside:
            last = number
    return last


def _lines_run(code: CodeType) -> list[int]:
    inner = (line for each in code.co_consts if isinstance(each, CodeType) for line in _lines_run(each))
    return [code.co_firstlineno, *(line for *_, line in code.co_lines() if line), *inner]
