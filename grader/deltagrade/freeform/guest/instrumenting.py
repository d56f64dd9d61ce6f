"""Rewriting a statement so that its loops report to the recorder, and a missing file does not end it."""

import ast
import builtins
from typing import Any

from deltagrade.freeform.guest.hints import hint_for
from deltagrade.freeform.guest.structure import Loop, Structure, assigned

RECORDER, FAKES = "__recorder__", "__fakes__"

_DATA = ("rows", "targets", "table")
_ONCE = "__once__"
_FORMATTING = {"format", "round", "join", "tolist", "flatten", "ravel", *vars(builtins)} - {"input", "next"}


class Instrumenter(ast.NodeTransformer):
    """Rewrites one top-level statement, and notes its loops and functions in the notebook's structure."""

    def __init__(self, structure: Structure, cell: int) -> None:
        self._structure, self._cell = structure, cell
        self._cls = ""
        self._function: ast.FunctionDef | None = None
        self._trying = False
        self._needs: dict[str, object] = {}

    def visit_Module(self, node: ast.Module) -> ast.AST:
        """A top-level loop over the weights is itself one step."""
        match node.body:
            case [ast.For(ast.Name(index), body=[ast.Assign([target]) | ast.AugAssign(target), *_]) as loop]:
                is_weight = hint_for("".join(assigned(target))) == "weights"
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
        code = self._structure.add_function(node, node.name, self._cls)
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
        loop = Loop(len(self._structure.loops), node, self._cell, self._cls, self._function)
        self._structure.loops.append(loop)
        loop.needs = self._needs
        if loop.header.startswith(f"for {_ONCE} "):
            loop.is_single, loop.returns, loop.header, loop.exits = True, False, "after one step", []
        self.generic_visit(node)
        node.body = [*_statements(f"if {RECORDER}.round({loop.id}): break", node), *node.body]
        steps = _statements(f"{RECORDER}.enter({loop.id})\ntry: pass\nfinally: {RECORDER}.leave()", node)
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

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("float" | "int" | "eval" as kind), [ast.Call(ast.Name("input"), prompt)]):
                words = " ".join(map(ast.unparse, prompt))
                place = (self._cell, node.lineno, node.col_offset)
                return _expression(f"{FAKES}.typed({kind!r}, {words!r}, {place})", node)
            case ast.Call(
                ast.Name("float" | "int") | ast.Attribute(ast.Name("math"), "exp" | "tanh"), [value]
            ):
                node.args = [_as_scalar(value)]
            case ast.Call(ast.Name("exp" | "tanh" | "pow")):
                node.func, node.args = _expression(f"{FAKES}.on_numbers", node), [node.func, *node.args]
            case ast.Call(ast.Attribute(table, "index"), [row], []):
                node.func = _expression(f"{FAKES}.index_of", node)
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
        return self._guarded(node, f"{FAKES}.tolerate({RECORDER}.in_loop)")

    def visit_Assign(self, node: ast.Assign) -> Any:
        (target, *others), value = node.targets, node.value
        for each in node.targets:
            self._structure.add_assignment(each, value, self._function)
        if isinstance(value, ast.Lambda) and isinstance(target, ast.Name):
            self._structure.add_function(value, target.id, "")
        if isinstance(target, ast.Subscript) and not others:
            node.value = _as_scalar(value, into=target.value)
        parts = target.elts if isinstance(target, ast.Tuple) else [target]
        names = [part.id for part in parts if isinstance(part, ast.Name) and hint_for(part.id) in _DATA]
        rescue = [f"{name} = {FAKES}.supply({name!r})" for name in names]
        guarded = self._guarded(node, "\n ".join([f"{FAKES}.tolerate({RECORDER}.in_loop)", *rescue]))
        repairs = "\n".join(f"{FAKES}.repair({name!r}, {RECORDER}.in_loop)" for name in names)
        return guarded if self._function else [guarded, *_statements(repairs, node)]

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.target, ast.Subscript):
            node.value = _as_scalar(node.value, into=node.target.value)
        return node

    def _guarded(self, node: ast.stmt, handler: str) -> ast.stmt:
        self.generic_visit(node)
        if self._trying:
            return node
        guard: ast.Try = _statements(f"try: pass\nexcept Exception:\n {handler}", node)[0]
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
    once: ast.For = _statements(f"for {_ONCE} in (0,): pass", at)[0]
    once.body = body
    return once


def _name_the_result(function: ast.FunctionDef) -> None:
    """`return w + …` becomes `w = w + …; return w`, so that the new weights are read where the old were."""
    last = function.body[-1]
    if not (isinstance(last, ast.Return) and last.value):
        return
    parameters = {argument.arg for argument in function.args.args}
    names = []
    for part in last.value.elts if isinstance(last.value, ast.Tuple) else [last.value]:
        match part:
            case ast.BinOp(ast.Name(name), ast.Add() | ast.Sub()):
                names.append(name)
            case _:
                return
    if names and parameters.issuperset(names) and hint_for(names[0]) == "weights":
        results = ", ".join(names)
        function.body[-1:] = _statements(f"{results} = {ast.unparse(last.value)}\nreturn {results}", last)


def _as_scalar(value: ast.expr, into: ast.expr | None = None) -> ast.expr:
    call: ast.Call = _expression(f"{FAKES}.as_scalar()", value)
    call.args = [value]
    if into and not any(isinstance(part, ast.Call) for part in ast.walk(into)):
        call.args.append(_expression(ast.unparse(into), value))
    return call


def _statements(source: str, at: ast.AST) -> list[Any]:
    tree = ast.parse(source)
    for part in ast.walk(tree):
        ast.copy_location(part, at)
    return tree.body


def _expression(source: str, at: ast.AST) -> Any:
    return _statements(source, at)[0].value
