"""What Colab's Python 3.13 and numpy 2.1 allow, and the versions that a grader may have do not."""

import ast
import linecache
import re
from itertools import islice
from types import TracebackType
from typing import Any

import numpy as np

from deltagrade.core.calling.names import is_own

NEWER_NAMES = {
    "copy": "replace",
    "int": "is_integer",
    "itertools": "batched",
    "math": "fma sumprod",
    "random": "binomialvariate",
    "statistics": "kde kde_random",
    "typing": "NoDefault ReadOnly TypeAliasType TypeIs get_protocol_members is_protocol override",
    "warnings": "deprecated",
}
"""What Python 3.12 and 3.13 added, by module or type."""

VERSION_ERRORS = (AttributeError, ImportError, TypeError, ValueError)

# Removed since numpy 2.1, or new in it.
_NUMPY_NAMES = {
    "numpy": "chararray in1d row_stack trapz cumulative_prod cumulative_sum unstack",
    "numpy.linalg": "linalg",
    "numpy.ndarray": "tostring",
}
_NO_SUCH_NAME = (
    re.compile(r"'(?P<owner>[\w.]+)' (?:object )?has no attribute '(?P<name>\w+)'"),
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'"),
)
_CHANGED_CALLS = re.compile(
    r"^(?:reshape\(\).*'(?:new)?shape'|(?:nan)?(?:percentile|quantile)\(\).*'interpolation'"
    r"|corrcoef\(\).*'(?:bias|ddof)'|save\(\).*'fix_imports'|array2string\(\).*'style'"
    r"|clip\(\) (?:missing 2 required|.*keyword argument '(?:min|max)'))"
    r"|must be \(arrays of\) 3-dimensional vectors"
)
_NOT_A_SCALAR = "only 0-dimensional arrays can be converted to Python scalars"


def is_due_to_versions(error: BaseException, namespace: dict[str, Any]) -> bool:
    """Whether Colab would have run the line that raised this."""
    if not isinstance(error, VERSION_ERRORS):
        return False
    message = str(error)
    if _NOT_A_SCALAR in (message, str(error.__cause__)):
        sizes = [array.size for array in _arrays_converted(error.__traceback__, namespace)]
        return not sizes or 1 in sizes
    for pattern in _NO_SUCH_NAME:
        if found := pattern.search(message):
            return found["name"] in (NEWER_NAMES | _NUMPY_NAMES).get(found["owner"], "").split()
    return bool(_CHANGED_CALLS.search(message))


def _arrays_converted(trace: TracebackType | None, namespace: dict[str, Any]) -> list[Any]:
    """numpy words its refusal alike for one number and for many, so the operands are worked out again."""
    last = None
    while trace:
        last = trace if is_own(trace.tb_frame.f_globals, namespace) else last
        trace = trace.tb_next
    if last is None:
        return []
    scope = last.tb_frame.f_globals | dict(last.tb_frame.f_locals)
    try:
        values = [eval(ast.unparse(operand), scope) for operand in _operands(last)]
    except Exception:
        return []
    parts = [part for value in values for part in (value if isinstance(value, list | tuple) else [value])]
    return [part for part in parts if isinstance(part, np.ndarray) and part.ndim]


def _operands(trace: TracebackType) -> list[ast.expr]:
    code = trace.tb_frame.f_code
    line, end_line, column, end_column = next(islice(code.co_positions(), trace.tb_lasti // 2, None))
    operands: list[ast.expr] = []
    for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename)))):  # The outermost first.
        if not isinstance(node, ast.Assign | ast.AugAssign | ast.Call | ast.BinOp):
            continue
        starts_before = (node.lineno, node.col_offset) <= (line, column)
        if starts_before and (node.end_lineno, node.end_col_offset) >= (end_line, end_column):
            match node:
                case ast.Call(args=arguments):
                    operands = arguments
                case ast.BinOp(right=value) | ast.Assign(value=value) | ast.AugAssign(value=value):
                    operands = [value]
    return operands
