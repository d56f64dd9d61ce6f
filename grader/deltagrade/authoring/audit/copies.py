"""Whether a text holds a solution: line for line, or as the same formulas under other names."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from deltagrade.assignment.master_cells import MasterCell
from deltagrade.notebook.parsing import statements_of

# Less than this, such as `return w`, gives nothing away.
TELLING_CHARACTERS = 16
TELLING_OPERATIONS = 3
# A hint may quote some of a solution, but not nearly all of it.
TELLING_SHARE = 0.75

_QUOTED_CODE = re.compile(r"```\w*\n(.*?)```|`([^`\n]+)`", re.DOTALL)
_DOCSTRING = re.compile(r"""^[ \t]*r?(["']{3}).*?\1""", re.DOTALL | re.MULTILINE)
_OPERATIONS = (ast.BinOp, ast.Compare, ast.BoolOp, ast.IfExp, ast.Call, ast.Subscript)
_COMMUTING = (ast.Add, ast.Mult)
_CONVERSIONS = frozenset({"float", "int", "bool", "list", "tuple", "array", "asarray", "as_array"})


@dataclass(frozen=True)
class Given:
    """Something that students can read."""

    place: str
    text: str
    kind: str
    """`code`, `markdown`, `raw` or `data`."""
    cell: MasterCell | None = None
    """The cell of which it is the handout's copy."""

    @cached_property
    def squeezed(self) -> str:
        return "".join(self.text.split())

    @cached_property
    def scopes(self) -> list["_Scope"]:
        """Each function by itself, and the whole. In prose a formula states the task, so only functions count."""
        sources = [self.text] if self.kind == "code" else []
        if self.kind == "markdown":
            sources = [block or span for block, span in _QUOTED_CODE.findall(self.text)]
        whole = ast.Module([step for source in sources for step in statements_of(source)], [])
        functions = [node for node in ast.walk(whole) if isinstance(node, ast.FunctionDef)]
        return [_Scope(tree) for tree in (functions if self.kind == "markdown" else (whole, *functions))]


class Solution:
    """The regions of one function, or else one region."""

    def __init__(self, cell: MasterCell, region: Collection[int]) -> None:
        lines = [line for number, line in enumerate(cell.solved.source.split("\n"), 1) if number in region]
        self.text = "\n".join(lines)
        if cell.solved.kind == "code":
            lines = _DOCSTRING.sub("", self.text).split("\n")  # Its examples may well be the question's.
            lines = [re.sub(r"^\s*(return\b|(from \S+ )?import .*|def .*:)|#.*", "", line) for line in lines]
        self._lines = [line for line in ("".join(line.split()) for line in lines) if len(line) > 3]
        steps = (node for step in cell.statements for node in ast.walk(step) if isinstance(node, ast.stmt))
        formulas = (formula for step in steps if step.lineno in region for formula in _formulas(step))
        self._formulas = {formula: size for formula in formulas if (size := _size(formula))}

    @property
    def is_one_line(self) -> bool:
        return sum(not line.isidentifier() for line in self._lines) == 1  # `return result` adds nothing.

    def is_in(self, given: Given, share: float = TELLING_SHARE) -> bool:
        found = sum(len(line) for line in self._lines if line in given.squeezed)
        if found >= max(TELLING_CHARACTERS, share * sum(map(len, self._lines))):
            return True
        needed = max(TELLING_OPERATIONS, share * sum(self._formulas.values()))
        held = ([self._formulas[each] for each in scope.held(self._formulas)] for scope in given.scopes)
        # Under other names, one product or sum is like any other.
        return any(sum(sizes) >= needed and max(sizes) > 1 for sizes in held)


def solutions_in(cell: MasterCell) -> list[Solution]:
    """One line of a long function, which a hint may well give, is no answer by itself."""
    functions = [
        node for step in cell.statements for node in ast.walk(step) if isinstance(node, ast.FunctionDef)
    ]
    grouped: dict[object, set[int]] = {}
    for region in cell.regions:
        owner = next(
            (each for each in functions if each.lineno < region.start <= (each.end_lineno or 0)), region
        )
        grouped.setdefault(owner, set()).update(region)
    return [Solution(cell, lines) for lines in grouped.values()]


class _Scope:
    """Code in which a variable that is set once stands for its value."""

    def __init__(self, tree: ast.AST) -> None:
        nodes = list(ast.walk(tree))
        stores = Counter(
            node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        )
        self._values = {
            node.targets[0].id: node.value
            for node in nodes
            if isinstance(node, ast.Assign)
            and isinstance(node.targets[0], ast.Name)
            and stores[node.targets[0].id] == 1
        }
        updates = (
            formula for node in nodes if isinstance(node, ast.AugAssign) for formula in _formulas(node)
        )
        self._operations = [*(node for node in nodes if isinstance(node, _OPERATIONS)), *updates]

    def held(self, formulas: Collection[ast.expr]) -> Iterator[ast.expr]:
        """Those that it holds. One product of matrices here does not stand for three of the solution's."""
        unused = list(self._operations)
        for formula in formulas:
            if match := next((node for node in unused if self._matches(formula, node, {})), None):
                unused.remove(match)
                yield formula

    def _matches(self, ours: object, theirs: object, names: dict[str, str]) -> bool:
        """A variable of ours matches any one expression of theirs, the same one each time."""
        if isinstance(ours, ast.expr) and isinstance(theirs, ast.expr):
            ours, theirs = _plain(ours), _plain(theirs)
            if isinstance(ours, ast.Name):
                return names.setdefault(ours.id, ast.unparse(theirs)) == ast.unparse(theirs)
            if isinstance(theirs, ast.Name) and theirs.id in self._values:
                theirs = _plain(self._values[theirs.id])
        if type(ours) is not type(theirs) and isinstance(ours, ast.AST | list):
            return False
        if isinstance(ours, ast.BinOp) and isinstance(theirs, ast.BinOp) and isinstance(ours.op, _COMMUTING):
            swapped, attempt = [theirs.right, theirs.op, theirs.left], dict(names)
            if self._matches([ours.left, ours.op, ours.right], swapped, attempt):
                names.update(attempt)
                return True
        if isinstance(ours, ast.AST):
            parts = [part for part in ours._fields if part != "ctx"]
            ours, theirs = ([getattr(node, part, None) for part in parts] for node in (ours, theirs))
        if isinstance(ours, list) and isinstance(theirs, list):
            return len(ours) == len(theirs) and all(
                self._matches(one, other, names) for one, other in zip(ours, theirs, strict=True)
            )
        return ours == theirs


def _formulas(step: ast.stmt) -> Iterator[ast.expr]:
    if isinstance(step, ast.AugAssign):
        yield ast.BinOp(step.target, step.op, step.value)
    elif isinstance(step, ast.If | ast.While):
        yield step.test
    elif isinstance(step, ast.Assign | ast.AnnAssign | ast.Return | ast.Expr) and step.value:
        yield from step.value.elts if isinstance(step.value, ast.Tuple) else [step.value]


def _plain(node: ast.expr) -> ast.expr:
    """Without a conversion around it, and with one spelling for a product of matrices."""
    if isinstance(node, ast.Call) and node.args:
        name = _called(node)
        if name in _CONVERSIONS:
            return _plain(node.args[0])
        if name in ("dot", "matmul") and isinstance(node.func, ast.Attribute):
            left, right = [node.func.value, *node.args][-2:]
            return ast.BinOp(left, ast.MatMult(), right)
    return node


def _size(formula: ast.expr) -> int:
    """How many operations it has. One with no arithmetic is too plain to know again under other names."""
    operations = (node for node in ast.walk(formula) if isinstance(node, _OPERATIONS))
    nodes = [node for node in operations if _called(node) not in _CONVERSIONS]
    has_arithmetic = any(isinstance(_plain(node), ast.BinOp | ast.Compare) for node in nodes)
    return len(nodes) if has_arithmetic else 0


def _called(node: ast.expr) -> str:
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
