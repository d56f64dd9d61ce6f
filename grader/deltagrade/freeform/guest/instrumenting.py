"""Rewriting a statement so that its loops report to the recorder, and a missing file does not end it."""

import ast
import builtins
from typing import Any

from deltagrade.freeform.guest.hints import role_of
from deltagrade.freeform.guest.outline import Outline, assigned

RECORDER, STAGEHAND = "__recorder__", "__stagehand__"

_DATA = ("rows", "targets", "table")
_ONCE = "__once__"
_FORMATTING = {"format", "round", "join", "tolist", "flatten", "ravel", *vars(builtins)} - {"input", "next"}


class Instrumenter(ast.NodeTransformer):
    def __init__(self, outline: Outline, cell: int) -> None:
        self._outline, self._cell = outline, cell
        self._cls = ""
        self._function: ast.FunctionDef | None = None
        self._trying = False
        self._needs: dict[str, object] = {}

    def visit_Module(self, node: ast.Module) -> ast.AST:
        """A top-level loop over the weights is itself one step."""
        match node.body:
            case [ast.For(ast.Name(index), body=[ast.Assign([target]) | ast.AugAssign(target), *_]) as loop]:
                is_weight = role_of("".join(assigned(target))) == "weights"
                if is_weight and ast.unparse(target).endswith(f"[{index}]"):
                    node.body = [_once([loop], loop)]
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        outer, self._cls = self._cls, node.name
        self.generic_visit(node)
        self._cls = outer
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        _name_the_result(node)
        code = self._outline.add_function(node, node.name, self._cls)
        if any(isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(node)):
            return node  # A suspended loop would confuse the record of which loops are running.
        outer, self._function = self._function, node
        loopless = not any(isinstance(part, ast.For | ast.While) for part in ast.walk(node))
        if code.updates and loopless and node.name != "__init__":
            node.body = [_once(node.body, node)]
        self.generic_visit(node)
        self._function = outer
        if node.name == "__init__":
            node.body[:0] = _statements(f"{RECORDER}.constructing()", node)
        return node

    def visit_For(self, node: ast.For | ast.While) -> list[ast.stmt]:
        loop = self._outline.add_loop(node, self._cell, self._cls, self._function)
        loop.needs = self._needs
        if loop.header.startswith(f"for {_ONCE} "):
            loop.is_single, loop.returns, loop.header, loop.exits = True, False, "after one step", []
        self.generic_visit(node)
        loop.body = node.body
        node.body = [*_statements(f"if {RECORDER}.round({loop.id}): break", node), *node.body]
        steps = _statements(f"{RECORDER}.enter({loop.id})\ntry: pass\nfinally: {RECORDER}.leave()", node)
        assert isinstance(steps[1], ast.Try)
        steps[1].body = [node]
        return steps

    visit_While = visit_For

    def visit_If(self, node: ast.If) -> ast.AST:
        outer = self._needs
        for arm, holds in ((node.body, True), (node.orelse, False)):
            self._needs = outer | _settings_for(node.test, holds=holds)
            self.generic_visit(ast.Module(arm, []))  # It rewrites the list in place.
        self._needs = outer
        node.test = self.visit(node.test)
        return node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        outer, self._trying = self._trying, True
        self.generic_visit(node)
        self._trying = outer
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("float" | "int" | "eval" as kind), [ast.Call(ast.Name("input"), prompt)]):
                words = " ".join(map(ast.unparse, prompt))
                place = (self._cell, node.lineno, node.col_offset)
                return _expression(f"{STAGEHAND}.typed({kind!r}, {words!r}, {place})", node)
            case ast.Call(
                ast.Name("float" | "int") | ast.Attribute(ast.Name("math"), "exp" | "tanh"), [value]
            ):
                node.args = [_lone(value)]
            case ast.Call(ast.Name("exp" | "tanh" | "pow")):
                node.func, node.args = _expression(f"{STAGEHAND}.on_numbers", node), [node.func, *node.args]
            case ast.Call(ast.Attribute(table, "index"), [row], []):
                node.func = _expression(f"{STAGEHAND}.place", node)
                node.args = [table, row, _expression(f"{RECORDER}.replaying", node)]
        return node

    def visit_Expr(self, node: ast.Expr) -> Any:
        calls = [ast.unparse(part.func).split(".") for part in ast.walk(node) if isinstance(part, ast.Call)]
        if not calls:
            return node
        if calls[0] in (["print"], ["display"]) or calls[0][0] == "plt":
            if all(call[-1] in _FORMATTING or call[0] in ("np", "plt") for call in calls[1:]):
                return ast.copy_location(ast.Pass(), node)
            return self._guarded(node, "pass")
        return self._guarded(node, f"{STAGEHAND}.excuse({RECORDER}.in_loop)")

    def visit_Assign(self, node: ast.Assign) -> Any:
        (target, *others), value = node.targets, node.value
        for each in node.targets:
            self._outline.add_assignment(each, value, self._function)
        if isinstance(value, ast.Lambda) and isinstance(target, ast.Name):
            self._outline.add_function(value, target.id, "")
        if isinstance(target, ast.Subscript) and not others:
            node.value = _lone(value, into=target.value)
        parts = target.elts if isinstance(target, ast.Tuple) else [target]
        names = [part.id for part in parts if isinstance(part, ast.Name) and role_of(part.id) in _DATA]
        rescue = [f"{name} = {STAGEHAND}.supply({name!r})" for name in names]
        guarded = self._guarded(node, "\n ".join([f"{STAGEHAND}.excuse({RECORDER}.in_loop)", *rescue]))
        mending = "\n".join(f"{STAGEHAND}.mend({name!r}, {RECORDER}.in_loop)" for name in names)
        return guarded if self._function else [guarded, *_statements(mending, node)]

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.target, ast.Subscript):
            node.value = _lone(node.value, into=node.target.value)
        return node

    def _guarded(self, node: ast.stmt, handler: str) -> ast.stmt:
        self.generic_visit(node)
        if self._trying:
            return node
        (guard,) = _statements(f"try: pass\nexcept Exception:\n {handler}", node)
        assert isinstance(guard, ast.Try)
        guard.body = [node]
        return guard


