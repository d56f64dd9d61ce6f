import ast

import pytest

from deltagrade.assignment.master import Master
from deltagrade.assignment.mutants import mutants
from deltagrade.assignment.program import Program
from deltagrade.assignment.slips import INSERTED
from support.authoring import solved
from support.marking import notebook

TRAIN = '''\
def train(w, X, epochs=3):
    """Doc."""
    for _ in range(epochs):
        gap = np.sum(w[1:]) - abs(X[0])
        w += 0.5 * gap
    print(1 + 1)
    return w >= 0
'''


@pytest.mark.parametrize(
    "slip",
    [
        "np.sum(w[1:]) + abs(X[0])",
        "abs(X[0]) - np.sum(w[1:])",
        "np.mean(w[1:])",
        "w[2:]",
        "w[1:-1]",
        "- X[0]",
        "X[-1]",
        "w += 1.0 * gap",
        "w += gap",
        "w = 0.5 * gap",
        "range(epochs - 1)",
        "w > 0",
        "X[0])\n        pass",
        "X[0])\n    w += 0.5",
        "gap\n        break",
    ],
)
def test_each_kind_of_slip_is_made(slip):
    assert any(slip in mutant.source for mutant in mutants(ast.parse(TRAIN).body[0], range(2, 8)))


def test_only_the_given_lines_change_and_never_a_print():
    made = mutants(ast.parse(TRAIN).body[0], [5, 6])
    changed = {line for mutant in made for line in mutant.diff.split("\n") if line.startswith("-")}
    assert changed == {"-        w += 0.5 * gap"}
    assert len({mutant.source for mutant in made}) == len(made)
    assert any('"""Doc."""\n    epochs = 3' in mutant.source for mutant in made)


@pytest.mark.parametrize("opening", ["", "\n\n%matplotlib inline\n", "%%time\n"])
def test_experiments_are_left_out_and_regions_are_found_after_magics(tmp_path, opening):
    function = "def f(x):\n    y = x + SCALE\n    ### BEGIN SOLUTION\n    return -y\n    ### END SOLUTION"
    path = tmp_path / "master.ipynb"
    path.write_bytes(
        notebook("SCALE = 2", opening + function, solved("g()", "return 1"), "slow = f(1); f = 3")
    )
    program = Program(Master(path))
    assert (
        "\n".join(program.sources_for(["f"])).strip()
        == "SCALE = 2\ndef f(x):\n    y = x + SCALE\n    return -y"
    )
    (part,) = [part for part in program.parts_for(["f"]) if part.is_exercise]
    assert [mutant.source.split("\n")[-1] for mutant in part.mutants()] == ["    return y"]


NEAREST = """\
def nearest(W, x, epochs):
    for _ in range(epochs):
        for row in W:
            x = x + (row[np.argmin(row)] >= 0)
    return x
"""
COUNTER = "class Counter:\n    def add(self, n):\n        self.total = self.total + n"


def test_each_kind_of_insertion_is_made_in_a_few_places_at_most():
    inserted = [each for each in mutants(ast.parse(NEAREST).body[0], range(2, 6)) if each.is_insertion]
    assert {each.slip for each in inserted} == set(INSERTED)
    assert "+            x = np.clip(x + (row[np.argmin(row)] >= 0), -100, 100)" in inserted[0].diff
    long = NEAREST.replace(
        "    return", NEAREST.partition("\n")[2].partition("    return")[0] * 9 + "    return"
    )
    assert sum(each.is_insertion for each in mutants(ast.parse(long).body[0], range(2, 99))) <= 12


def test_a_class_is_made_to_share_its_attributes():
    made = mutants(ast.parse(COUNTER).body[0], [3])
    assert [each.slip for each in made if "type(self).total = self.total + n" in each.source] == [
        "shared-state"
    ]
