"""Making a step of each statement in a block, so that one which hangs can be left out alone."""

import ast
import copy
from collections.abc import Callable

HOOKS = "__deltagrade_steps__"
"""The built-in name of an object with `begins(number)`, and a context manager `running(number)`."""

BLOCKS = ast.If | ast.With | ast.Try
_MAX_DEPTH = 4  # Python allows only twenty nested blocks.

Register = Callable[[ast.stmt, bool], int]
"""Numbers a statement, given whether the rest of its block is to run after it fails."""


def with_steps(statement: ast.stmt, register: Register, *, tolerant: bool, depth: int = 0) -> ast.stmt:
    """A copy of a block in which every statement is a step. Any other statement is returned as it is."""
    if not isinstance(statement, BLOCKS) or depth == _MAX_DEPTH:
        return statement
    tolerant = tolerant and _is_main_block(statement)
    block = copy.copy(statement)
    parts: list[ast.AST] = [block]
    if isinstance(block, ast.Try):
        block.handlers = [copy.copy(handler) for handler in block.handlers]
        parts += block.handlers
    for part in parts:
        for field in ("body", "orelse", "finalbody"):
            if inner := getattr(part, field, None):
                steps = [as_step(each, register, tolerant=tolerant, depth=depth + 1) for each in inner]
                setattr(part, field, steps)
    return block


def _is_main_block(statement: ast.stmt) -> bool:
    """Such a block is the top level in all but name. Any other ends at its first failure, as in Python."""
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"))):
            return True
    return False


def as_step(statement: ast.stmt, register: Register, *, tolerant: bool, depth: int = 0) -> ast.stmt:
    """`if begins(number): with running(number): statement`"""
    if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
        return statement
    number = register(statement, tolerant)

    def call(hook: str) -> ast.expr:
        method = ast.Attribute(ast.Name(HOOKS, ast.Load()), hook, ast.Load())
        return ast.Call(method, [ast.Constant(number)], [])

    body = with_steps(statement, register, tolerant=tolerant, depth=depth)
    step = ast.If(call("begins"), [ast.With([ast.withitem(call("running"))], [body])], [])
    return ast.fix_missing_locations(ast.copy_location(step, statement))
