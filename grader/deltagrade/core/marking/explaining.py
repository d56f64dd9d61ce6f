"""Faults and odd results, in a beginner's terms."""

from deltagrade.core.calling.fault import Fault
from deltagrade_spec.judging import Call, Miss

NOT_WRITTEN = "not-written"
_ENDLESS = "Look for a loop whose condition never changes, or that waits for something that may never happen."

# What happened, as the rest of a sentence about the call, and what to do about it.
_FAULTS = {
    NOT_WRITTEN: (
        "raised NotImplementedError: `{function}` is not written yet",
        "Replace the line `raise NotImplementedError()` in `{function}` with your code.",
    ),
    "stub-above-code": (
        "raised NotImplementedError",
        "The template's `raise NotImplementedError()` is still in `{function}`, above the rest of the code, "
        "so what follows it never runs. Delete that line once your answer is written.",
    ),
    "stub-below-code": (
        "raised NotImplementedError",
        "`{function}` reaches the template's `raise NotImplementedError()`. Replace that line, and end with "
        "`return` and your result.",
    ),
    "prints-instead": (
        "returned None",
        "`{function}` prints its result instead of returning it. `print` only shows a value; `return` hands "
        "it back to the caller.",
    ),
    "no-return": ("returned None", "Nothing is handed back. End the function with `return` and its result."),
    "returns-sometimes": (
        "returned None",
        "With these arguments, `{function}` ends without reaching a `return` that has a value. Is the "
        "`return` inside a loop or an `if`?",
    ),
    "too-large": ("returned far more numbers than any answer has", "Check the shapes of your arrays."),
    "forbidden": ("used `{detail}`", "This assignment asks you to do without `{detail}`."),
    "timeout": ("was still running after {detail} seconds", _ENDLESS),
    "interrupted": ("was still running when you interrupted it", _ENDLESS),
    "stopped": (
        "{detail}",
        "Look for a list or an array that grows without end, or a call that exits Python.",
    ),
}

_EXCEPTIONS = {
    "NameError": "A name is used that does not exist when the notebook runs from the top. Is it misspelt, or "
    "was it defined in a cell that has since been changed or deleted?",
    "UnboundLocalError": "A variable is used before it has a value. Is it set only inside a loop or an `if` "
    "that did not run this time?",
    "IndexError": "An index is past the end of an array. Indices start at 0, and the number of rows and of "
    "inputs differs from call to call.",
    "ValueError": "This usually means that two arrays do not fit together, or that an `if` was given a whole "
    "array. Print the `.shape` of each array on that line.",
    "TypeError": "A value is of a different kind from what that line expects, or a function was given the "
    "wrong number of arguments. Keep the `def` line as the handout has it.",
    "AttributeError": "That value has no such attribute. Check the spelling, and whether it is a list or a "
    "number where you expected an array.",
    "ZeroDivisionError": "Something is divided by zero with these arguments.",
    "RecursionError": "A function keeps calling itself and never gets to a result.",
    "EOFError": "The function waits for `input()`, but nobody is there to type. Use its arguments.",
}

SYMPTOMS = {
    "shape": "The result has the wrong size. Return all that the exercise asks for, and nothing beside it. A "
    "missing bias, a forgotten sum, or a column combined with a row will show in its `.shape`.",
    "not-numbers": "The result should be a number or an array of numbers.",
    "not-finite": "`nan` and `inf` come from dividing by zero, from the root or logarithm of a negative "
    "number, or from values that grow without limit.",
}


class Raised(Miss):
    """A call that gave no value."""

    def __init__(self, fault: Fault, call: Call) -> None:
        if fault.kind in _FAULTS:
            problem, self.hint = (words.format(**vars(fault)) for words in _FAULTS[fault.kind])
        else:
            problem = f"raised {fault.kind}" + (f": {fault.detail.rstrip('. ')}" if fault.detail else "")
            if fault.line:
                problem += f", at `{fault.line}` in `{fault.function}`"
            self.hint = _EXCEPTIONS.get(fault.kind, "")
        super().__init__(problem, call=call)
        self.fault = fault
