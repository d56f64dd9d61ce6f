"""The handout's cells that use a student's answers, and keeping them from overwriting the student's names."""

import ast
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

LABEL = "it waits for the answers that it uses."
"""The end of the comment by which such a cell is known, in a kernel and in grading."""

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def is_demonstration(source: str) -> bool:
    """Whether a cell has the handout's label, on its first line or after a cell magic."""
    return any(line.startswith("#") and line.rstrip().endswith(LABEL) for line in source.split("\n", 2)[:2])


def names_bound(statements: Sequence[ast.AST]) -> set[str]:
    """The names that these statements assign or define, at any depth."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return assigned | {node.name for node in nodes if isinstance(node, _Definition)}


class StudentsNames:
    """Where a student has taken one of the demonstrations' `names`, the demonstrations get another."""

    def __init__(self, namespace: dict[str, Any], names: Collection[str]) -> None:
        self._namespace, self._names = namespace, set(names)
        self._left_by_demonstrations: dict[str, Any] = {}
        self._taken: set[str] = set()

    @contextmanager
    def kept_from(self, statements: Sequence[ast.stmt]) -> Iterator[None]:
        """Renames within a demonstration's statements, which are then to be run inside this context."""
        before = {name: self._namespace[name] for name in self._names if name in self._namespace}
        left = self._left_by_demonstrations
        if own := {name for name, value in before.items() if name not in left or left[name] is not value}:
            for name in own & names_bound(statements) - self._taken:
                self._namespace[_other(name)] = left.get(name, before[name])
                self._taken.add(name)
        for statement in statements if self._taken else ():
            _rename(statement, self._taken)
        try:
            yield
        finally:
            for name in self._names.intersection(self._namespace):
                if name not in before or before[name] is not self._namespace[name]:
                    left[name] = self._namespace[name]


def _other(name: str) -> str:
    return f"{name}__shown"


def _rename(node: ast.AST, names: set[str]) -> None:
    if isinstance(node, ast.Name) and node.id in names:
        node.id = _other(node.id)
    if isinstance(node, _Definition) and node.name in names:
        node.name = _other(node.name)
    if isinstance(node, ast.FunctionDef | ast.Lambda):  # A parameter may be passed by its name.
        names = names - {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    for child in ast.iter_child_nodes(node):
        _rename(child, names)
