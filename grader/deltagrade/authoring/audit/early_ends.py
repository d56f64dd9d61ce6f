"""Work that a function's markers leave in the handout, because one of them is misplaced."""

import ast
from collections.abc import Iterator

from deltagrade.assignment.master_cells import MasterCell
from deltagrade.notebook.markers import marker_in

Function = ast.FunctionDef | ast.AsyncFunctionDef

# Calls that pass a result on, or report it, without working anything out.
_PASSING_ON = frozenset(
    """append array asarray astype bool copy deepcopy dict flatten float format int item len list print ravel
    reshape round squeeze str tolist tuple""".split()  # noqa: SIM905
)
_WORK = (ast.Return, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)


def work_left_out(cell: MasterCell) -> Iterator[tuple[Function, ast.stmt]]:
    """Each function whose solution goes on outside its markers, with the first such statement."""
    hidden = {line for region in cell.regions for line in region}
    unseen = hidden.union(*cell.hidden_tests)
    for function in (node for step in cell.statements for node in ast.walk(step)):
        if not isinstance(function, Function):
            continue
        lines = range(function.lineno, (function.end_lineno or 0) + 2)
        own = [
            region for region in cell.regions if region.start - 1 in lines[:-1] or region.start in lines[:-1]
        ]
        if own and function.lineno not in hidden and (left := _left_out(function, own[-1], hidden, unseen)):
            yield function, left


def is_a_frame(function: Function, cell: MasterCell) -> bool:
    """Whether its given code looks meant. A misplaced end marker closes one region, which opens the body."""
    own = [
        region for region in cell.regions if function.lineno < region.start <= (function.end_lineno or 0) + 1
    ]
    steps = [node for node in ast.walk(function) if isinstance(node, ast.stmt) and node is not function]
    given = [step for step in steps if all(step.lineno not in region for region in own)]
    hidden_work, given_work = (
        sum(_is_work(node) for step in some if isinstance(step, _WORK) for node in ast.walk(step))
        for some in ([step for step in steps if step not in given], given)
    )
    leads_in = any(step.lineno < own[0].start and not isinstance(step, ast.Expr) for step in given)
    invites = any(marker_in(line, code=True) for line in cell.blank.split("\n"))
    return hidden_work > 0 and (len(own) > 1 or leads_in or invites or hidden_work >= 2 * given_work)


def _left_out(function: ast.AST, last: range, hidden: set[int], unseen: set[int]) -> ast.stmt | None:
    nodes = list(ast.walk(function))
    steps = sorted((node for node in nodes if isinstance(node, _WORK)), key=lambda step: step.lineno)
    inside = [step for step in steps if step.lineno in hidden]
    # With no more than `return result` between the markers, the work is all outside them.
    hides_nothing = all(isinstance(step, ast.Return) and isinstance(step.value, ast.Name) for step in inside)
    hides_nothing &= not any(
        isinstance(node, ast.If | ast.For | ast.While) and node.lineno in hidden for node in nodes
    )
    results = {
        ast.unparse(_variable(node))
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
        and isinstance(node.ctx, ast.Store)
        and node.lineno in hidden
    }
    for step in steps:
        if step.lineno in hidden and step.end_lineno not in hidden and _last_value_line(step) >= last.stop:
            return step
        if step.lineno in unseen or not _works_something_out(step):
            continue
        reads = {ast.unparse(node) for node in ast.walk(step) if isinstance(node, ast.Name | ast.Attribute)}
        if hides_nothing or (step.lineno >= last.stop and (isinstance(step, ast.Return) or reads & results)):
            return step
    return None


def _variable(target: ast.expr) -> ast.expr:
    return _variable(target.value) if isinstance(target, ast.Subscript) else target


def _last_value_line(step: ast.stmt) -> int:
    return max(node.lineno for node in ast.walk(step) if isinstance(node, ast.expr | ast.stmt))


def _works_something_out(step: ast.stmt) -> bool:
    if isinstance(step, ast.Expr):
        # Logging, plotting and keeping a history are not the answer. Calling one's own step is.
        call = step.value
        return isinstance(call, ast.Call) and ast.unparse(call.func).startswith("self.") and _is_work(call)
    if isinstance(step, ast.AugAssign):
        return not isinstance(step.value, ast.Constant)
    return any(map(_is_work, ast.walk(step)))


def _is_work(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).rpartition(".")[2] not in _PASSING_ON
    return isinstance(node, ast.BinOp | ast.Compare | ast.BoolOp | ast.IfExp)
