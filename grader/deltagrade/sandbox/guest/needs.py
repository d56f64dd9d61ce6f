"""Which top-level statements the marked functions may depend on, for when there is no time for all."""

import ast
from collections.abc import Collection, Iterable, Iterator

from deltagrade.core.calling.names import bound_by

DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
IMPORTS = ast.Import | ast.ImportFrom


class Needs:
    """The global names that the marked functions read, and those from which these are worked out."""

    def __init__(self, statements: Iterable[ast.stmt], graded: Collection[str]) -> None:
        steps = [step for statement in statements for step in _unblocked(statement)]
        self._definitions = {step.name: step for step in steps if isinstance(step, DEFINITIONS)}
        self._imported = {name for step in steps if isinstance(step, IMPORTS) for name in bound_by(step)}
        self._names = set(graded)
        setters: dict[str, list[ast.stmt]] = {}
        for step in steps:
            for name in self._changed(step):
                setters.setdefault(name, []).append(step)
        waiting = list(graded)
        while waiting:
            for step in setters.pop(waiting.pop(), []):
                waiting += _read(step) - self._names
                self._names.update(waiting)

    def include(self, statement: ast.stmt) -> bool:
        """Whether the statement may set or alter one of those names."""
        return defines_unseen(statement) or not self._names.isdisjoint(self._changed(statement))

    def is_experiment(self, statement: ast.stmt) -> bool:
        """Whether it assigns what one of the notebook's own functions works out."""
        return isinstance(statement, ast.Assign) and not _read(statement).isdisjoint(self._definitions)

    def _changed(self, statement: ast.stmt) -> set[str]:
        changed = names_set(statement)
        if isinstance(statement, DEFINITIONS):
            return changed
        altered = names_altered(statement)
        waiting, seen = _read(statement), set()
        while waiting:
            seen.add(name := waiting.pop())
            if definition := self._definitions.get(name):
                altered |= _declared_global(definition) | (names_altered(definition) - _locals(definition))
                waiting |= _read(definition) - seen
        return changed | (altered - self._imported - set(self._definitions))


def names_set(statement: ast.AST) -> set[str]:
    """The global names that a statement binds, at any depth of blocks and loops."""
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import() | ast.ImportFrom():
            return set(bound_by(statement))
        case ast.Name(name, ast.Store()):
            return {name}
        case ast.comprehension():
            return set()
    return set().union(*map(names_set, ast.iter_child_nodes(statement)))


def names_altered(statement: ast.stmt) -> set[str]:
    """The names whose values it may change in place: `a[0] = 1`, `a.append(1)` or `fill(a)`."""
    targets: list[ast.expr] = []
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                targets.append(node)
            case ast.Expr(ast.Call(ast.Name("print" | "display"))):
                pass
            case ast.Expr(ast.Call(function, arguments)):
                targets += [function, *arguments[:1]]
    return {name for target in targets for name in _root(target)}


def defines_unseen(statement: ast.stmt) -> bool:
    """Whether it may define names that it does not spell out, as `%run` and `import *` do."""
    for node in ast.walk(statement) if not isinstance(statement, DEFINITIONS) else ():
        match node:
            case ast.alias("*") | ast.Call(ast.Name("exec" | "globals")):
                return True
            case ast.Call(
                ast.Attribute(attr="run_line_magic" | "run_cell_magic" | "magic"), [ast.Constant(magic), *_]
            ) if str(magic).lstrip("%").startswith(("run", "writefile", "file", "cd")):
                return True
    return False


def _root(target: ast.expr) -> list[str]:
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return [target.id] if isinstance(target, ast.Name) else []


def _unblocked(statement: ast.AST) -> Iterator[ast.stmt]:
    if isinstance(statement, ast.If | ast.With | ast.Try | ast.ExceptHandler):
        for child in ast.iter_child_nodes(statement):
            yield from _unblocked(child)
    elif isinstance(statement, ast.stmt):
        yield statement


def _read(statement: ast.stmt) -> set[str]:
    names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    if isinstance(statement, DEFINITIONS):
        return names - _locals(statement)
    loops = (node for node in ast.walk(statement) if isinstance(node, ast.For | ast.comprehension))
    return names.difference(*(names_set(loop.target) for loop in loops))


def _locals(definition: ast.stmt) -> set[str]:
    nodes = list(ast.walk(definition))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return (stored | {node.arg for node in nodes if isinstance(node, ast.arg)}) - _declared_global(definition)


def _declared_global(definition: ast.stmt) -> set[str]:
    return {name for node in ast.walk(definition) if isinstance(node, ast.Global) for name in node.names}
