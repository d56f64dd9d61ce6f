"""Small slips in the solution: operators, indices, constants, names, dropped statements and dedents."""

import ast
import copy
import difflib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div,),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_PAIRS = (
    *(("sum", "mean"), ("min", "max"), ("argmin", "argmax"), ("minimum", "maximum"), ("any", "all")),
    *(("zeros", "ones"), ("zeros_like", "ones_like")),
)
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_REMOVABLE_CALLS = ("abs", "sign", "sqrt", "exp", "log", "tanh")

Path = tuple[tuple[str, int | None], ...]


@dataclass(frozen=True)
class Mutant:
    original: str
    source: str

    @property
    def diff(self) -> str:
        lines = difflib.unified_diff(self.original.split("\n"), self.source.split("\n"), lineterm="", n=1)
        return "\n".join("..." if line.startswith("@@") else line for line in list(lines)[3:])


def mutants(statement: ast.stmt, lines: Collection[int]) -> list[Mutant]:
    """Each distinct version of a top-level statement with one slip on one of these lines."""
    original = ast.unparse(statement)
    sources: dict[str, None] = {}
    for path, node in _nodes(statement, ()):
        if path and getattr(node, "lineno", 0) in lines:
            for replacement in _slips(node):
                source = ast.unparse(ast.fix_missing_locations(_replaced(statement, path, replacement)))
                if source != original and _compiles(source):
                    sources[source] = None
    return [Mutant(original, source) for source in sources]


def _nodes(node: ast.AST, path: Path) -> Iterator[tuple[Path, ast.AST]]:
    if _is_commentary(node):
        return
    yield path, node
    for name, value in ast.iter_fields(node):
        for place, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(child, ast.AST) and name not in ("annotation", "returns"):
                yield from _nodes(child, (*path, (name, place)))


def _is_commentary(node: ast.AST) -> bool:
    """Docstrings, prints, assertions and complaints about bad arguments are no part of an answer."""
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))) | ast.If(body=[ast.Raise()], orelse=[]):
            return True
        case ast.keyword(arg="strict"):
            return True
    return isinstance(node, ast.Assert | ast.Raise | ast.Import | ast.ImportFrom | ast.Pass)


def _replaced(node: Any, path: Path, replacement: Any) -> Any:
    """A copy that shares all but the path. A list of statements takes the place of one."""
    if not path:
        return replacement
    (name, place), old = path[0], getattr(node, path[0][0])
    if place is None:
        return _but(node, **{name: _replaced(old, path[1:], replacement)})
    new = _replaced(old[place], path[1:], replacement)
    return _but(node, **{name: [*old[:place], *(new if isinstance(new, list) else [new]), *old[place + 1 :]]})


def _but(node: Any, **fields: Any) -> Any:
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def _slips(node: ast.AST) -> Iterator[Any]:
    if isinstance(node, ast.stmt):
        yield from _statement_slips(node)
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (_but(node, op=other()) for other in _OPERATORS.get(type(node.op), ()))
    match node:
        case ast.BinOp(left, ast.Sub() | ast.Div(), right):
            yield from (_but(node, left=right, right=left), left)
        case ast.BinOp(left, ast.Add() | ast.Mult(), right):
            yield from (left, right)
        case ast.Compare(ops=[first, *rest]):
            yield from (_but(node, ops=[other(), *rest]) for other in _OPERATORS[type(first)])
        case ast.UnaryOp(ast.USub() | ast.Not() | ast.Invert(), operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (_number(value + 1), _number(value - 1))
        case ast.Constant(float(value)):
            yield from (_number(2 * value or 1.0), _number(0.0))
        case ast.Slice(lower, upper):
            yield _but(node, lower=None if lower else _number(1))
            yield _but(node, upper=None if upper else _number(-1))
        case ast.Call(ast.Name("range"), [*others, last]):
            yield from (
                _but(node, args=[*others, ast.BinOp(last, op, _number(1))]) for op in (ast.Add(), ast.Sub())
            )
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [argument]) if name in _REMOVABLE_CALLS:
            yield argument
        case ast.Call(ast.Name(name)) if name in _OPPOSITES:
            yield _but(node, func=ast.Name(_OPPOSITES[name]))
        case ast.Call(ast.Attribute(owner, name)) if name in _OPPOSITES:
            yield _but(node, func=ast.Attribute(owner, _OPPOSITES[name]))


def _statement_slips(node: ast.stmt) -> Iterator[Any]:
    if not isinstance(node, ast.Return | ast.FunctionDef | ast.ClassDef):
        yield ast.Pass()
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value)
    if isinstance(node, ast.For | ast.While | ast.If) and not node.orelse:
        # The block's last statement is dedented.
        yield [_but(node, body=node.body[:-1] or [ast.Pass()]), node.body[-1]]
    if isinstance(node, ast.For | ast.While):
        # As when the `return` is indented into the loop.
        yield _but(node, body=[*node.body, ast.Break()])


def _number(value: float) -> ast.expr:
    return ast.UnaryOp(ast.USub(), ast.Constant(-value)) if value < 0 else ast.Constant(value)


def _compiles(source: str) -> bool:
    try:
        compile(source, "<mutant>", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True
