"""Which top-level statements of a notebook a name depends on."""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property

from deltagrade.core.calling.names import bound_by
from deltagrade.notebook.scopes import (
    Definition,
    DefinitionOrImport,
    Import,
    names_set,
    root_name,
    run_at_once,
)
from deltagrade.notebook.scopes import globals_read as globals_read

_Member = ast.Attribute | ast.Subscript
# Calls that change a library's state, and library functions that change their first argument.
_SETS_STATE = ("seed", "set", "use", "append", "insert", "extend", "update", "chdir", "register")
_CHANGES_ARGUMENT = {"shuffle", "fill_diagonal", "put", "copyto", "setattr", "heapify", "heappush", "at"}
# Methods that a cell calls in order to look at a value.
_ONLY_SHOWS = {"head", "tail", "info", "describe", "plot", "hist", "show", "value_counts", "sample"}


class Slicer:
    """Follows names back through a notebook's top-level statements, which are referred to by index."""

    def __init__(self, statements: Sequence[ast.stmt]) -> None:
        self.statements = statements
        # Each is worked out when it is first wanted, and once.
        self._globals_read, self._read_later = cache(globals_read), cache(_read_later)
        self._changed_within: dict[ast.stmt, set[str]] = {}
        self._defined = {
            name: statement
            for statement in statements
            if isinstance(statement, DefinitionOrImport)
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
                wanted = {(read, index, index) for read in self.reads(index) - self._read_later(statement)}
                wanted |= {(read, called_at, called_at) for read in self._read_later(statement)}
                if isinstance(statement, Definition):
                    wanted |= {(read, index, called_at) for read in _read_by_header(statement)}
                else:  # It may hold a function that is called later, as `partial(f)` does.
                    wanted |= {(read, index, called_at) for read in self.reads(index)}
                wanted = {each for each in wanted - seen if each[0] not in given or each[0] == name}
                seen |= wanted
                waiting += wanted
        return sorted(found)

    def source(self, indices: Iterable[int]) -> str:
        """These statements as one program."""
        return "\n".join(ast.unparse(self.statements[index]) for index in indices)

    def reads(self, index: int) -> set[str]:
        """The global names that a statement mentions."""
        return self._globals_read(self.statements[index])

    def is_defined(self, name: str) -> bool:
        """Whether the name is of one of the notebook's own functions or classes."""
        return isinstance(self._defined.get(name), Definition)

    def sources(self, name: str, before: int) -> Iterator[int]:
        """The statements that set or change a name, last first, back to one that sets it outright."""
        candidates = {*self.changers.get(name, ()), *self.changers.get("*", ())}
        for index in sorted((index for index in candidates if index < before), reverse=True):
            statement = self.statements[index]
            if self.is_defined(name) and _is_stray_value(statement, name, self.reads(index)):
                continue  # A later `error = 0.3` in an experiment is not the definition.
            if name in self.changes[index] or _is_star_import(statement):
                yield index
            if name in bound_by(statement) and _sets_outright(statement, name):
                return

    @cached_property
    def changes(self) -> list[set[str]]:
        """For each statement, the names that it may set, or whose values it may change."""
        return [self.changed_by(statement) for statement in self.statements]

    @cached_property
    def changers(self) -> dict[str, list[int]]:
        """For each name, the statements that may set or change it. Star imports are under `*`."""
        found: dict[str, list[int]] = {}
        for index, names in enumerate(self.changes):
            for name in names:
                found.setdefault(name, []).append(index)
        return found

    def changed_by(self, statement: ast.stmt) -> set[str]:
        """The names that a statement may set or alter, itself or through the definitions that it uses."""
        nodes = list(run_at_once(statement))
        changed = names_set(nodes).union(self._altered_by(nodes))
        waiting, seen = [node.id for node in nodes if isinstance(node, ast.Name)], set()
        while waiting:
            name = waiting.pop()
            if name not in seen and self.is_defined(name):
                seen.add(name)
                changed |= self._globals_changed_in(self._defined[name])
                waiting += self._globals_read(self._defined[name])
        return changed

    def altered_by_call(self, call: ast.Call) -> Iterator[str]:
        """A call whose result is thrown away is made for what it alters. These are the likely names."""
        called = call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")
        if called in _CHANGES_ARGUMENT or self.is_defined(called):
            arguments = (name for argument in call.args for name in root_name(argument))
            yield from (name for name in arguments if name not in self._defined)
        if isinstance(call.func, ast.Attribute) and called not in _ONLY_SHOWS:
            for owner in root_name(call.func):
                if not isinstance(self._defined.get(owner), Import) or called.startswith(_SETS_STATE):
                    yield owner

    def _altered_by(self, nodes: Iterable[ast.AST]) -> Iterator[str]:
        for node in nodes:
            if isinstance(node, _Member) and not isinstance(node.ctx, ast.Load):
                yield from root_name(node)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                yield from self.altered_by_call(node.value)

    def _globals_changed_in(self, definition: ast.stmt) -> set[str]:
        if definition not in self._changed_within:
            nodes = list(ast.walk(definition))
            declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
            altered = self._globals_read(definition).intersection(self._altered_by(nodes))
            # Seeding a library's generator would otherwise tie every use of that library to this call.
            altered = {name for name in altered if not isinstance(self._defined.get(name), Import)}
            self._changed_within[definition] = altered | (declared & names_set(nodes))
        return self._changed_within[definition]


def _read_later(statement: ast.stmt) -> set[str]:
    """The globals of the functions that a statement defines."""
    functions = (node for node in run_at_once(statement) if isinstance(node, Definition | ast.Lambda))
    return set().union(*map(globals_read, functions))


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


def _is_stray_value(statement: ast.stmt, name: str, reads: set[str]) -> bool:
    """Whether a statement gives a function's name to something that is neither it, wrapped, nor another."""
    if isinstance(statement, ast.Delete):
        return True
    if isinstance(statement, ast.Assign) and (name in reads or isinstance(statement.value, ast.Lambda)):
        return isinstance(statement.value, ast.Call) and ast.unparse(statement.value.func) == name
    return not isinstance(statement, DefinitionOrImport) and _assigns(statement, name)


def _sets_outright(statement: ast.stmt, name: str) -> bool:
    """Whether nothing is left of the name's earlier value. Something is after `table[0] = 1` and `n: int`."""
    if isinstance(statement, ast.Import):  # `import a.b` and `import a.c` both bind `a`, and both are needed.
        return all(alias.asname for alias in statement.names)
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return False
    return isinstance(statement, DefinitionOrImport) or _assigns(statement, name)


def _assigns(statement: ast.stmt, name: str) -> bool:
    nodes = run_at_once(statement)
    return any(isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Store) for n in nodes)


def _is_star_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"


def _is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
