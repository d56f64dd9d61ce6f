"""Finding the student's own definition of a function, to show it. Nothing is run."""

import inspect
import re
import textwrap
import tokenize
from collections.abc import Sequence
from contextlib import suppress

from deltagrade.gradebook import Work
from deltagrade.notebook.definitions import assignments_to, defined_name, definitions_of
from deltagrade.notebook.reading import Unreadable, read_cells

MOST_LINES = 80
_LONGEST_LINE = 400
_LINES_ABOVE_A_LOOP = 20


def sources_of(work: Work) -> list[str]:
    """The student's modules, then the notebook's code cells, so that the last definition is what counts."""
    files = [(name, data) for name, data in work.files.items() if name.endswith(".py")]
    sources: list[str] = []
    for name, data in [*files, (work.name, work.notebook)]:
        with suppress(Unreadable):
            sources += [cell.source for cell in read_cells(data, name) if cell.kind == "code"]
    return sources


def definition(sources: Sequence[str], function: str) -> str:
    """The last top-level definition, or else an indented one, or else an assignment. Empty if there is none."""
    name = function.partition(".")[0]
    ranked = []
    for number, source in enumerate(sources):
        assigned = assignments_to(name, source)
        lambdas = [each for each in assigned if re.match(r"lambda\b", each.rest)]
        for each in (*definitions_of(name, source), *lambdas):
            ranked.append((1 if each.is_indented else 2, number, each.start))
        ranked += [(0, number, each.start) for each in assigned if not each.is_indented]
    if not ranked:
        return ""
    _, number, start = max(ranked)
    return _block(sources[number][start:])


def loop_cell(work: Work, place: str) -> str:
    """The cell of a top-level loop at `cell 3, line 2`, from a little above it. Empty for any other `place`."""
    if not (match := re.fullmatch(r"cell (\d+), line (\d+)", place)):
        return ""
    cell, line = map(int, match.groups())
    found = read_cells(work.notebook, work.name)[cell - 1 : cell]
    lines = [f"{text}\n" for each in found for text in each.source.split("\n")]
    skipped = max(0, line - _LINES_ABOVE_A_LOOP) if len(lines) > MOST_LINES else 0
    return f"…\n{_shortened(lines[skipped:])}" if skipped else _shortened(lines)


def _block(source: str) -> str:
    lines = [f"{line}\n" for line in source.split("\n", MOST_LINES + 1)[: MOST_LINES + 1]]
    if not defined_name(source.lstrip()) and "lambda" not in lines[0]:
        return _shortened(lines[:1])
    with suppress(SyntaxError, tokenize.TokenError):  # Broken code is shown as far as it goes.
        lines = list(inspect.getblock(lines))
    return _shortened(lines)


def _shortened(lines: list[str]) -> str:
    shown = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…\n" for line in lines]
    text = textwrap.dedent("".join(shown[:MOST_LINES])).rstrip()
    return f"{text}\n…" if len(lines) > MOST_LINES else text
