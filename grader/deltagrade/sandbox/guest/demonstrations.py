"""Which of the handout's demonstrations a notebook can do without."""

import ast
import zlib
from collections.abc import Collection, Sequence

from deltagrade.notebook.scopes import Definition
from deltagrade.notebook.slicing import Slicer


def statement_key(statement: ast.stmt) -> int:
    """Equal for two copies of a statement, whatever their layout and comments, on any Python."""
    leaves = (
        repr(value) if isinstance(value, str | int | float) else type(node).__name__
        for node in ast.walk(statement)
        for value in (None, *(getattr(node, name, None) for name in ("id", "attr", "arg", "value")))
        if value is None or not isinstance(value, ast.AST)
    )
    return zlib.crc32(" ".join(leaves).encode(errors="replace"))


def unneeded(statements: Sequence[ast.stmt], demonstrations: Collection[int]) -> set[int]:
    """The indices of the demonstrations on which nothing else in this notebook rests."""
    idle = {
        index
        for index, statement in enumerate(statements)
        if not isinstance(statement, Definition) and statement_key(statement) in demonstrations
    }
    if not idle:
        return idle
    slicer = Slicer(statements)
    for index, statement in enumerate(statements):
        if index not in idle:
            before = None if isinstance(statement, Definition) else index
            idle.difference_update(slicer.needed(slicer.reads(index), before=before))
    return idle
