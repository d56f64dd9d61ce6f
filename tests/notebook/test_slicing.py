"""A slice gives a name the value that the whole program gives it, and leaves experiments out."""

import ast

import pytest

from deltagrade.notebook.slicing import Slicer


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
