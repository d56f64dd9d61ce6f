"""A slice gives a name the value that the whole program gives it, and leaves experiments out."""

import ast

import pytest

from deltagrade.notebook.scopes import globals_read
from deltagrade.notebook.slicing import Slicer
from deltagrade.sandbox.guest.needs import Needs


@pytest.mark.parametrize(
    "program",
    [
        "K = 1\ndef f(): return K\nK = 2",
        "K = 1\ndef f(k=K): return k\nK = 2",
        "K = 1\ndef g(): return K\nA = g()\nK = 5\ndef f(): return A + g()",
        "T = [1]\nT.append(2)\nT[0] += 5\ndef f(): return sum(T)",
        "def fill(t): t['a'] = 3\nT = {}\nfill(T)\ndef f(): return T['a']",
        "import random\nrandom.seed(4)\nK = random.random()\ndef f(): return K",
        "import os.path\nimport os\ndef f(): return os.path.basename('a/b')",
        "from functools import cache\ndef f(): return K\nf = cache(f)\nK = 4",
        "class C:\n    k = 1\nC.k = 7\ndef f(): return C.k",
        "if True:\n    K = 1\nelse:\n    K = 2\nwith memoryview(bytes()) as h:\n    J = 2\nf = lambda: K + J",
        "a, (b, c) = 1, (2, 3)\nprint(d := 4)\ndef f(): return b + d",
        "T = []\ndef g(): T.append(1)\ndef h(): g()\nh()\ndef f(): return len(T)",
        "K = 0\nclass C:\n    def run(self):\n        global K\n        K = 3\nC().run()\ndef f(): return K",
    ],
)
def test_a_slice_keeps_the_value_and_drops_the_rest(program):
    slicer = Slicer(ast.parse(f"unused = 0\n{program}\nresult = f()\nprint(result)").body)
    whole, sliced = {}, {}
    exec(program, whole)
    exec(slicer.source(slicer.needed(["f"])), sliced)
    assert sliced["f"]() == whole["f"]()
    assert not {"unused", "result"} & sliced.keys()


def test_a_later_value_under_a_functions_name_is_not_its_definition():
    slicer = Slicer(ast.parse("def error(): return 1\nerror = error()\nfor error in [2]: pass").body)
    assert slicer.needed(["error"]) == [0]


@pytest.mark.parametrize(
    ("statement", "read"),
    [
        ("def f(a, b=B, *c, d: D, **e) -> R:\n    g = a + b + c + d + e\n    return g + G", "B D R G"),
        ("def f(a=a): return lambda b: a + b + c", "a c"),
        ("def f():\n    global n\n    n += 1", "n"),
        ("def f(n):\n    def g():\n        global n\n        return n", "n"),
        ("def f():\n    import os\n    try: os.x\n    except E as e: e", "E"),
        ("class C(B):\n    k = 1\n    j = 2\n    i = j\n    def f(self): return k", "B k"),
        ("y = [x + z for x in x for z in x if z > t]", "x t"),
        ("y = await f(x)", "f x"),
    ],
)
def test_globals_are_read_by_pythons_rules_of_scope(statement, read):
    assert globals_read(ast.parse(statement).body[0]) == set(read.split())


@pytest.mark.parametrize(
    ("before", "statement", "is_needed"),
    [
        ("T = []", "for i in range(3): T.append(i)", True),
        ("from mine import fill\nT = []", "fill(T)", True),
        ("if a: T = A\nelse: T = B", "for i in range(3): A += i", True),
        ("def g(): T.clear()\nclass C:\n    def run(self): g()", "C().run()", True),
        ("for i in range(3): T[i] = 1", "for i in range(9): print(f())", False),
        ("import numpy as np\nT = np.ones(2)", "for i in range(9): np.random.seed(i); f()", False),
        ("T = []", "print(T)", False),
    ],
)
def test_a_slow_notebook_keeps_what_a_marked_function_may_rest_on(before, statement, is_needed):
    statements = ast.parse(f"def f(): return T\n{before}\n{statement}").body
    assert Needs(statements, ["f"]).include(ast.parse(statement).body[0]) is is_needed
