"""Finding out, from the student's own frames and source, why a call gave no value."""

import ast
import linecache
import re
import traceback
from collections.abc import Callable
from functools import cache
from types import CodeType, FrameType
from typing import Any

import numpy as np

from deltagrade.core.calling.excerpts import line_in, source_of
from deltagrade.core.calling.fault import Fault, text
from deltagrade.core.calling.names import is_own, names_in


def describe(error: BaseException, namespace: dict[str, Any]) -> Fault:
    """An exception as a Fault, placed at the last of the student's own lines that it passed through."""
    try:
        fault = Fault(text(type(error).__name__), text(str(error)))
    except Exception:
        fault = Fault("Exception")
    places = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_own(frame.f_globals, namespace) and frame.f_code.co_filename != "<binding>"
    ]
    if places:
        frame, line = places[-1]
        code = frame.f_code
        # A comprehension has a frame, but no name that a student would know.
        named = (each.f_code.co_name for each, _ in reversed(places) if each.f_code.co_name[0] != "<")
        fault.function = text(next(named, code.co_name))
        fault.line = text(linecache.getline(code.co_filename, line).strip())
        fault.place = line_in(source_of(code), line)
        if isinstance(error, NotImplementedError):
            fault.kind = _kind_of_stub(code, line)
        elif isinstance(error, ValueError | IndexError):
            fault.shapes = _shapes(fault.line, frame)
    return fault


def nothing_returned(binding: Callable[..., Any], namespace: dict[str, Any]) -> Fault:
    """Why a call gave None: the function prints its result, or lacks a `return` on some or all paths."""
    for name in binding.__code__.co_names:
        code = getattr(namespace.get(name), "__code__", None)
        if isinstance(code, CodeType):
            body = _body(code)
            if body and all(ast.unparse(step) in ("pass", "...") for step in body):
                return Fault("not-written", function=name)
            own = (node for step in body if not isinstance(step, ast.FunctionDef) for node in ast.walk(step))
            if any(isinstance(node, ast.Return) and node.value for node in own):
                return Fault("returns-sometimes", function=name)
            if any(isinstance(step, ast.FunctionDef) and step.name == name for step in body):
                return Fault("defined-inside", function=name)
            return Fault("prints-instead" if "print" in names_in(code) else "no-return", function=name)
    return Fault("no-return")


def _shapes(line: str, frame: FrameType) -> str:
    values = {name: frame.f_locals.get(name) for name in re.findall(r"(?<![.\w])\w+", line)}
    arrays = [
        f"`{name}` has shape {value.shape}" for name, value in values.items() if type(value) is np.ndarray
    ]
    return text(", ".join(arrays[:4]))


def _kind_of_stub(code: CodeType, line: int) -> str:
    others = [step for step in _body(code) if not isinstance(step, ast.Raise | ast.Pass)]
    if any(step.lineno > line for step in others) and any(step.lineno == line for step in _body(code)):
        return "stub-above-code"
    return "stub-below-code" if others else "not-written"


@cache
def _body_in(source: str, first_line: int) -> list[ast.stmt]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return []
    for node in ast.walk(tree):
        if not isinstance(node, ast.FunctionDef):
            continue
        if first_line in (node.lineno, *(each.lineno for each in node.decorator_list)):
            return node.body if ast.get_docstring(node) is None else node.body[1:]
    return []


def _body(code: CodeType) -> list[ast.stmt]:
    """A function's statements, without its docstring."""
    return _body_in("".join(linecache.getlines(code.co_filename)), code.co_firstlineno)
