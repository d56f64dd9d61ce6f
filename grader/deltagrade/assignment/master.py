"""The master notebook: the instructor's solution, and what is left of it for students."""

import ast
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from deltagrade.assignment.master_cells import master_cells
from deltagrade.core.calling.names import bound_by
from deltagrade.errors import InputError
from deltagrade.notebook.parsing import statements_of
from deltagrade.notebook.reading import raw_cells
from deltagrade.notebook.slicing import Slicer


class Master:
    """The instructor's solved notebook, read into cells."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path = path
        self.cells = master_cells(raw_cells(content or path.read_bytes(), path.name), path.name)

    @property
    def solution(self) -> str:
        return "\n\n".join(cell.solved.source for cell in self.cells if cell.solved.kind == "code")

    @property
    def tags(self) -> list[str]:
        """The ids of the questions that a person marks."""
        return [str(cell.question.id) for cell in self.cells if cell.by_hand]

    @property
    def given_imports(self) -> str:
        """The import statements that students are given."""
        blanks = (cell.blank for cell in self.cells if cell.solved.kind == "code")
        return "\n".join(
            ast.unparse(step) for blank in blanks for step in statements_of(blank) if _is_import(step)
        )

    def refuse_unless_hidden(self, functions: Collection[str]) -> None:
        """Each graded function must be defined, with something of it kept from students."""
        for name in functions:
            cells = [cell for cell in self.cells if name in cell.defines]
            if not cells:
                raise InputError(f"{self.path.name} does not define `{name}`, which assignment.toml marks.")
            solved = [ast.dump(step) for step in cells[-1].statements if name in bound_by(step)][-1]
            if solved in map(ast.dump, statements_of(cells[-1].blank)):
                raise InputError(
                    f"{self.path.name}: `{name}` has no BEGIN SOLUTION and END SOLUTION markers, so the "
                    "handout would hold its solution."
                )

    @cached_property
    def slicer(self) -> Slicer:
        return Slicer([step for cell in self.cells for step in cell.statements])


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)
