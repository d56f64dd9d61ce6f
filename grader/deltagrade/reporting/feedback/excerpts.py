"""Finding code by its text, for results that do not hold the code that ran, such as free-form ones."""

import inspect
import re
import textwrap
import tokenize
from collections.abc import Sequence
from contextlib import suppress

from deltagrade.core.calling.excerpts import Excerpt
from deltagrade.gradebook import Work
from deltagrade.notebook.definitions import assignments_to, defined_name, definitions_of
from deltagrade.notebook.reading import Unreadable, read_cells
from deltagrade.reporting.feedback.listings import MOST_LINES

_LINES_ABOVE_A_LOOP = 20


def found_by_text(work: Work, place: str) -> list[Excerpt]:
    """The function of this name, or the top-level loop at a place such as `cell 3, line 2`."""
    if match := re.fullmatch(r"cell (\d+), line (\d+)", place):
        return _loop_cell(work, *map(int, match.groups()))
    return _definition(_sources_of(work), place)


def _sources_of(work: Work) -> list[tuple[str, str]]:
    """The student's modules, then the notebook's code cells, so that the last definition is what counts."""
    files = [(name, data) for name, data in work.files.items() if name.endswith(".py")]
    sources: list[tuple[str, str]] = []
    for name, data in [*files, (work.name, work.notebook)]:
        with suppress(Unreadable):
            for number, cell in enumerate(read_cells(data, name), 1):
                if cell.kind == "code":
                    sources.append((f"cell {number}" if name == work.name else name, cell.source))
    return sources


def _definition(sources: Sequence[tuple[str, str]], function: str) -> list[Excerpt]:
    """The last top-level definition, or else an indented one, or else an assignment."""
    name = function.partition(".")[0]
    ranked = []
    for number, (_, source) in enumerate(sources):
        assigned = assignments_to(name, source)
        lambdas = [each for each in assigned if re.match(r"lambda\b", each.rest)]
        for each in (*definitions_of(name, source), *lambdas):
            ranked.append((1 if each.is_indented else 2, number, each.start))
        ranked += [(0, number, each.start) for each in assigned if not each.is_indented]
    if not ranked:
        return []
    _, number, start = max(ranked)
    where, source = sources[number]
    return [Excerpt(name, where, source.count("\n", 0, start) + 1, _block(source[start:]))]


def _loop_cell(work: Work, cell: int, line: int) -> list[Excerpt]:
    found = read_cells(work.notebook, work.name)[cell - 1 : cell]
    lines = [text for each in found for text in each.source.split("\n")]
    skipped = max(0, line - _LINES_ABOVE_A_LOOP) if len(lines) > MOST_LINES else 0
    return [Excerpt("", f"cell {cell}", skipped + 1, "\n".join(lines[skipped:]).rstrip())]


def _block(source: str) -> str:
    lines = [f"{line}\n" for line in source.split("\n", MOST_LINES + 1)[: MOST_LINES + 1]]
    with suppress(SyntaxError, tokenize.TokenError):  # Broken code is shown as far as it goes.
        if defined_name(source.lstrip()) or "lambda" in lines[0]:
            lines = list(inspect.getblock(lines))
        else:
            lines = lines[: next((n for n in range(1, len(lines)) if lines[n][0] not in " \t)]}"), None)]
    return textwrap.dedent("".join(lines)).rstrip()
