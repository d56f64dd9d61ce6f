"""Cases reach past the master's own examples, and stay fair to answers that are written another way."""

import pytest

from support.marking import lost, messages
from support.masters import Lab, code, prose

CELLS = [
    code("import numpy as np"),
    prose("The volume of a ball."),
    code("def volume(r):\n    <<<\n    return 4 / 3 * 3.14 * r**3\n    >>>"),
    prose("Newton's method. It stops after `max_iter` steps at the most."),
    code("""
        def newton(f, df, x, tol=1e-6, max_iter=50):
            <<<
            for _ in range(max_iter):
                step = f(x) / df(x)
                x = x - step
                if abs(step) < tol:
                    break
            return x
            >>>
    """),
    prose("Find a root by bisection."),
    code("""
        def bisect(f, a, b, tol=1e-6):
            <<<
            while b - a > tol:
                mid = (a + b) / 2
                a, b = (a, mid) if f(a) * f(mid) <= 0 else (mid, b)
            return (a + b) / 2
            >>>
    """),
    prose("A network of any depth."),
    code("""
        def forward(x, layers):
            <<<
            for n in range(1, len(layers) // 2 + 1):
                x = np.tanh(layers["W" + str(n)] @ x + layers["b" + str(n)])
            return x
            >>>
    """),
    prose("The first principal direction of centred data, and its covariance."),
    code("""
        def covariance(X):
            <<<
            return X.T @ X / len(X)
            >>>

        def direction(X):
            <<<
            return np.linalg.eigh(covariance(X))[1][:, -1]
            >>>
    """),
    prose("The median, and one step of Euler's method, and the majority of some votes."),
    code("""
        def median(values, skip=0):
            <<<
            return sorted(values)[len(values) // 2]
            >>>

        def euler(f, y, t, h):
            <<<
            return y + h * f(y, t)
            >>>

        def majority(labels):
            <<<
            return np.sign(labels.sum())
            >>>

        assert median([1, 2, 3, 4, 5]) == 3
        slope = lambda y, t: -y
        assert euler(slope, 1.5, 0.5, 0.1) < majority(np.array([1, -1, 1, 1, -1])) * 2
    """),
    prose("`totals` gives each team's total, largest first. Do not modify the table."),
    code("""
        import pandas as pd
        def totals(table):
            <<<
            return table.groupby("team").goals.sum().sort_values(ascending=False)
            >>>
        totals(pd.DataFrame({"team": list("abcab"), "goals": [1.5, 2.5, 0.5, 4.0, 1.0]}))
    """),
    prose("The earliest time at which the count is below the level, or None."),
    code("""
        def earliest(times, counts, level):
            <<<
            for time, count in zip(times, counts):
                if count < level:
                    return time
            return None
            >>>
        earliest(np.array([0.0, 1.5, 2.5, 4.0]), np.array([9.5, 4.5, 6.5, 1.5]), 5.5)
    """),
    prose("The letters and digits of some text."),
    code("""
        def cleaned(line):
            <<<
            return "".join(each for each in line if each.isalnum())
            >>>
        cleaned("Well, well")
    """),
    prose("How many more are positive than negative."),
    code("def lead(v):\n    <<<\n    return sum(1 if x >= 0 else -1 for x in v)\n    >>>\nlead([2, -1, 3])"),
    prose(
        "Round a third, and the root of a third, to one decimal. `room` says if `depth` is short of its most."
    ),
    code("""
        def third(x):
            <<<
            return round(x / 3, 1)
            >>>

        def root_of_third(x):
            <<<
            return round(third(x) ** 0.5, 1)
            >>>

        def room(depth, max_depth):
            <<<
            return depth != max_depth
            >>>
        root_of_third(2.5), room(1, 3), room(2, 2)
    """),
    prose("Whether the letter is the number's check letter."),
    code(
        "def is_valid(number, letter):\n    <<<\n    return 'ABCDEFGHIJKLMNOPQRSTUVW'[number % 23] == letter\n    >>>"
    ),
    code("""
        volume(2.5), newton(lambda x: x**2 - 2, lambda x: 2 * x, 3.0), bisect(lambda x: x**3 - 1, 0.0, 1.5)
        rng = np.random.default_rng(0)
        layers = {"W1": rng.normal(size=(4, 3)), "b1": rng.normal(size=4)}
        layers |= {"W2": rng.normal(size=(2, 4)), "b2": rng.normal(size=2)}
        forward(rng.normal(size=3), layers)
        data = rng.normal(size=(100, 3))
        direction(data - data.mean(axis=0))
        is_valid(460, "A"), is_valid(991, "C")
    """),
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("reach"), CELLS)


@pytest.mark.parametrize(
    ("old", "new", "loses"),
    [
        ("3.14", "np.pi", None),
        ("3.14", "3.2", "volume"),
        ("range(max_iter)", "range(max_iter + 1)", None),
        ("range(max_iter)", "range(50)", "newton"),
        ("f(x) / df(x)", "(x**2 - 2) / (2 * x)", "newton"),
        ("f(x) / df(x)", "0.9 * f(x) / df(x)", "newton"),
        ("while b - a", "assert f(a) * f(b) < 0\n    while b - a", None),
        ("len(layers) // 2 + 1", "3", "forward"),
        ("X.T @ X / len(X)", "np.cov(X.T, bias=True)", None),
        ("np.linalg.eigh(covariance(X))[1][:, -1]", "-np.linalg.svd(X)[2][0]", None),
        ("[:, -1]", "[-1]", "direction"),
        ("third(x) ** 0.5", "(x / 3) ** 0.5", None),
        ("depth != max_depth", "depth < max_depth", None),
        ("1 if x >= 0 else -1", "np.sign(x)", None),
        ("ascending=False)", "ascending=True)[::-1]", None),
        ("ascending=False", "ascending=True", "totals"),
        ("return table.groupby", "table['seen'] = 1; return table.groupby", "totals"),
        ("return time\n", "return times[counts < level].min()\n", None),
        ("return None", "return times[0]", "earliest"),
        ("each.isalnum()", "each not in ' ,'", "cleaned"),
        ("sorted(values)[", "sorted(values[skip:])[", None),
        ("sorted(values)[", "values[", "median"),
        ("f(y, t)\n", "f(y, t + h)\n", "euler"),
        ("np.sign(labels.sum())", "1 if labels.sum() >= 0 else -1", None),
    ],
)
def test_only_a_wrong_answer_loses_marks(lab, old, new, loses):
    submission = lab.mark(edits={old: new})
    assert lost(submission) == {loses} - {None}, messages(submission)


def test_a_rare_result_is_well_represented(lab):
    (result,) = (each for each in lab.mark(edits={"== letter": "== '?'"}).checks if each.id == "is_valid")
    assert result.cases_passed < 0.75 * result.cases
