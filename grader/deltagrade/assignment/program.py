"""The master's code without its experiments, and the mutants of each part that students write."""

import ast
from collections.abc import Collection
from dataclasses import dataclass

from deltagrade.assignment.master import Master
from deltagrade.assignment.mutants import Mutant, mutants
from deltagrade.core.calling.names import bound_by
from deltagrade.notebook.slicing import Slicer


@dataclass(frozen=True, eq=False)
class Part:
    """A top-level statement of the master."""

    cell: int
    statement: ast.stmt
    hidden_lines: frozenset[int]
    by_hand: bool
    """Its cell is marked by a person."""

    @property
    def names(self) -> list[str]:
        return bound_by(self.statement)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.statement, ast.FunctionDef | ast.ClassDef)

    @property
    def is_exercise(self) -> bool:
        return any(getattr(node, "lineno", 0) in self.hidden_lines for node in ast.walk(self.statement))

    def mutants(self) -> list[Mutant]:
        return mutants(self.statement, self.hidden_lines)


class Program:
    def __init__(self, master: Master, functions: Collection[str]) -> None:
        self.parts = [
            Part(number, step, frozenset(line for region in cell.regions for line in region), cell.by_hand)
            for number, cell in enumerate(master.cells, 1)
            for step in cell.statements
        ]
        self._sources = {part: ast.unparse(part.statement) for part in self.parts}
        slicer = Slicer([part.statement for part in self.parts])
        self.needs = {name: {self.parts[index] for index in slicer.needed([name])} for name in functions}
        """The parts that each graded function rests on, its own among them."""
        self._kept = set().union(*self.needs.values())

    def keep_everything(self) -> None:
        """For a master whose functions rest on statements in ways that names do not show."""
        self._kept = set(self.parts)

    def source(self, changed: Part | None = None, mutant: Mutant | None = None) -> str:
        return "\n".join(
            mutant.source if mutant and part is changed else self._sources[part]
            for part in self.parts
            if part in self._kept or part is changed
        )
