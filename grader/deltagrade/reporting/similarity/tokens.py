"""Code as runs of tokens, which renaming, spacing and reordering functions leave unchanged."""

import keyword
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from deltagrade.notebook.definitions import defined_name, split_at_definitions

Array = np.ndarray[Any, Any]

LONG, SHORT = 10, 4
"""The lengths of the runs that are compared, and of those that stand in when a long one is new."""
MAX_CHARACTERS = 100_000
"""Of one submission's own code; the rest is not compared."""
FEWEST_COMMENT_WORDS = 4

# A pattern and not `tokenize`, which gives up on the broken code and the magics that notebooks hold.
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    |(?P<text>[rRbBfF]{0,2}(?:\"{3}[\s\S]*?(?:\"{3}|\Z)|'{3}[\s\S]*?(?:'{3}|\Z)
        |"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?))
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<name>\w+)
    |(?P<line>\n)
    |(?P<sign>\*\*|//|[-+*/<>=!@]=|[^\s\\;])""",
    re.VERBOSE,
)
_STATEMENT = re.compile(r"(?:#[^\n]*\n\n{0,2}){0,20}[^\s#)\]}]")
_BUILTINS = "abs enumerate float int len list map max min print range reversed sorted sum zip"
_FIXED = frozenset((*keyword.kwlist, *_BUILTINS.split()))
_VARIABLE = 1
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Piece:
    """A top-level function or class, or the code between two."""

    source: str
    runs: Array
    """A column for each token. Its rows hash the LONG tokens that end there, those without the token
    itself, and the same two for SHORT."""
    lines: Array
    comments: dict[int, int]
    """The line of each comment's hash."""


def pieces(cells: Iterable[str]) -> list[Piece]:
    """The cells' pieces, as far as MAX_CHARACTERS."""
    found, room = [], MAX_CHARACTERS
    for cell in cells:
        for source in split(cell):
            found.append(_piece(source[:room]))
            if (room := room - len(source)) <= 0:
                return found
    return found


def split(cell: str) -> list[str]:
    """A cell's source, cut before and after each top-level function or class."""
    parts = (each for part in split_at_definitions(cell) for each in _apart_from_definition(part))
    return [source for part in parts if (source := part.strip("\n").rstrip())]


def _apart_from_definition(part: str) -> list[str]:
    for token in _TOKEN.finditer(part) if defined_name(part) else ():  # By tokens, to pass over long strings.
        if token.lastgroup == "line" and _STATEMENT.match(part, token.end()):
            return [part[: token.end()], part[token.end() :]]
    return [part]


def hashed(text: str) -> int:
    """A 32-bit hash that is the same in every process."""
    return zlib.crc32(text.encode(errors="replace"))


@lru_cache(maxsize=2048)  # Short answers recur.
def _piece(source: str) -> Piece:
    codes: list[int] = []
    gaps: list[int] = []
    lines: list[int] = []
    comments: dict[int, int] = {}
    last_use: dict[str, int] = {}
    line, previous = 0, ""
    for match in _TOKEN.finditer(source):
        kind, word, gap = match.lastgroup, match[0], 0
        is_prose = kind == "comment" or (kind == "text" and word.endswith(('"""', "'''")))
        if is_prose:
            for offset, prose in enumerate(word.split("\n")):
                if len(words := re.findall(r"\w+", prose.lower())) >= FEWEST_COMMENT_WORDS:
                    comments[hashed(" ".join(words))] = line + offset
        elif kind != "line":
            if kind == "name" and previous != "." and word not in _FIXED:
                # A variable is known only by how far back it was last used.
                code, gap = _VARIABLE, len(codes) - last_use.get(word, len(codes))
                last_use[word] = len(codes)
            else:
                code = hashed('"' if kind == "text" else repr(float(word)) if kind == "number" else word)
            codes.append(code)
            gaps.append(gap)
            lines.append(line)
            previous = word
        line += word.count("\n")
    return Piece(source, _runs(codes, gaps), np.array(lines, np.int32), comments)


def _runs(codes: list[int], gaps: list[int]) -> Array:
    code, gap = (np.array([0] * LONG + values, np.uint64) for values in (codes, gaps))
    windows = np.arange(1, len(codes) + 1)[:, None] + np.arange(LONG)
    rows = []
    for length in (LONG, SHORT):
        places, order = windows[:, -length:], np.arange(length, dtype=np.uint64)
        # A use before the run began is not part of it.
        gaps_within = np.where(gap[places] <= order, gap[places], 0)
        terms = (code[places] + gaps_within) * np.cumprod(np.full(length, _MIX))
        before = terms[:, :-1].sum(axis=1)
        rows += [before + terms[:, -1], before]
    return np.asarray(np.array(rows) >> np.uint64(32), np.uint32)
