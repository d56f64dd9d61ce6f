"""Work that runs on Colab's Python and numpy gets its marks here or is held. Mistakes are not held."""

import linecache
import sys
import warnings

import pytest

from deltagrade.assignment.decks import public_deck
from deltagrade.assignment.loading import load_assignment
from deltagrade.core.calling.newer_syntax import without_newer_syntax
from deltagrade.core.self_check.live import SelfCheck
from support.marking import lost, mark, solution

VALUE = "0.5 * np.sum((t - net_input(w, X)) ** 2)"


def error_with(line):
    return f"def error(w, X, t):\n    {line}\n    return {VALUE}\n"


NEWER_SYNTAX = [
    """f"{ {"a": 1}["a"] }" """,
    r"""f'{"\n".join(["a"])}'""",
    """f"{1:{len("ab")}d} {f"{2 != 3!r}"}" """,
    'f"{1 +\n 2 = }"',
    "def same[T: (int, list[int])](v: T): pass",
    "type Pair[T] = tuple[T, T]",
]


@pytest.mark.parametrize(
    "cells",
    [
        *([error_with(line)] for line in NEWER_SYNTAX),
        [error_with("float(w[:1])")],
        [error_with("import math; [math.tanh(v) for v in w[:, None]]")],
        [error_with("a = np.zeros(2); a[0] += w[:1]")],
        [error_with("a = np.zeros(3); a[0], a[1:] = w[:1], w[:2]")],
        [error_with("'%.2f' % w[None, :1]")],
        [error_with("np.trapz(w)")],
        [error_with("np.reshape(w, newshape=-1)")],
        ["from numpy import in1d", error_with("in1d(w, w)")],
        ["from itertools import batched", error_with("batched(w, 2)")],
        ["%%writefile old.py\nfrom numpy import trapz", "import old", error_with("old.trapz(w)")],
        ["ONE = int(np.ones(1))", "TWO = 2 * ONE", error_with("TWO")],
        ["scale = np.zeros(1)\nscale[0] = np.ones(1)", error_with("assert scale[0]")],
        ["def error(w, X, t): raise NotImplementedError()", error_with(NEWER_SYNTAX[0])],
        [f"%%writefile newer.py\nONE = {NEWER_SYNTAX[0]}", "import newer", error_with("newer.ONE")],
    ],
)
def test_what_colab_runs_gets_its_marks_or_is_held(cells):
    submission = mark(solution(), *cells)
    assert submission.status == "graded", submission.message
    if submission.score < 100:
        (hold,) = submission.holds
        assert hold.kind == "versions"
        assert "--python" in hold.remedy


def error_trying(value, handler):
    return (
        f"def error(w, X, t):\n    try:\n        return {value}\n    except Exception:\n        {handler}\n"
    )


ONE_ELEMENT = f"float(np.array([{VALUE}]))"
QUIETLY = "def scalar(a):\n    with suppress(TypeError):\n        return float(a)\n    return 0"


@pytest.mark.parametrize(
    "cells",
    [
        [error_trying(ONE_ELEMENT, "return -1")],
        [error_trying(ONE_ELEMENT, "raise RuntimeError('shapes') from None")],
        [error_trying(f"{VALUE} + 0 * np.trapz(w)", "pass")],
        [
            "from contextlib import suppress",
            QUIETLY,
            f"def error(w, X, t): return scalar(np.array([{VALUE}]))",
        ],
        ["try:\n    ONE = int(np.ones(1))\nexcept TypeError:\n    ONE = 0", error_with("assert ONE")],
    ],
)
def test_a_difference_that_the_student_catches_gets_its_marks_or_is_held(cells):
    submission = mark(solution(), *cells)
    assert submission.score == 100 or [hold.kind for hold in submission.holds] == ["versions"]


def test_a_caught_error_holds_nothing_if_it_is_a_mistake_or_costs_no_marks():
    submission = mark(solution(), error_trying("float(t - net_input(w, X))", "return -1"))
    assert (lost(submission), submission.holds) == ({"error"}, [])
    submission = mark(solution(), error_trying(ONE_ELEMENT, f"return {VALUE}"), "def predict(w, X): return 0")
    assert (lost(submission), submission.holds) == ({"predict"}, [])


@pytest.mark.parametrize(
    "line",
    [
        "float(w)",
        "float(t - net_input(w, X))",
        "a = np.zeros(2); a[0] += w",
        "np.float(1)",
        "np.summ(w)",
        "w.lenght",
        "print 'hello'",
        """print(f"{w["a"]}" """,
        """print(f"{w[}")""",
        """print(f"{w w}")""",
        """print(f"say "{w}" now" now)""",
        """print("{w["a"]}")""",
        "if w = 1: pass",
    ],
)
def test_a_mistake_that_fails_everywhere_is_not_held(line):
    submission = mark(solution().replace("def error", "def unused"), error_with(line))
    assert (lost(submission), submission.holds) == ({"error"}, [])


def test_a_difference_that_no_marked_function_meets_holds_nothing():
    unrelated = [f"print({NEWER_SYNTAX[0]})", "area = np.trapz([1, 2])\nprint(float(np.ones(1)))"]
    submission = mark(solution(), *unrelated, "def error(w, X, t): return 0")
    assert (lost(submission), submission.holds) == ({"error"}, [])


@pytest.mark.parametrize(
    "source",
    [
        """f"{d['a']!r:>{n}} {{" """,
        r"rf'\{x}' '\'' # it's",
        '''f"""{d["a"]}\n"""''',
        "type = x[0]",
        "f'{x:#x}'",
    ],
)
def test_older_syntax_is_left_as_it_is(source):
    assert without_newer_syntax(source) == source


def notes_of_self_check(answer, shown=None):
    namespace = {"__name__": "__main__", "warnings": warnings}
    exec(solution(), namespace)
    lines = (shown or answer).splitlines(keepends=True)
    linecache.cache["<answer>"] = (0, None, lines, "<answer>")
    exec(compile(answer, "<answer>", "exec"), namespace)
    return SelfCheck(public_deck(load_assignment("adaline")), namespace).report("error").submission.notes


def test_the_self_check_warns_of_deprecations_and_newer_syntax():
    assert notes_of_self_check(error_with("np.log(-1.0)")) == []
    (note,) = notes_of_self_check(error_with("warnings.warn('Use item().', DeprecationWarning)"))
    assert "Use item()." in note
    newer = error_with(NEWER_SYNTAX[0])
    (note,) = notes_of_self_check(newer if sys.version_info >= (3, 12) else error_with("pass"), newer)
    assert "Python 3.12" in note
    (note,) = notes_of_self_check("import math\n" + error_with("w is None and math.sumprod(w, w)"))
    assert "math.sumprod" in note
