"""The master notebook: the instructor's solution, and what is left of it for students."""

import ast
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from deltagrade.errors import InputError
from deltagrade.notebook.markers import CODE_STUB, TEXT_STUB, without_solutions
from deltagrade.notebook.reading import Cell, cell_of, raw_cells
from deltagrade.notebook.slicing import Slicer
from deltagrade.running.names import bound_by


@dataclass(frozen=True)
class MasterCell:
    solved: Cell
    blank: str
    raw: dict[str, Any]

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return _statements(self.solved.source) if self.solved.kind == "code" else []

    @cached_property
    def regions(self) -> list[range]:
        """The line numbers of each solution."""
        lines = list(enumerate(self.solved.source.split("\n"), 1))
        begins, ends = ([n for n, line in lines if f"{end} SOLUTION" in line] for end in ("BEGIN", "END"))
        if not begins and self.nbgrader.get("solution") is True:
            return [range(1, len(lines) + 1)]
        return [range(begin + 1, end) for begin, end in zip(begins, ends, strict=True)]

    @property
    def nbgrader(self) -> dict[str, Any]:
        match self.raw:
            case {"metadata": {"nbgrader": dict(tags)}}:
                return tags
        return {}

    @property
    def by_hand(self) -> bool:
        """Whether nbgrader would leave this cell's marks to a person."""
        tags = self.nbgrader
        return bool(tags.get("task") or (tags.get("grade") and tags.get("solution")))

    @property
    def defines(self) -> list[str]:
        return [name for statement in self.statements for name in bound_by(statement)]


class Master:
    def __init__(self, path: Path) -> None:
        self.path = path
        raws = raw_cells(path.read_bytes(), path.name)
        self.cells = [_master_cell(raw, f"{path.name}, cell {number}") for number, raw in enumerate(raws, 1)]

    @property
    def solution(self) -> str:
        return "\n\n".join(cell.solved.source for cell in self.cells if cell.solved.kind == "code")

    @property
    def tags(self) -> list[str]:
        """nbgrader's names for the cells that a person marks."""
        return [str(cell.nbgrader.get("grade_id")) for cell in self.cells if cell.by_hand]

    @property
    def given_imports(self) -> str:
        blanks = (cell.blank for cell in self.cells if cell.solved.kind == "code")
        return "\n".join(
            ast.unparse(step) for blank in blanks for step in _statements(blank) if _is_import(step)
        )

    def refuse_unless_hidden(self, functions: Collection[str]) -> None:
        """Each graded function must be defined, with something of it kept from students."""
        for name in functions:
            cells = [cell for cell in self.cells if name in cell.defines]
            if not cells:
                raise InputError(f"{self.path.name} does not define `{name}`, which assignment.toml marks.")
            solved = [ast.dump(step) for step in cells[-1].statements if name in bound_by(step)][-1]
            if solved in map(ast.dump, _statements(cells[-1].blank)):
                raise InputError(
                    f"{self.path.name}: `{name}` has no BEGIN SOLUTION and END SOLUTION markers, so the "
                    "handout would hold its solution."
                )

    def helper_source(self, name: str, graded: Collection[str]) -> str:
        """One function of the solution with what it needs, but no other graded function."""
        return self.slicer.source(self.slicer.needed([name], given=graded))

    @cached_property
    def slicer(self) -> Slicer:
        return Slicer([step for cell in self.cells for step in cell.statements])


def _master_cell(raw: dict[str, Any], where: str) -> MasterCell:
    cell = cell_of(raw)
    blank = without_solutions(cell.source, code=cell.kind == "code", where=where)
    match raw:
        case {"metadata": {"nbgrader": {"solution": True}}} if "BEGIN SOLUTION" not in cell.source:
            blank = "\n".join(CODE_STUB if cell.kind == "code" else TEXT_STUB)
    return MasterCell(cell, blank, raw)


def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except SyntaxError:
        from deltagrade.sandbox.guest.syntax import statements

        try:
            steps = list(statements(source, "<master>"))
        except SyntaxError:
            return []
        # IPython drops leading blank lines, and a cell magic's own line.
        code = source.lstrip()
        dropped = source[: -len(code)].count("\n") + code.startswith("%%")
        return [ast.increment_lineno(step, dropped) for step in steps]


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)
