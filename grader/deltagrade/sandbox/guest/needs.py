"""Which top-level statements the marked functions may depend on, for when there is no time for all."""

import ast
from collections.abc import Collection, Iterable, Iterator

from deltagrade.notebook.scopes import Definition, globals_read, names_set, root_name, run_at_once
from deltagrade.notebook.slicing import Slicer


class Needs(Slicer):
    """A cautious slicer. Any statement may yet fail or be left out, so their order counts for nothing."""

    def __init__(self, statements: Iterable[ast.stmt] = (), graded: Collection[str] = ()) -> None:
        super().__init__([step for statement in statements for step in _outside_blocks(statement)])
        self._names, waiting = set(graded), list(graded)
        while waiting:
            for index in self.changers.get(waiting.pop(), ()):
                loops = (node for node in run_at_once(self.statements[index]) if isinstance(node, ast.For))
                counters = names_set(node for loop in loops for node in ast.walk(loop.target))
                new = self.reads(index) - counters - self._names
                self._names |= new
                waiting += new

    def include(self, statement: ast.stmt) -> bool:
        """Whether the statement may set or alter a name that the marked functions rest on."""
        return defines_unseen(statement) or not self._names.isdisjoint(self.changed_by(statement))

    def is_experiment(self, statement: ast.stmt) -> bool:
        """Whether it assigns what one of the notebook's own functions works out."""
        return isinstance(statement, ast.Assign) and any(map(self.is_defined, globals_read(statement)))

    def altered_by_call(self, call: ast.Call) -> Iterator[str]:
        """Any call but a print may alter its owner and its first argument, unless they are code."""
        if not (isinstance(call.func, ast.Name) and call.func.id in ("print", "display")):
            names = (name for part in (call.func, *call.args[:1]) for name in root_name(part))
            yield from (name for name in names if name not in self._defined)


def defines_unseen(statement: ast.stmt) -> bool:
    """Whether it may define names that it does not spell out, as `%run` and `import *` do."""
    for node in ast.walk(statement) if not isinstance(statement, Definition) else ():
        match node:
            case ast.alias("*") | ast.Call(ast.Name("exec" | "globals")):
                return True
            case ast.Call(
                ast.Attribute(attr="run_line_magic" | "run_cell_magic" | "magic"), [ast.Constant(magic), *_]
            ) if str(magic).lstrip("%").startswith(("run", "writefile", "file", "cd")):
                return True
    return False


def _outside_blocks(statement: ast.AST) -> Iterator[ast.stmt]:
    if isinstance(statement, ast.If | ast.With | ast.Try | ast.ExceptHandler):
        for child in ast.iter_child_nodes(statement):
            yield from _outside_blocks(child)
    elif isinstance(statement, ast.stmt):
        yield statement
