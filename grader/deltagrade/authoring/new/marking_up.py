"""Making one master with markers from what an instructor has: several notebooks, a blank copy, or no markers."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from deltagrade.assignment.files import cells_of
from deltagrade.errors import InputError
from deltagrade.notebook import marker_styles as styles
from deltagrade.notebook.parsing import statements_of
from deltagrade.notebook.reading import Cell, cell_of, raw_cells, read_file

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"

_ONLY_SHOWS = re.compile(
    r"_?(plot|show|draw|display|visuali|print|load|download|test|check|main$|make_|generate_)|.*_test$"
)

Raw = dict[str, Any]


def joined(paths: Sequence[Path]) -> bytes:
    """The notebooks as one, in order. A single one stays as it is, byte for byte."""
    if len(paths) == 1:
        return read_file(paths[0])
    return _notebook([raw for path in paths for raw in raw_cells(read_file(path), path.name)])


def has_markers(content: bytes) -> bool:
    """Whether any cell has a solution in a style that is understood."""
    return any(cell.regions for cell in cells_of("master.ipynb", content))


def marked_from_handout(content: bytes, name: str, blank: bytes) -> bytes:
    """The solved notebook, with markers around whatever its blank copy lacks."""
    raws, blanks = raw_cells(content, name), [cell_of(raw) for raw in raw_cells(blank, "the handout")]
    partners = _partners([cell_of(raw) for raw in raws], blanks)
    if 2 * len(partners) < min(len(raws), len(blanks)):
        raise InputError(f"The handout has too little in common with {name} to be its blank copy.")
    marked = []
    for place, raw in enumerate(raws):
        cell, partner = cell_of(raw), blanks[partners[place]] if place in partners else None
        is_marked = any(
            each.regions or each.hidden_tests for each in cells_of("cell.ipynb", _notebook([raw]))
        )
        if is_marked or not cell.source.strip():
            marked.append(raw)
        elif partner is None:  # Students never saw it: a test, or a remark of the instructor's.
            kind = "HIDDEN TESTS" if cell.kind == "code" else "MARK SCHEME"
            marked.append(_with_source(raw, f"### BEGIN {kind}\n{cell.source}\n### END {kind}"))
        else:
            marked.append(_with_source(raw, _marked_cell(cell, partner.source)))
    return _notebook(marked)


def _partners(solved: list[Cell], blank: list[Cell]) -> dict[int, int]:
    """For each solved cell, the blank one that it was made from: the most alike pairing that keeps the order."""

    def likeness(one: Cell, other: Cell) -> float:
        ours, theirs = _written_lines(one.source), _written_lines(other.source)
        return (one.kind == other.kind) * (0.05 + len(ours & theirs) / max(len(theirs), 1) + (ours == theirs))

    best = [[0.0] * (len(blank) + 1) for _ in range(len(solved) + 1)]
    for row in reversed(range(len(solved))):
        for column in reversed(range(len(blank))):
            paired = likeness(solved[row], blank[column]) + best[row + 1][column + 1]
            best[row][column] = max(paired, best[row + 1][column], best[row][column + 1])
    pairs, row, column = {}, 0, 0
    while row < len(solved) and column < len(blank):
        gain = likeness(solved[row], blank[column])
        if gain and best[row][column] == gain + best[row + 1][column + 1]:
            pairs[row], row, column = column, row + 1, column + 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1
    return pairs


def _written_lines(source: str) -> set[str]:
    return {line.strip() for line in source.split("\n") if line.strip()}


def _marked_cell(cell: Cell, blank: str) -> str:
    lines, given = cell.source.split("\n"), [line.rstrip() for line in blank.split("\n")]
    matcher = SequenceMatcher(None, [line.rstrip() for line in lines], given, autojunk=False)
    same = {start + n for start, _, size in matcher.get_matching_blocks() for n in range(size)}
    hidden = {number for number, line in enumerate(lines, 1) if number - 1 not in same and line.strip()}
    if cell.kind != "code":
        return _with_markers(lines, hidden)
    if not any(styles.code_of(lines[number - 1]) for number in hidden):
        return blank  # Only comments differ.
    return _with_markers(lines, set(_whole_statements(statements_of(cell.source), hidden)) or hidden)


def _whole_statements(body: list[ast.stmt], hidden: set[int]) -> Iterator[int]:
    """The lines of each statement that differs, since half of one could not be replaced by a stub."""
    for statement in body:
        span = range(statement.lineno, (statement.end_lineno or 0) + 1)
        blocks = [getattr(statement, name, []) for name in ("body", "orelse", "finalbody")]
        inner = [each for block in blocks for each in block]
        if inner and not hidden.intersection(range(statement.lineno, inner[0].lineno)[:1]):
            yield from _whole_statements(inner, hidden)
        elif hidden.intersection(span):
            yield from span


def marked_throughout(content: bytes, name: str) -> bytes:
    """A notebook without markers, with the body of each function and method as a solution."""
    marked = []
    for raw in raw_cells(content, name):
        cell = cell_of(raw)
        steps = statements_of(cell.source) if cell.kind == "code" else []
        functions = [
            each for step in steps for each in (step.body if isinstance(step, ast.ClassDef) else [step])
        ]
        hidden: set[int] = set()
        for function in (each for each in functions if isinstance(each, ast.FunctionDef)):
            body = function.body[ast.get_docstring(function) is not None :]
            if body and body[0].lineno > function.lineno and not _ONLY_SHOWS.match(function.name):
                lines = cell.source.split("\n")
                first = body[0].lineno
                while lines[first - 2].strip().startswith("#"):
                    first -= 1
                hidden.update(range(first, (function.end_lineno or 0) + 1))
        marked.append(_with_source(raw, _with_markers(cell.source.split("\n"), hidden)) if hidden else raw)
    return _notebook(marked)


def _with_markers(lines: list[str], hidden: set[int]) -> str:
    """Blank lines and comments between two hidden lines are hidden too."""

    def indent(line: str) -> str:
        return line[: len(line) - len(line.lstrip())]

    written: list[str] = []
    opened: str | None = None
    for number, line in enumerate([*lines, "end"], 1):
        following = next((n for n in range(number, len(lines) + 1) if styles.code_of(lines[n - 1])), 0)
        goes_on = number in hidden or (opened is not None and following in hidden and number <= len(lines))
        if opened is not None and (
            not goes_on or (line.strip() and len(indent(line)) < len(opened) and number == following)
        ):
            written, opened = [*written, opened + END], None
        if number in hidden and opened is None:
            opened = indent(line)
            written.append(opened + BEGIN)
        written.append(line)
    return "\n".join(written[:-1])


def _with_source(raw: Raw, source: str) -> Raw:
    return {key: value for key, value in raw.items() if key != "input"} | {"source": source}


def _notebook(raws: list[Raw]) -> bytes:
    cells: list[Raw] = []
    for raw in raws:
        cell = cell_of(raw)
        kept = {key: raw[key] for key in ("metadata", "attachments", "outputs") if key in raw}
        extra: Raw = {"outputs": [], "execution_count": None} if cell.kind == "code" else {}
        cells.append(
            {"metadata": {}} | extra | kept | {"cell_type": cell.kind, "source": cell.source.splitlines(True)}
        )
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode(errors="replace")
