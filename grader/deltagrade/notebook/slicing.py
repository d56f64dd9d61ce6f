"""Which top-level statements of a notebook a name depends on."""

import ast
import symtable
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from deltagrade.core.calling.names import bound_by

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom

# Calls that change a library's state, and library functions that change their first argument.
_SETS_STATE = ("seed", "set", "use", "append", "insert", "extend", "update", "chdir", "register")
_CHANGES_ARGUMENT = {"shuffle", "fill_diagonal", "put", "copyto", "setattr", "heapify", "heappush", "at"}
# Methods that a cell calls in order to look at a value.
_ONLY_SHOWS = {"head", "tail", "info", "describe", "plot", "hist", "show", "value_counts", "sample"}


class Slicer:
    """Follows names back through a notebook's top-level statements, which are referred to by index."""

    def __init__(self, statements: Sequence[ast.stmt]) -> None:
        self.statements = statements
        self._reads = [globals_read(statement) for statement in statements]
        self._defined = {
            name: statement
            for statement in statements
            if isinstance(statement, Definition | Import)
            for name in bound_by(statement)
        }

    def needed(
        self, names: Iterable[str], *, before: int | None = None, given: Collection[str] = ()
    ) -> list[int]:
        """The statements that give `names` the values they have `before` a statement, or else at the end.

        The names in `given` are supplied from elsewhere, so what they depend on is left out.
        """
        end = len(self.statements) if before is None else before
        found = {index for index, statement in enumerate(self.statements) if _is_future_import(statement)}
        waiting = [(name, end, end) for name in names]
        seen = set(waiting)
        while waiting:
            name, place, called_at = waiting.pop()
            for index in self.sources(name, place):
                found.add(index)
                # A function reads its globals when it is called, and all else when it is run.
                statement = self.statements[index]
                wanted = {(read, index, index) for read in self._reads[index] - _read_later(statement)}
                wanted |= {(read, called_at, called_at) for read in _read_later(statement)}
                if isinstance(statement, Definition):
                    wanted |= {(read, index, called_at) for read in _read_by_header(statement)}
                else:  # It may hold a function that is called later, as `partial(f)` does.
                    wanted |= {(read, index, called_at) for read in self._reads[index]}
                wanted = {each for each in wanted - seen if each[0] not in given or each[0] == name}
                seen |= wanted
                waiting += wanted
        return sorted(found)

    def source(self, indices: Iterable[int]) -> str:
        """These statements as one program."""
        return "\n".join(ast.unparse(self.statements[index]) for index in indices)

    def reads(self, index: int) -> set[str]:
        """The global names that a statement mentions."""
        return self._reads[index]

    def sources(self, name: str, before: int) -> Iterator[int]:
        """The statements that set or change a name, last first, back to one that sets it outright."""
        is_function = isinstance(self._defined.get(name), Definition)
        for index in reversed(range(before)):
            statement = self.statements[index]
            if is_function and _is_stray_value(statement, name, self._reads[index]):
                continue  # A later `error = 0.3` in an experiment is not the definition.
            if name in self.changes[index] or _is_star_import(statement):
                yield index
            if (
                name in bound_by(statement)
                and not _adds_to_package(statement)
                and not _fills(statement, name)
            ):
                return

    @cached_property
    def changes(self) -> list[set[str]]:
        """For each statement, the names that it may set, or whose values it may change."""
        return [set(self._changed_by(statement, set())) for statement in self.statements]

    def _changed_by(self, statement: ast.stmt, entered: set[str]) -> Iterator[str]:
        for node in _run_at_once(statement):
            match node:
                case ast.Name(name, ast.Store() | ast.Del()):
                    yield name
                case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                    yield from _root(node)
                case ast.Expr(ast.Call() as call):
                    yield from self._changed_by_call(call)
                case ast.Call(ast.Name(name)) if name not in entered:
                    yield from self._globals_changed_in(name, entered)
                case ast.stmt() if isinstance(node, Definition | Import):
                    yield from bound_by(node)

    def _changed_by_call(self, call: ast.Call) -> Iterator[str]:
        """A call whose result is thrown away is made for what it changes."""
        called = call.func.attr if isinstance(call.func, ast.Attribute) else ast.unparse(call.func)
        if called in _CHANGES_ARGUMENT or isinstance(self._defined.get(called), Definition):
            arguments = (name for argument in call.args for name in _root(argument))
            yield from (name for name in arguments if name not in self._defined)
        if isinstance(call.func, ast.Attribute) and called not in _ONLY_SHOWS:
            for owner in _root(call.func):
                if not isinstance(self._defined.get(owner), Import) or called.startswith(_SETS_STATE):
                    yield owner

    def _globals_changed_in(self, name: str, entered: set[str]) -> Iterator[str]:
        function = self._defined.get(name)
        if isinstance(function, ast.FunctionDef):
            entered.add(name)
            declared = {n for node in ast.walk(function) if isinstance(node, ast.Global) for n in node.names}
            shared = declared | globals_read(function)
            for statement in function.body:
                yield from (each for each in self._changed_by(statement, entered) if each in shared)


