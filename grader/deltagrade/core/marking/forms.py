"""Finding a result that is right in value, but in a form that may break a function that uses it."""

import ast
from collections.abc import Iterable

import numpy as np

from deltagrade.core.marking.answers import Answers, Halted
from deltagrade.core.marking.check_runs import LoadedCases

# Replies are plain data, in which a list and an array look alike, so the call itself has to tell.
_FORM = "(lambda r: [type(r).__name__, getattr(r, 'shape', None)])(\n{}\n)"


def odd_form(answers: Answers, case_sets: Iterable[LoadedCases]) -> str:
    """How a function's results differ in form from the numbers or plain arrays that are due, if they do."""
    shapes, invocations = [], []
    for loaded in case_sets:
        for case in loaded.cases:
            due = loaded.binding.shown(case.calls[0], case.data.get("due"))
            if isinstance(due, np.ndarray | float):
                code, arguments = loaded.invocations[case.calls[0]]
                *steps, result = map(ast.unparse, ast.parse(code).body)
                invocations.append(("\n".join([*steps, _FORM.format(result)]), arguments))
                shapes.append(np.shape(due))
    try:
        replies = answers.run(invocations)
    except Halted:
        return ""
    for (form, _), shape in zip(replies, shapes, strict=True):
        match form:
            case [str(kind), _] if kind in ("list", "tuple") or (shape and kind != "ndarray"):
                return f"a `{kind[:30]}` in place of {'a numpy array' if shape else 'a number'}"
            case [_, list(got)] if tuple(got) != shape:
                return f"an array of shape {tuple(got[:8])} in place of {shape or 'a number'}"
    return ""
