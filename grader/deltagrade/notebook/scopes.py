"""Which global names a top-level statement reads and sets, by Python's rules of scope."""

import ast
from collections.abc import Iterable, Iterator

from deltagrade.core.calling.names import bound_by

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom
DefinitionOrImport = Definition | Import
_NotEntered = Definition | ast.Lambda | ast.Name | ast.Constant
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Scope = Definition | ast.Lambda | _Comprehension
_Binding = ast.ExceptHandler | ast.MatchAs | ast.MatchStar
_Notable = _Scope | _Binding | Import | ast.Global | ast.AugAssign


def globals_read(statement: ast.AST) -> set[str]:
    """The global names that a top-level statement reads, in its functions too."""
    declared: set[str] = set()
    return _free_names(None, [statement], declared) | declared


def _free_names(scope: _Scope | None, waiting: list[ast.AST], found_global: set[str]) -> set[str]:
    """What a scope reads from those around it. What it reads by a `global` statement joins `found_global`."""
    read, read_within, bound, declared = set[str](), set[str](), set[str](), set[str]()
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
            continue
        match node if isinstance(node, _Notable) else None:  # One test is quicker than one for each case.
            case None:
                pass
            case ast.Global(names):
                declared.update(names)
            case ast.AugAssign(ast.Name(name)):
                read.add(name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                bound.add(name)
            case ast.stmt() as statement:
                bound.update(bound_by(statement))
        if isinstance(node, _Scope):
            outside, inside = _parts(node)
            waiting += outside
            read_within |= _free_names(node, inside, found_global)
        elif not isinstance(node, ast.Constant):
            waiting += ast.iter_child_nodes(node)
    found_global |= (read | read_within) & declared
    if scope is None:
        return read | read_within
    if isinstance(scope, ast.ClassDef):  # Its methods do not see its attributes.
        return (read - bound) | read_within
    return (read | read_within) - bound


def _parts(scope: _Scope) -> tuple[list[ast.AST], list[ast.AST]]:
    """What is worked out in the scope around this one, and what within it."""
    if isinstance(scope, ast.ClassDef):
        return [*scope.decorator_list, *scope.bases, *scope.keywords], [*scope.body]
    if isinstance(scope, _Comprehension):
        first = scope.generators[0]
        others = (part for part in ast.iter_child_nodes(scope) if part is not first)
        return [first.iter], [first.target, *first.ifs, *others]
    arguments = (part for part in ast.iter_child_nodes(scope.args) if isinstance(part, ast.arg))
    parameters = [ast.Name(argument.arg, ast.Store()) for argument in arguments]
    if isinstance(scope, ast.Lambda):
        return [scope.args], [*parameters, scope.body]
    return [scope.args, *scope.decorator_list, *filter(None, [scope.returns])], [*parameters, *scope.body]


def run_at_once(statement: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run in the statement's own scope."""
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, ast.comprehension):
            waiting.append(node.iter)
        elif not isinstance(node, _NotEntered):
            waiting += ast.iter_child_nodes(node)


def names_set(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these nodes assign, delete, define or import."""
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, DefinitionOrImport):
            names.update(bound_by(node))
    return names


def root_name(node: ast.AST) -> Iterator[str]:
    """`a`, for `a.b[0].c`. Nothing, if there is no such name."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id