def globals_read(statement: ast.stmt) -> set[str]:
    """The global names that a top-level statement reads, in its functions too."""

    def read(table: symtable.SymbolTable) -> set[str]:
        own = {each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced()}
        return own.union(*map(read, table.get_children()))

    augmented = {
        name
        for node in _run_at_once(statement)
        if isinstance(node, ast.AugAssign)
        for name in _root(node.target)
    }
    try:
        return read(symtable.symtable(ast.unparse(statement), "<cell>", "exec")) | augmented
    except SyntaxError:  # Such as a top-level `await`.
        return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run in the statement's own scope."""
    yield node
    if isinstance(node, ast.comprehension):
        yield from _run_at_once(node.iter)
    elif not isinstance(node, Definition | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _run_at_once(child)


def _read_later(statement: ast.stmt) -> set[str]:
    """The globals of the functions that a statement defines."""
    names: set[str] = set()
    for node in _run_at_once(statement):
        if isinstance(node, Definition):
            names |= globals_read(node)
        elif isinstance(node, ast.Lambda):
            names |= globals_read(ast.Expr(node))
    return names


def _read_by_header(definition: Definition) -> set[str]:
    """What decorators, defaults, annotations, base classes and class attributes read."""
    if isinstance(definition, ast.ClassDef):
        parts: list[ast.AST] = [
            *definition.bases,
            *(s for s in definition.body if not isinstance(s, Definition)),
        ]
        methods = [_read_by_header(each) for each in definition.body if isinstance(each, Definition)]
    else:
        parts, methods = [definition.args, *filter(None, [definition.returns])], []
    nodes = (node for part in (*parts, *definition.decorator_list) for node in ast.walk(part))
    return {node.id for node in nodes if isinstance(node, ast.Name)}.union(*methods)


def _root(node: ast.AST) -> Iterator[str]:
    """`a`, for `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id


def _is_stray_value(statement: ast.stmt, name: str, reads: set[str]) -> bool:
    """Whether a statement gives a function's name to something that is neither it, wrapped, nor another."""
    if isinstance(statement, ast.Assign) and (name in reads or isinstance(statement.value, ast.Lambda)):
        return isinstance(statement.value, ast.Call) and ast.unparse(statement.value.func) == name
    if isinstance(statement, Definition | Import):
        return False
    nodes = _run_at_once(statement)
    return any(isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Store) for n in nodes)


def _fills(statement: ast.stmt, name: str) -> bool:
    """Whether a statement leaves the name as it is, as `table[0] = 1` and `n: int` do."""
    if isinstance(statement, Definition | Import):
        return False
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return True
    nodes = _run_at_once(statement)
    return not any(isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Store) for n in nodes)


def _adds_to_package(statement: ast.stmt) -> bool:
    """`import a.b` and `import a.c` both bind `a`, and both are needed."""
    return isinstance(statement, ast.Import) and any(not alias.asname for alias in statement.names)


def _is_star_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"


def _is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