def _settings_for(test: ast.expr, *, holds: bool) -> dict[str, object]:
    """A value that makes a test of one name come out this way."""
    match test:
        case ast.Name(name) | ast.Attribute(attr=name):
            return {name: holds}
        case ast.UnaryOp(ast.Not(), inner):
            return _settings_for(inner, holds=not holds)
        case ast.Compare(ast.Name(name) | ast.Attribute(attr=name), [ast.Eq()], [ast.Constant(str(word))]):
            return {name: word if holds else ""}
    return {}


def _once(body: list[ast.stmt], at: ast.AST) -> ast.stmt:
    """A loop of one round, so that a step which stands in no loop is recorded like any other."""
    (once,) = _statements(f"for {_ONCE} in (0,): pass", at)
    assert isinstance(once, ast.For)
    once.body = body
    return once


def _name_the_result(function: ast.FunctionDef) -> None:
    """`return w + …` becomes `w = w + …; return w`, so that the new weights are read where the old were."""
    last = function.body[-1]
    if not (isinstance(last, ast.Return) and last.value):
        return
    parameters = {argument.arg for argument in function.args.args}
    names = [
        part.left.id
        if isinstance(part, ast.BinOp)
        and isinstance(part.op, ast.Add | ast.Sub)
        and isinstance(part.left, ast.Name)
        else ""
        for part in (last.value.elts if isinstance(last.value, ast.Tuple) else [last.value])
    ]
    if parameters.issuperset(names) and role_of(names[0]) == "weights":
        results = ", ".join(names)
        function.body[-1:] = _statements(f"{results} = {ast.unparse(last.value)}\nreturn {results}", last)


def _lone(value: ast.expr, into: ast.expr | None = None) -> ast.expr:
    """Numpy used to take an array of one number for the number, and many notebooks rely on that."""
    call = _expression(f"{STAGEHAND}.lone()", value)
    assert isinstance(call, ast.Call)
    call.args = [value]
    if into and not any(isinstance(part, ast.Call) for part in ast.walk(into)):
        call.args.append(_expression(ast.unparse(into), value))
    return call


def _statements(source: str, at: ast.AST) -> list[ast.stmt]:
    tree = ast.parse(source)
    for part in ast.walk(tree):
        ast.copy_location(part, at)
    return tree.body


def _expression(source: str, at: ast.AST) -> ast.expr:
    (statement,) = _statements(source, at)
    assert isinstance(statement, ast.Expr)
    return statement.value
