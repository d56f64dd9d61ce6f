"""The source that a judge needs in order to stand alone in a deck or a handout."""

import dis
import inspect
import io
import sys
import textwrap
import tokenize
from types import CodeType, FunctionType, ModuleType
from typing import Any

from deltagrade_spec import judging


class LawError(Exception):
    """A law, or its judge, is written in a way that cannot work."""


def judge_source(judge: Any) -> str:
    """The judge with the functions, constants and modules that it uses. Never the reference."""
    pieces: dict[str, str] = {}
    _gather(judge.__name__, judge, pieces)
    return "\n".join(["from __future__ import annotations", *pieces.values()])


def _gather(name: str, value: Any, pieces: dict[str, str]) -> None:
    if name in pieces or (name in judging.__all__ and getattr(judging, name) is value):
        return
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
    library = home.partition(".")[0] in {"numpy", *sys.stdlib_module_names}
    if isinstance(value, ModuleType) and library:
        pieces[name] = f"import {home} as {name}"
    elif callable(value) and library:
        pieces[name] = f"from {home} import {value.__name__} as {name}"
    elif isinstance(value, int | float | str | tuple):
        pieces[name] = f"{name} = {value!r}"
    elif _is_plain_function(name, value) and not home.startswith(("deltagrade_reference", "sympy")):
        pieces[name] = ""  # Taken, in case it calls itself.
        for used in sorted(_names(value.__code__) & value.__globals__.keys()):
            _gather(used, value.__globals__[used], pieces)
        del pieces[name]
        pieces[name] = _without_comments(textwrap.dedent(inspect.getsource(value)))
    else:
        raise LawError(
            f"A judge cannot use {name!r}. Judges travel to students inside the handout, so they may use "
            "only numpy, the standard library, constants and top-level functions that do the same. "
            "Work the value out in the law, and pass it to the judge as data."
        )


def _without_comments(source: str) -> str:
    """Not by `ast.unparse`, whose f-strings on Python 3.12 are syntax errors on a student's 3.11."""
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    return "\n".join(lines).rstrip()


def _is_plain_function(name: str, value: Any) -> bool:
    return isinstance(value, FunctionType) and value.__qualname__ == name and name.isidentifier()


def _names(code: CodeType) -> set[str]:
    used = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return used.union(*(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
