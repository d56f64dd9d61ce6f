"""Hints from the text of a function that has failed, for slips that no known mistake describes."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from deltagrade.core.calling.demonstrations import names_bound
from deltagrade.core.calling.excerpts import Excerpt, line_in
from deltagrade.core.deck import Role

_Slip = tuple[ast.expr | ast.stmt, str]

_STRAY_RETURN = (
    "This `return` is not indented, so it is outside `{name}`. Indent it, and every other line of the "
    "function, by four spaces."
)
_CARET = "In `{code}`, `^` is not a power. Python writes a power with `**`."
_LIST_PLUS_ARRAY = (
    "`{code}` does not join the two, because `{array}` is a numpy array, and `+` adds to each of its "
    "elements. `np.concatenate` joins."
)
_SAME_INDEX = (
    "`{code}` pairs each input with the weight in the same place. But `{weights}[0]` is the bias, so each "
    "input goes with the weight one place further on."
)
_SWAPPED = (
    "Your `def` line has the arguments in another order, so they get each other's values. It should be "
    "`def {name}({due}):`."
)
_UNUSED = (
    "`{name}` reads the notebook's `{data}`, and never uses its argument `{argument}`. It is tried on other data, "
    "so it has to work from its arguments."
)


class CodeHint(NamedTuple):
    """A likely slip, and the line that has it."""

    words: str
    line: str


def stray_return(code: Sequence[Excerpt]) -> CodeHint | None:
    """A `return` that has lost its indentation. It explains any failure of its function."""
    for excerpt in code:
        *above, last = excerpt.text.split("\n")
        if above and re.match(r"return\b", last):
            line = line_in(excerpt.source, excerpt.first_line + len(above))
            return CodeHint(_STRAY_RETURN.format(name=excerpt.name), line)
    return None


def slip_in(code: Sequence[Excerpt], role: Role, arguments: dict[str, Any], bias: str) -> CodeHint | None:
    """The first likely slip in a role's code. `arguments` are those of a call that fails."""
    calls = "\n".join([role.code, *(excerpt.text for excerpt in code)])
    for excerpt in code:
        owner, _, method = excerpt.name.rpartition(".")
        if owner and not method.startswith("_") and f".{method}(" not in calls:
            continue  # This role does not use that method.
        try:
            (function,) = ast.parse(textwrap.dedent(excerpt.text)).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        if isinstance(function, ast.FunctionDef):
            given = _parameters(function, role)
            arrays = {own for own, name in given.items() if isinstance(arguments.get(name), np.ndarray)}
            slips = [*_swapped(function, given), *_carets(function), *_lists_plus_arrays(function, arrays)]
            if bias == "first":
                slips += _same_indices(
                    function, {own: role.parameters.get(name) for own, name in given.items()}
                )
            if function.name == role.names[0]:
                slips += _unused(function, arrays, role.upstream)
            for node, words in slips:
                return CodeHint(words, line_in(excerpt.source, excerpt.first_line + node.lineno - 1))
    return None


def _parameters(function: ast.FunctionDef, role: Role) -> dict[str, str]:
    """The role's name for each of the function's parameters. A helper's are taken to be alike."""
    own = [argument.arg for argument in function.args.args]
    for node in ast.walk(ast.parse(role.code)):
        match node:
            case ast.Call(ast.Name(name), passed) if name == function.name:
                return {name: ast.unparse(value) for name, value in zip(own, passed, strict=False)}
    return {name: name for name in own}


def _unused(function: ast.FunctionDef, arrays: set[str], helpers: Sequence[str]) -> Iterator[_Slip]:
    """An array is passed in and ignored, while the notebook's own data is read."""
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    known = {*helpers, *vars(builtins), *names_bound([function]), *(each.arg for each in function.args.args)}
    known |= {_root(node.func) for node in nodes if isinstance(node, ast.Call)}
    known |= {_root(node.value) for node in nodes if isinstance(node, ast.Attribute) and node.attr != "T"}
    for argument in sorted(arrays - _names(function)):
        for node in nodes:
            if isinstance(node, ast.Name) and node.id not in known:
                yield node, _UNUSED.format(name=function.name, data=node.id, argument=argument)


def _swapped(function: ast.FunctionDef, given: dict[str, str]) -> Iterator[_Slip]:
    if set(given) == set(given.values()) and list(given) != list(given.values()):
        yield function, _SWAPPED.format(name=function.name, due=", ".join(given.values()))


def _carets(function: ast.FunctionDef) -> Iterator[_Slip]:
    for node in ast.walk(function):
        match node:
            case ast.BinOp(op=ast.BitXor(), right=ast.Constant(power)) if power not in (0, 1):
                yield node, _CARET.format(code=_short(node))


def _lists_plus_arrays(function: ast.FunctionDef, given: set[str]) -> Iterator[_Slip]:
    arrays = _with_their_parts(function, given)
    for node in ast.walk(function):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            for one, other in ((node.left, node.right), (node.right, node.left)):
                if isinstance(one, ast.List) and len(one.elts) == 1 and _root(other) in arrays:
                    yield node, _LIST_PLUS_ARRAY.format(code=_short(node), array=_short(other))


def _same_indices(function: ast.FunctionDef, kinds: dict[str, Any]) -> Iterator[_Slip]:
    weights = {name for name, kind in kinds.items() if kind == "weights"}
    rows = _with_their_parts(function, {name for name, kind in kinds.items() if kind == "inputs"})
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Name(name)], value) if weights & _names(value):
                is_copy = re.search(r"\b(copy|array|asarray|astype|list)\(", ast.unparse(value))
                if any(isinstance(part, ast.Slice) for part in ast.walk(value)):
                    weights.discard(name)
                elif is_copy:
                    weights.add(name)
    for statement in ast.walk(function):
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.Return | ast.Expr):
            continue
        indexed = _indexed(statement)
        for weight, index in indexed:
            row = next((each for each, same in indexed if same == index and _root(each) in rows), None)
            if row and isinstance(weight.value, ast.Name) and weight.value.id in weights:
                pair = f"{_short(weight)}` with `{_short(row)}"
                yield weight, _SAME_INDEX.format(code=pair, weights=weight.value.id)


def _indexed(statement: ast.stmt) -> list[tuple[ast.Subscript, str]]:
    """Each subscript whose last index is a plain name, with that name."""
    subscripts = [node for node in ast.walk(statement) if isinstance(node, ast.Subscript)]
    inner, found = [node.value for node in subscripts], []
    for node in subscripts:
        match node.slice:
            case ast.Name(index) | ast.Tuple([*_, ast.Name(index)]) if node not in inner:
                found.append((node, index))
    return found


def _with_their_parts(function: ast.FunctionDef, arrays: set[str]) -> set[str]:
    """These names and those of their rows, less any that the function gives some other value."""
    found, changed = set(arrays), set[str]()
    for node in ast.walk(function):
        match node:
            case ast.For(target, rows) | ast.comprehension(target, rows):
                if found & _names(rows) and not ast.unparse(rows).startswith("range("):
                    found |= _names(target)
            case ast.Assign([ast.Name(name)], value):
                (found if _root(value) in found else changed).add(name)
    return found - changed


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _root(node: ast.expr) -> str:
    """`X`, for `X[i][j]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _short(node: ast.expr) -> str:
    code = ast.unparse(node)
    return code if len(code) <= 60 else f"…{code[-59:]}"
