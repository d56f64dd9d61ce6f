"""What a handout needs to know of the code that students are given: its demonstrations and its templates."""

import ast
import re
from collections.abc import Iterator

from deltagrade.assignment.master_cells import MasterCell
from deltagrade.assignment.program import Program
from deltagrade.core.calling.demonstrations import LABEL
from deltagrade.core.calling.excerpts import definition_key
from deltagrade.core.deck import Deck
from deltagrade.notebook.parsing import statements_of
from deltagrade.notebook.scopes import DefinitionOrImport, Import, globals_read, names_set, run_at_once

LONG_PLOT = 10
"""A demonstration that plots in more lines than this is folded."""

_PLOTS = re.compile(r"\b(plt|pyplot|sns)\.\w+\(")


def demonstration_cells(program: Program) -> set[int]:
    """The numbers of the given cells that run something which rests on an answer."""
    answers = {name for part in program.parts for name in program.names_written_in(part)}
    answers.update(*map(program.imports_exercises, program.parts), program.callables)
    cells = set()
    for index, part in enumerate(program.parts):
        reads = program.slicer.reads(index)
        # A function may be defined above the answer that it calls.
        rests_on = (program.slicer.reads(each) for each in program.slicer.needed(reads, before=index))
        runs = not isinstance(part.statement, DefinitionOrImport) and not part.is_hidden_test
        if runs and not program.cells[part.cell - 1].regions and answers & reads.union(*rests_on):
            cells.add(part.cell)
    return cells


def is_folded(cell: MasterCell) -> bool:
    """Whether a demonstration's code would only distract."""
    return cell.blank.count("\n") >= LONG_PLOT and bool(_PLOTS.search(cell.blank)) and not cell.is_test


def labelled(cell: MasterCell) -> str:
    """A demonstration as students get it. Colab folds only a cell that has a title."""
    label = f"# {'@title ' if is_folded(cell) else ''}{'Test' if cell.is_test else 'Demonstration'}: {LABEL}"
    lines = cell.blank.lstrip("\n").split("\n")
    lines.insert(1 if lines[0].startswith("%%") else 0, label)
    return "\n".join(lines)


def describe_given_code(deck: Deck, program: Program) -> None:
    """Fills in the deck's `templates` and `demonstration_names`."""
    deck.templates = sorted({key for cell in program.cells if cell.regions for key in _templates(cell)})
    cells, own = demonstration_cells(program), set[str]()
    shared = {word for role in deck.roles.values() if role.is_value for word in re.findall(r"\w+", role.code)}
    for part in program.parts:
        names = names_set(run_at_once(part.statement))
        if part.cell in cells and not part.is_test and not isinstance(part.statement, Import):
            own |= names
        else:
            shared |= names | globals_read(part.statement)
    deck.demonstration_names = sorted(own - shared)


def _templates(cell: MasterCell) -> Iterator[int]:
    solved = set(map(ast.dump, _functions(cell.statements)))
    lines = cell.blank.split("\n")
    for function in _functions(statements_of(cell.blank) if cell.solved.kind == "code" else []):
        if ast.dump(function) not in solved:
            first = min([function.lineno, *(node.lineno for node in function.decorator_list)])
            yield definition_key("\n".join(lines[first - 1 : function.end_lineno]))


def _functions(statements: list[ast.stmt]) -> list[ast.FunctionDef]:
    return [node for each in statements for node in ast.walk(each) if isinstance(node, ast.FunctionDef)]
