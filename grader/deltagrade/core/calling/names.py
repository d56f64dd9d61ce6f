"""Which global names a student's code sets and can reach."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType
from typing import Any

OWN = "__students_own__"
"""A key in the namespace of each of the student's scripts and modules."""


def is_own(scope: dict[str, Any], namespace: dict[str, Any]) -> bool:
    """Whether these globals are the notebook's, or those of a file that came with it."""
    return scope is namespace or OWN in scope


def reachable(name: str, namespace: dict[str, Any]) -> set[str]:
    """The names that `name` mentions, directly or through the notebook's other functions and classes."""
    # A function that is held, as a default or in a closure, counts under its own name.
    mentions = (names_in(each.__code__) | {each.__name__} for each in own_functions(name, namespace))
    return set[str]().union(*mentions) - {name}


def own_functions(name: str, namespace: dict[str, Any], apart: Iterable[str] = ()) -> Iterator[FunctionType]:
    """The student's functions that `name` is, or may call, but not by way of `apart`. One may come twice."""
    found = set(apart)
    waiting = [namespace.get(name)]
    while waiting:
        for function in _functions(waiting.pop()):
            if is_own(function.__globals__, namespace):
                yield function
                new = (names_in(function.__code__) | {function.__name__}) - found
                found |= new
                waiting += map(function.__globals__.get, sorted(new, reverse=True))


def is_library_namesake(value: Any, name: str) -> bool:
    """Whether the value is a library's own of this name, such as scikit-learn's `Perceptron`."""
    if not isinstance(value, FunctionType | type) or value.__name__ != name:
        return False
    home = str(value.__module__)
    return is_installed(home) or home.partition(".")[0] in sys.stdlib_module_names


def is_installed(module: str) -> bool:
    """Whether the module of this name was loaded from an installed package."""
    return "-packages" in str(getattr(sys.modules.get(module), "__file__", ""))


def bound_by(statement: ast.stmt) -> list[str]:
    """The names that a top-level definition, import or assignment sets."""
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Import(names) | ast.ImportFrom(names=names):
            return [(alias.asname or alias.name).partition(".")[0] for alias in names]
        case ast.Assign(targets):
            return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
        case ast.AnnAssign(ast.Name(name)):
            return [name]
    return []


def names_in(code: CodeType) -> set[str]:
    """The global and attribute names that this code, or code nested in it, mentions."""
    return set(code.co_names).union(
        *(names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    )


def _functions(value: Any, depth: int = 0) -> Iterator[FunctionType]:
    inner: list[Any] = []
    if isinstance(value, FunctionType):
        yield value
        inner = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        inner += [cell.cell_contents for cell in value.__closure__ or () if "empty" not in repr(cell)]
    elif isinstance(value, type):
        inner = [member for base in value.__mro__[:-1] for member in vars(base).values()]
    elif isinstance(value, partial):
        inner = [value.func, *value.args, *value.keywords.values()]
    elif isinstance(value, staticmethod | classmethod) or type(value).__name__ == "method":
        inner = [value.__func__]
    if depth < 3:
        for member in inner:
            yield from _functions(member, depth + 1)
